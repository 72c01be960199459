"""Maximisation from a given point."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.numerics.arrays import Array, rank_candidates, take_candidates
from mlecourse.numerics.differential_evolution import maximise_by_evolution
from mlecourse.numerics.finite_differences import compute_principal_axes, evaluate_both_sides
from mlecourse.numerics.linalg import cholesky, diagonal, quadratic_form
from mlecourse.numerics.newton import NewtonResult, Objective, compute_newton_step, maximise_newton
from mlecourse.numerics.transforms import to_constrained
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import select_strategy

CURVATURE_TOLERANCE = 0.05  # between finite differences with short and long steps, on a smooth maximum
MAX_FINAL_DECREMENT = 1e-6
MIN_NUMERICAL_PIVOT = 1e-6  # finite differences cannot tell a smaller relative pivot from a ridge
MAX_FINAL_BOUNDED_STEP = 1e-3  # on the way to a bound, the steps stay long although the increases vanish
MAX_STALLED_DECREMENT = 1e-4  # with more than this left to gain, Newton's method has stalled
MAX_CANDIDATES = 3
# Two standard errors from a quadratic maximum the log-likelihood is 2 lower. These limits allow for ordinary skewness.
QUADRATIC_DISTANCE, MIN_QUADRATIC_DEFICIT, MAX_QUADRATIC_DEFICIT = 2.0, 1.2, 3.5
PROFILE_TOLERANCE = 1e-10  # of differential evolution, on the log-likelihood


def find_local_maximum(likelihood: Likelihood, start: Array, curvature: Array | None = None) -> NewtonResult:
    """Run Newton's method, leaving ``is_local_maximum`` True only at a smooth maximum inside the parameter space."""
    result = maximise_newton(likelihood, start, curvature, rough=not likelihood.has_formulas)
    if not likelihood.has_formulas and result.is_local_maximum.any():
        rough, result = result, _confirm_smoothness(likelihood, result)
        # On a curved ridge the curvature changes even within the last rough step, so converge fully and try again.
        if (indices := np.flatnonzero(rough.is_local_maximum & ~result.is_local_maximum)).size:
            selected = likelihood.select_subset(indices)
            precise = maximise_newton(selected, result.point[:, indices])
            result = result.replace_samples(indices, _confirm_smoothness(selected, precise))
    is_diverging = np.abs(result.last_step * likelihood.is_bounded).max(axis=0) > MAX_FINAL_BOUNDED_STEP
    return replace(result, is_local_maximum=result.is_local_maximum & ~is_diverging & ~result.converged_linearly)


def _confirm_smoothness(likelihood: Likelihood, result: NewtonResult) -> NewtonResult:
    """Take one more step with wider, extrapolated differences. On a kink or a ridge they disagree with the first."""
    value, gradient, hessian = likelihood.compute_derivatives(
        result.point, result.curvature, precise=True, reject_kinks=True
    )
    step, decrement, pivot = compute_newton_step(gradient, -hessian)
    ratio = diagonal(cholesky(-hessian)[0]) / diagonal(cholesky(result.curvature)[0])
    agrees = result.is_local_maximum & (np.abs(ratio - 1) < CURVATURE_TOLERANCE).all(axis=0)
    agrees &= (decrement < MAX_FINAL_DECREMENT) & (pivot > MIN_NUMERICAL_PIVOT)
    return replace(
        result,
        point=np.where(agrees, result.point + step, result.point),
        value=np.where(agrees, value + decrement / 2, result.value),
        last_step=np.where(agrees, step, result.last_step),
        is_local_maximum=agrees,
    )


def is_nearly_quadratic(likelihood: Likelihood, maximum: NewtonResult) -> Array:
    steps = QUADRATIC_DISTANCE * compute_principal_axes(maximum.curvature)
    deficits = maximum.value - np.concatenate(evaluate_both_sides(likelihood.compute_value, maximum.point, steps))
    is_expected = (deficits > MIN_QUADRATIC_DEFICIT) & (deficits < MAX_QUADRATIC_DEFICIT)
    return maximum.is_local_maximum & is_expected.all(axis=0)


def maximise_from_candidates(
    objective: Objective,
    candidates: Array,
    *,
    is_rough: Any = False,
    evolve: Any = True,
    min_stalled_value: Any = -np.inf,
) -> tuple[Array, Array]:
    """Run Newton's method from each sample's candidates, best first, until it converges. Return the point and value.

    Where ``evolve`` allows it, differential evolution takes over if Newton's method stalls or ``is_rough`` is set.
    Otherwise a stalled value below ``min_stalled_value``, which says nothing about the maximum, becomes −∞.
    """
    values = objective.compute_value(candidates)
    order = rank_candidates(np.where(values < np.inf, values, -np.inf), MAX_CANDIDATES)
    starts, values = take_candidates(candidates, order), take_candidates(values, order)
    result = maximise_newton(objective, starts[:, 0])
    for rank in range(1, len(order)):
        if (indices := np.flatnonzero(~result.converged & ~result.was_progressing & np.isfinite(values[rank]))).size:
            other = maximise_newton(objective.select_samples(indices), starts[:, rank, indices])
            is_better = ~(other.value <= result.value[indices]) & np.isfinite(other.value)
            result = result.replace_samples(indices[is_better], other.select_samples(is_better))
    point, value = result.point, np.where(np.isnan(result.value), -np.inf, result.value)
    decrement = np.abs(quadratic_form(result.curvature, result.last_step))
    has_stalled = ~result.converged & ~(decrement < MAX_STALLED_DECREMENT)
    can_evolve = evolve & (is_rough | ~result.was_progressing)
    value[has_stalled & ~can_evolve & (value < min_stalled_value)] = -np.inf
    if (indices := np.flatnonzero(can_evolve & (has_stalled | is_rough) & np.isfinite(value))).size:
        selected = objective.select_samples(indices)
        # Newton's last step is not evaluated, and may have left the support.
        start = np.where(
            np.isfinite(selected.compute_value(point[:, indices])), point[:, indices], starts[:, 0, indices]
        )
        point[:, indices], value[indices] = maximise_by_evolution(selected, start, PROFILE_TOLERANCE)
    return point, value


def fix_coordinates(likelihood: Likelihood, indices: Sequence[int], coordinates: Array) -> Likelihood:
    """Fix the free parameters at ``indices``, given in unconstrained coordinates with no centring."""
    space = likelihood.space
    pairs = zip(indices, coordinates, strict=True)
    return likelihood.fix_parameters(
        {space.names[j]: to_constrained(value, *space.free_ranges[j]) for j, value in pairs}
    )


def insert_coordinates(likelihood: Likelihood, indices: Sequence[int], coordinates: Array, others: Array) -> Array:
    """Convert points of the likelihood from `fix_coordinates` to points of the original."""
    point = np.empty((len(others) + len(indices), *others.shape[1:]))
    is_fixed = np.isin(np.arange(len(point)), indices)
    point[~is_fixed] = others
    for j, value in zip(indices, coordinates, strict=True):
        point[j] = value
    point[is_fixed] -= likelihood.space.compute_centring_shift(point)[is_fixed]
    return point


def maximise_with_fixed(
    likelihood: Likelihood, indices: Sequence[int], coordinates: Array, candidates: Array, **options: Any
) -> tuple[Array, Array]:
    """Maximise over the other parameters, by a closed form or from the best candidate. Return the point and value."""
    if len(indices) == len(candidates):
        point = insert_coordinates(likelihood, indices, coordinates, np.empty((0, len(likelihood))))
        return point, likelihood.compute_value(point)
    restricted = fix_coordinates(likelihood, indices, coordinates)
    known = SearchResult.create(restricted, select_strategy(restricted).list_known_maxima())
    if known.is_unresolved.any() or not np.isfinite(known.estimate).all():
        others, value = maximise_from_candidates(restricted, np.delete(candidates, indices, axis=0), **options)
    else:
        others, value = known.point, known.value
    return insert_coordinates(likelihood, indices, coordinates, others), value
