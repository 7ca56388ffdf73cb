"""Text and formulas in GitHub's Markdown."""

import re

from markupsafe import Markup

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.markup import mathematics
from sgdbounds_reports.view.spans import Badge, Code, Mark, Math, Number, Text

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#]")
_LIST_ITEM = re.compile(r"^( ?|\d+(?=[.)]))([-+]|(?<=\d)[.)](?= ))")
_LINE = 160  # characters of LaTeX
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A bar would end a table's cell, an angle bracket may be read as a tag, and GitHub refuses \operatorname.
_IN_MATH = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt ", r"\operatorname": r"\mathrm"}


def text(span: Text) -> str:
    match span:
        case str():
            escaped = _SPECIAL.sub(r"\\\g<0>", re.sub(r"\s+", " ", span))
            escaped = _LIST_ITEM.sub(r"\1\\\2", escaped)
            # GitHub looks for mathematics after it has removed backslashes.
            return escaped.replace("$", "<span>$</span>")
        case Code():
            return _code(span.text)
        case Math():
            return f"$`{_latex(span.latex)}`$" if mathematics.is_sound(span.latex) else _code(span.latex)
        case Number():
            mantissa, power = display.mantissa_and_power(span.text)
            return text(mantissa.replace("-", "−")) + (
                "" if power is None else "×10" + power.translate(_RAISED)
            )
        case Mark():
            return text(span.sign)
        case Badge():
            return f"**{text(span.text)}**" if span.tone == "bad" else text(span.text)
    return "".join(map(text, span))


def _code(source: str) -> str:
    line = " ".join(source.split())
    # Inside backticks nothing can be escaped, so these two need the tag.
    return f"<code>{text(line)}</code>" if re.search("[`|]", line) or not line else f"`{line}`"


def _latex(latex: str) -> str:
    return re.sub(
        "|".join(map(re.escape, _IN_MATH)), lambda found: _IN_MATH[found[0]], " ".join(latex.split())
    )


def formula(latex: str) -> Markup:
    return Markup(f"```math\n{_latex(latex)}\n```") if mathematics.is_sound(latex) else listing(latex)


def side_by_side(formulas: list[str]) -> list[str]:
    """Short formulas joined into lines, since GitHub gives each display a paragraph of its own."""
    lines: list[str] = []
    for latex in formulas:
        if lines and len(lines[-1]) + len(latex) < _LINE:
            lines[-1] += rf", \qquad {latex}"
        else:
            lines.append(latex)
    return lines


def listing(source: str) -> Markup:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return Markup(f"{fence}text\n{source}\n{fence}")
