"""Taylor series with ball coefficients. They sum a smooth term over a block of any length."""

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, arb_series, ctx

from sgdbounds_bounds.arithmetic.enclosure import BALLS
from sgdbounds_bounds.arithmetic.program import Arithmetic, compute
from sgdbounds_bounds.claims.symbols import k

_ON_SERIES: dict[str, Callable[..., Any]] = {
    name: getattr(arb_series, name) for name in ("exp", "log", "sin", "cos", "atan", "erf", "sqrt")
} | {
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": lambda x: 2 * (1 + (-2 * x).exp()).inv() - 1,
    "ipow": lambda x, n: x**n if n >= 0 else x.inv() ** -n,
}


def _either(name: str) -> Callable[..., Any]:
    """Constants stay balls, which is quicker."""
    on_ball, on_series = BALLS.operations[name], _ON_SERIES[name]
    return lambda x, *rest: (on_ball if isinstance(x, arb) else on_series)(x, *rest)


_SERIES = Arithmetic(
    BALLS.constant, {**BALLS.operations, "pow": operator.pow} | {name: _either(name) for name in _ON_SERIES}
)


def _expand(term: sympy.Expr, values: Mapping[Any, arb], about: arb, order: int) -> arb_series:
    before, ctx.cap = ctx.cap, order + 1
    try:
        return compute(term, {**values, k: arb_series([about, 1])}, _SERIES) + arb_series([0])
    except ZeroDivisionError:
        return arb_series([arb.nan()] * (order + 1))
    finally:
        ctx.cap = before


def taylor_sum(term: sympy.Expr, values: Mapping[Any, arb], first: int, last: int, order: int) -> arb:
    """The sum of a term without kinks over k = first..last, from its Taylor polynomial of an even order."""
    centre, moments = arb(first + last) / 2, _moments(last - first + 1, order, ctx.prec)
    remainder = _expand(term, values, arb(centre, arb(last - first) / 2), order)[order]
    if not remainder.is_finite():
        return remainder
    even = _expand(term, values, centre, order - 2).coeffs()[::2]
    return sum(map(operator.mul, even, moments), remainder * moments[-1])


@lru_cache(maxsize=4096)
def _moments(length: int, order: int, bits: int) -> list[arb]:
    """The sums of (k - centre)^power over a block, for the even powers. The odd ones cancel."""
    return [2 * (arb(length + 1) / 2).bernoulli_poly(j + 1) / (j + 1) for j in range(0, order + 1, 2)]
