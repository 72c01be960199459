"""Every page of the real book, built once and opened from disk."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup

from mlecourse.publishing.build import build_book
from mlecourse.publishing.contents import read_contents
from mlecourse.publishing.notebooks import is_notebook
from mlecourse.publishing.sources import ROOT
from tests.book import inspection, slide_inspection

SOURCES = sorted([*ROOT.glob("book/*.md"), *ROOT.glob("book/assignments/*.ipynb")])
PAGES = [source.relative_to(ROOT).with_suffix("").as_posix() for source in SOURCES]
CHAPTERS = [source.stem for source in SOURCES if source.suffix == ".md" and is_notebook(source)]
NOTEBOOK_PATHS = {page.source: f"_sources/notebooks/{page.notebook_path}" for page in read_contents(ROOT)}


@pytest.fixture(scope="module")
def site():
    return build_book().parent


@pytest.mark.parametrize("name", PAGES)
def test_page_works_offline_on_a_phone(site, page, name):
    page.set_viewport_size(inspection.PHONE_VIEWPORT)
    faults = inspection.find_loading_faults(page, site / f"{name}.html")
    inspection.open_dropdowns(page)
    faults += inspection.find_formula_faults(page) + inspection.find_link_faults(page)
    faults += inspection.find_width_faults(page) + inspection.find_hidden_panel_faults(page)
    faults += inspection.find_control_faults(page) + inspection.find_print_faults(page)
    faults += inspection.find_accessibility_faults(page)
    assert faults + page.faults == []


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("slides/*.md")))
def test_deck_has_no_overflowing_slide(site, page, name):
    slide_inspection.open_deck(page, site / f"slides/{name}.html")
    assert slide_inspection.find_overflow_faults(page) + page.faults == []


@pytest.mark.parametrize("name", ["book/definition", "book/api"])
def test_dark_mode_is_accessible(site, page, name):
    page.emulate_media(color_scheme="dark")
    inspection.open_page(page, site / f"{name}.html")
    assert page.locator("html").get_attribute("data-theme") == "dark"
    assert inspection.find_accessibility_faults(page) == []


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_offers_a_clean_notebook(site, name):
    assert f'href="../{NOTEBOOK_PATHS[ROOT / f"book/{name}.md"]}"' in (site / f"book/{name}.html").read_text(
        encoding="utf-8"
    )
    notebook = nbformat.read(site / NOTEBOOK_PATHS[ROOT / f"book/{name}.md"], as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert code
    assert not any(cell.outputs for cell in code)


@pytest.mark.parametrize("name", [*CHAPTERS, "probability"])
def test_notebook_numbers_results_as_the_page_does(site, name):
    html = (site / f"book/{name}.html").read_text(encoding="utf-8")
    notebook = nbformat.read(site / NOTEBOOK_PATHS[ROOT / f"book/{name}.md"], as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells)
    captions = BeautifulSoup(html, "html.parser").select(".admonition-title > .caption-number")
    expected_numbers = [(caption.parent.parent["id"], caption.text.split()[-1]) for caption in captions]
    assert expected_numbers or name == "index"
    assert re.findall(r":label: (\S+)\n(?::.*\n)*?:enumerator: (\S+)", text) == expected_numbers


def test_assignments_are_offered_unchanged(site):
    assignments = [source for source in SOURCES if source.suffix == ".ipynb"]
    assert assignments
    for source in assignments:
        assert NOTEBOOK_PATHS[source] in (site / source.relative_to(ROOT)).with_suffix(".html").read_text("utf-8")
        assert (site / NOTEBOOK_PATHS[source]).read_bytes() == source.read_bytes()
    assert len({path.rpartition("/")[2] for path in NOTEBOOK_PATHS.values()}) == len(NOTEBOOK_PATHS)
    assert not (site / "assignments").exists()
    assert not (site / "_sources/assignments").exists()


@pytest.mark.parametrize(
    ("query", "expected_url"),
    [
        ("standard error", "book/normality.html#standard-errors-from-one-trial"),
        ("Cramer-Rao", "book/cramer-rao.html#the-bound"),
        ("sandwich", "book/misspecification.html#how-far-it-scatters-the-sandwich"),
        ("likelihood", "book/definition.html#the-definition"),
        ("MLE", "book/definition.html#the-definition"),
        ("unbiased", "book/cramer-rao.html#two-clinics"),
        ("wilks theorem", "book/intervals.html#wilks-theorem"),
        ("fit_many", "book/api.html#mlecourse.fit_many"),
    ],
)
def test_search_ranks_the_defining_section_in_the_first_three(site, page, query, expected_url):
    assert expected_url in inspection.search_book(page, site, query)[:3]


def test_search_without_accents_finds_every_page_that_has_the_name(site, page):
    expected_pages = {
        f"book/{source.stem}.html" for source in ROOT.glob("book/*.md") if "Cramér–Rao" in source.read_text("utf-8")
    }
    assert len(expected_pages) > 3
    assert expected_pages <= {url.partition("#")[0] for url in inspection.search_book(page, site, "Cramer-Rao")}


def test_front_page_links_to_the_index(site, page):
    page.goto((site / "index.html").as_uri())
    page.locator(".bd-sidebar-primary").get_by_role("link", name="Index", exact=True).click()
    assert "Fisher information" in page.locator("article").inner_text()


def test_copied_api_examples_run_as_scripts(site, page):
    inspection.open_page(page, site / "book/api.html")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    scripts = set()
    for button in page.locator("article .copybtn").all():
        button.click()
        scripts.add(page.evaluate("navigator.clipboard.readText()"))
    assert len(scripts) > 20
    for script in scripts:
        if "mle.explore" not in script:  # it needs a notebook to display in
            exec(script, {})
