"""Assertions about the model answer and rubric of a master in assignments/."""

import re
from pathlib import Path
from types import SimpleNamespace

import jupytext

MASTER_DIRECTORY = Path(__file__).parents[2] / "assignments"
HIDDEN_TESTS = re.compile(r"### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", re.DOTALL)
CONDITION_LABEL = re.compile(r"\(R[1-7]\)")
MAX_WORD_COUNT = 150


def read_cells(name):
    return jupytext.read(MASTER_DIRECTORY / f"{name}.md", fmt="md:myst").cells


def get_model_answer(cells):
    return " ".join(" ".join(cell.source for cell in cells if "written" in cell.metadata).split())


def execute_master(cells):
    """Return the names that the master defines, without evaluating its checks."""
    namespace = {"check": lambda *args, **kwargs: None}
    for cell in cells:
        if cell.cell_type == "code" and "mlecourse.classroom" not in cell.source:
            exec(HIDDEN_TESTS.sub("", cell.source) if "check" in cell.metadata else cell.source, namespace)
    return SimpleNamespace(**namespace)


def assert_quoted_figures(name, build_phrases):
    """Require each phrase of `build_phrases(master)` in the master, and no digit of the model answer outside one."""
    cells = read_cells(name)
    phrases = build_phrases(execute_master(cells))
    prose = " ".join(" ".join(cell.source for cell in cells if cell.cell_type == "markdown").split())
    assert [phrase for phrase in phrases if phrase not in prose] == []

    unverified_text = CONDITION_LABEL.sub("", get_model_answer(cells))
    for phrase in sorted(phrases, key=len, reverse=True):
        unverified_text = unverified_text.replace(CONDITION_LABEL.sub("", phrase), " ")
    assert re.findall(r".{0,20}\d.{0,20}", unverified_text) == []


def assert_word_limit(name):
    answer, _ = get_model_answer(read_cells(name)).split("Rubric")
    assert len(answer.split()) <= MAX_WORD_COUNT
