"""Approach a maximum on a support boundary from the inside.

Newton's method stops where it meets the boundary, and differential evolution only creeps along a curved one. The
probabilities below the smallest observation and above the largest vanish there, so adding their logarithms gives a
smooth maximum inside. It moves to the true one as their weight falls.
"""

from dataclasses import replace

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.independent import IndependentLikelihood
from mlecourse.models.sample import Sample
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.newton import maximise_newton

BARRIER_WEIGHTS = 8.0 ** -np.arange(5)  # with less, the finite differences would cross the boundary


def follow_barrier(likelihood: Likelihood, start: Array) -> Array:
    """Return the point of each sample at the smallest weight for which Newton's method converged."""
    point, indices = start.copy(), np.arange(len(likelihood))
    if not isinstance(likelihood, IndependentLikelihood) or not _has_smooth_tails(likelihood, start):
        return point
    for weight in BARRIER_WEIGHTS:
        selected = likelihood.select_subset(indices)
        result = maximise_newton(
            replace(selected, sample=_add_tails(selected.sample, weight)), point[:, indices], rough=True
        )
        indices = indices[result.is_local_maximum]
        point[:, indices] = result.point[:, result.is_local_maximum]
        if not indices.size:
            break
    return point


def _has_smooth_tails(likelihood: IndependentLikelihood, point: Array) -> bool:
    """A tail can be integrated accurately only up to a boundary that the model declares."""
    model = likelihood.model
    if model.discrete or model.observation_count is not None or not likelihood.sample.is_complete:
        return False
    bounds = model.support_at(*model.compute_arguments(likelihood.space.to_values(point)))
    return any(np.any(moving != constant) for moving, constant in zip(bounds, model.support, strict=True))


def _add_tails(sample: Sample, weight: float) -> Sample:
    """Append one observation that is censored below the smallest, and one that is censored above the largest."""
    minimum, maximum = sample.quantiles(0, 1)
    x = np.column_stack([sample.x, minimum, maximum])
    weights = np.column_stack([sample.counts, np.full((len(x), 2), weight)])
    censored, lower, upper = np.zeros(x.shape, dtype=bool), x.copy(), x.copy()
    censored[:, -2:], lower[:, -2], upper[:, -1] = True, -np.inf, np.inf
    return Sample(x, weights, censored, lower, upper)
