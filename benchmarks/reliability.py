"""Count right, flagged and silently wrong fits of SciPy's families: `python -m benchmarks.reliability`.

Every real parameter is free, `loc` and `scale` included. Integer parameters are fixed at their true values. Each wrong
result is printed with the options that reproduce it; its numbers are converted to the unit 1.
"""

import argparse
import signal
import sys
import time
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete  # SciPy has no public list of valid shapes

import mlecourse as mle
from benchmarks.reference_search import Array, Family, ReferenceSearch, format_values
from benchmarks.reliability_judge import Claims, EndpointJudge, Outcome, Verdict, judge_equivariance, judge_maximum

UNITS = (1.0, 1e-6, 1e6)
SIZES = (15, 200)
TIMEOUT_SECONDS = 5.0
TRUE_LOCATION, TRUE_SCALE = 3.0, 2.0
EXCLUDED_FAMILIES = {
    "only integer or vector parameters": "hypergeom nhypergeom poisson_binom randint",
    "too slow": "dpareto_lognorm gausshyper genhyperbolic geninvgauss irwinhall ksone kstwo levy_stable "
    "nchypergeom_fisher nchypergeom_wallenius nct norminvgauss skellam studentized_range tukeylambda",
    "another name for loguniform": "reciprocal",
}
TRUE_SHAPES = dict(reversed(distcont + distdiscrete))  # the first example of each family
FAMILY_NAMES = sorted(set(TRUE_SHAPES) - set(" ".join(EXCLUDED_FAMILIES.values()).split()))


@dataclass(frozen=True)
class Result:
    subject: str  # "maximum", "endpoint" or "equivariance"
    description: str
    verdict: Verdict


def make_family(name: str) -> Family:
    distribution = getattr(stats, name)
    ranges, fixed, true_values = {}, {}, {}
    for shape, value in zip(distribution._shape_info(), TRUE_SHAPES[name], strict=True):
        if shape.integrality and name != "nbinom":  # nbinom accepts any positive n
            fixed[shape.name] = value
        else:
            ranges[shape.name] = (float(shape.endpoints[0]), float(shape.endpoints[1]))
            true_values[shape.name] = float(value)
    if isinstance(distribution, stats.rv_continuous):
        ranges["loc"], true_values["loc"] = (-np.inf, np.inf), TRUE_LOCATION
        if name != "vonmises":  # an angle has no unit, and with a free scale this density does not integrate to 1
            ranges["scale"], true_values["scale"] = (0.0, np.inf), TRUE_SCALE
    return Family(distribution, ranges, fixed, true_values)


def generate_case(name: str, size: int, seed: int) -> tuple[Family, Array, np.random.Generator]:
    """Draw a sample that depends on these arguments alone, not on which other cases run."""
    family = make_family(name)
    rng = np.random.default_rng([seed, size, zlib.crc32(name.encode())])
    x = family.distribution.rvs(**family.true_values, **family.fixed, size=size, random_state=rng)
    return family, x.astype(float), rng


def collect_claims(family: Family, x: Array, unit: float) -> Claims:
    """Fit `x * unit`, and convert the results back to the unit of `x`."""
    factors = {name: 1.0 if name in family.shape_names else unit for name in family.ranges}
    log_jacobian = len(x) * np.log(unit)
    fit = mle.fit(mle.from_scipy(family.distribution, list(family.ranges), **family.fixed), x * unit)
    intervals, warned_intervals = {}, set()
    for name in family.ranges if np.isfinite(fit.log_likelihood) and fit.status != "not_converged" else ():
        with warnings.catch_warnings(record=True) as recorded_warnings:
            warnings.simplefilter("always")
            low, high = fit.interval(name)
        intervals[name] = (low / factors[name], high / factors[name])
        if recorded_warnings or fit.status == "no_mle":
            warned_intervals.add(name)
    return Claims(
        status=str(fit.status),
        is_smooth=bool(np.isfinite(list(fit.standard_error.values())).all()),
        estimate={name: value / factors[name] for name, value in fit.estimate.items()},
        log_likelihood=fit.log_likelihood + log_jacobian,
        recomputed_log_likelihood=family.compute_log_densities(x * unit, fit.estimate).sum() + log_jacobian,
        intervals=intervals,
        warned_intervals=frozenset(warned_intervals),
    )


@contextmanager
def limit_cpu_time(timeout_seconds: float) -> Iterator[None]:
    def raise_timeout(*_: object) -> None:
        raise TimeoutError(f"The fit and its intervals took more than {timeout_seconds:g} s of CPU.")

    previous_handler = signal.signal(signal.SIGPROF, raise_timeout)
    signal.setitimer(signal.ITIMER_PROF, timeout_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)


def run_case(name: str, size: int, seed: int, timeout_seconds: float = TIMEOUT_SECONDS) -> Iterator[Result]:
    """Judge the fits to one sample in each unit. By equivariance, one reference search serves them all."""
    family, x, rng = generate_case(name, size, seed)
    reference = ReferenceSearch(family, x, rng)
    endpoint_judge = EndpointJudge(reference)
    claims_by_unit = {}
    for unit in UNITS if "scale" in family.ranges else UNITS[:1]:
        try:
            with limit_cpu_time(timeout_seconds):
                claims = claims_by_unit[unit] = collect_claims(family, x, unit)
        except Exception as error:  # an error or a timeout is not silent, and must not end the run
            yield Result("maximum", f"unit {unit:g}", Verdict(Outcome.FLAGGED, type(error).__name__, str(error)))
            continue
        description = f"unit {unit:g}, {claims.status}, {claims.log_likelihood:.4f} at {format_values(claims.estimate)}"
        verdict = judge_maximum(claims, reference)
        yield Result("maximum", description, verdict)
        # A wrong log-likelihood gives a wrong threshold, and one fault would then count at every endpoint.
        if verdict.outcome != Outcome.WRONG or verdict.cause.startswith("unbounded"):
            for label, endpoint_verdict in endpoint_judge.judge_endpoints(claims):
                yield Result("endpoint", f"{description}, {label}", endpoint_verdict)
    if len(claims_by_unit) > 1:
        yield Result("equivariance", "all units", judge_equivariance(claims_by_unit))


def print_counts(results: list[Result]) -> None:
    counts = Counter((result.subject, result.verdict.outcome) for result in results)
    print("\n| Result | Right | Flagged | Unverified | Silently wrong |\n| --- | --- | --- | --- | --- |")
    for subject in ("maximum", "endpoint", "equivariance"):
        print(f"| {subject} | {' | '.join(str(counts[subject, outcome]) for outcome in Outcome)} |")
    print()
    causes = Counter((result.verdict.outcome, result.verdict.cause) for result in results if result.verdict.cause)
    for (outcome, cause), count in sorted(causes.items()):
        print(f"{count:5} {outcome}: {cause}")
    for reason, names in EXCLUDED_FAMILIES.items():
        print(f"Excluded ({reason}): {names}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=np.random.default_rng().integers(10**6))
    parser.add_argument("--families", nargs="+", choices=FAMILY_NAMES, default=FAMILY_NAMES, metavar="NAME")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--timeout", type=float, default=TIMEOUT_SECONDS, help="CPU seconds for one fit with intervals")
    parser.add_argument(
        "--verbose", action="store_true", help="also print flagged and unverified results, and CPU times"
    )
    arguments = parser.parse_args()

    warnings.simplefilter("ignore")
    results = []
    for name in arguments.families:
        for size in arguments.sizes:
            options, start_time = f"--seed {arguments.seed} --families {name} --sizes {size}", time.process_time()
            for result in run_case(name, size, arguments.seed, arguments.timeout):
                results.append(result)
                verdict = result.verdict
                if verdict.outcome == Outcome.WRONG or (arguments.verbose and verdict.outcome != Outcome.RIGHT):
                    print(f"{verdict.outcome} [{options}] {verdict.cause}: {result.description}; {verdict.detail}")
            if arguments.verbose:
                print(f"time [{options}] {time.process_time() - start_time:.1f} s")
            sys.stdout.flush()
    print_counts(results)
    print(f"Seed {arguments.seed}, {len(arguments.families)} families, {time.process_time():.0f} s of CPU")
    return int(any(result.verdict.outcome == Outcome.WRONG for result in results))


if __name__ == "__main__":
    sys.exit(main())
