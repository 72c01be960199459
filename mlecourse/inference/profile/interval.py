"""Profile and score intervals, and the profile log-likelihood itself."""

import numpy as np
from scipy import special

from mlecourse.inference.covariance import compute_restricted_score
from mlecourse.inference.degrees_of_freedom import count_degrees_of_freedom
from mlecourse.inference.profile.bracketing import MIN_REMOTENESS, Bound, Statistic, find_interval_bound
from mlecourse.inference.profile.path import ParameterPath, ProfilePath
from mlecourse.inference.profile.witnesses import select_witness
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.linalg import quadratic_form
from mlecourse.optimisation.search import search
from mlecourse.optimisation.strategy import select_strategy

MAX_ROUNDS = 5  # of finding an endpoint and trying to refute it
FIRST_STEP_FACTOR = 1.1  # times the distance that a quadratic log-likelihood would need
MAX_FIRST_STEP, MIN_FIRST_STEP = 3.0, 1e-6  # towards a given value, in standard errors
VERIFICATION_STEP = 1e-3  # beyond an endpoint, in standard errors
MIN_WITNESS_DISTANCE = 1e-5  # beyond an endpoint, in standard errors
VALUE_TOLERANCE, JUMP_TOLERANCE = 1e-6, 1e-3  # on the log-likelihood
ARRIVAL_TOLERANCE = 1e-7  # in standard errors, for a quantity's extreme value to count as reached
ROUND_TRIP_TOLERANCE = 1e-13  # the relative error of converting to unconstrained coordinates and back
# Multiples of the way from the estimate to an endpoint. A quantity may fold over behind the estimate, or have a pole
# at the endpoint and return from the other infinity beyond it.
LINE_MULTIPLES = np.array([-1, -0.5, 1.001, 1.03, 1.3])[:, None]
SCAN_MULTIPLES = np.geomspace(1.02, 6, 64)[:, None]  # a rough likelihood may have many small peaks further out


def compute_interval(path: ProfilePath, level: float, *, by_score: bool) -> Array:
    """Return the lower and upper endpoints for each sample; NaN where they are unknown or could not be verified."""
    result = path.result
    endpoints = np.full((2, len(result)), np.nan)
    is_located = ~(np.isnan(result.estimate) & np.isnan(result.outcome.point)).all(axis=0)
    is_needed = np.tile(np.isfinite(result.value) & is_located, (2, 1))
    if by_score:
        is_needed &= result.is_smooth | result.is_at_infinity
    if isinstance(path, ParameterPath):
        is_at_bound = is_needed & (result.estimate[path.index] == np.array(path.bounds)[:, None])
        endpoints, is_needed = np.where(is_at_bound, result.estimate[path.index], endpoints), is_needed & ~is_at_bound
    is_upper, indices = np.nonzero(is_needed)
    if not indices.size:
        return endpoints

    degrees = count_degrees_of_freedom(
        result, lambda samples: path.compute_gradient(samples, result.point[:, samples])[None], 1
    )
    side, cutoff = 2.0 * is_upper - 1, special.chdtri(degrees, 1 - level)[indices]
    if by_score:
        selected, threshold = path.select_samples(indices), np.sqrt(cutoff)
        statistic = _make_score_statistic(selected, side)
        bounds = find_interval_bound(
            selected, selected.result.point, side, statistic, threshold, FIRST_STEP_FACTOR * threshold
        ).quantity
    else:
        bounds = _find_verified_bounds(path, indices, side, cutoff / 2)
    endpoints[is_upper, indices] = bounds
    if isinstance(path, ParameterPath):
        is_estimate = np.isclose(endpoints, result.estimate[path.index], rtol=ROUND_TRIP_TOLERANCE, atol=0)
        endpoints = np.where(
            result.outcome.is_on_support_boundary & is_estimate, result.estimate[path.index], endpoints
        )
    return endpoints


def _make_score_statistic(path: ProfilePath, side: Array) -> Statistic:
    def compute_statistic(indices: Array, point: Array, value: Array) -> Array:
        fixed = [path.index] if isinstance(path, ParameterPath) else list(range(len(point)))
        score, covariance = compute_restricted_score(path.likelihood.select_samples(indices), point, fixed)
        if isinstance(path, ParameterPath):
            return np.maximum(-side[indices] * score[0] * np.sqrt(covariance[0, 0]), 0)
        return np.sqrt(quadratic_form(covariance, score))

    return compute_statistic


def _find_verified_bounds(path: ProfilePath, indices: Array, side: Array, max_deficit: Array) -> Array:
    """Follow the profile to the threshold; then start again from any witness that lies beyond the endpoint."""
    bounds, active, origin = np.full(len(indices), np.nan), np.arange(len(indices)), path.result.point[:, indices]
    for round_number in range(MAX_ROUNDS):
        selected = path.select_samples(indices[active])
        bound = _follow_to_deficit(selected, origin, side[active], max_deficit[active])
        if round_number == 0:
            end_points = np.full((len(origin), 2, len(path.result)), np.nan)
            end_points[:, (side > 0) * 1, indices] = bound.point
        origin = _find_witness_beyond(
            selected, bound, side[active], max_deficit[active], end_points[..., indices[active]]
        )
        is_refuted = ~np.isnan(origin[0])
        bounds[active[~is_refuted]] = bound.quantity[~is_refuted]
        active, origin = active[is_refuted], origin[:, is_refuted]
        if not active.size:
            break
    return bounds


def _follow_to_deficit(path: ProfilePath, origin: Array, side: Array, max_deficit: Array) -> Bound:
    def compute_statistic(indices: Array, point: Array, value: Array) -> Array:
        return np.sqrt(2 * np.maximum(path.result.value[indices] - value, 0))

    threshold = np.sqrt(2 * max_deficit)
    is_estimate = (origin == path.result.point).all(axis=0)
    # From a witness, a long first step could jump over the rest of its part of the likelihood set.
    first_step = threshold * np.where(is_estimate, FIRST_STEP_FACTOR, FIRST_STEP_FACTOR - 1)
    bound = find_interval_bound(path, origin, side, compute_statistic, threshold, first_step)
    if not isinstance(path, ParameterPath):
        return bound
    # A path that ends far away and short of the threshold was stopped by rounding error, on its way to a limit.
    result, everyone = path.result, np.arange(len(side))
    unit = path.compute_tangent(everyone, result.reference_point)[0]
    is_limit = path.measure_remoteness(everyone, bound.point, side, unit) > MIN_REMOTENESS
    is_limit &= (result.value - bound.value < max_deficit - JUMP_TOLERANCE) & ~result.outcome.is_on_support_boundary
    limit = path.get_endpoint(bound.t, bound.point, side)
    return bound._replace(quantity=np.where(is_limit, limit, bound.quantity), is_limit=bound.is_limit | is_limit)


def _find_witness_beyond(path: ProfilePath, bound: Bound, side: Array, max_deficit: Array, end_points: Array) -> Array:
    """Try the other maxima, a fresh maximisation just beyond the endpoint, and lines through both endpoints."""
    result, everyone = path.result, slice(None)
    if bound.is_limit.all():
        return np.full(bound.point.shape, np.nan)
    unit = np.minimum(path.compute_tangent(everyone, bound.point)[0], 1 if path.is_bounded else np.inf)
    estimate, maxima = result.point[:, None], result.outcome.other_maxima
    starts = np.concatenate([2 * estimate - bound.point[:, None], maxima], axis=1)
    t = np.where(bound.is_limit, np.nan, bound.t + side * VERIFICATION_STEP * unit)
    candidates = [maxima, path.maximise_afresh(t, starts)]
    if (jumps := np.flatnonzero(~bound.is_limit & (result.value - bound.value < max_deficit - JUMP_TOLERANCE))).size:
        continued = bound.point.copy()  # the profile may only seem to jump, because one maximisation failed
        continued[:, jumps] = path.maximise_at(jumps, t[jumps], bound.point[:, None, jumps])[0]
        candidates.append(continued[:, None])
    if not isinstance(path, ParameterPath):
        candidates += [estimate + LINE_MULTIPLES * (end[:, None] - estimate) for end in end_points.swapaxes(0, 1)]
    if select_strategy(path.likelihood).explores:
        candidates.append(estimate + SCAN_MULTIPLES * (bound.point[:, None] - estimate))
    points = np.concatenate(candidates, axis=1)
    distance = (
        side * (path.compute_coordinate(everyone, points) - path.compute_coordinate(everyone, bound.point)) / unit
    )
    is_witness = result.value - path.likelihood.compute_value(points) < max_deficit - VALUE_TOLERANCE
    is_witness &= (distance > MIN_WITNESS_DISTANCE) & ~bound.is_limit & np.isfinite(bound.quantity)
    return select_witness(result, points, np.where(is_witness, distance, np.nan))


def compute_profile(path: ProfilePath, quantities: Array) -> Array:
    """Return the profile log-likelihood of each sample at its own quantity; −∞ where that cannot be reached."""
    result, profile = path.result, np.full(len(quantities), -np.inf)
    target = path.to_coordinate(slice(None), quantities)
    is_direct = np.zeros(len(quantities), dtype=bool)
    if isinstance(path, ParameterPath):
        # A lone parameter needs no path, and none leads to a bound or from a singularity.
        is_direct = ~np.isnan(target) & ((len(result.point) == 1) | np.isinf(target) | ~np.isfinite(result.value))
        if is_direct.any():
            restricted = path.likelihood.select_samples(is_direct).fix_parameters(
                {path.likelihood.space.names[path.index]: quantities[is_direct]}
            )
            profile[is_direct] = search(restricted).value
    if (indices := np.flatnonzero(~is_direct & np.isfinite(target))).size:
        profile[indices] = _follow_to_quantity(path, indices, target[indices])
    return profile


def _follow_to_quantity(path: ProfilePath, indices: Array, target: Array) -> Array:
    selected, origin = path.select_samples(indices), path.result.point[:, indices]
    start, unit = (
        path.compute_coordinate(indices, origin),
        path.compute_tangent(indices, path.result.reference_point[:, indices])[0],
    )
    side, distance = np.where(target < start, -1.0, 1.0), np.abs(target - start) / unit

    def compute_progress(subset: Array, point: Array, value: Array) -> Array:
        return side[subset] * (path.compute_coordinate(indices[subset], point) - start[subset]) / unit[subset]

    first_step = np.minimum(FIRST_STEP_FACTOR * distance + MIN_FIRST_STEP, MAX_FIRST_STEP)
    bound = find_interval_bound(selected, origin, side, compute_progress, distance, first_step)
    has_arrived = bound.reached_threshold | (
        np.abs(path.to_coordinate(indices, bound.quantity) - target) < ARRIVAL_TOLERANCE * unit
    )
    value = np.where(has_arrived, bound.value, -np.inf)
    if isinstance(selected, ParameterPath):  # the path may have stayed on a lower branch
        fresh = selected.maximise_afresh(target, origin[:, None])
        fresh_values = selected.likelihood.compute_value(fresh)
        witness = select_witness(
            selected.result, fresh, np.where(fresh_values > value + VALUE_TOLERANCE, fresh_values, np.nan)
        )
        value = np.maximum(value, selected.likelihood.compute_value(witness[:, None])[0])
    return value
