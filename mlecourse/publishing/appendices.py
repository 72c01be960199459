"""Letters for the appendices, so that their results read "Theorem A.3" as a chapter's read "Theorem 6.3"."""

from copy import deepcopy
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from mlecourse.publishing.contents import read_contents


def clear_letters(app: Sphinx, env: Any) -> None:
    """Remove the last build's letters, before Sphinx numbers the pages and compares the numbers with that build's.

    sphinx-external-toc would take a lettered page for a numbered chapter, and Sphinx would write each one again.
    """
    env.toc_fignumbers |= getattr(env, "unlettered_numbers", {})
    for docname in _find_letters(app, env):
        env.toc_secnumbers.pop(docname, None)
        env.titles[docname].attributes.pop("secnumber", None)


def assign_letters(app: Sphinx, env: Any) -> list[str]:
    """Put each appendix's letter in its title and in the numbers of its results."""
    letters = _find_letters(app, env)
    env.unlettered_numbers = {
        name: deepcopy(numbers) for name, numbers in env.toc_fignumbers.items() if name in letters
    }
    for docname, letter in letters.items():
        env.toc_secnumbers[docname] = {"": (letter,)}
        env.tocs[docname].next_node(nodes.reference)["secnumber"] = env.titles[docname]["secnumber"] = [letter]
        for numbers in env.toc_fignumbers.get(docname, {}).values():
            for number, node_id in enumerate(numbers, start=1):
                numbers[node_id] = (letter, number)
    return []  # no page to write again: only an edit to _toc.yml changes a letter, and that causes a full build


def _find_letters(app: Sphinx, env: Any) -> dict[str, str]:
    return {env.path2doc(page.source): page.number for page in read_contents(app.srcdir) if page.number.isalpha()}
