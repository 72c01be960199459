"""Selecting problems, and writing each variant's paper and key as stand-alone HTML."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mlecourse.publishing.exams.markup import render_markdown
from mlecourse.publishing.exams.problems import Problem, format_marks, read_problems
from mlecourse.publishing.exams.variants import draw_variants
from mlecourse.publishing.formulas import build_embedded_stylesheet
from mlecourse.publishing.progress import show_progress

MAX_VARIANT_COUNT = 500
MAX_PROBLEM_COUNT = 200
_OUTPUT_NAME = re.compile(r"(paper|key)-\d+\.html")
_STYLESHEET_MARKER = "<style data-formulas>"


@dataclass(frozen=True)
class Exam:
    problems: list[Problem]
    seed: int
    variant_count: int
    title: str
    instructions: str
    has_answer_space: bool


def select_problems(
    paths: Sequence[Path],
    seed: int,
    selectors: Sequence[str] | None,
    difficulties: Sequence[str] | None,
    problem_count: int | None,
) -> list[Problem]:
    """Return the problems that `selectors` such as "definition:1,3" name, then filter and sample them."""
    problems = [problem for path in dict.fromkeys(paths) for problem in read_problems(path)]
    if selectors:
        problems = list(dict.fromkeys(item for selector in selectors for item in _resolve_selector(selector, problems)))
    if difficulties:
        problems = [problem for problem in problems if problem.difficulty in difficulties]
        if not problems:
            raise ValueError(f"No selected problem has the difficulty {' or '.join(difficulties)}.")
    if problem_count is None:
        return problems
    if not 1 <= problem_count <= len(problems):
        raise ValueError(f"--count must be from 1 to {len(problems)}, the size of the selection; got {problem_count}.")
    return sorted(random.Random(seed).sample(problems, problem_count), key=problems.index)


def write_exam(exam: Exam, output_directory: Path, overwrite: bool = False) -> None:
    """Write paper-N.html and key-N.html for each variant. After an error in a problem, nothing is written."""
    pages = _render_pages(exam)
    existing_paths = sorted(path for path in output_directory.glob("*.html") if _OUTPUT_NAME.fullmatch(path.name))
    for path in existing_paths:
        # The key of a paper that is already printed must not be lost.
        if not overwrite and path.read_bytes() != pages.get(path.name):
            raise ValueError(f"{path} belongs to a different exam. Use another --out directory, or add --overwrite.")
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, content in pages.items():
        (output_directory / name).write_bytes(content)
    for path in existing_paths:
        if path.name not in pages:
            path.unlink()


def _resolve_selector(selector: str, problems: list[Problem]) -> list[Problem]:
    name, _, numbers = selector.rpartition(":")
    selected = []
    for identifier in [f"{name}:{number}" for number in numbers.split(",")]:
        matches = [problem for problem in problems if problem.identifier == identifier]
        if len(matches) != 1:
            ranges = {item.title.path: f"{item.title.path.stem}:1 to {item.number}" for item in problems}
            raise ValueError(
                f"--problems {selector}: expected NAME:NUMBER,... with each number matching one problem; "
                f"the files have {', '.join(ranges.values())}."
            )
        selected += matches
    return selected


def _render_pages(exam: Exam) -> dict[str, bytes]:
    if not 1 <= exam.variant_count <= MAX_VARIANT_COUNT:
        raise ValueError(f"--variants must be from 1 to {MAX_VARIANT_COUNT}; got {exam.variant_count}.")
    if len(exam.problems) > MAX_PROBLEM_COUNT:
        raise ValueError(f"The paper has {len(exam.problems)} problems; the limit is {MAX_PROBLEM_COUNT}.")
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(render_markdown=render_markdown, format_marks=format_marks)
    template = environment.get_template("paper.html")
    total_marks = sum(problem.count_marks() for problem in exam.problems)
    variants_by_problem = [
        draw_variants(problem, exam.seed, exam.variant_count)
        for problem in show_progress(exam.problems, "Drawing variants", "problem")
    ]
    pages = {}
    variants = list(zip(*variants_by_problem, strict=True))
    for number, problems in enumerate(show_progress(variants, "Typesetting", "variant"), start=1):
        for kind in ("paper", "key"):
            html = template.render(exam=exam, problems=problems, variant=number, kind=kind, total_marks=total_marks)
            html = html.replace(_STYLESHEET_MARKER, _STYLESHEET_MARKER + build_embedded_stylesheet(html))
            pages[f"{kind}-{number}.html"] = html.encode()
    return pages
