"""How fast a slider answers, from the input to the painted picture, in a real browser.

Run `python -m benchmarks.sliders`. It needs Chromium on PATH.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from mlecourse.publishing.build import build_book
from tests.book.lab import run_notebook, start_jupyter_lab
from tests.book.small_books import format_chapter, write_book

MOVES = 30

FIGURE = f"""
import numpy as np
SIZES = [10 * k for k in range(1, {MOVES} + 2)]

def draw(axes, n):
    sample = np.random.default_rng(0).normal(size=n)
    grid = np.linspace(-3, 3, 200)
    axes[0].stairs(*np.histogram(sample, 20, (-3, 3), density=True), fill=True, alpha=0.4, label="data")
    axes[0].plot(grid, np.exp(-((grid - sample.mean()) ** 2) / 2) / np.sqrt(2 * np.pi), label="fit")
    axes[0].legend(loc="upper right")
    axes[0].set(xlabel="x", ylabel="Density", title="Data and fit", ylim=(0, 0.8))
    axes[1].plot(grid, -((sample[:, None] - grid) ** 2).sum(axis=0) / 2)
    axes[1].set(xlabel="Mean", ylabel="Log-likelihood", title=f"n = {{n}}")
    return f"The mean is {{sample.mean():.3f}}."
"""
EXPLORE = "import mlecourse as mle\nmle.explore(draw, panels=2, n=mle.Slider(SIZES))"
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt

@ipywidgets.interact(n=ipywidgets.SelectionSlider(options=SIZES))
def show(n):
    draw(plt.subplots(1, 2, figsize=(7.4, 2.8))[1], n)
    plt.show()
"""

# A message posted from an animation frame arrives once that frame has been painted.
_PAINTED = """const painted = () => new Promise((done) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = done;
    channel.port2.postMessage(0);
}));"""
_LIVE_MOVE = f"""async () => {{
    {_PAINTED}
    const find = (selector) => document.querySelector(selector);
    const picture = () => find(".mle-panels")?.innerHTML ?? find(".jp-RenderedImage img")?.src;
    const before = picture(), start = performance.now();
    for (const type of ["keydown", "keyup"])
        find(".noUi-handle").dispatchEvent(new KeyboardEvent(type, {{ key: "ArrowRight", bubbles: true }}));
    while ([before, undefined].includes(picture())) await new Promise((done) => setTimeout(done, 1));
    await find(".jp-RenderedImage img")?.decode();
    await painted();
    return performance.now() - start;
}}"""
# Input is handled at the start of a frame, as a dragged slider's is, so no time goes on waiting for the next frame.
_STATIC_MOVE = f"""async () => {{
    {_PAINTED}
    const slider = document.querySelector(".mle-slider input");
    slider.scrollIntoView();
    let start;
    requestAnimationFrame(() => {{
        start = performance.now();
        slider.stepUp();
        slider.dispatchEvent(new Event("input", {{ bubbles: true }}));
    }});
    await painted();
    return performance.now() - start;
}}"""


def measure_latencies() -> dict[str, float]:
    """Median seconds for one move of the same two-panel figure: "explore" and "interact" live, and "static"."""
    times = {}
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        directory = Path(name)
        site = build_book(source=write_book(directory / "static", page=format_chapter(FIGURE, EXPLORE))).parent
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 1400})
        page.goto((site / "book/page.html").as_uri())
        times["static"] = _measure_median_latency(page, _STATIC_MOVE)
        with start_jupyter_lab(directory) as address:
            for tool, code in {"explore": EXPLORE, "interact": INTERACT}.items():
                (directory / f"{tool}.md").write_text(format_chapter(FIGURE, code))
                run_notebook(page, address(f"{tool}.md"))
                page.locator(".mle-panels, .jp-RenderedImage img").wait_for()
                times[tool] = _measure_median_latency(page, _LIVE_MOVE)
    return times


def _measure_median_latency(page: Page, move: str) -> float:
    times = []
    for _ in range(MOVES):
        page.wait_for_timeout(200)  # the last move must be over
        times.append(page.evaluate(move) / 1000)
    return statistics.median(times)


if __name__ == "__main__":
    result = measure_latencies()
    print(f"Static slider: {1000 * result['static']:.1f} ms")
    print(f"Live explore: {1000 * result['explore']:.0f} ms")
    print(f"interact with pyplot: {1000 * result['interact']:.0f} ms ({result['interact'] / result['explore']:.1f}x)")
