"""The benchmarks cover the public interface, and their checks can fail. Nothing is timed here."""

import inspect
import re

import numpy as np
import pytest

import mlecourse as mle
from benchmarks.commands import COMMANDS
from benchmarks.function_cases import build_cases, build_constant_cases
from benchmarks.functions import format_growth, measure_peak_megabytes
from benchmarks.timing import check_agreement
from mlecourse.cli import main
from mlecourse.publishing.sources import ROOT


def test_every_documented_function_model_and_method_has_a_case():
    api_text = (ROOT / "book/api.md").read_text("utf-8")
    names = set(re.findall(r"autofunction:: (\w+)", api_text)) | set(re.findall(r"autoclass:: (\w+)\n", api_text))
    for class_name, members in re.findall(r"autoclass:: (\w+)\(?\)?\n +:members: (.+)", api_text):
        owner = getattr(mle, class_name)
        names |= {name for name in members.split(", ") if inspect.isfunction(getattr(owner, name, None))}
    labels = " ".join(build_cases(50, seed=0) | build_constant_cases(seed=0))
    assert {"fit", "Gamma", "coverage"} <= names
    assert names - set(re.findall(r"\w+", labels)) == {"Model"}  # the abstract base class


def test_every_command_has_a_case(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    assert set(re.findall(r"^    (\w+)", capsys.readouterr().out, re.MULTILINE)) == set(COMMANDS)


@pytest.mark.parametrize(("power", "verdict"), [(1, "met"), (2, "MISSED")])
def test_format_growth_flags_quadratic_time_or_memory(power, verdict):
    megabytes = [measure_peak_megabytes(lambda n=n: np.ones(1000 * n**power)) for n in (2, 20)]
    assert format_growth("case", [1, 10], megabytes).endswith(verdict)
    assert format_growth("case", [1, 10**power], [1, 10]).endswith(verdict)


@pytest.mark.parametrize("ours", [[1.0, 2.1], [1.0, np.nan]])
def test_check_agreement_rejects_a_different_answer(ours):
    with pytest.raises(AssertionError, match="case"):
        check_agreement("case", ours, [1.0, 2.0], 1e-3)
