"""Building the book as a web site or a PDF. `make book` and `make pdf` run this module."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from mlecourse.publishing.incremental import compute_environment_digest
from mlecourse.publishing.progress import show_progress
from mlecourse.publishing.sources import IN_CHECKOUT, ROOT
lazy from mlecourse.publishing.editions import write_edition

_BOOK_MODULES = ("jupyter_book", "quickjs", "sphinx_exercise", "sphinx_proof", "sphinx-mathjax-offline")
# Sphinx explains a failure, and jupyter-book would then bury the explanation under its own traceback.
_JUPYTER_BOOK = """
import atexit, gc, sys
gc.set_threshold(200_000)  # doctrees are large and live long, so frequent collections find nothing
atexit.register(gc.freeze)  # skip the collection at exit
from mlecourse.publishing.imports import skip_unused_imports
skip_unused_imports()
from jupyter_book.cli.main import main
sys.excepthook = lambda kind, error, trace: print(error, file=sys.stderr)
main()
"""
# What the PDF needs, and the Debian or Ubuntu package that holds it.
_TEX_PROGRAMS = {"xelatex": "texlive-xetex", "kpsewhich": "texlive-xetex", "latexmk": "latexmk"}
_TEX_FILES = {
    "fncychap.sty": "texlive-latex-extra",
    "pzdr.tfm": "texlive-fonts-recommended",
    "FreeSerif.otf": "fonts-freefont-otf",
}


class BuildError(Exception):
    """The book could not be built. The message is one line for the user."""


def build_book(
    output_directory: Path | None = None,
    pdf: bool = False,
    source: Path = ROOT,
    chapters: Sequence[str] | None = None,
    title: str | None = None,
) -> Path:
    """Build the book, and return the file to open. Any warning fails the build.

    The result goes into _build/ below `output_directory`: by default the checkout, or ./mlecourse-book for an
    installed copy. With `chapters` or `title` it is an edition; an unknown chapter raises ValueError.
    """
    if not all(map(find_spec, _BOOK_MODULES)):
        raise BuildError(
            'Building the book needs the "book" extra: run  pip install ".[book]"  in a copy of the project.'
        )
    if pdf and (missing := find_missing_tex_packages()):
        raise BuildError(f"The PDF needs TeX packages that are missing. On Debian or Ubuntu: apt install {missing}")
    output_directory = (output_directory or (source if IN_CHECKOUT else Path("mlecourse-book"))).resolve()
    build_directory = output_directory / "_build"
    if chapters is not None or title is not None:
        write_edition(source, build_directory / "edition", chapters, title)
        source = build_directory / "edition"
    build_directory.mkdir(parents=True, exist_ok=True)
    options = ["--warningiserror", "--nitpick", "--keep-going", "--builder", "latex" if pdf else "html"]
    # The stamp exists only while the site and Sphinx's saved state are those of one successful build.
    stamp_path, digest = build_directory / ".doctrees/stamp", compute_environment_digest(source)
    is_reusable = stamp_path.exists() and stamp_path.read_text() == digest and (build_directory / "html").exists()
    if pdf or not is_reusable:
        options.append("--all")
    stamp_path.unlink(missing_ok=True)
    if subprocess.run(
        [sys.executable, "-c", _JUPYTER_BOOK, "build", source, "--path-output", output_directory, *options]
    ).returncode:
        raise BuildError("The book did not build; the messages above say why.")
    if pdf:
        return _run_latexmk(build_directory / "latex")
    stamp_path.write_text(digest)
    return build_directory / "html" / "index.html"


def find_missing_tex_packages() -> str:
    """Return the names of the missing Debian packages, separated by spaces."""
    missing = {package for program, package in _TEX_PROGRAMS.items() if not shutil.which(program)}
    for file, package in _TEX_FILES.items():
        if not shutil.which("kpsewhich") or subprocess.run(["kpsewhich", file], capture_output=True).returncode:
            missing.add(package)
    return " ".join(sorted(missing))


def _run_latexmk(directory: Path) -> Path:
    command = ["latexmk", "-pdfxe", "-g", "-Werror", "-interaction=nonstopmode", "-halt-on-error", "mlecourse.tex"]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for _ in show_progress(process.stdout or (), "Typesetting the PDF", "log line", delay_seconds=0):
            pass
    if process.returncode:
        raise BuildError(
            f"TeX reported an error, a missing character or a broken reference: see {directory / 'mlecourse.log'}"
        )
    return directory / "mlecourse.pdf"


if __name__ == "__main__":
    try:
        print(f"\nOpen {build_book(pdf='--pdf' in sys.argv).as_uri()}")
    except BuildError as error:
        sys.exit(str(error))
