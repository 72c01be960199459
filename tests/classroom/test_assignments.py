"""One battery for every master in assignments/. Each has its other answers in answers/NAME.md."""

import re
from functools import cache
from pathlib import Path

import nbformat
import pytest

from mlecourse.classroom.grading.hidden_tests import evaluate_answer, open_local_channel, require_full_marks
from mlecourse.classroom.grading.leaks import reject_leaks
from mlecourse.classroom.grading.master import read_master
from mlecourse.classroom.grading.release import require_no_marks_for_blank
from mlecourse.classroom.grading.solution import solve_master
from mlecourse.classroom.grading.workspace import Workspace

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in (ROOT / "assignments").glob("*.md"))
ANSWER = re.compile(r"^## ([\w-]+): (right|wrong, [^\n]+)\n+```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
SECRET = re.compile(r"BEGIN (?:SOLUTION|HIDDEN TESTS)\n(.*?)### END", re.DOTALL)
SEEDS = range(3)

every_assignment = pytest.mark.parametrize("name", NAMES)
# A project has written questions only.
every_autograded_assignment = pytest.mark.parametrize(
    "name", [name for name in NAMES if read_master(ROOT / "assignments" / f"{name}.md").automatic_questions]
)


def read_other_answers(name):
    """Return (question, words of the expected hint or "" for a right answer, code) for each answer in the file."""
    path = Path(__file__).parent / "answers" / f"{name}.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    found = ANSWER.findall(text)
    assert len(found) == text.count("\n## "), f"{path} has a heading that is not 'QUESTION: right' or ': wrong, WORDS'"
    return [(question, verdict.partition(", ")[2], code) for question, verdict, code in found]


@cache
def load_solution(name):
    return solve_master(read_master(ROOT / "assignments" / f"{name}.md"))


@cache
def run_completed_handout(name):
    """Run the handout with the master's answers in it. Return the workspace, and each cell's result."""
    workspace = Workspace()
    return workspace, {
        cell: workspace.run_cell(source) for cell, source in load_solution(name).complete_handout().items()
    }


@every_assignment
def test_handout_is_current(name):
    published = nbformat.read(ROOT / "book" / "assignments" / f"{name}.ipynb", as_version=4)
    assert published == load_solution(name).handout, (
        f"run: mlecourse release assignments/{name}.md --out book/assignments"
    )


@every_assignment
def test_handout_holds_no_secret(name):
    cells = load_solution(name).master.cells
    public = "\n".join(cell.source for cell in load_solution(name).handout.cells)
    secrets = [region for cell in cells for region in SECRET.findall(cell.source)]
    secrets += [cell.source for cell in cells if cell.id.startswith("written-")]
    meant = "\n".join(SECRET.sub("", cell.source) for cell in cells if not cell.id.startswith(("written-", "check-")))
    lines = {line.strip() for secret in secrets for line in secret.splitlines()}
    assert secrets
    reject_leaks(load_solution(name).master)
    assert [line for line in lines if len(line) > 30 and line in public and line not in meant] == []
    assert all(call.startswith("check(lambda: ") for call in re.findall(r"^check\(.*", public, re.MULTILINE))


@every_assignment
def test_questions_have_distinct_numbers(name):
    numbers = [question.number for question in load_solution(name).master.questions]
    assert numbers == sorted(set(numbers))
    assert all(re.fullmatch(r"\d(\([a-d]\))?", number) for number in numbers)


@every_autograded_assignment
def test_master_earns_every_mark(name):
    for seed in SEEDS:
        require_full_marks(load_solution(name), seed)


@every_autograded_assignment
def test_blank_earns_nothing(name):
    require_no_marks_for_blank(load_solution(name))


@every_assignment
def test_completed_handout_runs_and_passes_its_checks(name):
    _, results = run_completed_handout(name)
    assert {cell: output for cell, (output, error, *_) in results.items() if error or "✗" in output} == {}
    for question in load_solution(name).master.questions:
        assert question.is_written or "✓" in results[f"check-{question.name}"][0], (
            f"{question.name} has no visible check"
        )


@every_assignment
def test_every_question_has_another_right_answer_and_a_mistake(name):
    questions = load_solution(name).master.questions
    needed = {(question.name, wrong) for question in questions if not question.is_written for wrong in (False, True)}
    assert {(question, bool(hint)) for question, hint, _ in read_other_answers(name)} == needed
    assert any(question.is_written for question in questions)


@pytest.mark.filterwarnings("ignore")  # mistakes divide by zero, and searches stray outside the support
@pytest.mark.parametrize(
    ("name", "question_name", "hint", "code"),
    [
        pytest.param(name, *answer, id=f"{name}-{answer[0]}-{answer[1] or 'right'}")
        for name in NAMES
        for answer in read_other_answers(name)
    ],
)
def test_other_answer(name, question_name, hint, code):
    solution, (workspace, _) = load_solution(name), run_completed_handout(name)
    question = next(question for question in solution.master.questions if question.name == question_name)
    visible = next(cell.source for cell in solution.handout.cells if cell.id == f"check-{question_name}")
    before = dict(workspace.names)
    try:
        workspace.execute(code)
        printed, error, *_ = workspace.run_cell(visible)
        with open_local_channel(workspace) as channel:
            feedback = [evaluate_answer(question, solution, channel, seed) for seed in SEEDS]
    finally:
        workspace.names.clear()
        workspace.names.update(before)
    if hint:
        assert all(feedback), "the mistake keeps its marks"
        assert hint in printed + feedback[0]
    else:
        assert not any(feedback)
        assert not error, printed
        assert "✗" not in printed
