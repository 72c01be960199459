"""The functions that fit a model to data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlecourse.inference.estimators import estimate
from mlecourse.inference.result import Fit, warn_unless_regular
from mlecourse.likelihood.binding import read_likelihood
from mlecourse.likelihood.joint import read_joint_likelihood
from mlecourse.models.model import At, Model
from mlecourse.numerics.progress import show_evaluations
from mlecourse.numerics.transforms import Range


def fit(
    model: Model,
    data: Any,
    *,
    weights: Any = None,
    censored: Any = None,
    truncation_bounds: Any = None,
    method: str = "mle",
) -> Fit:
    """Fit a model to one sample. Any status but ``regular`` gives one `FitWarning`.

    Args:
        model: A family such as ``mle.Gamma()``, a `Regression`, or a model of your own.
        data: The observations, in any container or a table with one column; or `IntervalCensored`.
        weights: How many times each observation occurred.
        censored: True where an observation is only known to exceed the value given.
        truncation_bounds: ``(lower, upper)``, each a number or a column: the range outside which an observation would
            have been missed altogether. For counts, both bounds are included.
        method: "mle", "firth" or "moments".

    Returns:
        The `Fit`.

    >>> import mlecourse as mle
    >>> fit = mle.fit(mle.Poisson(), [0, 1, 2], weights=[5, 4, 1])
    >>> fit.estimate, fit.status
    ({'rate': 0.6}, 'regular')
    """
    with np.errstate(all="ignore"), show_evaluations():
        likelihood = read_likelihood(model, data, weights, censored, truncation_bounds)
        estimation = estimate(likelihood, method, is_single=True)
    return warn_unless_regular(Fit(estimation))


def fit_many(
    model: Model,
    samples: Any,
    *,
    weights: Any = None,
    censored: Any = None,
    truncation_bounds: Any = None,
    method: str = "mle",
) -> Fit:
    """Fit a model to each row of a table, far faster than a loop would. Each row gets the result that `fit` gives it.

    Args:
        model: As for `fit`.
        samples: A table with a sample in each row, or `IntervalCensored` with two such tables.
        weights: As for `fit`: one row for all the samples, or a table like ``samples``.
        censored: Likewise.
        truncation_bounds: A pair of numbers, or of rows or tables likewise.
        method: As for `fit`.

    Returns:
        A `Fit` whose fields have an array entry for each sample.

    >>> import mlecourse as mle
    >>> mle.fit_many(mle.Exponential(), [[1, 3], [4, 4]]).estimate["rate"]
    array([0.5 , 0.25])
    """
    with np.errstate(all="ignore"), show_evaluations():
        likelihood = read_likelihood(model, samples, weights, censored, truncation_bounds, many=True)
        estimation = estimate(likelihood, method)
    return warn_unless_regular(Fit(estimation))


def maximise_likelihood(
    log_likelihood: Callable[..., float], parameters: Mapping[str, Range], start: At, *, n: int | None = None
) -> Fit:
    """Maximise a joint log-likelihood: of a time series or random effects, say, or a conditional or partial one.

    The result has a status, standard errors, profile intervals, derived quantities and tests. Whatever needs
    independent observations (the sandwich, resampling, expected information, bias corrections) raises ValueError.

    Args:
        log_likelihood: A function that takes each parameter by name, as a float, and returns one number.
        parameters: Each parameter's range, as ``(low, high)``.
        start: A value of each parameter at which the log-likelihood is finite. The search explores around it.
        n: The number of observations, which only the BIC needs.

    Returns:
        The `Fit`.

    >>> import numpy as np, mlecourse as mle
    >>> def log_likelihood(stay):  # a chain that kept its state in 36 of 40 steps
    ...     return 36 * np.log(stay) + 4 * np.log(1 - stay)
    >>> round(mle.maximise_likelihood(log_likelihood, {"stay": (0, 1)}, {"stay": 0.5}).estimate["stay"], 6)
    0.9
    """
    with np.errstate(all="ignore"), show_evaluations():
        result = Fit(estimate(read_joint_likelihood(log_likelihood, parameters, start, n), "mle", is_single=True))
    return warn_unless_regular(result)
