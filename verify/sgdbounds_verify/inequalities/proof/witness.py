"""Certify points in exact and interval arithmetic, and round them to simple numbers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context, Decimal
from fractions import Fraction
from math import isfinite

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.decimals import rational, round_down, round_up
from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.interval import Interval
from sgdbounds_verify.inequalities.algebra.nodes import (
    POSITIVE,
    ZERO,
    Improper,
    SignCondition,
    Signs,
    When,
    parts,
    substitute,
    transform,
)
from sgdbounds_verify.inequalities.algebra.normal_form import Normaliser, without_cosine_squares
from sgdbounds_verify.inequalities.algebra.polynomials import expanded
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.algebra.values import enclose, estimate, signs_of
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.probability.quadrature import Integral
from sgdbounds_verify.inequalities.proof.sized import SizedInequality
from sgdbounds_verify.inequalities.records import Point

Values = dict[sympy.Symbol, sympy.Expr]
UNKNOWN = "undefined or out of reach"
_BITS = (128, 1024, 6000)


def _enclosure(expression: sympy.Expr, values: Mapping[sympy.Symbol, sympy.Expr], bits: int) -> Interval:
    with precision(bits):
        return enclose(expression, {x: enclose(values[x], {}) for x in parts(expression, sympy.Symbol)})


def _precisions(expression: sympy.Expr) -> tuple[int, ...]:
    return _BITS[:1] if parts(expression, Integral) else _BITS


def signs_at(expression: sympy.Expr, values: Values, *, exact: bool = True) -> Signs:
    """The signs that the value may have. With `exact`, a tie is settled symbolically if it can be."""
    for bits in _precisions(expression):
        signs = signs_of(_enclosure(expression, values, bits))
        if len(signs) == 1:
            return signs
        if exact and bits == _BITS[0] and not parts(expression, Integral):
            with suppress(Intractable):
                if len(signs := _exact_signs(substitute(expression, values))) == 1:
                    return signs
    return signs


def _exact_signs(value: sympy.Expr) -> Signs:
    if parts(value, Improper):
        raise Intractable
    region = Region()
    normal = Normaliser(region, lambda e, strict: region.direction(e, strict=strict))
    signs = region.signs(value)
    return signs if len(signs) == 1 else region.signs(without_cosine_squares(expanded(normal(value))))


def holds(condition: SignCondition, values: Values) -> bool:
    return signs_at(condition.expression, values) <= condition.signs


def is_admissible(instance: SizedInequality, values: Values) -> bool:
    """Whether the point certainly lies in the domain, and has both sides defined."""
    bounds = (condition for x, span in instance.ranges.items() for condition in span.conditions(x))
    whole = all(values[x].is_Integer for x, span in instance.ranges.items() if span.integer)
    return whole and all(holds(c, values) for c in (*bounds, *instance.conditions, *instance.guards))


def violates(instance: SizedInequality, values: Values) -> bool:
    """Whether the point is admissible, and certainly breaks the claim."""
    gap, signs = instance.claim
    broken = not signs_at(gap, values, exact=0 not in signs) & signs
    return broken and is_admissible(instance, values) and _decided(instance, values)


def _decided(instance: SizedInequality, values: Values) -> bool:
    """Infinity may exceed a finite side, but inf <= inf and inf/inf decide nothing."""

    def branch_taken(node: sympy.Expr) -> sympy.Expr | None:
        if not (isinstance(node, When) and parts(node, Improper)):
            return None
        signs = signs_at(node.args[0], values)
        if 1 in signs and signs != POSITIVE:
            return None
        return transform(node.args[1 if 1 in signs else 2], branch_taken)

    sides = sympy.Tuple(*(transform(side, branch_taken) for side in (instance.left, instance.right)))
    groups = (sides, *parts(sides, sympy.Mul, sympy.Pow))
    return all(sum(bool(parts(x, Improper)) for x in group.args) <= 1 for group in groups)


def roundings(value: sympy.Expr) -> Iterator[sympy.Rational]:
    """Numbers near the value, simplest first, ending before any that is no simpler than it."""
    with precision():
        number = Decimal(enclose(value, {}).low.str(30, radius=False))
    ways = (ROUND_HALF_EVEN, ROUND_UP, ROUND_DOWN)
    near = [Context(digits, way).plus(number) for digits in (1, 2, 3, 4, 5, 6, 9, 12, 15) for way in ways]
    sign, power = Decimal(1).copy_sign(number), number.adjusted()
    decades = [sign.scaleb(p) for p in sorted({power // 4, power // 2, power, power + 1}, key=abs)]
    small = [n * sign for n in range(3, 10) if n < abs(number) and value.is_Integer]
    fraction = Fraction(number).limit_denominator(12)
    options: list[int | Decimal | Fraction] = [0, sign, 2 * sign, sign / 2, *small, *decades]
    options += [*near[:6], fraction, *near[6:]]
    for option in dict.fromkeys(sympy.Rational(*x.as_integer_ratio()) for x in options):
        if option == value:
            return
        yield option


def simplified(values: Values, acceptable: Callable[[Values], bool], budget: Budget) -> Values:
    """The simplest nearby point that is still acceptable, one coordinate at a time."""
    with suppress(BudgetSpent):
        for x in [*values, *values]:
            for option in roundings(values[x]):
                budget.tick()
                if acceptable(values | {x: option}):
                    values = values | {x: option}
                    break
    return values


def place(instance: SizedInequality, values: Values) -> dict[str, str]:
    """The values as a user would type them."""
    elements = {vector.name: row for vector, row in instance.elements.items()}
    inside = {x for row in elements.values() for x in row}
    shown = {x.name: written(value) for x, value in (instance.sizes | values).items() if x not in inside}
    shown |= {name: f"[{', '.join(written(values[x]) for x in row)}]" for name, row in elements.items()}
    return dict(sorted(shown.items()))


def point(instance: SizedInequality, values: Values) -> Point:
    sides = (instance.left, instance.right, instance.claim.expression)
    return Point(place(instance, values), *(_decimal(side, values) for side in sides))


def _decimal(expression: sympy.Expr, values: Values) -> str:
    """The value to six digits, or as much as is known of it."""
    for bits in _precisions(expression):
        value = _enclosure(expression, values, bits)
        smallest = min(abs(value.low), abs(value.high))
        if value.low == value.high or (value.high - value.low) * 10**7 <= smallest < arb.pos_inf():
            break
    else:
        if signs_at(expression, values) == ZERO:
            return "0"
        if value.low.is_finite() or value.high.is_finite():
            return f"between {round_down(value.low, 6)} and {round_up(value.high, 6)}"
        guess = float(estimate(expression, {x: estimate(y, {}).value for x, y in values.items()}).value)
        return f"about {guess:.3g}, not certified" if isfinite(guess) else UNKNOWN
    if not value.low.is_finite():
        return "inf" if value.low > 0 else "-inf"
    with precision():
        if value.low != 0 and not abs(abs(value.low).log()) < 4000:
            return round_up(value.low, 6)
        return written(rational(value.low.str(6, radius=False)))
