"""The text of each section, for static/search.js. Sphinx's own index has whole pages only, and no text."""

import re
from collections import defaultdict
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from mlecourse.publishing.data_scripts import write_data_script
from mlecourse.publishing.math_nodes import render_node

# In a passage, this private-use code point plus i stands for the page's formula i. search.js has the same constant.
_FIRST_FORMULA_CODE_POINT = 0xF0000
_MAX_EXCERPT_TEX_LENGTH = 60  # excerpts use the browser's MathML, which cannot wrap on a phone
_PASSAGE_TYPES = (nodes.paragraph, nodes.title, nodes.term, nodes.literal_block, addnodes.desc_signature)


def skip_sphinx_index(app: Sphinx, doctree: nodes.document) -> None:
    app.env.metadata[app.env.docname]["nosearch"] = True


def write_search_data(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if page == "search":
        context["searchable_pages"] = list(app.env.collect_relations())  # in reading order
    if doctree is None or page not in app.env.titles:
        return
    formulas: dict[str, int] = {}

    def extract_text(node: nodes.Node) -> str:
        if isinstance(node, nodes.math | nodes.math_block):
            if len(node.astext()) > _MAX_EXCERPT_TEX_LENGTH:
                return "…"
            mathml = re.sub(r".*<math [^>]*>(.*</math>).*", r"<math>\1", render_node(app.builder, node), flags=re.S)
            return chr(_FIRST_FORMULA_CODE_POINT + formulas.setdefault(mathml, len(formulas)))
        if isinstance(node, nodes.Text):
            return re.sub(r"\s+", " ", node.astext())
        return "" if isinstance(node, nodes.raw) else "".join(map(extract_text, node.children))

    sections: dict[nodes.Element, dict[str, Any]] = defaultdict(lambda: {"passages": [], "indexed": []})
    indexed_terms = _collect_indexed_terms(doctree)
    for node in doctree.findall(nodes.Element):
        if (section := _find_section(node)) is None:
            continue
        entry = sections[section]
        entry["indexed"] += [term for node_id in node["ids"] for term in indexed_terms.get(node_id, ())]
        if node is section[0]:
            entry["heading"] = node.get("fullname") or extract_text(node)
            entry["id"] = next(iter(section["ids"] or node["ids"]), "")
        elif isinstance(node, _PASSAGE_TYPES) and not isinstance(node.parent, _PASSAGE_TYPES):
            defined_terms = list(map(extract_text, node.findall(_is_defined_term)))
            is_prose = isinstance(node, nodes.paragraph)
            entry["passages"].append({"text": extract_text(node), "defined": defined_terms, "isProse": is_prose})
        elif isinstance(node, nodes.math_block) and entry["passages"]:
            entry["passages"][-1]["text"] += f" {extract_text(node)}"
    title = extract_text(app.env.titles[page])
    write_data_script(
        app, f"search/{page}", {"title": title, "sections": [*sections.values()], "formulas": [*formulas]}
    )


def _find_section(node: nodes.Element | None) -> nodes.Element | None:
    """Return the titled section or API entry that `node` is indexed under. A theorem's body is an untitled section."""
    while node is not None:
        if "mle-quick-check" in node.get("classes", ()):  # an excerpt would present a wrong option as a fact
            return None
        if isinstance(node, addnodes.desc) or (isinstance(node, nodes.section) and _has_title(node)):
            return node
        node = node.parent
    return None


def _has_title(section: nodes.section) -> bool:
    return bool(section.children) and isinstance(section[0], nodes.title)


def _collect_indexed_terms(doctree: nodes.document) -> dict[str, list[str]]:
    """Return the terms of the `index` directives, by the id of their target."""
    terms = defaultdict(list)
    for index in doctree.findall(addnodes.index):
        for _, term, target_id, *_ in index["entries"]:
            terms[target_id].append(term)
    return terms


def _is_defined_term(node: nodes.Node) -> bool:
    """Whether `node` is a term in bold, or the title of a theorem or definition."""
    if isinstance(node, nodes.title):
        return "realtype" in node.parent
    return isinstance(node, nodes.strong) and not isinstance(node, addnodes.literal_strong)
