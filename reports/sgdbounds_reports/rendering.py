"""Jinja environments in which everything that a template prints is escaped for its format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_reports.markup import html, latex, markdown
from sgdbounds_reports.view.spans import Span, plain

BUILT_IN = Path(__file__).with_name("templates")

_TEXT: dict[str, Callable[[Any], str]] = {"html": html.text, "md": markdown.text, "tex": latex.text}
_FILTERS: dict[str, dict[str, Any]] = {
    "html": {"formula": html.formula, "embedded": html.embedded},
    "md": {"formula": markdown.formula, "listing": markdown.listing, "side_by_side": markdown.side_by_side},
    "tex": {
        "formula": latex.formula,
        "listing": latex.listing,
        "cells": latex.cells,
        "is_long": latex.is_long,
        "column_widths": latex.column_widths,
    },
}
# What a mistake in a user's template can raise.
_TEMPLATE_MISTAKES = (
    jinja2.TemplateError,
    ArithmeticError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
# Jinja's usual delimiters are everyday LaTeX.
_LATEX_SYNTAX: dict[str, Any] = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}


def check_overrides(folder: Path | None) -> None:
    """Refuse a folder that would override nothing."""
    if folder is None:
        return
    if not folder.is_dir():
        raise InputError(f"the templates folder {quote(folder)} does not exist; name a folder of templates")
    names = sorted(path.name for path in BUILT_IN.iterdir())
    own = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if not set(own) & set(names):
        raise InputError(
            f"the templates folder {quote(folder)} holds no template of a known name; "
            + suggest(min(own, default=""), names)
        )


class Renderer:
    """The templates of one format, with a user's folder searched before the built-in one."""

    def __init__(self, language: str, overrides: Path | None = None) -> None:
        escape = _TEXT[language]

        def finalize(value: Any) -> Markup:
            if isinstance(value, Markup):
                return value
            if isinstance(value, int | float | jinja2.Undefined | None):
                return Markup(escape(str(value)))
            if not isinstance(value, str | tuple | Span):
                raise TypeError(f"a {type(value).__name__} is not text; print one of its fields")
            return Markup(escape(value))

        folders = [BUILT_IN] if overrides is None else [overrides, BUILT_IN]
        self._environment = (jinja2.Environment if overrides is None else SandboxedEnvironment)(
            # The prefix lets a user's template extend the one that it overrides.
            loader=jinja2.ChoiceLoader(
                [
                    jinja2.FileSystemLoader(folders),
                    jinja2.PrefixLoader({"built-in": jinja2.FileSystemLoader(BUILT_IN)}),
                ]
            ),
            # With this on, a macro's output is Markup, which is how `finalize` knows not to escape it again.
            autoescape=True,
            finalize=finalize,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            **(_LATEX_SYNTAX if language == "tex" else {}),
        )
        self._environment.filters |= _FILTERS[language]
        self._environment.filters |= {"plain": plain, "kind": lambda block: type(block).__name__.lower()}

    def render(self, name: str, **context: Any) -> str:
        try:
            return self._environment.get_template(name).render(context)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(
                f"the template {quote(error.name)} is broken on line {error.lineno}: {error.message}"
            ) from None
        except _TEMPLATE_MISTAKES as error:
            raise InputError(
                f"the template {quote(name)}, or one that it uses, cannot be drawn: {quote(error, 200)}"
            ) from None
