"""The functions that a formula may call, built so that SymPy never starts an endless simplification."""

from collections.abc import Callable
from functools import lru_cache
from math import gcd

import sympy

from sgdbounds_bounds.arithmetic.decimals import MAX_EXPONENT
from sgdbounds_bounds.arithmetic.enclosure import BALLS, enclose, precision
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Named, VectorMax, VectorNorm, VectorSum, is_vector, named

MAX_POWER_BITS = 10**6
"""The most bits that the numbers in a power may grow to, were SymPy to multiply it out."""

MAX_BITS = 14_000
"""The most bits in an exact numerator or denominator. Python prints no integer much longer."""

MAX_NESTED_CALLS = 8
"""The time that SymPy takes over the sign of nested functions doubles with each."""

_MAX_ROOT_BITS = 256


def checked(value: sympy.Expr) -> sympy.Expr:
    """The value, unless it is undefined, not real or past a limit of size."""
    if value.has(sympy.zoo, sympy.nan, sympy.I):
        raise InputError("it divides by zero or is not a real number")
    if not value.free_symbols and not program(value).leaves and value is not sympy.oo:
        with precision():
            ball = enclose(value)
            if ball.is_nan():
                raise InputError("it is not a real number")
            if not abs(ball) < 10 ** (MAX_EXPONENT + 1):
                raise InputError(f"a number in it is past the limit of 1e{MAX_EXPONENT}")
    _refuse_long(_bits(value))
    if _nesting(value) > MAX_NESTED_CALLS:
        raise InputError(f"its functions are nested deeper than the limit of {MAX_NESTED_CALLS}")
    return value


def _refuse_long(bits: int) -> None:
    if bits > MAX_BITS:
        raise InputError("an exact number in it is past the limit of 4200 digits; round its parts")


@lru_cache(maxsize=4096)
def _bits(node: sympy.Basic) -> int:
    if node.is_Rational:
        return int(max(abs(node.p), node.q)).bit_length()
    return max(map(_bits, node.args), default=1)


@lru_cache(maxsize=4096)
def _nesting(node: sympy.Basic) -> int:
    return 0 if isinstance(node, Named) else node.is_Function + max(map(_nesting, node.args), default=0)


def multiply(*factors: sympy.Expr) -> sympy.Expr:
    """The product, with its numbers kept within the limit as they are multiplied."""
    coefficient = sympy.S.One
    for factor in factors:
        coefficient *= factor.as_coeff_Mul()[0]
        _refuse_long(_bits(coefficient))
    return sympy.Mul(*factors)


def _growth(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Rational:
    return max((abs(number) for number in exponent.atoms(sympy.Rational)), default=1) * _bits(base)


def _refuse_growth(base: sympy.Expr, exponent: sympy.Expr) -> None:
    if _growth(base, exponent) > MAX_POWER_BITS:
        raise InputError("an exponent in it is too large; scale the problem or use a smaller power")


def _is_hard_to_factor(number: sympy.Rational) -> bool:
    whole = int(number.p * number.q)
    return (whole // gcd(whole, 10 ** whole.bit_length())).bit_length() > _MAX_ROOT_BITS


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """A number that SymPy would take long to raise or to factor is kept whole, as an abbreviation."""
    if base is sympy.E:
        return _exp(exponent)
    factor, rest = base.as_coeff_Mul()
    long = exponent.is_Rational and _growth(factor, exponent) > MAX_BITS
    if not (long and rest == 1 and factor > 0):
        _refuse_growth(base, exponent)
    if exponent.is_Rational and factor.is_Rational and abs(factor) not in (0, 1):
        _refuse_long(_bits(factor))
        if long or exponent.q > 1000 or (exponent.q > 1 and _is_hard_to_factor(factor)):
            size = abs(factor)
            base = sympy.sign(factor) * named(f"({size})", size, rf"\left({sympy.latex(size)}\right)") * rest
    return base**exponent


def _whole(function: Callable[[sympy.Expr], sympy.Expr], rounding: str) -> Callable[[sympy.Expr], sympy.Expr]:
    """Floor or ceiling. SymPy gives up on a number of more than a hundred digits, so Arb goes first."""

    def apply(x: sympy.Expr) -> sympy.Expr:
        if x.is_number and not x.is_Rational:
            with precision(MAX_BITS):
                if (whole := BALLS.operations[rounding](enclose(x)).unique_fmpz()) is not None:
                    return sympy.Integer(int(whole))
        return function(x)

    return apply


def _exp(x: sympy.Expr) -> sympy.Expr:
    for logarithm in x.atoms(sympy.log):  # SymPy turns exp(a*log(b)) into b^a.
        _refuse_growth(logarithm, x)
    return sympy.exp(x)


def _of_vector(name: str, x: sympy.Expr) -> sympy.Expr:
    if not is_vector(x):
        raise InputError(f"{name}(...) of one argument needs a vector")
    return x


def _max(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    return sympy.Max(first, *rest, evaluate=False) if rest else VectorMax(_of_vector("max", first))


def _min(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    return sympy.Min(first, *rest, evaluate=False) if rest else -VectorMax(-_of_vector("min", first))


def _norm(x: sympy.Expr, order: sympy.Expr = sympy.S.One * 2) -> sympy.Expr:
    if not is_vector(x):
        return sympy.Abs(x)
    if order not in (1, 2):
        raise InputError("norm(x, p) takes p = 1 or 2; for the largest element write max(abs(x))")
    return VectorNorm(x) if order == 2 else VectorSum(sympy.Abs(x))


def _dot(x: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
    if not (is_vector(x) and is_vector(y)):
        raise InputError("dot(...) needs two vectors")
    return VectorSum(x * y)


def _unary(function: Callable[[sympy.Expr], sympy.Expr]) -> Callable[[sympy.Expr], sympy.Expr]:
    return lambda x: function(x)


_AS_IN_SYMPY = ("sin", "cos", "tanh", "sinh", "cosh", "atan", "erf", "sign", "log")
BUILT_IN: dict[str, Callable[..., sympy.Expr]] = {
    **{name: _unary(getattr(sympy, name)) for name in _AS_IN_SYMPY},
    "sqrt": lambda x: power(x, sympy.S.Half),
    "exp": _exp,
    "ln": _unary(sympy.log),
    "log2": lambda x: sympy.log(x) / sympy.log(2),
    "log10": lambda x: sympy.log(x) / sympy.log(10),
    "abs": _unary(sympy.Abs),
    "floor": _whole(sympy.floor, "floor"),
    "ceil": _whole(sympy.ceiling, "ceiling"),
    "min": _min,
    "max": _max,
    "sum": lambda x: VectorSum(_of_vector("sum", x)),
    "dot": _dot,
    "norm": _norm,
}
