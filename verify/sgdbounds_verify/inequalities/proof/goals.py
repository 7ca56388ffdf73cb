"""What the prover proves, and the floating-point look at it that tells which steps are worth trying."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    POSITIVE,
    SignCondition,
    Signs,
    substitute,
)
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.reparametrisation import reparametrised
from sgdbounds_verify.inequalities.algebra.sampling import named_rows, scatter, shortfall
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget


class Goal(NamedTuple):
    """What is to be proved: that an expression is >= 0, or > 0 if strict, wherever in a region it is defined."""

    expression: sympy.Expr
    strict: bool
    region: Region

    @property
    def evident(self) -> bool:
        return self.region.signs(self.expression) <= (POSITIVE if self.strict else NONNEGATIVE)

    def about(self, expression: sympy.Expr, strict: bool | None = None) -> "Goal":
        return Goal(expression, self.strict if strict is None else strict, self.region)

    def narrowed(self) -> "Goal":
        """Without the rest of its region, unless that may be what makes it empty."""
        if self.region.facts and seems_empty(self.region):
            return self
        return Goal(self.expression, self.strict, self.region.around(self.expression))

    def given(self, conditions: Iterable[SignCondition], budget: Budget) -> list["Goal"]:
        """The goal on the part of its region that meets the conditions; none if that is empty."""
        part = reparametrised(self.region.ranges, [*self.region.facts, *conditions], budget)
        expression = substitute(self.expression, part.values)
        return [] if part.empty else [Goal(expression, self.strict, part.region)]

    def where(self, test: sympy.Expr, signs: Signs, budget: Budget) -> list["Goal"]:
        return self.given([SignCondition(test, signs)], budget)

    def cases(self, test: sympy.Expr, budget: Budget, signs: Signs = NONNEGATIVE) -> list["Goal"]:
        """The goal on each side of test = 0."""
        return self.where(test, signs, budget) + self.where(-test, signs, budget)


@lru_cache(maxsize=512)
def samples(region: Region) -> dict[sympy.Symbol, np.ndarray]:
    points = scatter(region, 1000 if region.facts else 250, 3, np.random.default_rng(0))
    return named_rows(region, points[:, shortfall(region, points) == 0])


def seems_empty(region: Region) -> bool:
    return bool(region.box) and not any(map(len, samples(region).values()))


@lru_cache(maxsize=4096)
def seen(expression: sympy.Expr, region: Region) -> frozenset[int]:
    """The signs, +1 and -1, that show beyond rounding error at sample points. They prove nothing."""
    value, error = estimate(expression, samples(region))
    return frozenset(s for s in (1, -1) if np.any(s * value / 10 > error) and not seems_empty(region))


@lru_cache(maxsize=4096)
def touches(expression: sympy.Expr, region: Region) -> bool:
    """Whether the expression seems to reach 0 in the closed box, where intervals cannot settle it."""
    points = scatter(region, 300, 9, np.random.default_rng(0))
    value, error = estimate(expression, named_rows(region, points))
    closed = Region.of({x: Extent(span.low, span.high, False, False) for x, span in region.box}, region.facts)
    return bool(np.any((abs(value) <= error) & np.isfinite(value) & (shortfall(closed, points) == 0)))


def leaning(expression: sympy.Expr, region: Region) -> int:
    """The one sign that the expression seems to have, or 0 if it has both."""
    if known := region.direction(expression, strict=False):
        return known
    signs = seen(expression, region)
    return 0 if len(signs) == 2 else min(signs, default=1)
