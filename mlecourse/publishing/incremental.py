"""Rebuilding only the pages that an edit affects, with the same result as a cold build.

Sphinx alone does not: it compares modification times, gives a page's warning once, and leaves a reference stale when
its target changes on another page. So a build is incremental only if the last one succeeded and nothing but the
chapters has changed since, which `compute_environment_digest` decides.
"""

import hashlib
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

lazy from docutils import nodes
lazy from sphinx.application import Sphinx

lazy from mlecourse.publishing.contents import read_contents

_PACKAGE = Path(__file__).parents[1]
_PAGE_DIRECTORIES = ("book", "slides", "_downloads", "_images", "_sources", "_static/data")
_REFERENCE_ATTRIBUTES = ("reftarget", "reftargetid", "target_label")  # the last is a solution's exercise
_ALL_PAGES = "*"  # the name of a target that every page shows, such as a title in the sidebar


def compute_environment_digest(root: Path) -> str:
    """Return a digest of every input of the build except the chapters' own files."""
    paths = {root / "_config.yml", root / "_toc.yml", *root.glob("book/**"), *root.glob("slides/**")}
    paths |= {
        path for path in _PACKAGE.rglob("*") if not {"__pycache__", "source"} & {*path.relative_to(_PACKAGE).parts}
    }
    for page in read_contents(root):
        if page.number.isdecimal() and not page.is_assignment:
            paths -= set(_list_page_files(page.source))
    libraries = sorted(path.name for directory in sys.path for path in Path(directory).glob("*.dist-info"))
    outlines = sorted(path.name for path in root.glob("slides/*"))  # deleting an outline must delete its deck
    return _hash_files({path for path in paths if ".ipynb_checkpoints" not in path.parts}, libraries + outlines)


def _list_page_files(source: Path) -> list[Path]:
    """Return the paths of a page's source, its problems and its slide outline."""
    return [source, source.parent / "problems" / source.name, source.parents[1] / "slides" / source.name]


def _hash_files(paths: Iterable[Path], names: Iterable[str] = ()) -> str:
    contents = [(str(path), path.read_bytes()) for path in sorted(paths) if path.is_file()]
    return hashlib.sha256(repr([*names, *contents]).encode()).hexdigest()


def find_edited_pages(app: Sphinx, env: Any, added: set[str], changed: set[str], removed: set[str]) -> list[str]:
    """Return the pages whose files differ in content from those of the last build."""
    env.is_fresh = not env.all_docs
    previous_digests = getattr(env, "page_digests", {})
    env.page_digests = {name: _hash_files(_list_page_files(Path(env.doc2path(name)))) for name in env.found_docs}
    return [name for name in env.found_docs - added if env.page_digests[name] != previous_digests.get(name)]


def record_references(app: Sphinx, doctree: nodes.document) -> None:
    vars(app.env).setdefault("referenced_names", {})[app.env.docname] = {
        nodes.make_id(node[attribute])
        for node in doctree.findall(nodes.Element)
        for attribute in _REFERENCE_ATTRIBUTES
        if node.get(attribute)
    }


def find_referring_pages(app: Sphinx, env: Any) -> list[str]:
    """Return the pages that refer to a target that was added, removed, moved, renumbered or retitled."""
    previous_targets: set[tuple[str, str]] = getattr(env, "targets", set())
    env.targets = {(name, repr(description)) for name, description in _describe_targets(env)}
    changed_names = {name for name, _ in previous_targets ^ env.targets}
    if _ALL_PAGES in changed_names:
        return list(env.found_docs)
    changed_ids = set(map(nodes.make_id, changed_names))
    bibliography_pages = [key.docname for key in env.get_domain("cite").bibliographies]  # they list what is cited
    return bibliography_pages + [page for page, names in env.referenced_names.items() if names & changed_ids]


def _describe_targets(env: Any) -> Iterator[tuple[str, object]]:
    """Yield the name of each target with a fact about it that a reference on another page can show."""
    for page, title in env.titles.items():
        yield _ALL_PAGES, (page, str(title))
        yield from env.metadata[page].get("myst_slugs", {}).items()
    for domain in env.domains.values():
        for name, *description in domain.get_objects():
            yield name, description
    for numbers_by_type in env.toc_fignumbers.values():
        for numbers in numbers_by_type.values():
            yield from ((node_id.removeprefix("equation-"), number) for node_id, number in numbers.items())
    yield from env.domaindata["math"]["objects"].items()
    yield from getattr(env, "proof_list", {}).items()
    for label, entry in getattr(env, "sphinx_exercise_registry", {}).items():
        yield label, (entry["docname"], str(entry["node"][0]), entry["node"].get("target_label"))


def remove_previous_pages(app: Sphinx, builder: Any) -> None:
    """Before a full build writes, remove the pages of earlier builds. Sphinx would keep those of a deleted chapter."""
    if builder.format == "html" and builder.env.is_fresh:
        for name in _PAGE_DIRECTORIES:
            shutil.rmtree(Path(app.outdir, name), ignore_errors=True)


def remove_late_stylesheets(app: Sphinx, builder: Any) -> None:
    """Extensions copy these after the pages. Sphinx would add a checksum to their URLs in every build but the first."""
    for pattern in "exercise.css", "mystnb.*.css", "proof.css":
        for path in Path(app.outdir, "_static").glob(pattern):
            path.unlink()


def remove_unused_images(app: Sphinx, exception: Exception | None) -> None:
    """A plot's file is named by its content, so each edit would leave one behind."""
    used_names = {name for _, name in app.env.images.values()}
    for path in Path(app.outdir).glob("_images/*"):
        if not exception and path.name not in used_names:
            path.unlink()


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", find_edited_pages)
    app.connect("doctree-read", record_references)
    app.connect("env-get-updated", find_referring_pages, priority=950)  # after all numbers are assigned
    app.connect("write-started", remove_previous_pages)
    app.connect("write-started", remove_late_stylesheets)
    app.connect("build-finished", remove_unused_images)
