"""Carry a search's result over to new parameters. By invariance, the new estimate is the old one renamed."""

import numpy as np

from mlecourse.models.status import Diagnosis, Status
from mlecourse.numerics.arrays import Array
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import SearchStrategy

ROUND_TRIP_TOLERANCE = 1e-6  # relative


def convert_result(strategy: SearchStrategy, original: SearchResult) -> SearchResult:
    """Leave unresolved the samples whose estimate is outside the new ranges: a narrower model needs its own search."""
    likelihood, space = strategy.likelihood, strategy.likelihood.space
    estimate = strategy.from_parent(original.estimate)
    is_checked = original.is_smooth & space.is_interior(estimate).all(axis=0)
    expected, actual = original.estimate[:, is_checked], strategy.to_parent(estimate)[:, is_checked]
    if not np.allclose(
        actual, expected, rtol=ROUND_TRIP_TOLERANCE, atol=ROUND_TRIP_TOLERANCE * np.abs(expected).max(initial=0)
    ):
        raise ValueError("to_original does not undo from_original. They must be inverses of each other.")

    def convert(point: Array) -> Array:
        return space.to_point(strategy.from_parent(original.likelihood.space.to_theta(point)))

    maxima = original.outcome.other_maxima.copy()
    for index in range(maxima.shape[1]):
        maxima[:, index] = convert(maxima[:, index])
    result = SearchResult(likelihood, original.outcome)
    result = result.update(
        estimate=estimate, value=original.value, point=convert(original.outcome.point), other_maxima=maxima
    )
    has_escaped = np.isinf(estimate).any(axis=0) & ~original.has_status(Status.NO_MLE)
    cause = "The original parameters have their maximum on the boundary, which the new ones reach only in the limit."
    result = result.overwrite(Diagnosis(has_escaped, Status.NO_MLE, cause, list(estimate), original.value))

    low, high = space.bounds
    is_outside = (
        (estimate < low) | (estimate > high) | (np.isnan(estimate) & np.isfinite(original.estimate).all(axis=0))
    )
    inside = np.flatnonzero(~is_outside.any(axis=0))
    return SearchResult.create(likelihood).replace_samples(inside, result.select_samples(inside))
