"""Each of the seven statuses, for built-in families and for models known only by their density."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle
from tests.examples import POSITIVE, REAL, ignore_fit_warnings, make_custom_copy, to_vector

INF, NAN = np.inf, np.nan
SKEWED = np.array([3.1, 3.2, 3.4, 3.6, 4.0, 4.5, 5.3, 6.8, 9.2, 13.9, 22.4])
LEFT_SKEWED = stats.gumbel_l.ppf(np.linspace(0.002, 0.98, 30))
FLAT = np.linspace(-1, 1, 30)
make_custom = mle.from_log_density


def pareto(x, least, tail):
    return np.where(x >= least, np.log(tail) + tail * np.log(least) - (tail + 1) * np.log(x), -INF)


def student(x, df, loc, scale):
    constant = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(np.sqrt(df * np.pi) * scale)
    return constant - (df + 1) / 2 * np.log1p(((x - loc) / scale) ** 2 / df)


def zero_inflated(x, extra, rate):
    return np.log(extra * (x == 0) + (1 - extra) * stats.poisson.pmf(x, rate))


PARETO = make_custom(pareto, {"least": POSITIVE, "tail": POSITIVE}, POSITIVE)
PARETO_TAIL = len(SKEWED) / np.log(SKEWED / 3.1).sum()

CASES = {
    "no successes": (mle.Bernoulli(), [0] * 9, "boundary", [0]),
    "no failures, custom": (make_custom_copy(mle.Bernoulli()), [1] * 9, "boundary", [1]),
    "no events": (mle.Poisson(), [0, 0], "boundary", [0]),
    "underdispersed": (mle.NegativeBinomial(), [3, 4, 5, 4], "boundary", [4, 0]),
    "no extra zeros": (
        make_custom(zero_inflated, {"extra": (0, 1), "rate": POSITIVE}, POSITIVE, discrete=True),
        [1, 2, 3],
        "boundary",
        [0, 2],
    ),
    "uniform": (mle.Uniform(), SKEWED, "nonregular", [22.4]),
    "odd median": (mle.Laplace(scale=1), SKEWED, "nonregular", [4.5]),
    "odd median, custom": (make_custom(lambda x, m: -np.abs(x - m), {"m": REAL}), SKEWED, "nonregular", [4.5]),
    "pareto": (PARETO, SKEWED, "nonregular", [3.1, PARETO_TAIL]),
    "pareto, tiny units": (PARETO, SKEWED * 1e-9, "nonregular", [3.1e-9, PARETO_TAIL]),
    "both ends": (mle.from_scipy(stats.uniform, ["loc", "scale"]), SKEWED, "nonregular", [3.1, 19.3]),
    "even median": (mle.Laplace(scale=1), [1, 2, 4, 9], "not_unique", [3]),
    "even median, custom": (make_custom(lambda x, m: -np.abs(x - m), {"m": REAL}), [1, 2, 4, 9], "not_unique", None),
    "two points": (mle.Cauchy(), [-1, 3], "not_unique", [1, 2]),
    "two points, custom": (make_custom_copy(mle.Cauchy()), [-5, 5], "not_unique", None),
    "no curvature": (mle.Cauchy(scale=1), [-1, 1], "nonregular", None),
    "overflow": (mle.Normal(), [1e200, 2e200], "not_converged", [NAN, NAN]),
    "twin peaks": (mle.Cauchy(scale=1), [-3, 3], "not_unique", None),
    "a sign": (make_custom(lambda x, a: -((x - a**2) ** 2), {"a": REAL}), SKEWED, "not_unique", None),
    "a sum": (make_custom(lambda x, a, b: -((x - a - b) ** 2), {"a": REAL, "b": REAL}), SKEWED, "not_unique", None),
    "a product": (
        make_custom(lambda x, a, b: np.log(a * b) - a * b * x, {"a": POSITIVE, "b": POSITIVE}),
        SKEWED,
        "not_unique",
        None,
    ),
    "mixture": (mle.NormalMixture(), np.append(FLAT, FLAT + 20), "local", [0.5, 0, FLAT.std(), 20, FLAT.std()]),
    "constant normal": (mle.Normal(), [0.1] * 7, "no_mle", [0.1, 0]),
    "constant normal, custom": (make_custom_copy(mle.Normal()), [0.1] * 7, "no_mle", [0.1, 0]),
    "constant gamma": (mle.Gamma(), [0.1] * 7, "no_mle", [INF, 0]),
    "constant weibull": (mle.Weibull(), [2.0], "no_mle", [INF, 2]),
    "constant beta": (mle.Beta(), [0.3] * 3, "no_mle", [INF, INF]),
    "tied cauchy": (mle.Cauchy(), [1, 1, 2, 5], "no_mle", [1, 0]),
    "two values": (mle.NormalMixture(), [1, 1, 1, 5, 5, 5], "no_mle", [NAN] * 5),
    "threshold": (mle.from_scipy(stats.gamma, ["a", "loc", "scale"]), SKEWED, "no_mle", [NAN, 3.1, NAN]),
    "light tails": (
        make_custom(student, {"df": POSITIVE, "loc": REAL, "scale": POSITIVE}),
        FLAT,
        "no_mle",
        [INF, 0, FLAT.std()],
    ),
    "a limit of three": (
        mle.from_scipy(stats.weibull_min, ["c", "loc", "scale"]),
        LEFT_SKEWED,
        "no_mle",
        [INF, -INF, INF],
    ),
    "half normal": (
        mle.from_scipy(stats.skewnorm, ["a", "loc", "scale"]),
        SKEWED,
        "no_mle",
        [INF, 3.1, np.sqrt(((SKEWED - 3.1) ** 2).mean())],
    ),
    "log-odds, custom": (make_custom(lambda x, e: x * e - np.logaddexp(0, e), {"e": REAL}), [1] * 9, "no_mle", [INF]),
    "a start of no use": (
        make_custom(lambda x, a: np.log(-a) + 0 * x, {"a": POSITIVE}, start={"a": 1}),
        [1],
        "not_converged",
        [NAN],
    ),
}


@pytest.mark.parametrize(("model", "data", "status", "estimate"), CASES.values(), ids=CASES)
def test_fit_reports_status_and_limits(model, data, status, estimate, recwarn):
    fit = mle.fit(model, data)
    assert fit.status == status
    assert "chapter" in fit.reason
    assert np.isnan(to_vector(fit.standard_error)).all() == (status != "local" and "other labels" not in fit.reason)
    assert [(warning.category, warning.filename) for warning in recwarn] == [(mle.FitWarning, __file__)]
    if estimate is not None:
        assert_allclose(to_vector(fit.estimate), estimate, rtol=1e-5, atol=1e-6 * np.abs(data).max())


def test_fit_many_warns_once_and_keeps_each_status(recwarn):
    fits = mle.fit_many(mle.NegativeBinomial(), [[0, 9, 1, 20], [2, 2, 3, 2], [0, 0, 0, 0]])
    assert list(fits.status) == ["regular", "boundary", "boundary"]
    assert len(recwarn) == 1
    assert "2 boundary" in str(recwarn[0].message)


@ignore_fit_warnings
@pytest.mark.parametrize(
    "model", [mle.Weibull(), mle.Normal(), mle.Exponential(), mle.Weibull(shape=2), mle.Poisson()], ids=repr
)
def test_fit_has_no_mle_when_all_observations_are_censored(model):
    fit = mle.fit(model, [1, 2, 3], censored=[True] * 3)
    assert (fit.status, fit.log_likelihood) == ("no_mle", pytest.approx(0, abs=1e-9))


@ignore_fit_warnings
@pytest.mark.parametrize(("n", "scale"), [(5, 1), (4, 0.05), (40, 0.02)])
def test_cauchy_fit_finds_global_maximum(n, scale):
    model = mle.Cauchy(scale=scale)
    samples = np.random.default_rng(n).standard_cauchy((150, n))
    # Every peak lies within one scale of an observation.
    grids = (samples[:, :, None] + scale * np.linspace(-1, 1, 41)).reshape(150, -1)
    best = [mle.log_likelihood(model, x, {"loc": grid}).max() for x, grid in zip(samples, grids, strict=True)]
    assert (mle.fit_many(model, samples).log_likelihood >= np.array(best) - 1e-9).all()


@ignore_fit_warnings
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("origin", [0, 1e6])
def test_initial_values_work_in_any_unit_and_origin(unit, origin):
    x, model = np.random.default_rng(0).standard_t(3, 200), mle.from_scipy(stats.t, ["df", "loc", "scale"])
    plain, moved = mle.fit(model, x), mle.fit(model, (x + origin) * unit)
    assert_allclose(to_vector(moved.estimate) / [1, unit, unit] - [0, origin, 0], to_vector(plain.estimate), atol=1e-6)
    assert_allclose(to_vector(moved.standard_error) / [1, unit, unit], to_vector(plain.standard_error), rtol=1e-5)
    assert plain.status == moved.status == "local"
    assert plain.log_likelihood >= stats.t.logpdf(x, *stats.t.fit(x)).sum()


def test_fit_converges_with_noisy_log_density():
    x = np.random.default_rng(0).gamma(1e6, size=50)
    noisy, exact = mle.fit(mle.from_scipy(stats.gamma, ["a", "scale"]), x), mle.fit(mle.Gamma(), x)
    assert_allclose(to_vector(noisy.estimate), to_vector(exact.estimate), rtol=1e-4)
    assert_allclose(to_vector(noisy.standard_error), to_vector(exact.standard_error), rtol=1e-2)


@ignore_fit_warnings
def test_fit_many_of_custom_model_handles_atypical_samples():
    samples = mle.Gamma().sample({"shape": 2, "scale": 1}, (200, 12), rng=0)
    samples[150], samples[170] = 3.0, samples[170] * 1e8
    general, exact = (mle.fit_many(model, samples) for model in (make_custom_copy(mle.Gamma()), mle.Gamma()))
    assert list(general.status) == list(exact.status)
    assert_allclose(to_vector(general.estimate), to_vector(exact.estimate), rtol=1e-6)


def test_custom_model_supports_censoring_without_log_survival():
    rng = np.random.default_rng(0)
    lives, limits = 1e6 * rng.weibull(1.5, (3, 80)), 1e6 * rng.exponential(2, (3, 80)).round(1) + 1
    seen, censored = np.minimum(lives, limits), lives > limits
    general, exact = (
        mle.fit_many(m, seen, censored=censored) for m in (make_custom_copy(mle.Weibull()), mle.Weibull())
    )
    assert_allclose(to_vector(general.estimate), to_vector(exact.estimate), rtol=1e-7)
    assert_allclose(to_vector(general.standard_error), to_vector(exact.standard_error), rtol=1e-6)


@ignore_fit_warnings
def test_fit_many_of_nonregular_and_multimodal_custom_models():
    rng = np.random.default_rng(0)
    samples = 3 * (1 + rng.pareto(2, (100, 20)))
    fits = mle.fit_many(PARETO, samples)
    assert set(fits.status) == {"nonregular"}
    assert_allclose(
        fits.estimate["tail"], 1 / np.log(samples / samples.min(axis=1, keepdims=True)).mean(axis=1), rtol=1e-5
    )

    samples = rng.standard_cauchy((500, 5))
    general = mle.fit_many(make_custom(lambda x, loc: stats.cauchy.logpdf(x, loc), {"loc": REAL}), samples)
    assert_allclose(general.log_likelihood, mle.fit_many(mle.Cauchy(scale=1), samples).log_likelihood, atol=1e-7)

    samples = stats.triang.rvs(0.3, size=(60, 15), random_state=rng)
    assert "regular" not in set(mle.fit_many(mle.from_scipy(stats.triang, ["c"]), samples).status)

    # Student's t has a finite best df only if the sample's tails are heavier than the normal's. That maximum is
    # local: with df < 1 / (n − 1), the likelihood grows without limit as the scale falls to 0 at an observation.
    samples = rng.normal(size=(40, 30))
    fits = mle.fit_many(make_custom(student, {"df": POSITIVE, "loc": REAL, "scale": POSITIVE}), samples)
    assert list(fits.status) == ["local" if excess > 0 else "no_mle" for excess in stats.kurtosis(samples, axis=1)]


@pytest.mark.parametrize("origin", [2e3, 1e5, -1e6])
def test_threshold_estimate_is_equivariant_for_large_offset(origin):
    x, model = (
        stats.weibull_min.ppf(np.linspace(0.02, 0.98, 25), 6),
        mle.from_scipy(stats.weibull_min, ["c", "loc", "scale"]),
    )
    plain, moved = mle.fit(model, 20 * x), mle.fit(model, 20 * x + origin)
    assert_allclose(to_vector(moved.estimate) - [0, origin, 0], to_vector(plain.estimate), rtol=1e-4)
