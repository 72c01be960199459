"""A cheap test that a likelihood has one maximum, which spares most ordinary samples the whole exploration.

A sum of concave terms has one peak. So each parameter is swept across all its guesses, and the terms of the smallest,
middle and largest observations must be concave in it. The maximum must then be nearly quadratic, with no relabelled
copy, and if a sweep left the support, its boundary must have no singularity.
"""

from dataclasses import replace

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.numerics.arrays import Array, take_candidates
from mlecourse.numerics.linalg import diagonal_matrix
from mlecourse.numerics.newton import NewtonResult
from mlecourse.numerics.transforms import to_unconstrained
from mlecourse.optimisation.local import find_local_maximum, is_nearly_quadratic
from mlecourse.optimisation.relabelling import propose_copies
from mlecourse.optimisation.singularities import probe_support_boundaries
from mlecourse.optimisation.strategy import SearchStrategy, select_strategy

SWEPT_LEVELS = np.array([0, 0.5, 1])  # quantiles of the sample
SWEEP_COPIES = 4  # the working memory, in copies of a sample
CONCAVITY_TOLERANCE = 1e-9  # relative to the terms
MIN_VARIATION = 1.0  # terms that vary less may only seem concave, because the sweep has missed a narrow peak


def find_only_maximum(strategy: SearchStrategy) -> NewtonResult | None:
    """Return one run for each sample, with ``is_local_maximum`` set where the test is passed; None if none can."""
    if not strategy.can_sweep:
        return None
    likelihood, thinned = strategy.likelihood, strategy.thin(len(SWEPT_LEVELS))
    start, is_concave, leaves_support = _sweep_parameters(strategy, thinned)
    if not is_concave.any():
        return None
    start[:, ~is_concave] = np.nan
    scale = thinned.estimate_axis_scale(start) * np.sqrt(thinned.n / likelihood.n)
    run = find_local_maximum(likelihood, start, diagonal_matrix(scale**-2.0))
    is_only = is_nearly_quadratic(likelihood, run) & np.isnan(propose_copies(likelihood, run)).all(axis=(0, 1))
    if (indices := np.flatnonzero(is_only & leaves_support)).size:
        is_only[indices] = ~probe_support_boundaries(select_strategy(likelihood.select_subset(indices)))
    return replace(run, is_local_maximum=is_only)


def _sweep_parameters(strategy: SearchStrategy, thinned: Likelihood) -> tuple[Array, Array, Array]:
    """Move each parameter in turn to its best guess. Return the point, and the two findings of the last sweeps."""
    space, d = thinned.space, len(strategy.guesses)
    theta = np.array([guesses[0] for guesses in strategy.guesses])
    grids = [np.sort(grid, axis=0) for grid in strategy.list_scan_grids(theta, SWEPT_LEVELS)]
    is_concave, leaves_support = np.ones(len(thinned), dtype=bool), np.zeros(len(thinned), dtype=bool)
    for sweep_index in range(2 * d - 1):
        j = sweep_index % d
        terms = thinned.compute_terms_at([*theta[:j], grids[j], *theta[j + 1 :]])
        terms = np.where(np.isnan(terms), -np.inf, terms)
        values = terms.sum(axis=1)
        theta[j] = take_candidates(grids[j], values.argmax(axis=0))
        if sweep_index >= d - 1:  # before this, the other parameters may be absurd
            coordinates = to_unconstrained(grids[j], *space.free_ranges[j])
            is_concave &= _is_concave(coordinates, terms) | _is_concave(grids[j], terms)
            is_concave &= np.isfinite(values.max(axis=0)) & (np.ptp(values, axis=0) > MIN_VARIATION)
            leaves_support |= (values == -np.inf).any(axis=0)
    return space.to_point(theta), is_concave, leaves_support


def _is_concave(grid: Array, terms: Array) -> Array:
    """Return True for each sample in which no term lies below the chord between its neighbours on the grid."""
    share = ((grid[1:-1] - grid[:-2]) / (grid[2:] - grid[:-2]))[:, None]
    chord = terms[:-2] * (1 - share) + terms[2:] * share
    return ~(terms[1:-1] < chord - CONCAVITY_TOLERANCE * (1 + np.abs(chord))).any(axis=(0, 1))
