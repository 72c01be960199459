"""Monte Carlo studies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mlecourse.models.model import At, Model
from mlecourse.models.validation import read_count
from mlecourse.numerics.arrays import MEMORY_CHUNK_SIZE, Seed, split_into_chunks
from mlecourse.numerics.progress import show_progress
from mlecourse.studies.plan import Estimator, Outcome, Plan
from mlecourse.studies.sampling_design import read_sampling_design
from mlecourse.studies.study import Study

MAX_REPLICATES = 10**7
MAX_OBSERVATIONS = 10**7  # in one sample
MAX_DRAWS = 5 * 10**9
MAX_SAMPLES_PER_CHUNK = 20_000


def simulate(
    model: Model,
    at: At,
    n: int,
    replicates: int = 10_000,
    *,
    rng: Seed = None,
    estimators: Mapping[str, Estimator] | Sequence[str] | None = None,
    intervals: Sequence[str] = (),
    level: float = 0.95,
    fitted: Model | None = None,
    target: At | None = None,
    censor_at: Any = None,
    truncation_bounds: Any = None,
) -> Study:
    """Draw many samples and try estimators and intervals on each. A long run shows a progress bar.

    Args:
        model: The true model.
        at: Its true parameters.
        n: The size of each sample.
        replicates: The number of samples, at most 10 million.
        rng: A seed or a generator.
        estimators: By label: a method of `fit`, a correction, or a function that takes a ``(replicates, n)`` array
            and returns a dictionary of arrays. The default is ``{"MLE": "mle"}``.
        intervals: Methods of `Fit.interval` whose coverage you want.
        level: Their level.
        fitted: The model to fit, if it is not the true one.
        target: The values to judge against, where they are not those in ``at``.
        censor_at: A number, or a column with an entry for each observation: a larger draw is censored there.
        truncation_bounds: As for `fit`. Each observation is drawn within its bounds.

    Returns:
        The `Study`.

    >>> import mlecourse as mle
    >>> bias = mle.simulate(mle.Exponential(), {"rate": 1}, n=11, rng=0).bias("rate")
    >>> abs(bias.value - 0.1) < 4 * bias.error
    True
    """
    plan = Plan(model, at, estimators, intervals, level, fitted, target)
    n, replicates = (
        read_count(n, "n", MAX_OBSERVATIONS),
        read_count(replicates, "replicates", MAX_REPLICATES, minimum=2),
    )
    read_count(n * replicates, "n × replicates", MAX_DRAWS)
    design = read_sampling_design(model, n, censor_at, truncation_bounds)
    draws = np.random.default_rng(rng)
    resampling = draws.spawn(1)[0]  # so that adding a bootstrap does not change the samples

    def iterate_outcomes() -> Iterator[Outcome]:
        for chunk in show_progress(split_into_chunks(replicates, n, min(MEMORY_CHUNK_SIZE, n * MAX_SAMPLES_PER_CHUNK))):
            samples, censored = design.draw(plan.at, (chunk.stop - chunk.start, n), draws)
            yield plan.run(samples, resampling, censored, truncation_bounds)

    return plan.build_study(
        iterate_outcomes(), np.full(replicates, 1 / replicates), f"{replicates:,} samples of {n:,}", exact=False
    )
