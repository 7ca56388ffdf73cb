"""Numbers as people read them: in messages, formulas, reports and the terminal.

What is certified arrives as a decimal string and is rounded to its safe side. Only the standard library is
imported, so that a report can be drawn without SymPy.
"""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, InvalidOperation

MISSING = "–"

FULL_DIGITS = 18


def brief(value: str, digits: int = 3, *, up: bool = True) -> str:
    """A decimal string cut to a few digits, rounded up unless told otherwise."""
    rounding = ROUND_CEILING if up else ROUND_FLOOR
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    number = context.normalize(Decimal(value))
    if not number.is_finite():
        return value
    return f"{number:f}" if -4 <= number.adjusted() < 6 else f"{number:e}".replace("e+", "e")


def nearest(value: float | Decimal, digits: int = 3) -> str:
    return brief(f"{value:.{digits - 1}e}", digits)


def terminating(numerator: int, denominator: int) -> str | None:
    """A fraction as a decimal with all its digits, or None if they do not end within 2,000 places."""
    places = min(denominator.bit_length(), 2000)
    if 10**places % denominator:
        return None
    digits = f"{numerator * 10**places // denominator}e-{places}"
    number = Context(prec=len(digits)).normalize(Decimal(digits))
    return f"{number:f}" if -5 < number.adjusted() < 7 else f"{number:e}".replace("e+", "e")


def mantissa_and_power(number: str) -> tuple[str, str | None]:
    """('1.3', '-6') for '1.3e-6', and no power for any other text."""
    parts = re.fullmatch(r"(-?[0-9.]+)e(-?[0-9]+)", number)
    return (parts[1], parts[2]) if parts else (number, None)


def number_latex(number: str) -> str:
    mantissa, power = mantissa_and_power(number)
    return mantissa if power is None else rf"{mantissa} \times 10^{{{power}}}"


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


def count(value: str | int | None, *, up: bool = True, digits: int = FULL_DIGITS) -> str:
    """A whole number: in full up to so many digits, and otherwise to three, rounded up."""
    if value is None:
        return MISSING
    text = str(value)
    if text.isdecimal() and len(text) <= digits:
        return f"{int(text):,}"
    return bound(text, up=up)


def is_rounded(value: str | int | None, digits: int = FULL_DIGITS) -> bool:
    """Whether `count` shortens it. A bound need not fall with N, so a shortened count is no guarantee."""
    return "e" in count(value, digits=digits)


def exact(value: str) -> str:
    """A decimal with all its digits but the trailing zeros."""
    return bound(value, len(value))


def measured(value: float | None, digits: int = 3) -> str:
    """A simulated figure, rounded to the nearest."""
    return MISSING if value is None or not math.isfinite(value) else nearest(value, digits)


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
