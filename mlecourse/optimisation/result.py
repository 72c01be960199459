"""What a search has established about each sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.status import Diagnosis, Status
from mlecourse.numerics.arrays import Array, BatchRecord, Indices
from mlecourse.optimisation.initial_values import move_off_boundary
from mlecourse.optimisation.strategy import select_strategy

STATUSES = np.array(list(Status), dtype=object)
STATUS_CODES = {status: code for code, status in enumerate(Status)}
UNRESOLVED = -1
LIMIT_DISPLACEMENT = 30.0  # this far out in a log or logit coordinate, the likelihood has reached its limit


@dataclass(frozen=True, eq=False)
class Outcome(BatchRecord):
    """The stored part of a `SearchResult`. NaN in ``value`` or ``point`` means that it follows from the estimate."""

    status_code: Array
    reason: Array
    estimate: Array
    value: Array
    point: Array  # finite, and near the supremum even where the estimate is a limit
    is_smooth: Array  # the estimate is an isolated, smooth, interior maximum, so it has standard errors
    is_on_support_boundary: Array
    other_maxima: Array  # the other points at which the search stopped, ``(d, k, samples)``; padded with NaN

    def pad_maxima(self, count: int) -> Self:
        padding = ((0, 0), (0, count - self.other_maxima.shape[1]), (0, 0))
        return replace(self, other_maxima=np.pad(self.other_maxima, padding, constant_values=np.nan))


@dataclass(frozen=True, eq=False)
class SearchResult:
    """A likelihood with every maximum found. Profiles, intervals and tests start from it."""

    likelihood: Likelihood
    outcome: Outcome

    @classmethod
    def create(cls, likelihood: Likelihood, diagnoses: Iterable[Diagnosis] = ()) -> SearchResult:
        """Return a result in which the samples with no diagnosis are unresolved."""
        d, count = len(likelihood.space.names), len(likelihood)
        undefined, unset = np.full((d, count), np.nan), np.zeros(count, dtype=bool)
        codes, reasons = np.full(count, UNRESOLVED, dtype=np.int8), np.empty(count, dtype=object)
        outcome = Outcome(
            codes, reasons, undefined, np.full(count, np.nan), undefined, unset, unset, np.empty((d, 0, count))
        )
        return cls(likelihood, outcome).record(diagnoses)

    @classmethod
    def concatenate(cls, likelihood: Likelihood, chunks: Sequence[Self]) -> Self:
        count = max(chunk.outcome.other_maxima.shape[1] for chunk in chunks)
        fields = zip(*(vars(chunk.outcome.pad_maxima(count)).values() for chunk in chunks), strict=True)
        return cls(likelihood, Outcome(*(np.concatenate(arrays, axis=-1) for arrays in fields)))

    def __len__(self) -> int:
        return len(self.likelihood)

    # Each of these returns a new result.

    def select_samples(self, indices: Indices) -> SearchResult:
        selected = SearchResult(self.likelihood.select_samples(indices), self.outcome.select_samples(indices))
        computed = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        vars(selected).update({name: array[..., indices] for name, array in computed.items()})
        return selected

    def replace_samples(self, indices: Indices, other: SearchResult) -> SearchResult:
        """The indices must be distinct and in increasing order."""
        if len(other) == len(self):
            return SearchResult(self.likelihood, other.outcome)
        ours, theirs = self.outcome, other.outcome
        if ours.other_maxima.shape[1] != theirs.other_maxima.shape[1]:
            count = max(ours.other_maxima.shape[1], theirs.other_maxima.shape[1])
            ours, theirs = ours.pad_maxima(count), theirs.pad_maxima(count)
        return SearchResult(self.likelihood, ours.replace_samples(indices, theirs))

    def update(self, **fields: Array) -> SearchResult:
        return SearchResult(self.likelihood, replace(self.outcome, **fields))

    def record(self, diagnoses: Iterable[Diagnosis]) -> SearchResult:
        """Apply each diagnosis to those of its samples that have none yet."""
        result = self
        for diagnosis in diagnoses:
            mask = np.zeros(len(self), dtype=bool)
            mask[diagnosis.samples] = True
            mask &= result.is_unresolved
            if mask.any():
                result = result.overwrite(replace(diagnosis, samples=mask))
                if not result.is_unresolved.any():
                    break
        return result

    def overwrite(self, diagnosis: Diagnosis) -> SearchResult:
        """Apply a diagnosis whose samples are a mask."""
        if not diagnosis.samples.any():
            return self
        values, reason = diagnosis.values, np.empty(len(self), dtype=object)
        reason[:] = diagnosis.reason
        fields: dict[str, Any] = {
            "status_code": np.int8(STATUS_CODES[diagnosis.status]),
            "reason": reason,
            "estimate": np.nan if values is None else self.likelihood.space.select_free(values, len(self)),
            "value": np.nan if diagnosis.supremum is None else diagnosis.supremum,
            "is_smooth": diagnosis.status in (Status.REGULAR, Status.LOCAL) or diagnosis.keeps_standard_errors,
            "is_on_support_boundary": diagnosis.is_on_support_boundary,
        }
        return self.update(
            **{key: np.where(diagnosis.samples, new, getattr(self.outcome, key)) for key, new in fields.items()}
        )

    # Questions about each sample.

    def has_status(self, *statuses: Status) -> Array:
        is_listed = np.zeros(len(STATUS_CODES) + 1, dtype=bool)  # the last entry serves UNRESOLVED
        is_listed[[STATUS_CODES[status] for status in statuses]] = True
        return is_listed[self.outcome.status_code]

    @property
    def is_unresolved(self) -> Array:
        return self.outcome.status_code == UNRESOLVED

    @property
    def estimate(self) -> Array:
        return self.outcome.estimate

    @property
    def is_smooth(self) -> Array:
        return self.outcome.is_smooth

    @property
    def is_smooth_local(self) -> Array:
        """The estimate is a smooth maximum of a likelihood that is higher elsewhere."""
        return self.is_smooth & self.has_status(Status.LOCAL)

    @cached_property
    def is_at_infinity(self) -> Array:
        """The estimate is infinitely far away in unconstrained coordinates."""
        return self.has_status(Status.BOUNDARY, Status.NO_MLE)

    @cached_property
    def value(self) -> Array:
        """The supremum of the log-likelihood, or its value at the best proper maximum."""
        value = self.outcome.value.copy()
        if (indices := np.flatnonzero(np.isnan(value) & ~np.isnan(self.estimate).any(axis=0))).size:
            value[indices] = self.likelihood.select_subset(indices).compute_value_at(self.estimate[:, indices])
        return value

    @cached_property
    def point(self) -> Array:
        point = self.outcome.point
        if np.isfinite(point).all():
            return point
        point = np.where(np.isnan(point), self.likelihood.space.to_point(self.estimate), point)
        if (indices := np.flatnonzero(~np.isfinite(point).all(axis=0))).size:
            distant = self.find_start(indices) + LIMIT_DISPLACEMENT * np.sign(np.nan_to_num(point[:, indices]))
            point[:, indices] = np.where(np.isfinite(point[:, indices]), point[:, indices], distant)
        return point

    @cached_property
    def reference_point(self) -> Array:
        """A point where the likelihood has an ordinary shape: the estimate, unless that is on a boundary."""
        point = self.point.copy()
        if (indices := np.flatnonzero(self.is_at_infinity | self.outcome.is_on_support_boundary)).size:
            point[:, indices] = self.find_start(indices)
        if (indices := np.flatnonzero(self.outcome.is_on_support_boundary)).size:
            point[:, indices] = move_off_boundary(self.likelihood.select_subset(indices), point[:, indices])
        return point

    @cached_property
    def curvature(self) -> Array:
        """A rough curvature at the reference point, for choosing steps."""
        likelihood, point = self.likelihood, self.reference_point
        if likelihood.has_formulas and self.is_smooth.all():
            return -likelihood.compute_derivatives(point).hessian
        return likelihood.estimate_curvature(point)

    def find_start(self, indices: Array) -> Array:
        likelihood = self.likelihood.select_subset(indices)
        return likelihood.space.to_point(select_strategy(likelihood).propose_starts()[:, 0])
