"""Successes in a known number of trials."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from mlecourse.models.model import UNIT, Fixed, Formulas, Model
from mlecourse.models.sample import Sample, Summary
from mlecourse.models.status import Diagnosis, Status, diagnose_regular
from mlecourse.models.validation import read_count
from mlecourse.numerics.arrays import Array


def log_choose(trials: Any, x: Array) -> Array:
    return special.gammaln(trials + 1) - special.gammaln(x + 1) - special.gammaln(trials - x + 1)


class Binomial(Model):
    r""":math:`f(x; p) = \binom{m}{x} p^x (1 - p)^{m - x}` for :math:`x = 0, \dots, m`, where m is ``trials``."""

    ranges = {"p": UNIT}
    closed = ("p",)
    discrete = True
    has_reliable_starts = True

    def __init__(self, trials: int, **fixed: float) -> None:
        super().__init__(**fixed)
        self.trials: Any = read_count(trials, "trials")
        self.support = (0, self.trials)

    def get_settings(self) -> dict[str, Any]:
        return {"trials": self.trials, **self.fixed}

    def log_pdf(self, x: Array, p: Array) -> Array:
        return self.log_constant(x) + special.xlogy(x, p) + special.xlog1py(self.trials - x, -p)

    def log_survival(self, x: Array, p: Array) -> Array:
        return np.log(special.bdtrc(x, self.trials, p))

    def log_cdf(self, x: Array, p: Array) -> Array:
        return np.log(special.bdtr(x, self.trials, p))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], p: Array) -> Array:
        return rng.binomial(self.trials, p, size)

    def start(self, sample: Sample, fixed: Fixed) -> Sequence[Any]:
        successes, failures = sample.sum(sample.x), sample.sum(self.trials - sample.x)
        return [(successes + 0.5) / (successes + failures + 1)]

    def known_maxima(self, sample: Sample, fixed: Fixed) -> Iterator[Diagnosis]:
        if sample.is_complete:
            p = sample.mean / self.trials
            yield Diagnosis(
                p == 0, Status.BOUNDARY, "There are no successes, so the likelihood is highest at p = 0.", [p]
            )
            yield Diagnosis(
                p >= 1, Status.BOUNDARY, "There are no failures, so the likelihood is highest at p = 1.", [1]
            )
            yield diagnose_regular(p)

    def summarise(self, sample: Sample) -> Summary:
        return sample.sum(sample.x), sample.sum(self.trials - sample.x), *self.sum_constants(sample)

    def formulas(self, summary: Summary, p: Array) -> Formulas:
        successes, failures, constant = summary
        value = constant + special.xlogy(successes, p) + special.xlog1py(failures, -p)
        return value, [successes / p - failures / (1 - p)], [[-successes / p**2 - failures / (1 - p) ** 2]]

    def predictor_formulas(self, sample: Sample, log_odds: Array) -> Formulas:
        # Work with the less likely outcome, whose probability keeps its digits far out in the tails.
        sign = np.copysign(1, -log_odds)  # 1 where that is a success
        log_ratio, count = sign * log_odds, self.trials / 2 + sign * (sample.x - self.trials / 2)
        odds = np.exp(log_ratio)
        complement = 1 / (1 + odds)
        expected = self.trials * odds * complement
        return count * log_ratio - self.trials * np.log1p(odds), [sign * (count - expected)], [[-expected * complement]]

    def log_constant(self, x: Array) -> Any:
        return log_choose(self.trials, x) if self.support[1] > 1 else 0.0

    def cumulant_ratios(self, predictor: Array) -> tuple[Any, Any]:
        difference = -np.tanh(predictor / 2)  # 1 − 2p
        return difference, 1.5 * difference**2 - 0.5

    def information(self, p: Array) -> list[list[Any]]:
        return [[self.trials / (p * (1 - p))]]

    def bias(self, p: Array) -> list[Any]:
        return [0]

    def from_moments(self, mean: Array, variance: Array) -> Sequence[Any]:
        return [mean / self.trials]
