"""Abstract functions and convex sets, known only by their class and by the points where they are used.

The inequalities between two such points are the interpolation conditions of Taylor, Hendrickx and Glineur
(2017). Every function of the class meets them. Data that meet them come from some function of the class,
except for the classes that `Properties.realisable` narrows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from flint import fmpq

from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions import forms
from sgdbounds_verify.inequalities.functions.forms import (
    Basis,
    Constraint,
    Gram,
    SymVec,
    enclosed,
    inner,
    square,
)
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.ratios import Number

_MAX_TEXTBOOK = 5  # With more points than this, the simpler inequalities only slow the search.
_MINUS = fmpq(-1)


@dataclass(frozen=True)
class Properties:
    """The class of a function. A constant is None where nothing is known."""

    modulus: Number = None  # mu, where f - mu/2*norm(x)^2 is convex
    smoothness: Number = None
    lipschitz: Number = None
    pl: Number = None
    convex: bool = False
    differentiable: bool = False
    is_set: bool = False

    def meet(self, other: "Properties", parameters: Parameters) -> "Properties":
        """What holds of a function in both classes. Of two constants that cannot be ordered, the first stays."""

        def tighter(mine: Number, theirs: Number, side: int) -> Number:
            if mine is None or theirs is None:
                return theirs if mine is None else mine
            return theirs if parameters.nonnegative((theirs - mine) * side) else mine

        return Properties(
            tighter(self.modulus, other.modulus, 1),
            tighter(self.smoothness, other.smoothness, -1),
            tighter(self.lipschitz, other.lipschitz, -1),
            tighter(self.pl, other.pl, 1),
            self.convex or other.convex,
            self.differentiable or other.differentiable,
            self.is_set,
        )

    @property
    def least_curvature(self) -> Number:
        return -self.smoothness if self.modulus is None and self.smoothness is not None else self.modulus

    @property
    def room(self) -> Number:
        """Between the least curvature and the greatest."""
        return None if self.smoothness is None else self.smoothness - self.least_curvature

    def realisable(self, parameters: Parameters, *, convex: bool) -> "Properties":
        """A subclass whose conditions are also sufficient. With `convex`, one of convex functions."""
        convex = convex or self.lipschitz is not None or self.pl is not None or self.least_curvature is None
        least = (self.pl or fmpq(0)) if convex else None if self.smoothness is None else -self.smoothness
        narrow = replace(self.meet(Properties(least, convex=convex), parameters), pl=None)
        too_curved = not parameters.nonnegative(narrow.room or fmpq(0))
        if too_curved or (narrow.lipschitz is not None and narrow.modulus):
            raise Intractable
        return narrow


@dataclass(eq=False)
class Triple:
    """A point, with a (sub)gradient and the value there. For a set, the gradient is a normal vector."""

    point: SymVec
    gradient: SymVec
    value: Gram
    point_text: str
    gradient_text: str
    is_minimiser: bool = False  # of this function, or of a sum that holds it


class _Rule(NamedTuple):
    """f(y) against the tangent at x + curvature*|y - x|^2 + weight*|g(y) - g(x) - 2*curvature*(y - x)|^2."""

    sign: forms.Sign | Literal["<="]
    reason: str
    curvature: Number
    weight: Number = fmpq(0)


@dataclass(eq=False)
class Function:
    """A sampled function has the `level` of its draw, and a `mean`."""

    name: str
    properties: Properties
    basis: Basis
    parameters: Parameters
    level: int = 0
    mean: "Function | None" = None
    in_example: bool = False
    samples: list[Triple] = field(default_factory=list)
    minimiser: Triple | None = None  # of this function alone

    def find(self, point: SymVec) -> Triple | None:
        return next((sample for sample in self.samples if sample.point == point), None)

    def at(self, point: SymVec, text: str) -> Triple:
        """The function at a point, with any one gradient. For a set, it says that the point lies in it."""
        if self.properties.is_set:
            return self.find(point) or self.add(point, text, SymVec(), "0")
        return self.find(point) or self.subgradient(point, text)

    def subgradient(self, point: SymVec, text: str, level: int = 0, name: str = "") -> Triple:
        """A subgradient that may differ from those taken so far, and may depend on the draws up to `level`."""
        if self.properties.differentiable and (known := self.find(point)):
            return known
        name, known_after = name or self.gradient_name(text), self.basis.level(point)
        if self.mean and known_after < self.level and (level <= self.level or self.properties.differentiable):
            mean = self.mean.subgradient(point, text, self.level - 1)
            gradient = mean.gradient + self.basis.noise(f"({name} - {mean.gradient_text})", self.level)
        else:
            level = max(known_after, self.level, level * (not self.properties.differentiable))
            gradient = self.basis.vector(name, level)
        return self.add(point, text, gradient, name)

    def gradient_name(self, text: str) -> str:
        primes = "'" * (1 + sum(s.point_text == text and bool(s.gradient) for s in self.samples))
        return (f"grad {self.name}" if self.properties.differentiable else self.name + primes) + f"({text})"

    def add(self, point: SymVec, text: str, gradient: SymVec, gradient_text: str) -> Triple:
        if known := self.find(point):
            value = known.value
        elif self.mean and self.basis.level(point) < self.level:
            value = self.mean.at(point, text).value  # Only means are compared, and these two have the same.
        else:
            value = Gram() if self.properties.is_set else self.basis.value()
        self.samples.append(Triple(point, gradient, value, text, gradient_text))
        return self.samples[-1]

    @property
    def is_quadratic(self) -> bool:
        return self.properties.room is not None and not self.properties.room

    @property
    def strict(self) -> bool:
        """A counterexample that must be differentiable, but not smooth, needs slack to round off its kinks."""
        return self.in_example and self.properties.differentiable and self.properties.smoothness is None

    def conditions(self, *, distant: bool) -> Iterator[Constraint]:
        """Those between successive points or with a point of minimum, or else the `distant` rest."""
        order = {s: i for i, s in enumerate(s for s in self.samples if not s.is_minimiser)}
        offsets = {s: s.point - self.samples[0].point for s in self.samples if distant}
        for y in self.samples:
            self.parameters.budget.tick()
            yield from () if distant else self._at_one(y)
            for x in self.samples if self.properties.least_curvature is not None else []:
                near = y.is_minimiser or x.is_minimiser or abs(order[y] - order[x]) < 2
                if y is not x and near != distant:
                    # The many distant pairs share their long vectors, so each of those is worked out once.
                    if near:
                        slope = inner(x.gradient, y.point - x.point, _MINUS)
                    else:
                        slope = inner(x.gradient, offsets[y], _MINUS) + inner(x.gradient, offsets[x])
                    yield from self._between(y, x, Gram(slope.products, y.value.values - x.value.values))

    def _at_one(self, s: Triple) -> Iterator[Constraint]:
        f, kind, write, size = self.name, self.properties, self.parameters, f"norm({s.gradient_text})^2"
        if kind.lipschitz is not None:
            bound = square(forms.ONE, kind.lipschitz**2) - square(s.gradient)
            yield Constraint(bound, ">=", f"{size} <= {write.text(kind.lipschitz**2)}", f"{f} is Lipschitz")
        if self.minimiser is None or (kind.convex and kind.pl is None):
            return
        gap = s.value - self.minimiser.value
        gap_text = f"{f}({s.point_text}) - {f}({self.minimiser.point_text})"
        if not kind.convex:
            share = 1 / (2 * kind.smoothness) if kind.smoothness else fmpq(0)
            text = f"{gap_text} >= {write.times(share, size) if share else 0}"
            reason = f"no step takes {f} below its minimum"
            kinked = self.strict and s.gradient  # A slope at a second minimum would make a kink.
            yield Constraint(gap - square(s.gradient, share), ">" if kinked else ">=", text, reason)
        if kind.pl is not None:
            text = f"{size} >= {write.times(2 * kind.pl, f'({gap_text})')}"
            yield Constraint(square(s.gradient) - gap * (2 * kind.pl), ">=", text, f"{f} is PL")

    @cached_property
    def _rules(self) -> list[_Rule]:
        """The interpolation condition, and then the textbook's inequalities, which follow from it."""
        f, kind = self.name, self.properties
        least, most = kind.least_curvature, kind.smoothness
        curved = "strongly convex" if kind.convex and least else "convex" if kind.convex else "weakly convex"
        reason = f"{f} is {'smooth' if kind.modulus is None else curved}"
        lower = _Rule(">" if self.strict else ">=", reason, least / 2)
        if most is None or self.is_quadratic:
            return [lower if most is None else _Rule("=", f"{f} is quadratic", least / 2)]
        reason += " and smooth" * (kind.modulus is not None)
        both = _Rule(">=", reason, least / 2, 1 / (2 * kind.room))
        rules = [both, _Rule("<=", f"{f} is smooth", most / 2), lower]
        if kind.convex and least:
            rules.append(_Rule(">=", f"{f} is convex and smooth", fmpq(0), 1 / (2 * most)))
        return rules if len(self.samples) <= _MAX_TEXTBOOK else rules[:1]

    def _between(self, y: Triple, x: Triple, excess: Gram) -> Iterator[Constraint]:
        """`excess` is how far f(y) lies above the tangent at x. A counterexample needs no texts."""
        for i, rule in enumerate(self._rules):
            step = y.point - x.point if rule.curvature else None
            form = excess + square(step, -rule.curvature) if step else excess
            if rule.weight:
                change = y.gradient - x.gradient
                form += square(change - step * (2 * rule.curvature) if step else change, -rule.weight)
            text, reason = ("", "") if self.in_example else self._said(rule, y, x)
            sign = ">=" if rule.sign == "<=" else rule.sign
            yield Constraint(form if sign == rule.sign else form * -1, sign, text, reason, redundant=i > 0)

    def _said(self, rule: _Rule, y: Triple, x: Triple) -> tuple[str, str]:
        f, plus, step = self.name, self.parameters.plus, f"{y.point_text} - {enclosed(x.point_text)}"
        if self.properties.is_set:
            return f"<{x.gradient_text}, {step}> <= 0", f"{y.point_text} lies in {f}"
        change = y.gradient_text + f" - {enclosed(x.gradient_text)}" * bool(x.gradient)
        change = change if y.gradient else change.replace("0 - ", "-", 1)
        change += plus(-2 * rule.curvature, f"({step})")
        tangent = f"{f}({x.point_text})" + f" + <{x.gradient_text}, {step}>" * bool(x.gradient)
        squares = plus(rule.curvature, f"norm({step})^2") + plus(rule.weight, f"norm({change})^2")
        return f"{f}({y.point_text}) {rule.sign} {tangent}{squares}", rule.reason


Mixture = tuple[tuple[Number, Function], ...]
"""A sum of functions, each with a weight."""
