"""A numerical look at the seven regularity conditions: evidence, never proof."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlecourse.likelihood.independent import IndependentLikelihood
from mlecourse.models.model import At, Model
from mlecourse.models.validation import check_choice
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import Array, suppress_floating_point_warnings
from mlecourse.numerics.linalg import diagonal, diagonal_matrix
from mlecourse.numerics.newton import maximise_newton
from mlecourse.optimisation.initial_values import select_initial_values
from mlecourse.optimisation.strategy import CANDIDATES_PER_PARAMETER, SCAN_SIZE, select_strategy
from mlecourse.tables import Table, Tabular
from mlecourse.theory.expectation import discretise_model, drop_non_finite, expect, plan_likelihood
from mlecourse.theory.information import has_information, measure_lost_mass

# Steps are in units of the axis scale, which is about one standard deviation of one observation.
SCATTERED_STARTS = 16
EQUALITY_TOLERANCE, MIN_DISTANCE = 1e-11, 0.2  # for another point to give the same expected log-likelihood
NEIGHBOURHOOD, SUPPORT_STEP, MAX_LOST_MASS = 0.1, 0.05, 1e-10
COARSE_GRID, FINE_GRID = 25, 125  # third differences grow 25 times between these on a kink
MAX_THIRD_GROWTH, NEGLIGIBLE_THIRD, MIN_NODE_WEIGHT = 3, 1e-3, 1e-9
TERM_ROUNDING, GRID_ROUNDING = 1e-13, 100  # relative to the log-density, and in units of the grid's own rounding
DERIVATIVE_STEP, FINE_STEP, BOUNDARY_STEP = 1e-3, 1e-6, 1e-2
FIRST_IDENTITY_TOLERANCE, SECOND_IDENTITY_TOLERANCE = 1e-3, 1e-2
MAX_INFORMATION_GROWTH = 1.3  # as the step shrinks, or the point nears the boundary, for a finite information
INSIDE_OFFSET, NEARER_OFFSET = 1e-3, 1e-5  # from a bound; the other conditions are examined just inside it
MIN_CURVATURE, BOUNDARY_SCALE_FACTOR = 1e-10, 0.01

CONDITIONS = (
    "identifiability",
    "common support",
    "interior truth",
    "smoothness",
    "differentiation under the integral",
    "finite positive information",
    "dominated third derivative",
)


class Check(NamedTuple):
    holds: bool
    evidence: str


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    """A check of each condition, such as ``audit["smoothness"]``, with ``holds`` (a bool) and ``evidence``.

    The conditions are "identifiability", "common support", "interior truth", "smoothness", "differentiation under the
    integral", "finite positive information" and "dominated third derivative".
    """

    title: str
    checks: tuple[Check, ...]

    def __getitem__(self, condition: str) -> Check:
        check_choice(condition, CONDITIONS, "condition")
        return self.checks[CONDITIONS.index(condition)]

    def __iter__(self) -> Iterator[str]:
        return iter(CONDITIONS)

    @property
    def broken(self) -> tuple[str, ...]:
        """The conditions that look broken."""
        return tuple(name for name in self if not self[name].holds)

    def build_table(self) -> Table:
        rows = [[name, "holds" if self[name].holds else "BROKEN", self[name].evidence] for name in self]
        return Table(self.title, ["condition", "looks", "evidence"], rows, ["Numerical evidence, not proof."])


def _describe(names: list[str], theta: Array) -> str:
    return ", ".join(f"{name} = {value:.4g}" for name, value in zip(names, theta.ravel(), strict=True))


def _check_identifiability(truth: IndependentLikelihood, point: Array, scale: Array) -> Check:
    """Maximise the expected log-likelihood from many starts, looking for a second way to reach its maximum."""
    space, strategy, d = truth.space, select_strategy(truth), len(point)
    theta = space.to_theta(point)
    scattered = point + 2 * scale * np.random.default_rng(0).standard_normal((d, SCATTERED_STARTS))
    mirrored = space.to_point(theta * (1 - 2 * np.eye(d)))
    screened = select_initial_values(strategy.thin(SCAN_SIZE), strategy.guesses, CANDIDATES_PER_PARAMETER * d)
    starts = np.hstack([scattered, mirrored, space.to_point(screened[:, :, 0])])
    starts = starts[:, np.isfinite(starts).all(axis=0)]
    result = maximise_newton(truth.select_samples(np.zeros(starts.shape[1], dtype=int)), starts)
    others = space.to_theta(result.point)
    distance = (np.abs(others - theta) / _estimate_theta_scale(truth, point, scale)).max(axis=0)
    is_equivalent = (np.abs(result.value - truth.compute_value(point)) < EQUALITY_TOLERANCE) & (distance > MIN_DISTANCE)
    if is_equivalent.any():
        nearest = others[:, np.where(is_equivalent, distance, np.inf).argmin()]
        return Check(False, f"{_describe(space.names, nearest)} gives the same distribution")
    return Check(True, f"{starts.shape[1]} searches found no other values with the same distribution")


def _estimate_theta_scale(truth: IndependentLikelihood, point: Array, scale: Array) -> Array:
    """Return a sizeable change in each parameter. Near a bound, a change can be large in ratio and yet not matter."""
    hessian = differences.compute_derivatives(
        truth.compute_value, point, diagonal_matrix(NEIGHBOURHOOD * scale)
    ).hessian
    deviation = (np.abs(diagonal(hessian)) + MIN_CURVATURE) ** -0.5
    return diagonal(truth.space.compute_jacobian(point)) * np.fmax(
        scale, BOUNDARY_SCALE_FACTOR * truth.is_bounded * deviation
    )


def _check_common_support(truth: IndependentLikelihood, point: Array, scale: Array) -> Check:
    model, moved = truth.model, point[:, None] + diagonal_matrix(NEIGHBOURHOOD * scale)
    supports = (model.support_at(*model.compute_arguments(truth.space.to_values(where))) for where in (point, moved))
    if (
        any(np.any(a != b) for a, b in zip(*supports, strict=True))
        or measure_lost_mass(truth, point, SUPPORT_STEP)[0] > MAX_LOST_MASS
    ):
        return Check(False, "the set of possible observations moves with the parameters")
    return Check(True, "nearby parameter values allow the same observations")


def _bound_third_derivative(truth: IndependentLikelihood, point: Array, scale: Array, grid_size: int) -> Array:
    """Return, for each parameter and node, the largest third difference quotient along a short line."""
    offsets = np.linspace(-NEIGHBOURHOOD, NEIGHBOURHOOD, grid_size + 1)[:, None]
    lines = np.array([truth.compute_terms(point[:, None] + step[:, None] * offsets) for step in diagonal_matrix(scale)])
    theta_spacing = np.spacing(np.abs(truth.space.to_theta(point))) / diagonal(truth.space.compute_jacobian(point))
    unevenness = ((np.spacing(np.abs(point)) + theta_spacing) / scale)[:, :, None]
    rounding = TERM_ROUNDING * (1 + np.abs(lines).max(axis=1)) + GRID_ROUNDING * unevenness * np.ptp(lines, axis=1)
    third = np.abs(np.diff(lines, 3, axis=1)).max(axis=1)
    return np.maximum(third - rounding, 0) / (2 * NEIGHBOURHOOD / grid_size) ** 3


def _check_third_derivative(truth: IndependentLikelihood, point: Array, scale: Array) -> tuple[Check, Check]:
    """Check smoothness, and that the third derivative is dominated."""
    if measure_lost_mass(truth, point, SUPPORT_STEP)[0] <= MAX_LOST_MASS < measure_lost_mass(truth, point, 1)[0]:
        scale = scale * SUPPORT_STEP / NEIGHBOURHOOD  # stay where the support is known to be common
    coarse, fine = (_bound_third_derivative(truth, point, scale, size) for size in (COARSE_GRID, FINE_GRID))
    is_rough = ~(fine < MAX_THIRD_GROWTH * coarse + NEGLIGIBLE_THIRD) & (truth.sample.counts.T > MIN_NODE_WEIGHT)
    if is_rough.any():
        name = truth.space.names[is_rough.any(axis=(1, 2)).argmax()]
        defect = "has a kink or a jump" if np.isfinite(fine).all() else "becomes infinite with a small change"
        return Check(False, f"the log-density {defect} in {name}"), Check(False, "there is none to bound")
    is_dominated = bool(expect(truth, drop_non_finite(fine)).max() < np.inf)
    evidence = f"its largest value nearby has {'a finite' if is_dominated else 'an infinite'} mean"
    return Check(True, "third differences settle as the step shrinks"), Check(is_dominated, evidence)


def _check_bartlett_identities(truth: IndependentLikelihood, point: Array, scale: Array) -> Check:
    steps = diagonal_matrix(DERIVATIVE_STEP * scale)
    _, scores, hessians = map(drop_non_finite, differences.compute_derivatives(truth.compute_terms, point, steps))
    # Omit the few nodes whose stencil straddles a kink: the derivatives there are not the density's own.
    wider = drop_non_finite(differences.compute_derivatives(truth.compute_terms, point, 2 * steps).hessian)
    hessians = np.where(np.abs(hessians - wider) * scale[:, None] * scale[:, None, None] < 1, hessians, 0)
    if not np.abs(expect(truth, scores) * scale).max() < FIRST_IDENTITY_TOLERANCE:
        return Check(False, "the score does not have mean 0")
    mismatch = expect(truth, hessians + scores * scores[:, None]) * scale * scale[:, None]
    if not np.abs(mismatch).max() < SECOND_IDENTITY_TOLERANCE:
        return Check(False, "the score's variance differs from the expected curvature")
    return Check(True, "both Bartlett identities hold")


def _check_information(truth: IndependentLikelihood, point: Array, scale: Array, nearer_theta: Array | None) -> Check:
    def compute_variance(distribution: IndependentLikelihood, where: Array, length: float) -> Array:
        scores = differences.compute_gradient(distribution.compute_terms, where, diagonal_matrix(scale * length))
        return expect(distribution, drop_non_finite(scores) ** 2) / diagonal(truth.space.compute_jacobian(where)) ** 2

    if nearer_theta is None:
        coarse, fine = compute_variance(truth, point, DERIVATIVE_STEP), compute_variance(truth, point, FINE_STEP)
    else:
        coarse = compute_variance(truth, point, BOUNDARY_STEP)
        fine = compute_variance(
            discretise_model(truth.model, nearer_theta), truth.space.to_point(nearer_theta), BOUNDARY_STEP
        )
    if not (fine <= MAX_INFORMATION_GROWTH * coarse).all() or np.isinf(fine).any():
        return Check(False, "the score's variance is infinite, or too nearly so to compute")
    if not has_information(truth, point):
        return Check(False, "the information is zero in some direction")
    return Check(True, "the score's variance is finite and positive definite")


@suppress_floating_point_warnings
def audit(model: Model, at: At) -> Audit:
    """Check the seven regularity conditions numerically at one point, and say which look broken.

    Args:
        model: A model for identically distributed observations.
        at: The value of each free parameter.

    Returns:
        The result of each check, which prints as a table.

    >>> import mlecourse as mle
    >>> mle.audit(mle.Gamma(), {"shape": 2, "scale": 1}).broken
    ()
    >>> "common support" in mle.audit(mle.Uniform(), {"theta": 1}).broken
    True
    """
    space = plan_likelihood(model).space
    theta, (low, high) = model.read_theta(at), space.bounds
    inward = ((theta == low) * 1.0 - (theta == high)) * np.minimum(high - low, 1)
    truth, point = (
        discretise_model(model, theta + INSIDE_OFFSET * inward),
        space.to_point(theta + INSIDE_OFFSET * inward),
    )
    scale = truth.estimate_axis_scale(point)
    smoothness, domination = _check_third_derivative(truth, point, scale)
    on_boundary = ", ".join(name for name, offset in zip(space.names, inward, strict=True) if offset)
    checks = (
        _check_identifiability(truth, point, scale),
        _check_common_support(truth, point, scale),
        Check(not on_boundary, f"{on_boundary} is at the end of its range" if on_boundary else "inside every range"),
        smoothness,
        _check_bartlett_identities(truth, point, scale),
        _check_information(truth, point, scale, theta + NEARER_OFFSET * inward if on_boundary else None),
        domination,
    )
    return Audit(f"{model!r} at {_describe(space.names, theta)}", checks)
