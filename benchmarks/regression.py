"""Poisson, logistic and censored Weibull regression, beside statsmodels and lifelines.

Every timed call builds its model from the covariates, and returns the estimates and their standard errors.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from lifelines import WeibullAFTFitter
from scipy import special

import mlecourse as mle
from benchmarks.timing import check_agreement, is_agreement, report_comparison, time_call

FAMILIES = {"Poisson": (sm.Poisson, sm.families.Poisson), "logistic": (sm.Logit, sm.families.Binomial)}


def draw_covariates(n: int, column_count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Return correlated covariates, and a linear predictor whose spread does not grow with `column_count`."""
    matrix = rng.normal(size=(n, column_count)) + rng.uniform(0, 0.5) * rng.normal(size=(n, 1))
    predictor = rng.uniform(0, 1) + matrix @ rng.uniform(-1, 1, column_count) / np.sqrt(column_count)
    return pd.DataFrame(matrix).add_prefix("x"), predictor


def draw_responses(family: str, predictor: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.poisson(np.exp(predictor)) if family == "Poisson" else rng.binomial(1, special.expit(predictor))


def build_model(family: str, covariates: pd.DataFrame) -> mle.Model:
    return mle.Regression(mle.Poisson(), rate=covariates) if family == "Poisson" else mle.LogisticRegression(covariates)


def _stack_results(fit: mle.Fit) -> np.ndarray:
    return np.array([list(fit.estimate.values()), list(fit.standard_error.values())])


def _time_fastest_route(family: str, design: Any, samples: Any, expected: np.ndarray) -> tuple[float, str]:
    """Return the seconds and name of the fastest statsmodels route whose results for `samples` match `expected`."""
    discrete_model, glm_family = FAMILIES[family]

    def fit_discrete(y: np.ndarray, method: str) -> Any:
        return discrete_model(y, design, hasconst=True, check_rank=False).fit(method=method, disp=False)

    def fit_glm(y: np.ndarray, method: str) -> Any:
        return sm.GLM(y, design, glm_family(), hasconst=True).fit(method=method, max_start_irls=0, disp=False)

    routes = {
        **{f"`{discrete_model.__name__}`, {m}": partial(fit_discrete, method=m) for m in ("newton", "bfgs", "lbfgs")},
        **{f"`GLM`, {m}": partial(fit_glm, method=m) for m in ("irls", "newton", "lbfgs")},
    }
    timings = []
    for name, route in routes.items():
        seconds, results = time_call(lambda route=route: [[fit.params, fit.bse] for fit in map(route, samples)])
        if is_agreement(expected, results, 1e-3):
            timings.append((seconds, name))
    if not timings:
        raise AssertionError(f"{family} regression: no statsmodels route agrees to 0.001")
    return min(timings)


def _compare_poisson_batch(rng: np.random.Generator) -> None:
    sample_count, peer_sample_count = 500, 100
    covariates, predictor = draw_covariates(100, 3, rng)
    samples = draw_responses("Poisson", np.tile(predictor, (sample_count, 1)), rng)
    our_seconds, ours = time_call(lambda: _stack_results(mle.fit_many(build_model("Poisson", covariates), samples)))
    design, expected = sm.add_constant(covariates.to_numpy()), np.moveaxis(ours, -1, 0)[:peer_sample_count]
    loop_seconds, route = _time_fastest_route("Poisson", design, samples[:peer_sample_count], expected)
    peer_seconds = loop_seconds * sample_count / peer_sample_count
    report_comparison("500 Poisson regressions, n = 100", f"statsmodels loop ({route})", our_seconds, peer_seconds, 15)


def _compare_large_regression(family: str, rng: np.random.Generator) -> None:
    covariates, predictor = draw_covariates(100_000, 10, rng)
    y = draw_responses(family, predictor, rng)
    our_seconds, ours = time_call(lambda: _stack_results(mle.fit(build_model(family, covariates), y)))
    peer_seconds, route = _time_fastest_route(family, sm.add_constant(covariates.to_numpy()), [y], ours[None])
    work = f"One {family} regression, n = 100,000, 10 covariates"
    report_comparison(work, f"statsmodels ({route})", our_seconds, peer_seconds, 2)


def _compare_censored_weibull(n: int, target: float, rng: np.random.Generator) -> None:
    covariates, predictor = draw_covariates(n, 3, rng)
    lifetimes = np.exp(predictor) * rng.weibull(rng.uniform(0.8, 3), n)
    censoring_times = rng.exponential(rng.uniform(2, 5) * np.median(lifetimes), n)
    times, censored = np.minimum(lifetimes, censoring_times), lifetimes > censoring_times
    table = covariates.assign(time=times, observed=~censored)

    def fit_ours() -> np.ndarray:
        fit = mle.fit(mle.Regression(mle.Weibull(), scale=covariates), times, censored=censored)
        names = [f"scale_{column}" for column in [*covariates, "intercept"]]
        shape, shape_error = fit.estimate["shape"], fit.standard_error["shape"]  # lifelines reports log(shape)
        return np.array(
            [*([fit.estimate[k], fit.standard_error[k]] for k in names), [np.log(shape), shape_error / shape]]
        )

    def fit_lifelines() -> np.ndarray:
        fitter = WeibullAFTFitter().fit(table, "time", "observed")
        return np.column_stack([fitter.params_, fitter.standard_errors_])

    (our_seconds, ours), (peer_seconds, theirs) = time_call(fit_ours), time_call(fit_lifelines)
    check_agreement("censored Weibull regression", ours, theirs, 5e-3)
    report_comparison(f"Censored Weibull regression, n = {n:,}", "lifelines", our_seconds, peer_seconds, target)


def run_benchmarks(rng: np.random.Generator) -> None:
    _compare_poisson_batch(rng)
    for family in FAMILIES:
        _compare_large_regression(family, rng)
    _compare_censored_weibull(100, 20, rng)
    _compare_censored_weibull(100_000, 5, rng)
