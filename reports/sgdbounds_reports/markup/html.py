"""Text and formulas in HTML. Formulas are MathML, which needs no script and no download."""

import base64
import html
from copy import deepcopy
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from markupsafe import Markup

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.markup import mathematics
from sgdbounds_reports.view.spans import Badge, Code, Mark, Math, Number, Text

_TALL = frozenset({"mfrac", "munderover", "munder", "mtable"})


def text(span: Text) -> str:
    match span:
        case str():
            return html.escape(span)
        case Code():
            return f"<code>{text(span.text)}</code>"
        case Math():
            element = _mathml(span.latex)
            return text(Code(span.latex)) if element is None else _written(element)
        case Number():
            mantissa, power = display.mantissa_and_power(span.text)
            number = text(mantissa) if power is None else f"{mantissa}×10<sup>{power}</sup>"
            return f'<span class="figure">{number.replace("-", "−")}</span>'
        case Mark():
            return f'<sup class="mark">{text(span.sign)}</sup>'
        case Badge():
            return f'<span class="badge {span.tone}">{text(span.text)}</span>'
    return "".join(map(text, span))


@lru_cache(maxsize=1024)
def formula(latex: str) -> Markup:
    """A displayed formula, in pieces between which the browser may break the line.

    The style sheet shrinks it until the widest piece fits, which takes an estimate of that piece's width.
    """
    elements = [_mathml(piece) for piece in mathematics.pieces(latex)]
    pieces = [element for element in elements if element is not None]
    if len(pieces) < len(elements) or not mathematics.is_sound(latex):
        return Markup(text(Code(latex)))
    for piece in pieces:
        piece.set("displaystyle", "true")
    widest = max(1, *map(_ems, pieces))
    return Markup(f'<div class="formula" style="--ems: {widest:.1f}">{"".join(map(_written, pieces))}</div>')


def embedded(svg: bytes) -> str:
    """An address that holds the picture itself, so that the page is one file."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _mathml(latex: str) -> Element | None:
    element = deepcopy(mathematics.mathml(latex))
    if element is None:
        return None
    element.attrib.clear()
    for node in element.iter():
        # The converter leaves character references in the text, and its own writer unescapes everything.
        node.text = html.unescape(node.text) if node.text else None
        fences = [child for child in node if child.get("fence")]
        if fences and not any(inner.tag in _TALL for inner in node.iter()):
            # Browsers pad a stretchy bracket as if it were large.
            for fence in fences:
                fence.set("stretchy", "false")
    return element


def _written(element: Element) -> str:
    return tostring(element, encoding="unicode", short_empty_elements=False)


def _ems(element: Element) -> float:
    """Roughly how wide the element is set."""
    widths = [_ems(child) for child in element]
    if element.tag in _TALL:
        return max(widths, default=0) + 0.3
    if element.tag in ("msub", "msup", "msubsup"):
        return sum(widths[:1]) + 0.7 * max(widths[1:], default=0)
    own = {"mo": 0.95, "msqrt": 1, "mroot": 1}.get(element.tag, 0)
    letters = sum(0.85 if letter.isupper() else 0.6 for letter in element.text or "")
    return sum(widths) + max(own, letters)
