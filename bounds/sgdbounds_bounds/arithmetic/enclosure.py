"""Ball arithmetic: every result encloses the true value. An undefined value is NaN."""

import operator
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sympy
from flint import arb, ctx, fmpq

from sgdbounds_bounds.arithmetic.program import FUNCTIONS, Arithmetic, compute

# Arb's precision is one global for all threads.
_LOCK = threading.RLock()


@contextmanager
def precision(bits: int = 128) -> Iterator[None]:
    """Work at this many bits. All use of Arb goes inside such a block."""
    with _LOCK, ctx.workprec(bits):
        yield


def _constant(number: sympy.Expr) -> arb:
    if number.is_Rational:
        return arb(fmpq(int(number.p), int(number.q)))
    if number is sympy.pi:
        return arb.pi()
    if number is sympy.E:
        return arb.const_e()
    return {sympy.oo: arb.pos_inf, -sympy.oo: arb.neg_inf}.get(number, arb.nan)()


def _power(x: arb, y: arb | int) -> arb:
    """Arb's own power is NaN for every inexact ball that holds 0."""
    if y > 0 and x.contains(0) and (arb(y).is_integer() or x >= 0):
        return arb(0, (x.abs_upper() ** y).abs_upper())
    return x**y


BALLS = Arithmetic(
    _constant,
    {name: getattr(arb, name) for name in FUNCTIONS - {"Abs", "sign", "ceiling"}}
    | {"Abs": abs, "sign": arb.sgn, "ceiling": arb.ceil, "sqrt": arb.sqrt, "Min": arb.min, "Max": arb.max}
    | {"add": operator.add, "mul": operator.mul, "pow": _power, "ipow": _power},
)


def enclose(expression: sympy.Expr, values: Mapping[Any, arb] | None = None) -> arb:
    """A ball around the expression's value, at the current precision."""
    return compute(expression, values or {}, BALLS)
