"""The site, its notebooks, the wheel and the sdist contain the problems' statements and none of their solutions."""

import re
import shutil
import subprocess
import sys

import pytest

from mlecourse.publishing.build import build_book
from mlecourse.publishing.exams.problems import read_problems
from mlecourse.publishing.exams.statements import format_statements
from mlecourse.publishing.sources import ROOT
from tests.book.small_books import format_chapter, write_book
from tests.exams.test_command import SOURCE


def find_files_containing(directory, pattern):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix() for path in paths if re.search(pattern.encode(), path.read_bytes())}


def test_site_has_statements_and_no_solutions(tmp_path):
    write_book(tmp_path, own=format_chapter("1", text="## Further reading"), other="# No problems")
    for directory_name in ("problems", "book/problems"):
        (tmp_path / directory_name).mkdir()
    (tmp_path / "problems/own.md").write_text(SOURCE)
    (tmp_path / "book/problems/own.md").write_text(format_statements(tmp_path / "problems/own.md"))
    site = build_book(source=tmp_path).parent

    expected_paths = {"book/own.html", "_sources/notebooks/01-own.ipynb", "_static/data/search/book/own.js"}
    assert find_files_containing(site, "Define a score") >= expected_paths
    assert not find_files_containing(site, "Twice that|A gradient|Refusal|randint|Private notes")
    headings = re.findall("<h2>([^<]+)<a", (site / "book/own.html").read_text(encoding="utf-8"))
    assert headings == ["Problems", "Further reading"]


@pytest.mark.parametrize("target", ["wheel", "sdist"])
def test_distribution_has_statements_and_no_solutions(tmp_path, target):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", tmp_path], cwd=ROOT, check=True)
    (archive,) = tmp_path.iterdir()
    contents = tmp_path / "contents"
    shutil.unpack_archive(archive, contents, "zip" if target == "wheel" else "gztar")
    assert list(contents.rglob("book/problems/definition.md"))
    assert list(contents.rglob("exams/paper.html"))
    text = b"".join(path.read_bytes() for path in contents.rglob("*") if path.is_file())
    for path in ROOT.glob("problems/*.md"):
        for problem in read_problems(path):
            longest_literal = max(re.split("<<.+?>>|\n", problem.solution.text), key=len)
            assert longest_literal.encode() not in text, problem.identifier
