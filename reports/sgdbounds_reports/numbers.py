"""Numbers as people read them, in reports and on the terminal. What is certified rounds to its safe side."""

import math
from decimal import Decimal, InvalidOperation

from sgdbounds_bounds.arithmetic.display import brief

MISSING = "–"

_FULL_DIGITS = 18
# A bound stays true when these constants are understated, and when any other is overstated.
_LOWER_BOUNDS = frozenset({"sigma_R", "r"})


def is_decimal(text: str) -> bool:
    try:
        return Decimal(text).is_finite()
    except InvalidOperation:
        return False


def bound(value: str | None, digits: int = 3, *, up: bool = True) -> str:
    """A certified value, rounded up. Text that is no decimal, such as 'inf' or '1/3', is kept."""
    if value is None:
        return MISSING
    return brief(value, digits, up=up) if is_decimal(value) else value


def count(value: str | int | None, *, up: bool = True, digits: int = _FULL_DIGITS) -> str:
    """A whole number: in full up to so many digits, and otherwise to three, rounded up."""
    if value is None:
        return MISSING
    text = str(value)
    if text.isdecimal() and len(text) <= digits:
        return f"{int(text):,}"
    return bound(text, up=up)


def is_rounded(value: str | None, digits: int = _FULL_DIGITS) -> bool:
    """Whether `count` shortens it. A bound need not fall with N, so a shortened count is no guarantee."""
    return "e" in count(value, digits=digits)


def constant(name: str, value: str) -> str:
    """A constant to five digits, rounded to the side on which every bound stays true."""
    return bound(value, 5, up=name not in _LOWER_BOUNDS)


def exact(value: str) -> str:
    """A decimal with all its digits but the trailing zeros."""
    return bound(value, len(value))


def measured(value: float | None, digits: int = 3) -> str:
    """A simulated figure, rounded to the nearest."""
    if value is None or not math.isfinite(value):
        return MISSING
    return brief(f"{value:.{digits - 1}e}", digits)


def upper_limit(value: float | None) -> str:
    """A confidence limit, rounded up."""
    return MISSING if value is None else bound(repr(value))


def slope(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.2f}"


def interval(ends: tuple[float, float] | None) -> str:
    """An interval of slopes, rounded outwards."""
    if ends is None or not all(map(math.isfinite, ends)):
        return MISSING
    low, high = (Decimal(repr(end)) * 100 for end in ends)
    return f"[{slope(math.floor(low) / 100)}, {slope(math.ceil(high) / 100)}]"
