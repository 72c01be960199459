"""Newton's method with backtracking, on every sample of a batch at once.

With gradient g and curvature C (minus the Hessian), the step is C⁻¹g. The *Newton decrement* gᵀC⁻¹g is the squared
length of the step in standard errors, and twice the increase that the quadratic approximation predicts.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from mlecourse.numerics.arrays import Array, BatchRecord, Indices
from mlecourse.numerics.finite_differences import Derivatives
from mlecourse.numerics.linalg import SINGULAR_PIVOT, cholesky, solve_lower, solve_transposed

MAX_ITERATIONS = 200
DECREMENT_TOLERANCE = 1e-12  # a step of 10⁻⁶ standard errors, which is then taken without an evaluation
MIN_USEFUL_INCREASE = 1e-14  # a shorter backtracked step cannot change the value
NOISE_THRESHOLD = 1e-6  # below this decrement, rounding error in the value can hide a real increase
RELATIVE_ROUNDING_ERROR = 1e-14  # of a sum of log-densities
CONCAVITY_TOLERANCE = 1e-6  # a relative pivot this far below 0 may still be the rounding error of a ridge
MAX_BOUNDED_STEP = 2.0  # in a log or logit coordinate
MAX_BOUNDED_DISPLACEMENT = 60.0  # beyond this, a log or logit coordinate has reached its limit
MAX_DECREMENT = 100.0  # plus twice |value|: a larger predicted increase is not credible
BACKTRACKING_FACTOR, RECOVERY_FACTOR = 4, 3
MIN_LINEAR_RATE = 0.1  # decrements that shrink more slowly than this are not converging quadratically
MIN_ACTIVE_SHARE = 0.8  # copying the data to drop fewer finished samples would cost more than it saves
# Quadratic convergence predicts the next decrement from the last two. Limits on the current and the predicted one:
PREDICTION_LIMITS, ROUGH_PREDICTION_LIMITS = (1e-8, 1e-21), (1e-2, 1e-8)
MIN_EXPECTED_INCREASE, MAX_EXPECTED_INCREASE = 0.3, 0.9  # of a successful step, in decrements; ½ for a quadratic


class Objective(Protocol):
    @property
    def is_bounded(self) -> Array: ...

    def compute_value(self, point: Array) -> Array: ...

    def compute_derivatives(self, point: Array, curvature: Array | None = None) -> Derivatives: ...

    def select_samples(self, indices: Indices) -> Self: ...


@dataclass(frozen=True, eq=False)
class NewtonResult(BatchRecord):
    point: Array
    value: Array
    curvature: Array
    last_step: Array
    converged: Array  # no further increase is available nearby
    is_local_maximum: Array  # converged, with positive definite curvature
    converged_linearly: Array  # as it does where the curvature vanishes at the limit
    was_progressing: Array  # only the iteration limit stopped it, as on a long curved ridge


class NewtonStep(NamedTuple):
    step: Array
    decrement: Array
    pivot: Array  # the smallest relative pivot of the curvature; negative where the function is not concave


@dataclass(frozen=True, eq=False)
class _State(BatchRecord):
    point: Array
    value: Array
    gradient: Array
    hessian: Array
    damping: Array  # the share of the full step to try
    previous_decrement: Array
    was_predicted: Array  # the last step increased the value by about the predicted amount


def compute_newton_step(gradient: Array, curvature: Array) -> NewtonStep:
    """Return a step that points uphill even where ``curvature`` is not positive definite."""
    lower, pivot = cholesky(curvature)
    whitened = solve_lower(lower, gradient)
    return NewtonStep(solve_transposed(lower, whitened), (whitened * whitened).sum(axis=0), pivot)


def maximise_newton(
    objective: Objective, start: Array, curvature: Array | None = None, *, rough: bool = False
) -> NewtonResult:
    """Maximise from ``start``. With ``rough``, stop one step sooner, for a caller that takes one more."""
    count = start.shape[1]
    indices, finished = np.arange(count), []
    derivatives = objective.compute_derivatives(start, curvature)
    state = _State(start, *derivatives, np.ones(count), np.full(count, np.nan), np.zeros(count, dtype=bool))

    for iteration in range(MAX_ITERATIONS + 1):
        newton = compute_newton_step(state.gradient, -state.hessian)
        converged = _check_convergence(state, newton, rough)
        bounded_length = np.abs(newton.step * objective.is_bounded).max(axis=0) / MAX_BOUNDED_STEP
        excess = np.maximum(bounded_length, newton.decrement / (MAX_DECREMENT + 2 * np.abs(state.value)))
        fraction = state.damping / np.maximum(excess, 1)
        is_active = ~converged & _check_progress(state, newton, fraction)
        was_progressing, is_active = is_active, is_active & (iteration < MAX_ITERATIONS)
        if iteration * MAX_BOUNDED_STEP > MAX_BOUNDED_DISPLACEMENT:
            displacement = (state.point - start[:, indices]) * objective.is_bounded
            is_active &= np.abs(displacement).max(axis=0) < MAX_BOUNDED_DISPLACEMENT

        step, decrement = fraction * newton.step, newton.decrement
        if np.count_nonzero(is_active) < MIN_ACTIVE_SHARE * len(indices):
            finished.append((indices, _finish(state, newton, converged, was_progressing, is_short=bounded_length < 1)))
            active = np.flatnonzero(is_active)
            if not active.size:
                break
            objective, state = objective.select_samples(active), state.select_samples(active)
            indices, step, decrement, is_active = indices[active], step[:, active], decrement[active], is_active[active]
        trial = objective.compute_derivatives(state.point + step, -state.hessian)
        state = _accept_step(state, step, trial, decrement, is_active)

    result = finished[0][1]
    for indices, later_result in finished[1:]:
        result = result.replace_samples(indices, later_result)
    return result


def _check_convergence(state: _State, newton: NewtonStep, rough: bool) -> Array:
    decrement, previous = newton.decrement, state.previous_decrement
    # Rounding error dominates when a tiny decrement no longer decreases and the last increase was not as predicted.
    is_noise = (decrement < NOISE_THRESHOLD) & (decrement >= previous) & ~state.was_predicted
    max_current, max_next = ROUGH_PREDICTION_LIMITS if rough else PREDICTION_LIMITS
    is_last_step = (decrement < max_current) & (decrement**3 < max_next * previous**2) & (newton.pivot > SINGULAR_PIVOT)
    return (newton.pivot > -CONCAVITY_TOLERANCE) & ((decrement < DECREMENT_TOLERANCE) | is_noise | is_last_step)


def _check_progress(state: _State, newton: NewtonStep, fraction: Array) -> Array:
    """Return True where a step can still increase the value, or leads away from a saddle point."""
    is_convex = ~(newton.pivot > -CONCAVITY_TOLERANCE)
    is_leaving_saddle = is_convex & (state.damping == 1) & ~(newton.decrement <= state.previous_decrement)
    is_useful = fraction * newton.decrement > MIN_USEFUL_INCREASE
    return (is_useful | is_leaving_saddle) & np.isfinite(newton.decrement + state.value)


def _accept_step(state: _State, step: Array, trial: Derivatives, decrement: Array, is_active: Array) -> _State:
    """Accept the step where the value does not decrease. Elsewhere, stay and shorten the next one."""
    increase = trial.value - state.value
    slack = RELATIVE_ROUNDING_ERROR * np.abs(state.value) + NOISE_THRESHOLD * (decrement < NOISE_THRESHOLD)
    is_accepted = is_active & (increase >= -slack) & (trial.value < np.inf)
    arrays = [state.point + step, *trial]
    if not is_accepted.all():
        current = [state.point, state.value, state.gradient, state.hessian]
        arrays = [np.where(is_accepted, new, old) for new, old in zip(arrays, current, strict=True)]
    point, value, gradient, hessian = arrays
    factor = np.where(is_accepted, RECOVERY_FACTOR, 1 / BACKTRACKING_FACTOR)
    damping = np.minimum(1, state.damping * factor)
    was_predicted = (increase > MIN_EXPECTED_INCREASE * decrement) & (increase < MAX_EXPECTED_INCREASE * decrement)
    if not is_active.all():  # finished samples keep their state, so that no result depends on the batch
        damping = np.where(is_active, damping, state.damping)
        decrement = np.where(is_active, decrement, state.previous_decrement)
        was_predicted = np.where(is_active, was_predicted, state.was_predicted)
    return _State(point, value, gradient, hessian, damping, decrement, was_predicted)


def _finish(
    state: _State, newton: NewtonStep, converged: Array, was_progressing: Array, is_short: Array
) -> NewtonResult:
    is_local_maximum = converged & (newton.pivot > SINGULAR_PIVOT) & np.isfinite(state.value)
    takes_last_step = is_local_maximum & is_short
    rate = newton.decrement / state.previous_decrement
    return NewtonResult(
        point=np.where(takes_last_step, state.point + newton.step, state.point),
        value=np.where(takes_last_step, state.value + newton.decrement / 2, state.value),
        curvature=-state.hessian,
        last_step=newton.step,
        converged=converged,
        is_local_maximum=is_local_maximum,
        converged_linearly=(rate > MIN_LINEAR_RATE) & (rate < 1),
        was_progressing=was_progressing,
    )
