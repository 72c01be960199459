"""Exact studies: every sample that a discrete model can give, with its probability."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from mlecourse.models.model import At, Model
from mlecourse.models.validation import read_count
from mlecourse.numerics.arrays import MEMORY_CHUNK_SIZE, Array, split_into_chunks, suppress_floating_point_warnings
from mlecourse.numerics.progress import show_progress
from mlecourse.studies.plan import Estimator, Outcome, Plan
from mlecourse.studies.study import Study
from mlecourse.theory.expectation import discretise_model

MAX_OBSERVATIONS = 5 * 10**7  # samples × n
MAX_SAMPLE_SIZE, MAX_TOTALS, MAX_CONVOLUTION_WORK = 10**4, 10**6, 10**9
TOLERANCES = {"rtol": 1e-6, "atol": 1e-12}  # for two samples to give the same estimates
MIN_PROBABILITY = 1e-16  # an infinite support is cut where single probabilities fall below this


def _are_equal(first: Outcome, second: Outcome) -> bool:
    return all(np.allclose(first[key], second[key], **TOLERANCES, equal_nan=True) for key in first)


def _enumerate_totals(values: Array, masses: Array, n: int, trim: bool) -> tuple[Array, Array, Array]:
    """Return, for each possible total, its most even sample, its most uneven sample, and its probability."""
    read_count(n * len(values), "The number of totals to enumerate", MAX_TOTALS)
    read_count(n * len(values) ** 2, "n × the squared number of possible values", MAX_CONVOLUTION_WORK)
    totals, first = np.ones(1), 0
    for _ in range(n):
        totals = np.convolve(totals, masses)
        kept = np.flatnonzero(totals > MIN_PROBABILITY**2) if trim else [0, len(totals) - 1]
        totals, first = totals[kept[0] : kept[-1] + 1], first + int(kept[0])
    read_count(len(totals) * n, "The number of observations to enumerate", MAX_OBSERVATIONS)
    excess, position, largest = first + np.arange(len(totals))[:, None], np.arange(n), len(values) - 1
    return values[0] + (excess + position) // n, values[0] + np.clip(excess - largest * position, 0, largest), totals


def _enumerate_samples(values: Array, masses: Array, n: int) -> tuple[Array, Array]:
    """Return every sample in increasing order, and the probability of all its rearrangements."""
    count = math.comb(len(values) + n - 1, n)
    if count * n > MAX_OBSERVATIONS:
        raise ValueError(
            f"There are about 10^{math.log10(count):.0f} samples of {n} to enumerate, past the limit of "
            f"{MAX_OBSERVATIONS:,} observations in all. Use simulate."
        )
    choices = np.fromiter(combinations_with_replacement(range(len(values)), n), dtype=(np.int32, (n,)), count=count)
    tie_count, log_ties = np.ones(count), np.zeros(count)
    for j in range(1, n):
        tie_count = np.where(choices[:, j] == choices[:, j - 1], tie_count + 1, 1)
        log_ties += np.log(tie_count)
    return values[choices], np.exp(special.gammaln(n + 1) - log_ties + np.log(masses)[choices].sum(axis=1))


@suppress_floating_point_warnings
def exact_study(
    model: Model,
    at: At,
    n: int,
    *,
    estimators: Mapping[str, Estimator] | Sequence[str] | None = None,
    intervals: Sequence[str] = (),
    level: float = 0.95,
    fitted: Model | None = None,
    target: At | None = None,
) -> Study:
    """Like `simulate`, but over every possible sample of a discrete model, so with no Monte Carlo error.

    The estimators must not depend on the order of the observations. Where they depend only on the total, one sample
    stands for each total, and n can be in the thousands.

    Args:
        model: The true model, which must be discrete.
        at: Its true parameters.
        n: The size of each sample.
        estimators: As for `simulate`, but not the bootstrap.
        intervals: Likewise.
        level: Their level.
        fitted: The model to fit, if it is not the true one.
        target: The values to judge against, where they are not those in ``at``.

    Returns:
        The `Study`.

    >>> import mlecourse as mle
    >>> study = mle.exact_study(mle.Bernoulli(), {"p": 0.75}, n=200, intervals=["wald"])
    >>> round(study.coverage("p", "wald").value, 3)
    0.937
    """
    plan, n = Plan(model, at, estimators, intervals, level, fitted, target), read_count(n, "n", MAX_SAMPLE_SIZE)
    if not model.discrete:
        raise ValueError(f"{model.name} is continuous, so its samples cannot be listed. Use simulate.")
    if "bootstrap" in (*plan.estimators.values(), *plan.intervals):
        raise ValueError("A bootstrap is random, so it cannot be part of an exact study. Use simulate.")
    truth = discretise_model(model, model.read_theta(at)).sample
    likely = truth.x[truth.counts > MIN_PROBABILITY]
    values = np.arange(likely.min(), likely.max() + 1).astype(int)
    masses = np.exp(model.log_density(values, plan.at))

    def run_plan(samples: Array) -> list[Outcome]:
        chunks = split_into_chunks(len(samples), n, MEMORY_CHUNK_SIZE)
        return [plan.run(samples[chunk], None) for chunk in show_progress(chunks)]

    samples, uneven, weights = _enumerate_totals(values, masses, n, trim=np.inf in np.abs(model.support))
    outcomes = run_plan(samples)
    if len(values) > 2 and not all(map(_are_equal, outcomes, run_plan(uneven), strict=True)):
        samples, weights = _enumerate_samples(values, masses, n)
        outcomes = run_plan(samples)
    if any(map(callable, plan.estimators.values())):
        shuffled = np.random.default_rng(0).permuted(samples, axis=1)
        if not all(
            all(map(_are_equal, outcomes, run_plan(other), strict=True)) for other in (shuffled, samples[:, ::-1])
        ):
            raise ValueError("An estimator depends on the order of the observations. Use simulate.")
    return plan.build_study(outcomes, weights / weights.sum(), f"Every sample of {n:,}", exact=True)
