"""The quick-check directive: its syntax, and what a reader gets on screen and on paper."""

import pytest
from playwright.sync_api import expect

from mlecourse.publishing.build import BuildError, build_book
from mlecourse.publishing.quick_check_parser import QuickCheckError, parse_quick_check
from tests.book.inspection import find_accessibility_faults, find_width_faults
from tests.book.small_books import format_chapter, write_book

BODY = r"""What is $\sqrt{9}$?

- [ ] $81$, the square

  That is $9^2$.
- [x] > 2, namely
  three

  Because

  $$
  3^2 = 9.
  $$
- [ ] 1. Or less

  See {doc}`index`."""
QUICK_CHECK = f"```{{quick-check}}\n:label: check-root\n\n{BODY}\n```"


@pytest.fixture(scope="module")
def built_page(tmp_path_factory):
    source = write_book(
        tmp_path_factory.mktemp("book"), page=f"# A chapter\n\n{QUICK_CHECK}\n\n{{ref}}`It <check-root>`"
    )
    return (build_book(source=source).parent / "book/page.html").as_uri()


@pytest.mark.parametrize(
    ("old", "new", "message", "line_index"),
    [
        ("[x]", "[ ]", r"one option marked \[x\]; got 0", 2),
        ("[ ] 1.", "[x] 1.", r"one option marked \[x\]; got 2", 2),
        ("- [x]", "- [X]", 'expected "- ', 5),
        ("- [x]", "* [x]", 'expected "- ', 5),
        ("- [ ] 1.", "- [] 1.", 'expected "- ', 13),
        ("\n\n  That is $9^2$.", "", r"option \(a\) has no response", 2),
        ("  Because", "Because", "indent of two spaces", 8),
        (r"What is $\sqrt{9}$?", "", "expected a question", 2),
        ("`index`.", "`index`." + "\n- [ ] More\n\n  No." * 2, "2 to 4 options; got 5", 0),
        (BODY, "Why?\n\n- [x] Because\n\n  Yes.", "2 to 4 options; got 1", 0),
    ],
)
def test_parse_quick_check_reports_the_error_and_its_line(old, new, message, line_index):
    with pytest.raises(QuickCheckError, match=message) as error:
        parse_quick_check(BODY.replace(old, new).splitlines())
    assert error.value.line_index == line_index


def test_malformed_quick_check_fails_the_build_with_its_line(tmp_path, capfd):
    malformed = QUICK_CHECK.replace("  Because", "Because")
    pages = {
        "notebook": format_chapter("1", text="Some text.") + f"More text.\n\n{malformed}\n",
        "plain": f"# Plain\n\n{malformed}\n",
        "unlabelled": "# Unlabelled\n\n" + QUICK_CHECK.replace(":label: check-root\n", ""),
    }
    with pytest.raises(BuildError):
        build_book(source=write_book(tmp_path, **pages))
    errors = capfd.readouterr().err
    for name in ("notebook", "plain"):
        line_number = pages[name].splitlines().index("Because") + 1
        assert f"{name}.md:{line_number}: WARNING: quick-check: expected an indent" in errors
    assert "expected the option :label:" in errors


def test_keyboard_opens_only_the_chosen_response(built_page, page):
    page.goto(built_page)
    options, responses = page.locator(".mle-quick-check summary"), page.locator(".mle-response:visible")
    expect(options).to_contain_text(["the square", "(b) > 2, namely three", "(c) 1. Or less"])
    expect(responses).to_have_count(0)
    options.nth(1).focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(responses).to_contain_text(["Not quite. See Front"])
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(page.locator("[aria-live=polite] .mle-response:visible")).to_contain_text(["Right. Because", "Not quite."])
    assert find_width_faults(page) == []
    assert page.faults == []


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_open_quick_check_has_no_accessibility_violation(built_page, page, color_scheme):
    page.emulate_media(color_scheme=color_scheme)
    page.goto(built_page)
    for option in page.locator(".mle-quick-check summary").all():
        option.click()
    assert page.locator("html").get_attribute("data-theme") == color_scheme
    assert find_accessibility_faults(page) == []


def test_print_shows_all_responses_after_the_options(built_page, page):
    page.goto(built_page)
    page.emulate_media(media="print")
    is_rendered = "responses => responses.map((response) => response.checkVisibility())"
    assert page.locator(".mle-response").evaluate_all(is_rendered) == [True] * 3
    last_option = page.locator(".mle-quick-check summary").last.bounding_box()
    assert page.locator(".mle-response").first.bounding_box()["y"] > last_option["y"]
