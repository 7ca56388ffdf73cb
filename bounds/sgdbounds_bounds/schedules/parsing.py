"""Steps and biases as users type them."""

import sympy

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.claims.symbols import N, auto, k
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import Scope, parse

_NAMES = {"k": k, "t": k, "N": N}


def parse_step(value: object) -> sympy.Expr:
    """A step: a number, or a formula in k (or t), N and auto."""
    step = parse(str(value), Scope(_NAMES | {"auto": auto}), "step")
    with precision():
        if not step.free_symbols and not enclose(step) > 0:
            raise InputError(f"step {quote(value)} is not positive; give a step above 0")
    return step


def parse_bias(value: object, what: str = "bias") -> sympy.Expr:
    """A size that may be 0, such as a bias: a number, or a formula in k (or t) and N."""
    bias = parse(str(value), Scope(_NAMES), what)
    with precision():
        if not bias.free_symbols and enclose(bias) < 0:
            raise InputError(f"{what} {quote(value)} is negative; give its size, which is at least 0")
    return bias
