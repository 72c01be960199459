"""Recompute the figures in the model answers on sufficiency, optimality, computation and intervals.

The method is that of test_model_answers.py.
"""

import numpy as np
import pytest
from scipy import integrate, stats

from tests.classroom.model_answers import assert_quoted_figures, assert_word_limit


def build_sufficiency_phrases(master):
    mle_bias, _ = master.compute_trial_errors(0.2, 10, 20, 2)["MLE"]

    # For normal readings, the mean and the sum of squares are independent, so a grid of quantiles integrates over both.
    levels = (np.arange(400) + 0.5) / 400
    means, sums_of_squares = stats.norm.ppf(levels[:, None], scale=200**-0.5), stats.chi2.ppf(levels, 199)
    clean_chance = stats.norm.cdf(-2)
    clean_error = np.sqrt(np.mean((master.estimate_tail(means, sums_of_squares, 200, -2) - clean_chance) ** 2))

    slip_chance = 0.9 * clean_chance + 0.1 * stats.norm.cdf(-2 / 5)
    _, slip_means, slip_sums_of_squares = master.simulate_summaries(0.1, 200, -2, 20_000, np.random.default_rng(0))
    estimates = master.estimate_tail(slip_means, slip_sums_of_squares, 200, -2)
    slip_error = np.sqrt(np.mean((estimates - slip_chance) ** 2))
    assert estimates.mean() - slip_chance > 0.9 * slip_error
    clean_share_error, slip_share_error = stats.binom.std(200, [clean_chance, slip_chance]) / 200

    # The union bound on the chance that any of the 10,000 regenerated samples reaches the lowest timing.
    assert 10_000 * 66 * master.estimate_tail(*master.summary, master.timings.min()) < 1e-6
    return [
        f"At p = 0.2 the MLE has bias −{-mle_bias:.3f},",
        f"at n = 200 its root MSE is about {clean_error:.3f} against the share's {clean_share_error:.3f}.",
        f"do not remove: about {slip_error:.2f} against {slip_share_error:.3f}.",
        f"Newcomb's −{-master.timings.min():.0f},",
        f"would report {master.estimate_tail(*master.summary, 15):.2f} where",
        f"the observed share is {np.mean(master.timings <= 15):.2f}.",
    ]


def build_optimality_phrases(master):
    def compute_average_errors(n):
        """Return the root average risks of the MLE and of the vendor's estimator, with cosine weights on [30, 90]."""

        def compute_integrand(theta):
            kept_share, rescaling = -np.expm1(-90 / theta), -np.expm1(-1.5)
            variance = master.compute_error_limit(theta, 90, 0)[1] * (kept_share / rescaling) ** 2
            risks = [theta**2 / n, (theta * kept_share / rescaling - theta) ** 2 + variance / n]
            return np.array(risks) * np.cos(np.pi * (theta - 60) / 60) ** 2 / 30

        return np.sqrt(integrate.quad_vec(compute_integrand, 30, 90)[0])

    mean, variance = master.compute_error_limit(60, 90, 4 * 60)
    small_mle_error, small_vendor_error = compute_average_errors(24)
    assert small_vendor_error < small_mle_error
    mle_error, vendor_error = compute_average_errors(2400)
    mle_risk, shifted_risk = master.compute_guarantee_risks(60, 24)
    assert shifted_risk == pytest.approx(mle_risk / 2)
    return [
        f"{variance / 60**2:.2f} of the MLE's. But κ = {1 + mean / 240:.2f}, not 1,",
        f"Four standard errors away its limiting risk is {(mean**2 + variance) / 60**2:.1f} times",
        "Between 30 and 90 hours his average error is smaller at n = 24,",
        f"at n = 2400 it is {vendor_error:.1f} hours against {mle_error:.2f}.",
        "ends below 1/I,",
        "Errors shrink like 1/n,",
        "κ is below 1",
    ]


def build_computation_phrases(master):
    def assert_relative_error(estimates, n, quoted_ratio):
        """Require `quoted_ratio`, up to rounding, in the median's confidence interval of four standard errors."""
        ratios = np.abs(estimates) * np.sqrt(n * 2 / 3) / stats.norm.ppf(0.75)
        low, high = np.quantile(ratios, 0.5 + np.array([-2, 2]) / np.sqrt(len(ratios)))
        assert low - 0.05 < quoted_ratio < high + 0.05

    theta = master.moment_start
    for _ in range(200):
        theta = master.take_em_step(master.rounded, 1, theta)
        assert master.compute_distance_to_top(*master.compute_derivatives(master.rounded, 1, theta)) == np.inf
    assert theta == pytest.approx([stats.mode(master.rounded).mode, 0], abs=1e-9)

    rng = np.random.default_rng(0)
    newton_ratio, em_ratio, fixed_pilot_ratios = 1.0, 1.9, {200: 1.6, 2000: 2.5}
    _, newton_estimates, em_estimates = master.simulate_one_step(3, 2000, 2000 // 20, 4000, rng)
    assert_relative_error(newton_estimates, 2000, newton_ratio)
    assert_relative_error(em_estimates, 2000, em_ratio)
    for n, quoted_ratio in fixed_pilot_ratios.items():
        assert_relative_error(master.simulate_one_step(3, n, 3, 4000, rng)[1], n, quoted_ratio)

    # In the limit an EM step keeps 2 / (df + 3) of the start's distance from the MLE, and that distance is
    # independent of the MLE's error.
    start_variance_ratio = 20 * (2 / 3) / (2 * stats.t.pdf(0, 3)) ** 2
    assert round(np.sqrt(1 + (start_variance_ratio - 1) / 9), 1) == em_ratio
    return [
        f"a critical ν of {master.compute_critical_df(master.rounded):.2f},",
        f"the commonest value, {theta[0]:.0f},",
        "of order 1/√n",
        f"At n = 2000 Newton's error is then about {newton_ratio} times",
        f"EM's is about {em_ratio},",
        f"from about {fixed_pilot_ratios[200]} to {fixed_pilot_ratios[2000]}.",
    ]


def build_intervals_phrases(master):
    # The handout omits the counts outside this slice. It also omits half < 25, which cannot approve inside it.
    full, half = np.ogrid[:201, :41]
    probabilities = stats.binom.pmf(full, 200, 0.87) * stats.binom.pmf(half, 40, 0.77)
    assert probabilities.sum() - probabilities[140:200, :40].sum() < 1e-4

    wald_chance, score_chance, _ = master.approval_chances
    low, high = master.score_interval
    assert low < -0.1
    assert master.fit_and_test(master.responders, -0.1)[0] > stats.chi2.ppf(0.95, 1)

    if_exponential, if_log_normal = master.simulate_reference_ratios(master.hours, np.random.default_rng(0), 50_000)
    exponential_p_value = np.mean(if_exponential >= master.observed)
    log_normal_p_value = np.mean(if_log_normal <= master.observed)
    assert min(exponential_p_value, log_normal_p_value) > 0.05
    quoted_negative_share = 0.7
    assert abs(np.mean(if_exponential < 0) - quoted_negative_share) < 0.005 + 4 * stats.sem(if_exponential < 0)
    return [
        f"With {master.sizes[1]} people on half a dose,",
        f"approves falsely in {wald_chance:.1%} of trials, not 2.5%,",
        f"does so in {score_chance:.1%}.",
        f"its interval, −{-low:.3f} to {high:.3f},",
        f"negative in about {quoted_negative_share:.0%} of samples.",
        f"about {exponential_p_value:.1f} for the exponential and {log_normal_p_value:.2f} for the log-normal,",
        "neither is rejected at 5%.",
        f"At ρ = 0.8 and ν = 1.5 the coverage is {master.compute_selected_coverage(0.8, 1.5):.0%},",
    ]


PHRASE_BUILDERS = {
    "sufficiency": build_sufficiency_phrases,
    "optimality": build_optimality_phrases,
    "computation": build_computation_phrases,
    "intervals": build_intervals_phrases,
}


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_quoted_figures_equal_computed_values(name):
    assert_quoted_figures(name, PHRASE_BUILDERS[name])


@pytest.mark.parametrize("name", PHRASE_BUILDERS)
def test_model_answer_is_within_word_limit(name):
    assert_word_limit(name)
