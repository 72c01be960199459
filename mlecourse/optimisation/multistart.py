"""Newton's method from several initial values."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.model import Grade
from mlecourse.numerics.arrays import Array, rank_candidates, take_candidates
from mlecourse.numerics.differential_evolution import maximise_by_evolution
from mlecourse.numerics.finite_differences import compute_principal_axes
from mlecourse.numerics.newton import NewtonResult
from mlecourse.optimisation.barrier import follow_barrier
from mlecourse.optimisation.initial_values import scan_parameters
from mlecourse.optimisation.local import find_local_maximum, is_nearly_quadratic
from mlecourse.optimisation.relabelling import propose_copies
from mlecourse.optimisation.strategy import SCAN_SIZE, SearchStrategy, select_strategy

TIE_TOLERANCE = 1e-8  # log-likelihoods closer than this are equal
IMPROVEMENT_TOLERANCE = 1e-3  # a smaller increase does not justify another round
SCAN_LEVELS = (np.arange(32) + 0.5) / 32  # a location may have a peak at any observation, or between two
MAX_SCAN_ROUNDS, PEAKS_PER_SCAN = 3, 4
DISTANT_STARTS, DISTANT_START_DISTANCE = 12, 8.0  # in standard errors, for a likelihood with no guesses to scan
VALLEY_FRACTIONS = (0, 0.25, 0.5, 0.75)  # of the way from an initial value to the maximum
MAX_EVOLVED_RUNS, MAX_BARRIER_RUNS = 5, 2
MAX_EVOLVED_DEFICIT = 10.0  # a stalled run further than this below a smooth maximum is abandoned
ROUGH_TOLERANCE = 3e-3  # of differential evolution, on the log-likelihood; enough to rank the runs


@dataclass(frozen=True, eq=False)
class Runs(NewtonResult):
    """Each field has a candidate axis before the samples. An unused run has the value −∞."""

    start: Array
    grade: Array  # DEGENERATE unless the run reached a smooth local maximum
    is_relabelled: (
        Array  # the run reached a maximum under unconventional labels, and the point is its conventional copy
    )

    def concatenate(self, other: Self) -> Self:
        return type(self)(
            **{name: np.concatenate([array, getattr(other, name)], axis=-2) for name, array in vars(self).items()}
        )

    def take(self, run_indices: Array) -> Self:
        """Keep one run of each sample, which removes the candidate axis."""
        if self.value.shape[0] == 1:
            return type(self)(**{name: array[..., 0, :] for name, array in vars(self).items()})
        return type(self)(**{name: take_candidates(array, run_indices) for name, array in vars(self).items()})

    def find_best(self) -> Array:
        """Return the index of the highest run of the best grade. Of tied runs, the first counts."""
        values = np.where(self.grade == self.grade.max(axis=0), self.value, -np.inf)
        return (values >= values.max(axis=0) - TIE_TOLERANCE).argmax(axis=0)


def run_newton(likelihood: Likelihood, starts: Array) -> Runs:
    """Run Newton's method from each start that is not NaN. ``starts`` holds points."""
    is_used = np.isfinite(starts).all(axis=0)
    is_used[0, 0] = True  # a batch of runs must not be empty
    is_single = is_used.shape[0] == 1 and is_used.all()
    stacked = likelihood if is_single else likelihood.select_samples(np.nonzero(is_used)[1])
    strategy, result = select_strategy(stacked), find_local_maximum(stacked, starts[:, is_used])
    theta = stacked.space.to_theta(result.point)
    relabelled = strategy.relabel(theta)
    is_relabelled = result.is_local_maximum & ~np.isclose(relabelled, theta, atol=0).all(axis=0)
    if is_relabelled.any():
        swapped = stacked.select_samples(is_relabelled)
        result = result.replace_samples(
            is_relabelled, find_local_maximum(swapped, swapped.space.to_point(relabelled[:, is_relabelled]))
        )
    grade = np.where(result.is_local_maximum, strategy.grade(theta), Grade.DEGENERATE)

    fields = {}
    for name, array in {**vars(result), "grade": grade, "is_relabelled": is_relabelled}.items():
        fields[name] = np.full((*array.shape[:-1], *is_used.shape), np.nan if array.dtype == float else 0, array.dtype)
        fields[name][..., is_used] = array
    fields["value"][np.isnan(fields["value"])] = -np.inf
    return Runs(**fields, start=starts)


def run_multistart(strategy: SearchStrategy, depth: float = 0) -> Runs:
    """Find the maxima. Further starts are tried wherever the first maximum does not explain the likelihood's shape."""
    likelihood = strategy.likelihood
    starts = likelihood.space.to_point(strategy.propose_starts(depth))
    if not strategy.explores:
        return run_newton(likelihood, starts)

    runs = run_newton(likelihood, starts[:, :1])
    runs = runs.concatenate(
        run_newton(likelihood, _drop_explained(strategy, runs.take(runs.find_best()), starts[:, 1:]))
    )
    runs = _evolve_stalled_runs(likelihood, runs)
    scanned_value = np.full(len(likelihood), -np.inf)
    for _ in range(MAX_SCAN_ROUNDS if strategy.guesses else 0):
        best = runs.take(runs.find_best())
        has_improved, scanned_value = best.value > scanned_value + IMPROVEMENT_TOLERANCE, best.value
        if not has_improved.any():
            break
        theta = likelihood.space.to_theta(best.point)
        peaks = scan_parameters(
            strategy.thin(SCAN_SIZE), theta, strategy.list_scan_grids(theta, SCAN_LEVELS), PEAKS_PER_SCAN
        )
        peaks = np.concatenate([likelihood.space.to_point(peaks), propose_copies(likelihood, best)], axis=1)
        peaks = np.where(has_improved, peaks, np.nan)
        if np.isfinite(peaks).any():
            runs = runs.concatenate(_evolve_stalled_runs(likelihood, run_newton(likelihood, peaks), best.value))
    return runs


def _drop_explained(strategy: SearchStrategy, first: Runs, starts: Array) -> Array:
    """Replace by NaN each start from which the likelihood rises steadily to a nearly quadratic maximum."""
    likelihood, centre = strategy.likelihood, first.point[:, None]
    if not strategy.guesses:
        axes = compute_principal_axes(first.curvature)
        axes = np.concatenate([axes, -axes], axis=1)
        starts = np.concatenate([starts, centre + DISTANT_START_DISTANCE * axes[:, -DISTANT_STARTS:]], axis=1)
    values = np.array(
        [likelihood.compute_value(starts + fraction * (centre - starts)) for fraction in VALLEY_FRACTIONS]
    )
    rises_steadily = (values[1:] >= values[:-1]).all(axis=0) & (first.value >= values[-1])
    return np.where((is_nearly_quadratic(likelihood, first) & rises_steadily) | (values[0] == -np.inf), np.nan, starts)


def _evolve_stalled_runs(likelihood: Likelihood, runs: Runs, best_value: Array | float = -np.inf) -> Runs:
    """Continue, without derivatives, the highest runs that a kink or a support boundary has stopped."""
    smooth_value = np.where(runs.is_local_maximum, runs.value, -np.inf).max(axis=0)
    is_stalled = ~runs.is_local_maximum & ~(runs.converged & runs.converged_linearly) & np.isfinite(runs.value)
    is_stalled &= runs.value > np.maximum(smooth_value, best_value) - MAX_EVOLVED_DEFICIT
    order = rank_candidates(np.where(is_stalled, runs.value, np.nan), MAX_EVOLVED_RUNS)
    if not (is_chosen := take_candidates(is_stalled, order)).any():
        return runs
    points = take_candidates(runs.point, order)
    # Finite differences that cross a support boundary leave the curvature undefined.
    is_blocked = is_chosen & take_candidates(~np.isfinite(runs.curvature).all(axis=(0, 1)), order)
    is_blocked[MAX_BARRIER_RUNS:] = False
    if is_blocked.any() and len(points) > 1:
        blocked = likelihood.select_samples(np.nonzero(is_blocked)[1])
        inside = follow_barrier(blocked, take_candidates(runs.start, order)[:, is_blocked])
        is_higher = (
            blocked.compute_value(inside) > take_candidates(runs.value, order)[is_blocked] - IMPROVEMENT_TOLERANCE
        )
        points[:, is_blocked] = np.where(is_higher, inside, points[:, is_blocked])
    stacked = likelihood.select_samples(np.nonzero(is_chosen)[1])
    # Ranking the runs needs only a thinned sample.
    evolved = maximise_by_evolution(
        select_strategy(stacked).thin(SCAN_SIZE), points[:, is_chosen], ROUGH_TOLERANCE, max_restarts=0
    )[0]
    both = np.stack([evolved, points[:, is_chosen]], axis=1)
    both_values = stacked.compute_value(both)
    points[:, is_chosen], values = take_candidates(both, both_values.argmax(axis=0)), both_values.max(axis=0)
    is_chosen[is_chosen] = values > take_candidates(runs.value, order)[is_chosen] + IMPROVEMENT_TOLERANCE
    continued = run_newton(likelihood, np.where(is_chosen, points, np.nan))
    return runs.concatenate(replace(continued, start=take_candidates(runs.start, order)))
