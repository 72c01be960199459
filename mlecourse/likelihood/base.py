"""A log-likelihood on a parameter space, with numerical derivatives."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlecourse.models.parameter_space import Fixed, ParameterSpace
from mlecourse.models.status import Diagnosis
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import MEMORY_CHUNK_SIZE, Array, Indices, split_into_chunks
from mlecourse.numerics.finite_differences import Derivatives
from mlecourse.numerics.linalg import diagonal, diagonal_matrix, invert, matvec, sandwich
from mlecourse.numerics.newton import NewtonResult

# Lengths of finite-difference steps, in standard errors. Rounding error grows with n, so they grow as n^¼.
STEP_LENGTH, PRECISE_STEP_LENGTH, CURVATURE_STEP_LENGTH, MAX_STEP_LENGTH = 1e-3, 0.02, 0.05, 0.3
REFERENCE_SAMPLE_SIZE = 100
MIN_SIGNAL_TO_NOISE = 1e6  # of a precise second difference
MAX_CURVATURE_RATIO = 4  # between measurements at short and long steps; a larger ratio shows a kink or a plateau
MIN_SPLIT_SIZE = MEMORY_CHUNK_SIZE // 4  # floats; threads would not speed up a smaller batch
MATRICES_PER_SAMPLE = 4  # d × d temporaries, for the estimate of memory


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood:
    """The log-likelihood of each sample of a batch, as a function of a point of its `ParameterSpace`."""

    fixed: Fixed

    # What each kind of likelihood gives.

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def space(self) -> ParameterSpace:
        raise NotImplementedError

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def n(self) -> Array:
        """The number of observations in each sample, or NaN if it is not known."""
        raise NotImplementedError

    @property
    def term_count(self) -> int:
        raise NotImplementedError

    def select_samples(self, indices: Indices) -> Self:
        raise NotImplementedError

    def compute_value_at(self, theta: Array) -> Array:
        """Return the log-likelihood, or −∞ where it is undefined. Theta may lie on a bound of its range."""
        raise NotImplementedError

    def compute_terms_at(self, theta: Iterable[Array]) -> Array:
        """Return the independent terms of the log-likelihood, with shape ``(k, terms, samples)``."""
        raise NotImplementedError

    # What a kind may improve on.

    @property
    def has_formulas(self) -> bool:
        """True if the derivatives are exact."""
        return False

    @property
    def is_discrete(self) -> bool:
        """True if the likelihood is known to be a probability, and so at most 1."""
        return False

    def uncentre(self) -> Self:
        """Return the same likelihood, with each coordinate depending on one parameter alone."""
        return self

    def diagnose_design(self, best: NewtonResult) -> Iterable[Diagnosis]:
        """Yield diagnoses that the structure of the likelihood proves, given where Newton's method stopped."""
        return ()

    def compute_value(self, point: Array) -> Array:
        return self.compute_value_at(self.space.to_theta(point))

    def compute_terms(self, points: Array) -> Array:
        return self.compute_terms_at(self.space.to_theta(points))

    def compute_derivatives(
        self, point: Array, curvature: Array | None = None, *, precise: bool = False, reject_kinks: bool = False
    ) -> Derivatives:
        """Differentiate with respect to the point. ``curvature``, from a point nearby, sets the steps.

        Precise differences are extrapolated, and widened to suit the rounding error. With ``reject_kinks`` they are not
        widened, and any roughness makes the Hessian NaN.
        """
        if curvature is None:
            curvature = self.estimate_curvature(point) if precise else self._estimate_axis_curvature(point)
        length = PRECISE_STEP_LENGTH if precise else STEP_LENGTH
        lengths = length * (1 + np.nan_to_num(self.n) / REFERENCE_SAMPLE_SIZE) ** 0.25
        steps = differences.choose_steps(curvature, point, self.is_bounded, lengths)
        if precise and not reject_kinks:
            noise = differences.estimate_rounding_error(self.compute_value, point, steps[:, -1:])
            needed_length = np.minimum(np.sqrt(MIN_SIGNAL_TO_NOISE * noise), MAX_STEP_LENGTH)
            steps = (point[:, None] + steps * np.maximum(1, needed_length / lengths)) - point[:, None]
        return differences.compute_derivatives(
            self.compute_value, point, steps, extrapolate=precise, reject_kinks=reject_kinks
        )

    def estimate_curvature(self, point: Array) -> Array:
        """Return a rough, positive definite curvature that sets step lengths, even on a kink or a support boundary."""
        axis_curvature = self._estimate_axis_curvature(point)
        curvature = self._measure_curvature(point, axis_curvature)
        ratio = diagonal(curvature) / diagonal(axis_curvature)
        agrees = (ratio < MAX_CURVATURE_RATIO) & ((ratio > 1 / MAX_CURVATURE_RATIO) | self.is_bounded)
        return np.where(agrees.all(axis=0) & np.isfinite(invert(curvature)[0, 0]), curvature, axis_curvature)

    def _measure_curvature(self, point: Array, curvature: Array) -> Array:
        if self.has_formulas:
            return -self.compute_derivatives(point).hessian
        for _ in range(2):  # steps along the axes cannot measure a narrow ridge, but they show where it runs
            steps = differences.choose_steps(curvature, point, self.is_bounded, CURVATURE_STEP_LENGTH)
            measured = -differences.compute_derivatives(self.compute_value, point, steps).hessian
            curvature = np.where(np.isfinite(measured).all(axis=(0, 1)), measured, curvature)
        return curvature

    # The same for every kind.

    @property
    def is_bounded(self) -> Array:
        return self.space.is_bounded

    def select_subset(self, indices: Array) -> Self:
        """Select distinct samples in increasing order, without copying the data if that is all of them."""
        return self if len(indices) == len(self) else self.select_samples(indices)

    def fix_parameters(self, values: Fixed) -> Self:
        return replace(self, fixed={**self.fixed, **values})

    @property
    def sample_size(self) -> int:
        """The floats of working memory that one sample needs."""
        return self.term_count + MATRICES_PER_SAMPLE * len(self.space.names) ** 2

    def split_into_chunks(self, copies: int = 1) -> list[slice]:
        """Split the batch so that memory is bounded when each sample is copied ``copies`` times."""
        size = len(self) * copies * self.sample_size
        if self.has_formulas or size < MIN_SPLIT_SIZE:
            return split_into_chunks(len(self), copies * self.sample_size, MEMORY_CHUNK_SIZE)
        count = 2 * math.ceil(size / (2 * MEMORY_CHUNK_SIZE))  # equal chunks keep two threads busy to the end
        return split_into_chunks(len(self), 1, math.ceil(len(self) / count))

    def estimate_axis_scale(self, point: Array) -> Array:
        return differences.estimate_axis_scale(self.compute_value, point, self.is_bounded)

    def _estimate_axis_curvature(self, point: Array) -> Array:
        return diagonal_matrix(self.estimate_axis_scale(point) ** -2.0)

    def compute_theta_derivatives(self, point: Array) -> Derivatives:
        """Differentiate with respect to theta."""
        value, gradient, hessian = self.compute_derivatives(point, precise=True)
        transposed = self.space.compute_jacobian(point, inverse=True).swapaxes(0, 1)
        hessian = self.space.remove_transform_curvature(point, gradient, hessian)
        return Derivatives(value, matvec(transposed, gradient), sandwich(transposed, hessian))
