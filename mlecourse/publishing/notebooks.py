"""The whole book as linked .ipynb files. Nothing here needs Sphinx."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from mlecourse.publishing.contents import Page, find_notebook_path, read_contents
from mlecourse.publishing.notebook_appendices import format_citations
from mlecourse.publishing.notebook_cells import HEADING, LABEL, convert_page
from mlecourse.publishing.notebook_links import LinkResolver, Target
from mlecourse.publishing.notebook_navigation import add_navigation
from mlecourse.publishing.progress import show_progress
from mlecourse.publishing.sources import ROOT

_KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Written:
    """The notebooks that were written, and those that were there already and were left alone."""

    written: list[Path]
    kept: list[Path]


def write_notebooks(directory: Path, root: Path = ROOT) -> Written:
    """Write a notebook for each page of the book in `root`, the assignments in assignments/. Overwrites nothing."""
    paths = {page: find_notebook_path(page, directory) for page in read_contents(root)}
    result = Written([], [])
    for page, content in build_notebooks(root, paths).items():
        target = directory / paths[page]
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                file.write(content)
        except FileExistsError:
            result.kept.append(target)
        else:
            result.written.append(target)
    return result


def is_notebook(page: Path) -> bool:
    """Whether a Markdown page has code to run."""
    return "{code-cell}" in page.read_text(encoding="utf-8-sig")


def build_notebooks(
    root: Path, paths: dict[Page, str], convert: Callable[[Page, Path], Any] = convert_page
) -> dict[Page, bytes]:
    """Return the content of each page's notebook. Links between the notebooks use `paths`.

    `convert` replaces `convert_page`, for a cache.
    """
    page_links = {page: Target(read_title(page), path) for page, path in paths.items()}
    cells_by_page = {}
    labels: dict[str, Target] = {}
    for page in show_progress(paths, "Converting", "page"):
        if page.source.suffix == ".md":
            cells, names = convert(page, root)
            add_navigation(cells, page, page_links)
            labels |= _assign_cell_ids(cells, names, paths[page])
            cells_by_page[page] = cells

    pages = {page.source.relative_to(root / "book").with_suffix("").as_posix(): page_links[page] for page in paths}
    resolver = LinkResolver(pages, labels, format_citations(root))
    linked_ids = set()
    for page, cells in cells_by_page.items():
        for cell in cells:
            if cell.cell_type == "markdown":
                cell.source = resolver.resolve_references(cell.source, paths[page])
                linked_ids.update(re.findall(r"#cell-id=([\w-]+)", cell.source))

    contents = {page: page.source.read_bytes() for page in paths}  # a handout is copied unchanged
    for page, cells in cells_by_page.items():
        notebook = new_notebook(cells=_merge_markdown(cells, linked_ids), metadata={"kernelspec": _KERNELSPEC})
        contents[page] = nbformat.writes(notebook).encode()
    return contents


def _merge_markdown(cells: list[NotebookNode], linked_ids: set[str]) -> list[NotebookNode]:
    """Join Markdown cells that no link points to. jupyterlab-myst processes the whole notebook once for each cell."""
    merged = cells[:1]
    for cell in cells[1:]:
        if cell.cell_type == merged[-1].cell_type == "markdown" and cell.id not in linked_ids:
            merged[-1].source += f"\n\n{cell.source}"
        else:
            merged.append(cell)
    return merged


def read_title(page: Page) -> str:
    text = page.source.read_text(encoding="utf-8-sig")
    if page.source.suffix == ".ipynb":
        text = "\n".join(cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "markdown")
    heading = HEADING.search(text)
    return heading[1] if heading else page.name


def _assign_cell_ids(cells: list[NotebookNode], names: dict[str, str], notebook_path: str) -> dict[str, Target]:
    """Give each cell a reproducible id, and return the target of each label in the cells."""
    targets = {}
    for index, cell in enumerate(cells):
        labels = LABEL.findall(cell.source) if cell.cell_type == "markdown" else []
        cell.id = re.sub(r"[^\w-]", "-", labels[0], flags=re.ASCII)[:64] if labels else f"cell-{index}"
        heading = HEADING.search(cell.source)
        for label in labels:
            targets[label] = Target(names.get(label) or (heading[1] if heading else label), notebook_path, cell.id)
    return targets
