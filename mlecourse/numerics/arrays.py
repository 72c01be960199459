"""Array types, records of arrays, and chunks that bound memory."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Indices = NDArray[Any] | slice
type Seed = int | np.random.Generator | None

CACHE_CHUNK_SIZE = 2**15  # floats; a few temporaries of this size stay in the processor's cache
MEMORY_CHUNK_SIZE = 2**20  # floats; bounds the working memory of a large batch

# A search meets overflow as a matter of course, and checks its own results.
suppress_floating_point_warnings = np.errstate(all="ignore")


def split_into_chunks(item_count: int, item_size: int, chunk_size: int = CACHE_CHUNK_SIZE) -> list[slice]:
    """Return slices that cover ``item_count`` items of ``item_size`` floats, about ``chunk_size`` floats at a time."""
    step = max(1, chunk_size // max(item_size, 1))
    return [slice(first, min(first + step, item_count)) for first in range(0, max(item_count, 1), step)]


def concatenate_chunks(chunks: list[Array], axis: int = -1) -> Array:
    """Concatenate, without copying a single chunk."""
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=axis)


def stack_entries(entries: Any, sample_count: int) -> Array:
    """Convert a list, or a list of lists, of scalars and arrays to one array with the samples last."""
    is_nested = bool(len(entries)) and isinstance(entries[0], list)
    shape = (len(entries), len(entries[0])) if is_nested else (len(entries),)
    flat_entries = [entry for row in entries for entry in row] if is_nested else entries
    result = np.empty((len(flat_entries), sample_count))
    for index, entry in enumerate(flat_entries):
        result[index] = entry
    return result.reshape(*shape, sample_count)


def take_candidates(array: Array, candidate_indices: Array) -> Array:
    """Index the candidate axis of a ``(..., candidates, samples)`` array separately for each sample."""
    return array[..., candidate_indices, np.arange(array.shape[-1])]


def rank_candidates(scores: Array, count: int) -> Array:
    """Return the indices of each sample's ``count`` highest scores, best first. NaN ranks last."""
    return np.argsort(-scores, axis=0, kind="stable")[:count]


@dataclasses.dataclass(frozen=True, eq=False)
class BatchRecord:
    """A frozen record whose fields are arrays with the samples on the last axis."""

    def select_samples(self, indices: Indices) -> Self:
        return type(self)(**{name: array[..., indices] for name, array in vars(self).items()})

    def replace_samples(self, indices: Indices, other: Self) -> Self:
        """Return a copy in which the samples at ``indices`` are those of ``other``."""
        arrays = {name: array.copy() for name, array in vars(self).items()}
        for name, array in arrays.items():
            array[..., indices] = getattr(other, name)
        return type(self)(**arrays)
