import pytest
from playwright.sync_api import expect

from mlecourse.publishing.notebooks import write_notebooks
from tests.book.lab import run_notebook, start_jupyter_lab
from tests.book.small_books import format_chapter, write_book
from tests.book.test_quick_checks import QUICK_CHECK

expect.set_options(timeout=60_000)

TEXT = """```{prf:theorem} Squares
:label: thm-squares
Every $x^2$ is at least zero.
```

```{exercise} A square
:label: exr-square
Square three.
```

```{solution} exr-square
:class: dropdown
The answer is nine.
```"""

CODE = """import mlecourse as mle
def draw(ax, n, rng):
    ax.plot(rng.normal(size=n))
    return f"{n} points, mean {1 / (n - 40):.2f}"
mle.explore(draw, n=mle.Slider([10, 20, 40], label="Points"), rng=mle.NewSample())"""


def test_a_chapter_opens_as_a_notebook_and_its_controls_redraw(tmp_path, page):
    page.set_viewport_size({"width": 1200, "height": 1400})
    (tmp_path / "page.md").write_text(format_chapter(CODE, text=TEXT))
    with start_jupyter_lab(tmp_path) as address:
        run_notebook(page, address("page.md"))
        prose = page.locator(".jp-MarkdownCell .myst")
        expect(prose).to_contain_text("is at least zero")
        expect(prose).not_to_contain_text("prf:theorem")
        expect(prose.get_by_text("The answer is nine.")).to_be_hidden()

        caption, panels = page.locator(".mle-caption"), page.locator(".mle-panels")
        expect(caption).to_contain_text("10 points")
        pictures = {panels.inner_html()}
        page.locator(".noUi-handle").press("ArrowRight")
        expect(caption).to_contain_text("20 points")
        pictures.add(panels.inner_html())
        assert len(pictures) == 2

        page.get_by_role("button", name="New sample").click()
        page.wait_for_function("old => !old.includes(document.querySelector('.mle-panels').innerHTML)", arg=[*pictures])

        page.locator(".noUi-handle").press("ArrowRight")
        expect(page.locator(".mle-error")).to_contain_text("While drawing figure 'draw' at n = 40, rng = sample 2.")


@pytest.fixture(scope="module")
def course_address(tmp_path_factory):
    """JupyterLab serving the notebooks of a small book."""
    solution_start = TEXT.replace("{solution}", "{solution-start}").replace(
        "The answer is nine.\n```", "```\nMultiply."
    )
    solution_end = "So it is nine.\n\n```{solution-end}\n```\n\n```{code-cell} python\nprint('last', 'cell')\n```"
    source = write_book(
        tmp_path_factory.mktemp("book"),
        references=format_chapter("1", text=f"See {{prf:ref}}`thm-squares` and {{cite:t}}`a1`.\n\n{QUICK_CHECK}"),
        exercises=format_chapter("print(f'product {3 * 3}')", text="Filler.\n\n" * 60 + solution_start) + solution_end,
        explorer=format_chapter(CODE),
        bibliography="# Bibliography\n\n```{bibliography}\n```\n",
    )
    output_directory = tmp_path_factory.mktemp("course")
    write_notebooks(output_directory, source)
    with start_jupyter_lab(output_directory) as address:
        yield address


def test_links_open_their_targets(course_address, page):
    page.goto(course_address("00-start-here.ipynb"))
    page.get_by_role("link", name="1. A chapter").first.click()
    page.get_by_role("link", name="Author (1900)").click()
    expect(page.get_by_text("A. Author. T. P, 1900.")).to_be_in_viewport()
    page.get_by_role("tab", name="01-references").click()
    page.get_by_role("link", name="Theorem 2.1").click()
    expect(page.locator(".myst").get_by_text("Theorem 2.1 (Squares)")).to_be_in_viewport()


def test_quick_check_opens_only_the_chosen_response(course_address, page):
    page.goto(course_address("01-references.ipynb"))
    prose = page.locator(".myst")
    prose.get_by_text("namely three").click()
    expect(prose.get_by_text("Right.")).to_be_visible()
    expect(prose.get_by_text("Not quite.").first).to_be_hidden()


def test_run_all_shows_no_part_of_a_solution(course_address, page):
    run_notebook(page, course_address("02-exercises.ipynb"))
    expect(page.locator(".jp-OutputArea-output")).to_have_text(["last cell"])
    prose = page.locator(".myst")
    parts = [prose.get_by_text(text) for text in ("Multiply.", "product", "So it is nine.")]
    for part in parts:
        expect(part).to_be_hidden()
    prose.get_by_text("Solution to Exercise 2.1").click()
    for part in parts:
        expect(part).to_be_visible()


def test_reopened_notebook_says_to_run_it(course_address, page):
    run_notebook(page, course_address("03-explorer.ipynb"))
    notice = page.get_by_text("This figure is drawn when the notebook runs")
    expect(page.locator(".mle-caption")).to_be_visible()
    expect(notice).to_be_attached()
    expect(notice).to_be_hidden()
    page.evaluate("""async () => {
        const { context } = jupyterapp.shell.currentWidget;
        await context.save();
        await context.sessionContext.shutdown();
    }""")

    saved_outputs = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells[1].outputs")
    assert saved_outputs[0]["data"]["text/plain"].startswith("10 points")  # all that an untrusted copy shows of it

    page.goto(course_address("03-explorer.ipynb"))
    widget_error = page.get_by_text("model not found")
    expect(widget_error).to_be_attached()
    expect(widget_error).to_be_hidden()
    expect(notice).to_be_visible()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.locator(".mle-caption")).to_be_visible()
    expect(notice).to_be_hidden()
