"""The notebooks that `mlecourse notebooks` writes."""

import re
import subprocess
import sys
import tomllib

import nbformat
import pytest

from mlecourse.publishing.contents import read_contents
from mlecourse.publishing.notebooks import write_notebooks
from mlecourse.publishing.sources import ROOT
from tests.book.small_books import format_chapter, write_book

PAGES = read_contents(ROOT)
CODE_BLOCK = re.compile(r"(?ms)^```python\n(.*?)^```$")


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course") / "mes cahiers é"
    write_notebooks(directory)
    return directory


@pytest.fixture(scope="module")
def notebooks(output_directory):
    """The notebooks that are converted from Markdown, by path."""
    paths = [page.notebook_path for page in PAGES if not page.is_assignment]
    return {path: nbformat.read(output_directory / path, as_version=4) for path in paths}


def get_prose(notebook):
    return CODE_BLOCK.sub("", "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown"))


def write_small_book(root, *names):
    """Write a book in which each chapter has an assignment."""
    write_book(root, **{name: format_chapter("1") for name in names})
    (root / "book/assignments").mkdir(exist_ok=True)
    with (root / "_toc.yml").open("a") as toc:
        toc.write("- caption: Assignments\n  chapters:\n")
        for name in names:
            nbformat.write(nbformat.v4.new_notebook(), root / f"book/assignments/{name}.ipynb")
            toc.write(f"  - file: book/assignments/{name}\n")
    return root


def test_notebooks_are_valid_and_fold_their_plotting_code(notebooks):
    assert {"00-start-here.ipynb", "01-definition.ipynb", "bibliography.ipynb"} <= notebooks.keys()
    for notebook in notebooks.values():
        nbformat.validate(notebook)
        for cell in notebook.cells:
            assert "remove-cell" not in cell.metadata.get("tags", ())
            if "hide-input" in cell.metadata.get("tags", ()):
                assert cell.metadata.jupyter.source_hidden


def test_every_link_has_a_target(notebooks, output_directory):
    link_count = 0
    for path, notebook in notebooks.items():
        prose = get_prose(notebook)
        assert re.findall(r"\{(?!math\}|eq\})[a-z:]+\}`[^`]+`", prose) == [], path
        assert re.findall(r"\{(?:eval-rst|bibliography|index|quick-check|solution[\w-]*)\}", prose) == [], path
        for url in re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"\$\$[^$]+\$\$|\$[^$]+\$|`[^`\n]+`", "", prose)):
            link_count += 1
            target_path, _, fragment = url.partition("#")
            if not target_path:
                assert f":label: {fragment}\n" in prose or f"({fragment})=" in prose, (path, url)
            elif fragment:
                assert fragment in {f"cell-id={cell.id}" for cell in notebooks[target_path].cells}, (path, url)
            else:
                assert (output_directory / target_path).is_file(), (path, url)
    assert link_count > 500


def test_chapter_ends_with_its_assignment_and_the_next_page(notebooks, output_directory):
    ending = notebooks["01-definition.ipynb"].cells[-1].source
    assert "(assignments/assignment-01-definition.ipynb)" in ending
    assert "(02-existence.ipynb)" in ending
    for page in PAGES[1:]:
        assert f"({page.notebook_path})" in notebooks["00-start-here.ipynb"].cells[-1].source
        if page.is_assignment:
            assert (output_directory / page.notebook_path).read_bytes() == page.source.read_bytes()


def test_package_reference_holds_signatures_and_docstrings(notebooks):
    prose = get_prose(next(notebook for path, notebook in notebooks.items() if path.endswith("-api.ipynb")))
    assert "`fit(model, data, " in prose
    assert "- `weights`:" in prose
    labels = re.findall(r"(?m)^\((.+)\)=$", prose.lower())
    assert len(labels) == len(set(labels))
    assert "`leukaemia()`" in prose.replace("datasets.", "")


def test_code_and_each_solution_use_only_defined_names(notebooks, tmp_path):
    """A solution may use the chapter's code cells above it, and no other solution."""
    for path, notebook in notebooks.items():
        code = ""
        for cell in notebook.cells:
            if cell.cell_type == "code":
                code += f"{cell.source}\n"
            elif "Solution to" in cell.source:
                (tmp_path / f"{path}-{cell.id}.py").write_text(code + "".join(CODE_BLOCK.findall(cell.source)))
        (tmp_path / f"{path}.py").write_text(code)
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--target-version=py315", "--select=F821", tmp_path]
    result = subprocess.run([*command, "--no-cache"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_code_imports_only_what_a_student_has_installed(notebooks):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    installed = {
        "mlecourse",
        "IPython",
        *sys.stdlib_module_names,
        *(re.match(r"\w+", name)[0] for name in dependencies),
    }
    for path, notebook in notebooks.items():
        blocks = [
            [cell.source] if cell.cell_type == "code" else CODE_BLOCK.findall(cell.source) for cell in notebook.cells
        ]
        code = "\n".join(source for sources in blocks for source in sources)
        assert set(re.findall(r"(?m)^(?:import|from) (\w+)", code)) <= installed, path


def test_assertion_cell_keeps_only_the_definitions_that_later_cells_read(tmp_path):
    assertions = ":tags: [remove-cell]\nunused = 1\nside = 3\narea = side**2\nassert area == 9"
    source = write_book(tmp_path / "source", page=format_chapter(assertions, "unused = 2\nprint(area, unused)"))
    write_notebooks(tmp_path, source)
    cells = nbformat.read(tmp_path / "01-page.ipynb", as_version=4).cells
    assert [cell.source for cell in cells if cell.cell_type == "code"] == [
        "# Supporting code\nside = 3\narea = side ** 2",
        "unused = 2\nprint(area, unused)",
    ]


def test_write_notebooks_never_overwrites_a_file(tmp_path):
    source = write_small_book(tmp_path / "source", "first")
    edited, deleted, *others = write_notebooks(tmp_path / "course", source).written
    edited.write_text("my work")
    deleted.unlink()
    result = write_notebooks(tmp_path / "course", source)
    assert edited.read_text() == "my work"
    assert result.written == [deleted]
    assert result.kept == [edited, *others]


@pytest.mark.parametrize(
    ("existing_paths", "expected_new_paths"),
    [
        (  # as version 0.1.0 wrote them
            ["index.ipynb", "old.ipynb", "assignments/old.ipynb"],
            ["00-start-here.ipynb", "new.ipynb", "assignments/new.ipynb"],
        ),
        (  # before a chapter was inserted
            ["notes.ipynb", "01-old.ipynb", "assignments/assignment-01-old.ipynb"],
            ["00-start-here.ipynb", "01-new.ipynb", "assignments/assignment-01-new.ipynb"],
        ),
    ],
)
def test_existing_work_is_linked_and_not_duplicated(tmp_path, existing_paths, expected_new_paths):
    directory = tmp_path / "course"
    (directory / "assignments").mkdir(parents=True)
    for path in existing_paths:
        (directory / path).write_text("my work")
    result = write_notebooks(directory, write_small_book(tmp_path / "source", "new", "old"))
    assert result.written == [directory / path for path in expected_new_paths]
    assert {(directory / path).read_text() for path in existing_paths} == {"my work"}
    for path in existing_paths[1:]:
        assert f"({path})" in (directory / "00-start-here.ipynb").read_text()
