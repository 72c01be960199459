"""What the build runs, what it keeps, and what it links to."""

import re
import shutil

import jupytext
import pytest

from mlecourse.publishing import build
from mlecourse.publishing.build import BuildError, build_book
from mlecourse.publishing.math_nodes import MIN_PARALLEL_FORMULA_COUNT
from mlecourse.publishing.sources import ROOT
from tests.book.small_books import format_chapter, write_book

LOG_EXECUTION = "open({!r}, 'a').write('run ');"


def test_only_the_chapters_are_executed(tmp_path):
    log = tmp_path / "runs.txt"
    unlisted_chapter = format_chapter(LOG_EXECUTION.format(str(log)))
    write_book(tmp_path, page=format_chapter("1 + 1"))
    for name in (".venv/share/a.md", ".hidden/b.md", "assignments/c.md", "docs/d.md", "book/assignments/e.ipynb"):
        (tmp_path / name).parent.mkdir(parents=True)
        jupytext.write(
            jupytext.reads(unlisted_chapter, "md:myst"), tmp_path / name, fmt="myst" if name.endswith("md") else None
        )
    with (tmp_path / "_toc.yml").open("a") as contents:
        contents.write("  - file: book/assignments/e\n")
    site = build_book(source=tmp_path).parent
    assert not log.exists()
    assert sorted(page.stem for page in site.glob("[!_]*/**/*.html")) == ["e", "index", "page"]
    html = (site / "book/page.html").read_text(encoding="utf-8")
    assert "mybinder.org" not in html
    assert "github.com" not in html


def test_cache_is_valid_until_the_package_changes(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "mlecourse", tmp_path / "copy/mlecourse")
    (package / "answer.py").write_text("TEXT = 'first answer'")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.chdir(tmp_path)
    log = tmp_path / "runs.txt"
    code = LOG_EXECUTION.format(str(log)), "from mlecourse.answer import TEXT\nprint(TEXT)"

    def build_page(text):
        site = build_book(source=write_book(tmp_path / "a böok", page=format_chapter(*code, text=text))).parent
        return (site / "book/page.html").read_text(encoding="utf-8")

    assert "first answer" in build_page("Some prose.")
    assert "Other prose." in build_page("Other prose.")
    assert log.read_text() == "run "
    (package / "answer.py").write_text("TEXT = 'the second answer'")
    assert "the second answer" in build_page("Other prose.")


def test_missing_tex_packages_raise_before_the_build(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BuildError, match="apt install fonts-freefont-otf latexmk .*texlive-xetex"):
        build_book(tmp_path, pdf=True)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(build, "find_spec", lambda name: None)
    with pytest.raises(BuildError, match=r"\[book\]"):
        build_book()


def test_formulas_rendered_in_parallel_keep_their_order_and_errors(tmp_path, capfd):
    indices = range(MIN_PARALLEL_FORMULA_COUNT)
    write_book(tmp_path, page="# Page\n\n$\\nocommand$\n\n" + " ".join(f"${index}$" for index in indices))
    with pytest.raises(BuildError):
        build_book(source=tmp_path)
    assert re.search(r"page\.md:3: .*nocommand", capfd.readouterr().err)
    html = (tmp_path / "_build/html/book/page.html").read_text(encoding="utf-8")
    assert re.findall(r"<mn>(\d+)</mn>", html) == list(map(str, indices))
