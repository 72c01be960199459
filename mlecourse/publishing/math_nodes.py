"""Sphinx's HTML math renderer for the book: every formula is rendered during the build."""

import dbm.sqlite3
import hashlib
import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.util import logging
from sphinx.util.math import get_node_equation_number
from sphinx.writers.html5 import HTML5Translator

from mlecourse.publishing import formulas
from mlecourse.publishing.progress import show_progress

MIN_PARALLEL_FORMULA_COUNT = 500
_MAX_WORKER_COUNT = 4
_ENVIRONMENT = re.compile(r"\\begin\{(\w+\*?)\}.*?\\end\{\1\}", flags=re.DOTALL)
_TRAILING_PUNCTUATION = re.compile(r"^[.,;:?!)’”]+")

logger = logging.getLogger(__name__)


def visit_inline_math(translator: HTML5Translator, node: nodes.math) -> None:
    start_tag = translator.starttag(node, "span", "", CLASS="math notranslate nohighlight")
    translator.body.append(f"{start_tag}{render_node(translator.builder, node)}</span>")
    raise nodes.SkipNode


def visit_display_math(translator: HTML5Translator, node: nodes.math_block) -> None:
    translator.body.append(translator.starttag(node, "div", CLASS="math notranslate nohighlight"))
    translator.body.append(render_node(translator.builder, node))
    if node.get("number"):
        translator.body.append(f'<span class="eqno">({get_node_equation_number(translator, node)})')
        translator.add_permalink_ref(node, "Link to this equation")
        translator.body.append("</span>")
    translator.body.append("</div>\n")
    raise nodes.SkipNode


def render_node(builder: Builder, node: nodes.math | nodes.math_block) -> str:
    """Return the formula's HTML. Invalid TeX logs a warning, which fails the build."""
    tex, display = _extract_formula(node)
    formula_cache, key = _open_cache(Path(builder.doctreedir)), _format_key(tex, display)
    if key not in formula_cache:
        try:
            formula_cache[key] = formulas.render_formula(tex, display)
        except formulas.FormulaError as error:
            logger.warning("%s", error, location=node, once=True)
            return ""
    return formula_cache[key].decode()


def _extract_formula(node: nodes.Element) -> tuple[str, bool]:
    """Return the node's TeX, and whether it is displayed."""
    tex, display = node.astext(), isinstance(node, nodes.math_block)
    # Sphinx accepts rows and alignment points outside any environment.
    if display and re.search(r"\\\\|(?<!\\)&", _ENVIRONMENT.sub("", tex)):
        tex = rf"\begin{{split}}{tex}\end{{split}}"
    return tex, display


def _format_key(tex: str, display: bool) -> str:
    return f"{display} {tex}"


def collect_formulas(app: Sphinx, doctree: nodes.document) -> None:
    math_nodes = doctree.findall(lambda node: isinstance(node, nodes.math | nodes.math_block))
    vars(app.env).setdefault("new_formulas", set()).update(map(_extract_formula, math_nodes))


def fill_cache(app: Sphinx, env: Any) -> None:
    """Render the uncached formulas in several processes, if there are enough to repay starting them."""
    new_formulas, formula_cache = vars(env).pop("new_formulas", ()), _open_cache(Path(app.doctreedir))
    missing = [formula for formula in new_formulas if _format_key(*formula) not in formula_cache]
    if app.builder.format != "html" or len(missing) < MIN_PARALLEL_FORMULA_COUNT:
        return
    with ProcessPoolExecutor(min(os.process_cpu_count() or 1, _MAX_WORKER_COUNT), get_context("spawn")) as pool:
        results = pool.map(_try_render_formula, missing, chunksize=25)
        for formula, html in zip(show_progress(missing, "Rendering formulas", "formula"), results, strict=True):
            if html:
                formula_cache[_format_key(*formula)] = html


def _try_render_formula(formula: tuple[str, bool]) -> str | None:
    try:
        return formulas.render_formula(*formula)
    except formulas.FormulaError:
        return None  # `render_node` reports it, with its location


def attach_punctuation(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Keep punctuation on the line of the formula before it. Browsers allow a break after any inline block."""
    if app.builder.format != "html":
        return
    for formula in list(doctree.findall(nodes.math)):
        parent, following = formula.parent, formula.next_node(descend=False, siblings=True)
        if isinstance(following, nodes.Text) and (match := _TRAILING_PUNCTUATION.match(following)):
            index = parent.index(formula)
            unbreakable = nodes.inline("", "", formula, nodes.Text(match[0]), classes=["mle-nowrap"])
            parent[index : index + 2] = [unbreakable, nodes.Text(following[match.end() :])]


def write_stylesheet(app: Sphinx) -> None:
    """Write _static/formulas.css and its fonts. It covers every character, so a formula can move between pages."""
    if app.builder.format == "html":
        static_directory = Path(app.outdir, "_static")
        shutil.copytree(formulas.FONT_DIRECTORY, static_directory / "formula-fonts", dirs_exist_ok=True)
        (static_directory / "formulas.css").write_text(formulas.build_stylesheet("formula-fonts"), encoding="utf-8")
        app.add_css_file("formulas.css")
        # Browsers otherwise load a font at its first use, after a first layout with the wrong baselines.
        app.add_js_file(None, body='document.fonts.load("1em MJXZERO")', priority=100)


@cache
def _open_cache(directory: Path) -> Any:
    """Open the database of rendered formulas for this version of the renderer."""
    renderer = Path(formulas.__file__)
    sources = renderer.read_bytes() + renderer.with_suffix(".js").read_bytes()
    digest = hashlib.sha256(sources + version("sphinx-mathjax-offline").encode()).hexdigest()
    return dbm.sqlite3.open(directory / f"formulas-{digest[:16]}.sqlite", "c")
