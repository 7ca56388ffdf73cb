"""Hunt for a violation: scatter points on log scales and boundaries, climb in floats, then certify."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from math import prod

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Fold,
    SignCondition,
    parts,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Supported
from sgdbounds_verify.inequalities.algebra.reparametrisation import reparametrised
from sgdbounds_verify.inequalities.algebra.sampling import confine, named_rows, scatter, shortfall
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.probability.quadrature import Integral
from sgdbounds_verify.inequalities.proof.sized import SizedInequality
from sgdbounds_verify.inequalities.proof.witness import Values, is_admissible, signs_at, simplified, violates

_SIMPLE = (1, 0, 2, -1, 0.5, 3, 4, -2, 0.25)
_UNKNOWN = 2.0  # Scores of points in the domain lie in [-1, 1]; those outside it are above this.


class Search:
    """A search for a witness against one inequality. `best` is the least relative margin seen, at `tightest`."""

    def __init__(self, instance: SizedInequality, random: np.random.Generator, budget: Budget) -> None:
        self.instance, self.random = instance, random
        fixed = [guard for guard in instance.guards if not parts(guard.expression, Supported, Fold)]
        self.change = reparametrised(instance.ranges, [*instance.conditions, *fixed], budget, roots=True)
        self.region = self.change.region
        self.best, self.tightest, self.points = np.inf, np.empty(0), 0
        if self.change.empty:
            return
        self.gap = substitute(instance.claim.expression, self.change.values)
        terms = [x for side in (instance.left, instance.right) for x in sympy.Add.make_args(side) if x != 0]
        self.scale = substitute(sympy.Add(*map(Abs, terms), int(len(terms) < 2)), self.change.values)
        self.costly = bool(parts(self.gap, Integral, Fold))

    @property
    def entered(self) -> bool:
        """Whether any point seemed to lie in the domain."""
        return bool(self.best <= _UNKNOWN)

    def run(self, budget: Budget, *, thorough: bool) -> Values | None:
        """A certified witness in simple numbers, if one is found."""
        if self.change.empty:
            return None
        for candidate in self._candidates(budget, thorough):
            budget.tick()
            if self._violates(candidate):
                candidate = simplified(candidate, self._violates, Budget(0.4, budget.clock))
                witness = self._original(candidate)
                return simplified(witness, partial(violates, self.instance), Budget(0.4, budget.clock))
        return None

    def _candidates(self, budget: Budget, thorough: bool) -> Iterator[Values]:
        if not self.region.box:
            if not thorough:
                self._scores(np.empty((0, 1)))
                yield {}
            return
        few = 3 if self.costly else 1000
        if not thorough:
            yield from self._doubtful(self._grid(60 if self.costly else 700), min(few, 60))
        for decades in (2, 8, 30) if thorough else (5,):
            points = self._climb(decades, 50 if thorough else 12, budget)
            scores = self._scores(points)
            for i in np.argsort(scores)[: min(few, 6)]:
                if scores[i] < 0:
                    yield self._exact(points[:, i])
                if scores[i] < 1e-4 and 0 not in self.instance.claim.signs:  # A tie would break it.
                    yield self._exact(points[:, i], denominator=12)
        for decades in (12, 50, 300) if thorough else (40,):
            points = scatter(self.region, min(20 * few, 400), decades, self.random)
            yield from self._doubtful(points, min(few, 60 if thorough else 15))
        if thorough and self.entered:
            yield from self._past_floats()

    def _past_floats(self) -> Iterator[Values]:
        """The tightest point, pushed to scales that floats cannot hold."""
        edge = self._exact(self.tightest)
        far = {x: value for x, value in edge.items() if value and not 1e-100 < abs(value) < 1e100}
        for decades in (50, 100, 200, 400, 800, 1600):
            factor = sympy.Integer(10) ** decades
            if far:
                yield edge | {x: v * (factor if abs(v) > 1 else 1 / factor) for x, v in far.items()}
            for x, span in self.region.box if len(edge) <= 3 and not self.costly else ():
                remote = (factor, -factor, 1 / factor, -1 / factor)
                yield from (edge | {x: value} for value in remote if span.low < value < span.high)

    def _doubtful(self, points: np.ndarray, most: int) -> Iterator[Values]:
        """The points that floats show as violations, or cannot judge for overflow or rounding."""
        scores = self._scores(points)
        value, error = estimate(self.gap, named_rows(self.region, points))
        unclear = ~(abs(value) > error) & (scores <= _UNKNOWN)
        chosen = [*np.flatnonzero(scores < 0)[:3], *np.flatnonzero(unclear)[:most]]
        return (self._exact(points[:, i]) for i in chosen)

    def _grid(self, count: int) -> np.ndarray:
        """Simple numbers, the ends of ranges and the zeros of linear parts, where exact ties are."""
        axes = []
        for name, span in self.region.box:
            ends = [float(end) for end in (span.low, span.high) if abs(end) < 1e300]
            nearby = [sum(ends) / 2] if len(ends) == 2 else [end + step for end in ends for step in (1, -1)]
            options = dict.fromkeys((*_SIMPLE[:2], *ends, *nearby, *_SIMPLE, *self._landmarks[name]))
            axes.append([x for x in options if float(span.low) <= x <= float(span.high)] or [0.0])
        level = [[axis[min(i, len(axis) - 1)] for axis in axes] for i in range(4)]
        if prod(map(len, axes)) <= count:
            rest = np.array(list(product(*axes)))
        else:
            reach = self.random.integers(2, 9, count)
            rest = np.array([np.take(axis, self.random.integers(reach), mode="wrap") for axis in axes]).T
        return confine(self.region, np.vstack([level, rest]).T)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        """The margin relative to the size of the sides, less than 0 only beyond rounding error."""
        values = named_rows(self.region, points)
        (gap, error), scale = estimate(self.gap, values), estimate(self.scale, values).value
        with np.errstate(all="ignore"):
            margin = (-abs(gap) if self.instance.claim.signs == ZERO else gap) + 3 * error
            scores = margin / (scale + 3 * error)
        outside = shortfall(self.region, points)
        scores = np.where(outside > 0, _UNKNOWN + outside, np.where(np.isfinite(scores), scores, _UNKNOWN))
        self.points += int(np.sum(scores < _UNKNOWN))
        if scores.min() < self.best:
            self.best, self.tightest = float(scores.min()), points[:, scores.argmin()]
        return scores

    def _climb(self, decades: float, steps: int, budget: Budget) -> np.ndarray:
        """Walkers that each start from the best of a few random points and keep the best of a few moves."""
        walkers, moves = (4, 6) if self.costly else (48, 12)
        points = scatter(self.region, walkers * moves * 4, decades, self.random)
        stride = np.zeros((len(points), walkers))
        current, scores = points[:, :walkers], np.full(walkers, np.inf)
        for _ in range(steps):
            budget.tick()
            found = self._scores(points).reshape(-1, walkers)
            best = points[:, found.argmin(axis=0) * walkers + np.arange(walkers)]
            better = found.min(axis=0) < scores
            with np.errstate(all="ignore"):
                stride = np.where(better, best - current + stride / 2, stride)
                current, scores = np.where(better, best, current), np.minimum(scores, found.min(axis=0))
                if scores.min() < -1e-3:
                    break
                points = self._moves(np.tile(current, moves), np.tile(stride, moves))
        return current

    def _moves(self, x: np.ndarray, stride: np.ndarray) -> np.ndarray:
        random, count = self.random, x.shape[1]
        noise = random.normal(size=x.shape)
        noise *= random.random(x.shape) < random.choice([1, 0.5, 1.5 / len(x)], count)
        noise = np.where(random.random(count) < 0.15, random.normal(size=count) * (noise != 0), noise)
        noise *= 10 ** random.uniform(-3.5, 0.7, count)
        ends = np.array([[float(span.low), float(span.high), 0, 0] for _, span in self.region.box])
        anchor = np.take_along_axis(np.where(np.isfinite(ends), ends, 0), random.integers(4, size=x.shape), 1)
        options = [
            anchor + (x - anchor) * np.exp(noise),
            x + noise * np.where(random.random(count) < 0.5, 1, np.median(abs(x), axis=0)),
            x + stride * 2 ** random.uniform(-1, 3, count) * (1 + noise / 4),
            x + (x.mean(axis=0) - x) * random.random(count),
        ]
        moved = np.choose(random.choice(4, count, p=[0.5, 0.25, 0.2, 0.05]), options)
        return confine(self.region, np.where(np.isfinite(moved), moved, x))

    def _exact(self, column: np.ndarray, denominator: int | None = None) -> Values:
        values = {}
        for x, value in zip(self.region.ranges, np.nan_to_num(column), strict=True):
            near = Fraction(value).limit_denominator(denominator) if denominator else rational(value)
            values[x] = self._landmarks[x].get(value, sympy.Rational(near))
        return values

    @cached_property
    def _landmarks(self) -> dict[sympy.Symbol, dict[float, sympy.Rational]]:
        """The zeros of linear parts and the ends of ranges, each under the float that stands for it."""
        found = {x: [span.high, span.low] for x, span in self.region.box}
        for part in parts(self.gap, sympy.Add)[:20]:
            if len(names := variables(part)) == 1 and len(line := coefficients(part, names[0])) == 2:
                found[names[0]].insert(0, -line[0] / line[1])
        return {x: {float(v): v for v in row if v.is_Rational and abs(v) < 1e300} for x, row in found.items()}

    def _original(self, values: Values) -> Values:
        return {x: substitute(self.change.values.get(x, x), values) for x in self.instance.ranges}

    def _violates(self, values: Values) -> bool:
        signs = self.instance.claim.signs
        with suppress(Intractable):
            if self.costly or 0 not in signs or not signs_at(self.gap, values, exact=False) & signs:
                return violates(self.instance, self._original(values))
        return False

    def tightest_point(self) -> Values | None:
        """The point of least margin, rounded, if it certainly lies in the domain."""
        for digits in (3, 6, 17) if self.entered else ():
            with suppress(Intractable):
                rounded = np.array([float(f"{x:.{digits}g}") for x in self.tightest])
                if is_admissible(self.instance, values := self._original(self._exact(rounded))):
                    return values
        return None


def undefined_point(instance: SizedInequality, random: np.random.Generator, budget: Budget) -> Values | None:
    """A point of the domain at which a side is certainly undefined or infinite, if one is found."""
    for i, guard in enumerate((*instance.guards, *instance.convergence)):
        e, signs = guard
        if not parts(e, Supported, Fold):
            claim = SignCondition(Abs(e), POSITIVE) if signs == NONZERO else guard
            question = replace(instance, left=e, right=sympy.S.Zero, claim=claim, guards=instance.guards[:i])
            if (values := Search(question, random, budget).run(budget, thorough=False)) is not None:
                return values
    return None
