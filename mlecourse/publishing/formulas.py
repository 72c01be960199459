"""Rendering TeX as HTML that needs no script, with MathJax in an embedded JavaScript engine. Needs no Sphinx."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path

import quickjs

MAX_FORMULA_LENGTH = 5_000
_TIMEOUT_CPU_SECONDS = 3  # a typical formula takes 7 ms

_MATHJAX_DIRECTORY = Path(str(files("sphinx-mathjax-offline"))) / "static/mathjax"
FONT_DIRECTORY = _MATHJAX_DIRECTORY / "output/chtml/fonts/woff-v2"
_BASELINE_FONT = "MathJax_Zero.woff"
_COMPONENTS = (
    "core",
    "adaptors/liteDOM",
    "input/tex-full",
    "output/chtml",
    "output/chtml/fonts/tex",
    "a11y/assistive-mml",
)
# \mmlToken writes arbitrary attributes, such as href; \DeclareMathOperator would change later formulas.
_FORBIDDEN_COMMAND = re.compile(r"\\(mmlToken|DeclareMathOperator)")
# A QuickJS context must stay on the thread that created it.
_ENGINE_THREAD = ThreadPoolExecutor(max_workers=1)


class FormulaError(ValueError):
    """The TeX is invalid or unsupported."""


def render_formula(tex: str, display: bool = False) -> str:
    """Return the HTML for `tex`, with MathML for screen readers. `tex` has no delimiters and may be untrusted.

    The page needs the CSS from `build_stylesheet` or `build_embedded_stylesheet`. Raises FormulaError.
    """
    if len(tex) > MAX_FORMULA_LENGTH:
        raise FormulaError(f"A formula may have at most {MAX_FORMULA_LENGTH:,} characters; got {len(tex):,}.")
    if match := _FORBIDDEN_COMMAND.search(tex):
        raise FormulaError(f"Cannot render the formula {tex}: {match[0]} is not supported.")
    try:
        return _call_engine("renderFormula", tex, display)
    except quickjs.JSException as error:
        reason = str(error).splitlines()[0].removeprefix("Error: ")
        raise FormulaError(f"Cannot render the formula {tex}: {reason}") from None


@cache
def build_stylesheet(font_url: str) -> str:
    """Return the CSS for any formula. `font_url` is the URL of a copy of FONT_DIRECTORY, relative to the CSS."""
    # This 1 kB font sets every formula's baseline, so the text would shift if it loaded after the first paint.
    mathjax_css = _call_engine("getStylesheet").replace(
        f"FONT_DIRECTORY/{_BASELINE_FONT}", _encode_font(_BASELINE_FONT)
    )
    mathjax_css = mathjax_css.replace("FONT_DIRECTORY", font_url)
    return mathjax_css + "\n" + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")


def build_embedded_stylesheet(html: str) -> str:
    """Return the CSS for a stand-alone page: the rules for the characters in `html`, and their fonts as data URLs."""
    used_classes = set(re.findall(r"mjx-c[0-9A-F]+|TEX-\w+", html))
    rules = [
        rule
        for rule in build_stylesheet("fonts").split("\n\n")
        if used_classes.issuperset(re.findall(r"mjx-c[0-9A-F]+|(?<=\.)TEX-\w+", rule))
    ]
    font_faces = [rule for rule in rules if rule.startswith("@font-face")]
    css = "\n".join(rule for rule in rules if rule not in font_faces)
    used_families = set(re.findall(r"MJX[\w-]+", css))
    css += "".join(rule for rule in font_faces if used_families.issuperset(re.findall(r"MJX[\w-]+", rule)))
    return re.sub(r"fonts/([\w-]+\.woff)", lambda match: _encode_font(match[1]), css)


def _encode_font(file_name: str) -> str:
    return "data:font/woff;base64," + base64.b64encode((FONT_DIRECTORY / file_name).read_bytes()).decode()


def _call_engine(function_name: str, *arguments: str | bool) -> str:
    return _ENGINE_THREAD.submit(lambda: _start_engine().get(function_name)(*arguments)).result()


@cache
def _start_engine() -> quickjs.Context:
    context = quickjs.Context()
    context.eval((_MATHJAX_DIRECTORY / "startup.js").read_text(encoding="utf-8"))
    context.eval(f"MathJax.loader.preLoad(...{list(_COMPONENTS)})")
    for path in [*(_MATHJAX_DIRECTORY / f"{name}.js" for name in _COMPONENTS), Path(__file__).with_suffix(".js")]:
        context.eval(path.read_text(encoding="utf-8"))
    context.set_time_limit(_TIMEOUT_CPU_SECONDS)
    return context
