"""What an interval, the sandwich or censoring costs, relative to our own plain fit. Other code checks each answer."""

from collections.abc import Callable
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats

import mlecourse as mle
from benchmarks.minuit import POSITIVE, compute_log_logistic_log_density
from benchmarks.regression import FAMILIES, build_model, draw_covariates, draw_responses
from benchmarks.timing import check_agreement, report_comparison, time_call


def _compare_wide_regression(family: str, rng: np.random.Generator) -> None:
    """The times of the interval and the sandwich include a new fit, so that nothing is cached."""
    covariates, predictor = draw_covariates(2000, 200, rng)
    y, index = draw_responses(family, predictor, rng), rng.integers(1, 201)
    model, design = build_model(family, covariates), sm.add_constant(covariates.to_numpy())
    fit_seconds, _ = time_call(lambda: mle.fit(model, y).standard_error)
    profile_seconds, interval = time_call(lambda: mle.fit(model, y).interval(model.parameters[index]))
    sandwich_seconds, covariance = time_call(lambda: mle.fit(model, y).covariance("sandwich"))

    glm_family = FAMILIES[family][1]()
    reference = sm.GLM(y, design, glm_family).fit(cov_type="HC0")
    deviances = [
        sm.GLM(y, np.delete(design, index, axis=1), glm_family, offset=bound * design[:, index]).fit().deviance
        for bound in interval
    ]
    check_agreement("profile interval", np.subtract(deviances, reference.deviance), stats.chi2.ppf(0.95, 1), 1e-4)
    check_agreement("profile bounds' sides", np.sign(np.subtract(interval, reference.params[index])), [-1, 1], 0)
    check_agreement("sandwich", np.sqrt(np.diag(covariance)) / reference.bse, 1, 1e-4)
    for work, seconds in ("a profile interval", profile_seconds), ("the sandwich", sandwich_seconds):
        label = f"Fit and {work}, {family} regression, n = 2,000, 200 covariates"
        report_comparison(label, "our fit alone", seconds, fit_seconds, 1 / 10)


def compute_lognormal_log_density(x: Any, shape: Any, scale: Any) -> Any:
    return -np.log(x * shape * np.sqrt(2 * np.pi)) - np.log(x / scale) ** 2 / (2 * shape**2)


def _compare_censored_density(
    name: str, log_density: Callable[..., Any], distribution: Any, shape: float, n: int, rng: np.random.Generator
) -> None:
    """`distribution` is the same family in SciPy, whose survival function gives the reference estimate."""
    scale = np.exp(rng.uniform(0, 5))
    lifetimes = distribution.rvs(shape, scale=scale, size=n, random_state=rng)
    censoring_times = distribution.ppf(np.sqrt(rng.random(n)), shape, scale=scale)  # censors a third on average
    times, censored = np.minimum(lifetimes, censoring_times), lifetimes > censoring_times
    model = mle.from_log_density(log_density, POSITIVE, (0, np.inf))

    def fit_sample(data: np.ndarray, **options: Any) -> tuple[dict[str, float], dict[str, float]]:
        fit = mle.fit(model, data, **options)
        return fit.estimate, fit.standard_error

    def compute_loss(log_parameters: np.ndarray) -> float:
        s, c = np.exp(log_parameters)
        return (
            -distribution.logpdf(times[~censored], s, 0, c).sum() - distribution.logsf(times[censored], s, 0, c).sum()
        )

    censored_seconds, (estimate, errors) = time_call(lambda: fit_sample(times, censored=censored))
    plain_seconds, _ = time_call(lambda: fit_sample(lifetimes))
    reference = optimize.minimize(compute_loss, np.log([shape, scale]), method="Nelder-Mead", tol=1e-9)
    differences = (np.exp(reference.x) - list(estimate.values())) / list(errors.values())
    check_agreement(f"censored {name}, in standard errors", differences, 0, 1e-2)
    work = f"Censored custom {name} with no `log_survival`, n = {n:,}"
    report_comparison(work, "our fit uncensored", censored_seconds, plain_seconds, 1 / 4)


def run_benchmarks(rng: np.random.Generator) -> None:
    for family in FAMILIES:
        _compare_wide_regression(family, rng)
    for n in 100, 2000:
        for name, log_density, distribution, shape_range in [
            ("log-logistic", compute_log_logistic_log_density, stats.fisk, (1.5, 5)),
            ("lognormal", compute_lognormal_log_density, stats.lognorm, (0.4, 1.5)),
            ("narrow lognormal", compute_lognormal_log_density, stats.lognorm, (0.005, 0.03)),
        ]:
            _compare_censored_density(name, log_density, distribution, rng.uniform(*shape_range), n, rng)
