"""Follow a profile path outwards until a statistic reaches a threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlecourse.inference.profile.path import ParameterPath, ProfilePath
from mlecourse.numerics.arrays import Array, BatchRecord

type Statistic = Callable[[Array, Array, Array], Array]  # of (sample indices, point, log-likelihood)

MAX_STEPS = 150
MAX_BOUNDED_STEP = 2.0  # in a log or logit coordinate
MAX_GROWTH, OVERSHOOT, MIN_GROWTH = 3.0, 1.3, 0.1  # of a step, relative to the last and to the extrapolated need
SHRINK_FACTOR = 8.0  # after a step out of the support
MIN_STEP = 1e-11  # in standard errors
MIN_RECENTRED_STEP, MAX_RECENTRED_STEP, MAX_LAGGING_STEP, EXHAUSTED_STEP = 0.5, 6.0, 50.0, 10.0
# Remoteness is a logarithmic distance. From the first value on, a level profile is taken to stay level; from the
# second, a likelihood that cannot be evaluated is taken to have overflowed.
MIN_REMOTENESS, OVERFLOW_REMOTENESS = 6.0, 14.0
MAX_LEVEL_SLOPE = 2e-3  # of the squared statistic against remoteness, relative to its distance from the threshold
SLOPE_TOLERANCE = 1e-7
EXCESS_TOLERANCE = 1e-6  # a log-likelihood this far above a local maximum has left its basin
ROOT_TOLERANCE, NOISY_ROOT_TOLERANCE = 1e-9, 1e-6  # on the statistic, within SECANT_STEPS and after them
MIN_BRACKET_FRACTION = 1e-8  # where the profile jumps
SECANT_STEPS = 7  # enough for a smooth profile


@dataclass(frozen=True, eq=False)
class _ProfilePoint(BatchRecord):
    t: Array
    point: Array
    value: Array
    statistic: Array


class Bound(NamedTuple):
    quantity: Array  # NaN if the path did not end within MAX_STEPS
    t: Array
    point: Array
    value: Array
    reached_threshold: Array
    is_limit: Array  # the statistic never reaches the threshold


class _Bracket(NamedTuple):
    inner: _ProfilePoint
    outer: _ProfilePoint  # t is NaN where the threshold was not passed
    is_limit: Array
    unfinished: Array


def find_interval_bound(
    path: ProfilePath, origin: Array, side: Array, compute_statistic: Statistic, threshold: Array, first_step: Array
) -> Bound:
    """Move each sample from ``origin`` towards ``side`` (±1), with a first step of ``first_step`` standard errors."""
    inner, outer, is_limit, unfinished = _bracket(path, origin, side, compute_statistic, threshold, first_step)

    reached_threshold = ~np.isnan(outer.t)
    end = _narrow_bracket(path, inner, outer, compute_statistic, threshold)
    quantity = path.get_endpoint(end.t, end.point, is_limit * side)
    quantity[unfinished] = np.nan
    return Bound(quantity, end.t, end.point, end.value, reached_threshold, is_limit)


def _narrow_bracket(
    path: ProfilePath, inner: _ProfilePoint, outer: _ProfilePoint, compute_statistic: Statistic, threshold: Array
) -> _ProfilePoint:
    """Find the crossing by the secant method, safeguarded by bisection.

    A library's root finder cannot do this, because each maximisation must start from the bracket's latest points.
    """
    indices, min_width = np.flatnonzero(~np.isnan(outer.t)), MIN_BRACKET_FRACTION * np.abs(outer.t - inner.t)
    previous, latest = inner.select_samples(indices), outer.select_samples(indices)
    for iteration in range(MAX_STEPS):
        if not indices.size:
            break
        near, far = inner.select_samples(indices), outer.select_samples(indices)
        slope = (latest.statistic - previous.statistic) / (latest.t - previous.t)
        fraction = (latest.t + (threshold[indices] - latest.statistic) / slope - near.t) / (far.t - near.t)
        must_bisect = iteration >= SECANT_STEPS and iteration % 3 > 0
        fraction = np.where((fraction > 0) & (fraction < 1) & (not must_bisect), fraction, 0.5)
        t = near.t + fraction * (far.t - near.t)
        candidates = np.stack([near.point + fraction * (far.point - near.point), near.point, far.point], axis=1)
        point, value = path.maximise_at(indices, t, candidates)
        trial = _ProfilePoint(t, point, value, compute_statistic(indices, point, value))

        tolerance = ROOT_TOLERANCE if iteration < SECANT_STEPS else NOISY_ROOT_TOLERANCE
        is_root = np.abs(trial.statistic - threshold[indices]) < tolerance
        is_inside = is_root | (trial.statistic < threshold[indices])
        inner = inner.replace_samples(indices[is_inside], trial.select_samples(is_inside))
        outer = outer.replace_samples(indices[~is_inside], trial.select_samples(~is_inside))
        width = np.abs(outer.t - inner.t)[indices]
        is_active = ~is_root & (width > np.maximum(min_width[indices], 2 * np.spacing(np.abs(t))))
        indices, previous, latest = (
            indices[is_active],
            latest.select_samples(is_active),
            trial.select_samples(is_active),
        )
    return inner


def _bracket(
    path: ProfilePath, origin: Array, side: Array, compute_statistic: Statistic, threshold: Array, first_step: Array
) -> _Bracket:
    """Step outwards until the statistic passes the threshold, levels off, or meets a support boundary."""
    result, indices = path.result, np.arange(len(side))
    path.recentre(indices, origin, is_origin=True)
    inner = _ProfilePoint(path.compute_coordinate(indices, origin), origin, result.value, np.zeros(len(side)))
    outer = replace(inner, t=inner.t * np.nan)
    unit, tangent = path.compute_tangent(indices, np.where(result.is_at_infinity, result.reference_point, origin))
    max_step = MAX_BOUNDED_STEP if path.is_bounded else np.inf
    unit_step, step_to_reference = np.minimum(unit, max_step), side * path.find_step_to_reference(inner.t)
    step = np.maximum(np.minimum(first_step * unit, max_step), step_to_reference)
    is_limit, has_moved, has_left_basin = np.zeros((3, len(side)), dtype=bool)
    slope = np.zeros(len(side))

    indices = np.flatnonzero(np.isfinite(inner.t + step))
    for iteration in range(MAX_STEPS):
        if not indices.size:
            break
        last, direction, length = inner.select_samples(indices), side[indices], step[indices]
        t = last.t + direction * length
        candidates = np.stack([last.point + tangent[:, indices] * (t - last.t), last.point], axis=1)
        point, value = path.maximise_at(indices, t, candidates)
        trial = _ProfilePoint(t, point, value, compute_statistic(indices, point, value))
        is_blocked = ~np.isfinite(value + trial.statistic)
        is_past = ~is_blocked & (trial.statistic >= threshold[indices])
        is_inside = ~is_blocked & ~is_past

        # The profile has levelled off if, far from the reference point, its slope is small and no longer increasing.
        before, after = (path.measure_remoteness(indices, end, direction, unit[indices]) for end in (last.point, point))
        change, gap = trial.statistic**2 - last.statistic**2, threshold[indices] ** 2 - trial.statistic**2
        new_slope = change / (after - before)
        is_level = (np.abs(new_slope) < MAX_LEVEL_SLOPE * gap) & (new_slope < slope[indices] + SLOPE_TOLERANCE)
        is_limit[indices] = is_inside & ((is_level & (before > MIN_REMOTENESS)) | (after > path.max_remoteness))
        is_limit[indices] |= is_blocked & has_moved[indices] & (before > OVERFLOW_REMOTENESS)
        # Beyond a local maximum's basin lies a singularity, so only a support boundary can end the interval there.
        is_higher = result.is_smooth_local[indices] & (value > result.value[indices] + EXCESS_TOLERANCE)
        has_left_basin[indices] |= is_higher
        if has_left_basin[indices].any():
            is_feasible = path.likelihood.select_samples(indices).compute_value(point) > -np.inf
            is_limit[indices] |= has_left_basin[indices] & (path.is_bounded | (is_feasible & ~is_inside))
            is_past &= ~is_limit[indices]

        # A penalised point that lags behind its target needs a longer step, not a shorter one.
        is_lagging = direction * (t - path.compute_coordinate(indices, point)) > length / 2
        is_exhausted = is_inside & is_lagging & (length > EXHAUSTED_STEP) & (np.abs(change) < SLOPE_TOLERANCE)
        is_exhausted &= path.is_exhausted(indices, last.point, point)
        next_step = length * _choose_growth(last, trial, threshold[indices], is_lagging)
        if isinstance(path, ParameterPath):  # the other parameters must be able to follow
            next_step = np.where(before < OVERFLOW_REMOTENESS, np.minimum(next_step, max_step), next_step)
        next_step = np.where((iteration == 0) & (step_to_reference[indices] > 0), unit_step[indices], next_step)
        shrinkage = np.where(has_moved[indices], SHRINK_FACTOR, SHRINK_FACTOR ** (1 + iteration))
        step[indices] = np.where(is_blocked, length / shrinkage, next_step)

        moved = indices[is_inside]
        tangent[:, moved] = ((point - last.point) / (t - last.t))[:, is_inside]
        has_moved[moved], slope[moved] = True, new_slope[is_inside]
        inner = inner.replace_samples(moved, trial.select_samples(is_inside))
        outer = outer.replace_samples(indices[is_past], trial.select_samples(is_past))
        if moved.size and path.recentre(moved, inner.point[:, moved], is_origin=False):
            inner.t[moved], tangent[:, moved] = 0, path.compute_tangent(moved, inner.point[:, moved])[1]
            max_steps = np.where(is_lagging[is_inside], MAX_LAGGING_STEP, MAX_RECENTRED_STEP)
            step[moved] = np.clip(step[moved], MIN_RECENTRED_STEP, max_steps)
        min_step = np.maximum(MIN_STEP * unit_step[indices], 2 * np.spacing(np.abs(inner.t[indices])))
        indices = indices[~is_past & ~is_limit[indices] & ~is_exhausted & (step[indices] > min_step)]
    return _Bracket(inner, outer, is_limit, indices)


def _choose_growth(last: _ProfilePoint, trial: _ProfilePoint, threshold: Array, is_lagging: Array) -> Array:
    """Return the ratio of the next step to the last: a little more than linear extrapolation needs."""
    needed = (threshold - trial.statistic) / (trial.statistic - last.statistic)
    return np.where((needed > 0) & ~is_lagging, np.minimum(MAX_GROWTH, OVERSHOOT * needed + MIN_GROWTH), MAX_GROWTH)
