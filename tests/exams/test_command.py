"""`mlecourse exam` on an instructor's own problem file."""

import re
import signal

import pytest

from mlecourse.cli import main
from mlecourse.publishing.exams import variants
from mlecourse.publishing.exams.problems import MAX_FILE_BYTES
from mlecourse.publishing.sources import ROOT

SOURCE = r"""# Private notes

## Doubling

Difficulty: easy

```python parameters
n = rng.randint(1, 5)
answer = 2 * n
```

Take the number <<n>>.

(a) Double it.

(b) Is <b>this</b> worth \$5?

### Solution

(a) Twice that is <<answer>>.

(b) No, and
nor is $x$.

### Marking scheme

- (a) 2: The value <<answer>>,
  with working.
- (b) 1: Refusal.

```python check
assert answer == n + n
```

## Fixed

Difficulty: hard

Define a score.

### Solution

A gradient.

### Marking scheme

- 4: The derivative.
"""


@pytest.fixture
def run_exam(tmp_path):
    def run_command(*arguments, source=SOURCE, output_name="out"):
        path, output_directory = tmp_path / "own.md", tmp_path / output_name
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        main(["exam", str(path), "--seed", "1", "--out", str(output_directory), *arguments])
        return read_pages(output_directory)

    return run_command


def read_pages(directory):
    return {path.stem: path.read_text(encoding="utf-8") for path in directory.iterdir()}


def find_titles(html):
    return re.findall(r"<h2>\d+\. (.*)</h2>", html)


def test_variants_differ_and_each_key_solves_its_paper(run_exam):
    pages = run_exam("--variants", "4")
    numbers = [int(re.search(r"Take the number (\d)", pages[f"paper-{index}"])[1]) for index in range(1, 5)]
    assert len(pages) == 8
    assert len(set(numbers)) == 4
    for index, number in enumerate(numbers, start=1):
        assert f"Twice that is {2 * number}." in pages[f"key-{index}"]
        assert f"The value {2 * number}," in pages[f"key-{index}"]


def test_paper_has_marks_and_no_solution_code_or_seed(run_exam):
    paper = run_exam()["paper-1"]
    assert all(text in paper for text in ["7 marks", "(a) [2 marks] Double", "(b) [1 mark] Is"])
    assert not re.search("Twice|gradient|Refusal|randint|assert|Private|seed", paper)


def test_html_in_problems_and_options_is_escaped(run_exam):
    paper = run_exam("--title", "<i>Quiz</i>", "--instructions", "<script>")["paper-1"]
    assert "&lt;b&gt;this&lt;/b&gt; worth $5?" in paper
    assert not re.search("<(b|i|script)>", paper)


def test_seed_determines_the_pages_for_any_variant_count(run_exam):
    pages = run_exam("--variants", "3")
    assert run_exam("--variants", "3") == pages
    assert run_exam("--variants", "9", output_name="more").items() > pages.items()


def test_byte_order_mark_and_crlf_give_the_same_pages(run_exam):
    assert run_exam(source=SOURCE.replace("\n", " \r\n").encode("utf-8-sig"), output_name="windows") == run_exam()


@pytest.mark.parametrize(
    ("arguments", "expected_titles"),
    [
        (["--problems", "own:2,1", "own:2"], ["Fixed", "Doubling"]),
        (["--difficulty", "hard", "medium"], ["Fixed"]),
        (["--count", "2"], ["Doubling", "Fixed"]),
    ],
)
def test_options_select_problems(run_exam, arguments, expected_titles):
    assert find_titles(run_exam(*arguments)["paper-1"]) == expected_titles


def test_count_samples_the_same_problems_for_every_variant(run_exam):
    (titles,) = {tuple(find_titles(html)) for html in run_exam("--count", "1", "--variants", "4").values()}
    assert len(titles) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--problems", "own:3"], "own:1 to 2"),
        (["--problems", "own"], "expected NAME:NUMBER"),
        (["--difficulty", "medium"], "No selected problem"),
        (["--count", "3"], "from 1 to 2"),
        (["--variants", "0"], "from 1 to 500"),
        (["--variants", "501"], "from 1 to 500"),
    ],
)
def test_invalid_option_is_rejected(run_exam, arguments, message):
    with pytest.raises(SystemExit, match=message):
        run_exam(*arguments)


def test_different_exam_is_replaced_only_with_overwrite(run_exam, tmp_path):
    pages = run_exam("--variants", "2")
    with pytest.raises(SystemExit, match="--overwrite"):
        run_exam("--seed", "2")
    assert read_pages(tmp_path / "out") == pages
    (tmp_path / "out/notes.html").write_text("Room 4")
    assert run_exam("--seed", "2", "--overwrite").keys() == {"paper-1", "key-1", "notes"}


@pytest.mark.parametrize(
    ("old", "new", "line_number", "message"),
    [
        ("## Doubling", "Doubling", 1, "expected a heading"),
        ("easy", "trivial", 3, "Difficulty"),
        ("python parameters", "python paramters", 7, "at most one block"),
        ("2 * n\n```", "2 * n", 7, "no closing ```"),
        ("2 * n", "2 * * n", 9, "SyntaxError"),
        ("2 * n", "n / 0", 9, "ZeroDivisionError"),
        ("2 * n", "exit()", 9, "SystemExit"),
        ("2 * n", "2 * n + 1", 32, "AssertionError: assert answer == n"),
        ("<<n>>", "<<m>>", 12, "NameError"),
        ("<<n>>", "<<n>", 12, "no closing '>>'"),
        ("<<n>>", "<<math.nan>>", 12, "finite"),
        ("Double it.", "![plot](plot.png)", 14, "images"),
        ("\n(b) Is", "(b) Is", 15, "expected an empty line"),
        ("(b) Is", "(c) Is", 16, r"expected part \(b\)"),
        ("### Solution\n\n(a)", "### Answer\n\n(a)", 18, "got '### Answer'"),
        ("$x$", r"$\nonsense$", 23, "Cannot render"),
        ("$x$", "$x", 22, r"no closing \$"),
        ("- (b) 1: Refusal.", "", 25, r"no criterion for part \(b\)"),
        ("(b) 1:", "(b) one:", 29, "expected a criterion"),
        ("(b) 1:", "(c) 1:", 29, "expected a criterion"),
        ("## Fixed", "##Fixed", 41, "got '### Solution'"),
        ("A gradient.", "", 35, "solution is empty"),
        ("### Marking scheme\n\n- 4: The derivative.", "", 35, "no '### Marking scheme'"),
        ("- 4:", "  4:", 47, "expected a criterion"),
        ("A gradient.", "Cram\xe9r", 43, "UTF-8"),
    ],
)
def test_invalid_file_reports_its_line_and_writes_nothing(run_exam, tmp_path, old, new, line_number, message):
    with pytest.raises(SystemExit, match=f"own.md:{line_number}: .*{message}"):
        run_exam(source=SOURCE.replace(old, new).encode("latin-1"))
    assert not (tmp_path / "out").exists()


def test_documented_example_is_valid(run_exam):
    example = (ROOT / "docs/exams.md").read_text(encoding="utf-8").split("````")[1].removeprefix("markdown")
    assert find_titles(run_exam(source=example)["key-1"]) == ["Calls to a help desk"]


@pytest.mark.parametrize("handler", [signal.default_int_handler, signal.SIG_IGN], ids=["foreground", "background"])
def test_infinite_loop_times_out(run_exam, monkeypatch, request, handler):
    previous_handler = signal.signal(signal.SIGINT, handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    monkeypatch.setattr(variants, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(SystemExit, match="own.md:7: .*timeout"):
        run_exam(source=SOURCE.replace("answer = 2 * n", "while True: pass"))
    assert signal.getsignal(signal.SIGINT) == handler


def test_oversized_file_is_rejected(run_exam):
    with pytest.raises(SystemExit, match="the limit is 1,000,000"):
        run_exam(source=SOURCE + " " * MAX_FILE_BYTES)


def test_missing_file_error_locates_the_shipped_problems(tmp_path):
    with pytest.raises(SystemExit, match="problems/ in the repository"):
        main(["exam", str(tmp_path / "definition.md"), "--out", str(tmp_path)])


@pytest.mark.parametrize(
    ("value", "format_spec", "expected"),
    [
        (2 / 3, "", "0.6667"),
        (0.1 + 0.2, "", "0.3"),
        (123456.7, "", "123457"),
        (1.5e-7, "", "0.00000015"),
        (-0.0, "", "0"),
        ([1, 2.5], ".2f", "1.00, 2.50"),
    ],
)
def test_format_value(value, format_spec, expected):
    assert variants.format_value(value, format_spec) == expected
