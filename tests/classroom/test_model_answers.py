"""Recompute every figure quoted in the model answers and rubrics of assignments/.

Each `build_*_phrases` function formats phrases of one master from computed values. The test requires each phrase in the
master, and requires that no digit of the model answer or rubric lies outside a phrase.
"""

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.classroom.model_answers import assert_quoted_figures, assert_word_limit

NUMBER_WORDS = {2: "two", 3: "three", 4: "four"}


def build_definition_phrases(master):
    def compute_errors(n):
        # With rate 0.25, the error of the MLE is exponential and that of the moment estimate is a centred gamma.
        return np.array([stats.expon(scale=4 / n).moment(2) ** 0.5, stats.gamma(n, scale=4 / n).std()])

    mle_error, moment_error = compute_errors(320)
    mle_ratio, moment_ratio = (NUMBER_WORDS[round(ratio)] for ratio in compute_errors(80) / compute_errors(320))
    simulated = np.sqrt(np.mean(master.errors**2, axis=1))
    assert simulated == pytest.approx([mle_error, moment_error], rel=0.08)  # four Monte Carlo errors
    return [
        f"divides the error of the MLE by {mle_ratio} and that of the moment estimate by {moment_ratio}",
        f"at n = 320 they are about {mle_error:.3f} and {moment_error:.2f}.",
        "can exceed 1.",
        "shrink like 1/n and 1/√n",
    ]


def build_existence_phrases(master):
    def compute_profile(gap):
        return master.best_log_likelihood(gap, master.intervals)

    peak = optimize.minimize_scalar(lambda gap: -compute_profile(gap), bounds=(0.05, 2))
    assert compute_profile(0.01) < -peak.fun < compute_profile(0.001)
    return [
        f"converged at a gap of about {peak.x:.1f} hours",
        f"a local peak, −{peak.fun:.1f} near a gap of {peak.x:.1f},",
        f"reaching {compute_profile(1e-200):.0f} at 10⁻²⁰⁰.",
        "rounded data is at most 1,",
    ]


def build_consistency_phrases(master):
    # The population frequencies of the two kinds of disagreement, at effect 1 and any baseline, have the ratio e.
    counts = [round(1e5 * special.expit(1)), round(1e5 * special.expit(-1))]
    full, conditional = (round(value, 3) for value in master.twin_estimates(*np.repeat(np.eye(2), counts, axis=1)))
    return [
        f"With a true effect of 1 the twins' MLE approaches {full:g}, and in general {full:g}β.",
        f"and the estimate approaches {conditional:g}.",
        "unless β = 0.",
    ]


def build_information_phrases(master):
    def compute_information(cells):
        """The information about p in one volunteer, with s known and with s unknown."""
        matrix = master.cell_information(cells, np.array([0.75, 0.8]))
        return np.array([matrix[0, 0], np.linalg.det(matrix) / matrix[1, 1]])

    def compute_retest_probabilities(theta):
        p, s = theta
        return np.array([p * s, p * s * (1 - s), 1 - p * s * (2 - s)])

    one, two, three, four = (compute_information(lambda t, k=k: master.positives(t, k)) for k in (1, 2, 3, 4))
    assert one[1] == pytest.approx(0, abs=1e-6)
    assert two[1] / 2 > three[1] / 3 > four[1] / 4
    retest, test_count = compute_information(compute_retest_probabilities), 2 - 0.75 * 0.8
    total, retest_size = 600 * two[1], 1200 / test_count
    return [
        f"one test gives {one[0]:.2f} units about p, while two on one person give {two[0]:.2f}, or {two[0] / 2:.2f} a",
        "1,200 times zero",
        f"two tests give {two[1]:.2f} units, or {two[1] / 2:.2f} a test",
        f"three give {three[1]:.2f}, or {three[1] / 3:.2f} a test",
        f"test 600 people twice. That gives {total:,.0f} units, and a width of about {total**-0.5:.3f}.",
        "chooses 600 people tested twice",
        f"n = 600 people, not 1,200 tests, to get a width of about {total**-0.5:.2f}.",
        f"takes {test_count:.1f} tests a person, and gives {retest[0] / test_count:.2f} units a test with s known",
        f"and {retest[1] / test_count:.2f} with s unknown",
        f"About {retest_size:.0f} people then give a width of {(retest_size * retest[1]) ** -0.5:.3f}.",
    ]


def build_normality_phrases(master):
    below, above = master.wald_misses(30, 0.95)
    limit, slope_error = np.mean(master.wald_misses(10**8, 0.95)), master.covariance[1, 1] ** 0.5
    return [
        f"At n = 30 the interval lies below σ about {below:.0%} of the time",
        f"{NUMBER_WORDS[round(below / limit)]} times the claim, and above it only {above:.1%} of",
        f"The misses approach {limit:.1%} each",
        "to N(0, 1).",
        f"a variance of about ${slope_error:.3f}^2$",
        f"The figure {slope_error:.3f} estimates",
        f"with {len(master.launches)} flights",
        f"at n = 30, about {below:.0%}, against the claimed {limit:.1%}.",
        "guarantees nothing at n = 30.",
        f"reads {slope_error:.3f} as",
    ]


def build_cramer_rao_phrases(master):
    bias, variance, floor = master.bias_variance_floor(master.mle_table(80, 25), 0.1, 80)
    small_bias, small_variance, _ = master.bias_variance_floor(master.mle_table(5, 25), 0.1, 5)
    assert floor < variance < master.pooled_bound(0.1, 80, 25)
    assert master.pool_chance(0.1, 80) ** 25 > 0.99

    # With location 0 and scale 1, the mean of the estimate is also its derivative in the scale.
    rng = np.random.default_rng(0)
    levels = np.concatenate([master.simulate_moment_levels(0, 1, 100, 65, 50_000, rng) for _ in range(8)])
    bound = master.level_bound(1, 100, 65)
    floor_shortfall = 1 - master.completed_square(1, levels.mean(), 65) / bound
    efficiency = bound / levels.var()
    relative_error = np.sqrt((stats.kurtosis(levels) + 2) / levels.size)
    quoted_efficiency = 0.68
    assert abs(efficiency - quoted_efficiency) < 0.005 + 4 * relative_error * efficiency
    used_years = round(65 * quoted_efficiency)
    return [
        f"The bound of {master.pooled_bound(0.1, 80, 25):.3f} is",
        "With pools of 80 nearly every survey has all 25 pools positive",
        f"the MLE is {master.mle_table(80, 25)[-1]:g}.",
        f"Its variance is only {variance:.3f} because",
        f"The bias is {bias:.1f}, so the mean squared error is about {bias**2 + variance:.1f},",
        f"less than {np.ceil(1000 * (small_bias**2 + small_variance)) / 1000:g} for pools of 5.",
        f"floor is within {np.ceil(100 * floor_shortfall):.0f}% of the bound",
        f"efficiency is about {quoted_efficiency}:",
        f"about {used_years} of the 65 years, so she wastes about {65 - used_years}.",
        "the slope of the mean is below 1,",
        "Rejects pools of 80",
        f"near {quoted_efficiency} into years: about {used_years} used, or {65 - used_years} wasted.",
    ]


def build_invariance_phrases(master):
    estimate = master.exact_ratio(*master.patients)
    on_ratio, _, on_reciprocal = master.wald_intervals(estimate, 21, 9)
    low, high = master.ratio_interval(1.92, *master.patients)
    below = stats.f.cdf(estimate / on_ratio[1], 2 * 21, 2 * 9)
    return [
        f"both have τ = {estimate:.3f}.",
        f"The upper end is {on_ratio[1]:.2f} on the scale of τ and {on_reciprocal[1]:.2f} on that of 1/τ.",
        f"in about {below:.0%} of trials, not {stats.norm.sf(1.96):.1%},",
        f"likelihood interval, {low:.3f} to {high:.2f}.",
        "intervals on τ and 1/τ",
        f"below the truth is {below:.1%}.",
        f"about {low:.3f} to {high:.2f},",
    ]


def build_regularity_phrases(master):
    decay_rate = -np.log(master.window_tail(1, 10**8))
    estimates = {
        theta: np.array([master.reference_splits(theta, n, np.random.default_rng(n), 400) for n in (25, 400)])
        for theta in (0, 1.5)
    }
    flat, regular = (round(1 / master.rate_exponent([25, 400], estimates[theta] - theta)) for theta in estimates)
    assert abs(np.mean(estimates[0][-1] == 0) - 0.5) < 4 * np.sqrt(0.25 / 400)
    return [
        f"the tail tends to exp(−{decay_rate:.0f}t)",
        f"the exponent is about 1/{flat}, against 1/{regular} at θ = 1.5, and half the estimates are zero",
        "the truth v = 0 is",
        f"with 13 spells its chance is about {master.chance_of_zero(0.1, 13, 5):.2f} if v/σ² = 0.1,",
        f"against {master.chance_of_zero(0, 13, 5):.2f} if v = 0.",
        f"an exponent near 1/{flat} from the table, against 1/{regular} at",
    ]


def build_bias_phrases(master):
    (_, low_mse), _ = master.exact_errors(0.2, 5, 40_000)
    (_, high_mse), (_, high_mse_error) = master.exact_errors(0.75, 5, 40_000)
    simulated_low, simulated_high = high_mse[0] + 4 * high_mse_error[0] * np.array([-1, 1])
    observed, corrected = master.divergence_estimates(master.deaths)
    death_count, corps_count = master.deaths.sum(), len(master.deaths)
    exact_mean = master.bootstrap_average(np.full(corps_count, death_count // corps_count))
    bootstrap = 2 * observed - master.bootstrap_average(master.deaths)
    jackknife = master.jackknife(master.divergence_of_labels, np.repeat(np.arange(corps_count), master.deaths))
    assert round(corrected, 2) == round(bootstrap, 2) == round(jackknife, 2)
    return [
        f"At p = 0.2 it wins, with {low_mse[2]:.3f} against the MLE's {low_mse[0]:.3f}.",
        f"At p = 0.75 it loses, {high_mse[2]:.3f} against {high_mse[0]:.3f},",
        "about (k − 1)/(2n).",
        f"{death_count} deaths are only {death_count / corps_count:g} a corps",
        f"would still average {observed - corrected:.3f} to first order",
        f"half of the observed {observed:.3f}, and all three corrections bring it down to about {corrected:.2f}.",
        "wins at p = 0.2 and loses at p = 0.75.",
        f"may give the MLE {simulated_low:.3f} or {simulated_high:.3f} there",
        f"an average of {observed - corrected:.3f} (first order) or {exact_mean:.3f} (exact)",
    ]


PHRASE_BUILDERS = {
    "definition": build_definition_phrases,
    "existence": build_existence_phrases,
    "consistency": build_consistency_phrases,
    "information": build_information_phrases,
    "normality": build_normality_phrases,
    "cramer-rao": build_cramer_rao_phrases,
    "invariance": build_invariance_phrases,
    "regularity": build_regularity_phrases,
    "bias": build_bias_phrases,
}


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_quoted_figures_equal_computed_values(name):
    assert_quoted_figures(name, PHRASE_BUILDERS[name])


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_model_answer_is_within_word_limit(name):
    assert_word_limit(name)
