"""Profile paths: the best point for each value of a parameter."""

from typing import Any, Self

import numpy as np

from mlecourse.models.status import Status
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import Array, Indices
from mlecourse.numerics.linalg import invert, matvec
from mlecourse.numerics.transforms import to_constrained, to_unconstrained
from mlecourse.optimisation.local import fix_coordinates, insert_coordinates, maximise_with_fixed
from mlecourse.optimisation.multistart import run_multistart
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import select_strategy

GRADIENT_STEP = 1e-3  # in standard errors
MAX_STALLED_DEFICIT = 4.0  # a run that stalls higher than this, near a singularity, is in the likelihood set
MAX_REMOTENESS = 27.0  # 10¹² standard errors; a profile above the threshold there is taken to stay above it


class ProfilePath:
    """For each sample, a path through the parameter space, indexed by a coordinate t that increases with a quantity."""

    is_bounded = True  # a change of 1 in t is large in any unit
    max_remoteness = np.inf
    min_variance = 0.0  # below this, t is stationary and the tangent has no meaning

    def __init__(self, result: SearchResult) -> None:
        self.result, self.likelihood = result, result.likelihood

    def select_samples(self, indices: Array) -> Self:
        raise NotImplementedError

    def compute_quantity(self, indices: Indices, point: Array) -> Array:
        raise NotImplementedError

    def to_coordinate(self, indices: Indices, quantity: Array) -> Array:
        raise NotImplementedError

    def measure_remoteness(self, indices: Array, point: Array, side: Array, unit: Array) -> Array:
        """Return the distance beyond the reference point, on a logarithmic scale."""
        raise NotImplementedError

    def get_endpoint(self, t: Array, point: Array, limit_sign: Array) -> Array:
        """Return the quantity at the point; or where ``limit_sign`` is ±1, its limit in that direction."""
        raise NotImplementedError

    def maximise_afresh(self, t: Array, points: Array) -> Array:
        """Return the maxima at t of a search that does not follow the path. ``points`` suggest where to start."""
        raise NotImplementedError

    def _maximise(self, indices: Array, t: Array, candidates: Array) -> tuple[Array, Array, Array]:
        """Return the point reached from the best candidate, its log-likelihood, and the maximised objective."""
        raise NotImplementedError

    def recentre(self, indices: Array, point: Array, *, is_origin: bool) -> bool:
        """Measure t from the point, if the path needs that. Return whether it does."""
        return False

    def find_step_to_reference(self, t: Array) -> Any:
        """Return a change in t that leads straight from an infinitely distant estimate to the reference point."""
        return 0.0

    def is_exhausted(self, indices: Array, before: Array, after: Array) -> Any:
        """Return True where the quantity has reached its largest or smallest possible value."""
        return False

    def compute_coordinate(self, indices: Indices, point: Array) -> Array:
        return self.to_coordinate(indices, self.compute_quantity(indices, point))

    def compute_gradient(self, indices: Indices, point: Array) -> Array:
        steps = differences.choose_steps(
            self.result.curvature[..., indices], point, self.likelihood.is_bounded, GRADIENT_STEP
        )
        return differences.compute_gradient(lambda moved: self.compute_coordinate(indices, moved), point, steps)

    def compute_tangent(self, indices: Indices, point: Array) -> tuple[Array, Array]:
        """Return the standard error of t, and how the point moves with t, by the quadratic approximation."""
        gradient = self.compute_gradient(indices, point)
        direction = matvec(invert(self.result.curvature[..., indices]), gradient)
        variance = (direction * gradient).sum(axis=0)
        is_usable = variance > self.min_variance
        return np.where(is_usable, np.sqrt(variance), 1), np.where(is_usable, direction / variance, 0)

    def maximise_at(self, indices: Array, t: Array, candidates: Array) -> tuple[Array, Array]:
        """Return the best point at t and its log-likelihood."""
        point, value, objective = self._maximise(indices, t, candidates)
        # On a plateau there is no gradient to follow, so also start from where the likelihood has one.
        if len(point) > 1 and (distant := np.flatnonzero(self.result.is_at_infinity[indices])).size:
            indices, t, reference = indices[distant], t[distant], self.result.reference_point[:, indices[distant]]
            moved = reference + self.compute_tangent(indices, reference)[1] * (
                t - self.compute_coordinate(indices, reference)
            )
            other_point, other_value, other_objective = self._maximise(indices, t, np.stack([moved, reference], axis=1))
            is_better = other_objective > objective[distant]
            point[:, distant[is_better]], value[distant[is_better]] = other_point[:, is_better], other_value[is_better]
        return point, value

    def choose_options(self, indices: Array) -> dict[str, Any]:
        """Search without derivatives on a kink, but never towards a singularity."""
        result = self.result
        is_kinked = (
            result.has_status(Status.NONREGULAR, Status.NOT_UNIQUE, Status.LOCAL)
            & ~result.is_smooth
            & (not self.likelihood.has_formulas)
        )
        return {
            "is_rough": is_kinked[indices],
            "evolve": ~result.is_smooth_local[indices],
            "min_stalled_value": result.value[indices] - MAX_STALLED_DEFICIT,
        }


class ParameterPath(ProfilePath):
    """Holds one parameter fixed. Its unconstrained coordinate is t."""

    def __init__(self, result: SearchResult, index: int) -> None:
        super().__init__(result)
        self.index, self.bounds = index, self.likelihood.space.free_ranges[index]
        self.is_bounded = bool(self.likelihood.is_bounded[index, 0])
        self.max_remoteness = np.inf if self.is_bounded else MAX_REMOTENESS

    def select_samples(self, indices: Array) -> Self:
        return type(self)(self.result.select_samples(indices), self.index)

    def compute_quantity(self, indices: Indices, point: Array) -> Array:
        return to_constrained(self.compute_coordinate(indices, point), *self.bounds)

    def to_coordinate(self, indices: Indices, quantity: Array) -> Array:
        return to_unconstrained(quantity, *self.bounds)

    def compute_coordinate(self, indices: Indices, point: Array) -> Array:
        space = self.likelihood.space
        if space.centring is None:
            return point[self.index].copy()
        return point[self.index] + space.select_samples(indices).compute_centring_shift(point)[self.index]

    def find_step_to_reference(self, t: Array) -> Array:
        return (self.compute_coordinate(slice(None), self.result.reference_point) - t) * self.result.is_at_infinity

    def measure_remoteness(self, indices: Array, point: Array, side: Array, unit: Array) -> Array:
        distance = self.compute_coordinate(indices, point) - self.compute_coordinate(
            indices, self.result.reference_point[:, indices]
        )
        return side * distance if self.is_bounded else np.arcsinh(side * distance / unit)

    def get_endpoint(self, t: Array, point: Array, limit_sign: Array) -> Array:
        return to_constrained(np.where(limit_sign == 0, t, limit_sign * np.inf), *self.bounds)

    def maximise_afresh(self, t: Array, points: Array) -> Array:
        if len(points) == 1:  # there is nothing to maximise over
            return insert_coordinates(self.likelihood, [self.index], t[None], points[:0, :1])
        runs = run_multistart(select_strategy(fix_coordinates(self.likelihood, [self.index], t[None])))
        return insert_coordinates(self.likelihood, [self.index], t[None], runs.point)

    def _maximise(self, indices: Array, t: Array, candidates: Array) -> tuple[Array, Array, Array]:
        likelihood, fixed = self.likelihood.select_samples(indices), [self.index]
        point, value = maximise_with_fixed(likelihood, fixed, t[None], candidates, **self.choose_options(indices))
        # At a support boundary, the other parameters may have to jump to let this one move at all.
        if len(point) > 1 and (blocked := np.flatnonzero(value == -np.inf)).size:
            likelihood, t = likelihood.select_samples(blocked), t[None, blocked]
            restricted = fix_coordinates(likelihood, fixed, t)
            starts = insert_coordinates(
                likelihood, fixed, t, restricted.space.to_point(select_strategy(restricted).propose_starts())
            )
            point[:, blocked], value[blocked] = maximise_with_fixed(
                likelihood, fixed, t, starts, **self.choose_options(indices[blocked])
            )
        return point, value, value
