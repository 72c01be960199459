"""Editions: `mlecourse book` and `mlecourse notebooks` with --chapters and --title."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell, new_notebook

from mlecourse.cli import main
from mlecourse.publishing.build import build_book
from tests.book.small_books import format_chapter, write_book

TITLE = "STAT 5: <b>Odds</b> & *ends* for $5 or $6"
OMITTED_TEXT = "(early-section)=\n## Early section\n\n```{prf:theorem}\n:label: thm-early\nA claim.\n```"
KEPT_TEXT = """# Kept

By {prf:ref}`thm-early`, {doc}`omitted`, {ref}`early-section`, [a link](omitted.md) and {doc}`its name <omitted>`.

```{prf:theorem}
:label: thm-kept
See {doc}`appendix`.
```

```python
rules[name](omitted)
```
"""


def write_full_book(root):
    omitted = format_chapter("raise RuntimeError('executed')", text=OMITTED_TEXT)
    write_book(root, omitted=omitted, kept=KEPT_TEXT)
    (root / "book/appendix.md").write_text("# Appendix\n\nSee {prf:ref}`thm-early` and {prf:ref}`thm-kept`.\n")
    for directory in ("book/assignments", "book/problems", "slides"):
        (root / directory).mkdir()
    for name in ("omitted", "kept"):
        nbformat.write(new_notebook(cells=[new_markdown_cell("# Task")]), root / f"book/assignments/{name}.ipynb")
        (root / f"book/problems/{name}.md").write_text(f"## Problems\n\nA problem on {name}.\n")
        (root / f"slides/{name}.md").write_text("# Meeting\n\n@thm-kept\n")
    with (root / "_toc.yml").open("a") as toc:
        toc.write(
            "- caption: Tasks\n  chapters:\n  - file: book/assignments/omitted\n  - file: book/assignments/kept\n"
        )
        toc.write("- caption: Appendices\n  chapters:\n  - file: book/appendix\n")
    return root


def read_text(path, selector):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").select_one(selector).text


def test_edition_builds_only_the_selected_chapters(tmp_path):
    root = write_full_book(tmp_path)
    (root / "_build/html/book").mkdir(parents=True)
    (root / "_build/html/book/omitted.html").write_text("from an earlier build")
    site = build_book(source=root, chapters=["kept"], title=TITLE).parent

    pages = sorted(path.relative_to(site).with_suffix("").as_posix() for path in site.glob("[!_]*/**/*.html"))
    assert pages == ["book/appendix", "book/assignments/kept", "book/index", "book/kept", "slides/kept"]
    assert list(site.rglob("*omitted*")) == []
    text = read_text(site / "book/kept.html", "article")
    assert (
        "By Theorem 1.1 of the full book, “A chapter” (in the full book), “Early section” (in the full book), "
        "a link (in the full book) and its name (in the full book)."
    ) in text
    assert "rules[name](omitted)" in text
    assert "A problem on kept." in text
    assert "See Theorem 1.1 of the full book and Theorem 1.1." in read_text(site / "book/appendix.html", "article")
    assert TITLE in read_text(site / "book/index.html", "article h1")
    assert TITLE in read_text(site / "book/kept.html", ".navbar-brand")
    assert TITLE in read_text(site / "slides/kept.html", ".title-slide")
    assert (root / "book/kept.md").read_text(encoding="utf-8") == KEPT_TEXT


def test_notebooks_of_an_edition_have_no_unresolved_reference(tmp_path):
    main(["notebooks", str(tmp_path), "--chapters", "normality", "information", "--title", "Statistics 2"])
    paths = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.ipynb")}
    assert {path for path in paths if not path.startswith(("appendix-", "bibliography"))} == {
        "00-start-here.ipynb",
        "01-information.ipynb",
        "02-normality.ipynb",
        "assignments/assignment-01-information.ipynb",
        "assignments/assignment-02-normality.ipynb",
    }
    cells = [cell for path in tmp_path.glob("*.ipynb") for cell in nbformat.read(path, 4).cells]
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert "# Statistics 2\n" in text
    assert "of the full book" in text
    assert re.findall(r"\{(?:doc|ref|prf:ref)\}`.*?`", text) == []
    assert set(re.findall(r"\]\((?!#|https?:)([\w./-]+)(?:#.*?)?\)", text)) <= paths


@pytest.mark.parametrize("command", [["book", "--out"], ["notebooks"]])
@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--chapters", "bias", "normalty"], "no chapter is named 'normalty'. The chapters are definition, "),
        (["--chapters", "probability"], "The appendices are always included"),
        (["--title", " "], "--title is empty"),
    ],
)
def test_invalid_option_exits_before_writing(tmp_path, command, options, expected_message):
    with pytest.raises(SystemExit, match=expected_message):
        main([*command, str(tmp_path / "output"), *options])
    assert list(tmp_path.iterdir()) == []
