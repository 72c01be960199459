"""Logistic regression, mixtures and the bootstrap, each beside its usual tool."""

import numpy as np
from firthmodels import FirthLogisticRegression
from scipy import stats
from sklearn.mixture import GaussianMixture
from statsmodels.api import Logit, add_constant

import mlecourse as mle
from benchmarks.timing import check_agreement, report_comparison, time_call
from mlecourse.models.families.normal_mixture import WINDOWS


def _compare_logistic_batches(rng: np.random.Generator) -> None:
    covariates, peer_sample_count = rng.normal(size=(100, 2)), 200
    model, design = mle.LogisticRegression({"a": covariates[:, 0], "b": covariates[:, 1]}), add_constant(covariates)
    samples = model.sample(dict(zip(model.parameters, rng.uniform(-1.2, 1.2, 3), strict=True)), (2000, 100), rng)
    peers = {
        "mle": ("statsmodels `Logit` loop", 25, lambda y: Logit(y, design).fit(disp=False).params[1]),
        "firth": ("firthmodels loop", 15, lambda y: FirthLogisticRegression().fit(covariates, y).coef_[0]),
    }
    for method, (peer, target, slope) in peers.items():
        our_seconds, ours = time_call(lambda method=method: mle.fit_many(model, samples, method=method).estimate["a"])
        loop_seconds, theirs = time_call(lambda slope=slope: [slope(y) for y in samples[:peer_sample_count]])
        check_agreement(peer, ours[:peer_sample_count], theirs, 2e-3)
        report_comparison(
            f"2,000 logistic fits by `{method}`, n = 100",
            peer,
            our_seconds,
            loop_seconds * 2000 / peer_sample_count,
            target,
        )


def _fit_sklearn_mixture(x: np.ndarray) -> float:
    """scikit-learn's EM from the same starts, stopped at an increase of 10⁻⁹ per observation."""
    fits = []
    for low, high in np.quantile(x, WINDOWS, method="inverted_cdf"):
        inside = (x >= low) & (x <= high)
        parts = x[inside], x[~inside]
        mixture = GaussianMixture(
            2,
            covariance_type="spherical",
            tol=1e-9,
            max_iter=2000,
            reg_covar=1e-12,
            init_params="random_from_data",
            weights_init=[len(part) / len(x) for part in parts],
            means_init=[[part.mean()] for part in parts],
            precisions_init=[1 / part.var() for part in parts],
        )
        fits.append(mixture.fit(x[:, None]).lower_bound_ * len(x))
    return max(fits)


def _compare_mixtures(rng: np.random.Generator) -> None:
    at = {
        "weight": rng.uniform(0.3, 0.7),
        "mu1": 0,
        "sigma1": 1,
        "mu2": rng.uniform(3.5, 5),
        "sigma2": rng.uniform(0.7, 1.3),
    }
    samples, peer_sample_count = mle.NormalMixture().sample(at, (1000, 200), rng), 20
    our_seconds, ours = time_call(lambda: mle.fit_many(mle.NormalMixture(), samples).log_likelihood)
    loop_seconds, theirs = time_call(lambda: [_fit_sklearn_mixture(x) for x in samples[:peer_sample_count]])
    check_agreement("mixtures", ours[:peer_sample_count], theirs, 1e-6, min_fraction=0.9)
    report_comparison(
        "1,000 mixtures, n = 200", "scikit-learn loop", our_seconds, loop_seconds * 1000 / peer_sample_count, 25
    )


def _compare_bootstrap(rng: np.random.Generator) -> None:
    x, peer_sample_count = rng.uniform(1, 5) * rng.weibull(rng.uniform(0.8, 4), 50), 500
    our_seconds, ours = time_call(
        lambda: mle.fit(mle.Weibull(), x).interval("shape", method="bootstrap", resamples=9999, rng=0)
    )
    options = {"n_resamples": peer_sample_count, "method": "percentile", "rng": 0}
    peer_seconds, theirs = time_call(
        lambda: stats.bootstrap([x], lambda y: stats.weibull_min.fit(y, floc=0)[0], **options)
    )
    check_agreement("bootstrap", ours, theirs.confidence_interval, 0.06)  # 500 resamples leave this much noise
    report_comparison(
        "Weibull bootstrap, 9,999 resamples, n = 50",
        "`scipy.stats.bootstrap`",
        our_seconds,
        peer_seconds * 9999 / peer_sample_count,
        250,
    )


def run_benchmarks(rng: np.random.Generator) -> None:
    _compare_logistic_batches(rng)
    _compare_mixtures(rng)
    _compare_bootstrap(rng)
