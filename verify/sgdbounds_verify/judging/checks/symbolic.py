"""Identities and derivations, settled for all values at once."""

from dataclasses import dataclass, field

import sympy
from sympy.core.assumptions import check_assumptions

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.formulas.expressions import Named
from sgdbounds_verify.judging.checks.exact import BITS, BallValuation
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.judging.values import Values, key_of
from sgdbounds_verify.results import Verdict

_PROBES = (sympy.Rational(1, 7), sympy.Rational(2, 3), sympy.Integer(5))


def substituted(expression: sympy.Basic, values: Values) -> sympy.Basic:
    """The expression with the supplied formulas put in, and the other abbreviations written out."""
    key = key_of(expression, values)
    if key is not None:
        return sympy.sympify(values[key], strict=True)
    if isinstance(expression, Named):
        return substituted(expression.definition, values)
    if not expression.args:
        return expression
    return expression.func(*(substituted(argument, values) for argument in expression.args))


def letters(names: str) -> dict[str, sympy.Symbol]:
    """Abbreviations that stay letters, so that a result holds whatever their values are."""
    return {name: sympy.Symbol(name, positive=True) for name in names.split()}


@dataclass(frozen=True, eq=False)
class SymbolicCheck:
    """A check by computer algebra. `values` are formulas, from other claims or from a generic instance.

    An identity must simplify to 0, and an inequality to a difference whose sign follows from its symbols'
    assumptions; so a hypothesis such as x <= y is supplied as y = x + slack, with a non-negative symbol. The
    case's conditions are never assumed. `general` is false where the formulas cover only part of the claim's
    range, such as one dimension, and the verdict is then at best `consistent`.
    """

    values: Values = field(default_factory=dict)
    general: bool = True

    def judge(self, assertion: Assertion) -> Judgement:
        statement = assertion.statement
        left, right = (substituted(side, self.values).doit() for side in statement.args)
        if _follows(statement.func, left, right):
            verdict = Verdict.PROVED if self.general else Verdict.CONSISTENT
            return Judgement(verdict, "the sides' difference simplifies as claimed", "symbolic")
        derived = statement.func(left, right, evaluate=False)
        conditions = [substituted(each.relation, self.values).doit() for each in assertion.case.conditions]
        witness = _counterexample(derived, conditions)
        if witness is not None:
            return Judgement(Verdict.REFUTED, "it fails at an exact point", "symbolic", witness=witness)
        return Judgement(Verdict.INCONCLUSIVE, "the sides' difference does not simplify", "symbolic")


def _follows(relation: type, left: sympy.Expr, right: sympy.Expr) -> bool:
    differences = (rewrite(left - right) for rewrite in (sympy.expand, sympy.factor, sympy.simplify))
    if relation is sympy.Eq:
        return any(difference == 0 for difference in differences)
    return any(relation(difference, 0) is sympy.true for difference in differences)


def _counterexample(statement: sympy.Rel, conditions: list[sympy.Basic]) -> dict[str, str] | None:
    """One of a few exact points, if the conditions hold there and the statement is certified false."""
    leaves = program(*statement.args).leaves
    if not all(leaf.is_Symbol for leaf in leaves):
        return None
    symbols = sorted(set(leaves).union(*(each.free_symbols for each in conditions)), key=str)
    for probe in _PROBES:
        values = {
            symbol: sympy.Integer(index + 2) if symbol.is_integer else probe * (index + 2) / (index + 3)
            for index, symbol in enumerate(symbols)
        }
        allowed = all(check_assumptions(value, symbol) for symbol, value in values.items())
        if allowed and all(each.xreplace(values) is sympy.true for each in conditions):
            with precision(BITS):
                if BallValuation(values).order(statement) is False:
                    return {str(symbol): str(value) for symbol, value in values.items()}
    return None
