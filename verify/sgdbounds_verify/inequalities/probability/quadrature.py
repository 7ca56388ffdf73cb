"""Expectations without a closed form: certified by quadrature in one draw, and by cells in several."""

import heapq
import operator
from collections.abc import Mapping
from functools import cache, lru_cache, reduce
from itertools import count, pairwise
from typing import Any

import numpy as np
import sympy
from flint import acb, arb
from sympy import S

from sgdbounds_bounds.arithmetic.enclosure import BALLS, precision
from sgdbounds_bounds.arithmetic.floats import Approximation
from sgdbounds_bounds.arithmetic.interval import EVERYTHING, Interval, around, between, hull, span
from sgdbounds_bounds.arithmetic.program import Arithmetic, program
from sgdbounds_verify.inequalities.algebra.nodes import Abs, Max, When, floor, parts, substitute
from sgdbounds_verify.inequalities.algebra.special import NormalTail
from sgdbounds_verify.inequalities.algebra.values import Opaque, enclose, estimate, signs_of
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.probability.distributions import Continuous, StandardNormal, StudentDraw
from sgdbounds_verify.inequalities.probability.moments import draws, moment, multiply_out

_S = sympy.Dummy("s")
_CELLS = 1000
_SAMPLES = 1024


class Integral(Opaque):
    """The expectation of its argument over the continuous draws in it."""

    def estimate(self, values: Mapping[Any, Any]) -> Approximation:
        body = self.args[0]
        wide = {key: np.expand_dims(value, -1) for key, value in values.items()}
        random = draws(body)
        if len(random) == 1:  # The tanh-sinh rule, in the draw's quantiles.
            t = np.linspace(-3, 3, 241)
            levels = [(1 + np.tanh(np.pi / 2 * np.sinh(t))) / 2]
            weights = np.cosh(t) / np.cosh(np.pi / 2 * np.sinh(t)) ** 2
        else:  # Latin hypercube sampling.
            generator, weights = np.random.default_rng(0), np.ones(_SAMPLES)
            levels = [(generator.permutation(_SAMPLES) + 0.5) / _SAMPLES for _ in random]
        for w, u in zip(random, levels, strict=True):
            wide[w] = w.quantile(u, *(estimate(parameter, wide).value for parameter in w.parameters))
        sampled = estimate(body, wide).value * np.ones_like(weights)  # A factor of 0 may have left no draw.
        value, coarse = (np.average(sampled[..., ::n], -1, weights[::n]) for n in (1, 2))
        noise = 3 * sampled.std(-1) / _SAMPLES**0.5 if len(random) > 1 else 0
        rounding = 1e-9 * np.average(abs(sampled), -1, weights)
        return Approximation(value, abs(value - coarse) + noise + rounding)

    def enclose(self, values: Mapping[Any, Interval]) -> Interval:
        body = self.args[0]
        given = {x: values[x] for x in parts(body, sympy.Symbol)}
        if not all(x.high - x.low <= abs(x.low) * 1e-20 < arb.pos_inf() for x in given.values()):
            return _meet(EVERYTHING, enclose(body, values))
        return _at_point(body, tuple((x, *(end.man_exp() for end in value)) for x, value in given.items()))


@lru_cache(maxsize=256)
def _at_point(body: sympy.Expr, ends: tuple[tuple[sympy.Symbol, Any, Any], ...]) -> Interval:
    """Arb's numbers cannot be hashed, so the variables' ends come as mantissas and exponents."""
    values = {x: between(arb(low), arb(high)) for x, low, high in ends}
    found = _meet(EVERYTHING, enclose(body, values))
    with precision(80):
        if len(draws(body)) == 1:
            found = _meet(found, _by_quadrature(body, values))
        loose = not found.high - found.low < 1e-3
        if loose and len(draws(body)) <= 3 and (found.low.is_finite() or found.high.is_finite()):
            found = _meet(found, _by_cells(body, values))
    return found


def _meet(a: Interval, b: Interval) -> Interval:
    return Interval(max(a.low, b.low), min(a.high, b.high)) if b.defined else a


def _by_quadrature(body: sympy.Expr, values: Mapping[Any, Interval]) -> Interval:
    (w,) = draws(body)
    path, first, last = w.path(_S)
    integrand = substitute(body, {w: path}) * w.density(path) * path.diff(_S)
    fixed: dict[sympy.Expr, acb] = {}

    def at(s: acb, analytic: bool) -> acb:
        def leaf(node: sympy.Expr) -> acb:
            if node == _S:
                return s
            if _S not in parts(node, sympy.Symbol):
                if node not in fixed:
                    fixed[node] = acb(enclose(node, values).ball)
                return fixed[node]
            if isinstance(node, NormalTail):
                return (program(*node.args)(leaf, _COMPLEX[analytic])[0] / arb(2).sqrt()).erfc() / 2
            if isinstance(node, When):
                test, a, b = program(*node.args)(leaf, _COMPLEX[analytic])
                return _choose(test, a, b, analytic)
            return _NAN

        return program(integrand)(leaf, _COMPLEX[analytic])[0]

    pieces = pairwise(sorted({first, last, *(s for s in (-30, -4, 0, 4, 30) if first < s < last)}))
    integrals = (acb.integral(at, a, b, rel_tol=2**-44, abs_tol=2**-70, eval_limit=2500) for a, b in pieces)
    total = around(sum(integrals).real)
    for side, end in ((-1, first), (1, last)):
        cut = path.xreplace({_S: sympy.Integer(end)})
        if cut != w.support.end(side)[0]:
            total += _beyond(body, w, cut, side, values)
    return total


def _beyond(
    body: sympy.Expr, w: Continuous, cut: sympy.Expr, side: int, values: Mapping[Any, Interval]
) -> Interval:
    """The part of the expectation that lies past `cut`, on one side."""
    edge = enclose(cut, values)
    piece = {**values, w: hull(edge, around(BALLS.constant(w.support.end(side)[0])))}
    mass = enclose(w.tail(cut) if side > 0 else 1 - w.tail(cut), values)
    crude = Interval(arb(0), mass.high) * enclose(body, piece)
    if crude.finite:
        return crude
    # Markov: on the piece |w/cut|^r >= 1, and a majorant times |w|^r has a closed form.
    r = -S.One / 8 if w.support.end(side)[0] == 0 else S.One / 4 if isinstance(w, StudentDraw) else S(16)
    try:
        terms = multiply_out(_majorant(body, w, piece) * Abs(w) ** r)
    except Intractable:
        return crude
    total = terms.pop(S.One, S.Zero)
    for random, coefficient in terms.items():
        found = moment(random)
        if found is None or not all(enclose(need, values).low > 0 for need in found.needs):
            return crude
        total += coefficient * found.value
    bound = enclose(total / Abs(cut) ** r, values).high
    return _meet(Interval(bound.neg(exact=True), bound), crude) if bound.is_finite() else crude


def _majorant(node: sympy.Expr, w: Continuous, piece: Mapping[Any, Interval]) -> sympy.Expr:
    """A bound on |node| over a piece that lies near 0 or beyond ±1, made of powers and exponentials of w."""
    if not draws(node):
        return Abs(node)
    if node == w:
        return w**2 if isinstance(w, StandardNormal) else Abs(w)
    if isinstance(node, sympy.cosh | sympy.sinh):
        return sympy.Add(*(_majorant(sympy.exp(sign * node.args[0]), w, piece) for sign in (1, -1)))
    if isinstance(node, sympy.exp):
        signs = {x: signs_of(enclose(x.args[0], piece)) for x in parts(node, Abs)}
        plain = substitute(node, {x: min(sign) * x.args[0] for x, sign in signs.items() if len(sign) == 1})
        if all(random == 1 or moment(random) for random in multiply_out(plain)):
            return plain
    if (largest := enclose(Abs(node), piece).high) < 1e30:
        return sympy.Integer(int(largest.ceil().unique_fmpz() or 10**30))
    if node.is_Add or node.is_Mul or isinstance(node, Abs | Max | When):
        branches = [_majorant(x, w, piece) for x in node.args[isinstance(node, When) :]]
        return sympy.Mul(*branches) if node.is_Mul else sympy.Add(*branches)
    if isinstance(node, sympy.log) and list(multiply_out(node.args[0])) == [w] and w.support.low == 0:
        return 16 * (node.args[0] ** (S.One / 16) + node.args[0] ** -(S.One / 16))
    if node.is_Pow and node.base == w and w.support.low == 0:
        return node
    inner = _majorant(node.args[0], w, piece)
    terms = [coefficient * random for random, coefficient in multiply_out(inner).items()]
    if node.is_Pow and not draws(node.exp) and 0 <= (exponent := enclose(node.exp, piece)).low < 32:
        if node.exp.is_Rational and not node.exp.is_Integer:  # (a + b)^p <= (2a)^p + (2b)^p
            return sympy.Add(*((len(terms) * term) ** node.exp for term in terms))
        return 1 + inner ** int(exponent.high.ceil().unique_fmpz())
    if isinstance(node, floor):
        return inner + 1
    if isinstance(node, sympy.log) and enclose(node.args[0], piece).low >= 1:  # log(u) <= 8 u^(1/8)
        return 8 * sympy.Add(*(term ** (S.One / 8) for term in terms))
    raise Intractable


def _by_cells(body: sympy.Expr, values: Mapping[Any, Interval]) -> Interval:
    """The sum of probability times range over boxes, always halving the box that is least certain."""
    random, order = draws(body), count()

    @cache
    def mass(w: Continuous, a: float, b: float) -> Interval:
        """The chance that w lies between a and b."""
        left, right = (enclose(w.tail(_S), {**values, _S: Interval(arb(x), arb(x))}) for x in (a, b))
        return _meet(left + -right, span(0, 1))

    def cell(box: tuple[tuple[float, float], ...]) -> tuple[float, int, Any, Interval]:
        sides = list(zip(random, box, strict=True))
        chance = reduce(operator.mul, (mass(w, a, b) for w, (a, b) in sides))
        low, high = enclose(body, {**values, **{w: Interval(arb(a), arb(b)) for w, (a, b) in sides}})
        width = np.nan_to_num(min(float(high - low), 100 * (1 + float(abs(low).min(abs(high))))), nan=1)
        return -float(chance.high) * width, next(order), box, chance * Interval(low, high)

    cells = [cell(tuple((float(w.support.low), float(w.support.high)) for w in random))]
    while len(cells) < _CELLS:
        box = heapq.heappop(cells)[2]
        i = max(range(len(box)), key=lambda i: float(mass(random[i], *box[i]).high))
        a, b = box[i]
        middle = (a + b) / 2 if np.isfinite(b - a) else 0.0 if a == -b else 2 * a + 1 if b > -a else 2 * b - 1
        for half in ((a, middle), (middle, b)):
            heapq.heappush(cells, cell((*box[:i], half, *box[i + 1 :])))
    return reduce(operator.add, (entry[3] for entry in cells))


_NAN = acb(arb.nan(), arb.nan())


def _choose(test: acb, a: acb, b: acb, analytic: bool) -> acb:
    if test.real > 0 or test.real < 0:
        return a if test.real > 0 else b
    return _NAN if analytic else a.union(b)


def _power(x: acb, y: acb, analytic: bool) -> acb:
    if not analytic and x.contains(0) and y.imag.is_zero() and y.real > 0:
        return acb(arb(0, (abs(x).upper() ** y.real).upper()))
    return x.pow(y, analytic=analytic)


def _complex(analytic: bool) -> Arithmetic:
    """Arb's integrator needs NaN wherever the integrand may not be analytic, when it asks for that."""
    entire = {name: getattr(acb, name) for name in ("exp", "sin", "cos", "tanh", "sinh", "cosh", "erf")}
    branched: dict[str, Any] = {
        "sqrt": lambda x: x.sqrt(analytic=analytic),
        "log": lambda x: x.log(analytic=analytic),
        "pow": lambda x, y: _power(x, y, analytic),
        "atan": lambda x: x.atan() if abs(x.imag) < 1 or abs(x.real) > 0 else _NAN,
        "Abs": lambda x: x.real_abs(analytic=analytic),
        "floor": lambda x: x.real_floor(analytic=analytic),
        "Max": lambda x, y: _choose(x - y, x, y, analytic),
    }
    plain: dict[str, Any] = {"add": operator.add, "mul": operator.mul, "ipow": operator.pow}
    return Arithmetic(lambda number: acb(BALLS.constant(number)), entire | branched | plain)


_COMPLEX = {analytic: _complex(analytic) for analytic in (False, True)}
