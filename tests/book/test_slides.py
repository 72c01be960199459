"""A small book's deck, opened from disk."""

import re

import pytest

from mlecourse.publishing.build import BuildError, build_book
from mlecourse.publishing.contents import read_contents
from mlecourse.publishing.slides.decks import render_deck
from mlecourse.publishing.sources import ROOT
from tests.book.slide_inspection import find_overflow_faults, open_deck
from tests.book.small_books import format_chapter, write_book

PROOF_STEPS = "\n".join(f"{number}. Step {number} uses $x_{{{number}}}$." for number in range(1, 31))
SENTENCES = "Consider\n\n$$x = 1,$$\n\nwhere\n\n$$y = 2,$$\n\nand so on.\n\n" * 5
TEXT = f"""
```{{prf:example}}
:label: ex-sentences
{SENTENCES}
```
```{{prf:theorem}} Squares
:label: thm-squares
Every $x^2$ is non-negative.
```

The idea is to multiply.

```{{admonition}} Proof
:class: dropdown proof
{PROOF_STEPS}
```

```{{prf:definition}}
:label: def-square
A square, as in {{prf:ref}}`thm-squares`.
```

```{{quick-check}}
:label: check-sign

What is the sign of a square?

- [ ] Negative

  Two minus signs cancel.
- [x] Not negative

  That is the theorem.
```

```{{admonition}} Predict, then try
:class: tip
Which way will the line move?
```
"""
FIGURE = """
import mlecourse as mle
def draw_line(ax, n):
    ax.plot([0, n])
    return f"The value is {n}."
mle.explore(draw_line, n=mle.Slider([1, 2, 3], start=1))
"""
FOUR_PANELS = """
def draw_panels(axes):
    axes[0].set(xlabel="x", ylabel="y")
    return "Four panels."
mle.explore(draw_panels, panels=4)
"""
OUTLINE = """# First meeting
## Statements

- A bullet with $y$ and <b>markup</b>

@thm-squares
@idea thm-squares

@figure draw_line 1

@check-sign

# Second meeting

@def-square

@proof thm-squares

@ex-sentences

@figure draw_panels
"""


def write_outline(root, text):
    (root / "slides").mkdir(exist_ok=True)
    (root / "slides/page.md").write_text(text, encoding="utf-8")
    return root / "slides/page.md"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = write_book(
        tmp_path_factory.mktemp("book"), page=format_chapter(FIGURE, FIGURE, FOUR_PANELS, text=TEXT), other="# Other\n"
    )
    write_outline(root, OUTLINE)
    return build_book(source=root).parent


def get_slide_number(page):
    return int(page.locator(".slide:visible footer span").inner_text().split()[0])


def test_chapter_links_to_its_deck_and_the_deck_links_back(site, page):
    assert "slides/" not in (site / "book/other.html").read_text(encoding="utf-8")
    page.goto((site / "book/page.html").as_uri())
    page.get_by_role("link", name="Slides for this chapter").click()
    page.locator("body.presenting").wait_for()
    page.get_by_role("link", name="Second meeting").click()
    page.locator("#meeting-2").wait_for()
    page.get_by_role("button", name="Next slide").click()
    page.get_by_role("link", name="Theorem 1.1").click()
    page.wait_for_url((site / "book/page.html").as_uri() + "#thm-squares")
    assert page.faults == []


def test_keys_change_the_slide_and_reload_keeps_it(site, page):
    open_deck(page, site / "slides/page.html")
    last_number = page.locator(".slide").count()
    steps = [("PageUp", 1), ("ArrowRight", 2), ("Space", 3), ("PageDown", 4), ("ArrowLeft", 3), ("Shift+Space", 2)]
    for key, expected_number in [*steps, ("End", last_number), ("PageDown", last_number), ("Home", 1), ("Space", 2)]:
        page.keyboard.press(key)
        assert get_slide_number(page) == expected_number, key
    page.keyboard.press("b")
    assert page.locator(".slide:visible").count() == 0
    page.reload()
    page.locator("body.presenting").wait_for()
    assert "and <b>markup</b>" in page.locator(".slide:visible").inner_text()
    page.keyboard.press("PageDown")
    assert re.search(r"(?s)Theorem 1\.1.*Squares.*The idea is to", page.locator(".slide:visible").inner_text())


def test_f_key_enters_and_leaves_full_screen(site, page):
    open_deck(page, site / "slides/page.html", "#2")
    page.keyboard.press("Control+f")
    assert page.evaluate("document.fullscreenElement") is None
    for key, condition in ("f", "document.fullscreenElement"), ("F", "!document.fullscreenElement"):
        page.keyboard.press(key)
        page.wait_for_function(condition, timeout=20_000)
        assert get_slide_number(page) == 2
    assert page.faults == []


def test_a_split_does_not_fall_inside_a_sentence(site, page):
    open_deck(page, site / "slides/page.html")
    paragraphs = page.locator(".continuation .example p:first-of-type:not(.admonition-title)").all_text_contents()
    assert paragraphs
    assert all(text.startswith("Consider") for text in paragraphs)


def test_controls_work_and_do_not_capture_the_clicker(site, page):
    open_deck(page, site / "slides/page.html", "#4")
    assert "Which way will the line move?" in page.locator(".slide:visible").inner_text()
    initial_picture = page.locator(".mle-panels").first.inner_html()
    page.get_by_role("slider").press("ArrowRight")
    assert page.locator(".mle-panels").first.inner_html() != initial_picture
    assert get_slide_number(page) == 4
    page.keyboard.press("PageDown")
    assert get_slide_number(page) == 5
    assert page.locator(".mle-caption").first.text_content() == "The value is 2."

    assert page.locator(".mle-response:visible").count() == 0
    page.get_by_text("Negative", exact=True).click()
    assert "Not quite" in page.locator(".mle-response:visible").inner_text()
    page.locator("summary").last.press("Space")
    assert "Right" in page.locator(".mle-response:visible").inner_text()
    assert page.faults == []


def test_long_proof_is_split_without_loss_and_each_slide_prints_on_one_page(site, page):
    open_deck(page, site / "slides/page.html")
    assert find_overflow_faults(page) == []
    assert page.locator(".continuation").count() >= 2
    steps = page.locator(".proof ol").evaluate_all("""lists => lists.flatMap((list) =>
        [...list.children].map((item, index) => [list.start + index, Number(item.textContent.match(/\\d+/))]))""")
    assert steps == [[number, number] for number in range(1, 31)]
    pdf = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == page.locator(".slide").count()

    page.add_style_tag(content=".theorem { height: 900px }")
    assert [fault.partition(" /")[0] for fault in find_overflow_faults(page)] == ["slide 3"]


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("@thm-cubes", "no block with the label 'thm-cubes'"),
        ("@proof def-square", "no proof follows 'def-square'"),
        ("@figure draw", r"0 calls of explore\(draw,"),
        ("@figure draw_line", "add a number from 1 to 2"),
        ("@figure draw_line 3", "2 calls"),
        ("@theorem thm-squares", "expected @LABEL"),
        (r"- $\nonsense$", "Cannot render"),
    ],
)
def test_render_deck_reports_the_line_of_an_invalid_entry(site, tmp_path, line, expected_message):
    outline_path = write_outline(tmp_path, f"# Meeting\n\n@def-square\n{line}\n")
    with pytest.raises(ValueError, match=rf"page\.md:4: .*{expected_message}"):
        render_deck(outline_path, site / "book/page.html", "Course")


def test_missing_block_fails_the_build(tmp_path, capfd):
    write_outline(write_book(tmp_path, page="# Page\n"), "# Meeting\n\n@thm-missing\n")
    with pytest.raises(BuildError):
        build_book(source=tmp_path)
    assert "page.md:3: the chapter has no block with the label 'thm-missing'" in capfd.readouterr().err


def test_every_chapter_has_an_outline():
    chapters = {page.name for page in read_contents(ROOT) if page.number.isdecimal() and not page.is_assignment}
    assert {path.stem for path in ROOT.glob("slides/*.md")} == chapters
