"""The likelihood of independent observations: a sum of one term for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.censoring import compute_observation_terms
from mlecourse.models.model import Model
from mlecourse.models.parameter_space import ParameterSpace
from mlecourse.models.sample import Sample, select_from_each
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import Array, Indices, concatenate_chunks, split_into_chunks, stack_entries
from mlecourse.numerics.finite_differences import Derivatives
from mlecourse.numerics.progress import record_evaluation

POINTS_CHUNK_SIZE = 2**17  # floats; many points of one sample are evaluated in one call of the density
SCORE_STEP_LENGTH = 1e-5  # in standard deviations of one observation; so short that few steps cross a kink


@dataclass(frozen=True, eq=False, kw_only=True)
class IndependentLikelihood(Likelihood):
    model: Model
    sample: Sample

    def __len__(self) -> int:
        return len(self.sample)

    @cached_property
    def space(self) -> ParameterSpace:
        return ParameterSpace(self.model.ranges, self.fixed, self.model.closed)

    @property
    def name(self) -> str:
        return repr(self.model)

    @property
    def n(self) -> Array:
        return self.sample.n

    @property
    def term_count(self) -> int:
        return self.sample.x.shape[1]

    @cached_property
    def has_formulas(self) -> bool:
        return self.model.has_formulas_for(self.sample, "formulas")

    @property
    def is_discrete(self) -> bool:
        return self.model.discrete

    def select_samples(self, indices: Indices) -> Self:
        fixed = {name: values[indices] for name, values in self.fixed.items()}
        return replace(self, sample=self.sample.select_samples(indices), fixed=fixed)

    def replace_sample(self, sample: Sample) -> Self:
        """Return the likelihood of the same model for another batch."""
        sample = sample.mask_zero_weights() if self.model.observation_count is None else sample
        return replace(self, sample=sample, fixed=self.model.broadcast_fixed(len(sample)))

    # Values.

    def compute_value_at(self, theta: Array) -> Array:
        return self.uncentre().sum_terms(self.space.merge_fixed(theta))

    def compute_value(self, point: Array) -> Array:
        if self.has_formulas and point.ndim == 2:
            return replace_undefined(self.compute_derivatives(point).value)
        return self.sum_terms(self.space.merge_fixed(self.space.constrain(point)))

    def compute_terms_at(self, theta: Iterable[Array]) -> Array:
        return self.uncentre().evaluate_terms(self.sample, self.space.merge_fixed(theta)).swapaxes(-1, -2)

    def compute_terms(self, points: Array) -> Array:
        return self.evaluate_terms(self.sample, self.space.merge_fixed(self.space.constrain(points))).swapaxes(-1, -2)

    def evaluate_terms(self, sample: Sample, values: Sequence[Array]) -> Array:
        arguments = self.model.compute_arguments([value[..., None] for value in values])
        return compute_observation_terms(self.model, sample, arguments)

    def sum_terms(self, values: Sequence[Array]) -> Array:
        """Sum the terms, a chunk of points and samples at a time."""
        shape = np.broadcast_shapes((len(self),), *(value.shape for value in values))
        flat = [value if value.ndim == 1 else np.broadcast_to(value, shape).reshape(-1, len(self)) for value in values]
        result = np.empty(shape).reshape(-1, len(self))
        for points in split_into_chunks(len(result), self.term_count, POINTS_CHUNK_SIZE):
            chunks = split_into_chunks(len(self), self.term_count * (points.stop - points.start), POINTS_CHUNK_SIZE)
            for chunk in chunks:
                record_evaluation()
                sample = self.sample if len(chunks) == 1 else self.sample.select_samples(chunk)
                selected = [value[chunk] if value.ndim == 1 else value[points, chunk] for value in flat]
                result[points, chunk] = sample.sum(self.drop_unused(sample, self.evaluate_terms(sample, selected)))
        return replace_undefined(result).reshape(shape)

    def drop_unused(self, sample: Sample, terms: Array) -> Array:
        """With covariates, an observation of weight 0 stays in the sample, and its term may be infinite."""
        has_unused = sample.weights is not None and self.model.observation_count is not None
        return np.where(sample.counts > 0, terms, 0) if has_unused else terms

    # Derivatives.

    def compute_derivatives(
        self, point: Array, curvature: Array | None = None, *, precise: bool = False, reject_kinks: bool = False
    ) -> Derivatives:
        if not self.has_formulas:
            return super().compute_derivatives(point, curvature, precise=precise, reject_kinks=reject_kinks)
        record_evaluation()
        summary, free = self.sample.get_summary(self.model.summarise), self.space.free_indices
        theta = self.space.constrain(point)
        values = tuple(self.space.merge_fixed(theta))
        summary_size = max(array.size for array in summary if array is not None) // len(self)
        parts = []
        for chunk in split_into_chunks(len(self), summary_size):
            value, gradient, hessian = self.model.formulas(
                select_from_each(summary, chunk), *select_from_each(values, chunk)
            )
            gradient, hessian = [gradient[i] for i in free], [[hessian[i][j] for j in free] for i in free]
            parts.append((value, stack_entries(gradient, len(value)), stack_entries(hessian, len(value))))
        derivatives = Derivatives(*(concatenate_chunks(list(arrays)) for arrays in zip(*parts, strict=True)))
        return self.space.transform_derivatives(theta, derivatives)

    def compute_scores(self, point: Array) -> Array:
        """Return each observation's gradient, with shape ``(d, n, samples)``."""
        length = SCORE_STEP_LENGTH * np.sqrt(self.n)
        steps = differences.choose_steps(self.estimate_curvature(point), point, self.is_bounded, length)
        return differences.compute_gradient(self.compute_terms, point, steps)

    # Closed forms, which `mlecourse.theory` replaces by quadrature where they are None.

    def compute_known_information(self, point: Array) -> Array | None:
        """Return the expected information of the whole sample about the point."""
        entries = self.model.information(*self.space.to_values(point))
        if entries is None:
            return None
        free, first = self.space.free_indices, self.space.compute_transform_derivatives(self.space.constrain(point))[0]
        return stack_entries(entries, len(self))[np.ix_(free, free)] * first * first[:, None] * self.n

    def compute_known_bias(self, point: Array) -> Array | None:
        """Return the first-order bias of theta."""
        entries = None if self.fixed else self.model.bias(*self.space.to_values(point))
        return None if entries is None else stack_entries(entries, len(self)) / self.n


def replace_undefined(values: Array) -> Array:
    return np.where(np.isnan(values), -np.inf, values)


def require_independent(likelihood: Likelihood, operation: str, *, complete: bool = False) -> IndependentLikelihood:
    """Return the likelihood if it supports the operation. Otherwise raise ValueError with the reason."""
    if not isinstance(likelihood, IndependentLikelihood):
        raise ValueError(
            f"{operation} needs a model for independent observations, but maximise_likelihood gives only the joint "
            "log-likelihood. If each observation has its own term, use from_log_density with covariates=."
        )
    if complete and not likelihood.sample.is_complete:
        raise ValueError(f"{operation} needs complete observations, and these have censoring or truncation.")
    return likelihood
