"""Log tail probabilities of a normalised distribution known only by its log-density.

All arrays are flat and of one length; ``arguments`` are the log-density's further arguments.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special
lazy from scipy import integrate

from mlecourse.numerics.arrays import Array, concatenate_chunks, split_into_chunks

type LogDensity = Callable[..., Array]

MIN_LOG_COMPLEMENT = np.log(0.01)  # a smaller probability would lose digits if computed as 1 minus the other tail
RULE_TOLERANCE = 1e-7  # if a rule agrees this well with one of half its nodes, it is accurate to rounding error
LOG_ZERO = -1e300  # stands for −∞, which SciPy's integrator rejects
MAX_DIRECT_TERMS = 1024  # of a discrete tail; the rest of the sum is approximated by an integral
# SciPy's tanhsinh does the same job, with a fixed cost of milliseconds for each call.
EXP_SINH_LIMIT, EXP_SINH_STEPS = 6.0, (1 / 16, 1 / 64, 1 / 256)
MAX_TAILS_PER_CHUNK = 2048
DIRECTION_STEP = 1e-7  # relative to x; shows whether the density is increasing
_GAUSS_RULES = {count: special.roots_sh_legendre(count) for count in (3, 6)}
_DISTANCE_GRID = 8.0 ** np.arange(-20, 21)[:, None]


def log_one_minus_exp(log_probability: Array) -> Array:
    """Compute log(1 − exp(a)) without cancellation."""
    a = np.minimum(log_probability, 0)
    return np.where(a > -np.log(2), np.log(-np.expm1(a)), np.log1p(-np.exp(a)))


def compute_log_tail(
    log_density: LogDensity,
    x: Array,
    support: tuple[Any, Any],
    arguments: Sequence[Array],
    *,
    discrete: bool,
    upper: bool,
) -> Array:
    """Compute log P(X > x) if ``upper``, and otherwise log P(X ≤ x).

    Quadrature can miss a distant, narrow mode, so where the density increases into the tail, the other tail is used.
    """
    low, high = (np.broadcast_to(bound, x.shape) for bound in support)
    compute_mass = _sum_above if discrete else _integrate_above

    def compute_directly(mask: Array, is_upper: bool) -> Array:
        sign = 1 if is_upper else -1  # the lower tail is the upper tail of −X
        starts = sign * (np.floor(x) + is_upper if discrete else x)[mask]
        stops, bottoms = (high[mask], low[mask]) if is_upper else (-low[mask], -high[mask])
        columns = [np.maximum(starts, bottoms), stops, *(argument[mask] for argument in arguments)]
        chunks = [
            compute_mass(lambda t, *rest: log_density(sign * t, *rest), *(column[chunk] for column in columns))
            for chunk in split_into_chunks(len(starts), 1, MAX_TAILS_PER_CHUNK)
        ]
        return concatenate_chunks(chunks)

    step = 1 if discrete else DIRECTION_STEP * np.abs(x)
    further = np.clip(x + step if upper else x - step, low, high)
    is_increasing = log_density(further, *arguments) > log_density(np.clip(x, low, high), *arguments)
    result = np.full(x.shape, -np.inf)
    result[(x < low) | (x == low) & (not discrete) if upper else x >= high] = 0
    if (mask := is_increasing & (result < 0)).any():
        result[mask] = log_one_minus_exp(compute_directly(mask, not upper))
    if (mask := ~(result > MIN_LOG_COMPLEMENT)).any():
        result[mask] = compute_directly(mask, upper)
    return np.where(result > LOG_ZERO / 2, np.minimum(result, 0), -np.inf)


def _replace_undefined(log_densities: Array) -> Array:
    return np.where(np.isfinite(log_densities), log_densities, LOG_ZERO)


def _sum_above(log_density: LogDensity, starts: Array, stops: Array, *arguments: Array) -> Array:
    def compute_term(k: Array, *rest: Array) -> Array:
        return _replace_undefined(log_density(k, *rest))

    result = integrate.nsum(
        compute_term, starts, np.maximum(starts, stops), args=arguments, log=True, maxterms=MAX_DIRECT_TERMS
    )
    return np.where(starts <= stops, result.sum.real, -np.inf)


def _integrate_above(log_density: LogDensity, starts: Array, stops: Array, *arguments: Array) -> Array:
    """Integrate from each start. Neighbours with equal arguments share work: each integrates only up to the next."""
    is_first = np.append(True, np.any([argument[1:] != argument[:-1] for argument in arguments], axis=0))
    group = np.cumsum(is_first) - 1
    order = np.lexsort((-starts, group))  # the sort stays within groups, so the arguments need none
    starts = np.minimum(starts, stops)[order]
    stops = np.where(is_first, stops, np.roll(starts, 1))

    coarse, pieces = (_apply_gauss_rule(log_density, starts, stops, arguments, count) for count in (3, 6))
    pieces[starts == stops] = -np.inf
    is_inaccurate = (starts < stops) & (is_first | ~(np.abs(coarse - pieces) < RULE_TOLERANCE))
    if (indices := np.flatnonzero(is_inaccurate)).size:
        selected = [argument[indices] for argument in arguments]
        pieces[indices] = _apply_exp_sinh(log_density, starts[indices], stops[indices], selected)

    position = np.arange(len(starts)) - np.flatnonzero(is_first)[group]
    table = np.full((group[-1] + 1, position.max() + 1), -np.inf)
    table[group, position] = pieces
    result = np.empty(len(starts))
    result[order] = np.logaddexp.accumulate(table, axis=1)[group, position]
    return result


def _apply_gauss_rule(
    log_density: LogDensity, starts: Array, stops: Array, arguments: Sequence[Array], node_count: int
) -> Array:
    nodes, weights = _GAUSS_RULES[node_count]
    logs = log_density(starts + (stops - starts) * nodes[:, None], *arguments)
    return logs[0] + np.log(weights @ np.exp(logs - logs[0]) * (stops - starts))


def _apply_exp_sinh(log_density: LogDensity, starts: Array, stops: Array, arguments: Sequence[Array]) -> Array:
    """Apply the trapezoidal rule in t, where the distance from the start is about exp(sinh t), halving the step."""
    # The rule needs a scale near 1, so the unit is the distance at which most of the mass lies.
    masses = log_density(np.minimum(starts + _DISTANCE_GRID, stops), *arguments) + np.log(_DISTANCE_GRID)
    is_usable = (masses < np.inf) & (starts + _DISTANCE_GRID < stops)
    unit = _DISTANCE_GRID[np.where(is_usable, masses, -np.inf).argmax(axis=0), 0]

    result, indices = np.empty(len(starts)), np.arange(len(starts))
    for step in EXP_SINH_STEPS:
        t, start, stop = np.arange(-EXP_SINH_LIMIT, EXP_SINH_LIMIT, step)[:, None], starts[indices], stops[indices]
        distance = unit[indices] * np.exp(np.sinh(t))
        ratio = distance / (stop - start)  # an infinite distance is mapped to a finite stop
        x = np.where(ratio < 1, start + distance / (1 + ratio), stop - (stop - start) / (1 + ratio))
        logs = _replace_undefined(log_density(x, *(argument[indices] for argument in arguments)))
        logs += np.log(step * np.cosh(t) * distance) - 2 * np.log1p(ratio)
        largest = logs.max(axis=0)
        terms = np.exp(logs - largest)
        total = terms.sum(axis=0)
        result[indices] = largest + np.log(total)
        indices = indices[(np.abs(2 * terms[::2].sum(axis=0) / total - 1) > RULE_TOLERANCE) & (largest > LOG_ZERO / 2)]
        if not indices.size:
            break
    return result
