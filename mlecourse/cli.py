"""The `mlecourse` command. Each subcommand imports its own libraries, so a missing extra affects only that one."""

import argparse
import os
import secrets
import sys
import tempfile
import webbrowser
from pathlib import Path

from mlecourse.publishing.imports import skip_unused_imports

INSTRUCTOR_LIBRARIES = {"jinja2", "nbgrader", "psutil", "quickjs", "sphinx-mathjax-offline"}


def _book(options: argparse.Namespace) -> None:
    from mlecourse.publishing.build import BuildError, build_book

    try:
        path = build_book(options.out, pdf=options.pdf, chapters=options.chapters, title=options.title)
    except BuildError as error:
        raise ValueError(error) from error
    print(f"The book is at {path}")
    if not options.no_open:
        webbrowser.open(path.resolve().as_uri())


def _notebooks(options: argparse.Namespace) -> None:
    from mlecourse.publishing.contents import START_NOTEBOOK
    from mlecourse.publishing.editions import write_edition
    from mlecourse.publishing.notebooks import write_notebooks
    from mlecourse.publishing.sources import ROOT

    with tempfile.TemporaryDirectory() as temporary_directory:
        root = ROOT
        if options.chapters is not None or options.title is not None:
            root = Path(temporary_directory, "edition")
            write_edition(ROOT, root, options.chapters, options.title)
        notebooks = write_notebooks(options.directory, root)
    kept = f" Left {len(notebooks.kept)} that were already there unchanged." if notebooks.kept else ""
    print(f"Wrote {len(notebooks.written)} files to {options.directory}.{kept}")
    print(f"Start with {options.directory / START_NOTEBOOK}")


def _write_exam(options: argparse.Namespace) -> None:
    from mlecourse.publishing.exams.papers import Exam, select_problems, write_exam

    seed = secrets.randbelow(10**12) if options.seed is None else options.seed
    problems = select_problems(options.files, seed, options.problems, options.difficulty, options.count)
    exam = Exam(problems, seed, options.variants, options.title, options.instructions, options.answer_space)
    write_exam(exam, options.out, options.overwrite)
    for number, problem in enumerate(problems, start=1):
        details = f"{problem.identifier}, {problem.difficulty}, {'seeded' if problem.parameters else 'not seeded'}"
        print(f"{number}. {problem.title.text} [{problem.count_marks()}] ({details})")
    print(f"Wrote a paper and a key for each of {options.variants} variant(s) to {options.out}, with --seed {seed}.")


def _release(options: argparse.Namespace) -> None:
    from mlecourse.classroom.grading.release import release_assignment

    print(f"Wrote {release_assignment(options.master, options.out)}")


def _grade(options: argparse.Namespace) -> None:
    from mlecourse.classroom.grading.grade import grade_class

    summary_lines = grade_class(
        options.master,
        options.submissions,
        options.out,
        timeout_seconds=options.seconds,
        memory_limit_mb=options.memory,
        use_sandbox=not options.no_sandbox,
        roster_path=options.roster,
        roster_column=options.column,
        sheet_paths=options.marks,
    )
    print(*summary_lines, sep="\n")


def _parse_positive_integer(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= 10**6):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mlecourse", description="A course on maximum likelihood.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    book = commands.add_parser("book", help="build the book and open it")
    book.add_argument("--out", type=Path, metavar="DIR", help="where to build it")
    book.add_argument("--pdf", action="store_true", help="build the PDF, which needs TeX")
    book.add_argument("--no-open", action="store_true", help="do not open a browser")
    book.set_defaults(run=_book)

    notebooks = commands.add_parser("notebooks", help="write the book and its assignments as notebooks")
    notebooks.add_argument("directory", type=Path, metavar="DIR", help="files already there are kept")
    notebooks.set_defaults(run=_notebooks)
    for command in book, notebooks:
        command.add_argument("--chapters", nargs="+", action="extend", metavar="NAME", help="only these chapters")
        command.add_argument("--title", help="the course's title")

    exam = commands.add_parser("exam", help="write printable exam papers and their keys")
    exam.add_argument("files", type=Path, nargs="+", metavar="FILE", help="problem files, such as problems/bias.md")
    exam.add_argument("--out", type=Path, metavar="DIR", required=True, help="the directory to write to")
    exam.add_argument("--variants", type=int, default=1, metavar="N", help="the number of papers (default 1)")
    exam.add_argument("--seed", type=int, metavar="S", help="the same seed gives the same papers (default: random)")
    exam.add_argument("--problems", nargs="+", action="extend", metavar="NAME:1,3", help="only these, in this order")
    exam.add_argument("--difficulty", nargs="+", action="extend", choices=["easy", "medium", "hard"], help="only these")
    exam.add_argument("--count", type=int, metavar="K", help="sample K problems, the same for every variant")
    exam.add_argument("--title", default="Maximum likelihood", help="the heading of each paper")
    exam.add_argument("--instructions", default="Answer every question, and show your working.", metavar="TEXT")
    exam.add_argument("--answer-space", action="store_true", help="print each problem on its own page")
    exam.add_argument("--overwrite", action="store_true", help="replace a different exam's papers and keys in DIR")
    exam.set_defaults(run=_write_exam)

    release = commands.add_parser("release", help="write the student version of an assignment")
    grade = commands.add_parser("grade", help="grade a class's notebooks")
    for command, run in (release, _release), (grade, _grade):
        command.add_argument("master", type=Path, metavar="MASTER", help="the assignment with its solutions")
        command.add_argument("--out", type=Path, metavar="DIR", required=True, help="the directory to write to")
        command.set_defaults(run=run)
    grade.add_argument(
        "submissions",
        type=Path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="a directory or zip; omit it to only merge marks",
    )
    grade.add_argument(
        "--marks", type=Path, nargs="+", action="extend", default=[], metavar="FILE", help="markers' sheets to merge"
    )
    grade.add_argument("--roster", type=Path, metavar="FILE", help="Canvas's gradebook export or Moodle's worksheet")
    grade.add_argument("--column", metavar="HEADING", help="the roster's column for this assignment")
    grade.add_argument(
        "--seconds", type=_parse_positive_integer, default=30, help="limit for each cell and question (default 30)"
    )
    grade.add_argument(
        "--memory", type=_parse_positive_integer, default=2048, metavar="MB", help="for each student (default 2048)"
    )
    grade.add_argument("--no-sandbox", action="store_true", help="let students' code read, change and send your files")
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    skip_unused_imports()
    if options.run in (_release, _grade):
        os.environ["MPLBACKEND"] = "agg"  # a master's plots must not open windows
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in INSTRUCTOR_LIBRARIES:
            raise
        sys.exit(
            'This command needs the instructor extra. In the course\'s directory, run: pip install ".[instructor]"'
        )
    except (ValueError, OSError) as error:
        sys.exit(f"mlecourse: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to carry on.")
