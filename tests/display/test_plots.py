"""Each plot draws the right thing on the axes that it is given."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import mlecourse as mle
from tests.examples import MODELS, SIZE, choose_typical_values, ignore_fit_warnings, parametrize_models

pytestmark = ignore_fit_warnings


def create_axes():
    return Figure().subplots()


@parametrize_models(MODELS)
def test_plots_match_fit_for_every_family(model):
    fit, name = mle.fit(model, model.sample(choose_typical_values(model), SIZE, rng=0)), model.parameters[-1]
    x, y = mle.plot_log_likelihood(fit, name, ax=create_axes()).lines[0].get_data()
    assert y.max() == pytest.approx(fit.log_likelihood)
    x, y = mle.plot_profile(fit, name, ax=create_axes()).lines[0].get_data()
    assert (x[y.argmax()], y.max()) == pytest.approx((fit.estimate[name], 0), abs=1e-6)
    assert np.isfinite(mle.plot_fit(fit, ax=create_axes()).lines[-1].get_ydata()).all()
    if len(model.parameters) > 1:
        assert all(len(path.vertices) for path in mle.plot_contour(fit, ax=create_axes()).collections[0].get_paths())


def test_plot_fit_draws_survival_curve_for_censored_data():
    ax = mle.plot_fit(mle.fit(mle.Exponential(), [1, 2, 3, 4], censored=[0, 1, 0, 0]), ax=create_axes())
    assert_allclose(ax.lines[0].get_ydata(), [1, 0.75, 0.75, 0.375, 0])
    assert_allclose(ax.lines[1].get_ydata(), np.exp(-0.3 * ax.lines[1].get_xdata()))


def test_sampling_distribution_has_one_bar_per_lattice_point():
    ax = mle.plot_sampling_distribution(mle.exact_study(mle.Bernoulli(), {"p": 0.5}, 4), "p", ax=create_axes())
    assert_allclose(ax.patches[0].get_data().values / 4, np.array([1, 4, 6, 4, 1]) / 16)


def test_plot_fit_rejects_unbounded_likelihood():
    with pytest.raises(ValueError, match="no maximum"):
        mle.plot_fit(mle.fit(mle.Normal(), [1, 1]))


def test_fitting_loads_neither_matplotlib_nor_pandas():
    script = "import sys, mlecourse as m; m.fit(m.Gamma(), [1, 2]).interval('shape'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"matplotlib", "pandas"} & set(loaded)


def test_plot_fit_names_each_group_in_legend():
    model = mle.Regression(mle.Exponential(), rate={"arm": list("aaabbb")})
    ax = mle.plot_fit(mle.fit(model, [1, 2, 3, 4, 8, 9], censored=[0, 0, 1, 0, 0, 1]), ax=create_axes())
    curves = {line.get_label(): line.get_xdata().max() for line in ax.lines}
    assert (curves["data, arm = a"], curves["data, arm = b"]) == (3, 9)
