"""The scalar parameters of a step: their domain, exact numbers in them, and the signs of those."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import comb, prod

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from sgdbounds_verify.inequalities.algebra import nodes
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, NONZERO, ZERO, SignCondition
from sgdbounds_verify.inequalities.algebra.polynomials import to_rational
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.algebra.reparametrisation import Reparametrisation, reparametrised
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.functions.ratios import Number, Quotient, factors, length, ratio
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.proof.goals import leaning
from sgdbounds_verify.inequalities.proof.prover import Prover
from sgdbounds_verify.inequalities.proof.witness import Values, holds

_MAX_POWER = 200
_MAX_MONOMIALS = 20_000
_MAX_QUANTITIES = 12
_HALF = sympy.S.Half


class Revised(Exception):
    """The parameters have gained a condition or a quantity, so a model in the old ones must be built again."""

    def __init__(self, parameters: "Parameters") -> None:
        self.parameters = parameters


class Parameters:
    """Numbers are ratios of polynomials in the `generators`: the free parameters, and quantities such as exp(a).

    An equation removes a parameter where it can. So does a root: given sqrt(mu/L), mu is sqrt(mu/L)^2*L.
    """

    def __init__(
        self, ranges: Mapping[sympy.Symbol, Extent], conditions: Sequence[SignCondition], budget: Budget
    ) -> None:
        self.ranges, self.conditions, self.budget = dict(ranges), list(conditions), budget
        self.solved: dict[sympy.Expr, sympy.Expr] = {}
        self.roots: dict[sympy.Symbol, sympy.Expr] = {}  # the parameters that stand for square roots
        self.quantities: list[sympy.Expr] = []
        self.assumed: list[SignCondition] = []  # every condition as it was given, before any was solved
        self._proofs: dict[SignCondition, bool] = {}

    def given(self, *conditions: SignCondition) -> "Parameters":
        """The part of the domain that meets these conditions too."""
        part = Parameters(self.ranges, self.conditions, self.budget)
        part.solved, part.roots, part.assumed = self.solved, self.roots, [*self.assumed, *conditions]
        part._proofs = {c: True for c, proved in self._proofs.items() if proved}
        try:
            part.conditions += [c.at(self.solved) for c in conditions if c.signs != ZERO]
            for equation in (c for c in conditions if c.signs == ZERO):
                part._add_equation(equation.at(part.solved).expression)
        except Intractable:
            part.conditions = [SignCondition(sympy.S.One, ZERO)]
        return part

    def assume(self, *conditions: SignCondition) -> None:
        """Raises `Revised` unless the conditions are known to hold."""
        if new := [c for c in conditions if c not in self.assumed and not self.proves(c)]:
            raise Revised(self.given(*new))

    def spare(self, name: str) -> Number:
        """A further parameter, which may be any positive number."""
        if (x := sympy.Symbol(name)) not in self.ranges and x not in self.solved:
            wider = self.given()
            wider.ranges[x] = Extent(sympy.S.Zero)
            raise Revised(wider)
        return self.number(x)

    def at(self, values: Values) -> "Parameters":
        point = self.given()
        point._put(values)
        return point

    def _add_equation(self, expression: sympy.Expr) -> None:
        top = sympy.fraction(sympy.together(expression))[0]
        for x in nodes.variables(top):
            rest = top.xreplace({x: sympy.S.Zero}) if top.is_polynomial(x) else None
            if rest is None or x in nodes.variables(slope := sympy.diff(top, x)):
                continue
            if self.ranges[x].integer and not (rest / slope).is_Integer:
                continue
            if slope.is_Rational or self.given().proves(SignCondition(slope, NONZERO)):
                return self._put({x: -rest / slope})
        return self.conditions.append(SignCondition(expression, ZERO))

    def _put(self, values: Values) -> None:
        self.conditions = [c.at(values) for c in self.conditions]
        self.conditions += [c for x, value in values.items() for c in self.ranges.pop(x).conditions(value)]
        self.solved = {x: nodes.substitute(value, values) for x, value in self.solved.items()} | values

    @cached_property
    def chart(self) -> Reparametrisation:
        return reparametrised(self.ranges, self.conditions, self.budget, goal=sympy.Tuple(*self.quantities))

    @cached_property
    def generators(self) -> list[sympy.Expr]:
        return [*sorted(self.ranges, key=str), *self.quantities]

    @cached_property
    def ring(self) -> fmpq_mpoly_ctx:
        return fmpq_mpoly_ctx.get(("p", len(self.generators)), "lex")

    def number(self, expression: sympy.Expr) -> Number:
        """Raises `Revised` at a quantity that is new."""
        return self._number(nodes.substitute(expression, self.solved))

    def _number(self, e: sympy.Expr) -> Number:
        if e.is_Rational:
            return fmpq(e.p, e.q)
        if e.is_Add or e.is_Mul:
            return (sum if e.is_Add else prod)(map(self._number, e.args))
        if e in self.generators:
            return ratio(self.ring.gen(self.generators.index(e)))
        if e.is_Pow and e.exp.is_Rational and e.exp.q <= 2 and e.exp != _HALF and abs(e.exp) <= _MAX_POWER:
            base = self._number(e.base if e.exp.is_Integer else sympy.sqrt(e.base))
            if comb(max(length(base) - 2, 0) + abs(e.exp.p), abs(e.exp.p)) <= _MAX_MONOMIALS:
                return base**e.exp.p
        if e.is_Pow and e.exp == _HALF and nodes.variables(e) and (root := self._root(e.base)) is not None:
            return root
        if isinstance(e, nodes.Abs | nodes.Max):
            first, *others = e.args if isinstance(e, nodes.Max) else (e.args[0], -e.args[0])
            if sign := self.direction(self._number(first) - self._number(others[0])):
                return self._number(nodes.Max(first if sign > 0 else others[0], *others[1:]))
        if len(self.quantities) == _MAX_QUANTITIES:
            raise Intractable(f"more than {_MAX_QUANTITIES} numbers are not ratios of polynomials")
        revised = self.given()
        revised.quantities = [*self.quantities, e]
        raise Revised(revised)

    @property
    def kink(self) -> sympy.Expr | None:
        """A number whose sign decides an absolute value or a maximum among the quantities."""
        pieces = (x.args for x in self.quantities if isinstance(x, nodes.Abs | nodes.Max))
        return next((self.expression(self._number(a - sum(rest[:1]))) for a, *rest in pieces), None)

    def _root(self, square: sympy.Expr) -> Number | None:
        constant, powers = factors(self._number(square))
        if constant > 0 and all(power % 2 == 0 for _, power in powers):
            root = self._number(sympy.sqrt(self.expression(constant)))
            root *= prod(ratio(factor) ** (power // 2) for factor, power in powers)
            return root * sign if (sign := self.direction(root)) else None
        # The equation below excludes the points where the square is negative, so there must be none.
        if sympy.sqrt(square) in self.roots.values() or not self.nonnegative(self._number(square)):
            return None
        root, wider = sympy.Symbol(f"root {len(self.roots)}"), self.given()
        wider.roots = self.roots | {root: sympy.sqrt(square.xreplace(self.roots))}
        wider.ranges[root] = Extent(sympy.S.Zero, low_open=False)
        revised = wider.given(SignCondition(root**2 - square, ZERO))
        if len(revised.ranges) < len(wider.ranges):
            raise Revised(revised)
        return None

    def expression(self, number: Number) -> sympy.Expr:
        """The number as a formula, in factors."""
        constant, powers = factors(number)
        return sympy.Mul(to_rational(constant), *(self._polynomial(f) ** power for f, power in powers))

    def _polynomial(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        monomials = (map(sympy.Pow, self.generators, map(int, powers)) for powers in polynomial.monoms())
        return sympy.Add(*map(sympy.Mul, map(to_rational, polynomial.coeffs()), map(prod, monomials)))

    def said(self, condition: SignCondition) -> str:
        sign = {ZERO: "=", NONNEGATIVE: ">=", NONZERO: "!="}.get(condition.signs, ">")
        return f"{written(condition.expression.xreplace(self.roots))} {sign} 0"

    def times(self, number: Number, text: str) -> str:
        return {"1": "", "-1": "-"}.get(factor := self.text(number), f"{factor}*") + text

    def plus(self, number: Number, text: str) -> str:
        """A further term of a sum."""
        return f" + {self.times(number, text)}".replace(" + -", " - ", 1) if number else ""

    def text(self, number: Number) -> str:
        """As a person would write it: (1 - a*mu), and not -(a*mu - 1)."""
        if not isinstance(number, Quotient):
            return written(to_rational(number)) if number.q > 1000 else str(number)
        constant, powers = factors(number)
        above, below = list[str](), list[str]()
        for factor, power in powers:
            formula = self._polynomial(factor)
            if len(factor) > 1 and leaning(formula.xreplace(self.chart.values), self.chart.region) < 0:
                formula, constant = -formula, constant * (-1) ** (power % 2)
            terms = [written(x.xreplace(self.roots)) for x in sympy.Add.make_args(formula)]
            base = " + ".join(sorted(terms, key=lambda t: (t[0] == "-", len(t), t))).replace("+ -", "- ")
            base = f"({base})" if len(terms) > 1 or ("^" in base and abs(power) > 1) else base
            (above if power > 0 else below).append(base + f"^{abs(power)}" * (abs(power) > 1))
        top = "*".join([str(abs(constant.p))] * (abs(constant.p) > 1 or not above) + above)
        below = [str(constant.q)] * (constant.q > 1) + below
        bottom = f"/({'*'.join(below)})" if len(below) > 1 else "".join(f"/{x}" for x in below)
        return "-" * (constant < 0) + top + bottom

    def proves(self, condition: SignCondition) -> bool:
        """Whether the scalar prover shows it, wherever in the domain it is defined."""
        if condition not in self._proofs:
            self._proofs[condition] = self.chart.empty or self._proved(condition)
        return self._proofs[condition]

    def _proved(self, condition: SignCondition) -> bool:
        with suppress(Intractable, BudgetSpent):
            condition = condition.at(self.solved).at(self.chart.values)
            if not nodes.variables(condition.expression):
                return holds(condition, {})
            return Prover(self.budget.share(0.25)).prove(condition, self.chart.region) is not None
        self.budget.tick()
        return False

    def nonzero(self, number: Number) -> bool:
        above = (self._polynomial(factor) for factor, power in factors(number)[1] if power > 0)
        return bool(number) and all(self.proves(SignCondition(factor, NONZERO)) for factor in above)

    def nonnegative(self, number: Number) -> bool:
        return not number or self.direction(number) > 0

    def positive(self, number: Number) -> bool:
        return self.nonzero(number) and self.nonnegative(number)

    def direction(self, number: Number) -> int:
        """+1 if the number is proved >= 0 wherever it is defined, -1 if <= 0, and otherwise 0."""
        constant, powers = factors(number)
        odd = [self._polynomial(factor) for factor, power in powers if power % 2]
        return (1 if constant >= 0 else -1) * (prod(map(self._direction, odd)) or self._direction(prod(odd)))

    def _direction(self, formula: sympy.Expr) -> int:
        return next((sign for sign in (1, -1) if self.proves(SignCondition(sign * formula, NONNEGATIVE))), 0)

    def coordinates(self, values: Values) -> list[fmpq]:
        """The generators at a point. Those that are irrational there are rounded, so it serves searches only."""
        exact = (x.xreplace(dict.fromkeys(self.ranges, sympy.S.One) | values) for x in self.generators)
        floats = (x if x.is_Rational else sympy.Rational(float(estimate(x, {}).value)) for x in exact)
        return [fmpq(x.p, x.q) if x.is_Rational else fmpq(0) for x in floats]
