"""Closed forms, compared in ball arithmetic. A violation found here is exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.decimals import rational, round_up
from sgdbounds_bounds.arithmetic.enclosure import BALLS, precision
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.formulas.expressions import Expectation, Probability
from sgdbounds_verify.judging.judgement import OUTSIDE, Assertion, Judgement
from sgdbounds_verify.judging.statistics import finite
from sgdbounds_verify.judging.values import COMPARISONS, Values, key_of, opened
from sgdbounds_verify.results import Verdict

BITS = 256
TIE = 1e-60
"""Sides that agree to this relative width count as equal, since balls cannot confirm an equality."""

ClosedForm = Callable[[sympy.Expr, "BallValuation"], sympy.Expr | arb]


@dataclass(frozen=True)
class BallValuation:
    """An evaluator of expressions as balls. A value is a number, a ball, or a formula in the other values."""

    values: Values
    closed_form: ClosedForm | None = None

    def __call__(self, expression: sympy.Expr) -> arb:
        return program(opened(expression, self.values))(self._leaf, BALLS)[0]

    def order(self, relation: sympy.Rel) -> bool | None:
        """Whether the relation holds, or None where the balls cannot tell."""
        left, right = self(relation.lhs), self(relation.rhs)
        if abs(left - right) <= TIE * abs(right) or (left - right).is_zero():
            return relation.rel_op.endswith("=")
        if not (left < right or left > right):
            # A probability known to lie in [0, p] still settles a bound of p or more.
            return True if relation.rel_op == "<=" and left <= right else None
        return relation.rel_op != "==" and bool(COMPARISONS[relation.rel_op](left, right))

    def _leaf(self, node: sympy.Expr) -> arb:
        key = key_of(node, self.values)
        if key is not None:
            value = self.values[key]
        elif self.closed_form is not None and isinstance(node, Expectation | Probability):
            value = self.closed_form(node, self)
        else:
            raise LookupError(f"the experiment supplies no value for {node}")
        if isinstance(value, arb):
            return value
        return self(value if isinstance(value, sympy.Expr) else rational(value))


@dataclass(frozen=True, eq=False)
class ExactCheck:
    """A check in ball arithmetic, at each of the `points`, which give values by name.

    `closed_form(node, point)` gives an E[...] or P[...] of the statement, as a formula or a ball that holds
    it; `point(expression)` values whatever the node contains, such as its threshold.
    """

    points: Sequence[Values]
    closed_form: ClosedForm | None = None

    def judge(self, assertion: Assertion) -> Judgement:
        with precision(BITS):
            points = [BallValuation(values, self.closed_form) for values in self.points]
            conditions = [condition.relation for condition in assertion.case.conditions]
            admitted = [point for point in points if all(point.order(each) for each in conditions)]
            return _compare(assertion.statement, admitted) if admitted else OUTSIDE


def _compare(statement: sympy.Rel, points: list[BallValuation]) -> Judgement:
    identity = isinstance(statement, sympy.Eq)
    small, large = (statement.lhs, statement.rhs) if identity else (statement.lts, statement.gts)
    orders = [point.order(statement) for point in points]
    sides = [(point(small), point(large)) for point in points]
    ratios = [finite(float(left / right)) if right > 0 else None for left, right in sides]
    if False in orders:
        verdict, reason = Verdict.REFUTED, "the sides are certified in the wrong order"
    elif None in orders:
        verdict, reason = Verdict.INCONCLUSIVE, "the enclosures of the sides overlap"
    else:
        verdict, reason = Verdict.CONSISTENT, f"it is certified at each point checked, {len(points)} in all"
    index = max(
        range(len(points)), key=lambda i: (orders[i] is False, not orders[i], (orders[i] and ratios[i]) or 0)
    )
    left, right = sides[index]
    witness = {str(name): str(value) for name, value in points[index].values.items()}
    witness |= {"left side": left.str(10, radius=False), "right side": right.str(10, radius=False)}
    return Judgement(
        verdict,
        reason,
        "a closed form, in ball arithmetic",
        None if identity else ratios[index],
        observed=finite(float(left)),
        bound=round_up(right),
        witness=witness if verdict is Verdict.REFUTED else None,
    )
