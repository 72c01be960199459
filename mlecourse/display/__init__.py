"""Figures: explorers with controls, and plots of fits and studies."""

STATIC_VARIABLE = "MLECOURSE_STATIC"
"""The book's build sets this environment variable to its format, "html" or "latex", for its kernels."""
