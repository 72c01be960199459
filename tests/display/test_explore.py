import json
import re
from importlib.resources import files

import matplotlib as mpl
import numpy as np
import pytest

import mlecourse as mle
from mlecourse.display.drawing import Drawing
from mlecourse.display.live import LiveExplorer
from mlecourse.display.static import render_explorer


def draw_line(ax, n):
    ax.plot([0, n], "o-")
    return f"n is {n}"


def test_slider_start_matches_despite_rounding_error():
    slider = mle.Slider(np.arange(-0.3, 0.35, 0.1), start=0)
    assert slider.start == 3
    assert slider.texts == ["−0.3", "−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]


def test_choice_maps_dict_keys_to_values():
    choice = mle.Choice({"Mean": np.mean, "Median": np.median}, start="Median")
    assert (choice.get_text(choice.start), choice.get_value(choice.start)) == ("Median", np.median)


def test_new_sample_generator_depends_only_on_seed_and_position():
    first, again, second = (mle.NewSample().get_value(position).random() for position in (0, 0, 1))
    assert first == again != second
    assert first != mle.NewSample(seed=1).get_value(0).random()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mle.Slider(10), "takes a list of values"),
        (lambda: mle.Choice("ab"), "takes a list of values"),
        (lambda: mle.Slider([]), "at least two values"),
        (lambda: mle.Slider([1, 2], start=3), "start=3 is not one of the Slider's values: 1, 2"),
        (lambda: mle.explore(draw_line, n=[1, 2]), "n must be a Slider"),
        (lambda: mle.explore(draw_line, m=mle.Slider([1, 2])), "draw_line must take the axes, then one argument"),
        (lambda: mle.explore(draw_line, panels=0), "panels must be a whole number"),
        (lambda: mle.explore("line"), "takes a function"),
    ],
)
def test_invalid_arguments_raise_with_the_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_too_many_states_raise_before_drawing():
    controls = {"a": mle.Slider(range(1000)), "b": mle.Slider(range(50))}
    with pytest.raises(ValueError, match=r"50,000 states \(1000 × 50\)"):
        render_explorer(Drawing(lambda ax, a, b: pytest.fail("drawn"), 1, controls))


def test_a_warning_in_any_state_names_the_state():
    def draw_logarithm(ax, x):
        ax.plot([np.log(x)])

    with pytest.raises(
        RuntimeError, match="RuntimeWarning while drawing figure 'draw_logarithm' at x = 0: divide by zero"
    ):
        render_explorer(Drawing(draw_logarithm, 1, {"x": mle.Slider([1, 0])}))


def test_serialised_frames_equal_rendered_frames():
    drawing = Drawing(draw_line, 1, {"n": mle.Slider([1, -2, 3])})
    html = render_explorer(drawing)
    data = json.loads(re.search(r"<script.*?>(.*)</script>", html)[1])
    prefix = re.search(r'id="(mle\d+-)', html)[1]
    assert data["captions"] == ["n is 1", "n is −2", "n is 3"]
    assert ">n is 1</p>" in html
    for position, (picture,) in enumerate(data["pictures"]):
        stored = "\n".join(data["lines"][number] for number in picture)
        assert stored == drawing.render_frame((position,), prefix).pictures[0].markup


def test_two_figures_have_distinct_ids_and_no_style_element():
    first, second = (render_explorer(Drawing(lambda ax: draw_line(ax, 1), 1, {})) for _ in range(2))
    ids = set(re.findall(r' id="(.*?)"', first))
    assert set(re.findall(r'(?:href="|url\()#(.*?)[")]', first)) == ids != set()
    assert not any(name in second for name in ids)
    assert "<style" not in first


def test_render_frame_restores_rcparams():
    before = dict(mpl.rcParams.copy())
    Drawing(draw_line, 1, {"n": mle.Slider([1, 2])}).render_frame((0,), "a")
    assert dict(mpl.rcParams.copy()) == before


def test_a_live_explorer_shows_an_error_and_recovers():
    explorer = LiveExplorer(Drawing(lambda ax, n: draw_line(ax, 6 // n), 1, {"n": mle.Slider([1, 0, 2])}))
    _, controls, view = explorer.widget().children
    with pytest.raises(ZeroDivisionError):
        controls.children[0].index = 1
    assert "ZeroDivisionError" in view.value
    assert "<svg" not in view.value
    controls.children[0].index = 2
    assert "n is 3" in view.value


def test_stylesheet_colours_match_the_palette():
    sheet = files("mlecourse.display").joinpath("explorer.css").read_text(encoding="utf-8")
    for name in ("BLUE", "ORANGE", "GREEN", "PURPLE", "RED", "SKY", "GREY", "INK", "PAPER"):
        assert f"--mle-{name.lower()}: {getattr(mle.colors, name)};" in sheet
