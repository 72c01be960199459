"""The Sphinx extension behind the book. It only connects the other modules to Sphinx's events."""

from sphinx.application import Sphinx

from mlecourse.publishing import (
    appendices,
    downloads,
    dropdowns,
    execution,
    math_nodes,
    pages,
    previews,
    printing,
    search,
)


def setup(app: Sphinx) -> None:
    app.setup_extension("mlecourse.publishing.binder")
    app.setup_extension("mlecourse.publishing.incremental")
    app.setup_extension("mlecourse.publishing.quick_checks")
    app.setup_extension("mlecourse.publishing.slides.decks")

    app.connect("builder-inited", execution.select_cache, priority=600)  # after myst-nb reads its settings
    app.connect("env-before-read-docs", execution.run_chapters)

    app.connect("source-read", pages.add_problems)
    app.connect("config-inited", pages.add_assets)
    # Sphinx and the theme act at priority 500.
    app.connect("doctree-read", pages.link_index, priority=400)
    app.connect("html-page-context", downloads.offer_notebook, priority=900)
    app.connect("doctree-resolved", downloads.discard_cached_cells)
    app.connect("build-finished", downloads.write_notebooks, priority=400)
    app.connect("html-page-context", pages.fix_aria_markup)
    app.connect("html-page-context", pages.remove_unused_assets, priority=900)

    app.add_html_math_renderer("mlecourse", (math_nodes.visit_inline_math, None), (math_nodes.visit_display_math, None))
    app.connect("builder-inited", math_nodes.write_stylesheet)
    app.connect("doctree-read", math_nodes.collect_formulas)
    app.connect("env-updated", math_nodes.fill_cache)
    app.connect("doctree-resolved", math_nodes.attach_punctuation, priority=900)
    app.connect("doctree-resolved", dropdowns.convert_dropdowns, priority=900)
    app.connect("doctree-resolved", previews.mark_references, priority=900)
    app.connect("html-page-context", previews.write_previews)
    app.connect("doctree-read", search.skip_sphinx_index)
    app.connect("html-page-context", search.write_search_data)
    app.connect("build-finished", downloads.write_downloads)
    app.connect("env-updated", appendices.clear_letters)
    app.connect("env-get-updated", appendices.assign_letters, priority=900)

    app.connect("config-inited", printing.add_code_font)
    app.connect("doctree-resolved", printing.arrange_document, priority=900)
