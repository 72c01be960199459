"""Probes for a likelihood that is unbounded far from where Newton's method went.

At a singularity the log-likelihood grows like a multiple of −log(distance). Each probe therefore approaches a suspect
in equal steps of log(distance), and looks for equal increases.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.parameter_space import ParameterSpace
from mlecourse.numerics.arrays import Array, rank_candidates, take_candidates
from mlecourse.numerics.root_finding import bisect_boundary
from mlecourse.optimisation.initial_values import combine_guesses
from mlecourse.optimisation.strategy import SCREENING_SIZE, SearchStrategy

MIN_INCREASE = 0.05  # over one step
LINEARITY_TOLERANCE = 0.1  # on the ratio of two successive increases
MAX_PROBED_MAGNITUDE = 1e9  # the increases of a larger log-likelihood may be rounding error
SEGMENTS_PER_PARAMETER = 100
SMALL_SHAPE_DISTANCE = 4.0  # below the first guess, in a log or logit coordinate
MAX_BISECTED_SEGMENTS = 48
BOUNDARY_FRACTIONS = (1e-5, 1e-7, 1e-9)  # of a segment's length, from the support boundary
COLLAPSE_STEPS = np.array([13.0, 17.0, 21.0])  # in an unconstrained coordinate
DISTANT_STEPS, MIN_DISTANT_EXCESS = np.arange(32.0, 320, 8), 1.0
EXTREME_COORDINATES = (-16.0, -5.0, -4.0, -3.0, 16.0)  # added to a log or logit coordinate; for others, their sinh
TARGET_OFFSETS = (0, 0, -2, 2)  # from each collapse target, in units of the collapsing parameter
MAX_REMOTE_LOCATIONS = 3
MAX_PEAK_MISMATCH = 0.5  # between the last increases of the log-likelihood and of its largest term
MAX_TYPICAL_CHANGE = 0.1  # of the median observation's log-density, relative to the largest change


class _Path(NamedTuple):
    """Indices of the parameter that collapses, the one that is centred, and the one that is made extreme."""

    collapsed: int
    sign: int
    centred: int | None
    target: int
    extreme: int | None
    coordinate: float


def detect_unbounded(strategy: SearchStrategy, point: Array, *, is_remote: bool = False) -> Array:
    """Return True for each sample whose likelihood was seen to grow without limit. ``point`` is its best maximum.

    A *remote* singularity needs a second parameter to be extreme, as Student's t needs few degrees of freedom.
    """
    if strategy.probed is not strategy:
        strategy = strategy.probed
        if not strategy.likelihood.space.names:
            return np.zeros(len(strategy.likelihood), dtype=bool)
        point = strategy.likelihood.space.to_point(strategy.propose_starts()[:, 0])
    is_unbounded = _probe_collapse(strategy, point, is_remote=is_remote)
    return is_unbounded if is_remote else is_unbounded | probe_support_boundaries(strategy)


def _grows_steadily(values: Array) -> Array:
    first, second = values[1] - values[0], values[2] - values[1]
    is_linear = np.abs(second / first - 1) < LINEARITY_TOLERANCE
    return (first > MIN_INCREASE) & is_linear & (np.abs(values[2]) < MAX_PROBED_MAGNITUDE)


def probe_support_boundaries(strategy: SearchStrategy) -> Array:
    """Change one parameter of many combinations of guesses, and approach the boundary wherever that crosses one."""
    likelihood, space = strategy.likelihood, strategy.likelihood.space
    # A pole may need a smaller shape than any that is plausible.
    first = space.to_point(np.array([values[:1] for values in strategy.guesses]))
    small = space.to_theta(first - SMALL_SHAPE_DISTANCE * space.is_bounded[:, None])
    guesses = [np.vstack(pair) for pair in zip(strategy.guesses, small, strict=True)]
    extremes = strategy.thin(2)  # a boundary that moves meets the smallest or the largest observation first
    inside, choices = combine_guesses(
        guesses, SEGMENTS_PER_PARAMETER * len(guesses) // (1 if extremes is not likelihood else 4)
    )
    outside, rng = inside.copy(), np.random.default_rng(0)
    for j, own_guesses in enumerate(guesses):
        changed = np.arange(j, choices.shape[1], len(guesses))
        outside[j, changed] = own_guesses[rng.integers(len(own_guesses), size=len(changed))]
    is_inside, is_other_inside = (np.isfinite(extremes.compute_value_at(theta)) for theta in (inside, outside))
    inside, outside = np.where(is_inside, inside, outside), np.where(is_inside, outside, inside)
    order = rank_candidates(1.0 * (is_inside != is_other_inside), MAX_BISECTED_SEGMENTS)
    crosses = take_candidates(is_inside != is_other_inside, order)
    order, crosses = order[crosses.any(axis=1)], crosses[crosses.any(axis=1)]
    if not crosses.size:
        return np.zeros(len(likelihood), dtype=bool)

    inside, outside = take_candidates(inside, order), take_candidates(outside, order)
    boundary = bisect_boundary(lambda theta: np.isfinite(extremes.compute_value_at(theta)), inside, outside)
    approach = np.stack([boundary + fraction * (inside - boundary) for fraction in BOUNDARY_FRACTIONS], axis=1)
    is_suspect = crosses & _grows_steadily(extremes.compute_value_at(approach))
    is_unbounded = np.zeros(len(likelihood), dtype=bool)
    for index in np.flatnonzero(is_suspect.any(axis=1)):
        if (samples := np.flatnonzero(is_suspect[index] & ~is_unbounded)).size:
            is_unbounded[samples] = _confirm(likelihood.select_subset(samples), approach[:, :, index, samples])
    return is_unbounded


def _probe_collapse(strategy: SearchStrategy, point: Array, *, is_remote: bool) -> Array:
    """From the point, centre one parameter on an observation and send another to a bound of its range."""
    likelihood, thinned = strategy.likelihood, strategy.thin(SCREENING_SIZE)
    space, targets = likelihood.space, strategy.list_collapse_targets()
    is_unbounded = np.zeros(len(likelihood), dtype=bool)
    if not (paths := _list_paths(space.is_bounded[:, 0], len(targets), is_remote)):
        return is_unbounded
    approach = _trace_paths(space, point, targets, paths, COLLAPSE_STEPS)
    values = thinned.compute_value_at(approach)
    if (has_pole := (values[0] == np.inf).any(axis=1)).any():  # a density can be infinite exactly at its centre
        is_unbounded = (likelihood.compute_value_at(approach[:, 0, has_pole]) == np.inf).any(axis=0)

    is_suspect, value = _grows_steadily(values), likelihood.compute_value(point)
    for index in np.flatnonzero(is_suspect.any(axis=1)):
        if not (samples := np.flatnonzero(is_suspect[index] & ~is_unbounded)).size:
            continue
        selected = likelihood.select_subset(samples)
        distant = _trace_paths(space, point[:, samples], targets[:, samples], [paths[index]], DISTANT_STEPS).squeeze(2)
        peak = take_candidates(distant, thinned.select_subset(samples).compute_value_at(distant).argmax(axis=0))
        is_higher = selected.compute_value_at(peak) > value[samples] + MIN_DISTANT_EXCESS
        is_singular = _confirm(selected, approach[:, :, index, samples])
        # A coordinate with no bound may be a location, along which the growth ends at an ordinary maximum.
        is_scale = space.is_bounded[paths[index].collapsed, 0]
        is_unbounded[samples] = (is_singular | is_higher) if is_scale else (is_singular & is_higher)
    return is_unbounded


def _list_paths(is_bounded: Array, target_count: int, is_remote: bool) -> list[_Path]:
    everyone = list(range(len(is_bounded)))
    locations, scales = [j for j in everyone if not is_bounded[j]], [j for j in everyone if is_bounded[j]]
    extremes: list[tuple[int | None, float]]
    if not target_count:
        return []
    if is_remote:  # among many locations, most are coefficients, and none is a shape
        shapes = everyone if len(locations) <= MAX_REMOTE_LOCATIONS else scales
        centrings, extremes = list(product(locations, range(target_count))), list(product(shapes, EXTREME_COORDINATES))
    else:
        centrings, extremes = list(product(everyone, range(TARGET_OFFSETS.count(0)))), [(None, 0.0)]
    return [
        _Path(collapsed, sign, centred, target, extreme, coordinate)
        for collapsed, sign in product(scales if is_remote else everyone, (-1, 1))
        for (centred, target), (extreme, coordinate) in product([(None, 0), *centrings], extremes)
        if collapsed not in (centred, extreme) and (centred is None or centred != extreme)
    ]


def _trace_paths(space: ParameterSpace, point: Array, targets: Array, paths: list[_Path], steps: Array) -> Array:
    """Return theta with shape ``(d, steps, paths, samples)``."""
    points = np.tile(point[:, None, None], (1, len(steps), len(paths), 1))
    for index, path in enumerate(paths):
        points[path.collapsed, :, index] += path.sign * steps[:, None]
        if path.extreme is not None:
            is_logarithm = space.is_bounded[path.extreme, 0]
            points[path.extreme, :, index] += path.coordinate if is_logarithm else np.sinh(path.coordinate)
    theta = space.to_theta(points)
    for index, path in enumerate(paths):
        if path.centred is not None:
            offset = TARGET_OFFSETS[path.target] * theta[path.collapsed, :, index]
            theta[path.centred, :, index] = targets[path.target] + offset
    return np.where(space.is_interior(np.moveaxis(theta, 0, -2)).all(axis=-2), theta, np.nan)


def _confirm(likelihood: Likelihood, approach: Array) -> Array:
    """Repeat the test with all the observations.

    All the terms also grow steadily while an absurd scale shrinks towards its best value. At a singularity few do.
    """
    terms = likelihood.compute_terms_at(approach)
    changes = np.abs(terms[-1] - terms[0])
    is_local = np.quantile(changes, 0.5, axis=0, method="lower") < MAX_TYPICAL_CHANGE * changes.max(axis=0)
    values, peak = likelihood.compute_value_at(approach), take_candidates(terms, changes.argmax(axis=0))
    # In a large sample, close neighbours of the observation disturb the first step.
    follows_peak = _grows_steadily(peak) & (
        np.abs((values[2] - values[1]) / (peak[2] - peak[1]) - 1) < MAX_PEAK_MISMATCH
    )
    return (_grows_steadily(values) | follows_peak) & (is_local | (len(changes) == 1))
