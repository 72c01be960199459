"""Maximisation without derivatives, for the kinks and support boundaries that stop Newton's method.

A population of points improves by adding differences between its members. The differences take the shape of the region
that the population occupies, so it can follow a slanted boundary or a narrow ridge.
"""

from collections import deque

import numpy as np

from mlecourse.numerics.arrays import Array, take_candidates
from mlecourse.numerics.finite_differences import estimate_axis_scale
from mlecourse.numerics.newton import RELATIVE_ROUNDING_ERROR, Objective

POPULATION_PER_DIMENSION = 10
MAX_GENERATIONS_PER_DIMENSION = 120
MAX_RESTARTS = 6
VALUE_TOLERANCE = 1e-12
MIN_MUTATION, MAX_MUTATION = 0.3, 0.9  # the weight of a difference; varied, so that the population cannot stagnate
MOMENTUM_GENERATIONS, MOMENTUM_SHARE = 8, 0.3  # this share of the trials also repeats the leader's recent progress
RESTART_FACTOR = 1000  # an increase of this many tolerances shows that the previous population had collapsed early
MIN_RELATIVE_SPREAD = 1e-3  # of the initial population's closest members, which land inside a narrow feasible region


def maximise_by_evolution(
    objective: Objective, start: Array, tolerance: float = VALUE_TOLERANCE, max_restarts: int = MAX_RESTARTS
) -> tuple[Array, Array]:
    """Return the best point found from ``start``, and its value. Every sample uses the same random numbers."""
    point, value = start.copy(), objective.compute_value(start)
    scale = estimate_axis_scale(objective.compute_value, start, objective.is_bounded)
    indices = np.flatnonzero(np.isfinite(value))
    for restart in range(max_restarts + 1):
        if not indices.size:
            break
        previous_value = value[indices]
        point[:, indices], value[indices] = _evolve(
            objective.select_samples(indices), point[:, indices], scale[:, indices], tolerance, seed=restart
        )
        indices = indices[(value[indices] > previous_value + RESTART_FACTOR * tolerance) & (len(start) > 1)]
    return point, value


def _evaluate(objective: Objective, points: Array) -> Array:
    values = objective.compute_value(points)
    return np.where(values < np.inf, values, -np.inf)  # a singularity is approached, never occupied


def _evolve(objective: Objective, start: Array, scale: Array, tolerance: float, seed: int) -> tuple[Array, Array]:
    rng, d = np.random.default_rng(seed), len(start)
    size = POPULATION_PER_DIMENSION * d
    spreads = np.append(0, np.geomspace(2, MIN_RELATIVE_SPREAD, size - 1) ** 0.5)
    population = start[:, None] + scale[:, None] * (rng.standard_normal((d, size)) * spreads)[:, :, None]
    values = _evaluate(objective, population)
    best_point, best_value, indices = start.copy(), values[0].copy(), np.arange(start.shape[1])
    history = deque([start], maxlen=MOMENTUM_GENERATIONS)

    for generation in range(MAX_GENERATIONS_PER_DIMENSION * d):
        leader = take_candidates(population, values.argmax(axis=0))
        best_point[:, indices], best_value[indices] = leader, values.max(axis=0)
        history.append(best_point.copy())
        min_spread = tolerance + RELATIVE_ROUNDING_ERROR * np.abs(best_value[indices])
        is_collapsed = (np.ptp(population, axis=1) <= 2 * np.spacing(np.abs(leader))).all(axis=0)
        is_active = ~(np.ptp(values, axis=0) < min_spread) & ~is_collapsed
        if not is_active.any():
            break
        if not is_active.all():
            active = np.flatnonzero(is_active)
            objective, indices = objective.select_samples(active), indices[active]
            population, values, leader = population[..., active], values[:, active], leader[:, active]

        # A support boundary is often straight in the parameters, and curved in their logarithms.
        is_exponentiated = objective.is_bounded[:, :, None] & (generation % 2 == 1)
        trials = _propose_trials(population, leader, history[0][:, indices], is_exponentiated, rng)
        trial_values = _evaluate(objective, trials)
        population = np.where(trial_values >= values, trials, population)
        values = np.maximum(trial_values, values)
    return best_point, best_value


def _propose_trials(
    population: Array, leader: Array, earlier_leader: Array, is_exponentiated: Array, rng: np.random.Generator
) -> Array:
    size = population.shape[1]
    offsets = np.concatenate([population, earlier_leader[:, None]], axis=1) - leader[:, None]
    offsets, earlier = np.split(np.where(is_exponentiated, np.expm1(offsets), offsets), [size], axis=1)
    difference = offsets[:, rng.permutation(size)] - offsets[:, rng.permutation(size)]
    attraction, mutation = rng.uniform(MIN_MUTATION, MAX_MUTATION, (2, size, 1))
    momentum = (rng.random((size, 1)) < MOMENTUM_SHARE) * rng.uniform(0, 2, (size, 1))
    offsets = (1 - attraction) * offsets + mutation * difference - momentum * earlier
    return leader[:, None] + np.where(is_exponentiated, np.log1p(offsets), offsets)
