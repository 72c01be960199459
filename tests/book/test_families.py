"""Reads the formulas off book/families.md and holds each against the package and SciPy."""

import re
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import mlecourse as mle
from tests.book import tex

PAGE = (Path(__file__).parents[2] / "book" / "families.md").read_text(encoding="utf-8")
_, *FAMILY_SECTIONS, REGRESSION_SECTION = re.split(r"(?m)^## ", PAGE)
SECTIONS = {re.search(r"mlecourse\.(\w+)", text)[1]: text for text in FAMILY_SECTIONS}
REGRESSION_ROWS = re.findall(r"(?m)^\| `(\w+)` \| `(\w+)` \| (\w+) \|", REGRESSION_SECTION)
N, TRIALS = 61, 7
COVARIATES = dict(zip(["dose", "age"], np.random.default_rng(0).normal(0.5, 1, (2, N)), strict=True))
COEFFICIENTS = {"intercept": 0.4, "dose": -0.7, "age": 0.3}
DESIGN = np.column_stack([np.ones(N), *COVARIATES.values()])

# No value is 1, and no two are equal, so that a wrong power or a swap shows.
TRUTHS = {
    "Bernoulli": {"p": 0.7},
    "Binomial": {"p": 0.3},
    "Poisson": {"rate": 2.6},
    "NegativeBinomial": {"mean": 4.2, "dispersion": 0.6},
    "Exponential": {"rate": 2.6},
    "Gamma": {"shape": 2.4, "scale": 1.7},
    "Weibull": {"shape": 2.9, "scale": 1.7},
    "Uniform": {"theta": 2.6},
    "Beta": {"a": 2.4, "b": 3.7},
    "Normal": {"mu": 0.8, "sigma": 1.7},
    "Laplace": {"loc": 0.8, "scale": 1.7},
    "Cauchy": {"loc": 0.8, "scale": 1.7},
    "NormalMixture": {"weight": 0.4, "mu1": -2.0, "sigma1": 0.8, "mu2": 3.0, "sigma2": 1.7},
    "LinearRegression": COEFFICIENTS | {"sigma": 1.7},
    "LogisticRegression": COEFFICIENTS,
}
SETTINGS = {"Binomial": [TRIALS], "LinearRegression": [COVARIATES], "LogisticRegression": [COVARIATES, TRIALS]}
NO_FORMULA = {
    ("Uniform", "Information"),
    ("Laplace", "Bias"),
    ("NormalMixture", "Information"),
    ("NormalMixture", "Bias"),
}

# R's densities, with R's names for the arguments, so that the tests need no R.
R = {
    "dbinom": lambda x, size, prob: stats.binom.pmf(x, size, prob),
    "dpois": stats.poisson.pmf,
    "dnbinom": lambda x, size, *, mu: stats.nbinom.pmf(x, size, size / (size + mu)),
    "dexp": lambda x, rate: stats.expon.pdf(x, scale=1 / rate),
    "dgamma": lambda x, shape, *, scale: stats.gamma.pdf(x, shape, scale=scale),
    "dweibull": lambda x, shape, scale: stats.weibull_min.pdf(x, shape, scale=scale),
    "dunif": lambda x, min, max: stats.uniform.pdf(x, min, max - min),
    "dbeta": lambda x, shape1, shape2: stats.beta.pdf(x, shape1, shape2),
    "dnorm": lambda x, mean, sd: stats.norm.pdf(x, mean, sd),
    "dcauchy": lambda x, location, scale: stats.cauchy.pdf(x, location, scale),
    "plogis": special.expit,
}


def split_paragraphs(section):
    opening, *rest = re.split(r"\*\*(\w+)\.\*\*", section)
    return {"Opening": opening, **dict(zip(rest[::2], rest[1::2], strict=True))}


def fit_family(family):
    """A model, a sample and the package's estimate. Every formula is evaluated at that estimate."""
    model = getattr(mle, family)(*SETTINGS.get(family, []))
    data = model.sample(TRUTHS[family], N, rng=1).astype(float)
    with warnings.catch_warnings(action="ignore", category=mle.FitWarning):
        return model, data, mle.fit(model, data).estimate


def compute_package_symbols(family):
    """The package's value for each symbol, using the page's own account of which letter is which parameter."""
    model, data, at = fit_family(family)
    letters = dict(re.findall(r"\$([^$=]+)\$ is `(\w+)`", split_paragraphs(SECTIONS[family])["Opening"]))
    symbols = {letter: (at | {"trials": TRIALS})[name] for letter, name in letters.items()}
    places = {letter: model.parameters.index(name) for letter, name in letters.items() if name in at}
    density = np.exp(model.log_density(data, at))
    symbols |= {"n": len(data), "x": data, "y": data, "f(x)": density, "f(y)": density}
    if family.endswith("Regression"):
        places[r"\beta"] = slice(len(COEFFICIENTS))
        symbols |= {"X": DESIGN, "q": len(COEFFICIENTS), r"\beta": np.array([at[name] for name in COEFFICIENTS])}
    if family == "NegativeBinomial":
        counts = np.arange(1000.0)
        symbols |= {"X": counts, r"\mathrm{E}": np.exp(model.log_density(counts, at)).dot}
    if (family, "Information") not in NO_FORMULA:
        symbols["I"] = information = mle.fisher_information(model, at)
        symbols |= {f"I_{{{i}{j}}}": information[places[i], places[j]] for i, j in product(places, repeat=2)}
    if family == "Uniform":  # the largest of n standard uniforms has a Beta(n, 1) law
        symbols[r"\mathrm{bias}(\theta)"] = at["theta"] * (stats.beta.mean(N, 1) - 1)
    elif (family, "Bias") not in NO_FORMULA:
        bias = np.array(list(mle.first_order_bias(model, at, n=N).values()))
        symbols |= {rf"\mathrm{{bias}}({letter})": bias[place] for letter, place in places.items()}
    return symbols


def assert_equations(equations, symbols):
    """An equation with a new symbol alone on its left defines it. Every other one must hold."""
    symbols, claims = dict(symbols), []
    for left, right, rounded in equations:
        name, *others = tex.tokenise_formula(left)
        if others or name in symbols:
            claims.append((left, right, rounded))
        else:
            symbols[name] = tex.evaluate_formula(right, symbols)
    for left, right, rounded in claims:
        sides = tex.evaluate_formula(left, symbols), tex.evaluate_formula(right, symbols)
        np.testing.assert_allclose(*sides, rtol=3e-4 if rounded else 1e-6, atol=1e-8, err_msg=f"{left} = {right}")


def test_the_page_lists_each_family_with_its_parameters():
    exported = {name for name, value in vars(mle).items() if isinstance(value, type) and issubclass(value, mle.Model)}
    assert set(SECTIONS) == set(TRUTHS) <= exported
    rows = re.findall(r"(?m)^\| \[.*\(family-([\w-]+)\) \|.*\| (.*) \|$", PAGE)
    listed = {label.title().replace("-", ""): re.findall(r"`(\w+)`", names) for label, names in rows}
    for family in SECTIONS:
        assert listed[family] == [name for name in fit_family(family)[0].parameters if name not in COEFFICIENTS]


@pytest.mark.parametrize("family", SECTIONS)
def test_no_formula_is_missing(family):
    parts = split_paragraphs(SECTIONS[family])
    for topic in ("Density", "MLE", "Information", "Bias"):
        assert any(tex.find_equations(parts[topic])) == ((family, topic) not in NO_FORMULA), topic


@pytest.mark.parametrize("family", SECTIONS)
def test_every_equation_holds(family):
    assert_equations(tex.find_equations(SECTIONS[family]), compute_package_symbols(family))


@pytest.mark.parametrize("family", SECTIONS)
def test_a_small_error_in_any_equation_is_caught(family):
    equations, symbols = list(tex.find_equations(SECTIONS[family])), compute_package_symbols(family)
    for index, (left, right, rounded) in enumerate(equations):
        spoilt = [*equations[:index], (left, f"1.01 ({right}) + 0.01", rounded), *equations[index + 1 :]]
        with pytest.raises(AssertionError, match="Not equal"):
            assert_equations(spoilt, symbols)


@pytest.mark.parametrize("library", ["SciPy", "R"])
@pytest.mark.parametrize("family", SECTIONS)
def test_other_libraries_give_the_same_density(family, library):
    model, data, at = fit_family(family)
    names = {"stats": stats, "special": special} if library == "SciPy" else R
    eta = DESIGN @ [at.get(name, 0) for name in COEFFICIENTS]
    code = re.search(r"`(.+?)`", split_paragraphs(SECTIONS[family])[library])[1]
    density = eval(code, names | at | {"x": data, "y": data, "trials": TRIALS, "eta": eta})
    np.testing.assert_allclose(density, np.exp(model.log_density(data, at)), rtol=1e-10)


INVERSE_LINKS = {  # each function, and its derivative
    "identity": (lambda eta: eta, np.ones_like),
    "log": (np.exp, np.exp),
    "logit": (special.expit, stats.logistic.pdf),
}


def test_the_regression_table_has_an_example_of_each_link():
    assert {link for _, _, link in REGRESSION_ROWS} == set(INVERSE_LINKS)


@pytest.mark.parametrize(("family_name", "parameter", "link"), REGRESSION_ROWS)
def test_a_regression_has_the_stated_link_and_information(family_name, parameter, link):
    family, offset = getattr(mle, family_name)(), np.linspace(-0.5, 0.5, N)
    model = mle.Regression(family, offset=offset, **{parameter: COVARIATES})
    coefficients = {f"{parameter}_{name}": value for name, value in COEFFICIENTS.items()}
    shared = {name: value for name, value in TRUTHS[family_name].items() if name != parameter}
    data = model.sample(coefficients | shared, N, rng=1)

    inverse_link, derivative = INVERSE_LINKS[link]
    eta = offset + DESIGN @ list(COEFFICIENTS.values())
    row_parameters = [shared | {parameter: value} for value in inverse_link(eta)]
    expected = [family.log_density(data, at)[row] for row, at in enumerate(row_parameters)]
    np.testing.assert_allclose(model.log_density(data, coefficients | shared), expected, rtol=1e-10)

    index = family.parameters.index(parameter)
    weights = derivative(eta) ** 2 * [mle.fisher_information(family, at)[index, index] for at in row_parameters]
    indices = [model.parameters.index(name) for name in coefficients]
    information = mle.fisher_information(model, coefficients | shared)
    np.testing.assert_allclose(information[np.ix_(indices, indices)], DESIGN.T * weights @ DESIGN / N, rtol=1e-6)
