"""How results are shown: one view model, templates and figures."""

from sgdbounds_bounds.errors import InputError

DEFAULT_FORMATS = ("md", "tex", "html")
DEFAULT_BOUNDS = 4
"""The most bounds that a figure draws unless more are asked for."""


class TypesettingError(InputError):
    """Typst or pdflatex failed. The result itself is sound, and worth storing."""
