"""A model made from one of SciPy's distributions."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecourse.models.custom import CustomModel
from mlecourse.models.guesses import guess_locations, guess_scales, guess_shapes, restrict_to_range
from mlecourse.models.model import POSITIVE, REAL, At, Model
from mlecourse.models.sample import Sample
from mlecourse.models.validation import check_choice
from mlecourse.numerics.arrays import Array, stack_entries

MIN_TAIL = 2e-9  # SciPy often computes a tail as 1 − cdf, which has few digits below this
MAX_NONCENTRALITY = 1e6  # of ncf; SciPy's time for one density grows in proportion, and is 2 ms at this value
DISTANCE_FACTORS = (0.1, 0.5, 1, 2)  # guesses at the scale, relative to the median's distance from a fixed loc


class ScipyModel(CustomModel):
    needs_checks = False

    def __init__(self, distribution: Any, ranges: Any, fixed: At, start: At | None) -> None:
        self._distribution = distribution
        discrete = hasattr(distribution, "logpmf")
        super().__init__({}, ranges, None, fixed, name=distribution.name, discrete=discrete, start=start)

    def _call_method(self, method_name: str, leading: Sequence[Any], values: Sequence[Any], **options: Any) -> Any:
        # The search tries extreme values, about which SciPy's special functions warn.
        with warnings.catch_warnings(action="ignore"):
            return getattr(self._distribution, method_name)(
                *leading, **dict(zip(self.ranges, values, strict=True)), **options
            )

    def support_at(self, *values: Any) -> tuple[Any, Any]:
        return self._call_method("support", [], values)

    def log_pdf(self, x: Array, *values: Any) -> Array:
        if self.name == "ncf":
            named = dict(zip(self.ranges, values, strict=True))
            values = tuple((named | {"nc": np.where(named["nc"] > MAX_NONCENTRALITY, np.nan, named["nc"])}).values())
        try:
            return self._call_method("logpmf" if self.discrete else "logpdf", [x], values)
        except OverflowError:  # Boost raises for the whole array, so find the entries that are responsible
            x, *columns = np.broadcast_arrays(x, *values)
            if x.size == 1:
                return np.full(x.shape, np.nan)
            halves = zip(*(np.array_split(array.ravel(), 2) for array in (x, *columns)), strict=True)
            return np.concatenate([self.log_pdf(*half) for half in halves]).reshape(x.shape)

    def log_survival(self, x: Array, *values: Any) -> Array:
        return _compute_log_tail(self._call_method("sf", [x], values))

    def log_cdf(self, x: Array, *values: Any) -> Array:
        return _compute_log_tail(self._call_method("cdf", [x], values))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *values: Any) -> Array:
        return self._call_method("rvs", [], values, size=size, random_state=rng)

    def guess_values(self, sample: Sample, name: str) -> Array:
        """With a free scale every parameter's role is known, so the guesses are equivariant."""
        if "scale" not in self.parameters:
            return super().guess_values(sample, name)
        guesses: list[Any] = guess_locations(sample) if name == "loc" else guess_shapes(self.ranges[name])
        if name == "scale":
            guesses = guess_scales(sample)
            if "loc" in self.fixed:
                median, *extremes = np.abs(sample.quantiles(0.5, 0, 1) - self.fixed["loc"])
                guesses += [distance * factor for distance in (median, *extremes) for factor in DISTANCE_FACTORS]
        return restrict_to_range(stack_entries(guesses, len(sample)), self.ranges[name])


def _compute_log_tail(tail: Array) -> Array:
    """Mark small tails as undefined, so that the likelihood integrates the density instead.

    SciPy's own logsf and logcdf may solve for the median at each entry, which is a hundred times slower.
    """
    return np.log(np.where(tail > MIN_TAIL, tail, np.nan))


def from_scipy(distribution: Any, free: Sequence[str], *, start: At | None = None, **fixed: float) -> Model:
    """Make a model from a distribution in `scipy.stats`.

    Args:
        distribution: A family such as ``stats.gamma``, not called.
        free: The names of the parameters to estimate. No other parameter is estimated.
        start: A first guess, tried before those that the package makes from the data.
        **fixed: The values of the other parameters; ``loc`` is 0 and ``scale`` is 1 unless you say otherwise.

    Returns:
        The model.

    >>> from scipy import stats
    >>> import mlecourse as mle
    >>> mle.from_scipy(stats.t, free=["loc", "scale"], df=4).parameters
    ('loc', 'scale')
    """
    if not hasattr(distribution, "_shape_info"):
        raise TypeError("Pass a family from scipy.stats without calling it, such as stats.gamma.")
    discrete = hasattr(distribution, "logpmf")
    shapes = distribution._shape_info()  # SciPy has no public list of its parameters' ranges
    ranges = {shape.name: (float(shape.endpoints[0]), float(shape.endpoints[1])) for shape in shapes}
    ranges |= {"loc": REAL} if discrete else {"loc": REAL, "scale": POSITIVE}
    integer_names = {shape.name for shape in shapes if shape.integrality} | ({"loc"} if discrete else set())

    free = [free] if isinstance(free, str) else list(free)
    for name in free:
        check_choice(name, ranges, "parameter")
        if name in fixed:
            raise ValueError(f"{name} is both free and fixed.")
        if name in integer_names and (distribution.name, name) != ("nbinom", "n"):  # nbinom takes any positive n
            raise ValueError(f"{name} is a whole number, which this package cannot estimate. Give it as a keyword.")
    defaults = {"loc": 0.0, "scale": 1.0}
    fixed = {name: value for name, value in defaults.items() if name in ranges and name not in free} | fixed
    if missing := [name for name in ranges if name not in free and name not in fixed]:
        raise ValueError(f"Name {', '.join(missing)} in free, or give a value as a keyword.")

    model = ScipyModel(distribution, {name: ranges[name] for name in free} | ranges, fixed, start)
    model.closed = tuple(shape.name for shape in shapes if any(shape.inclusive))
    return model
