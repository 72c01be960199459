"""What the search may assume about a likelihood. This is the only part of it that calls a model's hooks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.binding import create_likelihood
from mlecourse.likelihood.independent import IndependentLikelihood
from mlecourse.likelihood.joint import JointLikelihood
from mlecourse.models.guesses import guess_shapes, restrict_to_range
from mlecourse.models.model import Grade, Starts
from mlecourse.models.sample import Sample
from mlecourse.models.status import OVERFLOW_CAUSE, Diagnosis, Status
from mlecourse.numerics.arrays import Array, stack_entries
from mlecourse.numerics.transforms import to_constrained
from mlecourse.optimisation.initial_values import select_initial_values

RUNS_PER_SAMPLE = 32
CANDIDATES_PER_PARAMETER = 150
JOINT_CANDIDATES_PER_PARAMETER = 20  # a joint likelihood is evaluated one point at a time
JOINT_OFFSETS = (0, -1, 1, -3, 3, -8, 8)  # from the start, in unconstrained coordinates or in its own magnitude
SCREENING_SIZE, SCAN_SIZE = 24, 1000  # observations that are enough to rank initial values, and to locate peaks
COVARIATE_SCREENING_SIZE = 200
MAX_SWEPT_PARAMETERS = 2  # with more, sweeps of one parameter at a time leave too much unseen
MAX_MAGNITUDE = 1e140  # the square of a larger number, or of its reciprocal, leaves no room to compute


@dataclass(frozen=True, eq=False)
class SearchStrategy:
    """Assumes nothing. Theta is used throughout, and candidates have shape ``(d, candidates, samples)``."""

    likelihood: Likelihood

    @property
    def explores(self) -> bool:
        """False if the initial values are known to lead to the global maximum."""
        return True

    @property
    def run_count(self) -> int:
        """About how many copies of each sample the search makes."""
        return RUNS_PER_SAMPLE if self.explores or self.is_multimodal else 1

    @property
    def is_multimodal(self) -> bool:
        """True if the initial values omit maxima that are more than ``depth`` below the highest."""
        return False

    @property
    def can_sweep(self) -> bool:
        """True if a few observations show the shape of every term, so that `find_only_maximum` applies."""
        return False

    @property
    def has_kinks(self) -> bool:
        return False

    @property
    def equivalent(self) -> Likelihood | None:
        """The same likelihood under other parameters, whose search serves this one."""
        return None

    @property
    def probed(self) -> SearchStrategy:
        """The strategy of the likelihood to probe for singularities."""
        return self

    @cached_property
    def guesses(self) -> list[Array]:
        """Plausible values of each free parameter; empty if only the initial values are to be tried."""
        return []

    def list_known_maxima(self) -> Iterable[Diagnosis]:
        return ()

    def propose_starts(self, depth: float = 0) -> Array:
        """Return initial values, the preferred one first; NaN where a sample has fewer than others."""
        raise NotImplementedError

    def from_parent(self, parent_theta: Array) -> Array:
        """Convert theta from the parameters of `equivalent`."""
        raise NotImplementedError

    def to_parent(self, theta: Array) -> Array:
        raise NotImplementedError

    def list_scan_grids(self, theta: Array, levels: Array) -> list[Array]:
        """Return the guesses, with each parameter's mirror image, where a relabelled maximum may be."""
        space = self.likelihood.uncentre().space
        return [np.vstack(pair) for pair in zip(self.guesses, space.to_theta(-space.to_point(theta)), strict=False)]

    def thin(self, size: int) -> Likelihood:
        """Return a cheaper approximation with about ``size`` observations."""
        return self.likelihood

    def list_collapse_targets(self) -> Array:
        """Return parameter values that would centre a density on an observation, with the samples last."""
        return np.empty((0, len(self.likelihood)))

    def relabel(self, theta: Array) -> Array:
        return theta

    def grade(self, theta: Array) -> Any:
        return Grade.PROPER

    def review(self, theta: Array, grade: Array, excludes_higher: Array) -> Iterable[Diagnosis]:
        return ()


class JointStrategy(SearchStrategy):
    """Explores around the user's start."""

    likelihood: JointLikelihood

    @cached_property
    def guesses(self) -> list[Array]:
        space, guesses = self.likelihood.space, []
        start = space.to_point(np.array([[self.likelihood.start[name]] for name in space.names]))[:, 0]
        for centre, bounds, (is_bounded,) in zip(start, space.free_ranges, space.is_bounded, strict=True):
            unit = 1 if is_bounded or centre == 0 else abs(centre) / 2
            values = [*to_constrained(centre + unit * np.array(JOINT_OFFSETS), *bounds), *guess_shapes(bounds)]
            guesses.append(stack_entries(values, len(self.likelihood)))
        return guesses

    def propose_starts(self, depth: float = 0) -> Array:
        screened = select_initial_values(
            self.likelihood, self.guesses, JOINT_CANDIDATES_PER_PARAMETER * len(self.guesses)
        )
        return np.concatenate([np.array([values[:1] for values in self.guesses]), screened], axis=1)


class FamilyStrategy(SearchStrategy):
    """Uses whichever hooks the model has, and the data to make up for the others."""

    likelihood: IndependentLikelihood

    @property
    def explores(self) -> bool:
        model, likelihood = self.likelihood.model, self.likelihood
        lacks_starts = model.is_multimodal(likelihood.fixed) and not likelihood.sample.is_complete
        return not model.has_reliable_starts or lacks_starts

    @property
    def is_multimodal(self) -> bool:
        return self.likelihood.model.is_multimodal(self.likelihood.fixed)

    @property
    def run_count(self) -> int:
        model = self.likelihood.model
        return RUNS_PER_SAMPLE // 2 if model.implements("grade_maximum") and model.parent is None else super().run_count

    @property
    def can_sweep(self) -> bool:
        has_identical_terms = (
            self.likelihood.model.observation_count is None and self.likelihood.sample.truncation_lower is None
        )
        return self.explores and has_identical_terms and len(self.likelihood.space.names) <= MAX_SWEPT_PARAMETERS

    @property
    def has_kinks(self) -> bool:
        return any(name in self.likelihood.model.kinks for name in self.likelihood.space.names)

    @property
    def equivalent(self) -> Likelihood | None:
        return (
            self._parent.likelihood
            if self.likelihood.model.is_equivalent_to_parent and not self.likelihood.fixed
            else None
        )

    @cached_property
    def _parent(self) -> FamilyStrategy:
        model, sample = self.likelihood.model, self.likelihood.sample
        assert model.parent is not None
        parent = create_likelihood(model.parent, sample).replace_sample(sample)
        shared = {name: value for name, value in self.likelihood.fixed.items() if name in model.parent.parameters}
        return FamilyStrategy(parent if model.is_equivalent_to_parent else parent.fix_parameters(shared))

    @property
    def probed(self) -> FamilyStrategy:
        """A regression is unbounded if its family, which is the special case of no slopes, is."""
        model = self.likelihood.model
        return self if model.parent is None or model.is_equivalent_to_parent else self._parent

    @cached_property
    def guesses(self) -> list[Array]:
        if self.probed is not self:
            return []
        return [
            self.likelihood.model.guess_values(self.likelihood.sample, name) for name in self.likelihood.space.names
        ]

    def list_known_maxima(self) -> Iterable[Diagnosis]:
        sample = self.likelihood.sample
        # Only a sample whose first observation is extreme can be extreme throughout, which saves a pass over the data.
        if (suspects := np.flatnonzero(is_extreme(sample.x[:, 0]) | (sample.x[:, 0] == 0))).size:
            yield Diagnosis(
                suspects[is_extreme(np.abs(sample.x[suspects]).max(axis=1))], Status.NOT_CONVERGED, OVERFLOW_CAUSE
            )
        yield from self.likelihood.model.known_maxima(sample, self.likelihood.fixed)
        if sample.censored is not None and len(self.likelihood.space.names) > 1 and not self.explores:
            cause = "Every observation is censored, so the likelihood rises as the distribution moves beyond the data."
            yield Diagnosis((sample.censored & (sample.upper == np.inf)).all(axis=1), Status.NO_MLE, cause, supremum=0)

    def propose_starts(self, depth: float = 0) -> Array:
        likelihood = self.likelihood
        model, sample, space = likelihood.model, likelihood.sample, likelihood.space
        if (several := model.several_starts(sample, likelihood.fixed, depth)) is not None:
            return self._pad(several)
        starts = []
        if (start := model.start(sample, likelihood.fixed)) is not None:
            starts.append(space.select_free(start, len(sample))[:, None])
        if self.explores and model.parent is not None and self._parent.likelihood.space.names:
            starts += [self.from_parent(theta)[:, None] for theta in self._parent.propose_starts(depth).swapaxes(0, 1)]
        if (self.explores or not starts) and self.guesses:
            count = CANDIDATES_PER_PARAMETER * len(self.guesses)
            starts.append(select_initial_values(self.thin(SCREENING_SIZE), self.guesses, count))
        return np.concatenate(starts, axis=1)

    def _pad(self, starts: Starts) -> Array:
        order = np.argsort(starts.sample_indices, kind="stable")
        indices = starts.sample_indices[order]
        positions = np.arange(len(indices)) - np.searchsorted(indices, indices)
        theta = self.likelihood.space.select_free(starts.values, len(indices))
        padded = np.full((len(theta), positions.max(initial=0) + 1, len(self.likelihood)), np.nan)
        padded[:, positions, indices] = theta[:, order]
        return padded

    def from_parent(self, parent_theta: Array) -> Array:
        values = self.likelihood.model.from_parent(
            self._parent.likelihood.space.merge_fixed(parent_theta), self.likelihood.fixed
        )
        return self.likelihood.space.select_free(values, len(self.likelihood))

    def to_parent(self, theta: Array) -> Array:
        values = self.likelihood.model.to_parent(self.likelihood.space.merge_fixed(theta))
        return self._parent.likelihood.space.select_free(values, len(self.likelihood))

    def list_scan_grids(self, theta: Array, levels: Array) -> list[Array]:
        quantiles = self.likelihood.sample.quantiles(*levels)
        quantiles = np.vstack([quantiles, (quantiles[1:] + quantiles[:-1]) / 2])
        pairs = zip(super().list_scan_grids(theta, levels), self.likelihood.space.free_ranges, strict=False)
        return [np.vstack([grid, restrict_to_range(quantiles, bounds)]) for grid, bounds in pairs]

    def thin(self, size: int) -> Likelihood:
        """Keep evenly spaced quantiles, the extremes among them; or with covariates, evenly spaced rows."""
        likelihood, sample = self.likelihood, self.likelihood.sample
        size = size if likelihood.model.observation_count is None else max(size, COVARIATE_SCREENING_SIZE)
        if likelihood.term_count <= size and (sample.is_complete or size == SCAN_SIZE):
            return likelihood
        if likelihood.model.observation_count is None:
            model, thinned = likelihood.model, Sample(sample.quantiles(*np.linspace(0, 1, size)).T)
        else:
            indices = np.unique(np.linspace(0, likelihood.term_count - 1, size).astype(int))
            model, thinned = (
                likelihood.model.select_observations(indices),
                Sample(sample.x[:, indices], sample.counts[:, indices]),
            )
        return create_likelihood(model, thinned).fix_parameters(likelihood.fixed)

    def list_collapse_targets(self) -> Array:
        if self.likelihood.model.discrete:  # a probability is at most 1
            return super().list_collapse_targets()
        minimum, maximum = self.likelihood.sample.quantiles(0, 1)  # thinning keeps them
        return np.array([minimum, np.log(minimum), minimum, maximum])

    def relabel(self, theta: Array) -> Array:
        model, space = self.likelihood.model, self.likelihood.space
        if not model.implements("relabel"):
            return theta
        return space.select_free(model.relabel(self.likelihood.fixed, space.merge_fixed(theta)), len(self.likelihood))

    def grade(self, theta: Array) -> Any:
        return self.likelihood.model.grade_maximum(self.likelihood.sample, *self.likelihood.space.merge_fixed(theta))

    def review(self, theta: Array, grade: Array, excludes_higher: Array) -> Iterable[Diagnosis]:
        likelihood = self.likelihood
        return likelihood.model.review(
            likelihood.sample, likelihood.fixed, likelihood.space.merge_fixed(theta), grade, excludes_higher
        )


def is_extreme(values: Array) -> Array:
    magnitudes = np.abs(values)
    return (magnitudes > MAX_MAGNITUDE) | ((magnitudes < 1 / MAX_MAGNITUDE) & (magnitudes > 0))


def select_strategy(likelihood: Likelihood) -> SearchStrategy:
    return FamilyStrategy(likelihood) if isinstance(likelihood, IndependentLikelihood) else JointStrategy(likelihood)
