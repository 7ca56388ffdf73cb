"""Decimals in and out: read exactly, and written rounded to the safe side."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, InvalidOperation

import sympy
from flint import arb

from sgdbounds_bounds.errors import InputError, quote

MAX_EXPONENT = 2000
"""Typed numbers lie between 1e-2000 and 1e2000 in size, and have at most as many digits."""

_TINY_EXPONENT = -(10**6)


def rational(value: object) -> sympy.Rational:
    """The decimal that the value prints as: the float 0.1 is 1/10."""
    try:
        number = Decimal(str(value))
    except (InvalidOperation, ValueError):
        raise InputError(f"{quote(value)} is not a number") from None
    if not number.is_finite():
        raise InputError(f"{quote(value)} is not a finite number")
    if abs(number.adjusted()) > MAX_EXPONENT or len(number.as_tuple().digits) > MAX_EXPONENT:
        raise InputError(f"{quote(value)} is past the limit of 1e±{MAX_EXPONENT} or {MAX_EXPONENT} digits")
    return sympy.Rational(*number.as_integer_ratio())


def round_up(value: arb | sympy.Rational, digits: int = 12) -> str:
    """A decimal of `digits` digits that is at least the value, such as '1.25000000000e400'."""
    return _rounded(value, digits, ROUND_CEILING)


def round_down(value: arb | sympy.Rational, digits: int = 12) -> str:
    """A decimal of `digits` digits that is at most the value."""
    return _rounded(value, digits, ROUND_FLOOR)


def _rounded(value: arb | sympy.Rational, digits: int, rounding: str) -> str:
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    up = rounding == ROUND_CEILING
    if isinstance(value, sympy.Rational):
        number = context.divide(Decimal(int(value.p)), Decimal(int(value.q)))
    else:
        if not value.is_finite():
            return "inf" if up else "-inf"
        middle, radius, exponent = (int(part) for part in value.mid_rad_10exp(digits + 10))
        end = middle + radius if up else middle - radius
        if exponent < _TINY_EXPONENT:
            # Decimal has no room for a probability such as exp(-1e30).
            if (end > 0) != up:
                return "0"
            exponent = _TINY_EXPONENT
        if exponent > MAX_EMAX // 2:
            return "inf" if up else "-inf"
        number = context.scaleb(context.create_decimal(end), exponent)
    if number.is_zero():
        return "0"
    if -5 <= number.adjusted() < digits:
        return f"{number:.{digits - 1 - number.adjusted()}f}"
    return f"{number:.{digits - 1}e}".replace("e+", "e")
