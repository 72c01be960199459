"""An incremental build writes only the affected pages, and gives the site of a cold build."""

import os
import shutil

import pytest

from mlecourse.publishing.build import BuildError, build_book
from tests.book.small_books import format_chapter, write_book
from tests.book.test_slides import write_outline

TARGETS = """
(sec-squares)=
## Squares

```{index} square
```

```{prf:theorem} Squares
:label: thm-squares
Every square is non-negative.
```

$$x^2 \\ge 0$$ (eq-squares)

```{exercise} First steps
:label: exr-squares
Prove it.
```
"""
EARLIER_TARGETS = """
```{prf:theorem} Cubes
:label: thm-cubes
Cubes keep their sign {cite:p}`a1`.
```

$$x^3$$ (eq-cubes)

```{exercise}
:label: exr-cubes
Check it.
```
"""
# Each page has one kind of reference, so that no other kind can cause it to be written.
REFERRING_PAGES = {
    "theorem": "{prf:ref}`thm-squares`",
    "equation": "{eq}`eq-squares`",
    "exercise": "{ref}`exr-squares`",
    "section": "[](sec-squares)",
    "solution": "```{solution} exr-squares\nMultiply.\n```",
    "bibliography": "```{bibliography}\n```",
    "unrelated": "```{index} square\n```\nNo references.",
}
PLOT = "import matplotlib.pyplot as plt\nplt.plot([0, 1]);"


def read_site(site):
    return {path.relative_to(site).as_posix(): path.read_bytes() for path in site.rglob("*") if path.is_file()}


def replace_text(path, old_text, new_text):
    """Edit the file, and keep its modification time as `cp -p` or unzip would."""
    status = path.stat()
    assert old_text in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old_text, new_text), "utf-8")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def assert_equal_to_cold_build(root):
    incremental_files = read_site(root / "_build/html")
    for name in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(root / "_build" / name)
    cold_files = read_site(build_book(source=root).parent)
    assert [
        name for name in cold_files | incremental_files if cold_files.get(name) != incremental_files.get(name)
    ] == []


@pytest.fixture
def root(tmp_path):
    pages = {name: f"# Page {name}\n\n{text}\n" for name, text in REFERRING_PAGES.items()}
    write_book(tmp_path, page=format_chapter(PLOT, text=TARGETS), **pages)
    (tmp_path / "book/appendix.md").write_text(f"# Appendix\n{TARGETS.replace('squares', 'roots')}")
    (tmp_path / "book/last.md").write_text("# Last\n\n{prf:ref}`thm-roots`\n")
    with (tmp_path / "_toc.yml").open("a") as toc:
        toc.write("- {caption: Second part, numbered: 1, chapters: [file: book/last]}\n")
        toc.write("- {caption: Appendices, chapters: [file: book/appendix]}\n")
    write_outline(tmp_path, "# Meeting\n\n@thm-squares\n")
    (tmp_path / "slides/theorem.md").write_text("# Meeting\n\n@page-theorem\n")
    build_book(source=tmp_path)
    return tmp_path


def test_incremental_builds_equal_cold_builds(root):
    source, site = root / "book/page.md", root / "_build/html"
    unrelated_time = (site / "book/unrelated.html").stat().st_mtime_ns
    replace_text(source, "(sec-squares)=\n## Squares", f"{EARLIER_TARGETS}\n(sec-squares)=\n## Second powers")
    replace_text(source, "is non-negative", "is at least zero")
    replace_text(source, "First steps", "A warm-up")
    replace_text(source, "[0, 1]", "[1, 0]")
    build_book(source=root)
    assert (site / "book/unrelated.html").stat().st_mtime_ns == unrelated_time
    assert "Theorem 1.2" in (site / "slides/theorem.html").read_text("utf-8")
    assert_equal_to_cold_build(root)

    replace_text(source, "# A chapter", "# A new title")
    replace_text(root / "slides/theorem.md", "Meeting", "Lecture")
    (root / "book/problems").mkdir()
    (root / "book/problems/equation.md").write_text("## Problems\n")
    build_book(source=root)
    assert_equal_to_cold_build(root)

    replace_text(root / "_toc.yml", "  - file: book/theorem\n", "")
    (root / "book/theorem.md").unlink()
    build_book(source=root)
    assert not (site / "slides/theorem.html").exists()
    assert not (site / "book/theorem.html").exists()


def test_removing_a_label_that_another_page_uses_fails_every_build(root, capfd):
    replace_text(root / "book/page.md", "(eq-squares)", "")
    for _ in range(2):
        with pytest.raises(BuildError):
            build_book(source=root)
        assert "equation not found: eq-squares" in capfd.readouterr().err
