"""Inputs of any size for each `mlecourse` command."""

import tempfile
from pathlib import Path

from benchmarks.grading import MASTER_PATH, Student, write_inputs
from benchmarks.timing import measure_process
from mlecourse.classroom.grading.master import read_master
from mlecourse.classroom.grading.solution import solve_master
from mlecourse.publishing.contents import read_contents
from mlecourse.publishing.sources import ROOT
from tests.book.small_books import format_chapter

_ANSWER_CELL = """:answer: moment-{index}

def compute_moment_{index}(x):
    ### BEGIN SOLUTION
    return np.mean(np.power(x, 1 / {index}))
    ### END SOLUTION"""
_CHECK_CELL = """:check: moment-{index}
:points: 1

check(compute_moment_{index}(np.array([2.0, 2.0])), 2 ** (1 / {index}))
### BEGIN HIDDEN TESTS
x = fresh.uniform(1, 9, size=20)
check(compute_moment_{index}(x), sum(x ** (1 / {index})) / 20)
### END HIDDEN TESTS"""


def _select_chapters(chapter_count: int) -> list[object]:
    names = [page.name for page in read_contents(ROOT) if page.number.isdecimal() and not page.is_assignment]
    return ["--chapters", *names[:chapter_count]]


def _prepare_book(chapter_count: int, directory: Path) -> list[object]:
    return ["--out", directory, "--no-open", *_select_chapters(chapter_count)]


def _prepare_notebooks(chapter_count: int, directory: Path) -> list[object]:
    return [directory, *_select_chapters(chapter_count)]


def _prepare_exam(variant_count: int, directory: Path) -> list[object]:
    return [ROOT / "problems/definition.md", "--out", directory, "--variants", variant_count]


def _prepare_release(question_count: int, directory: Path) -> list[object]:
    cells = [cell.format(index=index) for index in range(1, question_count + 1) for cell in (_ANSWER_CELL, _CHECK_CELL)]
    master_text = format_chapter("from mlecourse.classroom import check, fresh", "import numpy as np", *cells)
    (directory / "moments.md").write_text(master_text, "utf-8")
    return [directory / "moments.md", "--out", directory / "handout"]


def _prepare_grade(student_count: int, directory: Path) -> list[object]:
    write_inputs(directory, [Student(index) for index in range(student_count)], solve_master(read_master(MASTER_PATH)))
    return [MASTER_PATH, directory / "submissions.zip", "--out", directory / "marks"]


# The unit of size, the small size, and a function that writes the input and returns the command's arguments.
COMMANDS = {
    "notebooks": ("chapters", 2, _prepare_notebooks),
    "exam": ("variants", 10, _prepare_exam),
    "release": ("questions", 5, _prepare_release),
    "grade": ("students", 3, _prepare_grade),
    "book": ("chapters", 2, _prepare_book),
}


def measure_command(name: str, size: int) -> tuple[float, float]:
    """Return the seconds and peak megabytes of one run in an empty directory."""
    with tempfile.TemporaryDirectory() as directory:
        arguments = COMMANDS[name][2](size, Path(directory))
        return measure_process("-c", "from mlecourse.cli import main; main()", name, *arguments)
