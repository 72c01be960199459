"""A *witness* is a point of the likelihood set, which an interval must therefore contain."""

import numpy as np

from mlecourse.models.model import Grade
from mlecourse.numerics.arrays import Array, rank_candidates, split_into_chunks, take_candidates
from mlecourse.optimisation.multistart import run_newton
from mlecourse.optimisation.relabelling import (
    COPY_TOLERANCE,
    MIN_SQUARED_SEPARATION,
    have_same_density,
    measure_squared_distance,
)
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import select_strategy

MAX_FINITE_EXCESS = 10.0  # a run that levels off less far above the estimate has found a limit, not a singularity
GROUP_SIZE = 12  # candidates examined at a time, the best first


def select_witness(result: SearchResult, candidates: Array, scores: Array) -> Array:
    """Return each sample's admissible candidate with the highest score; NaN if there is none. A NaN score excludes."""
    witness = np.full(result.point.shape, np.nan)
    if np.isnan(scores).all():
        return witness
    order = rank_candidates(scores, len(scores))
    ranked = np.where(np.isnan(take_candidates(scores, order)), np.nan, take_candidates(candidates, order))
    for group in split_into_chunks(len(order), 1, GROUP_SIZE):
        is_needed = np.isnan(witness[0]) & np.isfinite(ranked[:, group]).all(axis=0).any(axis=0)
        if (indices := np.flatnonzero(is_needed)).size:
            points = ranked[:, group, indices]
            is_admissible = np.isfinite(points).all(axis=0) & ~_is_excluded(result.select_samples(indices), points)
            witness[:, indices] = take_candidates(np.where(is_admissible, points, np.nan), is_admissible.argmax(axis=0))
    return witness


def _is_excluded(result: SearchResult, points: Array) -> Array:
    """Exclude a point from which Newton's method reaches a singularity, a spurious maximum or a relabelled copy."""
    likelihood, strategy = result.likelihood, select_strategy(result.likelihood)
    runs = run_newton(likelihood, points)
    grade = np.where(result.is_smooth, strategy.grade(result.estimate), Grade.DEGENERATE)
    is_singular = ~runs.converged | (runs.value > result.value + MAX_FINITE_EXCESS)
    is_excluded = result.is_smooth_local & np.where(runs.is_local_maximum, runs.grade < grade, is_singular)
    is_excluded |= runs.is_relabelled

    # Of several labellings of one maximum, the one nearest to the estimate counts.
    known = np.concatenate([result.point[:, None], result.outcome.other_maxima], axis=1)
    known_values, known_distances = (
        likelihood.compute_value(known),
        measure_squared_distance(known, result.point, result.curvature),
    )
    distances = measure_squared_distance(runs.point, result.point, result.curvature)
    for index in range(known.shape[1]):
        is_copy = runs.is_local_maximum & (np.abs(runs.value - known_values[index]) < COPY_TOLERANCE)
        is_copy &= np.sqrt(distances) > np.sqrt(known_distances[index]) + np.sqrt(MIN_SQUARED_SEPARATION)
        if is_copy.any():
            is_excluded |= is_copy & have_same_density(likelihood, runs.point, known[:, [index]])
    return is_excluded
