"""Names and numbers as users type them."""

from numbers import Rational
from typing import Literal

import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import parse, plain_name

Range = Literal["positive", "nonnegative", "count", "probability"]
_RULES: dict[Range, str] = {
    "positive": "above 0",
    "nonnegative": "0 or more",
    "count": "a whole number, 1 or more",
    "probability": "strictly between 0 and 1, such as 0.95",
}


def canonical(name: str) -> str:
    """The name that a typed one stands for: 'λ' and 'lambda_' are 'lambda'."""
    return plain_name(name.strip()).removesuffix("_")


def number(name: str, value: object, within: Range | None = None) -> sympy.Expr:
    """An exact number from a Python number, or from text such as '1e-3' or 'ln(10)'."""
    if isinstance(value, str):
        result = parse(value, what=name)
    elif isinstance(value, sympy.Expr) and value.is_number and value.is_real and not value.has(sympy.Float):
        result = value
    elif isinstance(value, Rational) and not isinstance(value, bool):
        result = sympy.Rational(int(value.numerator), int(value.denominator))
    else:
        try:
            result = rational(value)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if within is not None and not _lies_in(result, within):
        raise InputError(f"{name} is {quote(value)}, but must be {_RULES[within]}")
    return result


def _lies_in(value: sympy.Expr, within: Range) -> bool:
    if within == "nonnegative":
        return bool(value.is_nonnegative)
    whole = within != "count" or value.is_Integer
    return bool(value.is_positive and whole and (within != "probability" or (1 - value).is_positive))
