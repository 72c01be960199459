"""Give each sample its status, from where its runs of Newton's method ended."""

from collections.abc import Iterator

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.model import Grade
from mlecourse.models.status import INTERIOR_CAUSE, Diagnosis, Status
from mlecourse.numerics.arrays import Array, rank_candidates, take_candidates
from mlecourse.optimisation.diagnostics import diagnose
from mlecourse.optimisation.multistart import TIE_TOLERANCE, Runs
from mlecourse.optimisation.relabelling import have_same_density, is_elsewhere
from mlecourse.optimisation.result import STATUS_CODES, SearchResult
from mlecourse.optimisation.singularities import detect_unbounded
from mlecourse.optimisation.strategy import SearchStrategy, select_strategy

MIN_EXCESS = 1e-6  # a run that ends this far above the best smooth maximum has beaten it
NEAR_HIGHEST = 1e-4  # runs this close to the highest are on the way to the same limit
UNBOUNDED_CAUSE = "The likelihood is unbounded: it grows without limit as the density concentrates on an observation."


def classify_runs(strategy: SearchStrategy, runs: Runs) -> SearchResult:
    likelihood, best = strategy.likelihood, runs.take(runs.find_best())
    is_higher = runs.value > best.value + MIN_EXCESS
    theta = likelihood.space.to_theta(best.point)
    result = SearchResult.create(likelihood).update(point=best.point)
    result = result.record(likelihood.diagnose_design(best))
    result = result.record(strategy.review(theta, best.grade, (is_higher & runs.is_local_maximum).any(axis=0)))

    is_maximum = best.grade > Grade.DEGENERATE
    is_beaten = (is_higher & ~runs.is_local_maximum).any(axis=0)
    is_unbounded = (
        detect_unbounded(strategy, best.point) if strategy.explores else np.zeros(len(likelihood), dtype=bool)
    )
    if (indices := np.flatnonzero(result.is_unresolved & (~is_maximum | (is_beaten & ~is_unbounded)))).size:
        highest = runs.take(_find_longest_high_run(likelihood, runs)).select_samples(indices)
        found = diagnose(likelihood.select_subset(indices), highest.start, highest.point)
        is_unbounded[indices] |= found.outcome.value == np.inf
        # Where the higher run leads to no maximum at all, the smooth one is the best there is to report.
        is_used = ~(is_maximum[indices] & (is_unbounded[indices] | found.has_status(Status.NOT_CONVERGED)))
        is_used &= ~(is_maximum[indices] & (found.value < best.value[indices] + MIN_EXCESS))
        is_beaten[indices] &= ~(found.value < best.value[indices] + MIN_EXCESS)
        result = result.replace_samples(indices[is_used], found.select_samples(is_used))
        result = _report_unbounded(result, is_unbounded & ~is_maximum)

    result = result.record(_diagnose_smooth_maxima(likelihood, runs, best, is_unbounded, is_beaten))
    value = np.where(
        result.is_smooth & is_maximum & ~np.isnan(result.outcome.point[0]), best.value, result.outcome.value
    )
    result = result.update(value=value, other_maxima=_collect_other_maxima(runs, best))
    return _demote_to_local(result, is_unbounded) if strategy.explores else result


def _demote_to_local(result: SearchResult, is_unbounded: Array) -> SearchResult:
    """Probe for remote singularities. Any other maximum of an unbounded likelihood keeps all but its status."""
    is_global = result.has_status(Status.NONREGULAR) | (result.is_smooth & ~result.is_smooth_local)
    is_unbounded = is_global & is_unbounded
    if (indices := np.flatnonzero(is_global & ~is_unbounded)).size:
        selected = result.select_samples(indices)
        is_unbounded[indices] = detect_unbounded(select_strategy(selected.likelihood), selected.point, is_remote=True)
    reason = Diagnosis(True, Status.LOCAL, UNBOUNDED_CAUSE).reason
    reason = np.where(
        result.is_smooth, reason, f"{UNBOUNDED_CAUSE} This is the best local maximum found. " + result.outcome.reason
    )
    return result.update(
        status_code=np.where(is_unbounded, STATUS_CODES[Status.LOCAL], result.outcome.status_code),
        reason=np.where(is_unbounded, reason, result.outcome.reason),
    )


def _diagnose_smooth_maxima(
    likelihood: Likelihood, runs: Runs, best: Runs, is_unbounded: Array, is_beaten: Array
) -> Iterator[Diagnosis]:
    values = likelihood.space.to_values(best.point)
    yield Diagnosis(is_unbounded, Status.LOCAL, UNBOUNDED_CAUSE, values)
    yield Diagnosis(
        is_beaten, Status.LOCAL, "Elsewhere the likelihood climbs higher than this without reaching any peak.", values
    )
    if len(runs.value) > 1:
        is_tied = (
            runs.is_local_maximum & is_elsewhere(runs.point, best) & (np.abs(runs.value - best.value) < TIE_TOLERANCE)
        )
        is_copy = is_tied & have_same_density(likelihood, runs.point, best.point[:, None]) if is_tied.any() else is_tied
        cause = "The likelihood has separate peaks of equal height."
        yield Diagnosis((is_tied & ~is_copy).any(axis=0), Status.NOT_UNIQUE, cause, values)
        cause = "Separate peaks give the same distribution under other labels."
        advice = (
            "Standard errors and intervals describe the one reported: choose it with start, or narrow the ranges. "
            "See the chapter on existence."
        )
        yield Diagnosis(
            is_copy.any(axis=0), Status.NOT_UNIQUE, cause, values, keeps_standard_errors=True, advice=advice
        )
    yield Diagnosis(True, Status.REGULAR, INTERIOR_CAUSE, values)


def _find_longest_high_run(likelihood: Likelihood, runs: Runs) -> Array:
    """Of the runs that ended highest, the longest says most about where the likelihood is heading."""
    displacement = np.nan_to_num(np.abs((runs.point - runs.start) * likelihood.is_bounded[:, None]).max(axis=0)).round()
    values = np.where(runs.is_local_maximum & ~runs.is_local_maximum.all(axis=0), -np.inf, runs.value)
    is_high = values >= values.max(axis=0) - NEAR_HIGHEST
    return np.where(is_high & (displacement == (displacement * is_high).max(axis=0)), values, -np.inf).argmax(axis=0)


def _report_unbounded(result: SearchResult, is_unbounded: Array) -> SearchResult:
    """Correct the diagnoses that took a finite limit, or a ridge, for the supremum."""
    is_limit = is_unbounded & result.has_status(Status.NO_MLE)
    result = result.update(value=np.where(is_limit, np.inf, result.outcome.value))
    is_other = is_unbounded & result.has_status(Status.BOUNDARY, Status.NOT_UNIQUE, Status.NOT_CONVERGED)
    cause = f"{UNBOUNDED_CAUSE} No smooth local maximum was found. Fix a parameter, or narrow its range."
    return result.overwrite(Diagnosis(is_other & ~result.is_smooth, Status.NO_MLE, cause, supremum=np.inf))


def _collect_other_maxima(runs: Runs, best: Runs) -> Array:
    is_other = (
        np.isfinite(runs.value) & (is_elsewhere(runs.point, best) | ~best.is_local_maximum) & (len(runs.value) > 1)
    )
    order = rank_candidates(np.where(is_other, runs.value, np.nan), is_other.sum(axis=0).max())
    return np.where(take_candidates(is_other, order), take_candidates(runs.point, order), np.nan)
