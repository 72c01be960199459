"""Each slow stage of a command shows a progress bar on stderr."""

import pytest
from tqdm import tqdm

from mlecourse.cli import main
from mlecourse.publishing import progress
from mlecourse.publishing.sources import ROOT


@pytest.mark.parametrize(
    ("arguments", "descriptions"),
    [
        (["notebooks", "--chapters", "definition", "--"], ["Converting"]),
        (["exam", ROOT / "problems/definition.md", "--count", 1, "--out"], ["Drawing variants", "Typesetting"]),
        (["release", ROOT / "assignments/definition.md", "--out"], ["Running the master", "Testing the solution"]),
    ],
)
def test_command_shows_a_bar_for_each_stage(arguments, descriptions, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(
        progress, "tqdm", lambda *args, **options: tqdm(*args, **options | {"delay": 0, "disable": False})
    )
    main([*map(str, arguments), str(tmp_path)])
    output = capsys.readouterr()
    for description in descriptions:
        assert f"{description}:   0%|" in output.err
        assert description not in output.out


def test_quick_work_shows_no_bar(capsys):
    assert list(progress.show_progress(range(3), "Counting", "number", delay_seconds=60)) == [0, 1, 2]
    assert capsys.readouterr().err == ""
