"""The likelihood of a regression.

Each observation's term is differentiated with respect to its *linear predictors*, and the chain rule multiplies by the
design matrix. The number of evaluations then does not grow with the number of coefficients.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from mlecourse.likelihood.censoring import compute_observation_terms
from mlecourse.likelihood.independent import IndependentLikelihood
from mlecourse.models.model import REAL, Formulas
from mlecourse.models.parameter_space import ParameterSpace
from mlecourse.models.regression.design_matrix import compute_gram
from mlecourse.models.regression.existence import examine_design
from mlecourse.models.regression.model import Regression
from mlecourse.models.sample import Sample
from mlecourse.models.status import Diagnosis
from mlecourse.numerics import finite_differences as differences
from mlecourse.numerics.arrays import Array
from mlecourse.numerics.finite_differences import Derivatives
from mlecourse.numerics.linalg import diagonal, diagonal_matrix, invert, matvec
from mlecourse.numerics.newton import NewtonResult
from mlecourse.numerics.progress import record_evaluation
from mlecourse.numerics.transforms import compute_transform_derivatives, mark_bounded

PREDICTOR_STEP, PRECISE_PREDICTOR_STEP = 2e-4, 4e-3  # in standard deviations of one observation
MAX_SETTLED_STEP = 0.01  # in a predictor; under separation, Newton's steps stay near 1 while the increases vanish


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionLikelihood(IndependentLikelihood):
    model: Regression
    is_centred: bool = True
    can_diverge = True  # a penalty can keep the maximum finite under separation

    @cached_property
    def centred_names(self) -> list[str]:
        """The regressed parameters whose covariates are centred, which needs a free intercept."""
        model, names = self.model, list(self.model.ranges)
        return [
            name for name in model.designs if self.is_centred and names[model.positions[name].start] not in self.fixed
        ]

    @cached_property
    def space(self) -> ParameterSpace:
        centring = np.zeros((len(self.model.ranges),) * 2)
        for name in self.centred_names:
            position = self.model.positions[name]
            centring[position.start, position] = -self.model.designs[name].centres
        return ParameterSpace(
            self.model.ranges, self.fixed, self.model.closed, centring if self.centred_names else None
        )

    @cached_property
    def blocks(self) -> dict[int, Array]:
        """The derivative of each predictor by its free coordinates, keyed by its index; omitted if it has none."""
        is_free, blocks = np.array([name not in self.fixed for name in self.model.ranges]), {}
        for index, (name, position) in enumerate(self.model.positions.items()):
            design = self.model.designs.get(name)
            matrix = design.get_matrix(name in self.centred_names) if design else np.ones((1, self.term_count))
            if is_free[position].any():
                blocks[index] = matrix if is_free[position].all() else matrix[is_free[position]]
        return blocks

    @cached_property
    def has_formulas(self) -> bool:
        family = self.model.parent
        return family.has_formulas_for(self.sample, "predictor_formulas") and not family.fixed

    def uncentre(self) -> Self:
        return replace(self, is_centred=False) if self.is_centred else self

    def diagnose_design(self, best: NewtonResult) -> Iterator[Diagnosis]:
        """Look for separation and collinearity wherever Newton's last step still moved a predictor."""
        is_settled, parameters = best.is_local_maximum.copy(), list(self.model.positions)
        for (index, block), step in zip(
            self.blocks.items(), np.split(best.last_step, self._block_starts[1:]), strict=True
        ):
            unit = self.sample.spread if self.model.parent.ranges[parameters[index]] == REAL else 1
            is_settled &= np.abs(step.T @ block).max(axis=1) < MAX_SETTLED_STEP * unit
        theta = self.space.to_theta(best.point)
        for index in np.flatnonzero(~is_settled & np.isfinite(best.value)).tolist():
            single = self.select_samples(np.array([index]))
            predictors = single.compute_predictors(best.point[:, [index]])
            evaluate = partial(single.evaluate_predictors, single.sample)
            estimate = dict(zip(self.space.names, theta[:, index], strict=True))
            if found := examine_design(self.model, single.sample, estimate, predictors, evaluate, self.can_diverge):
                status, cause, limits = found
                yield Diagnosis([index], status, cause, self.space.merge_fixed(limits), supremum=best.value)

    def compute_predictors(self, point: Array) -> list[Array]:
        values = self.space.merge_fixed(self.space.constrain(point))
        return self.model.compute_predictors([value[..., None] for value in values], self.centred_names)

    def evaluate_terms(self, sample: Sample, values: Sequence[Array]) -> Array:
        predictors = self.model.compute_predictors([value[..., None] for value in values], self.centred_names)
        return self.evaluate_predictors(sample, predictors)

    def evaluate_predictors(self, sample: Sample, predictors: Sequence[Array]) -> Array:
        family = self.model.parent
        if self.has_formulas:
            return family.predictor_formulas(sample, *predictors)[0] + family.log_constant(sample.x)
        return compute_observation_terms(
            family, sample, family.compute_arguments(self.model.apply_inverse_links(predictors))
        )

    def differentiate_terms(self, point: Array, curvature: Array | None = None, *, precise: bool = False) -> Formulas:
        """Return each term, with its first and second derivatives by the predictors that have free coordinates."""
        record_evaluation()
        predictors, used = self.compute_predictors(point), list(self.blocks)
        if self.has_formulas:
            terms, first, second = self.model.parent.predictor_formulas(self.sample, *predictors)
            return terms, [first[i] for i in used], [[second[i][j] for j in used] for i in used]

        def evaluate(shifts: Array) -> Array:
            shifted = list(predictors)
            for index, shift in zip(used, shifts, strict=True):
                shifted[index] = predictors[index] + shift[..., None]
            return self.drop_unused(self.sample, self.evaluate_predictors(self.sample, shifted))

        origin, scale = np.zeros((len(used), len(self))), self._estimate_predictor_scale(evaluate, curvature)
        # A power of two is added to each predictor without rounding.
        steps = 2 ** np.round(np.log2(scale * (PRECISE_PREDICTOR_STEP if precise else PREDICTOR_STEP)))
        derivatives = differences.compute_derivatives(
            lambda shifts: evaluate(shifts).swapaxes(-1, -2), origin, diagonal_matrix(steps), extrapolate=precise
        )
        gradients, hessians = derivatives.gradient.swapaxes(-1, -2), derivatives.hessian.swapaxes(-1, -2)
        return derivatives.value.T, list(gradients), [list(row) for row in hessians]

    def _estimate_predictor_scale(self, evaluate: Callable[[Array], Array], curvature: Array | None) -> Array:
        """Return about one observation's standard deviation in each predictor, from the curvature if that is usable."""
        family_ranges = [self.model.parent.ranges[name] for name in self.model.positions]
        is_bounded = mark_bounded([family_ranges[index] for index in self.blocks])
        scale = np.full((len(self.blocks), len(self)), np.nan)
        if curvature is not None:
            squares = np.array([self.sample.counts @ block[0] ** 2 for block in self.blocks.values()])
            scale = np.sqrt(squares / diagonal(curvature)[self._block_starts])
            scale = np.minimum(scale, np.where(is_bounded, 1, np.inf))
        if (is_known := np.isfinite(scale) & (scale > 0)).all():
            return scale
        measured = differences.estimate_axis_scale(
            lambda shifts: self.sample.average(evaluate(shifts)), np.zeros(scale.shape), is_bounded
        )
        return np.where(is_known, scale, measured)

    @property
    def _block_starts(self) -> Array:
        return np.cumsum([0, *map(len, self.blocks.values())])[:-1]

    def _weight(self, entry: Any) -> Array:
        return (
            np.broadcast_to(entry, self.sample.x.shape) if self.sample.weights is None else entry * self.sample.weights
        )

    def apply_design(self, entries: Sequence[Sequence[Any]]) -> Array:
        """Sum over the observations a matrix in the predictors, as a matrix in the coordinates."""
        blocks, rows = self.blocks.values(), []
        for left, row in zip(blocks, entries, strict=True):
            grams = [compute_gram(left, right, self._weight(entry)) for right, entry in zip(blocks, row, strict=True)]
            rows.append(np.concatenate(grams, axis=1))
        return np.concatenate(rows)

    def compute_derivatives(
        self, point: Array, curvature: Array | None = None, *, precise: bool = False, reject_kinks: bool = False
    ) -> Derivatives:
        terms, first, second = self.differentiate_terms(point, curvature, precise=precise)
        value = self.sample.sum(terms)
        if self.has_formulas:
            value += self.sample.get_summary(self.model.parent.sum_constants)[0]
        gradient = [block @ self._weight(entry).T for block, entry in zip(self.blocks.values(), first, strict=True)]
        return Derivatives(value, np.concatenate(gradient), self.apply_design(second))

    def _measure_curvature(self, point: Array, curvature: Array) -> Array:
        return -self.compute_derivatives(point).hessian

    def compute_scores(self, point: Array) -> Array:
        pairs = zip(self.blocks.values(), self.differentiate_terms(point)[1], strict=True)
        return np.concatenate([block[:, :, None] * entry.T for block, entry in pairs])

    def compute_known_information(self, point: Array) -> Array | None:
        if self.is_canonical:  # the second derivative does not depend on the observation
            return -self.apply_design(self.differentiate_terms(point)[2])
        family = self.model.parent
        values = self.model.apply_inverse_links(self.compute_predictors(point))
        if (entries := family.information(*values)) is None:
            return None
        names = list(family.ranges)
        used = [names.index(family.parameters[index]) for index in self.blocks]
        first = {i: compute_transform_derivatives(values[i], *family.ranges[names[i]])[0] for i in used}
        return self.apply_design([[entries[i][j] * first[i] * first[j] for j in used] for i in used])

    @property
    def is_canonical(self) -> bool:
        return self.has_formulas and self.model.parent.implements("cumulant_ratios")

    def compute_known_bias(self, point: Array) -> Array | None:
        if not self.is_canonical:
            return super().compute_known_bias(point)
        (predictor,), (design,) = self.compute_predictors(point), self.blocks.values()
        weights, skewness = self.compute_working_weights(predictor), self.model.parent.cumulant_ratios(predictor)[0]
        covariance = invert(compute_gram(design, design, weights))
        adjustment = design @ (weights * compute_leverages(design, covariance) * skewness).T / 2
        return -matvec(self.space.compute_jacobian(point), matvec(covariance, adjustment))

    def compute_working_weights(self, predictor: Array) -> Array:
        """For a canonical link, return each observation's variance times its frequency."""
        return -self.sample.counts * self.model.parent.predictor_formulas(self.sample, predictor)[2][0][0]


def compute_leverages(design: Array, covariance: Array) -> Array:
    """Return xᵀ × covariance × x for each observation's row x of the design."""
    return np.asarray(sum(row.T @ (design * column) for row, column in zip(covariance, design, strict=True)))
