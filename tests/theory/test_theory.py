"""Information, bounds, bias, divergence and the audit against known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle
from tests.examples import POSITIVE, REAL, make_custom_copy, to_vector

STANDARD = {"mu": 0, "sigma": 1}


def normal_with_mean(mean, ends=REAL):
    return mle.from_log_density(lambda x, t: stats.norm.logpdf(x, mean(t)), {"t": ends})


@pytest.mark.parametrize(("mu", "sigma"), [(0, 1), (1e6, 2), (3e-9, 1e-9), (-5, 1e9)])
def test_numerical_information_in_any_unit(mu, sigma):
    information = mle.fisher_information(make_custom_copy(mle.Normal()), {"mu": mu, "sigma": sigma})
    assert_allclose(information * sigma**2, [[1, 0], [0, 2]], atol=1e-7)


def test_information_with_heavy_tails_a_wide_lattice_and_a_fixed_parameter():
    information = mle.fisher_information(mle.from_scipy(stats.t, ["loc", "scale"], df=3), {"loc": 0, "scale": 1})
    assert_allclose(information, [[4 / 6, 0], [0, 1]], atol=1e-8)
    assert mle.fisher_information(make_custom_copy(mle.Poisson()), {"rate": 5e4}) == pytest.approx(2e-5, rel=1e-5)
    assert mle.fisher_information(mle.Gamma(scale=2), {"shape": 3})[0, 0] == pytest.approx(special.polygamma(1, 3))


def test_cramer_rao_bound_matches_closed_forms():
    at = {"shape": 2, "scale": 3}
    assert mle.cramer_rao_bound(mle.Gamma(), at, n=30)[0, 0] == pytest.approx(
        2 / 30 / (2 * special.polygamma(1, 2) - 1)
    )
    assert mle.cramer_rao_bound(mle.Gamma(), at, n=30, g=lambda shape, scale: shape * scale) == pytest.approx(18 / 30)
    assert mle.cramer_rao_bound(mle.Poisson(), {"rate": 1e-4}, n=1, g=lambda rate: np.log(rate)) == pytest.approx(1e4)


@pytest.mark.parametrize(
    ("model", "at", "condition"),
    [
        (mle.Uniform(), {"theta": 2}, "common support"),
        (make_custom_copy(mle.Uniform()), {"theta": 2e9}, "common support"),
        (mle.from_scipy(stats.pareto, ["b", "scale"]), {"b": 2, "scale": 3}, "common support"),
        (mle.from_log_density(lambda x, t: np.where(abs(x - t) < 0.5, 0, -np.inf), {"t": REAL}), {"t": 3}, "support"),
        (mle.from_log_density(lambda x, rate: -rate * x, {"rate": POSITIVE}, POSITIVE), {"rate": 1}, "normalising"),
        (mle.Bernoulli(), {"p": 1}, "interior"),
        (normal_with_mean(lambda t: t**3), {"t": 0}, "positive information"),
        (mle.from_log_density(lambda x, t: -((x - t) ** 2), {"t": REAL}), {"t": 0}, "integrates to 1.772"),
    ],
)
def test_cramer_rao_bound_rejects_broken_condition(model, at, condition):
    with pytest.raises(ValueError, match=condition):
        mle.cramer_rao_bound(model, at, n=10)


def test_first_order_bias_matches_closed_forms():
    shape = mle.first_order_bias(mle.Weibull(), {"shape": 2, "scale": 5}, n=10)["shape"]
    zeta = special.zeta(3)
    assert shape == pytest.approx(2 * 18 * (np.pi**2 - 2 * zeta) / np.pi**4 / 10)
    assert mle.first_order_bias(mle.Normal(mu=0), {"sigma": 2}, n=10)["sigma"] == pytest.approx(-2 / 40)
    # In a two-arm trial each arm's log-odds has bias (p − ½) / (m p (1 − p)).
    arms = mle.LogisticRegression({"vaccine": [0, 1]}, trials=50)
    bias = to_vector(mle.first_order_bias(arms, {"intercept": np.log(1 / 3), "vaccine": np.log(9)}))
    assert_allclose(bias, np.array([-1, 2]) * 0.25 / (50 * 0.1875))
    with pytest.raises(ValueError, match="smoothness"):
        mle.first_order_bias(mle.Laplace(), {"loc": 0, "scale": 1}, n=10)


def test_kl_divergence_matches_closed_forms():
    mu, sigma = np.meshgrid([-2, 0, 3], [0.5, 4])
    closed = np.log(sigma) + (1 + mu**2) / (2 * sigma**2) - 0.5
    assert_allclose(
        mle.kl_divergence(mle.Normal(), STANDARD, mle.Normal(), {"mu": mu, "sigma": sigma}), closed, rtol=1e-10
    )
    to_laplace = mle.kl_divergence(mle.Normal(), STANDARD, mle.Laplace(), {"loc": 1, "scale": 1})
    assert to_laplace == pytest.approx(np.log(2) + stats.foldnorm.mean(1) - stats.norm.entropy(), rel=1e-9)
    assert_allclose(
        mle.kl_divergence(mle.Uniform(), {"theta": 1}, mle.Uniform(), {"theta": [0.9, 2]}), [np.inf, np.log(2)]
    )
    assert_allclose(mle.kl_divergence(mle.Bernoulli(), {"p": 1}, mle.Bernoulli(), {"p": [0, 0.5]}), [np.inf, np.log(2)])
    assert mle.kl_divergence(mle.Poisson(), {"rate": 1}, mle.Binomial(trials=100), {"p": 0.01}) == np.inf
    student = mle.from_scipy(stats.t, ["df"])
    assert np.isnan(mle.kl_divergence(student, {"df": 2.2}, mle.Normal(), STANDARD))
    assert mle.kl_divergence(student, {"df": 2}, mle.Normal(), STANDARD) == np.inf
    assert mle.kl_divergence(mle.Cauchy(), {"loc": 0, "scale": 1}, mle.Normal(), STANDARD) == np.inf


@pytest.mark.parametrize(
    ("model", "at", "broken"),
    [
        (mle.Bernoulli(), {"p": 0.75}, ""),
        (mle.Bernoulli(), {"p": 0.9999}, ""),
        (mle.Normal(), {"mu": 1e6, "sigma": 1e-3}, ""),
        (mle.Cauchy(), {"loc": 0, "scale": 1}, ""),
        (mle.Weibull(), {"shape": 0.7, "scale": 1e9}, ""),
        (mle.NegativeBinomial(), {"mean": 3, "dispersion": 1}, ""),
        (normal_with_mean(np.square), {"t": 1}, "1"),
        (mle.Uniform(), {"theta": 1}, "2457"),
        (normal_with_mean(lambda t: t, POSITIVE), {"t": 0}, "3"),
        (mle.Laplace(), {"loc": 0, "scale": 1}, "457"),
        (normal_with_mean(lambda t: t**3), {"t": 0}, "6"),
        (mle.Bernoulli(), {"p": 1}, "36"),
    ],
)
def test_audit_names_broken_conditions(model, at, broken):
    audit = mle.audit(model, at)
    assert "".join(str(number) for number, name in enumerate(audit, 1) if name in audit.broken) == broken
    assert ("BROKEN" in repr(audit)) == bool(broken)


@pytest.mark.parametrize("shape", [0.1, 0.2])
def test_audit_accepts_smooth_model_whose_support_moves_further_away(shape):
    def compute_log_density(x, scale, shape):
        return -np.log(scale) - (1 + 1 / shape) * np.log1p(shape * x / scale)

    model = mle.from_log_density(compute_log_density, {"scale": POSITIVE, "shape": REAL}, POSITIVE)
    assert mle.audit(model, {"scale": 26, "shape": shape}).broken == ()
