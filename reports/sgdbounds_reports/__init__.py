"""How results are shown: one view model, templates and figures."""

DEFAULT_FORMATS = ("md", "tex", "html")
DEFAULT_BOUNDS = 4
"""The most bounds that a figure draws unless more are asked for."""
