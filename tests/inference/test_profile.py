"""Profile intervals span the likelihood set, and end only where a fresh maximisation agrees."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import mlecourse as mle
from benchmarks.reliability import generate_case
from tests.examples import POSITIVE, REAL, ignore_fit_warnings

pytestmark = ignore_fit_warnings

MAX_DEFICIT = stats.chi2.ppf(0.95, 1) / 2


@pytest.mark.parametrize(("name", "shape"), [("lognorm", "scale"), ("gamma", "a")])
def test_interval_is_unbounded_when_normal_limit_is_in_likelihood_set(name, shape):
    family, x = getattr(stats, name), stats.gamma.ppf(np.linspace(0.03, 0.97, 20), 20)
    fit = mle.fit(mle.from_scipy(family, [family.shapes, "loc", "scale"]), x)
    assert fit.log_likelihood - stats.norm.logpdf(x, x.mean(), x.std()).sum() < MAX_DEFICIT
    assert fit.interval(shape)[1] == np.inf


def test_interval_for_ratio_is_unbounded_when_denominator_may_be_zero():
    fit = mle.fit(mle.LinearRegression({"dose": np.arange(8)}), [5.1, 4.2, 6.3, 4.4, 6.0, 5.2, 6.6, 4.9])
    low, high = fit.interval("dose")
    assert low < 0 < high
    assert fit.derived(lambda intercept, dose: intercept / dose).interval() == (-np.inf, np.inf)


def test_degrees_of_freedom_count_the_support_boundaries():
    model = mle.from_log_density(
        lambda x, a, b: 0 * x - np.log(b - a), {"a": REAL, "b": REAL}, support=lambda a, b: (a, b)
    )
    fit = mle.fit(model, [1, 4, 5, 6, 8, 9])
    one_boundary, two_boundaries = 8 * np.exp(stats.chi2.ppf(0.95, [2, 4]) / 12)
    assert_allclose(fit.interval("b"), [9, 1 + one_boundary], rtol=1e-6)
    assert_allclose(fit.derived(lambda a, b: b - a).interval(), [8, two_boundaries], rtol=1e-5)
    assert fit.test({"a": 0, "b": 10}).degrees_of_freedom == 4


def test_quantity_with_smooth_direction_has_one_degree_of_freedom():
    model = mle.from_log_density(
        lambda x, delay, rate: np.log(rate) - rate * (x - delay),
        {"delay": REAL, "rate": POSITIVE},
        support=lambda delay, rate: (delay, np.inf),
    )
    x = np.array([2.0, 2.5, 3, 4, 4.5, 7, 9, 14])
    fit = mle.fit(model, x)

    def compute_excess_deficit(mean):  # the delay stays at the smallest observation
        return fit.log_likelihood - stats.expon.logpdf(x, 2, mean - 2).sum() - MAX_DEFICIT

    expected = [optimize.brentq(compute_excess_deficit, end, x.mean()) for end in (2.1, 100)]
    assert_allclose(fit.derived(lambda delay, rate: delay + 1 / rate).interval(), expected, rtol=1e-5)


def test_interval_is_invariant_to_renaming_with_several_maxima():
    model = mle.reparametrise(mle.Cauchy(scale=1), {"m": REAL}, lambda m: {"loc": -m}, lambda loc: {"m": -loc})
    x, grid = [-7, -6.9, 0, 6, 12], np.linspace(-20, 20, 40_001)
    values = stats.cauchy.logpdf(np.array(x)[:, None], -grid).sum(axis=0)
    inside = grid[values > values.max() - MAX_DEFICIT]
    assert np.diff(inside).max() > 1
    assert_allclose(mle.fit(model, x).interval("m"), inside[[0, -1]], atol=1e-3)


def test_undefined_endpoint_gives_warning_at_callers_line():
    fit = mle.fit(mle.Normal(), [1, 1])
    with pytest.warns(mle.FitWarning, match="2 of 2 endpoints are NaN") as warnings:
        fit.interval("mu")
    assert warnings[0].filename == __file__


def test_interval_of_local_maximum_ends_at_limit_or_support_boundary():
    x = stats.genextreme.ppf(np.linspace(0.04, 0.96, 12), 0.45)
    fit = mle.fit(mle.from_scipy(stats.genextreme, ["c", "loc", "scale"]), x)
    assert (fit.status, fit.interval("c")[1]) == ("local", np.inf)
    x = stats.weibull_min.ppf(np.linspace(0.04, 0.96, 12), 2.5)
    fit = mle.fit(mle.from_scipy(stats.weibull_min, ["c", "loc", "scale"]), x)
    assert (fit.status, fit.interval("loc")[1]) == ("local", pytest.approx(x.min()))


def test_interval_contains_proper_maximum_among_many_singularities():
    # The density has a pole at every observation if a < 1, and a maximum between each pair of them otherwise.
    x = [-1.38, -0.24, 0.24, 0.26, 0.53, 0.58, 0.8, 1.59, 1.67, 2.75, 3.31, 5.42, 7.86, 8.33, 10.0]
    fit = mle.fit(mle.from_scipy(stats.dgamma, ["a", "loc", "scale"]), x)
    assert fit.log_likelihood - stats.dgamma.logpdf(x, 1.77, 2.29, 1.53).sum() < stats.chi2.ppf(0.95, 1) / 2
    assert fit.interval("a")[0] < 1.77


def test_interval_spans_slope_towards_finite_limit_above_local_maximum():
    family, x, _ = generate_case("burr", 200, seed=4887)  # a sample for which the limit as d grows is higher
    fit = mle.fit(mle.from_scipy(stats.burr, list(family.ranges)), x)
    assert fit.log_likelihood - stats.burr.logpdf(x, 5.5, 3, 4.18, 0.93).sum() < stats.chi2.ppf(0.95, 1) / 2
    assert fit.interval("c")[1] > 5.5
