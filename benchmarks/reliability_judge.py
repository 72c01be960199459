"""Judge the claims of a fit against a `ReferenceSearch`.

- right: the reference confirms the claim.
- flagged: the package gave no answer and said so, with an error, a status or a NaN that comes with a warning.
- wrong: the reference contradicts the claim. A warning about something else, such as a kink, does not excuse it.
- unverified: the reference neither confirms nor contradicts the claim.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
from scipy import stats

from benchmarks.reference_search import Optimum, ReferenceSearch, format_values, select_best

MAXIMUM_TOLERANCE = 1e-3  # in log-likelihood
ENDPOINT_TOLERANCE = 0.02  # in log-likelihood: about 0.5% of the distance from the estimate to the endpoint
ENDPOINT_OFFSET = 1e-3  # as a share of that distance; the profile may jump at the endpoint itself
# The log-likelihood deficit at a 95% endpoint: in general, and at most, for a quantity set by two support boundaries.
SMOOTH_DEFICIT, MAX_DEFICIT = stats.chi2.ppf(0.95, [1, 4]) / 2
PERIODIC_PARAMETERS = {("vonmises", "loc")}


class Outcome(StrEnum):
    RIGHT = auto()
    FLAGGED = auto()
    UNVERIFIED = auto()
    WRONG = auto()


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    cause: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Claims:
    """What one fit reported, converted to the unit of the reference's sample."""

    status: str
    is_smooth: bool  # the fit has standard errors
    estimate: dict[str, float]
    log_likelihood: float
    recomputed_log_likelihood: float  # by SciPy, at the estimate
    intervals: dict[str, tuple[float, float]]
    warned_intervals: frozenset[str]  # the parameters whose interval came with a warning or an error


def describe_optimum(optimum: Optimum) -> str:
    return f"the reference has {optimum.log_likelihood:.4f} at {format_values(optimum.values)}"


def judge_maximum(claims: Claims, reference: ReferenceSearch) -> Verdict:
    """Judge the status, the estimate and the log-likelihood."""
    if claims.status == "not_converged":
        return Verdict(Outcome.FLAGGED, "not_converged")
    if claims.status == "no_mle":
        return judge_nonexistence(claims, reference)

    # An estimate on a boundary may be a limit, at which SciPy returns no finite density.
    is_evaluable = claims.status in ("regular", "local") or np.isfinite(claims.recomputed_log_likelihood)
    if is_evaluable and not abs(claims.log_likelihood - claims.recomputed_log_likelihood) <= MAXIMUM_TOLERANCE:
        detail = f"SciPy gives {claims.recomputed_log_likelihood:.4f} at the estimate"
        return Verdict(Outcome.WRONG, "log-likelihood is not that of the estimate", detail)

    is_local = claims.status == "local"
    threshold = claims.log_likelihood + MAXIMUM_TOLERANCE
    best = select_best(reference.optima, proper_only=is_local or reference.singularity is not None)
    if best and best.log_likelihood > threshold:
        return Verdict(Outcome.WRONG, "higher maximum", describe_optimum(best))
    if reference.singularity and not is_local:
        return Verdict(
            Outcome.WRONG, f"unbounded likelihood ({reference.singularity.split()[0]})", reference.singularity
        )
    if is_evaluable and (neighbour := reference.maximise_near(claims.estimate)).log_likelihood > threshold:
        return Verdict(Outcome.WRONG, "not a local maximum", describe_optimum(neighbour))
    if is_local and not reference.singularity and all(each.log_likelihood <= threshold for each in reference.optima):
        return Verdict(Outcome.UNVERIFIED, "local, but the reference found no higher point")
    return Verdict(Outcome.RIGHT)


def judge_nonexistence(claims: Claims, reference: ReferenceSearch) -> Verdict:
    """Judge the status `no_mle`, for which `claims.log_likelihood` is the supremum."""
    best_proper = select_best(reference.optima, proper_only=True)
    if reference.singularity:  # no MLE exists, so the warning is true even if the result is incomplete
        if best_proper:
            return Verdict(Outcome.FLAGGED, "no_mle, but a proper maximum exists", describe_optimum(best_proper))
        if claims.log_likelihood < np.inf:
            return Verdict(Outcome.FLAGGED, "no_mle, but the supremum is infinite", reference.singularity)
        return Verdict(Outcome.RIGHT)
    best = max(reference.optima, key=lambda optimum: optimum.log_likelihood)
    if best.log_likelihood > claims.log_likelihood + MAXIMUM_TOLERANCE:
        return Verdict(Outcome.WRONG, "point above the supremum", describe_optimum(best))
    if best_proper and best_proper.log_likelihood > claims.log_likelihood - MAXIMUM_TOLERANCE:
        return Verdict(Outcome.WRONG, "supremum is attained", describe_optimum(best_proper))
    if not best.log_likelihood > claims.log_likelihood - ENDPOINT_TOLERANCE:
        return Verdict(Outcome.UNVERIFIED, "supremum not approached", describe_optimum(best))
    return Verdict(Outcome.RIGHT)


class EndpointJudge:
    """Judges the endpoints of the fits to one sample. Endpoints that agree across units share one profile search."""

    def __init__(self, reference: ReferenceSearch) -> None:
        self.reference = reference
        self.profile_cache: list[tuple[str, float, list[Optimum]]] = []

    def judge_endpoints(self, claims: Claims) -> Iterator[tuple[str, Verdict]]:
        """Yield a label and a verdict for each endpoint that is not a limit of its parameter's range."""
        for name, interval in claims.intervals.items():
            for side, endpoint, limit in zip((-1, 1), interval, self.reference.family.ranges[name], strict=True):
                label = f"{'lower' if side < 0 else 'upper'} endpoint {name}={endpoint:.8g}"
                if np.isnan(endpoint):
                    is_warned = name in claims.warned_intervals
                    yield label, Verdict(Outcome.FLAGGED, "NaN") if is_warned else Verdict(Outcome.WRONG, "silent NaN")
                elif endpoint != limit:
                    yield label, self._judge_endpoint(claims, name, endpoint, side)

    def _judge_endpoint(self, claims: Claims, name: str, endpoint: float, side: int) -> Verdict:
        # Points on the way to a singularity are not part of the likelihood set, so only proper maxima count there.
        proper_only = claims.status == "local" or self.reference.singularity is not None
        highest_allowed = claims.log_likelihood - SMOOTH_DEFICIT + ENDPOINT_TOLERANCE
        lowest_allowed = (
            claims.log_likelihood - (SMOOTH_DEFICIT if claims.is_smooth else MAX_DEFICIT) - ENDPOINT_TOLERANCE
        )
        offset = side * self._compute_offset(claims, name, endpoint)

        outer_optima = self._maximise_profile(claims, name, endpoint + offset, offset)
        excluded_optima = [
            optimum
            for optimum in self.reference.optima
            if side * (optimum.values[name] - endpoint - offset) > 0 and not self._is_copy(optimum, claims, name)
        ]
        outer = select_best(outer_optima + excluded_optima, proper_only=proper_only)
        if outer and outer.log_likelihood > highest_allowed:
            return Verdict(Outcome.WRONG, "interval too short", describe_optimum(outer))
        if any(optimum.log_likelihood >= lowest_allowed for optimum in outer_optima):
            return Verdict(Outcome.RIGHT)

        inner_optima = self._maximise_profile(claims, name, endpoint - offset, offset)
        inner = max(inner_optima, key=lambda optimum: optimum.log_likelihood)
        if inner.log_likelihood >= lowest_allowed:
            return Verdict(Outcome.RIGHT)
        # A low value may be the reference's failure, unless every start converged to the same proper maximum.
        if all(
            each.is_proper and each.log_likelihood > inner.log_likelihood - MAXIMUM_TOLERANCE for each in inner_optima
        ):
            return Verdict(Outcome.WRONG, "interval too long", describe_optimum(inner))
        return Verdict(Outcome.UNVERIFIED, "threshold not reached", describe_optimum(inner))

    def _compute_offset(self, claims: Claims, name: str, endpoint: float) -> float:
        """Return a small distance from `endpoint` that stays inside the range of `name`."""
        references = [claims.estimate[name], *claims.intervals[name], *self.reference.family.ranges[name]]
        distances = np.abs(np.array(references) - endpoint)
        distances = distances[np.isfinite(distances) & (distances > 1e-9 * abs(endpoint))]
        return ENDPOINT_OFFSET * (distances.min() if distances.size else abs(endpoint))

    def _maximise_profile(self, claims: Claims, name: str, value: float, offset: float) -> list[Optimum]:
        for cached_name, cached_value, optima in self.profile_cache:
            if cached_name == name and abs(cached_value - value) < abs(offset) / 2:
                return optima
        optima = self.reference.maximise_profile(name, value, claims.estimate)
        self.profile_cache.append((name, value, optima))
        return optima

    def _is_copy(self, optimum: Optimum, claims: Claims, name: str) -> bool:
        """Test whether `optimum` is the estimate under another label, or in another period."""
        family, x = self.reference.family, self.reference.x
        if (family.distribution.name, name) in PERIODIC_PARAMETERS:
            return True
        first, second = (family.compute_log_densities(x, values) for values in (optimum.values, claims.estimate))
        return optimum.is_proper and np.allclose(first, second, atol=MAXIMUM_TOLERANCE)


def judge_equivariance(claims_by_unit: dict[float, Claims]) -> Verdict:
    """Judge whether the fits in different units have the same status and the same unbounded endpoints."""
    answered = {unit: claims for unit, claims in claims_by_unit.items() if claims.status != "not_converged"}
    statuses = {unit: claims.status for unit, claims in answered.items()}
    if len(set(statuses.values())) > 1:
        return Verdict(Outcome.WRONG, "status depends on the unit", str(statuses))
    for name in {name for claims in answered.values() for name in claims.intervals}:
        intervals = {unit: claims.intervals[name] for unit, claims in answered.items() if name in claims.intervals}
        endpoints = np.array(list(intervals.values()))
        if np.any(np.isinf(endpoints).any(axis=0) & np.isfinite(endpoints).any(axis=0)):
            return Verdict(Outcome.WRONG, "boundedness of an interval depends on the unit", f"{name}: {intervals}")
    return Verdict(Outcome.RIGHT if len(answered) == len(claims_by_unit) else Outcome.FLAGGED)
