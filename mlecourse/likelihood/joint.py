"""A likelihood given as one function of the parameters, for observations that are not independent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.parameter_space import ParameterSpace
from mlecourse.models.validation import check_names, check_signature, read_count, read_ranges, read_scalar
from mlecourse.numerics.arrays import Array, Indices
from mlecourse.numerics.progress import record_evaluation
from mlecourse.numerics.transforms import Range


@dataclass(frozen=True, eq=False, kw_only=True)
class JointLikelihood(Likelihood):
    """There is one sample. A batch repeats it, with different values of the fixed parameters."""

    function: Callable[..., Any]
    ranges: Mapping[str, Range]
    start: Mapping[str, float]
    observation_count: float  # NaN if it is not known
    sample_count: int = 1

    def __len__(self) -> int:
        return self.sample_count

    @cached_property
    def space(self) -> ParameterSpace:
        return ParameterSpace(self.ranges, self.fixed, tuple(self.ranges))

    @property
    def name(self) -> str:
        return "A joint likelihood"

    @property
    def n(self) -> Array:
        return np.full(len(self), self.observation_count)

    @property
    def term_count(self) -> int:
        return 1

    def select_samples(self, indices: Indices) -> Self:
        fixed = {name: values[indices] for name, values in self.fixed.items()}
        return replace(self, fixed=fixed, sample_count=len(np.arange(len(self))[indices]))

    def compute_value_at(self, theta: Array) -> Array:
        values = np.broadcast_arrays(*self.space.merge_fixed(theta))
        rows = np.reshape(values, (len(values), -1)).T.tolist()
        return np.array([self._evaluate(row) for row in rows]).reshape(values[0].shape)

    def compute_terms_at(self, theta: Any) -> Array:
        return self.compute_value_at(theta)[..., None, :]

    def _evaluate(self, values: list[float]) -> float:
        record_evaluation()
        if np.isnan(values).any():
            return -np.inf
        try:
            value = self.function(**dict(zip(self.ranges, values, strict=True)))
        except ArithmeticError, ValueError:  # such as an overflow or a singular matrix, at extreme parameter values
            return -np.inf
        return -np.inf if np.iscomplexobj(value) or np.isnan(value) else np.asarray(value).item()


def read_joint_likelihood(function: Callable[..., Any], parameters: Any, start: Any, n: int | None) -> JointLikelihood:
    """Check the arguments of `maximise_likelihood`. An exception at ``start`` is the user's to see."""
    ranges = read_ranges(parameters)
    check_signature(function, "log_likelihood", [], list(ranges))
    check_names(start, ranges, "start")
    start = {name: read_scalar(name, start[name], bounds, is_closed=False) for name, bounds in ranges.items()}
    value = function(**start)
    if np.size(value) != 1:
        raise ValueError(f"log_likelihood must return one number; got shape {np.shape(value)}. Sum its terms.")
    if not np.isfinite(value):
        raise ValueError(f"log_likelihood must be finite at start; got {value} at {start}.")
    count = np.nan if n is None else float(read_count(n, "n"))
    return JointLikelihood(function=function, ranges=ranges, start=start, observation_count=count, fixed={})
