"""Books of a few pages, with the real configuration."""

import shutil

from mlecourse.publishing.sources import ROOT

HEADER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {display_name: Python 3, language: python, name: python3}
---
"""


def format_chapter(*cells, text=""):
    return (
        HEADER + f"# A chapter\n\n{text}\n\n" + "".join(f"```{{code-cell}} python\n{cell}\n```\n\n" for cell in cells)
    )


def write_book(root, **pages):
    shutil.copytree(ROOT / "book/_static", root / "book/_static", dirs_exist_ok=True)
    shutil.copy(ROOT / "_config.yml", root)
    for name, text in {"index": "# Front\n", **pages}.items():
        (root / f"book/{name}.md").write_text(text, encoding="utf-8")
    (root / "book/references.bib").write_text("@book{a1, author={A. Author}, title={T}, publisher={P}, year={1900}}")
    chapters = "".join(f"  - file: book/{name}\n" for name in pages)
    (root / "_toc.yml").write_text(
        f"format: jb-book\nroot: book/index\nparts:\n- caption: Part\n  numbered: 1\n  chapters:\n{chapters}"
    )
    return root
