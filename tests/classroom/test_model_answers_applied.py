"""Recompute every figure quoted in the model answers of `testing`, `misspecification` and `regression`."""

import numpy as np
import pytest
from scipy import stats

from tests.classroom.model_answers import assert_quoted_figures, assert_word_limit


def format_signed(value):
    return f"{value:.2f}".replace("-", "−")


def compute_monte_carlo_error(probability, replicates):
    return np.sqrt(probability * (1 - probability) / replicates)


def build_testing_phrases(master):
    times, splits = master.records["since 1890"], master.tenths
    smallest_p_value, best_split = master.find_best_split(times, splits)
    year = int(1890 + best_split * (master.dates[-1] - 1890))
    size, search_p_value = (
        master.compute_search_probability(threshold, len(times), splits) for threshold in (0.05, smallest_p_value)
    )
    low, high = search_p_value + 3 * compute_monte_carlo_error(search_p_value, 20_000) * np.array([-1, 1])
    fit_p_value = master.assess_power_law(np.histogram(times, 10, (0, 1))[0])[2]
    samples = master.draw_step_times(len(times), 0.8, 0.25, 20_000, np.random.default_rng(0))
    trend_power = np.mean(-np.log(samples).sum(axis=1) > stats.gamma.isf(0.05, len(times)))
    assert trend_power == pytest.approx(1 / 3, abs=0.01 + 4 * compute_monte_carlo_error(1 / 3, 20_000))
    split_date = 1890 + best_split * (master.dates[-1] - 1890)
    assert int(12 * (split_date - 1947)) + 1 == 10  # October
    assert np.sum((master.dates >= 1947) & (master.dates < split_date)) == 4
    assert len(splits) == 9
    assert len(times) == 67  # in the heading of the table of powers
    return [
        f"lists the {len(master.dates)} explosions",
        f"gives only p = {master.compute_trend_p_value(times):.3f},",
        f"a drop in {year} with p = {smallest_p_value:.4f}. So there are only {1e4 * smallest_p_value:.0f} chances",
        f"poorly (p = {fit_p_value:.3f}).",
        f"about a third, where the best test has {master.compute_best_power(len(times), 0.8, 0.25, 0.05):.0%}.",
        f"{size:.0%} of the time, not 5%. The p-value of the whole search is {search_p_value:.4f},",
        f"the search's p-value, {search_p_value:.4f},",
        f"may give {low:.4f} to {high:.4f}.",
    ]


def build_misspecification_phrases(master):
    effect, _, sandwich_error, pulls = master.estimate_effect(master.trial)
    reduced_effect, ordinary_error, reduced_error, _ = master.estimate_effect(master.trial.drop(master.extreme.name))
    assert 4 < -reduced_effect / ordinary_error < 5
    assert master.contrast @ master.covariance @ master.contrast == pytest.approx(sandwich_error**2)
    assert master.compute_target_and_ratio(0.4, 0.4, 0.6)[1] == np.inf
    assert 0.4**25 < 1e-9
    assert master.trial.groupby("treatment")["after"].sum().to_dict() == {"placebo": 963, "progabide": 987}
    coverage = master.simulate_coverage(*master.build_population(0.4), 2000, 2500, np.random.default_rng(0))[1]
    assert coverage + 4 * compute_monte_carlo_error(coverage, 2500) < 0.8
    return [
        f"the seizures of {len(master.trial)} patients",
        f"all {len(master.rows)} counts",
        f"is then {format_signed(reduced_effect)}, more than four",
        f"the effect is {format_signed(effect)}, with a sandwich standard error of {sandwich_error:.2f},",
        f"the sandwich gives {reduced_error:.2f}, not {ordinary_error:.2f},",
        f"{format_signed(reduced_effect)} is only {-reduced_effect / reduced_error:.1f} standard errors",
        "At r = 0.4, B is infinite, and its coverage stays below 80% even with 2,000 patients.",
        f"one patient supplies {np.max(pulls**2) / np.sum(pulls**2):.0%} of the variance",
        f"the effect with everyone, {format_signed(effect)}.",
        f"({reduced_error:.2f} without the patient, or {sandwich_error:.2f} with)",
        "low coverage at r = 0.4.",
    ]


def build_regression_phrases(master):
    design, deaths, years, beta = master.doctors_design, master.deaths, master.years, master.doctors_beta
    crude_ratio = np.exp(master.fit_poisson(design[:, [0, 5]], deaths, years)[1])
    additive_beta = master.fit_poisson(design[:, :6], deaths, years)
    additive_deviance, _ = master.assess_fit(deaths, years * np.exp(design[:, :6] @ additive_beta), 6)
    deviance, p_value = master.assess_fit(deaths, master.doctors_means, 7)
    young_ratio, old_ratio = np.exp(beta[5] + beta[6] * np.array([-2, 2]))
    poisson_error, quasi_error, sandwich_error = master.errors
    assert sandwich_error < quasi_error < poisson_error
    assert p_value > 0.5
    assert design.shape == (10, 7)
    assert master.line_design.T @ (master.line_counts - master.line_means) == pytest.approx([0, 0])  # score at the MLE
    assert 180_000 < years.sum() < 190_000
    smokers_age, other_age = (np.average(master.age, weights=years * (master.smoker == flag)) for flag in (1, 0))
    assert smokers_age > other_age

    quoted_coverages = np.array([0.95, 0.72])
    for factor in (1, 100):
        coverages = master.simulate_reference_coverage(design, factor * years, beta, master.t_at_40)[[0, 2]]
        tolerances = 0.005 + 4 * compute_monte_carlo_error(quoted_coverages, 10_000)
        assert np.all(np.abs(coverages - quoted_coverages) < tolerances)
    assert master.coverages[2] == pytest.approx(0.95, abs=4 * compute_monte_carlo_error(0.95, 1000))  # 1,000 rows
    low, high = quoted_coverages[1] + 3 * compute_monte_carlo_error(quoted_coverages[1], 1000) * np.array([-1, 1])
    fraction = master.compute_sandwich_fraction(design, master.doctors_means, master.t_at_40)
    return [
        f"at {crude_ratio:.2f} times the rate",
        f"The ratio {crude_ratio:.2f} ignores age.",
        f"allowing for that gives {np.exp(additive_beta[5]):.2f}.",
        f"from {additive_deviance:.1f} to {deviance:.1f} for one coefficient",
        f"from {young_ratio:.1f} at 40 to {old_ratio:.1f} at 80.",
        f"the Poisson standard error, {poisson_error:.2f}.",
        f"the interval covers about {quoted_coverages[0]:.0%}.",
        f"The sandwich's {sandwich_error:.2f} is small",
        f"only {fraction:.2f} of the true variance, and it covers about {quoted_coverages[1]:.0%}.",
        "the rows restores about 95%.",
        f"may give {low:.0%} to {high:.0%}",
        f"Says that {crude_ratio:.2f} mixes",
        f"such as {np.exp(additive_beta[5]):.2f}.",
    ]


PHRASE_BUILDERS = {
    "testing": build_testing_phrases,
    "misspecification": build_misspecification_phrases,
    "regression": build_regression_phrases,
}


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_quoted_figures_equal_computed_values(name):
    assert_quoted_figures(name, PHRASE_BUILDERS[name])


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_model_answer_is_within_word_limit(name):
    assert_word_limit(name)
