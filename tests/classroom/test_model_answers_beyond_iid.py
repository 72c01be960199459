"""Recompute the figures quoted in the assignments on dependence, survival times and nuisance parameters."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.classroom.model_answers import assert_quoted_figures, assert_word_limit


def format_simulated_rate(events, quoted_rate):
    """Return `quoted_rate` as a percentage, after comparing it with `events` within rounding and Monte Carlo error."""
    assert abs(events.mean() - quoted_rate) < 0.005 + 4 * stats.sem(events)
    return f"{quoted_rate:.0%}"


def build_dependence_phrases(master):
    rng = np.random.default_rng(0)
    independent_statistic, autoregressive_statistic = master.compute_trend_statistics(master.lake)
    beta = master.fit_trend(master.lake)[0]
    phi = stats.linregress(master.lake[:-1], master.lake[1:]).slope
    assert stats.chi2.sf(independent_statistic, 1) < 1e-6
    assert master.lake[5:15].mean() > master.lake[85:95].mean()  # the 1880s and the 1960s

    short_statistics, long_statistics = (
        master.draw_null_statistics(0.84, n, replicates, rng)[0] for n, replicates in [(97, 20_000), (500, 4000)]
    )
    false_rate = format_simulated_rate(short_statistics > 3.84, 0.57)
    assert false_rate == format_simulated_rate(long_statistics > 3.84, 0.57)
    exceedance_rate = format_simulated_rate(short_statistics > independent_statistic, 0.09)
    (unit_root_rate,) = {
        format_simulated_rate(master.draw_null_statistics(1, n, 6000, rng)[1] > 3.84, 0.34) for n in (97, 500)
    }
    return [
        f"the lake's fitted $\\phi$ is {phi:.2f}.",
        f"With φ = {phi:.2f} and no trend it rejects about {false_rate} of the time",
        f"exceeds the lake's {independent_statistic:.1f} in about {exceedance_rate} of such series",
        "At φ = 1 the series",
        f"rejects about {unit_root_rate} of the time at both lengths",
        f"Nor does Λ = {autoregressive_statistic:.1f} prove",
        f"a fall of {-100 * beta:.1f} feet a century",
        f"at φ = {phi:.2f}: about {false_rate} of false rejections, or about {exceedance_rate} of statistics",
        f"beyond the lake's at n = {len(master.lake) - 1}.",
        "fails at φ = 1,",
        "does not prove β = 0,",
    ]


def compute_gompertz_p_value(master):
    """Return the p-value of the likelihood-ratio test of a hazard ratio of 1 in the model of question 1(b)."""
    is_male = master.is_male_resident
    women, men = (master.select_records(master.home, mask) for mask in (~is_male, is_male))

    def compute_objective(point):
        rate, beta, ratio = np.exp(point)
        women_term = master.compute_log_likelihood(*women, rate, beta)
        return -women_term - master.compute_log_likelihood(*men, ratio * rate, beta)

    null_fit = optimize.minimize(lambda point: compute_objective([*point, 0]), [-3, -2], method="Nelder-Mead")
    full_fit = optimize.minimize(compute_objective, [*null_fit.x, 0.5], method="Nelder-Mead")
    return stats.chi2.sf(2 * (null_fit.fun - full_fit.fun), 1)


def build_survival_phrases(master):
    is_male = master.is_male_resident
    women_years, men_years = (
        master.estimate_years_lived(*master.select_records(master.home, mask), 70, 90) for mask in (~is_male, is_male)
    )
    gamma, standard_error = master.fit_cox(*master.home, is_male.astype(float))
    ratio, low, high = np.exp(gamma + 1.96 * standard_error * np.array([0, -1, 1]))
    hidden_ratio = master.compute_recorded_limits(np.array([0.3, 0.3]), np.array([0.3, 0]))[2]
    assert low < 1 < ratio < hidden_ratio

    records = master.large_exits, master.large_censored, master.large_is_male
    right_doubling, naive_doubling = (
        master.fit_gompertz(entry_ages, *records)[0] for entry_ages in (master.large_entries, 0 * master.large_entries)
    )
    return [
        f"about {women_years - men_years:.1f} more of the years from 70 to 90, and Cox's hazard ratio is {ratio:.2f}.",
        f"interval, {low:.2f} to {high:.2f},",
        f"Hiding 30% of the women's deaths gives a ratio of {hidden_ratio:.2f} when",
        f"comes out as {naive_doubling:.0f} years and not {right_doubling:.0f}.",
        "includes a ratio of 1.",
        f"gives a p-value of {compute_gompertz_p_value(master):.2f}.",
        "Uses question 4(b)",
    ]


def compute_household_limit(compute_slope):
    """Return the limiting odds ratio and its sandwich standard error, for the 2,000 households of question 2.

    The estimate is the root in tau of `compute_slope(tau, cases, sizes)`.
    """
    outcomes, sizes = np.array(list(np.ndindex(2, 3))), np.array([[1, 2]])
    rates = special.expit(np.linspace(-2, 1, 2000)[:, None, None] + np.log([0.5, 1]))
    probabilities = stats.binom.pmf(outcomes, sizes, rates).prod(axis=2)

    def compute_slopes(tau):
        return np.array([compute_slope(tau, outcome[None], sizes) for outcome in outcomes])

    def compute_expected_slope(tau):
        return np.sum(probabilities @ compute_slopes(tau))

    limit = optimize.brentq(compute_expected_slope, -3, 3)
    slopes = compute_slopes(limit)
    variance = np.sum(probabilities @ slopes**2 - (probabilities @ slopes) ** 2)
    curvature = (compute_expected_slope(limit - 1e-4) - compute_expected_slope(limit + 1e-4)) / 2e-4
    return np.exp(limit), np.exp(limit) * np.sqrt(variance) / curvature


def build_nuisance_phrases(master):
    (common_ratio,) = {f"{ratio:.2f}" for ratio in np.exp(master.find_effects(master.bcg_cases, master.bcg_sizes))}
    common_low, common_high = np.exp(master.conditional_effect + master.margin * np.array([-1, 1]))
    _, variance, effect, standard_error = master.fit_random_effects(master.bcg_effects, master.bcg_variances)
    (low, high), (new_low, new_high) = (
        np.exp(effect + 1.96 * spread * np.array([-1, 1]))
        for spread in (standard_error, np.sqrt(standard_error**2 + variance))
    )
    assert high < 1 < new_high

    profile_limit, profile_error = compute_household_limit(master.compute_profile_slope)
    _, conditional_error = compute_household_limit(lambda *args: master.compute_conditional_derivatives(*args)[0])
    assert 0.03 < profile_error < 0.04
    assert 0.03 < conditional_error < 0.04

    rng = np.random.default_rng(0)
    repeats = (master.simulate_trials(-0.7, 0.3, master.bcg_baselines, master.bcg_sizes, rng) for _ in range(3000))
    scores, informations = np.transpose(
        [master.compute_conditional_derivatives(-0.7, cases, master.bcg_sizes) for cases in repeats]
    )
    coverage = format_simulated_rate(np.abs(scores) <= 1.96 * np.sqrt(informations), 0.26)
    coverage_margin = 2 * np.sqrt(0.26 * 0.74 / len(master.repeats))
    return [
        "a standard error between 0.03 and 0.04.",
        f"turns an odds ratio of 0.5 into about {profile_limit:.2f}.",
        f"both methods give {common_ratio}.",
        f"the interval, {common_low:.2f} to {common_high:.2f},",
        f"REML estimates that variance as {variance:.2f}.",
        f"With v = 0.3 the interval covers the mean effect only about {coverage} of the time.",
        f"a typical odds ratio of {np.exp(effect):.2f}, with the interval {low:.2f} to {high:.2f},",
        f"roughly {new_low:.2f} to {new_high:.2f},",
        "with π = 0.2,",
        f"shows an odds ratio of {np.exp(master.compute_published_mean(0, 0.3, 0.3, 0.2)):.2f}.",
        f"it covers about {coverage} of the time",
        f"between {0.26 - coverage_margin:.0%} and {0.26 + coverage_margin:.0%}.",
        f"random-effects interval, {low:.2f} to {high:.2f},",
    ]


PHRASE_BUILDERS = {
    "dependence": build_dependence_phrases,
    "survival": build_survival_phrases,
    "nuisance": build_nuisance_phrases,
}


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_quoted_figures_equal_computed_values(name):
    assert_quoted_figures(name, PHRASE_BUILDERS[name])


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_model_answer_is_within_word_limit(name):
    assert_word_limit(name)
