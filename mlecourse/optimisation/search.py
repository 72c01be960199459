"""Find each sample's maximum: by a formula, by one run of Newton's method, or else by exploring."""

from collections.abc import Callable

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.models.status import INTERIOR_CAUSE, OVERFLOW_CAUSE, Diagnosis, Status, diagnose_regular
from mlecourse.numerics.parallel import MAX_THREADS, map_chunks
from mlecourse.optimisation.classification import classify_runs
from mlecourse.optimisation.equivalence import convert_result
from mlecourse.optimisation.local import find_local_maximum
from mlecourse.optimisation.multistart import run_multistart
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.strategy import is_extreme, select_strategy
from mlecourse.optimisation.unimodality import SWEEP_COPIES, find_only_maximum

type _Step = Callable[[Likelihood, float], SearchResult]


def search(likelihood: Likelihood, depth: float = 0) -> SearchResult:
    """Maximise the likelihood of each sample. The result holds all maxima found within ``depth`` of the highest."""
    strategy = select_strategy(likelihood)
    if not likelihood.space.names:
        value = likelihood.compute_value_at(np.empty((0, len(likelihood))))
        return SearchResult.create(likelihood, [Diagnosis(True, Status.REGULAR, INTERIOR_CAUSE, supremum=value)])
    chunks = likelihood.split_into_chunks(SWEEP_COPIES if strategy.can_sweep else strategy.run_count)
    return (
        _search_chunk(likelihood, depth) if len(chunks) == 1 else _run_chunks(_search_chunk, likelihood, depth, chunks)
    )


def _run_chunks(step: _Step, likelihood: Likelihood, depth: float, chunks: list[slice]) -> SearchResult:
    # With formulas, NumPy's operations are so short that threads would mostly wait for each other.
    max_threads = 1 if likelihood.has_formulas else MAX_THREADS
    parts = map_chunks(lambda chunk: step(likelihood.select_samples(chunk), depth), chunks, max_threads)
    return SearchResult.concatenate(likelihood, parts)


def _search_chunk(likelihood: Likelihood, depth: float) -> SearchResult:
    strategy = select_strategy(likelihood)
    if (equivalent := strategy.equivalent) is not None:
        result = convert_result(strategy, search(equivalent, depth))
    else:
        result = SearchResult.create(likelihood, strategy.list_known_maxima())
    if (indices := np.flatnonzero(result.is_unresolved)).size:
        result = result.replace_samples(indices, _maximise_once(likelihood.select_subset(indices)))
    if (indices := np.flatnonzero(result.is_unresolved)).size:
        rest = likelihood.select_subset(indices)
        result = result.replace_samples(
            indices, _run_chunks(_explore, rest, depth, rest.split_into_chunks(strategy.run_count))
        )

    has_overflowed = (is_extreme(result.estimate) | ~likelihood.space.is_interior(result.estimate)).any(axis=0)
    return result.overwrite(Diagnosis(has_overflowed & result.is_smooth, Status.NOT_CONVERGED, OVERFLOW_CAUSE))


def _maximise_once(likelihood: Likelihood) -> SearchResult:
    """Resolve the samples that have one maximum, which one run of Newton's method reaches."""
    strategy = select_strategy(likelihood)
    if strategy.run_count == 1:
        run = find_local_maximum(likelihood, likelihood.space.to_point(strategy.propose_starts()[:, 0]))
    elif (found := find_only_maximum(strategy)) is not None:
        run = found
    else:
        return SearchResult.create(likelihood)
    regular = diagnose_regular(*likelihood.space.to_values(run.point), samples=run.is_local_maximum)
    result = SearchResult.create(likelihood, [*likelihood.diagnose_design(run), regular])
    return result.update(point=run.point, value=run.value)


def _explore(likelihood: Likelihood, depth: float) -> SearchResult:
    """Run Newton's method from many initial values, and find the status from where the runs end."""
    strategy = select_strategy(likelihood)
    return classify_runs(strategy, run_multistart(strategy, depth))
