"""One drawing function, shown with live widgets in a notebook and with ready-made frames in the built book."""

import os
from collections.abc import Callable

from mlecourse.display import STATIC_VARIABLE
from mlecourse.display.controls import Control
from mlecourse.display.drawing import Drawing


def explore(draw: Callable[..., str | None], /, panels: int = 1, **controls: Control) -> None:
    """Show a figure that is drawn again whenever a control moves.

    Args:
        draw: Takes a matplotlib ``Axes`` (a list of them if ``panels`` is more than 1), then one argument for each
            control. It draws on those axes and returns the caption as plain text.
        panels: The number of panels. They stand side by side, or one above another on a narrow screen.
        **controls: A :class:`~mlecourse.Slider`, :class:`~mlecourse.Choice` or :class:`~mlecourse.NewSample` for
            each further argument of ``draw``. With none, the figure is a still.

    In a notebook::

        import mlecourse as mle

        def draw(ax, n, rng):
            sample = rng.normal(size=n)
            ax.hist(sample, bins=20, range=(-4, 4), density=True)
            return f"The mean of {n} draws is {sample.mean():.2f}."

        mle.explore(draw, n=mle.Slider([10, 100, 1000], label="Sample size"), rng=mle.NewSample())
    """
    drawing = Drawing(draw, panels, controls)
    if os.environ.get(STATIC_VARIABLE) == "latex":
        from mlecourse.display.static import show_in_pdf as show
    elif os.environ.get(STATIC_VARIABLE):
        from mlecourse.display.static import show
    else:
        from mlecourse.display.live import show
    show(drawing)
