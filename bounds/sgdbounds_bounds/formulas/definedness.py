"""The conditions under which a formula is defined, where SymPy cancels them: sqrt(N - 10)^2 needs N >= 10."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import unfold
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import Scope

_NOT_NEGATIVE, _NOT_ZERO = ">=", "!="
_Need = tuple[sympy.Expr, str]


def _needs_of_power(base: sympy.Expr, exponent: sympy.Expr) -> Iterator[_Need]:
    base, exponent = unfold(base), unfold(exponent)
    if not exponent.is_integer and not base.is_nonnegative:
        factors = sympy.Mul.make_args(sympy.factor_terms(base))
        yield sympy.Mul(*(each for each in factors if not each.is_positive)), _NOT_NEGATIVE
    if exponent.is_negative and not base.is_nonzero:
        for factor in sympy.Mul.make_args(sympy.factor_terms(base)):
            root = factor.as_base_exp()[0]
            root = root.args[0] if isinstance(root, sympy.Abs) else root
            if not root.is_nonzero:
                yield -root if root.could_extract_minus_sign() else root, _NOT_ZERO


_AS_LOGARITHM = -sympy.S.Half  # this power is defined just where a logarithm is


class Definedness:
    """A record of the roots, logarithms and divisions in a formula as it is typed. Parse with `scope`."""

    def __init__(self, scope: Scope) -> None:
        self._needs: list[_Need] = []
        powers = {"sqrt": sympy.S.Half} | dict.fromkeys(("log", "ln", "log2", "log10"), _AS_LOGARITHM)
        functions = {name: self._noting(BUILT_IN[name], power) for name, power in powers.items()}
        self.scope = replace(scope, functions=functions | dict(scope.functions), on_power=self._note)

    def _note(self, base: sympy.Expr, exponent: sympy.Expr) -> None:
        self._needs += _needs_of_power(base, exponent)

    def _noting(self, function: Callable[..., sympy.Expr], power: sympy.Expr) -> Callable[..., sympy.Expr]:
        def call(x: sympy.Expr) -> sympy.Expr:
            self._note(x, power)
            return function(x)

        return call

    def cancelled(self, result: sympy.Basic) -> list[sympy.Rel]:
        """The conditions that the typed formula needs, and that evaluating the parsed one would not enforce."""
        powers = [power.args for power in result.atoms(sympy.Pow)]
        powers += [(logarithm.args[0], _AS_LOGARITHM) for logarithm in result.atoms(sympy.log)]
        kept = {need for power in powers for need in _needs_of_power(*power)}
        return [
            sympy.Le(0, part, evaluate=False)
            if need == _NOT_NEGATIVE
            else sympy.Lt(0, abs(part), evaluate=False)
            for part, need in dict.fromkeys(self._needs)
            if (part, need) not in kept and part.free_symbols
        ]


def refuse_cancelled(conditions: list[sympy.Rel], what: str, text: object) -> None:
    """Refuse a formula whose cancelled parts need conditions that its reader cannot keep."""
    if conditions:
        raise InputError(
            f"{what} {quote(text)} is defined only where {conditions[0]}, though the part that needs this "
            "cancels; write the formula without that part"
        )
