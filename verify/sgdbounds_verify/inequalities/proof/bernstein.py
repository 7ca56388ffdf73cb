"""Bernstein's test: map each range onto [0, inf), and see whether any coefficient is negative."""

from math import prod
from typing import Any

import sympy
from flint import arb, fmpq

from sgdbounds_verify.inequalities.algebra.polynomials import ratio, to_fmpq
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.proof.goals import Goal

_MAX_TERMS = 20_000

_End = tuple[fmpq, bool] | None
"""A finite end and whether it is open."""


def has_positive_coefficients(goal: Goal) -> bool:
    """Whether Bernstein coefficients prove the goal. A function such as exp(x) counts as a further variable."""
    form = ratio(goal.expression)
    if not form.bottom.is_constant() or form.top.is_constant():
        return False
    polynomial = form.top / form.bottom
    degrees = [int(degree) for degree in polynomial.degrees()]
    ends = [_ends(generator, goal.region) for generator in form.generators]
    growth = prod(
        n + 1 for n, (low, high) in zip(degrees, ends, strict=True) if high or (low and low[0] != 0)
    )
    if growth > _MAX_TERMS or growth * len(polynomial) > 50 * _MAX_TERMS:
        return False
    faces = []  # For each variable, the powers of it that survive at each point where most do not.
    for i, (low, high) in enumerate(ends):
        if low is None and high is None:
            if any(powers[i] % 2 for powers in polynomial.monoms()):
                return False
            faces.append([0] if 0 in goal.region.signs(form.generators[i]) else [])
            continue
        x = form.ring.gen(i)
        if low and high:
            polynomial = _reversed(_put(polynomial, i, high[0] + (low[0] - high[0]) * x), i, degrees[i])
            polynomial = _put(polynomial, i, x + 1)
            faces.append([power for power, end in ((0, low), (degrees[i], high)) if not end[1]])
        elif start := low or high:
            polynomial = _put(polynomial, i, start[0] + x if low else start[0] - x)
            faces.append([] if start[1] else [0])
    if any(coefficient < 0 for coefficient in polynomial.coeffs()):
        return False
    return not goal.strict or _survives(polynomial.monoms(), faces)


def _put(polynomial: Any, i: int, value: Any) -> Any:
    generators = list(polynomial.context().gens())
    return (
        polynomial
        if value == generators[i]
        else polynomial.compose(*generators[:i], value, *generators[i + 1 :])
    )


def _reversed(polynomial: Any, i: int, degree: int) -> Any:
    terms = {(*powers[:i], degree - powers[i], *powers[i + 1 :]): c for powers, c in polynomial.terms()}
    return polynomial.context().from_dict(terms)


def _survives(terms: list[tuple[int, ...]], faces: list[list[int]]) -> bool:
    if not terms or not faces:
        return bool(terms)
    groups = [[term[1:] for term in terms if term[0] == power] for power in faces[0]]
    return all(_survives(group, faces[1:]) for group in groups or [[term[1:] for term in terms]])


def _ends(generator: sympy.Expr, region: Region) -> tuple[_End, _End]:
    if generator.is_Symbol:
        exact = (region.ranges[generator].end(side) for side in (-1, 1))
        low, high = ((to_fmpq(end), is_open) if end.is_finite else None for end, is_open in exact)
        return low, high
    bounds, signs = region.bounds(generator), region.signs(generator)
    low, high = _rounded(bounds.low, -1), _rounded(bounds.high, 1)
    if -1 not in signs and (low is None or low[0] <= 0):
        low = fmpq(0), 0 not in signs
    if 1 not in signs and (high is None or high[0] >= 0):
        high = fmpq(0), 0 not in signs
    return low, high


def _rounded(end: arb, side: int) -> _End:
    """A short rational at or beyond the end."""
    if not -(2**40) < end < 2**40:
        return None
    mantissa, exponent = (int(part) for part in end.man_exp())
    if exponent >= -40:
        return fmpq(mantissa) * fmpq(2) ** exponent, False
    return fmpq(-side * ((-side * mantissa) >> min(-exponent - 40, 10**6)), 2**40), False
