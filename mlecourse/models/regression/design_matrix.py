"""The design matrix of one linear predictor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mlecourse.models.covariates import Covariates
from mlecourse.numerics.arrays import Array, split_into_chunks

MAX_COLUMNS = 500
MAX_MEDIAN_ROWS = 2000  # a centre need only be typical
ROWS_PER_CHUNK = 8192  # of a Gram matrix; the weighted copy of a narrow design then stays in the cache
COLLINEARITY_TOLERANCE = 2e-7  # a singular value of the standardised design this small, relative to the largest, is 0
NULL_SPACE_TOLERANCE = 1e-6  # a coefficient with a larger share in the null space is not identified


class Basis(NamedTuple):
    """An orthonormal basis for some columns of a design."""

    vectors: Array  # (observations, rank)
    to_coefficients: Array  # takes coordinates in the basis to coefficients
    is_unidentified: Array  # for each coefficient


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """An intercept, each numeric covariate, and an indicator of each level of a factor but the first.

    Matrices are stored transposed, with shape ``(columns, observations)``.
    """

    covariates: Covariates
    column_names: Sequence[str]
    matrix: Array
    centres: Array  # subtracted during optimisation, so that a distant origin costs no digits
    offset: Array

    @cached_property
    def centred_matrix(self) -> Array:
        return self.matrix - self.centres[:, None]

    @cached_property
    def magnitudes(self) -> Array:
        return np.maximum(self.matrix.max(axis=1), -self.matrix.min(axis=1))

    @cached_property
    def _bases(self) -> dict[tuple[int, ...], Basis]:
        return {}

    def get_basis(self, free_indices: list[int]) -> Basis:
        """Return `compute_basis` over all the observations, computed once."""
        if (key := tuple(free_indices)) not in self._bases:
            self._bases[key] = self.compute_basis(free_indices, slice(None))
        return self._bases[key]

    def get_matrix(self, is_centred: bool) -> Array:
        return self.centred_matrix if is_centred else self.matrix

    def select_observations(self, indices: Array) -> Self:
        covariates = self.covariates.select_rows(indices)
        return replace(self, covariates=covariates, matrix=self.matrix[:, indices], offset=self.offset[indices])

    def encode_new_rows(self, table: Any) -> Array:
        new = self.covariates.read_new_rows(table)
        return _build_matrix(new, new.row_count or 1)

    def compute_predictor(self, coefficients: Sequence[Any], *, is_centred: bool = False) -> Array:
        """Return the linear predictor, for coefficients that are scalars or broadcast against the observations."""
        stacked = np.atleast_2d(np.stack(np.broadcast_arrays(*coefficients), axis=-1))
        if stacked.shape[-2] > 1:
            return np.vecdot(stacked, self.get_matrix(is_centred).T) + self.offset
        product = stacked.reshape(-1, len(coefficients)) @ self.get_matrix(is_centred)
        return product.reshape(*stacked.shape[:-2], -1) + self.offset

    def compute_basis(self, free_indices: list[int], is_used: Array | slice) -> Basis:
        """Orthonormalise the free columns over the observations that are used."""
        is_centred = 0 in free_indices
        columns = self.get_matrix(is_centred)[free_indices][:, is_used].T
        norms = np.linalg.norm(columns, axis=0)
        norms[norms == 0] = 1
        left, singular_values, right = np.linalg.svd(columns / norms, full_matrices=len(columns) < len(norms))
        rank = int((singular_values > COLLINEARITY_TOLERANCE * singular_values.max(initial=0)).sum())
        to_coefficients = np.eye(len(norms))
        if is_centred:
            to_coefficients[0] -= self.centres[free_indices]
        to_coefficients /= norms
        null_share = np.abs(to_coefficients @ right[rank:].T).sum(axis=1) / np.abs(to_coefficients).sum(axis=1)
        to_coefficients = to_coefficients @ (right[:rank].T / singular_values[:rank])
        return Basis(left[:, :rank], to_coefficients, null_share > NULL_SPACE_TOLERANCE)

    def iterate_levels(self) -> Iterator[tuple[str, Array]]:
        """Yield a description and a mask of the observations for each level of each factor."""
        for name, levels in self.covariates.levels.items():
            for code, level in enumerate(levels or ()):
                yield f"{name} = {level!r}", self.covariates.columns[name] == code


def build_design(covariates: Covariates, offset: Array, argument_name: str) -> DesignMatrix:
    names = ["intercept"]
    for name, levels in covariates.levels.items():
        names += [name] if levels is None else [f"{name}_{level}" for level in levels[1:]]
    if len(names) > MAX_COLUMNS:
        largest = max(covariates.levels, key=lambda name: len(covariates.levels[name] or ()))
        level_count = len(covariates.levels[largest] or ())
        hint = (
            f" Column {largest!r} is a factor with {level_count:,} levels: is it an identifier?" if level_count else ""
        )
        raise ValueError(
            f"The design for {argument_name} has {len(names):,} columns, past the limit of {MAX_COLUMNS}.{hint}"
        )
    matrix = _build_matrix(covariates, len(offset))
    # One extreme value would drag a mean away from the rest.
    centres = np.append(0, np.median(matrix[1:, :: 1 + len(offset) // MAX_MEDIAN_ROWS], axis=1))
    return DesignMatrix(covariates, names, matrix, centres, offset)


def _build_matrix(covariates: Covariates, row_count: int) -> Array:
    columns: list[Array] = [np.ones(row_count)]
    for name, column in covariates.columns.items():
        levels = covariates.levels[name]
        columns += [column] if levels is None else [column == code for code in range(1, len(levels))]
    return np.array(columns, dtype=float)


def compute_gram(left: Array, right: Array, weights: Array) -> Array:
    """Return left × diag(weights) × rightᵀ for each sample's weights, with the samples last."""
    if len(weights) >= len(left):
        return np.array([(right * column) @ weights.T for column in left])
    gram = np.zeros((len(weights), len(left), len(right)))
    for rows in split_into_chunks(left.shape[1], 1, ROWS_PER_CHUNK):
        for sample_gram, sample_weights in zip(gram, weights[:, rows], strict=True):
            sample_gram += (left[:, rows] * sample_weights) @ right[:, rows].T
    return gram.transpose(1, 2, 0)
