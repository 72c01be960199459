"""Probes of the assumptions that a likelihood makes about a user's log-density."""

from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import Any

import numpy as np

from mlecourse.models.model import POSITIVE, REAL, UNIT, Model
from mlecourse.models.sample import Sample
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.quadrature import Panels, build_lattice_rule
from mlecourse.numerics.transforms import to_constrained

MASS_TOLERANCE = 1e-6  # for a calculation that needs mass 1
MASS_VARIATION_TOLERANCE = 1e-4  # relative; well above the error of the quadrature
MAX_MISSED_MASS = 1e-7
MIN_DISTANCE = 1e-290  # from a bound; any closer, a density's own arithmetic would underflow
MIN_DIVERGENT_MASS = 100  # a smaller mass with a heavy tail may be a slowly converging 1
MAX_PROBED_LATTICE_POINTS = 2**17
USUAL_SUPPORTS = (POSITIVE, (1.0, np.inf), UNIT, (-np.pi, np.pi), (0.0, 2 * np.pi))
ELEMENTWISE_TOLERANCE = 1e-7
MAX_PROBED_OBSERVATIONS = 50
HINT_LEVELS = np.linspace(0, 1, 21)  # quantiles of the data that guide the quadrature to every mode

ELEMENTWISE_MESSAGE = (
    "log_density must return one value for each observation, working entry by entry on arrays of x and of the "
    "parameters: use np.where for if, np.log for math.log, and no sum. Pass other columns as covariates=, and use "
    "maximise_likelihood for observations that depend on each other."
)


def check_elementwise(model: Model, sample: Sample, values: Sequence[Array]) -> None:
    """The search sorts, thins and resamples the observations, which must not change their log-densities."""
    x = sample.x[:1]
    expected = model.log_pdf(x, *model.compute_arguments(values))
    order = np.random.default_rng(0).permutation(x.shape[1])
    for indices in (order, order[: min(len(order) // 2 + 1, MAX_PROBED_OBSERVATIONS)], order[:1]):
        actual = model.log_pdf(x[:, indices], *model.select_observations(indices).compute_arguments(values))
        tolerances = {"rtol": ELEMENTWISE_TOLERANCE, "atol": ELEMENTWISE_TOLERANCE}
        if actual.shape[-1] != len(indices) or not np.allclose(
            actual, expected[..., indices], equal_nan=True, **tolerances
        ):
            raise ValueError(f"{ELEMENTWISE_MESSAGE} Its value for an observation changed with the other observations.")


def check_mass(model: Model, sample: Sample, values: Sequence[Array], *, needs_unit_mass: bool) -> None:
    """Require the total mass to be the same at all ``values``, and with ``needs_unit_mass`` to be 1."""
    last = (model.observation_count or 1) - 1
    for index in sorted({0, last // 2, last}):
        single = model.select_observations(np.array([index]))
        arguments = list(np.broadcast_arrays(*map(np.atleast_2d, single.compute_arguments(values))))
        masses = _integrate(model, sample, arguments)
        if _is_constant(masses) and not (needs_unit_mass and abs(masses[0] - 1) > MASS_TOLERANCE):
            continue
        masses = _integrate_carefully(model, sample, arguments)
        if needs_unit_mass:
            for mass in masses:
                check_unit_mass(model, mass)
        elif masses.size and not _is_constant(masses) and not _has_constant_reading(model, sample, arguments):
            raise ValueError(
                f"The density of {model.name} {'sums' if model.discrete else 'integrates'} to between "
                f"{masses.min():.6g} and {masses.max():.6g} at nearby parameter values, so its maximum is not the MLE. "
                "Add the missing normalising term, correct support=, or set discrete=True for counts. If only terms "
                "free of the parameters are omitted, pass normalised=False."
            )
    if needs_unit_mass and not model.discrete and (sample.x == np.floor(sample.x)).all():
        _check_not_discrete(model)


def check_unit_mass(model: Model, mass: Any) -> None:
    if not abs(mass - 1) < MASS_TOLERANCE:
        raise ValueError(
            f"The density of {model.name} {'sums' if model.discrete else 'integrates'} to {mass:.8g} over its support, "
            "not to 1, and this calculation needs a normalised density. Check its constant, its support and whether it "
            "is discrete. A density piled up against a bound of its support can also lose mass to rounding."
        )


def _is_constant(masses: Array) -> bool:
    return bool(masses.size and np.ptp(masses) < MASS_VARIATION_TOLERANCE * masses.min())


def _integrate(model: Model, sample: Sample, arguments: Sequence[Array], hints: Sequence[float] = ()) -> Array:
    """Return each distribution's mass: infinite if it diverges, and NaN if quadrature cannot tell."""
    log_density, low, high, all_hints = model.describe_integral(arguments, hints)
    centre, unit = sample.quantiles(0.5).item(), 1.0 if model.discrete else sample.spread[0]
    if model.discrete:
        nodes, weights = build_lattice_rule(log_density, low, high, all_hints, MAX_PROBED_LATTICE_POINTS)
    else:  # in the data's own unit, whatever its size
        panels = Panels(lambda z: log_density(z * unit) + np.log(unit), low / unit, high / unit, all_hints / unit)
        nodes, weights = panels.build_rule()
    if not nodes.size:
        return np.full(len(nodes), np.nan)
    masses, bounds = weights.sum(axis=1), np.hstack(np.broadcast_arrays(low, high, np.zeros((len(nodes), 1)))[:2])
    # Mass is missed beyond the last node of a heavy tail, and within rounding of a pole at a bound.
    distances = nodes[:, [0, -1]] * unit - centre
    beyond = np.exp(model.compute_log_density(centre + 2 * distances, *arguments)) * np.abs(distances)
    has_tail = (beyond > MAX_MISSED_MASS * masses[:, None]).any(axis=1)
    nearest = np.nextafter(bounds, bounds[:, ::-1]) + [MIN_DISTANCE, -MIN_DISTANCE]
    edge_masses = np.exp(log_density(nearest)) * np.abs(nearest - bounds)
    has_pole = (np.isfinite(bounds) & (edge_masses > MAX_MISSED_MASS)).any(axis=1) & (not model.discrete)
    diverges = np.isinf(weights).any(axis=1) | (has_tail & (masses > MIN_DIVERGENT_MASS))
    # Outside a model's valid region its density is NaN, which gives a mass of 0.
    return np.where(diverges, np.inf, np.where(has_tail | has_pole | (masses == 0), np.nan, masses))


def _integrate_carefully(model: Model, sample: Sample, arguments: Sequence[Array]) -> Array:
    """Integrate one distribution at a time, with and without hints from the data. Keep the masses that agree."""
    hints, masses = sample.quantiles(*HINT_LEVELS)[:, 0].tolist(), []
    for row in zip(*arguments, strict=True):
        columns = [entry[None] for entry in row]
        plain, hinted = _integrate(model, sample, columns)[0], _integrate(model, sample, columns, hints)[0]
        if np.isclose(plain, hinted, rtol=MASS_TOLERANCE / 10, atol=0):
            masses.append(hinted)
    return np.array(masses)


def _has_constant_reading(model: Model, sample: Sample, arguments: Sequence[Array]) -> bool:
    """Try the narrower supports that the author may have meant. If one has constant mass, the MLE is right."""
    supports = [model.support, *(USUAL_SUPPORTS if model.support == REAL else ())]
    for support, discrete in product(supports, {model.discrete, bool((sample.x == np.floor(sample.x)).all())}):
        reading = copy(model)
        reading.support, reading.discrete = support, discrete
        if support[0] <= sample.x.min() and sample.x.max() <= support[1]:
            masses = _integrate(reading, sample, arguments)
            if _is_constant(masses) or (reading.support != model.support and np.isnan(masses).all()):
                return True
    return False


def _check_not_discrete(model: Model) -> None:
    """For large counts a probability function also integrates to nearly 1, so compare at small parameter values."""
    columns = [to_constrained(np.array([[-1.0], [0.0]]), *model.ranges[name]) for name in model.parameters]
    lattice = copy(model)
    lattice.discrete = True
    arguments = model.select_observations(np.array([0])).compute_arguments(model.merge_fixed(columns))
    sums, integrals = (reading.build_quadrature(*arguments)[1].sum(axis=1) for reading in (lattice, model))
    if (np.abs(sums - 1) < MASS_TOLERANCE).all() and (np.abs(integrals - 1) > MASS_VARIATION_TOLERANCE).any():
        raise ValueError(f"The density of {model.name} sums to 1 over the integers. Pass discrete=True.")
