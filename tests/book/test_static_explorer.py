"""An explorer on a built page: the right frame for each setting, in colour schemes, in print and without scripts."""

import pytest

from mlecourse.publishing.build import build_book
from tests.book import inspection
from tests.book.small_books import format_chapter, write_book

CODE = """import mlecourse as mle
def draw(axes, n, word, rng):
    axes[0].plot([0, n], color=mle.colors.INK)
    axes[0].set(title=f"{word} {n}", xlabel="Label")
    axes[1].barh(["A very long category name" * (n == 3), "b"], rng.random(2))
    return f"{word} {n} </script><!-- <b>$x$</b>"
mle.explore(draw, panels=2, n=mle.Slider([1, 2, 3], label="Size", start=2),
            word=mle.Choice(["red", "<i>"], label="Word"), rng=mle.NewSample(2))"""
CAPTION_SUFFIX = " </script><!-- <b>$x$</b>"


@pytest.fixture(scope="module")
def page_path(tmp_path_factory):
    book = write_book(tmp_path_factory.mktemp("book"), page=format_chapter(CODE, text="$x$"))
    return build_book(source=book).parent / "book/page.html"


def get_title_and_caption(page):
    return page.locator(".mle-panels > :first-child text").last.text_content(), page.inner_text(".mle-caption")


def test_each_state_shows_its_frame_and_escapes_its_text(page_path, page):
    inspection.open_page(page, page_path)
    assert get_title_and_caption(page) == ("red 2", "red 2" + CAPTION_SUFFIX)
    for word in ("<i>", "red"):
        page.get_by_role("radio", name=word).check()
        for n in (1, 2, 3):
            page.get_by_label("Size").fill(str(n - 1))
            assert get_title_and_caption(page) == (f"{word} {n}", f"{word} {n}{CAPTION_SUFFIX}")
            assert page.get_by_label("Size").get_attribute("aria-valuetext") == str(n)
    assert page.faults == []


def test_text_is_legible_and_unclipped_on_a_phone(page_path, page):
    page.set_viewport_size(inspection.PHONE_VIEWPORT)
    inspection.open_page(page, page_path)
    page.get_by_label("Size").fill("2")
    for panel in page.locator(".mle-panels > svg").all():
        panel_box = panel.bounding_box()
        assert panel_box["width"] > 300
        for text in panel.locator("text").all():
            box = text.bounding_box()
            assert panel_box["x"] - 1 <= box["x"] <= panel_box["x"] + panel_box["width"] - box["width"] + 1


@pytest.mark.parametrize(("scheme", "expected_fill"), [("light", "rgb(34, 40, 50)"), ("dark", "rgb(221, 227, 234)")])
def test_text_colour_matches_the_colour_scheme(page_path, page, scheme, expected_fill):
    page.emulate_media(color_scheme=scheme)
    inspection.open_page(page, page_path)
    assert page.locator(".mle-panels text").first.evaluate("text => getComputedStyle(text).fill") == expected_fill


def test_print_shows_the_initial_frame(page_path, page):
    inspection.open_page(page, page_path)
    page.get_by_label("Size").fill("0")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert get_title_and_caption(page)[0] == "red 2"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert get_title_and_caption(page)[0] == "red 1"


def test_page_shows_the_initial_frame_without_javascript(page_path, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(page_path.as_uri())
        assert get_title_and_caption(page) == ("red 2", "red 2" + CAPTION_SUFFIX)
        assert page.locator(".mle-panels").is_visible()
        assert page.get_by_label("Size").is_hidden()


def test_the_contents_open_on_a_phone(page_path, page):
    page.set_viewport_size(inspection.PHONE_VIEWPORT)
    inspection.open_page(page, page_path)
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="Index", exact=True).click(timeout=10_000)
    page.wait_for_url("**/genindex.html")
