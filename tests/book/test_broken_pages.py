"""The checks can fail: each is given a page that is broken on purpose."""

import random
import shutil
import subprocess
import sys

import pytest

from mlecourse.publishing.build import BuildError, build_book
from mlecourse.publishing.sources import ROOT
from tests.book import inspection
from tests.book.small_books import format_chapter, write_book

EXPLORER = """import mlecourse as mle
def ratio(ax, n):
    ax.plot([0, 1 / n])
mle.explore(ratio, n=mle.Slider([0, 1], start={start}))"""

BROKEN_CODE = {
    "error": format_chapter("1 / 0"),
    "warning": format_chapter("import numpy as np\nnp.log(np.zeros(1));"),
    "widget": format_chapter("import ipywidgets\nipywidgets.interact(lambda n: 1 / n, n=0);"),
    "opening": format_chapter(EXPLORER.format(start=0)),
}


def run_pytest(root, *arguments):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, root)
    command = [sys.executable, "-m", "pytest", "book", "-rA", "--color=no", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_nbval_collects_new_chapters_and_fails_the_broken_ones(tmp_path):
    write_book(tmp_path, valid=format_chapter("SEED = 2027", "assert SEED == 5"), **BROKEN_CODE)
    result = run_pytest(tmp_path, "--seed=5")
    assert result.returncode == 1
    assert "PASSED book/valid.md::Cell 1" in result.stdout
    for name in BROKEN_CODE:
        assert f"FAILED book/{name}.md::Cell 0" in result.stdout


def test_broken_code_fails_the_build_and_is_named(tmp_path, capfd):
    pages = {name: BROKEN_CODE[name] for name in ("error", "warning", "widget")}
    write_book(tmp_path, state=format_chapter(EXPLORER.format(start=1)), **pages)
    with pytest.raises(BuildError):
        build_book(source=tmp_path)
    messages = capfd.readouterr().err
    assert "error.md: An error occurred" in messages
    assert "warning.md: an unexpected warning" in messages
    assert "widget.md: " in messages
    assert "While drawing figure 'ratio' at n = 0." in messages


def test_broken_references_and_formulas_fail_the_build_every_time(tmp_path, capfd):
    references = "{doc}`no-page`, {prf:ref}`no-theorem`, {cite:t}`no-paper`, {eq}`no-equation`"
    write_book(tmp_path, page=f"# Page\n\n{references}, $\\nocommand$")
    (tmp_path / "book/unlisted.md").write_text("# Not in the contents\n")
    for _ in range(2):
        with pytest.raises(BuildError):
            build_book(source=tmp_path)
        messages = capfd.readouterr().err
        for name in (
            "no-page",
            "no-theorem",
            "no-paper",
            "no-equation",
            "unlisted.md",
            "page.md:3: WARNING: Cannot render",
        ):
            assert name in messages


def test_page_checks_report_a_faulty_page(tmp_path, page):
    text = (
        r"\\alpha"
        '\n\n<img src="missing.png"><a href="missing.html">link</a><script>missing()</script>'
        '\n\n<table style="min-width: 900px"><tr><td>wide</td></tr></table>'
        "\n\n<style>.mle-controls { height: 600px }</style>"
        f"\n\n<div><!-- {random.Random(0).randbytes(400_000).hex()} --></div>"
        "\n\n<script>requestAnimationFrame(() => setTimeout(() => (document.body.style.paddingTop = '300px')))</script>"
    )
    still = "import mlecourse as mle\nmle.explore(lambda ax, n: ax.plot([0, 1]), n=mle.Slider([1, 2]))"
    site = build_book(source=write_book(tmp_path, page=format_chapter(still, text=text))).parent
    size_fault, shift_fault = inspection.find_loading_faults(page, site / "book/page.html")
    assert "bytes gzipped" in size_fault
    assert "layout shifts" in shift_fault
    inspection.open_dropdowns(page)
    assert len(inspection.find_formula_faults(page)) == 1
    assert any("wide" in fault for fault in inspection.find_width_faults(page))
    assert inspection.find_hidden_panel_faults(page) == ["figure 1: panel 1 and controls do not fit"]
    assert any("wide" in fault for fault in inspection.find_print_faults(page))
    assert inspection.find_link_faults(page) == [f"dead link: {site / 'book/missing.html'}"]
    assert inspection.find_control_faults(page) == [
        "figure 1 has no caption",
        "figure 1, n: the picture does not change",
    ]
    assert any(fault.startswith("image-alt") for fault in inspection.find_accessibility_faults(page))
    assert {fault.partition(":")[0] for fault in page.faults} == {"script error", "failed request"}
