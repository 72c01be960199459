"""One number to estimate: a parameter, or a function of the parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from mlecourse.inference.covariance import iterate_covariances
from mlecourse.inference.estimators import Estimation
from mlecourse.inference.profile.derived_path import DerivedPath
from mlecourse.inference.profile.image import compute_image, find_only_parameter
from mlecourse.inference.profile.interval import compute_interval, compute_profile
from mlecourse.inference.profile.path import GRADIENT_STEP, ParameterPath, ProfilePath
from mlecourse.inference.resampling import (
    DEFAULT_RESAMPLES,
    compute_percentile_interval,
    compute_replicates,
    create_bootstrap_resampler,
)
from mlecourse.models.quantity import Quantity
from mlecourse.models.status import issue_warning
from mlecourse.models.validation import check_choice, check_level, read_count, read_numbers
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import (
    MEMORY_CHUNK_SIZE,
    Array,
    Seed,
    concatenate_chunks,
    split_into_chunks,
    suppress_floating_point_warnings,
)
from mlecourse.numerics.linalg import quadratic_form
from mlecourse.numerics.progress import show_evaluations, show_progress
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.search import search
from mlecourse.optimisation.strategy import select_strategy
from mlecourse.tables import Table, Tabular, tabulate_first_samples

INTERVALS = ("profile", "wald", "score", "sandwich", "bootstrap")
PROFILE_COPIES = 4  # of each sample: two endpoints, and their verification


@dataclass(frozen=True, eq=False, repr=False)
class Target(Tabular):
    """An estimate with its standard error, intervals and profile log-likelihood.

    There is one *case* for each sample and each of ``_row_count`` rows of new covariates, the rows varying fastest.
    """

    _estimation: Estimation
    _row_count: int | None

    def _evaluate(self, theta: Array, cases: Array) -> Array:
        raise NotImplementedError

    def _compute_standard_error(self, kind: str) -> Array:
        raise NotImplementedError

    def _create_path(self, result: SearchResult, cases: Array) -> ProfilePath:
        raise NotImplementedError

    def _invert_test(self, result: SearchResult, cases: Array, level: float, by_score: bool) -> Array:
        return compute_interval(self._create_path(result, cases), level, by_score=by_score)

    @cached_property
    def _sample_indices(self) -> Array:
        return np.repeat(np.arange(len(self._estimation.result)), self._row_count or 1)

    def _iterate_cases(self, case_size: int, count: int | None = None) -> Iterator[Array]:
        for chunk in show_progress(split_into_chunks(count or len(self._sample_indices), case_size, MEMORY_CHUNK_SIZE)):
            yield np.arange(chunk.start, chunk.stop)

    def _present(self, array: Array) -> Any:
        return self._estimation.present(array if self._row_count is None else array.reshape(-1, self._row_count).T)

    def _compute_estimate(self) -> Array:
        return self._evaluate(
            self._estimation.result.estimate[:, self._sample_indices], np.arange(len(self._sample_indices))
        )

    @cached_property
    @suppress_floating_point_warnings
    def estimate(self) -> Any:
        """The estimate. For a derived quantity it is the function of the fit's estimates, by invariance."""
        return self._present(self._compute_estimate())

    @cached_property
    @suppress_floating_point_warnings
    def standard_error(self) -> Any:
        """By the delta method; NaN where the theory does not support one."""
        return self._present(self._compute_standard_error(self._estimation.default_covariance))

    def interval(
        self, level: float = 0.95, method: str = "profile", *, resamples: int = DEFAULT_RESAMPLES, rng: Seed = None
    ) -> tuple[Any, Any]:
        """A confidence interval.

        Args:
            level: The confidence level.
            method: As for `Fit.interval`.
            resamples: The number of bootstrap resamples.
            rng: A seed or a generator, for the bootstrap.

        Returns:
            ``(low, high)``; for a prediction, two arrays with an entry for each row.
        """
        endpoints = self.compute_endpoints(level, method, resamples, rng)
        if method == "profile" and (missing_count := np.isnan(endpoints).sum()):
            issue_warning(
                f"{missing_count:,} of {endpoints.size:,} endpoints are NaN: the likelihood has no finite maximum, or "
                "the endpoint could not be verified by a fresh maximisation. Plot the profile, or use the bootstrap."
            )
        return self._present(endpoints[0]), self._present(endpoints[1])

    @suppress_floating_point_warnings
    @show_evaluations()
    def compute_endpoints(self, level: float, method: str, resample_count: int, rng: Seed) -> Array:
        check_level(level)
        check_choice(method, INTERVALS, "method")
        estimation, indices = self._estimation, self._sample_indices
        if method == "bootstrap":
            resampler = create_bootstrap_resampler(estimation.result, rng, parametric=False)
            count = read_count(resample_count, "resamples", minimum=2)
            replicates = compute_replicates(estimation.result, estimation.method, resampler, count)
            chunks = (
                self._evaluate(replicates[..., indices[cases]], cases)
                for cases in self._iterate_cases(count * len(replicates))
            )
            return concatenate_chunks([compute_percentile_interval(chunk, level) for chunk in chunks])
        if method in ("wald", "sandwich"):
            error = self._compute_standard_error(estimation.default_covariance if method == "wald" else method)
            return self._compute_estimate() + special.ndtri((1 + level) / 2) * error * [[-1], [1]]
        maximum = estimation.maximum
        if select_strategy(maximum.likelihood).is_multimodal:  # the fit did not look for maxima this far down
            maximum = search(maximum.likelihood, depth=special.chdtri(1, 1 - level) / 2)
        return concatenate_chunks(
            [
                self._invert_test(maximum.select_samples(indices[cases]), cases, level, method == "score")
                for cases in self._iterate_cases(self._get_profile_size())
            ]
        )

    def _get_profile_size(self) -> int:
        likelihood = self._estimation.result.likelihood
        return PROFILE_COPIES * likelihood.sample_size * select_strategy(likelihood).run_count

    @suppress_floating_point_warnings
    @show_evaluations()
    def profile(self, values: Any) -> Any:
        """The highest log-likelihood that each of the values allows.

        Args:
            values: One value of the quantity, or an array of them.

        Returns:
            The profile log-likelihood, with the shape of ``values``; −∞ where a value cannot be reached.
        """
        grid, maximum, chunks = read_numbers(values, "values"), self._estimation.maximum, []
        for pairs in self._iterate_cases(self._get_profile_size(), len(self._sample_indices) * grid.size):
            cases, positions = np.divmod(pairs, grid.size)
            path = self._create_path(maximum.select_samples(self._sample_indices[cases]), cases)
            chunks.append(compute_profile(path, grid.ravel()[positions]))
        rows = () if self._row_count is None else (self._row_count,)
        profile = concatenate_chunks(chunks).reshape(len(maximum), *rows, *grid.shape)
        return profile[0] if self._estimation.is_single else profile

    def build_table(self) -> Table:
        columns = {"estimate": np.ravel(self.estimate), "standard error": np.ravel(self.standard_error)}
        return tabulate_first_samples(f"From a fit of {self._estimation.result.likelihood.name}", columns)


@dataclass(frozen=True, eq=False, repr=False)
class Parameter(Target):
    _index: int

    def _evaluate(self, theta: Array, cases: Array) -> Array:
        return theta[self._index]

    def _compute_standard_error(self, kind: str) -> Array:
        return self._estimation.get_standard_errors(kind)[self._index]

    def _create_path(self, result: SearchResult, cases: Array) -> ProfilePath:
        return ParameterPath(result, self._index)


@dataclass(frozen=True, eq=False, repr=False)
class Derived(Target):
    """A function of the parameters, from `Fit.derived`."""

    _quantity: Quantity

    def _select_quantity(self, cases: Array) -> Quantity:
        return self._quantity.select_samples(cases % (self._row_count or 1))

    def _evaluate(self, theta: Array, cases: Array) -> Array:
        return self._select_quantity(cases)(theta)

    def _compute_standard_error(self, kind: str) -> Array:
        result, row_count = self._estimation.supported, self._row_count or 1
        errors = np.full(len(self._sample_indices), np.nan)
        for indices, covariance in iterate_covariances(result, kind):
            curvature = result.select_samples(indices).curvature
            for pairs in self._iterate_cases(covariance[..., 0].size, len(indices) * row_count):
                positions, rows = np.divmod(pairs, row_count)
                cases = indices[positions] * row_count + rows
                gradient = self._compute_gradient(cases, curvature[..., positions])
                magnitude = np.abs(gradient).max(axis=0) + np.finfo(float).tiny  # its square might overflow
                errors[cases] = magnitude * np.sqrt(quadratic_form(covariance[..., positions], gradient / magnitude))
        return errors

    def _compute_gradient(self, cases: Array, curvature: Array) -> Array:
        result, indices = self._estimation.result, self._sample_indices[cases]
        space, point = result.likelihood.space.select_samples(indices), result.point[:, indices]
        steps = differences.choose_steps(curvature, point, space.is_bounded, GRADIENT_STEP)
        return differences.extrapolate_gradient(
            lambda moved: self._evaluate(space.to_theta(moved), cases), point, steps
        )

    def _create_path(self, result: SearchResult, cases: Array) -> ProfilePath:
        return DerivedPath(result, self._select_quantity(cases))

    def _invert_test(self, result: SearchResult, cases: Array, level: float, by_score: bool) -> Array:
        quantity = self._select_quantity(cases)
        if (index := find_only_parameter(result, quantity)) is None:
            return super()._invert_test(result, cases, level, by_score)
        return compute_image(
            result, quantity, index, compute_interval(ParameterPath(result, index), level, by_score=by_score)
        )
