"""Every file in problems/. Select one with `-k NAME`."""

import json
import re
from functools import cache

import pytest

from mlecourse.publishing import formulas
from mlecourse.publishing.exams import markup
from mlecourse.publishing.exams.problems import DIFFICULTIES, read_problems
from mlecourse.publishing.exams.statements import format_statements
from mlecourse.publishing.exams.variants import BOOK_SEED, draw_problem
from mlecourse.publishing.sources import ROOT

SEED_COUNT = 40
FORMULA = re.compile(r"\$\$.*?\$\$|\$.*?\$", re.DOTALL)
pytestmark = pytest.mark.parametrize("path", sorted(ROOT.glob("problems/*.md")), ids=lambda path: path.stem)


def test_file_has_five_problems_in_order_of_difficulty(path):
    problems = read_problems(path)
    difficulties = [problem.difficulty for problem in problems]
    assert (ROOT / "book" / path.name).is_file()
    assert len(problems) >= 5
    assert set(difficulties) == set(DIFFICULTIES)
    assert difficulties == sorted(difficulties, key=DIFFICULTIES.index)


def test_seeded_problems_pass_their_checks(path, request):
    seeded_problems = [problem for problem in read_problems(path) if problem.parameters]
    assert len(seeded_problems) >= 2
    first_seed = request.config.option.seed or 0
    for problem in seeded_problems:
        assert problem.check, problem.identifier
        assert "assert " in problem.check.text, problem.identifier
        variants = [draw_problem(problem, str(first_seed + index)) for index in range(SEED_COUNT)]
        assert len({variant.statement for variant in variants}) >= 8, problem.identifier
        for variant in variants:
            # Outside a formula, a negative value is printed with a hyphen.
            prose = FORMULA.sub("x", f"{variant.statement.text} {variant.solution.text}")
            assert not re.search(r"[ (]-\d", prose), problem.identifier


@cache
def parse_formula(tex, display):
    """Run MathJax's parser, which raises on invalid TeX, and skip the typesetting, which takes most of the time."""
    script = f"mathDocument.convert({json.dumps(tex)}, {{display: {int(display)}, end: core.MathItem.STATE.COMPILED}})"
    if message := formulas._call_engine("eval", f"try {{ void {script} }} catch (error) {{ error.message }}"):
        raise formulas.FormulaError(message)
    return ""


def test_solutions_and_marking_schemes_render(path, monkeypatch):
    monkeypatch.setattr(markup, "_render_cached_formula", parse_formula)
    # Building the book renders the statements.
    for problem in read_problems(path):
        variant = draw_problem(problem, BOOK_SEED)
        for fragment in [variant.solution, *(criterion.description for criterion in variant.criteria)]:
            assert "$" not in markup.render_markdown(fragment), problem.identifier


def test_book_has_the_current_statements(path):
    message = f"Run: python -m mlecourse.publishing.exams.statements problems/{path.name}"
    statements_path = ROOT / "book/problems" / path.name
    assert statements_path.is_file(), message
    assert statements_path.read_text(encoding="utf-8") == format_statements(path), message
