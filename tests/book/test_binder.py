"""The launch buttons, and the files that Binder installs from."""

import re

import pytest
from sphinx.errors import ConfigError

from mlecourse.publishing.binder import build_binder_url
from mlecourse.publishing.build import BuildError, build_book
from mlecourse.publishing.notebooks import write_notebooks
from mlecourse.publishing.sources import ROOT
from tests.book.small_books import format_chapter, write_book


def set_repository_url(source, url):
    config = source / "_config.yml"
    config.write_text(config.read_text().replace('url: ""', f"url: {url}", 1))
    return source


@pytest.mark.parametrize(
    ("repository_url", "branch", "expected_spec"),
    [
        ("https://github.com/OWNER/NAME", "main", "gh/OWNER/NAME/main"),
        ("https://www.github.com/OWNER/NAME", "term/2", "gh/OWNER/NAME/term%2F2"),
        ("https://gitlab.com/GROUP/SUBGROUP/NAME", "main", "gl/GROUP%2FSUBGROUP%2FNAME/main"),
        ("https://gitlab.example.org/GROUP/NAME", "main", "git/https%3A%2F%2Fgitlab.example.org%2FGROUP%2FNAME/main"),
    ],
)
def test_build_binder_url_uses_the_provider_of_the_host(repository_url, branch, expected_spec):
    assert build_binder_url(repository_url, branch) == f"https://mybinder.org/v2/{expected_spec}"


@pytest.mark.parametrize(
    ("repository_url", "reason"),
    [
        ("git@github.com:OWNER/NAME", "must start with https://"),
        ("github.com/OWNER/NAME", "must start with https://"),
        ("https://github.com/OWNER", "https://HOST/OWNER/NAME"),
        ("https://localhost/OWNER/NAME", "public host"),
        ("https://user:secret@github.com/OWNER/NAME", "no user name"),
        ("https://OWNER.github.io/NAME", "published site"),
        ("https://github.com/OWNER/NAME/tree/main", "inside the repository"),
        ("https://gitlab.com/GROUP/NAME/-/tree/main", "inside the repository"),
    ],
)
def test_build_binder_url_rejects_an_address_that_cannot_be_cloned(repository_url, reason):
    with pytest.raises(ConfigError, match=reason) as error:
        build_binder_url(repository_url, "main")
    assert "secret" not in str(error.value)


def test_every_launch_button_opens_a_written_notebook(tmp_path):
    source = write_book(tmp_path / "source", page=format_chapter("1 + 1"), prose=format_chapter(text="No code."))
    site = build_book(source=set_repository_url(source, "https://git.example.org/OWNER/NAME.git")).parent
    write_notebooks(tmp_path / "notebooks", source)
    for name in ("page", "prose"):
        html = (site / f"book/{name}.html").read_text(encoding="utf-8")
        (path,) = re.findall(r'href="https://mybinder.org/v2/git/[^"/]+NAME/main\?urlpath=lab/tree/([^"]+)"', html)
        assert path.endswith(f"-{name}.ipynb")
        assert (tmp_path / path).is_file()
        assert 'href="https://git.example.org/OWNER/NAME"' in html


def test_invalid_repository_url_stops_the_build_with_the_reason(tmp_path, capfd):
    source = set_repository_url(write_book(tmp_path, page=format_chapter("1")), "git@github.com:OWNER/NAME.git")
    with pytest.raises(BuildError):
        build_book(source=source)
    errors = capfd.readouterr().err
    assert "Binder cannot launch repository.url = 'git@github.com:OWNER/NAME'" in errors
    assert "Traceback" not in errors


def test_server_requirements_match_the_pins():
    server_pins, pins = (
        set(re.findall(r"(?m)^[\w-]+==\S+", (ROOT / name).read_text()))
        for name in ("binder/requirements.txt", "requirements.txt")
    )
    assert server_pins
    assert server_pins <= pins
