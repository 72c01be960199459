"""Three estimates of an estimate's covariance."""

from collections.abc import Iterator

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.independent import IndependentLikelihood, require_independent
from mlecourse.models.status import Status
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.linalg import invert, matmul, matvec, sandwich
from mlecourse.numerics.progress import show_progress
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import select_strategy
from mlecourse.theory.information import compute_expected_information


def _invert_observed_information(likelihood: Likelihood, point: Array) -> Array:
    _, gradient, hessian = likelihood.compute_derivatives(point, precise=True)
    return invert(-likelihood.space.remove_transform_curvature(point, gradient, hessian))


def _invert_expected_information(likelihood: Likelihood, point: Array) -> Array:
    return invert(compute_expected_information(likelihood, point))


def _compute_sandwich(likelihood: Likelihood, point: Array) -> Array:
    likelihood = require_independent(likelihood, "The sandwich covariance")
    counts = likelihood.sample.counts.T
    scores = np.where(counts > 0, likelihood.compute_scores(point), 0)
    return sandwich(_invert_observed_information(likelihood, point), matmul(scores * counts, scores.swapaxes(0, 1)))


COVARIANCES = {
    "observed": _invert_observed_information,
    "expected": _invert_expected_information,
    "sandwich": _compute_sandwich,
}


def iterate_covariances(result: SearchResult, kind: str) -> Iterator[tuple[Array, Array]]:
    """Yield, in chunks, the indices of the samples that the theory supports, and the covariance of their points."""
    is_supported = result.is_smooth
    if kind == "expected" and select_strategy(result.likelihood).has_kinks:  # a kink does not spoil the normal limit
        is_supported = is_supported | result.has_status(Status.NONREGULAR, Status.NOT_UNIQUE)
    for chunk in show_progress(result.likelihood.split_into_chunks(len(result.estimate) if kind == "sandwich" else 1)):
        if (indices := chunk.start + np.flatnonzero(is_supported[chunk])).size:
            yield indices, COVARIANCES[kind](result.likelihood.select_subset(indices), result.point[:, indices])


def iterate_theta_covariances(result: SearchResult, kind: str) -> Iterator[tuple[Array, Array]]:
    for indices, covariance in iterate_covariances(result, kind):
        yield indices, sandwich(result.likelihood.space.compute_jacobian(result.point[:, indices]), covariance)


def compute_restricted_score(likelihood: Likelihood, point: Array, fixed: list[int]) -> tuple[Array, Array]:
    """Return the score of the fixed parameters, and their block of the inverse information.

    The other parameters must be at their best. The information is the expected one where that is defined, and
    otherwise the observed.
    """
    gradient = np.zeros(point.shape)
    gradient[fixed] = likelihood.compute_derivatives(point, precise=True).gradient[fixed]
    score = matvec(likelihood.space.compute_jacobian(point, inverse=True).swapaxes(0, 1), gradient)
    has_expected = isinstance(likelihood, IndependentLikelihood) and likelihood.sample.is_complete
    covariance = COVARIANCES["expected" if has_expected else "observed"](likelihood, point)
    return score[fixed], sandwich(likelihood.space.compute_jacobian(point), covariance)[np.ix_(fixed, fixed)]
