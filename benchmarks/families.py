"""10,000 fits of a built-in family, beside SciPy, the random numbers alone, and a compiled JAX solver."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy import special
from scipy import stats

import mlecourse as mle
from benchmarks.timing import check_agreement, report_comparison, time_call

jax.config.update("jax_enable_x64", True)

REPLICATES = 10_000
PEER_SAMPLE_COUNT = 100  # SciPy fits this many of the samples, and its time is scaled up

SCIPY = {
    "Gamma": lambda x: stats.gamma.fit(x, floc=0)[::2],
    "Beta": lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2],
    "Weibull": lambda x: stats.weibull_min.fit(x, floc=0)[::2],
    "Cauchy": stats.cauchy.fit,
}
SCIPY_TARGETS = {"Gamma": (15, 5), "Beta": (15, 5), "Weibull": (1000, 250), "Cauchy": (1000, 250)}


def _build_jax_objective(family: str, x: Any) -> tuple[Callable[[Any], Any], Any]:
    """The mean log-likelihood in unbounded coordinates, on sufficient statistics where they exist, and a start."""
    if family == "Cauchy":
        low, middle, high = jnp.quantile(x, jnp.array([0.25, 0.5, 0.75]))
        start = jnp.array([middle, jnp.log((high - low) / 2)])
        return lambda u: -u[1] - jnp.log1p(((x - u[0]) * jnp.exp(-u[1])) ** 2).mean(), start
    logs, mean, variance = jnp.log(x), x.mean(), x.var()
    mean_log = logs.mean()
    if family == "Weibull":
        shape = jnp.pi / jnp.sqrt(6) / logs.std()
        start = jnp.array([jnp.log(shape), mean_log + np.euler_gamma / shape])
        return lambda u: u[0] + jnp.exp(u[0]) * (mean_log - u[1]) - jnp.exp(jnp.exp(u[0]) * (logs - u[1])).mean(), start
    if family == "Gamma":
        start = jnp.log(jnp.array([mean**2 / variance, variance / mean]))
        return (
            lambda u: jnp.exp(u[0]) * (mean_log - u[1]) - mean * jnp.exp(-u[1]) - special.gammaln(jnp.exp(u[0])),
            start,
        )
    both = jnp.array([mean_log, jnp.log1p(-x).mean()])
    start = jnp.log(jnp.array([mean, 1 - mean]) * (mean * (1 - mean) / variance - 1))
    return lambda u: jnp.exp(u) @ both + special.gammaln(jnp.exp(u).sum()) - special.gammaln(jnp.exp(u)).sum(), start


def _compile_jax_solver(family: str) -> Callable[[Any], Any]:
    """Six plain Newton steps, with no safeguard, validation or verdict."""

    def fit_sample(x: Any) -> Any:
        objective, start = _build_jax_objective(family, x)

        def take_newton_step(_: int, u: Any) -> Any:
            (g0, g1), ((a, b), (_, d)) = jax.grad(objective)(u), jax.hessian(objective)(u)
            return u - jnp.array([d * g0 - b * g1, a * g1 - b * g0]) / (a * d - b * b)

        u = jax.lax.fori_loop(0, 6, take_newton_step, start)
        return jnp.array([u[0], jnp.exp(u[1])]) if family == "Cauchy" else jnp.exp(u)

    return jax.jit(jax.vmap(fit_sample))


def _compute_estimates(model: mle.Model, samples: np.ndarray) -> np.ndarray:
    return np.column_stack(list(mle.fit_many(model, samples).estimate.values()))


def _compare_family(family: str, n: int, target: float, rng: np.random.Generator) -> None:
    model = getattr(mle, family)()
    at, seed = dict(zip(model.parameters, rng.uniform(0.8, 5, 2), strict=True)), rng.integers(2**32)
    draw_seconds, samples = time_call(lambda: model.sample(at, (REPLICATES, n), seed))
    our_seconds, ours = time_call(lambda: _compute_estimates(model, model.sample(at, (REPLICATES, n), seed)))
    loop_seconds, theirs = time_call(lambda: [SCIPY[family](x) for x in samples[:PEER_SAMPLE_COUNT]])
    check_agreement(family, ours[:PEER_SAMPLE_COUNT], theirs, 1e-3)
    work = f"Draw and fit 10,000 {family} samples, n = {n}"
    report_comparison(
        work, "`scipy.stats` loop", our_seconds, draw_seconds + loop_seconds * REPLICATES / PEER_SAMPLE_COUNT, target
    )
    report_comparison(work, "drawing alone", our_seconds, draw_seconds, 1 / (5 if n == 30 else 3.5))

    solver, on_device = _compile_jax_solver(family), jnp.asarray(samples)
    peer_seconds, theirs = time_call(lambda: np.asarray(solver(on_device)))
    check_agreement(f"{family} in JAX", ours, theirs, 1e-6, min_fraction=0.95)
    report_comparison(
        f"Fit 10,000 {family} samples, n = {n}",
        "JAX",
        time_call(lambda: _compute_estimates(model, samples))[0],
        peer_seconds,
        2,
    )


def run_benchmarks(rng: np.random.Generator) -> None:
    for family, targets in SCIPY_TARGETS.items():
        for n, target in zip((30, 200), targets, strict=True):
            _compare_family(family, n, target, rng)
