"""Certified decimals cut short for display. Only the standard library is imported."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def brief(value: str, digits: int = 3, *, up: bool = True) -> str:
    """A decimal string cut to a few digits, rounded up unless told otherwise."""
    rounding = ROUND_CEILING if up else ROUND_FLOOR
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    number = context.normalize(Decimal(value))
    if not number.is_finite():
        return value
    return f"{number:f}" if -4 <= number.adjusted() < 6 else f"{number:e}".replace("e+", "e")
