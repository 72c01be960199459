"""What the web pages need beyond the theme: scripts, problems and a link to the index."""

import re
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from mlecourse.publishing.exams.statements import insert_statements

_STYLESHEETS = ("explorer", "controls", "dropdowns", "previews", "scrollers", "print")
_SCRIPTS = ("data", "dropdowns", "explorer", "scrollers", "previews", "downloads", "theme")
_UNUSED_ASSET = re.compile("thebe|togglebutton|toggleHint|toggleOpenOnPrint", flags=re.IGNORECASE)


def add_assets(app: Sphinx, config: Config) -> None:
    config.html_static_path += [str(files(__package__) / "static"), str(files("mlecourse.display") / "explorer.css")]
    config.templates_path.append(str(files(__package__) / "templates"))
    config.html_math_renderer = "mlecourse"
    for name in _STYLESHEETS:
        app.add_css_file(f"{name}.css")
    for name in _SCRIPTS:
        app.add_js_file(f"{name}.js", loading_method="defer")
    # The theme inserts this text as HTML.
    config.html_theme_options.setdefault("logo", {"text": escape(config.html_title)})
    config.html_theme_options["navbar_persistent"] = []  # or the theme draws a second search box in a bar of its own


def add_problems(app: Sphinx, docname: str, source: list[str]) -> None:
    source[0] = insert_statements(source[0], Path(app.env.doc2path(docname)))


def link_index(app: Sphinx, doctree: nodes.document) -> None:
    """_toc.yml can list only files, and the index is generated."""
    if app.env.docname == app.config.root_doc:
        list(doctree.findall(addnodes.toctree))[-1]["entries"].append(("Index", "genindex"))


def fix_aria_markup(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Correct the markup from docutils, pandas and myst-nb that misleads screen readers."""
    if "body" in context:
        # An empty corner cell is not a header.
        body = re.sub(r"<th\b[^>]*>(<p></p>)?</th>", "<td></td>", context["body"])
        # ARIA has deprecated the role doc-biblioentry.
        body = body.replace(' role="doc-biblioentry">', ' role="listitem">')
        # This aria-label overrides the visible label, "Show the code", which voice control must be able to match.
        context["body"] = body.replace('<summary aria-label="Toggle hidden content">', "<summary>")


def remove_unused_assets(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """jupyter-book always loads thebe, whose script fails, and sphinx-togglebutton, which dropdowns.py replaces."""
    for assets in (context["script_files"], context["css_files"]):
        assets[:] = [asset for asset in assets if not _UNUSED_ASSET.search(f"{asset.filename}{asset.attributes}")]
