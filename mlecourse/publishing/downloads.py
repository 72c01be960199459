"""Each page's notebook, and the files behind the download links in the form that static/downloads.js saves."""

import base64
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from mlecourse.publishing.contents import Page, read_contents
from mlecourse.publishing.data_scripts import write_data_script
from mlecourse.publishing.notebook_cells import convert_page
from mlecourse.publishing.notebooks import build_notebooks, is_notebook
from mlecourse.publishing.quick_check_parser import QuickCheckError

_NOTEBOOK_DIRECTORY = "_sources/notebooks"
_NOTEBOOK_BUTTON = {
    "type": "link",
    "text": ".ipynb",
    "icon": "fas fa-code",
    "tooltip": "Download notebook file",
    "label": "download-notebook-button",
}


def offer_notebook(app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Link to the page's notebook under its name in `mlecourse notebooks`, which no other page's notebook shares."""
    source = Path(app.env.doc2path(docname))
    for group in context["header_buttons"]:
        if group.get("label") == "download-buttons":
            # Beside a launch button the theme offers a notebook full of the page's static frames.
            group["buttons"] = [button for button in group["buttons"] if button["text"] != ".ipynb"]
            for page in read_contents(Path(app.srcdir)):
                if page.source == source and (source.suffix == ".ipynb" or is_notebook(source)):
                    url = context["pathto"](f"{_NOTEBOOK_DIRECTORY}/{page.notebook_path}", 1)
                    group["buttons"].insert(0, _NOTEBOOK_BUTTON | {"url": url})


def write_notebooks(app: Sphinx, exception: Exception | None) -> None:
    """Write the notebooks that `offer_notebook` links to."""
    if exception or app.builder.format != "html":
        return
    root = Path(app.srcdir)

    def convert_with_cache(page: Page, root: Path) -> Any:
        cache_path = _get_cache_path(app, app.env.path2doc(page.source) or page.name)
        if not cache_path.exists():
            cache_path.write_bytes(pickle.dumps(convert_page(page, root)))
        return pickle.loads(cache_path.read_bytes())

    paths = {page: page.notebook_path for page in read_contents(root)}
    with suppress(QuickCheckError):  # the directive has reported it with its line, which fails the build
        for page, content in build_notebooks(root, paths, convert_with_cache).items():
            target = Path(app.outdir, _NOTEBOOK_DIRECTORY, page.notebook_path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if page.source.suffix == ".md":  # remove the theme's copy
                Path(app.outdir, "_sources", page.source.relative_to(root)).with_suffix(".ipynb").unlink(
                    missing_ok=True
                )


def discard_cached_cells(app: Sphinx, doctree: Any, docname: str) -> None:
    """A page's notebook cells are converted again whenever Sphinx writes the page."""
    _get_cache_path(app, docname).unlink(missing_ok=True)


def _get_cache_path(app: Sphinx, docname: str) -> Path:
    return Path(app.doctreedir, f"{docname}.cells")


def write_downloads(app: Sphinx, exception: Exception | None) -> None:
    if exception or app.builder.format != "html":
        return
    for directory in ("_sources", "_downloads"):
        for path in filter(Path.is_file, Path(app.outdir, directory).rglob("*")):
            content = base64.b64encode(path.read_bytes()).decode()
            write_data_script(app, f"downloads/{path.relative_to(app.outdir).as_posix()}", content)
