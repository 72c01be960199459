"""Maximum likelihood, with a verdict on every fit.

To follow a fit, such as ``fit(Gamma(), data)``, read these in order:

1. ``models/families/gamma.py``: a family is a density, a sampler, and optional shortcuts listed in ``models/model.py``.
2. ``inference/fitting.py``: `fit` binds the model to the data, and calls the search.
3. ``likelihood/independent.py``: the log-likelihood is a sum over the observations.
4. ``optimisation/search.py``: closed forms first, then Newton's method. Only a harder likelihood is explored.
5. ``numerics/newton.py``: Newton's method.
6. ``inference/covariance.py``: standard errors from the curvature at the maximum.
"""

# ruff: noqa: F401 (these imports are the public names)
from mlecourse.inference.comparison import compare_fits
from mlecourse.inference.evaluation import log_likelihood, observed_information, score
from mlecourse.inference.fitting import fit, fit_many, maximise_likelihood
from mlecourse.inference.result import Fit
from mlecourse.models.custom import from_log_density
from mlecourse.models.families.bernoulli import Bernoulli
from mlecourse.models.families.beta import Beta
from mlecourse.models.families.binomial import Binomial
from mlecourse.models.families.cauchy import Cauchy
from mlecourse.models.families.exponential import Exponential
from mlecourse.models.families.gamma import Gamma
from mlecourse.models.families.laplace import Laplace
from mlecourse.models.families.negative_binomial import NegativeBinomial
from mlecourse.models.families.normal import Normal
from mlecourse.models.families.normal_mixture import NormalMixture
from mlecourse.models.families.poisson import Poisson
from mlecourse.models.families.uniform import Uniform
from mlecourse.models.families.weibull import Weibull
from mlecourse.models.model import Model
from mlecourse.models.observations import IntervalCensored
from mlecourse.models.regression.linear import LinearRegression
from mlecourse.models.regression.logistic import LogisticRegression
from mlecourse.models.regression.model import Regression
from mlecourse.models.reparametrised import reparametrise
from mlecourse.models.scipy_adapter import from_scipy
from mlecourse.models.status import FitWarning, Status
from mlecourse.studies.enumeration import exact_study
from mlecourse.studies.simulation import simulate
from mlecourse.studies.study import Study
from mlecourse.theory.audit import audit
from mlecourse.theory.bias import first_order_bias
from mlecourse.theory.divergence import kl_divergence
from mlecourse.theory.information import cramer_rao_bound, fisher_information

# These load matplotlib or pandas, so they are imported when first used.
lazy import mlecourse.datasets as datasets
lazy from mlecourse.display import colors
lazy from mlecourse.display.controls import Choice, NewSample, Slider
lazy from mlecourse.display.explore import explore
lazy from mlecourse.display.fit_plot import plot_fit
lazy from mlecourse.display.plots import plot_contour, plot_log_likelihood, plot_profile, plot_sampling_distribution
