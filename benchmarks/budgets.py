"""The book's, the grader's and a long study's use of time and memory. This part takes about ten minutes."""

import gzip
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.grading import time_grading
from benchmarks.timing import measure_process

ROOT = Path(__file__).parents[1]
STUDY = "import mlecourse as m; m.simulate(m.Gamma(), {{'shape': 2, 'scale': 1}}, 200, {})"
BUILD = "import sys, mlecourse.publishing.build as b; b.build_book(source=b.Path(sys.argv[1]))"


def _print_row(label: str, measured: str, budget: str) -> None:
    print(f"| {label} | {measured} | {budget} |", flush=True)


def _measure_builds(directory: Path) -> None:
    for name in ("book", "slides"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, directory)
    _print_row("Cold build", f"{measure_process('-c', BUILD, directory)[0]:.0f} s", "240 s")
    chapter = directory / "book" / "definition.md"
    for label, addition in ("text", "A new paragraph."), ("code", "```{code-cell} python\nprint(1)\n```"):
        chapter.write_text(f"{chapter.read_text('utf-8')}\n{addition}\n", "utf-8")
        seconds, _ = measure_process("-c", BUILD, directory)
        _print_row(f"Rebuild after editing a chapter's {label}", f"{seconds:.0f} s", "20 s")
    size, name = max(
        (len(gzip.compress(page.read_bytes())), page.stem) for page in directory.glob("_build/html/book/*.html")
    )
    _print_row(f"Largest page, gzipped (`{name}`)", f"{size / 1000:.0f} kB", "500 kB")


def _measure_live_chapters() -> None:
    pages = [page for page in (ROOT / "book").glob("*.md") if "{code-cell}" in page.read_text("utf-8")]
    runs = {
        page.stem: measure_process("-m", "jupytext", "--execute", "--to", "ipynb", "--output", "-", page)
        for page in pages
    }
    for index, (label, unit, budget) in enumerate([("Slowest", "s", "15 s"), ("Largest", "MB", "1,000 MB")]):
        name = max(runs, key=lambda page, index=index: runs[page][index])
        _print_row(
            f"{label} live chapter, with the kernel's start (`{name}`)", f"{runs[name][index]:.0f} {unit}", budget
        )


def run_benchmarks(rng: np.random.Generator) -> None:
    print("\n| Budget | Measured | Limit |\n| --- | --- | --- |")
    (short, _), (long, megabytes) = (measure_process("-c", STUDY.format(replicates)) for replicates in (10**5, 10**6))
    start_up = measure_process("-c", "import mlecourse")[0]
    _print_row("`import mlecourse`", f"{start_up:.2f} s", "")
    _print_row("A million Gamma replicates, n = 200", f"{long:.1f} s, {megabytes:.0f} MB", "500 MB")
    _print_row(
        "Its time over that of 100,000, start-up aside", f"{(long - start_up) / (short - start_up):.1f}", "about 10"
    )
    _measure_live_chapters()
    with tempfile.TemporaryDirectory() as directory:
        _measure_builds(Path(directory))
    _print_row("Grading a class of 120", f"{time_grading():.0f} s", "300 s")
