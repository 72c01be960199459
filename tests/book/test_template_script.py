"""The code that a reader copies from a chapter works without the page's hidden cells."""

import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

from tests.book.small_books import format_chapter

BOOK_DIRECTORY = Path(__file__).parents[2] / "book"
HIDDEN_TAGS = {"remove-cell", "hide-input"}


def extract_script(page_path, excluded_tags):
    """Concatenate the code cells of `page_path` that have none of `excluded_tags`."""
    return "\n\n".join(
        cell.source
        for cell in jupytext.read(page_path, fmt="md:myst").cells
        if cell.cell_type == "code" and excluded_tags.isdisjoint(cell.metadata.get("tags", ()))
    )


def find_undefined_names(script):
    """Return ruff's report of the undefined names in `script`, which is empty if there are none."""
    options = ["--isolated", "--target-version=py315", "--select=F821", "--quiet", "--exit-zero"]
    command = [sys.executable, "-m", "ruff", "check", *options, "-"]
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("excluded_tags", [HIDDEN_TAGS, {"remove-cell"}], ids=["visible", "visible_and_folded"])
@pytest.mark.parametrize("page_path", sorted(BOOK_DIRECTORY.glob("*.md")), ids=lambda path: path.stem)
def test_code_uses_no_name_from_excluded_cells(page_path, excluded_tags):
    report = find_undefined_names(extract_script(page_path, excluded_tags))
    assert not report, report


def test_name_from_folded_cell_is_reported_even_if_redefined_later(tmp_path):
    page_path = tmp_path / "page.md"
    page_path.write_text(format_chapter(":tags: [hide-input]\nrate = 1", "print(rate)", "rate = 2"), encoding="utf-8")
    assert "`rate`" in find_undefined_names(extract_script(page_path, HIDDEN_TAGS))
    assert not find_undefined_names(extract_script(page_path, {"remove-cell"}))


def test_visible_code_of_template_runs_as_script(tmp_path):
    script_path = tmp_path / "analysis.py"
    script_path.write_text(extract_script(BOOK_DIRECTORY / "your-model.md", HIDDEN_TAGS), encoding="utf-8")
    result = subprocess.run(
        [sys.executable, "-X", "utf8", script_path], cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "100 years: 4.69 m" in result.stdout
