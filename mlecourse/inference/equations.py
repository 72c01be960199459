"""Estimates that solve an equation: Firth's adjusted score, and the method of moments."""

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.firth import penalise
from mlecourse.likelihood.independent import IndependentLikelihood, require_independent
from mlecourse.models.status import Diagnosis, Status
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.finite_differences import get_axis_scale
from mlecourse.numerics.linalg import cholesky, matvec, solve_lower
from mlecourse.numerics.root_finding import solve_equations
from mlecourse.optimisation.result import SearchResult
from mlecourse.optimisation.search import search
from mlecourse.optimisation.strategy import select_strategy
from mlecourse.theory.bias import compute_bias
from mlecourse.theory.expectation import discretise, expect
from mlecourse.theory.information import compute_expected_information, map_over_chunks

MIN_MEAN_CHANGE = 1e-9  # in standard deviations; a mean that changes less does not depend on the free parameters

_FIRTH_REASON = "Firth's adjusted score is zero here, which removes the bias of order 1/n."
_MOMENTS_REASON = (
    "The model's moments match the sample's. The likelihood's curvature says nothing about the error of this estimate, "
    'so there is no standard error: use interval(name, method="bootstrap").'
)


def estimate_by_firth(likelihood: Likelihood) -> tuple[SearchResult, SearchResult]:
    """Return Firth's estimate, and the maximum that its profile intervals are built around."""
    if (penalised := penalise(likelihood)) is None:
        maximum = search(require_independent(likelihood, "Firth's method", complete=True))
        return solve_adjusted_score(maximum), maximum
    maximum = search(penalised)
    reason = np.where(maximum.has_status(Status.REGULAR), _FIRTH_REASON, maximum.outcome.reason)
    # The fit reports the likelihood without the penalty.
    return SearchResult(likelihood, maximum.outcome).update(value=maximum.value * np.nan, reason=reason), maximum


def solve_adjusted_score(maximum: SearchResult) -> SearchResult:
    """Solve score − information × bias = 0. A sample with neither a root nor a smooth MLE keeps the MLE's status."""
    likelihood, space = maximum.likelihood, maximum.likelihood.space
    if not (usable := np.flatnonzero(np.isfinite(maximum.value))).size:
        return maximum

    def compute_residuals(point: Array, indices: Array) -> Array:
        selected = likelihood.select_samples(usable[indices])
        bias = matvec(space.compute_jacobian(point, inverse=True), compute_bias(selected, point))
        score = selected.compute_derivatives(point, maximum.curvature[..., usable[indices]], precise=True).gradient
        lower, _ = cholesky(compute_expected_information(selected, point))
        return solve_lower(lower, score) - matvec(lower.swapaxes(0, 1), bias)

    scale, root = get_axis_scale(maximum.curvature, space.is_bounded), np.full(maximum.point.shape, np.nan)
    root[:, usable] = solve_equations(
        compute_residuals, maximum.reference_point[:, usable], scale[:, usable], space.is_bounded
    )
    is_changed = ~np.isnan(root[0]) | maximum.is_smooth
    solved = _diagnose_solution(likelihood, space.to_theta(root), _FIRTH_REASON, "Firth's equation")
    return maximum.replace_samples(is_changed, solved.select_samples(is_changed))


def _diagnose_solution(likelihood: Likelihood, theta: Array, reason: str, equation_name: str) -> SearchResult:
    space = likelihood.space
    is_closed = np.array([[name in space.closed] for name in space.names])
    is_at_bound = is_closed & np.isfinite(theta) & (theta == space.bounds).any(axis=0)
    failure = f"{equation_name} has no solution that could be found in the parameter space."
    boundary = f"{equation_name} has its solution on the edge of the parameter space."
    diagnoses = [
        Diagnosis(
            ~(space.is_interior(theta) | is_at_bound).all(axis=0),
            Status.NOT_CONVERGED,
            failure,
            advice="Try maximum likelihood.",
        ),
        Diagnosis(is_at_bound.any(axis=0), Status.BOUNDARY, boundary, space.merge_fixed(theta), advice=""),
        Diagnosis(True, Status.REGULAR, reason, space.merge_fixed(theta), advice=""),
    ]
    return SearchResult.create(likelihood, diagnoses)


def estimate_by_moments(likelihood: Likelihood) -> SearchResult:
    likelihood = require_independent(likelihood, "The method of moments", complete=True)
    model, sample = likelihood.model, likelihood.sample
    if model.observation_count is not None:
        raise ValueError(
            f"The method of moments needs identically distributed observations, but {model.name} has covariates."
        )
    if not model.fixed and (known := model.from_moments(sample.mean, sample.variance)) is not None:
        theta = likelihood.space.select_free(known, len(likelihood))
    else:
        theta = map_over_chunks(
            match_moments, likelihood, likelihood.space.to_point(select_strategy(likelihood).propose_starts()[:, 0])
        )
    return _diagnose_solution(likelihood, theta, _MOMENTS_REASON, "The moment equation")


def match_moments(likelihood: IndependentLikelihood, start: Array) -> Array:
    """Match the lowest moments that depend on the free parameters, as many as there are parameters."""
    sample, space, everyone = likelihood.sample, likelihood.space, np.arange(len(likelihood))
    centre, spread = sample.mean, sample.spread

    def compute_powers(x: Array, indices: Array, orders: Array) -> Array:
        return ((x - centre[indices, None]) / spread[indices, None]) ** orders[:, None, None]

    def compute_moments(point: Array, indices: Array, orders: Array) -> Array:
        truth = discretise(likelihood.select_samples(indices), space.to_theta(point))
        return expect(truth, compute_powers(truth.sample.x, indices, orders).swapaxes(1, 2))

    # With the centre of a symmetric family fixed, the mean says nothing, so only the even moments are used.
    scale = get_axis_scale(likelihood.estimate_curvature(start), space.is_bounded)
    perturbed = start + scale * np.random.default_rng(0).uniform(0.5, 1, (len(start), 1))
    mean, perturbed_mean = (compute_moments(point, everyone, np.array([1]))[0] for point in (start, perturbed))
    orders = np.arange(1, len(start) + 1)
    if not (np.abs(perturbed_mean - mean) > MIN_MEAN_CHANGE).any():
        orders, centre = 2 * orders, centre + spread * mean
    if not np.isfinite(compute_moments(start, everyone, orders)).all(axis=0).any():
        raise ValueError(f"The method of moments needs moments, and those of {likelihood.model.name} are not finite.")
    observed = sample.average(compute_powers(sample.x, everyone, orders))

    def compute_residuals(point: Array, indices: Array) -> Array:
        return compute_moments(point, indices, orders) - observed[:, indices]

    return space.to_theta(solve_equations(compute_residuals, start, scale, space.is_bounded))
