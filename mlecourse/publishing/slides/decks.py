"""The Sphinx extension that writes slides/NAME.html from the outline slides/NAME.md and the built book/NAME.html."""

import posixpath
import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, SoupStrainer, Tag
from jinja2 import Template
from sphinx.application import Sphinx
from sphinx.util import logging

from mlecourse.publishing.exams.markup import render_markdown
from mlecourse.publishing.exams.problems import Fragment
from mlecourse.publishing.progress import show_progress
from mlecourse.publishing.slides.blocks import find_block

# A heading, or a run of lines without a blank line or a heading.
_OUTLINE_ENTRY = re.compile(r"^(?P<level>##?) +(?P<title>.+)|(?:^(?!##? ).*\S.*\n?)+", re.MULTILINE)
_SLIDE_PART = re.compile(r"^@(?P<reference>.*)|(?:^[^@\n].*\n?)+", re.MULTILINE)
_OPAQUE_ELEMENT = re.compile(r"<(mjx-container|svg|script)\b.*?</\1>", re.DOTALL)

logger = logging.getLogger(__name__)


@dataclass
class Meeting:
    title: str
    slides: list[tuple[str, str]] = field(default_factory=list)  # the HTML of each slide's title and body


def render_deck(outline_path: Path, page_path: Path, course_title: str) -> str:
    """Return the deck's HTML. An invalid outline raises ValueError with its path and line."""
    article, restore_markup = _parse_article(page_path)
    outline = outline_path.read_text(encoding="utf-8-sig")

    def create_fragment(match: re.Match[str], group: str | int = 0) -> Fragment:
        return Fragment(match[group], outline_path, outline.count("\n", 0, match.start()) + 1)

    meetings: list[Meeting] = []
    for entry in _OUTLINE_ENTRY.finditer(outline):
        if not meetings and entry["level"] != "#":
            raise create_fragment(entry).create_error("expected a class meeting's title, as '# TITLE'")
        if entry["level"]:
            title = render_markdown(create_fragment(entry, "title"), inline=True)
            meetings += [Meeting(title)] * (entry["level"] == "#")
            continue
        parts = _SLIDE_PART.finditer(outline, entry.start(), entry.end())
        body = "".join(_render_part(create_fragment(part), article, page_path.name) for part in parts)
        meetings[-1].slides.append((title, body))
    if not meetings:
        raise Fragment("", outline_path, 1).create_error("the outline is empty")
    template = Template(Path(__file__).with_name("deck.html").read_text(encoding="utf-8"), autoescape=True)
    heading = BeautifulSoup(restore_markup(str(article.select("h1")[0])), "html.parser")
    chapter_title = heading.text.removesuffix("#")
    return restore_markup(
        template.render(meetings=meetings, course=course_title, chapter=chapter_title, page_name=page_path.name)
    )


def _parse_article(page_path: Path) -> tuple[Tag, Callable[[str], str]]:
    """Return the page's article with placeholders for formulas and drawings, and a function that restores them.

    Those, and the syntax highlighting that decks do not use, are most of a page's elements and of its parsing time.
    """
    pieces: list[str] = []

    def store_piece(match: re.Match[str]) -> str:
        pieces.append(match[0])
        return f"<mle-piece>{len(pieces) - 1}</mle-piece>"

    html = _OPAQUE_ELEMENT.sub(store_piece, page_path.read_text(encoding="utf-8"))
    html = re.sub(r"(?s)<pre>.*?</pre>", lambda code: re.sub(r"</?span[^>]*>", "", code[0]), html)
    article = BeautifulSoup(html, "html.parser", parse_only=SoupStrainer("article")).select("article")[0]
    return article, partial(re.sub, r"<mle-piece>(\d+)</mle-piece>", lambda match: pieces[int(match[1])])


def _render_part(fragment: Fragment, article: Tag, page_name: str) -> str:
    if not fragment.text.startswith("@"):
        return render_markdown(fragment)
    try:
        return "".join(_render_element(element, page_name) for element in find_block(article, fragment.text[1:]))
    except ValueError as error:
        raise fragment.create_error(str(error)) from None


def _render_element(original: Tag, page_name: str) -> str:
    """Return the HTML of a chapter's element, with any dropdown unfolded and its URLs relative to slides/."""
    element = copy(original)
    if element.css.match(".dropdown"):
        for wrapper in element.select(":scope > details, :scope > details > summary"):
            wrapper.unwrap()
    for attribute, selector in ("href", "a[href]"), ("src", "img[src]"):
        for link in element.select(selector):
            url = str(link[attribute])
            if not urlsplit(url).scheme:
                link[attribute] = posixpath.join("../book", page_name + url if url.startswith("#") else url)
    return str(element)


def _find_outline(app: Sphinx, docname: str) -> Path | None:
    directory, _, name = docname.rpartition("/")
    outline_path = Path(app.srcdir, "slides", f"{name}.md")
    return outline_path if directory == "book" and outline_path.is_file() else None


def link_deck(app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if outline_path := _find_outline(app, docname):
        link = f'<p><a href="../slides/{outline_path.stem}.html">Slides for this chapter</a></p>'
        context["body"] = context["body"].replace("</h1>", f"</h1>{link}", 1)
        Path(app.outdir, "slides", f"{outline_path.stem}.html").unlink(missing_ok=True)  # it repeats the old page


def write_decks(app: Sphinx, exception: Exception | None) -> None:
    """Write each deck that is missing. An invalid outline logs a warning, which fails the build."""
    if exception or app.builder.format != "html":
        return
    for docname in show_progress(sorted(app.env.found_docs), "Writing slides", "page"):
        if outline_path := _find_outline(app, docname):
            deck_path = Path(app.outdir, "slides", f"{outline_path.stem}.html")
            if deck_path.exists():
                continue
            deck_path.parent.mkdir(exist_ok=True)
            try:
                html = render_deck(outline_path, Path(app.outdir, f"{docname}.html"), app.config.project)
            except ValueError as error:
                logger.warning("%s", error)
            else:
                deck_path.write_text(html, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", link_deck)
    app.connect("build-finished", write_decks)
