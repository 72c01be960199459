"""A batch of samples: the columns that describe each observation, and summaries of them."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mlecourse.numerics.arrays import CACHE_CHUNK_SIZE, Array, Indices, concatenate_chunks, split_into_chunks

type Summary = tuple[Any, ...]  # arrays with the samples first; None passes through

LOG_GROUP_SIZE = 32  # values multiplied before one logarithm is taken
MEDIAN_OFFSET = 1e-13  # selects the upper of two middle observations


@lru_cache(maxsize=2)
def _get_ones(size: int) -> Array:
    return np.ones(size)


def sum_weighted(values: Array, weights: Array | None) -> Array:
    """Sum over the observations of each sample."""
    return values @ _get_ones(values.shape[-1]) if weights is None else np.vecdot(values, weights)


def sum_logs(values: Array, weights: Array | None) -> Array:
    """Sum the logarithms over the observations of each sample. Multiplying values first saves most logarithms."""
    if weights is None:
        with contextlib.suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
            values = np.multiply.reduceat(values, np.arange(0, values.shape[-1], LOG_GROUP_SIZE), axis=-1)
    return sum_weighted(np.log(values), weights)


def select_from_each(arrays: Summary, indices: Any) -> Summary:
    return tuple(None if array is None else array[indices] for array in arrays)


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays of shape ``(samples, n)``.

    A ``censored`` observation is known only to lie in (lower, upper], and its ``x`` is a typical value for summaries.
    A truncated observation would have been missed outside (truncation_lower, truncation_upper].
    """

    x: Array
    weights: Array | None = None
    censored: Array | None = None
    lower: Array | None = None
    upper: Array | None = None
    truncation_lower: Array | None = None
    truncation_upper: Array | None = None
    _summaries: dict[Any, Summary] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.x)

    @property
    def columns(self) -> Summary:
        return self.x, self.weights, self.censored, self.lower, self.upper, self.truncation_lower, self.truncation_upper

    def select_samples(self, indices: Indices) -> Sample:
        selected = Sample(*select_from_each(self.columns, indices))
        selected._summaries.update({key: select_from_each(value, indices) for key, value in self._summaries.items()})
        return selected

    def select_observations(self, sample_indices: Array, observation_indices: Array) -> Sample:
        """Build a batch whose sample j holds the observations ``observation_indices[j]`` of ``sample_indices[j]``."""
        return Sample(*select_from_each(self.columns, (sample_indices[:, None], observation_indices)))

    def split_into_chunks(self, chunk_size: int = CACHE_CHUNK_SIZE) -> list[slice]:
        return split_into_chunks(len(self), self.x.shape[1], chunk_size)

    def get_summary(self, summarise: Callable[[Sample], Summary]) -> Summary:
        """Return ``summarise(self)``, computed once and chunk by chunk."""
        if summarise not in self._summaries:
            chunks = self.split_into_chunks()
            parts = [summarise(self if len(chunks) == 1 else self.select_samples(chunk)) for chunk in chunks]
            self._summaries[summarise] = tuple(
                None if arrays[0] is None else concatenate_chunks(list(arrays), axis=0)
                for arrays in zip(*parts, strict=True)
            )
        return self._summaries[summarise]

    def sum(self, values: Array) -> Array:
        return sum_weighted(values, self.weights)

    def average(self, values: Array) -> Array:
        return sum_weighted(values, self.weights) / self.n

    @property
    def is_complete(self) -> bool:
        """True if no observation is censored or truncated."""
        return self.censored is None and self.truncation_lower is None

    @cached_property
    def has_only_right_censoring(self) -> bool:
        """True if there is no truncation, and every censored observation is known only to exceed its ``x``."""
        if self.censored is None or self.truncation_lower is not None:
            return self.is_complete
        is_right_censored = np.logical_and(self.upper == np.inf, self.lower == self.x)
        return bool(is_right_censored[self.censored].all())

    @property
    def counts(self) -> Array:
        return np.ones(self.x.shape) if self.weights is None else self.weights

    @cached_property
    def n(self) -> Array:
        if self.weights is None:
            return np.full(len(self), float(self.x.shape[1]))
        return sum_weighted(self.weights, None)

    @property
    def is_event(self) -> Any:
        return True if self.censored is None else ~self.censored

    @cached_property
    def event_count(self) -> Array:
        """The number of observations that are not censored."""
        return self.n if self.censored is None else self.sum(~self.censored)

    @cached_property
    def mean(self) -> Array:
        return sum_weighted(self.x, self.weights) / self.n

    @cached_property
    def variance(self) -> Array:
        deviations = self.x - self.mean[:, None]
        return np.where(self.is_constant, 0, self.average(deviations**2) - self.average(deviations) ** 2)

    @cached_property
    def is_constant(self) -> Array:
        is_constant = self.x[:, 0] == self.x[:, -1]
        if is_constant.any():
            is_constant[is_constant] = (self.x[is_constant] == self.x[is_constant, :1]).all(axis=1)
        return is_constant

    @cached_property
    def only_value(self) -> Array:
        """The one value observed exactly, provided that every censored observation allows it; otherwise NaN."""
        if self.censored is None:
            return np.where(self.is_constant, self.x[:, 0], np.nan)
        value = self.x[np.arange(len(self)), self.censored.argmin(axis=1), None]
        allows_value = np.where(self.censored, (self.lower <= value) & (value <= self.upper), self.x == value)
        return np.where(allows_value.all(axis=1) & (self.event_count > 0), value[:, 0], np.nan)

    @property
    def spread(self) -> Array:
        """A positive guess at the scale: the standard deviation, unless that is 0."""
        return np.where(self.is_constant, np.abs(self.mean) + (self.mean == 0), np.sqrt(self.variance))

    @cached_property
    def _sorted_x(self) -> Array:
        return np.sort(self.x, axis=1)

    def quantiles(self, *levels: float) -> Array:
        """Return, for each level, the lowest observation with at least that share of the sample at or below it."""
        last = self.x.shape[1] - 1
        if self.weights is None:
            return self._sorted_x[:, (np.ceil(np.array(levels) * (last + 1)) - 1).astype(int).clip(0, last)].T
        order, sample_indices = self.x.argsort(axis=1), np.arange(len(self))
        cumulative = self.weights[sample_indices[:, None], order].cumsum(axis=1)
        ranks = np.array([(cumulative < level * cumulative[:, -1:]).sum(axis=1) for level in levels])
        return self.x[sample_indices, order[sample_indices, ranks.clip(max=last)]]

    def tabulate(self) -> Sample:
        """Convert integers to a table of frequencies, if that is much shorter."""
        minimum = self.x.min()
        width = self.x.max() - minimum + 1
        if not self.is_complete or 2 * width > self.x.shape[1]:
            return self
        cells = (self.x - minimum + width * np.arange(len(self))[:, None]).astype(int).ravel()
        weights = np.bincount(cells, self.counts.ravel(), int(width) * len(self)).reshape(len(self), -1)
        return Sample(np.tile(minimum + np.arange(width), (len(self), 1)), weights)

    def mask_zero_weights(self) -> Sample:
        """Overwrite each observation of weight 0 with one that counts, so that it cannot act as an extreme."""
        if self.weights is None or self.weights.all():
            return self
        indices = np.where(self.weights == 0, self.weights.argmax(axis=1)[:, None], np.arange(self.x.shape[1]))
        x, _, *bounds = self.select_observations(np.arange(len(self)), indices).columns
        return Sample(x, self.weights, *bounds)


def compute_quartiles(sample: Sample) -> Summary:
    """Return the lower quartile, the lowest and the highest median, and the upper quartile."""
    return tuple(sample.quantiles(0.25, 0.5, 0.5 + MEDIAN_OFFSET, 0.75))
