"""Rational points in the domain of the parameters, at which the searches work in floats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from random import Random

import numpy as np
import sympy

from sgdbounds_verify.inequalities.algebra.nodes import substitute
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.algebra.sampling import named_rows, scatter, shortfall
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.ratios import Number
from sgdbounds_verify.inequalities.proof.witness import Values, holds

_HALF, _TENTH = sympy.S.Half, sympy.Rational(1, 10)
_LADDER = [sympy.S.Zero, *(sympy.Rational(1, n) for n in (2, 3, 4, 11, 101, 1001, 1000001))]


def simple(parameters: Parameters, random: Random) -> Iterator[Values]:
    """The middle of the domain, then its ends and corners, then points on many scales."""
    spans = parameters.chart.region.ranges
    ends = [(_HALF, 1 - _TENTH * int(x.high_open), _TENTH * int(x.low_open)) for x in spans.values()]
    corners = sorted(islice(product(*ends), 729), key=lambda shares: sum(t != _HALF for t in shares))
    ladder = _LADDER + [1 - t for t in _LADDER]
    scattered = ([random.choice(ladder) for _ in spans] for _ in range(400 * bool(spans)))
    return _inside(parameters, (_placed(spans, shares) for shares in chain(corners[:40], scattered)))


def generic(parameters: Parameters, random: Random) -> Iterator[Values]:
    """Points where nothing cancels by chance: one in the middle, and then some near the boundary too."""

    def share(span: Extent, attempt: int) -> sympy.Rational:
        is_scale = span.low == 0 and span.low_open and not span.high.is_finite
        limits = (380, 620) if is_scale or not attempt else random.choice([(40, 130), (880, 970), (200, 800)])
        return sympy.Rational(random.randrange(*limits), 1009)

    spans = parameters.chart.region.ranges
    return _inside(parameters, (_placed(spans, [share(x, i) for x in spans.values()]) for i in range(200)))


def where_negative(parameters: Parameters, number: Number) -> Iterator[Values]:
    """A few points at which the number seems negative, the most moderate first."""
    region, formula = parameters.chart.region, parameters.expression(number).xreplace(parameters.chart.values)
    points = np.hstack([scatter(region, 1000, decades, np.random.default_rng(0)) for decades in (2, 12)])
    value, error = estimate(formula, named_rows(region, points))
    points = points[:, (value < -10 * error) & (shortfall(region, points) == 0)]
    order = np.argsort(abs(np.log(abs(points) + (points == 0))).sum(axis=0))
    chosen = points.T[order[[0, len(order) // 8, len(order) // 3]] if len(order) else order]
    rounded = ([sympy.Rational(f"{x:.{digits}g}") for x in point] for digits in (2, 5) for point in chosen)
    return _inside(parameters, (dict(zip(region.ranges, point, strict=True)) for point in rounded))


def _placed(spans: Mapping[sympy.Symbol, Extent], shares: Sequence[sympy.Rational]) -> Values:
    """The point of the chart that lies these shares of the way along each range."""
    place = {}
    for (x, span), t in zip(spans.items(), shares, strict=True):
        low, high, far = span.low, span.high, t / (1 - t) if t < 1 else sympy.Integer(10)
        if low.is_finite:
            value = low + (t * (high - low) if high.is_finite else far * (3 if span.integer else 1))
        else:
            value = high - far if high.is_finite else 8 * t - 3
        place[x] = sympy.floor(value) if span.integer else value
    return place


def _inside(parameters: Parameters, places: Iterable[Values]) -> Iterator[Values]:
    """The chart's points that certainly lie in the domain, as values of the parameters."""
    spans, seen = parameters.ranges, []
    conditions = [*(c for x, span in spans.items() for c in span.conditions(x)), *parameters.conditions]
    for place in places:
        if place not in seen:
            seen.append(place)
            parameters.budget.tick()
            with suppress(Intractable):
                values = {x: substitute(parameters.chart.values.get(x, x), place) for x in spans}
                whole = all(values[x].is_Integer for x in spans if spans[x].integer)
                if whole and all(holds(condition.at(values), {}) for condition in conditions):
                    yield values
