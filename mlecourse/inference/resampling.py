"""The bootstrap and the jackknife: the same estimator on altered samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlecourse.inference.estimators import Estimation, estimate
from mlecourse.likelihood import resampling
from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.independent import require_independent
from mlecourse.models.status import Status
from mlecourse.models.validation import read_count
from mlecourse.numerics.arrays import MEMORY_CHUNK_SIZE, Array, Seed, concatenate_chunks, split_into_chunks
from mlecourse.numerics.progress import show_progress
from mlecourse.optimisation.result import SearchResult
from mlecourse.theory.bias import compute_bias

DEFAULT_RESAMPLES = 1999
MAX_RESAMPLED_OBSERVATIONS = 2 * 10**9
MAX_RESAMPLE_SIZE = 10**7
MAX_STORED_NUMBERS = 10**8  # estimates, or the observations that `Fit.bootstrap` keeps
CORRECTIONS = ("cox_snell", "jackknife", "bootstrap")


class Resampler(NamedTuple):
    draw: Callable[[Array, Array], Likelihood]  # of (each resample's sample index, its number within that sample)
    size: int  # the observations in one resample


def create_bootstrap_resampler(result: SearchResult, rng: Seed, *, parametric: bool) -> Resampler:
    likelihood, generator = require_independent(result.likelihood, "Bootstrap resampling"), np.random.default_rng(rng)
    resampling.check_integer_weights(likelihood, "The bootstrap")
    if not parametric:
        return Resampler(lambda indices, _: resampling.resample(likelihood, indices, generator), likelihood.term_count)
    size = read_count(resampling.get_simulation_size(likelihood), "The size of one resample", MAX_RESAMPLE_SIZE)
    return Resampler(
        lambda indices, _: resampling.simulate_from_fit(likelihood, result.estimate, indices, generator), size
    )


def compute_replicates(result: SearchResult, method: str, resampler: Resampler, count: int) -> Array:
    """Return estimates of shape ``(d, count, samples)``, computed a chunk at a time."""
    total, d = len(result) * count, len(result.estimate)
    read_count(total * resampler.size, "The number of resampled observations", MAX_RESAMPLED_OBSERVATIONS)
    read_count(total * d, "The number of resampled estimates", MAX_STORED_NUMBERS)
    chunks = [
        estimate(
            resampler.draw(*np.divmod(np.arange(chunk.start, chunk.stop), count)), method, is_resample=True
        ).result.estimate
        for chunk in show_progress(split_into_chunks(total, resampler.size + d**2, MEMORY_CHUNK_SIZE))
    ]
    return concatenate_chunks(chunks).reshape(d, len(result), count).swapaxes(1, 2)


def compute_percentile_interval(estimates: Array, level: float) -> Array:
    """A resample with no estimate counts against both endpoints, so it is never dropped."""
    tail, is_missing = (1 - level) / 2, np.isnan(estimates)
    low = np.quantile(np.where(is_missing, -np.inf, estimates), tail, axis=0, method="lower")
    high = np.quantile(np.where(is_missing, np.inf, estimates), 1 - tail, axis=0, method="higher")
    return np.array([low, high])


def correct_bias(estimation: Estimation, correction: str, resample_count: int, rng: Seed) -> Array:
    """Return the estimates less their bias; NaN for a sample with no estimate."""
    result, method = estimation.result, estimation.method
    if correction == "jackknife":
        return _apply_jackknife(result, method)
    if correction == "cox_snell" and method != "mle":
        raise ValueError(
            f"Cox and Snell's formula is the bias of the maximum likelihood estimate only; got method={method!r}."
        )
    has_estimate = np.isfinite(result.estimate).all(axis=0) & ~result.has_status(Status.NO_MLE)
    has_estimate &= ~result.is_at_infinity | (correction == "bootstrap")
    corrected = np.where(has_estimate, result.estimate, np.nan)
    for chunk in result.likelihood.split_into_chunks() if correction == "cox_snell" else [slice(0, None)]:
        if not (indices := chunk.start + np.flatnonzero(has_estimate[chunk])).size:
            continue
        selected = result.select_samples(indices)
        if correction == "cox_snell":
            corrected[:, indices] -= compute_bias(selected.likelihood, selected.point)
        else:
            resampler = create_bootstrap_resampler(selected, rng, parametric=True)
            replicates = compute_replicates(selected, method, resampler, read_count(resample_count, "resamples"))
            corrected[:, indices] += selected.estimate - replicates.mean(axis=1)
    return corrected


def _apply_jackknife(result: SearchResult, method: str) -> Array:
    """Return n × estimate − (n − 1) × the mean of the estimates that each leave one observation out."""
    likelihood = require_independent(result.likelihood, "Jackknife resampling")
    resampling.check_integer_weights(likelihood, "The jackknife")
    if likelihood.n.min() < 2:
        raise ValueError(f"The jackknife needs at least two observations; got n = {likelihood.n.min():g}.")
    resampler = Resampler(
        lambda indices, omitted: resampling.leave_one_out(likelihood, indices, omitted), likelihood.term_count
    )
    replicates = compute_replicates(result, method, resampler, likelihood.term_count)
    return likelihood.n * result.estimate - (likelihood.n - 1) * likelihood.sample.average(replicates.swapaxes(1, 2))
