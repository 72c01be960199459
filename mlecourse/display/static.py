"""An explorer for a built page: every state is drawn now, and a small script swaps them later."""

import base64
import gc
import itertools
import json
import math
import re
import string
import warnings
from html import escape

from IPython.display import display
from matplotlib.transforms import Bbox

from mlecourse.display.controls import Choice, Control, NewSample
from mlecourse.display.drawing import Drawing, Frame, State, render_caption, render_panels

MAX_STATES = 200

_figure_numbers = itertools.count(1)  # one kernel builds one page, so these are unique on the page


def show(drawing: Drawing) -> None:
    """Display the explorer with all its states."""
    gc.freeze()  # each discarded figure triggers collections, which would otherwise scan every imported library
    try:
        display({"text/html": render_explorer(drawing)}, raw=True)
    finally:
        gc.unfreeze()


def show_in_pdf(drawing: Drawing) -> None:
    """Display the initial state and its caption."""
    caption = _render_frame_or_raise(drawing, drawing.initial_state, "").caption
    display({"application/pdf": base64.b64encode(drawing.render_pdf()).decode()}, raw=True)
    if caption.strip():
        literal = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", caption.strip())
        display({"text/markdown": f"*{literal}*"}, raw=True)


def render_explorer(drawing: Drawing) -> str:
    """Return the HTML of the explorer."""
    sizes = [len(control) for control in drawing.controls.values()]
    if math.prod(sizes) > MAX_STATES:
        raise ValueError(
            f"Figure {drawing.name!r} has {math.prod(sizes):,} states ({' × '.join(map(str, sizes))}), and a built "
            f"page holds at most {MAX_STATES} for one figure. Give its controls fewer values."
        )
    name = f"mle{next(_figure_numbers)}-"
    frames = {state: _render_frame_or_raise(drawing, state, name) for state in itertools.product(*map(range, sizes))}
    initial_frame = frames[drawing.initial_state]
    box = Bbox.union([picture.box for frame in frames.values() for picture in frame.pictures])
    body = render_panels(initial_frame.pictures, box)
    caption = render_caption(initial_frame.caption)
    if drawing.controls:
        inputs = "".join(_render_control(control, key, name + key) for key, control in drawing.controls.items())
        # The script enables the controls; without it the page is a still.
        body = f'<fieldset class="mle-controls" disabled>{inputs}</fieldset>{body}'
        body += _serialise_frames(list(frames.values()))
        # An invisible copy of the longest caption reserves its height, so that the layout never shifts.
        longest = max((frame.caption for frame in frames.values()), key=len)
        caption += f'<p class="mle-spacer" aria-hidden="true">{escape(longest)}</p>'
    return f'<figure class="mle-explorer">{body}<figcaption>{caption}</figcaption></figure>'


def _render_frame_or_raise(drawing: Drawing, state: State, id_prefix: str) -> Frame:
    with warnings.catch_warnings(record=True) as caught:
        frame = drawing.render_frame(state, id_prefix)
    if caught:
        first = caught[0]
        raise RuntimeError(f"{first.category.__name__} while drawing {drawing.describe_state(state)}: {first.message}")
    return frame


def _serialise_frames(frames: list[Frame]) -> str:
    """Each distinct line of SVG is stored once; a picture is a list of line numbers."""
    lines: dict[str, int] = {}
    pictures = [
        [[lines.setdefault(line, len(lines)) for line in picture.markup.split("\n")] for picture in frame.pictures]
        for frame in frames
    ]
    data = {"lines": list(lines), "pictures": pictures, "captions": [frame.caption for frame in frames]}
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    # These would let a caption end the script element, or hide its end.
    text = re.sub(r"<(?=!--|/?script)", r"\\u003c", text, flags=re.IGNORECASE)
    return f'<script type="application/json">{text}</script>'


def _render_control(control: Control, key: str, name: str) -> str:
    label = escape(control.label or key)
    texts = [control.get_text(position) for position in range(len(control))]
    if isinstance(control, Choice):
        options = "".join(
            f'<label><input type="radio" name="{name}" value="{position}" autocomplete="off"'
            f"{' checked' * (position == control.start)}><span>{escape(text)}</span></label>"
            for position, text in enumerate(texts)
        )
        kind = "choice"
        content = f'<span id="{name}">{label}</span><div role="radiogroup" aria-labelledby="{name}">{options}</div>'
    elif isinstance(control, NewSample):
        texts = [f"{text} of {len(texts)}" for text in texts]
        kind, content = "sample", f'<button type="button">{label}</button><span class="mle-value">{texts[0]}</span>'
    else:
        kind = "slider"
        content = (
            f'<label for="{name}">{label}</label><input id="{name}" type="range" min="0" max="{len(texts) - 1}" '
            f'value="{control.start}" autocomplete="off"><span class="mle-value" '
            f'style="min-width:{max(map(len, texts)) + 0.5}ch">{escape(texts[control.start])}</span>'
        )
    data = f'data-start="{control.start}" data-texts="{escape(json.dumps(texts))}"'
    return f'<div class="mle-control mle-{kind}" {data}>{content}</div>'
