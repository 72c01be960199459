"""The parts of the exploration that apply to some likelihoods only."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import mlecourse as mle
from mlecourse.optimisation import strategy
from tests.examples import POSITIVE, REAL, ignore_fit_warnings, make_custom_copy, to_vector

pytestmark = ignore_fit_warnings


def fit_scipy_family(name, x):
    family = getattr(stats, name)
    return mle.fit(mle.from_scipy(family, [*family.shapes.split(", "), "loc", "scale"]), x)


def compute_narrow_peak_log_density(x, mu):
    return np.logaddexp(np.log(0.8) + stats.norm.logpdf(x, mu), np.log(0.2) + stats.norm.logpdf(x, mu, 0.05))


def compute_symmetric_log_density(x, a, b):
    return stats.norm.logpdf(x, a + b, np.exp(a * b / 10))


SWEPT_MODELS = {
    "gamma": (make_custom_copy(mle.Gamma()), lambda rng, size: rng.gamma(2, 1e3, size)),
    "weibull": (make_custom_copy(mle.Weibull()), lambda rng, size: 1e-4 * rng.weibull(0.7, size)),
    "lomax": (mle.from_scipy(stats.lomax, ["c", "scale"]), lambda rng, size: rng.pareto(2, size)),
    "threshold": (mle.from_scipy(stats.gamma, ["a", "loc"]), lambda rng, size: rng.gamma(30, size=size)),
    "narrow peak": (
        mle.from_log_density(compute_narrow_peak_log_density, {"mu": REAL}),
        lambda rng, size: rng.normal(size=size),
    ),
    "symmetric": (
        mle.from_log_density(compute_symmetric_log_density, {"a": REAL, "b": REAL}),
        lambda rng, size: rng.normal(6, 1.5, size),
    ),
}


@pytest.mark.parametrize("name", SWEPT_MODELS)
def test_concavity_shortcut_agrees_with_whole_exploration(name, monkeypatch):
    model, draw = SWEPT_MODELS[name]
    samples = draw(np.random.default_rng(0), (12, 40))
    actual = mle.fit_many(model, samples)
    monkeypatch.setattr(strategy, "MAX_SWEPT_PARAMETERS", 0)
    expected = mle.fit_many(model, samples)
    assert list(actual.status) == list(expected.status)
    assert_allclose(actual.log_likelihood, expected.log_likelihood, atol=1e-8)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize(("name", "n"), [("t", 200), ("invgamma", 200), ("lomax", 200), ("gennorm", 15)])
def test_singularity_that_needs_extreme_shape_gives_status_local(name, n, unit):
    x = getattr(stats, name).ppf((np.arange(n) + 0.5) / n, 1.8 if name == "gennorm" else 3)
    fit = fit_scipy_family(name, unit * x)
    assert fit.status == "local"
    assert "unbounded" in fit.reason
    assert np.isfinite(to_vector(fit.estimate)).all()


def test_student_t_with_at_least_one_degree_of_freedom_is_regular():
    model = mle.from_log_density(
        lambda x, df, loc, scale: stats.t.logpdf(x, df, loc, scale), {"df": (1, np.inf), "loc": REAL, "scale": POSITIVE}
    )
    assert mle.fit(model, stats.t.ppf((np.arange(50) + 0.5) / 50, 3)).status == "regular"


@pytest.mark.parametrize("seed", range(3))
def test_maximum_on_curved_support_boundary_is_reached(seed):
    """On the boundary loc + scale = min(x), the shape has a closed form, which leaves a search over the scale."""
    x = stats.pareto.rvs(2, size=150, random_state=seed)

    def compute_loss(log_scale):
        total = np.log1p((x - x.min()) / np.exp(log_scale)).sum()
        return -len(x) * (np.log(len(x) / total) - log_scale - 1) + total

    expected = -optimize.minimize_scalar(compute_loss, bounds=(-3, 3), options={"xatol": 1e-9}).fun
    assert fit_scipy_family("pareto", x).log_likelihood == pytest.approx(expected, abs=1e-6)


def test_limit_of_two_parameters_on_support_boundary_has_no_mle():
    x = 3 + stats.weibull_min.ppf((np.arange(30) + 0.5) / 30, 1.2)  # lighter tails than any Lomax law has
    fit = fit_scipy_family("lomax", x)
    assert fit.status == "no_mle"
    assert_allclose(to_vector(fit.estimate), [np.inf, x.min(), np.inf])


def test_ncf_density_is_not_evaluated_at_noncentrality_that_stalls_scipy():
    model = mle.from_scipy(stats.ncf, ["nc"], dfn=27, dfd=27)
    actual = model.log_density([2.0, 4e8], {"nc": [10.0, 1e10]})
    assert_allclose(actual, [stats.ncf.logpdf(2, 27, 27, 10), np.nan])
