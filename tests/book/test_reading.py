"""Reading a small book from disk: dropdowns, previews, search, downloads, narrow screens and print."""

import pytest
from playwright.sync_api import expect

from mlecourse.publishing.build import build_book
from tests.book import inspection
from tests.book.small_books import format_chapter, write_book

expect.set_options(timeout=30_000)

FILLER = "A paragraph that only takes up space.\n\n" * 30
LONG_SUM = " + ".join(f"a_{{{index}}}" for index in range(14))
FIRST = rf"""
Standard error is mentioned here, and standard error again; see {{prf:ref}}`thm-bound`, {{eq}}`eq-bound` and
{{ref}}`exr-sum`, but also {{doc}}`second`.

```{{code-cell}} python
:tags: [hide-input]
greeting = "é"
```

{FILLER}

```{{admonition}} Proof
:class: dropdown proof

{FILLER}

The last step uses {{prf:ref}}`thm-appendix`.
```

```{{exercise}} Sums
:label: exr-sum

Add the terms.
```

```{{solution}} exr-sum
:label: sol-sum
:class: dropdown

Inline, ${LONG_SUM} \ge \mathrm{{Var}}\, W$, and displayed:

$$
{LONG_SUM} = b
$$

$$
\begin{{aligned}} c &= {LONG_SUM} \\ &\ge \mathrm{{Var}}\, W \end{{aligned}}
$$

Inline again, $x = \left( {LONG_SUM} \right)$.
```

## Tables

| Status | Meaning | Remedy | Reference |
| --- | --- | --- | --- |
| `not_converged` | The optimisation failed for an unknown reason | Reparametrise | [misspecification](second.md) |

{FILLER}
"""
SECOND = r"""# Second

(precision-label)=
## Precision

Before we start, a remark.

The **standard error** of $\hat\theta$ is its estimated `<b>spread</b>`.

## The Cramér–Rao bound

```{prf:theorem} Lower bound
:label: thm-bound

Under [the conditions](#precision-label), the variance obeys

$$
V \ge 1/I
$$ (eq-bound)
```
"""
APPENDIX = (
    "# Tools\n\n```{prf:theorem}\n:label: thm-appendix\n\n$$\n1 < 2\n$$ (eq-appendix)\n```\n\nSee {eq}`eq-appendix`."
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = write_book(
        tmp_path_factory.mktemp("book"), first=format_chapter(text=FIRST), second=SECOND, appendix=APPENDIX
    )
    contents = root / "_toc.yml"
    last_entry = "  - file: book/appendix\n"
    contents.write_text(contents.read_text().replace(last_entry, f"- caption: Appendices\n  chapters:\n{last_entry}"))
    return build_book(source=root).parent


@pytest.fixture
def first_url(site):
    return (site / "book/first.html").as_uri()


def get_link(page, name):
    return page.locator("article").get_by_role("link", name=name, exact=True)


def get_top(locator):
    return locator.bounding_box()["y"]


def test_formulas_and_dropdowns_work_without_javascript(first_url, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(first_url)
        expect(page.locator("mjx-math").first).to_be_hidden()
        page.get_by_text("Solution to Exercise 1.1").click()
        expect(page.locator("mjx-math").first).to_be_visible()


def test_formula_is_in_the_accessibility_tree_as_mathml(site, page):
    page.goto((site / "book/second.html").as_uri())
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    assert {"MathMLMath", "MathMLOver"} <= {node["role"]["value"] for node in tree if not node["ignored"]}


def test_click_on_a_solution_title_opens_it(first_url, page):
    page.goto(first_url)
    page.get_by_text("Exercise 1.1 (Sums)").last.click()
    expect(page.get_by_text("and displayed")).to_be_visible()
    assert page.url == first_url


def test_link_to_a_solution_opens_it(first_url, page):
    page.goto(f"{first_url}#sol-sum")
    expect(page.get_by_text("and displayed")).to_be_visible()


@pytest.mark.parametrize("fragment", ["", "#a-chapter"])
def test_back_returns_to_the_same_line_of_an_open_proof(first_url, page, fragment):
    page.goto(first_url + fragment)
    page.get_by_text("Proof", exact=True).click()
    link = get_link(page, "Theorem A.1")
    link.evaluate("link => link.scrollIntoView({ block: 'center', behavior: 'instant' })")
    expected_top = get_top(link)
    link.click()
    page.wait_for_url("**/appendix.html#thm-appendix")
    page.go_back()
    expect(link).to_be_in_viewport()
    inspection.wait_for_rendering(page)
    assert get_top(link) == pytest.approx(expected_top, abs=2)
    expect(page.get_by_text("and displayed")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [("Theorem 2.1", "Theorem 2.1 (Lower bound)"), ("(2.1)", "V≥1/I"), ("Exercise 1.1", "Add the terms.")],
)
def test_hover_shows_a_preview_and_click_follows_the_link(first_url, page, name, expected_text):
    page.goto(first_url)
    link, preview = get_link(page, name), page.get_by_role("tooltip")
    link.hover()
    expect(preview).to_contain_text(expected_text)
    expect(preview).to_be_in_viewport(ratio=1)
    page.mouse.move(0, 0)
    expect(preview).to_be_hidden()
    target_url = link.evaluate("link => link.href")
    link.click()
    page.wait_for_url(target_url)
    assert page.faults == []


def test_link_inside_a_preview_resolves_against_the_page_of_the_statement(first_url, page):
    page.goto(first_url)
    get_link(page, "Theorem 2.1").hover()
    page.get_by_role("tooltip").get_by_role("link", name="the conditions").click()
    page.wait_for_url("**/second.html#precision-label")


def test_keyboard_focus_shows_a_preview_and_enter_follows_the_link(first_url, page):
    page.goto(first_url)
    get_link(page, "(2.1)").focus()
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("tooltip")).to_contain_text("Lower bound")
    page.keyboard.press("Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()
    page.keyboard.press("Enter")
    page.wait_for_url("**/second.html#thm-bound")


def test_first_tap_shows_a_preview_and_second_tap_follows_the_link(first_url, phone_page):
    phone_page.goto(first_url)
    link, preview = get_link(phone_page, "Theorem 2.1"), phone_page.get_by_role("tooltip")
    link.tap()
    expect(preview).to_be_in_viewport(ratio=1)
    phone_page.locator("article h1").tap()
    expect(preview).to_be_hidden()
    link.tap()
    expect(preview).to_contain_text("Lower bound")
    link.tap()
    phone_page.wait_for_url("**/second.html#thm-bound")


def test_search_ranks_the_definition_first_and_shows_its_sentence(site, page):
    hits = inspection.search_book(page, site, "standard errors")
    assert hits == ["book/second.html#precision", "book/first.html#a-chapter"]
    excerpt = page.locator("#search-results li p").first
    expect(excerpt).to_have_text("The standard error of θ^ is its estimated <b>spread</b>.")
    expect(excerpt.locator("mark")).to_have_text(["standard", "error"])
    assert page.faults == []


@pytest.mark.parametrize("query", ["Cramer-Rao", "cramér–rao", "CRAMER RAO bound", "Cram"])
def test_search_ignores_accents_case_and_dashes(site, page, query):
    assert inspection.search_book(page, site, query) == ["book/second.html#the-cramerrao-bound"]


@pytest.mark.parametrize("query", ["<i>xyzzy</i>", "(*"])
def test_search_without_hits_repeats_the_query_as_text(site, page, query):
    assert inspection.search_book(page, site, query) == []
    expect(page.locator("#search-results")).to_have_text(f"No section matches “{query}”.")


@pytest.mark.parametrize("path", ["notebooks/01-first.ipynb", "book/first.md"])
def test_download_link_saves_the_file(site, first_url, page, path):
    source_path = site / "_sources" / path
    page.goto(first_url)
    page.get_by_role("button", name="Download this page").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=source_path.suffix).click()
    assert download.value.suggested_filename == source_path.name
    assert download.value.path().read_bytes() == source_path.read_bytes()
    assert len(page.context.pages) == 1


def test_only_a_formula_that_cannot_wrap_has_an_arrow_and_a_tab_stop(site, phone_page):
    inspection.open_page(phone_page, site / "book/first.html")
    assert inspection.find_width_faults(phone_page) == []
    assert phone_page.locator(".math [tabindex='0']").count() == 2
    aligned = phone_page.locator("mjx-container:has(mjx-mtable)")
    assert "<svg" in aligned.evaluate("formula => getComputedStyle(formula, '::after').backgroundImage")
    phone_page.locator(".solution summary").focus()
    phone_page.keyboard.press("Tab")
    expect(aligned).to_be_focused()
    expect(phone_page.locator("span.math [data-cut-right]")).to_have_count(1)
    aligned.evaluate("formula => formula.scrollTo(10_000, 0)")
    expect(phone_page.locator("mjx-container[data-cut-left]:not([data-cut-right])")).to_have_count(1)
    phone_page.set_viewport_size({"width": 1400, "height": 800})
    expect(phone_page.locator(".math [tabindex='0']")).to_have_count(0)


def test_table_words_do_not_break_on_a_phone(first_url, phone_page):
    phone_page.goto(first_url)
    for word in ("not_converged", "misspecification"):
        assert phone_page.get_by_text(word).evaluate("word => word.getClientRects().length") == 1
    expect(phone_page.locator("[data-cut-right] > table")).to_have_count(1)


def test_contents_drawer_closes_on_a_tap(first_url, phone_page):
    phone_page.goto(first_url)
    for toggle in (".primary-toggle:visible", ".secondary-toggle:visible"):
        phone_page.locator(toggle).tap()
        expect(phone_page.locator("dialog[open]")).to_be_in_viewport(ratio=0.99)
        phone_page.touchscreen.tap(370 if "primary" in toggle else 5, 300)
        expect(phone_page.locator("dialog[open]")).to_have_count(0)
    phone_page.locator(".secondary-toggle:visible").tap()
    phone_page.locator("dialog[open]").get_by_role("link", name="Tables").tap()
    expect(phone_page.locator("dialog[open]")).to_have_count(0)
    expect(phone_page.locator("#tables > h2")).to_be_in_viewport()


@pytest.mark.parametrize("mode", ["auto", "dark"])
def test_dark_mode_prints_black_text_with_open_proofs_and_no_toggles(first_url, page, mode):
    page.add_init_script(f"localStorage.setItem('mode', '{mode}')")
    page.emulate_media(color_scheme="dark")
    page.goto(first_url)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.emulate_media(media="print")
    expect(page.get_by_text("The last step uses")).to_have_css("color", "rgb(0, 0, 0)")
    expect(page.locator(".proof")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert "and displayed" in page.locator("article").inner_text()
    expect(page.locator(".cell")).to_be_hidden()
    page.emulate_media(media="screen")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_appendix_results_are_numbered_with_its_letter(site, page):
    page.goto((site / "book/appendix.html").as_uri())
    expect(page.locator("article h1")).to_contain_text("A. Tools")
    expect(page.locator("#thm-appendix > .admonition-title")).to_have_text("Theorem A.1")
    expect(page.get_by_text("See (A.1).")).to_be_visible()
