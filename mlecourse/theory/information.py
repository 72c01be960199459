"""Fisher information and the Cramér–Rao bound."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlecourse.likelihood.base import Likelihood
from mlecourse.likelihood.independent import IndependentLikelihood, require_independent
from mlecourse.models.model import At, Model
from mlecourse.models.quantity import read_quantity
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import Array, concatenate_chunks, split_into_chunks, suppress_floating_point_warnings
from mlecourse.numerics.linalg import cholesky, diagonal, diagonal_matrix, invert, quadratic_form, sandwich
from mlecourse.numerics.progress import show_progress
from mlecourse.theory.expectation import discretise, drop_non_finite, expect, plan_likelihood, read_interior_point

DISTRIBUTIONS_PER_CHUNK = 128
STEP_LENGTH = 1e-3  # in standard deviations of one observation
MAX_LOST_MASS = 1e-9  # a boundary may move if the density vanishes so fast there that next to no probability crosses it
MAX_SCORE_MEAN = 1e-3  # in standard deviations of the score
MIN_INFORMATION_SHARE = 1e-9  # of the variance of a finite change in the log-density; less is rounding error


def map_over_chunks(
    function: Callable[[IndependentLikelihood, Array], Array], likelihood: IndependentLikelihood, point: Array
) -> Array:
    """Apply a function that needs quadrature to a few samples at a time."""
    chunks = split_into_chunks(len(likelihood), likelihood.model.observation_count or 1, DISTRIBUTIONS_PER_CHUNK)
    return concatenate_chunks(
        [function(likelihood.select_samples(chunk), point[:, chunk]) for chunk in show_progress(chunks)]
    )


def measure_lost_mass(distribution: IndependentLikelihood, point: Array, length: float) -> Array:
    """Return the most probability that leaves the support when a parameter moves by ``length`` standard deviations."""
    terms = distribution.compute_terms(point[:, None])

    def compute_change_inside(moved: Array) -> Array:  # the boundaries being sought must not set the step
        return expect(distribution, drop_non_finite(distribution.compute_terms(moved) - terms))

    scale = differences.estimate_axis_scale(compute_change_inside, point, distribution.is_bounded)
    moved_terms = np.concatenate(
        differences.evaluate_both_sides(distribution.compute_terms, point, diagonal_matrix(length * scale))
    )
    return expect(distribution, ~np.isfinite(moved_terms)).max(axis=0)


def discretise_fixed_support_model(likelihood: IndependentLikelihood, point: Array) -> IndependentLikelihood:
    distribution = discretise(likelihood, likelihood.space.to_theta(point))
    if (measure_lost_mass(distribution, point, STEP_LENGTH) > MAX_LOST_MASS).all():
        raise ValueError(
            f"The support of {likelihood.model.name} moves with its parameters, so the condition of common support "
            "fails. The usual theory of information, bound and bias cannot be relied on. See the chapter on regularity."
        )
    return distribution


def compute_score_variance(likelihood: IndependentLikelihood, point: Array) -> Array:
    """Compute the information of one observation from its definition."""
    distribution = discretise_fixed_support_model(likelihood, point)
    scores = drop_non_finite(distribution.compute_scores(point))
    is_biased = np.abs(expect(distribution, scores)) > MAX_SCORE_MEAN * np.sqrt(expect(distribution, scores**2))
    if is_biased.any(axis=0).all() and has_information(distribution, point):
        raise ValueError(
            f"The score of {likelihood.model.name} does not have mean 0. Either its density integrates to 1 only at "
            "these parameter values, or its support moves with them. Check the normalising constant."
        )
    return np.array([expect(distribution, scores * score) for score in scores])


def compute_expected_information(likelihood: Likelihood, point: Array) -> Array:
    """Return the expected information of the whole sample about the point."""
    likelihood = require_independent(likelihood, "Expected information", complete=True)
    known = likelihood.compute_known_information(point)
    return map_over_chunks(compute_score_variance, likelihood, point) * likelihood.n if known is None else known


def has_information(distribution: IndependentLikelihood, point: Array) -> bool:
    """Return False if in some direction the information explains next to none of the change in the log-density."""
    scores = drop_non_finite(distribution.compute_scores(point))
    matrix, scale = expect(distribution, scores * scores[:, None]), distribution.estimate_axis_scale(point)
    up, down = differences.evaluate_both_sides(distribution.compute_terms, point, diagonal_matrix(scale / 4))
    one_sided = drop_non_finite(up - distribution.compute_terms(point[:, None]))
    shares = diagonal(matrix) * scale**2 / expect(distribution, one_sided**2 + drop_non_finite(up - down) ** 2)
    return bool(min(shares.min(), cholesky(matrix)[1].min()) > MIN_INFORMATION_SHARE)


@suppress_floating_point_warnings
def fisher_information(model: Model, at: At) -> Array:
    """The Fisher information of one observation. With covariates, it is the average over their rows.

    Args:
        model: The model.
        at: The value of each free parameter.

    Returns:
        A matrix in the order of ``model.parameters``.

    >>> import mlecourse as mle
    >>> mle.fisher_information(mle.Poisson(), {"rate": 4.0})
    array([[0.25]])
    """
    likelihood = plan_likelihood(model, 1)
    point = read_interior_point(likelihood, at)
    transposed = likelihood.space.compute_jacobian(point, inverse=True).swapaxes(0, 1)
    return sandwich(transposed, compute_expected_information(likelihood, point))[..., 0]


@suppress_floating_point_warnings
def cramer_rao_bound(model: Model, at: At, n: int | None = None, g: Callable[..., Any] | None = None) -> Any:
    """The Cramér–Rao lower bound for an unbiased estimator.

    Raises ValueError, naming the condition, where the bound does not apply.

    Args:
        model: The model.
        at: The value of each free parameter.
        n: The number of observations; by default 1, or with covariates one for each row.
        g: A function of the parameters, which takes those that it needs by name.

    Returns:
        The bound on the covariance matrix; or with ``g``, the bound on the variance of an estimator of g(θ).

    >>> import mlecourse as mle
    >>> round(mle.cramer_rao_bound(mle.Bernoulli(), {"p": 0.75}, n=200, g=lambda p: p / (1 - p)), 6)
    0.24
    """
    likelihood = plan_likelihood(model, n)
    space, point = likelihood.space, read_interior_point(likelihood, at)
    information = compute_expected_information(likelihood, point)
    bound, is_exact = invert(information), likelihood.compute_known_information(point) is not None
    if not (
        np.isfinite(bound).all() and (is_exact or has_information(discretise(likelihood, space.to_theta(point)), point))
    ):
        raise ValueError(
            "The bound needs finite positive information, and the information here is singular or infinite."
        )
    if g is None:
        return sandwich(space.compute_jacobian(point), bound)[..., 0]
    quantity = read_quantity(g, space.names)
    steps = differences.choose_steps(information / likelihood.n, point, space.is_bounded, STEP_LENGTH)
    gradient = differences.extrapolate_gradient(lambda moved: quantity(space.to_theta(moved)), point, steps)
    return float(quadratic_form(bound, gradient)[0])
