"""Checks of a built slide deck."""

SLIDE_VIEWPORT = {"width": 1280, "height": 720}


def open_deck(page, path, fragment=""):
    page.set_viewport_size(SLIDE_VIEWPORT)
    page.goto(path.as_uri() + fragment)
    page.locator("body.presenting").wait_for()


def find_overflow_faults(page):
    """Visit each slide and open each of its responses. Return the slides that overflow or have text under 22 px.

    In a figure, text is too small if its tick labels are under 12 px.
    """
    return page.evaluate("""() => {
        const faults = [];
        const pressKey = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        pressKey("Home");
        for (const slide of document.querySelectorAll(".slide")) {
            const body = slide.querySelector(".slide-body");
            const name = `slide ${slide.querySelector("footer span").textContent}`;
            if (!slide.checkVisibility()) faults.push(`${name} is not displayed`);
            if (parseFloat(getComputedStyle(body).fontSize) < 22) faults.push(`${name} has text under 22 px`);
            for (const svg of slide.querySelectorAll(".mle-panels > svg"))
                if (9 * svg.getScreenCTM().a < 12) faults.push(`${name} has tick labels under 12 px`);
            for (const option of [null, ...slide.querySelectorAll("summary")]) {
                option?.click();
                const excess = Math.max(body.scrollHeight - body.clientHeight, body.scrollWidth - body.clientWidth);
                if (excess > 0) faults.push(`${name} overflows by ${excess} px`);
                option?.click();
            }
            pressKey("PageDown");
        }
        return faults;
    }""")
