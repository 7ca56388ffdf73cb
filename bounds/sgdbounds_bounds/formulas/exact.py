"""Exact arithmetic, to settle the comparisons that no ball can: 21/sqrt(900) equals 0.7."""

import operator
from collections.abc import Callable

import sympy
from flint import ctx

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.program import FUNCTIONS, Arithmetic
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.functions import power


class InexactError(ArithmeticError):
    """The exact value is out of reach."""


def _power(base: sympy.Expr, exponent: sympy.Expr | int) -> sympy.Expr:
    exponent = sympy.S(exponent)
    if (sign(base) < 0 and not exponent.is_Integer) or (sign(base) == 0 and sign(exponent) < 0):
        return sympy.nan
    try:
        return power(base, exponent)
    except InputError as error:
        raise InexactError from error


def _floor(number: sympy.Expr) -> sympy.Expr:
    if number.is_Rational:
        return sympy.floor(number)
    with precision(4 * ctx.prec):
        ball = enclose(number)
        if not ball.rad() < 0.25:
            raise InexactError
        nearest = int((ball.mid() + 0.5).floor().mid().unique_fmpz())
    return sympy.Integer(nearest - (sign(number - nearest) < 0))


def _real(operation: Callable[..., sympy.Expr]) -> Callable[..., sympy.Expr]:
    """What is undefined stays so. SymPy would go on through complex numbers and infinities."""
    return lambda *numbers: sympy.nan if sympy.nan in numbers else operation(*numbers)


# SymPy settles these by floats, and takes ceil(tanh(-127)) for -1.
_BY_SIGN: dict[str, Callable[..., sympy.Expr]] = {
    "sign": lambda a: sympy.Integer(sign(a)),
    "Abs": lambda a: sign(a) * a,
    "Min": lambda a, b: a if sign(a - b) < 0 else b,
    "Max": lambda a, b: b if sign(a - b) < 0 else a,
    "floor": _floor,
    "ceiling": lambda a: -_floor(-a),
    "log": lambda a: sympy.log(a) if sign(a) > 0 else sympy.nan,
    "sqrt": lambda a: _power(a, sympy.S.Half),
    "pow": _power,
    "ipow": _power,
}
_PLAIN = {name: getattr(sympy, name) for name in FUNCTIONS} | {"add": operator.add, "mul": operator.mul}
EXACT = Arithmetic(lambda number: number, {name: _real(each) for name, each in (_PLAIN | _BY_SIGN).items()})


def is_defined(number: sympy.Expr) -> bool:
    return not number.has(sympy.nan)


def sign(number: sympy.Expr) -> int:
    """-1, 0 or 1, for a defined number."""
    if number.is_Rational:
        return int(sympy.sign(number.p))
    with precision(4 * ctx.prec):
        ball = enclose(number)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
    if sympy.expand_log(number).expand(multinomial=False) == 0:
        return 0
    raise InexactError
