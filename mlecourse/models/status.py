"""The seven statuses of a fit, and the diagnoses that assign them."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any


class Status(StrEnum):
    """What kind of maximum a fit found. Each member equals its lower-case name as a string."""

    REGULAR = "regular"
    BOUNDARY = "boundary"
    NONREGULAR = "nonregular"
    NOT_UNIQUE = "not_unique"
    LOCAL = "local"
    NO_MLE = "no_mle"
    NOT_CONVERGED = "not_converged"

    def __repr__(self) -> str:
        return repr(self.value)


class FitWarning(UserWarning):
    """A fit's status is not ``regular``, or an interval's endpoint could not be verified. A batch gives one warning."""


_ADVICE = {
    Status.REGULAR: "The usual large-sample theory applies.",
    Status.BOUNDARY: "The estimate is not approximately normal there, so it has no standard error. Use the profile "
    "interval. See the chapters on existence and regularity.",
    Status.NONREGULAR: "The curvature at the peak says nothing about precision, so there is no standard error. Use the "
    "profile interval. See the chapter on regularity.",
    Status.NOT_UNIQUE: "One of the maxima is reported, without standard errors. See the chapter on existence.",
    Status.LOCAL: "This is the best proper local maximum found; standard errors describe that peak. See the chapter on "
    "existence.",
    Status.NO_MLE: "No MLE exists: the estimates shown are limits (NaN where there is none) and have no standard "
    "errors. See the chapter on existence.",
    Status.NOT_CONVERGED: "There is no estimate and no standard error. Check the density and the parameters' ranges, "
    "or give a start. See the chapter on computation.",
}
INTERIOR_CAUSE = "The log-likelihood has a smooth peak inside the parameter space."
OVERFLOW_CAUSE = "The numbers are so large or small that their squares overflow or underflow: change the unit."


@dataclass(frozen=True)
class Diagnosis:
    """A status for some samples of a batch."""

    samples: Any  # a mask, a list of indices, or True for all
    status: Status
    cause: Any  # a sentence, or an object array with one for each sample
    values: Sequence[Any] | None = None  # every parameter, fixed ones included; None if there is no estimate
    supremum: Any = None  # the log-likelihood, where it cannot be evaluated at the values
    is_on_support_boundary: Any = False  # an observation lies on a boundary that moves with the parameters
    keeps_standard_errors: bool = False  # although the status is neither regular nor local
    advice: str | None = None  # replaces the status's usual advice

    @property
    def reason(self) -> Any:
        advice = _ADVICE[self.status] if self.advice is None else self.advice
        return self.cause + (advice and f" {advice}")


def diagnose_regular(*values: Any, samples: Any = True) -> Diagnosis:
    """Give a smooth maximum, by default for every sample that has no earlier diagnosis."""
    return Diagnosis(samples, Status.REGULAR, INTERIOR_CAUSE, values)


def diagnose_no_spread(samples: Any, trend: str, *limits: Any) -> Diagnosis:
    """Report that the model can concentrate on the one value observed, which is the commonest way to have no MLE."""
    cause = (
        f"The observations have no spread, so the likelihood grows without limit as {trend}. "
        "Collect more data, record it more finely, or fix a parameter."
    )
    return Diagnosis(samples, Status.NO_MLE, cause, limits, supremum=float("inf"))


def issue_warning(message: str) -> None:
    """Warn, pointing at the user's line."""
    warnings.warn(message, FitWarning, skip_file_prefixes=(str(Path(__file__).parent.parent) + os.sep,))
