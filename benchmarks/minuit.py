"""A user's log-density, profile intervals and single fits, beside iminuit."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from iminuit import Minuit

import mlecourse as mle
from benchmarks.timing import check_agreement, report_comparison, time_call

PEER_SAMPLE_COUNT = 200  # iminuit fits this many of the samples, and its time is scaled up
POSITIVE = {"shape": (0, np.inf), "scale": (0, np.inf)}


def compute_log_logistic_log_density(x: Any, shape: Any, scale: Any) -> Any:
    z = np.log(x / scale)
    return np.log(shape / scale) + (shape - 1) * z - 2 * np.log1p(np.exp(shape * z))


def compute_weibull_log_density(x: Any, shape: Any, scale: Any) -> Any:
    z = np.log(x / scale)
    return np.log(shape / scale) + (shape - 1) * z - np.exp(shape * z)


def _run_migrad(log_density: Callable[..., Any], x: np.ndarray) -> Minuit:
    minuit = Minuit(lambda shape, scale: -log_density(x, shape, scale).sum(), shape=1.5, scale=x.mean())
    minuit.errordef, minuit.limits = Minuit.LIKELIHOOD, [(1e-9, None)] * 2
    return minuit.migrad()


def _compare_custom_density(n: int, target: float, rng: np.random.Generator) -> None:
    shape, scale = rng.uniform(2, 5, 2)
    model, seed = mle.from_log_density(compute_log_logistic_log_density, POSITIVE, (0, np.inf)), rng.integers(2**32)

    def draw_samples() -> np.ndarray:
        return scale * np.exp(np.random.default_rng(seed).logistic(size=(10_000, n)) / shape)

    draw_seconds, samples = time_call(draw_samples)
    our_seconds, ours = time_call(lambda: mle.fit_many(model, draw_samples()).estimate["shape"])
    loop_seconds, theirs = time_call(
        lambda: [_run_migrad(compute_log_logistic_log_density, x).values[0] for x in samples[:PEER_SAMPLE_COUNT]]
    )
    check_agreement("log-logistic", ours[:PEER_SAMPLE_COUNT], theirs, 5e-3)
    report_comparison(
        f"Draw and fit 10,000 samples, custom density, n = {n}",
        "iminuit loop",
        our_seconds,
        draw_seconds + loop_seconds * 10_000 / PEER_SAMPLE_COUNT,
        target,
    )


def _compare_profile_intervals(rng: np.random.Generator) -> None:
    samples = rng.uniform(1, 5) * rng.weibull(rng.uniform(0.8, 4), (1000, 50))

    def compute_intervals() -> np.ndarray:
        fits = mle.fit_many(mle.Weibull(), samples)
        return np.column_stack([*fits.interval("shape"), *fits.interval("scale")])

    def run_minos(x: np.ndarray) -> list[float]:
        found = _run_migrad(compute_weibull_log_density, x).minos(cl=0.95)
        return [found.values[k] + end for k in POSITIVE for end in (found.merrors[k].lower, found.merrors[k].upper)]

    (our_seconds, ends), (loop_seconds, theirs) = (
        time_call(compute_intervals),
        time_call(lambda: [run_minos(x) for x in samples[:PEER_SAMPLE_COUNT]]),
    )
    check_agreement("MINOS", ends[:PEER_SAMPLE_COUNT], theirs, 5e-3)
    report_comparison(
        "Both profile intervals for 1,000 Weibull samples, n = 50",
        "MINOS loop",
        our_seconds,
        loop_seconds * 1000 / PEER_SAMPLE_COUNT,
        10,
    )


def _compare_single_fit(n: int, target: float, rng: np.random.Generator) -> None:
    samples = rng.uniform(1, 5) * rng.weibull(rng.uniform(0.8, 4), (max(1, 5000 // n), n))
    our_seconds, ours = time_call(lambda: [list(mle.fit(mle.Weibull(), x).standard_error.values()) for x in samples])
    peer_seconds, theirs = time_call(
        lambda: [list(_run_migrad(compute_weibull_log_density, x).hesse().errors) for x in samples]
    )
    check_agreement("standard errors", np.divide(ours, theirs), 1, 1e-2)
    report_comparison(
        f"One Weibull fit with standard errors, n = {n:,}",
        "iminuit",
        our_seconds / len(samples),
        peer_seconds / len(samples),
        target,
    )


def run_benchmarks(rng: np.random.Generator) -> None:
    _compare_custom_density(30, 15, rng)
    _compare_custom_density(200, 5, rng)
    _compare_profile_intervals(rng)
    _compare_single_fit(100, 1, rng)
    _compare_single_fit(1_000_000, 10, rng)
