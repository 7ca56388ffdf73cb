"""The scalar parameters of a step: their domain, the signs that hold on it, and points of it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from math import prod
from random import Random

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    NONZERO,
    ZERO,
    Abs,
    Max,
    SignCondition,
    Signs,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.region import Span
from sgdbounds_verify.inequalities.algebra.reparametrisation import Reparametrisation, reparametrised
from sgdbounds_verify.inequalities.algebra.sampling import named_rows, scatter, shortfall
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.functions.ratios import Number, Ratio, factors, ratio
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.proof.goals import leaning, samples
from sgdbounds_verify.inequalities.proof.prover import Prover
from sgdbounds_verify.inequalities.proof.witness import Values, holds

MAX_POWER = 200
MAX_QUANTITIES = 12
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
        self, ranges: Mapping[sympy.Symbol, Span], conditions: Sequence[SignCondition], budget: Budget
    ) -> None:
        self.ranges, self.conditions, self.budget = dict(ranges), list(conditions), budget
        self.solved: dict[sympy.Expr, sympy.Expr] = {}
        self.roots: dict[sympy.Symbol, sympy.Expr] = {}  # the parameters that stand for square roots
        self.quantities: list[sympy.Expr] = []
        self.assumed: list[SignCondition] = []  # every condition as it was given, before any was solved
        self._proofs: dict[SignCondition | tuple[str, Signs], bool] = {}
        self._texts: dict[str, str] = {}

    def given(self, *conditions: SignCondition) -> "Parameters":
        """The part of the domain that meets these conditions too."""
        part = Parameters(self.ranges, self.conditions, self.budget)
        part.solved, part.roots, part.assumed = self.solved, self.roots, [*self.assumed, *conditions]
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

    def at(self, values: Values) -> "Parameters":
        point = self.given()
        point._put(values)
        return point

    def _add_equation(self, expression: sympy.Expr) -> None:
        top = sympy.fraction(sympy.together(expression))[0]
        for x in variables(top):
            rest = top.xreplace({x: sympy.S.Zero}) if top.is_polynomial(x) else None
            if rest is None or x in variables(slope := sympy.diff(top, x)):
                continue
            if self.ranges[x].integer and not (rest / slope).is_Integer:
                continue
            if slope.is_Rational or self.given().proves(SignCondition(slope, NONZERO)):
                return self._put({x: -rest / slope})
        return self.conditions.append(SignCondition(expression, ZERO))

    def _put(self, values: Values) -> None:
        self.conditions = [c.at(values) for c in self.conditions]
        self.conditions += [c for x, value in values.items() for c in self.ranges.pop(x).conditions(value)]
        self.solved = {x: substitute(value, values) for x, value in self.solved.items()} | values

    @cached_property
    def chart(self) -> Reparametrisation:
        return reparametrised(self.ranges, self.conditions, self.budget)

    @cached_property
    def generators(self) -> list[sympy.Expr]:
        return [*sorted(self.ranges, key=str), *self.quantities]

    @cached_property
    def ring(self) -> fmpq_mpoly_ctx:
        return fmpq_mpoly_ctx.get(("p", len(self.generators)), "lex")

    def number(self, expression: sympy.Expr) -> Number:
        """Raises `Revised` at a quantity that is new."""
        return self._number(substitute(expression, self.solved))

    def _number(self, e: sympy.Expr) -> Number:
        if e.is_Rational:
            return fmpq(e.p, e.q)
        if e.is_Add or e.is_Mul:
            return (sum if e.is_Add else prod)(map(self._number, e.args))
        if e in self.generators:
            return ratio(self.ring.gen(self.generators.index(e)))
        if e.is_Pow and e.exp.is_Rational and e.exp.q <= 2 and e.exp != _HALF and abs(e.exp) <= MAX_POWER:
            return self._number(e.base if e.exp.is_Integer else sympy.sqrt(e.base)) ** e.exp.p
        if e.is_Pow and e.exp == _HALF and variables(e) and (root := self._root(e.base)) is not None:
            return root
        if isinstance(e, Abs | Max):
            first, *others = e.args if isinstance(e, Max) else (e.args[0], -e.args[0])
            if sign := self.direction(self._number(first) - self._number(others[0])):
                return self._number(Max(first if sign > 0 else others[0], *others[1:]))
        if len(self.quantities) == MAX_QUANTITIES:
            raise Intractable(f"it has more than {MAX_QUANTITIES} numbers that are not ratios of polynomials")
        revised = self.given()
        revised.quantities = [*self.quantities, e]
        raise Revised(revised)

    @property
    def kink(self) -> sympy.Expr | None:
        """A number whose sign decides an absolute value or a maximum among the quantities."""
        pieces = (x.args for x in self.quantities if isinstance(x, Abs | Max))
        return next((self.expression(self._number(a - sum(rest[:1]))) for a, *rest in pieces), None)

    def _root(self, square: sympy.Expr) -> Number | None:
        constant, powers = factors(self._number(square))
        if constant > 0 and all(power % 2 == 0 for _, power in powers):
            root = self._number(sympy.sqrt(self.expression(constant)))
            root *= prod(ratio(factor) ** (power // 2) for factor, power in powers)
            return root * sign if (sign := self.direction(root)) else None
        if sympy.sqrt(square) in self.roots.values():
            return None
        root, wider = sympy.Symbol(f"root {len(self.roots)}"), self.given()
        wider.roots = self.roots | {root: sympy.sqrt(square.xreplace(self.roots))}
        wider.ranges[root] = Span(sympy.S.Zero, low_open=False)
        revised = wider.given(SignCondition(root**2 - square, ZERO))
        if len(revised.ranges) < len(wider.ranges):
            raise Revised(revised)
        return None

    def expression(self, number: Number) -> sympy.Expr:
        """The number as a formula, in factors."""
        constant, powers = factors(number)
        return sympy.Mul(
            _rational(constant), *(self._polynomial(factor) ** power for factor, power in powers)
        )

    def _polynomial(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        return sympy.Add(
            *(
                sympy.Mul(
                    _rational(weight),
                    *(x ** int(p) for x, p in zip(self.generators, powers, strict=True) if p),
                )
                for powers, weight in polynomial.terms()
            )
        )

    def text(self, number: Number) -> str:
        if not isinstance(number, Ratio):
            return written(_rational(number)) if number.q > 1000 else str(number)
        if (key := f"{number.numerator}/{number.denominator}") not in self._texts:
            self._texts[key] = self._factored(number)
        return self._texts[key]

    def said(self, condition: SignCondition) -> str:
        sign = {ZERO: "=", NONNEGATIVE: ">=", NONZERO: "!="}.get(condition.signs, ">")
        return f"{written(condition.expression.xreplace(self.roots))} {sign} 0"

    def times(self, number: Number, text: str) -> str:
        return {"1": "", "-1": "-"}.get(factor := self.text(number), f"{factor}*") + text

    def plus(self, number: Number, text: str) -> str:
        """A further term of a sum."""
        return f" + {self.times(number, text)}".replace(" + -", " - ", 1) if number else ""

    def _factored(self, number: Ratio) -> str:
        """As a person would write it: (1 - a*mu), and not -(a*mu - 1)."""
        constant, powers = factors(number)
        above, below = [], []
        for factor, power in powers:
            if (
                len(factor) > 1
                and leaning(self._polynomial(factor).xreplace(self.chart.values), self.chart.region) < 0
            ):
                factor, constant = -factor, constant * (-1) ** (power % 2)
            terms = sorted(
                (written(x.xreplace(self.roots)) for x in sympy.Add.make_args(self._polynomial(factor))),
                key=lambda t: (t[0] == "-", len(t)),
            )
            base = " + ".join(terms).replace("+ -", "- ")
            base = f"({base})" if len(terms) > 1 or ("^" in base and abs(power) > 1) else base
            (above if power > 0 else below).append(base + f"^{abs(power)}" * (abs(power) > 1))
        top = "*".join([str(abs(constant.p))] * (abs(constant.p) > 1 or not above) + above)
        below = [str(constant.q)] * (constant.q > 1) + below
        return (
            "-" * (constant < 0)
            + top
            + ("/({})" if len(below) > 1 else "/{}" * len(below)).format("*".join(below))
        )

    def proves(self, condition: SignCondition) -> bool:
        """Whether the scalar prover shows it, wherever in the domain it is defined."""
        if condition not in self._proofs:
            self._proofs[condition] = self.chart.empty or self._proved(condition)
        return self._proofs[condition]

    def _proved(self, condition: SignCondition) -> bool:
        with suppress(Intractable, BudgetSpent):
            condition = condition.at(self.solved).at(self.chart.values)
            if not variables(condition.expression):
                return holds(condition, {})
            return Prover(self.budget.share(0.25)).prove(condition, self.chart.region) is not None
        self.budget.tick()
        return False

    def _has(self, polynomial: fmpq_mpoly, signs: Signs) -> bool:
        if (key := (str(polynomial), signs)) not in self._proofs:
            self._proofs[key] = self.proves(SignCondition(self._polynomial(polynomial), signs))
        return self._proofs[key]

    def nonzero(self, number: Number) -> bool:
        return bool(number) and all(self._has(f, NONZERO) for f, power in factors(number)[1] if power > 0)

    def nonnegative(self, number: Number) -> bool:
        return not number or self.direction(number) > 0

    def direction(self, number: Number) -> int:
        """+1 if the number is proved >= 0 wherever it is defined, -1 if <= 0, and otherwise 0."""
        constant, powers = factors(number)
        sign, mixed = 1 if constant >= 0 else -1, []
        for factor in (factor for factor, power in powers if power % 2):
            if found := self._direction(factor):
                sign *= found
            else:
                mixed.append(factor)
        return sign * self._direction(prod(mixed)) if mixed else sign

    def _direction(self, polynomial: fmpq_mpoly) -> int:
        return next((sign for sign in (1, -1) if self._has(polynomial * sign, NONNEGATIVE)), 0)

    def coordinates(self, values: Values) -> list[fmpq]:
        """The generators at a point. Those that are irrational there are rounded, so it serves searches only."""
        exact = [x.xreplace(values) for x in self.generators]
        rounded = (
            Fraction(x.p, x.q) if x.is_Rational else Fraction(float(estimate(x, {}).value)) for x in exact
        )
        return [fmpq(*x.as_integer_ratio()) for x in rounded]

    def simple_points(self, random: Random) -> Iterator[Values]:
        """The middle of the domain, then its ends and corners, then points on many scales."""
        spans = [span for _, span in self.chart.region.box]
        tenth = sympy.Rational(1, 10)
        ends = [(_HALF, 1 - tenth * int(span.high_open), tenth * int(span.low_open)) for span in spans]
        corners = sorted(islice(product(*ends), 729), key=lambda shares: sum(t != _HALF for t in shares))
        ladder = [sympy.Rational(1, n) for n in (2, 3, 4, 11, 101, 1001, 1000001)] + [sympy.S.Zero]
        ladder += [1 - t for t in ladder]
        scattered = ([random.choice(ladder) for _ in spans] for _ in range(400 * bool(spans)))
        return self._points(self._placed(shares) for part in (corners[:40], scattered) for shares in part)

    def generic_points(self, random: Random) -> Iterator[Values]:
        """Points where nothing cancels by chance: one in the middle, and then some near the boundary too."""
        spans = [span for _, span in self.chart.region.box]

        def share(span: Span, first: bool) -> sympy.Rational:
            is_scale = span.low == 0 and span.low_open and not span.high.is_finite
            limits = (380, 620) if first or is_scale else random.choice([(40, 130), (880, 970), (200, 800)])
            return sympy.Rational(random.randrange(*limits), 1009)

        yield from self._points(
            self._placed([share(span, not i) for span in spans]) for i in range(60 if spans else 1)
        )
        found = samples(self.chart.region)
        yield from self._points(
            _rounded(found, i, 3) for i in range(min(map(len, found.values()), default=0))
        )

    def negative_points(self, number: Number) -> Iterator[Values]:
        """A few points at which the number seems negative, the most moderate first."""
        region = self.chart.region
        points = np.hstack([scatter(region, 1000, decades, np.random.default_rng(0)) for decades in (2, 12)])
        value, error = estimate(
            self.expression(number).xreplace(self.chart.values), named_rows(region, points)
        )
        points = points[
            :, np.broadcast_to((value < -10 * error) & (shortfall(region, points) == 0), points.shape[1:])
        ]
        order = np.argsort(abs(np.log(abs(points) + (points == 0))).sum(axis=0))
        chosen = order[[0, len(order) // 8, len(order) // 3]] if len(order) else []
        return self._points(
            _rounded(named_rows(region, points), i, digits) for digits in (2, 5) for i in chosen
        )

    def _placed(self, shares: Sequence[sympy.Rational]) -> Values:
        """The point of the chart that lies these shares of the way along each range."""
        place = {}
        for (x, span), t in zip(self.chart.region.box, shares, strict=True):
            low, high = span.low, span.high
            far = t / (1 - t) if t < 1 else sympy.Integer(10)
            if low.is_finite:
                value = low + (t * (high - low) if high.is_finite else far * (3 if span.integer else 1))
            else:
                value = high - far if high.is_finite else 8 * t - 3
            place[x] = sympy.floor(value) if span.integer else value
        return place

    def _points(self, places: Iterator[Values]) -> Iterator[Values]:
        """The chart's points that certainly lie in the domain, as values of the parameters."""
        seen = set()
        for place in places:
            self.budget.tick()
            with suppress(Intractable):
                values = {x: substitute(self.chart.values.get(x, x), place) for x in self.ranges}
                if (key := tuple(values.values())) not in seen and self._contains(values):
                    seen.add(key)
                    yield values

    def _contains(self, values: Values) -> bool:
        if not all(values[x].is_Integer for x, span in self.ranges.items() if span.integer):
            return False
        bounds = [c for x, span in self.ranges.items() for c in span.conditions(x)]
        return all(_holds(c.at(values)) for c in (*bounds, *self.conditions))


def _holds(condition: SignCondition) -> bool:
    e, signs = condition
    return (e.p > 0) - (e.p < 0) in signs if e.is_Rational else holds(condition, {})


def _rational(number: fmpq) -> sympy.Rational:
    return sympy.Rational(int(number.p), int(number.q))


def _rounded(rows: Mapping[sympy.Symbol, np.ndarray], index: int, digits: int) -> Values:
    return {x: sympy.Rational(f"{row[index]:.{digits}g}") for x, row in rows.items()}
