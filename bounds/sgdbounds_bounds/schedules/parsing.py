"""Steps and biases as users type them."""

from collections.abc import Mapping
from functools import lru_cache
from types import FunctionType

import sympy

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.claims.symbols import N, auto, k
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.definedness import Definedness, refuse_cancelled
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.formulas.grammar import Scope, parse
from sgdbounds_bounds.schedules.kinks import rebuilt

_NAMES = {"k": k, "t": k, "N": N}
_PI = named("pi", sympy.pi, r"\pi")  # SymPy would turn cos(pi*k) itself back into (-1)^k


def _parse(value: object, names: Mapping[str, sympy.Expr], what: str) -> sympy.Expr:
    if isinstance(value, FunctionType):
        raise InputError("a Python function cannot be certified; give a formula in k, such as '0.5/k^0.6'")
    return _parsed(str(value), tuple(names.items()), what)


@lru_cache(maxsize=256)
def _parsed(text: str, names: tuple[tuple[str, sympy.Expr], ...], what: str) -> sympy.Expr:
    as_typed = Definedness(Scope(dict(names)))
    formula = parse(text, as_typed.scope, what)
    refuse_cancelled(as_typed.cancelled(formula), what, text)
    # Sums and extremes are bounded between the whole numbers too, where (-1)^k has no value but a cosine has.
    alternating = [each for each in formula.atoms(sympy.Pow) if each.base.is_negative and each.exp.is_integer]
    return rebuilt(
        formula, {each: (-each.base) ** each.exp * sympy.cos(_PI * each.exp) for each in alternating}
    )


def parse_step(value: object, constants: Mapping[str, sympy.Expr] | None = None) -> sympy.Expr:
    """A step: a number, or a formula in k (or t), N, auto and these constants."""
    step = _parse(value, {**(constants or {}), **_NAMES, "auto": auto}, "step")
    with precision():
        if not step.free_symbols and not enclose(step) > 0:
            raise InputError(f"step {quote(value)} is not positive; give a step above 0")
    return step


def parse_bias(value: object, what: str = "bias") -> sympy.Expr:
    """A size that may be 0, such as a bias: a number, or a formula in k (or t) and N."""
    bias = _parse(value, _NAMES, what)
    with precision():
        if not bias.free_symbols and enclose(bias) < 0:
            raise InputError(f"{what} {quote(value)} is negative; give its size, which is at least 0")
    return bias
