"""Why Newton's method found no smooth maximum, worked out from the likelihood's values alone.

The steps look in turn for a singularity, for a limit or a ridge, and at the shape of the highest point. A *mark* is ±1
for a parameter that goes to a bound of its range, UNDETERMINED for one that the data do not fix, and otherwise 0.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.status import INTERIOR_CAUSE, Diagnosis, Status
from mlecourse.numerics.arrays import Array, BatchRecord, Indices
from mlecourse.numerics.differential_evolution import maximise_by_evolution
from mlecourse.numerics.finite_differences import (
    MIN_STEP_ULPS,
    Derivatives,
    estimate_rounding_error,
    evaluate_both_sides,
)
from mlecourse.numerics.linalg import diagonal_matrix
from mlecourse.numerics.newton import maximise_newton
from mlecourse.optimisation.local import fix_coordinates, maximise_with_fixed
from mlecourse.optimisation.result import SearchResult

UNDETERMINED = 2
# Distances are in the axis scale, except that a log or logit coordinate has its own unit.
MIN_DIVERGENT_DISPLACEMENT = 4.0
MIN_STEADY_DISPLACEMENT, STEADY_GROWTH_TOLERANCE = 20.0, 0.03  # a maximum at the end would bend the profile more
MIN_DRIFT = 3e-3  # of a parameter that follows a diverging one, and so has no finite limit either
SINGULAR_STEP, SINGULAR_STEP_ULPS, MIN_SINGULAR_CHANGE = 1e-12, 8, 0.05  # so short a step cannot matter elsewhere
MIN_UNBOUNDED_INCREASE = 0.2  # between two distant points of a divergent path
MAX_INCREASE_RATIO = 0.8  # of successive increases along such a path, for their sum to be estimated
FLATNESS_TOLERANCE, LIMIT_TOLERANCE, RIDGE_TOLERANCE = 1e-8, 1e-6, 1e-10  # on the log-likelihood
ATTAINMENT_TOLERANCE = 1e-3  # between the supremum and the value at a bound, or on a ridge
NOISE_MARGIN, MAX_NOISE = 50, 0.01  # a multiple of the measured rounding error, and the most that can be allowed for

# The shape of a maximum shows in the ratio of the distances at which two deficits are reached. The ratio is 10,000 on
# a kink, 100 on a smooth maximum, 10 or less where there is no curvature, and 1 on a plateau.
SMALL_DEFICIT, LARGE_DEFICIT = 1e-8, 1e-4
MIN_KINK_RATIO, MAX_NO_CURVATURE_RATIO, MAX_PLATEAU_RATIO = 400, 25, 2.5
MIN_PLATEAU_WIDTH, MAX_BOUNDARY_DISTANCE, MIN_RELATIVE_SCALE = 1e-5, 1e-6, 1e-3
DISTANCE_GRID = 3 * 1.4 ** np.arange(-84.0, 1)


@dataclass(frozen=True, eq=False)
class _Path(BatchRecord):
    """Where the search started and stopped."""

    start: Array
    point: Array
    scale: Array  # the axis scale at the start

    @property
    def displacement(self) -> Array:
        return self.point - self.start


type _Step = Callable[[Likelihood, _Path], Iterator[Diagnosis]]


def diagnose(likelihood: Likelihood, start: Array, point: Array) -> SearchResult:
    """Diagnose each sample, given a path that did not end at a smooth maximum."""
    uncentred = likelihood.uncentre()  # a limit belongs to the user's own parameters
    start, point = (centred + likelihood.space.compute_centring_shift(centred) for centred in (start, point))
    path = _Path(start, point, uncentred.estimate_axis_scale(start))
    result = SearchResult.create(uncentred, [_diagnose_failure(uncentred.compute_value(point) == -np.inf)])
    result = _apply_steps(result, path, _detect_singularities, _detect_divergence, _detect_steady_growth)
    if (indices := np.flatnonzero(result.is_unresolved)).size:
        point = point.copy()
        point[:, indices] = maximise_by_evolution(uncentred.select_subset(indices), point[:, indices])[0]
        path = replace(path, point=point)
    result = _apply_steps(
        result, path, _detect_singularities, _detect_flat_limits, _classify_maximum, _refine_noisy_maximum
    )
    result = result.record([_diagnose_failure(True)])
    point = np.where(result.is_smooth, np.nan, point - likelihood.space.compute_centring_shift(point))
    return SearchResult(likelihood, result.outcome).update(point=point)


def _apply_steps(result: SearchResult, path: _Path, *steps: _Step) -> SearchResult:
    for step in steps:
        if (indices := np.flatnonzero(result.is_unresolved)).size:
            selected = result.select_samples(indices)
            result = result.replace_samples(
                indices, selected.record(step(selected.likelihood, path.select_samples(indices)))
            )
    return result


def _diagnose_failure(samples: Array | bool) -> Diagnosis:
    return Diagnosis(
        samples, Status.NOT_CONVERGED, "The search stopped without reaching a maximum, and the cause is not known."
    )


def _group_by_marks(marks: Array) -> Iterator[tuple[Array, Array]]:
    """Yield each distinct column of marks that is not all 0, with a mask of the samples that have it."""
    for pattern in np.unique(marks, axis=1).T:
        if pattern.any():
            yield pattern, (marks == pattern[:, None]).all(axis=0)


def _list_names(likelihood: Likelihood, marks: Array) -> str:
    return " and ".join(name for name, mark in zip(likelihood.space.names, marks, strict=True) if mark)


def _take_limits(likelihood: Likelihood, point: Array, marks: Array) -> tuple[Array, str]:
    """Return theta with each diverging parameter at its bound, and the same in words."""
    space = likelihood.space
    theta, phrases = space.to_theta(point), []
    for j in np.flatnonzero(np.abs(marks) == 1):
        theta[j] = bound = space.free_ranges[j][int(marks[j] > 0)]
        phrases.append(f"{space.names[j]} goes to {bound:g}")
    return theta, " and ".join(phrases)


def _estimate_noise(likelihood: Likelihood, path: _Path) -> Array:
    return estimate_rounding_error(likelihood.compute_value, path.point, diagonal_matrix(path.scale))


def _detect_singularities(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """Detect a point at which a step near the resolution of a float changes the log-likelihood."""
    steps = np.maximum(SINGULAR_STEP * path.scale, SINGULAR_STEP_ULPS * np.spacing(np.abs(path.point)))
    nearby = np.array(evaluate_both_sides(likelihood.compute_value, path.point, diagonal_matrix(steps)))
    changes = np.abs(nearby - likelihood.compute_value(path.point))
    is_sharp = np.isfinite(nearby).any(axis=0) & (changes > MIN_SINGULAR_CHANGE).all(axis=0)
    diverges = likelihood.is_bounded & (np.abs(path.displacement) > 2 * MIN_DIVERGENT_DISPLACEMENT)
    marks = np.where(diverges, np.sign(path.displacement), UNDETERMINED * is_sharp) * is_sharp.any(axis=0)
    for pattern, samples in _group_by_marks(marks):
        theta, trend = _take_limits(likelihood, path.point, pattern)
        is_alone = (pattern == UNDETERMINED).sum() == 1  # a singularity that several parameters share fixes none
        theta[(pattern == 0) | ((pattern == UNDETERMINED) & ~is_alone)] = np.nan
        subject = _list_names(likelihood, pattern) if is_alone else "the distribution"
        trend = trend or f"{subject} closes in on an observation"
        cause = f"The likelihood grows without limit as {trend}. Fix a parameter, or narrow its range."
        yield Diagnosis(samples, Status.NO_MLE, cause, likelihood.space.merge_fixed(theta), supremum=np.inf)


def _measure_displacement(likelihood: Likelihood, path: _Path) -> tuple[Array, Array]:
    """Return a long step in each coordinate, and whether the path has been long enough to suggest a limit."""
    distance, unit = np.abs(path.displacement), np.where(likelihood.is_bounded, 1, path.scale)
    return np.where(
        likelihood.is_bounded, 1, np.maximum(distance, path.scale)
    ), distance > MIN_DIVERGENT_DISPLACEMENT * unit


def _profile_along_path(likelihood: Likelihood, path: _Path, index: int, distance: Array) -> tuple[Array, Array]:
    """Move one coordinate a further ``distance`` along the path, and maximise over the others."""
    extension = np.nan_to_num(path.displacement * distance / np.abs(path.displacement[index]))
    coordinate = path.point[index] + np.where(path.displacement[index] < 0, -distance, distance)
    candidates = np.stack([path.point, path.point + extension], axis=1)
    return maximise_with_fixed(likelihood, [index], coordinate[None], candidates, evolve=False)


def _detect_divergence(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """Detect parameters whose profile keeps rising along the path, or is level."""
    value, tolerance = (
        likelihood.compute_value(path.point),
        FLATNESS_TOLERANCE + NOISE_MARGIN * _estimate_noise(likelihood, path),
    )
    is_smooth = np.isfinite(likelihood.compute_derivatives(path.point).hessian).all(axis=(0, 1)) & (
        tolerance < MAX_NOISE
    )
    signs, is_level, supremum = np.zeros(path.point.shape), np.zeros(path.point.shape, dtype=bool), value
    for j, (step, is_far) in enumerate(zip(*_measure_displacement(likelihood, path), strict=True)):
        distances = (step / 2, step, -np.maximum(np.abs(path.displacement[j]), step), path.scale[j] / 4)
        points, values = zip(
            *(_profile_along_path(likelihood, path, j, distance) for distance in distances), strict=True
        )
        near, far, behind, adjacent = np.array(values) - value
        is_far |= np.abs(value) < LIMIT_TOLERANCE  # the data have probability 1, which no finite point improves on
        diverges = is_smooth & is_far & (near > -tolerance) & (far > near - tolerance) & (behind < -tolerance)

        increases = np.array([np.zeros_like(near), near, far, behind])
        highest = increases.max(axis=0)  # Newton's method may have stalled a little below a ridge
        is_short_ridge = (np.abs(adjacent - highest) < RIDGE_TOLERANCE) & (tolerance < 2 * FLATNESS_TOLERANCE)
        is_long_ridge = (increases > highest - tolerance).sum(axis=0) > 1
        is_level[j] = (
            is_smooth
            & (highest < ATTAINMENT_TOLERANCE)
            & (is_long_ridge | (is_short_ridge & (not likelihood.has_formulas)))
        )

        drift = points[1] - points[0]
        follows = (np.abs(drift) > MIN_DRIFT * np.where(likelihood.is_bounded, 1, path.scale)) & (
            drift * path.displacement > 0
        )
        signs = np.where(diverges & follows, np.sign(drift), signs)
        # Increases that shrink geometrically sum to near / (1 − ratio).
        ratio = (far - near) / near
        remainder = np.where((ratio > 0) & (ratio < MAX_INCREASE_RATIO), near / (1 - ratio), far)
        limit = value + remainder * (far > NOISE_MARGIN * tolerance)
        limit = np.where(far - near > MIN_UNBOUNDED_INCREASE, np.inf, limit)
        supremum = np.where(diverges, np.maximum(supremum, limit), supremum)
    yield from _diagnose_limits(likelihood, path.point, np.where(signs != 0, signs, UNDETERMINED * is_level), supremum)


def _detect_flat_limits(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """Detect parameters that diverge near a support boundary, where the other parameters cannot be profiled out.

    A parameter diverges if it is far from its start, and a further step changes the log-likelihood by less than
    `LIMIT_TOLERANCE` plus rounding error.
    """
    value, (steps, is_far) = likelihood.compute_value(path.point), _measure_displacement(likelihood, path)
    joint_marks = np.sign(path.displacement) * (is_far & likelihood.is_bounded)  # as when a ratio stays finite
    directions = np.concatenate([diagonal_matrix(steps), joint_marks[:, None]], axis=1)
    nearby = np.array(evaluate_both_sides(likelihood.compute_value, path.point, directions / 3))
    is_flat = (np.abs(nearby - value) < LIMIT_TOLERANCE + NOISE_MARGIN * _estimate_noise(likelihood, path)).any(axis=0)
    marks = np.where(is_far & is_flat[:-1], np.sign(path.displacement), joint_marks * is_flat[-1])
    yield from _diagnose_limits(likelihood, path.point, marks, value)


def _diagnose_limits(likelihood: Likelihood, point: Array, marks: Array, supremum: Array) -> Iterator[Diagnosis]:
    space = likelihood.space
    for pattern, samples in _group_by_marks(marks):
        theta, trend = _take_limits(likelihood, point, pattern)
        if not trend:
            names = _list_names(likelihood, pattern)
            cause = f"The likelihood is level along a ridge, so the data do not determine {names}. Fix a parameter."
            yield Diagnosis(samples, Status.NOT_UNIQUE, cause, space.merge_fixed(theta))
            continue
        if (is_finite := pattern == 0).any() and (indices := np.flatnonzero(samples & (supremum < np.inf))).size:
            refined = _refine_finite_parameters(likelihood.select_subset(indices), point[:, indices], is_finite)
            theta[np.flatnonzero(is_finite)[:, None], indices] = refined
        # A density is often 0 × log 0, and so NaN, at a bound where its limit is well defined.
        is_attained = (
            np.abs(likelihood.compute_value_at(theta) - supremum) < ATTAINMENT_TOLERANCE
        ) | likelihood.is_discrete
        is_attained &= np.isfinite(theta).all(axis=0) & {
            space.names[j] for j in np.flatnonzero(np.abs(pattern) == 1)
        }.issubset(space.closed)
        cause = f"The likelihood rises as {trend}, and is highest at that edge of the parameter space."
        yield Diagnosis(samples & is_attained, Status.BOUNDARY, cause, space.merge_fixed(theta.copy()), supremum)
        theta[pattern == UNDETERMINED] = np.nan
        cause = f"The likelihood keeps rising as {trend}. The limit may be a simpler model that fits better."
        yield Diagnosis(samples, Status.NO_MLE, cause, space.merge_fixed(theta), supremum)


def _refine_finite_parameters(likelihood: Likelihood, point: Array, is_finite: Array) -> Array:
    """Maximise again with the diverging parameters fixed: the noise that stopped the search also blurred the others."""
    restricted = fix_coordinates(likelihood, np.flatnonzero(~is_finite).tolist(), point[~is_finite])
    result = maximise_newton(_ExtrapolatedObjective(restricted), point[is_finite])
    refined = np.where(result.is_local_maximum, result.point, point[is_finite])
    if (indices := np.flatnonzero(~result.is_local_maximum)).size:
        refined[:, indices] = maximise_by_evolution(restricted.select_subset(indices), refined[:, indices])[0]
    return restricted.space.to_theta(refined)


def _detect_steady_growth(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """Detect a profile that rose linearly along the whole path, until rounding error stopped the search."""
    is_long = likelihood.is_bounded & (np.abs(path.displacement) > MIN_STEADY_DISPLACEMENT)
    value, grows = likelihood.compute_value(path.point), np.zeros(len(likelihood), dtype=bool)
    for j in np.flatnonzero(is_long.any(axis=1)).tolist():
        distance = np.abs(path.displacement[j])
        early, late = (_profile_along_path(likelihood, path, j, -share * distance)[1] for share in (2 / 3, 1 / 3))
        is_linear = np.abs((value - late) / (late - early) - 1) < STEADY_GROWTH_TOLERANCE
        grows |= is_long[j] & is_linear & (late - early > MIN_UNBOUNDED_INCREASE)
    marks = np.sign(path.displacement) * (is_long & grows)
    yield from _diagnose_limits(likelihood, path.point, marks, np.full(len(likelihood), np.inf))


def _classify_maximum(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """Tell a plateau, a support boundary, a kink and a maximum with no curvature apart."""
    value = likelihood.compute_value(path.point)
    scale = np.maximum(likelihood.estimate_axis_scale(path.point), MIN_RELATIVE_SCALE * path.scale)
    min_step = MIN_STEP_ULPS * np.spacing(np.abs(path.point))
    steps = (diagonal_matrix(np.maximum(scale * distance, min_step)) for distance in DISTANCE_GRID)
    deficits = value - np.array([evaluate_both_sides(likelihood.compute_value, path.point, step) for step in steps])
    noise = 2 * estimate_rounding_error(likelihood.compute_value, path.point, diagonal_matrix(path.scale) / 100)
    yield _diagnose_failure((deficits < -LIMIT_TOLERANCE - noise).any(axis=(0, 1, 2)))

    def find_distance(deficit: float) -> Array:
        is_reached = deficits > deficit * (1 + noise / SMALL_DEFICIT)
        return np.where(is_reached.any(axis=0), DISTANCE_GRID[is_reached.argmax(axis=0)], np.nan)

    small, large = find_distance(SMALL_DEFICIT), find_distance(LARGE_DEFICIT)
    touches = np.isinf(deficits[DISTANCE_GRID < MAX_BOUNDARY_DISTANCE]).any(axis=0)
    shapes = (
        (
            (small > MIN_PLATEAU_WIDTH) & (large < MAX_PLATEAU_RATIO * small),
            Status.NOT_UNIQUE,
            "The likelihood has a flat top in {}.",
        ),
        (touches, Status.NONREGULAR, "At the maximum the edge of the support, set by {}, touches an observation."),
        (large > MIN_KINK_RATIO * small, Status.NONREGULAR, "The maximum sits on a kink in {}."),
        (large < MAX_NO_CURVATURE_RATIO * small, Status.NONREGULAR, "The peak has no curvature in {}."),
    )
    values = likelihood.space.to_values(path.point)
    for marks, status, template in shapes:
        for pattern, samples in _group_by_marks(marks.any(axis=0)):
            cause = template.format(_list_names(likelihood, pattern))
            yield Diagnosis(samples, status, cause, values, is_on_support_boundary=touches.any(axis=(0, 1)))


def _refine_noisy_maximum(likelihood: Likelihood, path: _Path) -> Iterator[Diagnosis]:
    """What remains is smooth, so it was rounding error that stopped Newton's method."""
    refined = maximise_newton(_ExtrapolatedObjective(likelihood), path.point)
    yield Diagnosis(refined.is_local_maximum, Status.REGULAR, INTERIOR_CAUSE, likelihood.space.to_values(refined.point))


@dataclass(frozen=True)
class _ExtrapolatedObjective:
    """A likelihood whose derivatives are taken with the wide steps that a noisy log-density needs."""

    likelihood: Likelihood

    @property
    def is_bounded(self) -> Array:
        return self.likelihood.is_bounded

    def compute_value(self, point: Array) -> Array:
        return self.likelihood.compute_value(point)

    def compute_derivatives(self, point: Array, curvature: Array | None = None) -> Derivatives:
        return self.likelihood.compute_derivatives(point, curvature, precise=True)

    def select_samples(self, indices: Indices) -> Self:
        return type(self)(self.likelihood.select_samples(indices))
