"""A call of every public function and method, on inputs of size n. Each call includes the fit that it needs."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from inspect import getmembers, isfunction
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import mlecourse as mle
from benchmarks.minuit import POSITIVE, compute_log_logistic_log_density

type Cases = dict[str, Callable[[], Any]]

WEIBULL = mle.Weibull()
CUSTOM = mle.from_log_density(compute_log_logistic_log_density, POSITIVE, (0, np.inf))


def build_cases(n: int, seed: int) -> Cases:
    """Return the calls by label. The same `seed` gives the same true parameters at every `n`."""
    rng = np.random.default_rng(seed)
    at = dict(zip(POSITIVE, rng.uniform(1.5, 4, 2), strict=True))
    x = WEIBULL.sample(at, n, rng)
    return _build_fit_cases(x, rng) | _build_inference_cases(x, at) | _build_study_cases(x, at, seed)


def build_constant_cases(seed: int) -> Cases:
    """Return the calls whose input has no size."""
    at = dict(zip(POSITIVE, np.random.default_rng(seed).uniform(1.5, 4, 2), strict=True))
    loaders = [
        function
        for name, function in getmembers(mle.datasets, isfunction)
        if function.__module__ == mle.datasets.__name__ and not name.startswith("_")
    ]
    return {
        "fisher_information, custom density": partial(mle.fisher_information, CUSTOM, at),
        "cramer_rao_bound, custom density": partial(mle.cramer_rao_bound, CUSTOM, at, 50),
        "first_order_bias, custom density": partial(mle.first_order_bias, CUSTOM, at, 50),
        "audit, custom density": lambda: mle.audit(CUSTOM, at).broken,
        "all the datasets": lambda: [load() for load in loaders],
    }


def _compute_standard_errors(model: mle.Model, data: Any, **options: Any) -> Any:
    return mle.fit(model, data, **options).standard_error


def _build_fit_cases(x: np.ndarray, rng: np.random.Generator) -> Cases:
    n = len(x)
    covariates = {f"x{j}": rng.normal(size=n) for j in range(4)}
    censored, outcomes, counts = rng.random(n) < 0.2, rng.random(n) < 0.4, rng.negative_binomial(2, 0.2, n)
    logistic, intervals = mle.LogisticRegression(covariates), mle.IntervalCensored(0.8 * x, 1.3 * x)
    by_rate = mle.reparametrise(
        WEIBULL,
        {"shape": (0, np.inf), "rate": (0, np.inf)},
        lambda shape, rate: {"shape": shape, "scale": 1 / rate},
        lambda shape, scale: {"shape": shape, "rate": 1 / scale},
    )
    models = {
        **{name: (getattr(mle, name)(), x) for name in ("Normal", "Exponential", "Gamma", "Weibull", "Uniform")},
        **{name: (getattr(mle, name)(), counts) for name in ("Poisson", "NegativeBinomial")},
        "Bernoulli": (mle.Bernoulli(), outcomes),
        "Binomial": (mle.Binomial(10), rng.binomial(10, 0.3, n)),
        "Beta": (mle.Beta(), x / (1 + x)),
        "Laplace": (mle.Laplace(), x),
        "Cauchy": (mle.Cauchy(), rng.standard_cauchy(n)),
        "Cauchy(scale=1)": (mle.Cauchy(scale=1), rng.standard_cauchy(n)),
        "NormalMixture": (mle.NormalMixture(), rng.normal(size=n) + 4 * outcomes),
        "LinearRegression": (mle.LinearRegression(covariates), x),
        "LogisticRegression": (logistic, outcomes),
        "separated LogisticRegression": (logistic, covariates["x0"] > 0),
        "Poisson Regression": (mle.Regression(mle.Poisson(), rate=covariates), counts),
        "custom density (from_log_density)": (CUSTOM, x),
        "genextreme (from_scipy)": (mle.from_scipy(stats.genextreme, ["c", "loc", "scale"]), rng.gumbel(size=n)),
        "pareto (from_scipy)": (mle.from_scipy(stats.pareto, ["b", "scale"]), 1 + rng.pareto(2, n)),
        "Weibull by its rate (reparametrise)": (by_rate, x),
        "IntervalCensored Weibull": (WEIBULL, intervals),
    }

    def compute_autoregression_log_likelihood(rho: float, sigma: float) -> float:
        residuals = covariates["x0"][1:] - rho * covariates["x0"][:-1]
        return -(n - 1) * np.log(sigma) - residuals @ residuals / (2 * sigma**2)

    def fit_autoregression() -> Any:
        ranges, start = {"rho": (-1, 1), "sigma": (0, np.inf)}, {"rho": 0.5, "sigma": 2}
        return mle.maximise_likelihood(compute_autoregression_log_likelihood, ranges, start).standard_error

    return {
        **{f"fit {name}": partial(_compute_standard_errors, *pair) for name, pair in models.items()},
        "fit censored Gamma": partial(_compute_standard_errors, mle.Gamma(), x, censored=censored),
        "fit censored custom density": partial(_compute_standard_errors, CUSTOM, x, censored=censored),
        "fit truncated Weibull": partial(_compute_standard_errors, WEIBULL, x, truncation_bounds=(x / 3, np.inf)),
        "fit weighted Weibull": partial(_compute_standard_errors, WEIBULL, x, weights=counts),
        **{f"fit by {m}": partial(_compute_standard_errors, WEIBULL, x, method=m) for m in ("firth", "moments")},
        "fit_many, n / 10 samples of 10": lambda: mle.fit_many(WEIBULL, x.reshape(-1, 10)).standard_error,
        "maximise_likelihood, autoregression": fit_autoregression,
    }


def _build_inference_cases(x: np.ndarray, at: dict[str, float]) -> Cases:
    fit_weibull, null = partial(mle.fit, WEIBULL, x), {"shape": at["shape"]}

    def compute_median(shape: Any, scale: Any) -> Any:
        return scale * np.log(2) ** (1 / shape)

    def draw_plot(function: Callable[..., Any], *arguments: Any) -> Any:
        return function(fit_weibull(), *arguments, ax=Figure().subplots())

    return {
        **{f.__name__: partial(f, WEIBULL, x, at) for f in (mle.log_likelihood, mle.score, mle.observed_information)},
        "log_density": partial(WEIBULL.log_density, x, at),
        "summary": lambda: fit_weibull().summary(),
        **{f"{k} covariance": lambda k=k: fit_weibull().covariance(k) for k in ("observed", "expected", "sandwich")},
        **{
            f"{method} interval": lambda method=method: fit_weibull().interval("shape", method=method, rng=0)
            for method in ("profile", "wald", "score", "sandwich", "bootstrap")
        },
        "profile at 50 values": lambda: fit_weibull().profile("shape", at["shape"] * np.linspace(0.8, 1.2, 50)),
        "derived interval": lambda: fit_weibull().derived(compute_median).interval(),
        **{f"{m} test": lambda m=m: fit_weibull().test(null, m) for m in ("likelihood_ratio", "wald", "score")},
        "test of a nested fit": lambda: fit_weibull().test(mle.fit(mle.Weibull(**null), x)),
        "compare_fits": lambda: mle.compare_fits({"Weibull": fit_weibull(), "gamma": mle.fit(mle.Gamma(), x)}),
        **{
            f"corrected by {method}": lambda method=method: fit_weibull().corrected(method, rng=0)
            for method in ("cox_snell", "jackknife", "bootstrap")
        },
        "bootstrap, 199 resamples": lambda: fit_weibull().bootstrap(199, rng=0).estimate,
        "plot_log_likelihood": partial(draw_plot, mle.plot_log_likelihood),
        "plot_profile": partial(draw_plot, mle.plot_profile, "shape"),
        "plot_contour": partial(draw_plot, mle.plot_contour),
        "plot_fit": partial(draw_plot, mle.plot_fit),
    }


def _build_study_cases(x: np.ndarray, at: dict[str, float], seed: int) -> Cases:
    n = len(x)

    def summarise_study() -> Any:
        study = mle.simulate(WEIBULL, at, 30, n, rng=seed, intervals=["profile"])
        return [method("shape") for method in (study.bias, study.variance, study.mse, study.coverage)]

    def plot_study() -> Any:
        study = mle.simulate(mle.Exponential(), {"rate": 1}, 10, n, rng=seed)
        return study.distribution("rate"), mle.plot_sampling_distribution(study, "rate", ax=Figure().subplots())

    def draw_figure(ax: Any, scale: float, style: str, rng: np.random.Generator) -> str:
        ax.plot(np.sort(scale * x + rng.normal()), linestyle=style)
        return "The ordered sample."

    def show_explorer() -> None:
        with redirect_stdout(io.StringIO()):
            mle.explore(draw_figure, scale=mle.Slider([1, 2]), style=mle.Choice(["-", ":"]), rng=mle.NewSample())

    return {
        "sample, Weibull": partial(WEIBULL.sample, at, n, seed),
        "sample, custom density": partial(CUSTOM.sample, at, n, seed),
        "kl_divergence on n points": partial(mle.kl_divergence, CUSTOM, at, WEIBULL, {"shape": 1, "scale": x}),
        "simulate n samples of 30; bias, variance, mse, coverage": summarise_study,
        "simulate n samples of 10; distribution, plot_sampling_distribution": plot_study,
        "exact_study of n / 10 counts": partial(
            mle.exact_study, mle.Poisson(), {"rate": 2}, n // 10, intervals=["profile"]
        ),
        "explore a line of n points, with Slider, Choice and NewSample": show_explorer,
    }
