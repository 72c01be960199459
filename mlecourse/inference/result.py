"""The result of a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from mlecourse.inference.covariance import COVARIANCES
from mlecourse.inference.estimators import METHOD_NAMES, Estimation, estimate
from mlecourse.inference.hypotheses import TESTS, HypothesisTest, run_nested_test, run_point_test
from mlecourse.inference.resampling import (
    CORRECTIONS,
    DEFAULT_RESAMPLES,
    MAX_STORED_NUMBERS,
    correct_bias,
    create_bootstrap_resampler,
)
from mlecourse.inference.target import Derived, Parameter
from mlecourse.likelihood.independent import require_independent
from mlecourse.models.model import At, Model
from mlecourse.models.quantity import read_prediction, read_quantity
from mlecourse.models.status import Status, issue_warning
from mlecourse.models.validation import check_choice, read_count
from mlecourse.numerics.arrays import Array, Seed, split_into_chunks, suppress_floating_point_warnings
from mlecourse.numerics.progress import show_evaluations, show_progress
from mlecourse.optimisation.result import STATUSES, SearchResult
from mlecourse.tables import Table, Tabular


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Tabular):
    """An estimate with its verdict. From `fit_many`, every field and method gives an array entry for each sample."""

    estimation: Estimation

    def __len__(self) -> int:
        return len(self._result)

    @property
    def method(self) -> str:
        return self.estimation.method

    @property
    def model(self) -> Model:
        """The model that was fitted."""
        return require_independent(self._result.likelihood, "Fit.model").model

    @property
    def estimate(self) -> dict[str, Any]:
        """Each parameter's estimate; its limit, or NaN, where no MLE exists."""
        return self._present_by_name(self._result.estimate)

    @property
    @suppress_floating_point_warnings
    def standard_error(self) -> dict[str, Any]:
        """From the observed information (for Firth's method, the expected); NaN where the theory gives none."""
        return self._present_by_name(self.estimation.get_standard_errors(self.estimation.default_covariance))

    @property
    @suppress_floating_point_warnings
    def log_likelihood(self) -> Any:
        """The log-likelihood at the estimate; its supremum where no MLE exists."""
        return self.estimation.present(self._result.value)

    @property
    def status(self) -> Any:
        """The verdict, a `Status`."""
        return self.estimation.present(STATUSES[self._result.outcome.status_code])

    @property
    def reason(self) -> Any:
        """What happened, what to try, and which chapter explains it."""
        return self.estimation.present(self._result.outcome.reason)

    @property
    def n(self) -> Any:
        """The number of observations, counting weights; NaN for a joint likelihood with no ``n``."""
        n = self._result.likelihood.n
        return self.estimation.present(n.astype(int) if (n == np.floor(n)).all() else n)

    @property
    def aic(self) -> Any:
        """2d − 2 × log-likelihood, for d free parameters."""
        return 2 * len(self._names) - 2 * self.log_likelihood

    @property
    def bic(self) -> Any:
        """d log n − 2 × log-likelihood."""
        if np.isnan(self._result.likelihood.n).any():
            raise ValueError("The BIC needs the number of observations. Pass n= to maximise_likelihood.")
        return len(self._names) * self.estimation.present(np.log(self._result.likelihood.n)) - 2 * self.log_likelihood

    @suppress_floating_point_warnings
    def covariance(self, kind: str = "observed") -> Array:
        """The covariance matrix of the estimates.

        Args:
            kind: The inverse of the "observed" or the "expected" information, or the "sandwich".

        Returns:
            A matrix in the order of the parameters; NaN where the theory gives none.
        """
        check_choice(kind, COVARIANCES, "covariance")
        return self.estimation.present(self.estimation.compute_covariance(kind))

    def interval(
        self,
        name: str,
        level: float = 0.95,
        method: str = "profile",
        *,
        resamples: int = DEFAULT_RESAMPLES,
        rng: Seed = None,
    ) -> tuple[Any, Any]:
        """A confidence interval for one parameter.

        Profile and score intervals come from the likelihood, whichever estimator was used. Firth's logistic or Poisson
        regression profiles its penalised likelihood.

        Args:
            name: The parameter.
            level: The confidence level.
            method: "profile", "wald", "score", "sandwich" (Wald's, with the sandwich covariance) or "bootstrap"
                (percentiles of refits to resampled rows).
            resamples: The number of bootstrap resamples.
            rng: A seed or a generator, for the bootstrap.

        Returns:
            ``(low, high)``. A profile endpoint that cannot be verified is NaN, with a `FitWarning`.

        >>> import mlecourse as mle
        >>> low, high = mle.fit(mle.Bernoulli(), [1] * 38 + [0] * 12).interval("p")
        >>> round(low, 3), round(high, 3)
        (0.63, 0.864)
        """
        return self.select_parameter(name).interval(level, method, resamples=resamples, rng=rng)

    def summary(
        self, level: float = 0.95, method: str = "profile", *, resamples: int = DEFAULT_RESAMPLES, rng: Seed = None
    ) -> pd.DataFrame:
        """Every parameter's estimate, standard error and interval.

        Args:
            level: The confidence level.
            method: As for `interval`. With "sandwich", the standard errors are the sandwich's too.
            resamples: The number of bootstrap resamples.
            rng: A seed or a generator, for the bootstrap.

        Returns:
            A data frame by parameter, with the columns ``estimate``, ``standard_error``, ``low`` and ``high``.
        """
        self._require_single("summary")
        names = (
            self._names[chunk.start] for chunk in show_progress(split_into_chunks(len(self._names), 1, 1), "parameters")
        )
        low, high = zip(
            *(self.interval(name, level, method, resamples=resamples, rng=rng) for name in names), strict=True
        )
        errors = (
            np.sqrt(self.covariance(method).diagonal()) if method == "sandwich" else list(self.standard_error.values())
        )
        columns = {"estimate": self._result.estimate[:, 0], "standard_error": errors, "low": low, "high": high}
        return pd.DataFrame(columns, index=self._names)

    def profile(self, name: str, values: Any) -> Any:
        """The highest log-likelihood with one parameter held at each of the values.

        Args:
            name: The parameter.
            values: One value, or an array of them.

        Returns:
            The profile log-likelihood, with the shape of ``values``.
        """
        return self.select_parameter(name).profile(values)

    @suppress_floating_point_warnings
    def derived(self, function: Callable[..., Any], *, covariates: Any = None) -> Derived:
        """Inference on a function of the parameters, or a prediction at new covariates.

        Args:
            function: Takes the parameters that it needs by name, and works entry by entry on arrays.
            covariates: A table of new rows. ``function`` can then also take each regressed parameter of the family, at
                an offset of 0, or each column of a custom density's covariates.

        Returns:
            A `Derived`. With ``covariates``, its results have an entry for each row.

        >>> import mlecourse as mle
        >>> mle.fit(mle.Exponential(), [1, 2, 9]).derived(lambda rate: 1 / rate).estimate
        4.0
        """
        if covariates is None:
            return Derived(self.estimation, None, read_quantity(function, self._names))
        quantity = read_prediction(
            function, require_independent(self._result.likelihood, "Prediction").model, covariates
        )
        return Derived(self.estimation, next(iter(quantity.covariates.values())).shape[-1], quantity)

    @suppress_floating_point_warnings
    @show_evaluations()
    def test(self, null: At | Fit, method: str = "likelihood_ratio") -> HypothesisTest:
        """Test that some parameters have given values, or that a smaller model holds.

        Args:
            null: A dictionary of values for some parameters; or the fit of a nested model to the same data.
            method: "likelihood_ratio", "wald" or "score". A fit needs the first.

        Returns:
            A `HypothesisTest`. With one null value on a boundary, its p-value is from the half-and-half mixture of χ².

        >>> import mlecourse as mle
        >>> round(mle.fit(mle.Bernoulli(), [1] * 38 + [0] * 12).test({"p": 0.5}, "score").statistic, 6)
        13.52
        """
        check_choice(method, TESTS, "test")
        if isinstance(null, Fit):
            return run_nested_test(self.estimation, null.estimation, method)
        return run_point_test(self.estimation, null, method)

    @suppress_floating_point_warnings
    def corrected(
        self, method: str = "cox_snell", *, resamples: int = DEFAULT_RESAMPLES, rng: Seed = None
    ) -> dict[str, Any]:
        """The estimates less their bias.

        Args:
            method: "cox_snell", "jackknife" or "bootstrap", which is parametric.
            resamples: The number of bootstrap resamples.
            rng: A seed or a generator, for the bootstrap.

        Returns:
            The corrected estimates by name; not finite if the sample, or one of its resamples, has no estimate.

        >>> import mlecourse as mle
        >>> mle.fit(mle.Exponential(), [1, 2, 2, 3]).corrected("cox_snell")
        {'rate': 0.375}
        """
        check_choice(method, CORRECTIONS, "correction")
        return self._present_by_name(correct_bias(self.estimation, method, resamples, rng))

    def bootstrap(self, resamples: int = DEFAULT_RESAMPLES, rng: Seed = None, *, parametric: bool = False) -> Fit:
        """Refit to resamples.

        Args:
            resamples: The number of resamples.
            rng: A seed or a generator.
            parametric: True draws from the fitted model; False resamples the rows of the data.

        Returns:
            A `Fit` as from `fit_many`, with an entry for each resample.
        """
        self._require_single("bootstrap")
        if parametric and self.status in (Status.NO_MLE, Status.NOT_CONVERGED):
            raise ValueError(f"parametric=True needs an estimate to draw from; the status is {self.status}.")
        resampler = create_bootstrap_resampler(self._result, rng, parametric=parametric)
        count = read_count(resamples, "resamples", MAX_STORED_NUMBERS // resampler.size)
        with np.errstate(all="ignore"), show_evaluations():
            refits = Fit(
                estimate(resampler.draw(np.zeros(count, dtype=int), np.arange(count)), self.method, is_resample=True)
            )
        return warn_unless_regular(refits)

    def build_table(self) -> Table:
        title = f"{self._result.likelihood.name} fitted by {METHOD_NAMES[self.method]}"
        if not self.estimation.is_single:
            return Table(
                f"{title} to {len(self):,} samples", ["status", "samples", "for example"], _count_statuses(self._result)
            )
        errors = self.standard_error
        rows = [[name, value, errors[name]] for name, value in self.estimate.items()]
        size = "" if np.isnan(self.n) else f"n = {self.n:,}, "
        notes = [f"{size}log-likelihood = {self.log_likelihood:.6g}", f"Status: {self.status}. {self.reason}"]
        return Table(title, ["parameter", "estimate", "standard error"], rows, notes)

    def select_parameter(self, name: str) -> Parameter:
        check_choice(name, self._names, "parameter")
        return Parameter(self.estimation, None, self._names.index(name))

    @property
    def _result(self) -> SearchResult:
        return self.estimation.result

    @property
    def _names(self) -> list[str]:
        return self._result.likelihood.space.names

    def _present_by_name(self, theta: Array) -> dict[str, Any]:
        return dict(zip(self._names, map(self.estimation.present, theta), strict=True))

    def _require_single(self, method_name: str) -> None:
        if not self.estimation.is_single:
            raise ValueError(f"{method_name} needs the fit of one sample; got a batch of {len(self):,}.")


def _count_statuses(result: SearchResult) -> list[list[str]]:
    """Return each status with its number of samples and the first sentence of one reason."""
    codes, first_indices, counts = np.unique(result.outcome.status_code, return_index=True, return_counts=True)
    causes = [reason.split(". ")[0].rstrip(".") + "." for reason in result.outcome.reason[first_indices]]
    return [
        [str(STATUSES[code]), f"{count:,}", cause] for code, count, cause in zip(codes, counts, causes, strict=True)
    ]


def warn_unless_regular(fit: Fit) -> Fit:
    """Issue the one warning that a fit or a batch may give."""
    result = fit.estimation.result
    if result.has_status(Status.REGULAR).all():
        return fit
    counts = "; ".join(
        f"{count} {status} ({cause})" for status, count, cause in _count_statuses(result) if status != "regular"
    )
    issue_warning(
        f"{fit.status}: {fit.reason}"
        if fit.estimation.is_single
        else f"Of {len(fit):,} fits: {counts}. See .status and .reason for each."
    )
    return fit
