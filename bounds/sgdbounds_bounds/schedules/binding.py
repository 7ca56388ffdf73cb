"""A claim's sums over `step` and `bias`, rewritten for one schedule."""

from functools import lru_cache

import sympy

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.interval import INTERVALS, span
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import WINDOW_NODES, Largest, Remaining, Rises, has
from sgdbounds_bounds.schedules.closed_forms import multiplied_out, separate
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.monotone import ball_at, endless_stretches
from sgdbounds_bounds.schedules.remaining import RemainingTotal
from sgdbounds_bounds.schedules.schedule import Schedule
from sgdbounds_bounds.schedules.totals import EndlessTotal, RiseCount, ScheduleLeaf, peak_of, total_of

_LIMITS = (((s.k, 1, s.N),), ((s.k, 1, sympy.oo),))


def varies(expression: sympy.Expr) -> bool:
    """Whether the expression depends on the number of steps."""
    return has(expression, s.N, Largest, *WINDOW_NODES)


@lru_cache(maxsize=256)
def sums_forever(schedule: Schedule) -> bool:
    """Whether an endless sum is taken as such. Otherwise it stops at N, which is always valid."""
    if not (schedule.robbins_monro and schedule.summable_bias):
        return False
    # A formula that turned negative after step N would shrink the endless sum.
    shapes = (separate(formula)[1] for formula in (schedule.step, schedule.bias))
    with precision():
        return all(compute(shape, {s.k: span(1, None)}, INTERVALS).low >= 0 for shape in shapes)


@lru_cache(maxsize=8192)
def bind(expression: sympy.Expr, schedule: Schedule) -> sympy.Expr:
    """The expression over the leaves of `totals`. Factors stay outside, so one sum serves every step size."""
    if isinstance(expression, sympy.Sum) and expression.limits not in _LIMITS:
        raise InputError("a sum must run once over k = 1..N; write a sum of a sum as N times the inner one")
    if isinstance(expression, sympy.Sum) and expression.has(Remaining):
        return _remaining_total(expression.function, schedule)
    if isinstance(expression, Rises):
        return _rises(separate(bind(expression.args[0], schedule))[1])
    if isinstance(expression, sympy.Sum):
        endless = expression.limits[0][2] is sympy.oo and sums_forever(schedule)
        parts = _monomials(expression.function)
        return sympy.Add(
            *(bind(factor, schedule) * _total(term, schedule, endless) for factor, term in parts)
        )
    if isinstance(expression, Largest):
        if has(term := bind(expression.args[0], schedule), ScheduleLeaf):
            raise InputError("a max over the steps may hold no sum and no other such max; move it outside")
        if expression.args[0].is_nonnegative:
            return _largest(term)
        first = rebuilt(term, {s.k: sympy.S.One})  # A term of either sign: its first value and its rise.
        return first + peak_of(sympy.Max(term - first, 0, evaluate=False)) if term.has(s.k) else term
    if expression.func in (s.step.func, s.bias.func):
        formula = schedule.step if expression.func == s.step.func else schedule.bias
        return rebuilt(formula, {s.k: expression.args[0]})
    unbound = (part for part in expression.args if has(part, s.step.func, s.bias.func, sympy.Sum, Largest))
    return rebuilt(expression, {part: bind(part, schedule) for part in unbound})


@lru_cache(maxsize=256)
def _monomials(term: sympy.Expr) -> tuple[tuple[sympy.Expr, sympy.Expr], ...]:
    """The term as factors that are free of k, each with the part in k that it multiplies."""
    factors: dict[sympy.Expr, sympy.Expr] = {}
    for product in multiplied_out(term, lambda part: s.k in part.free_symbols):
        parts = sympy.sift(sympy.Mul.make_args(product), lambda part: s.k in part.free_symbols)
        moving = sympy.Mul(*parts[True])
        if moving.has(sympy.Sum, Largest):
            raise InputError("a sum inside a sum may only multiply its terms; move it outside")
        factors[moving] = factors.get(moving, 0) + sympy.Mul(*parts[False])
    return tuple((factor, moving) for moving, factor in factors.items())


@lru_cache(maxsize=1024)
def _total(term: sympy.Expr, schedule: Schedule, endless: bool) -> sympy.Expr:
    factor, shape = sympy.S.One, sympy.S.One
    for part in sympy.Mul.make_args(term):
        base, power = part.as_base_exp()
        whole = power.is_Integer and base in (s.step, s.bias)
        outer, inner = separate(bind(base if whole else part, schedule))
        factor, shape = factor * outer ** (power if whole else 1), shape * inner ** (power if whole else 1)
    if factor == 0:
        return factor
    if endless:
        return factor * EndlessTotal(shape, sympy.oo)
    return factor * (s.N if shape == 1 else total_of(shape))


def _remaining_total(term: sympy.Expr, schedule: Schedule) -> sympy.Expr:
    (rest,) = term.atoms(Remaining)
    divisor, power = (1 / term.as_independent(rest, as_Add=False)[1]).as_base_exp()
    scale, own = divisor.coeff(rest), divisor.coeff(s.step)
    offset, mu = divisor - scale * rest - own * s.step, bind(rest.args[0], schedule)
    if (
        term != (s.step**2 / divisor) ** power
        or power not in (1, 2)
        or own not in (0, scale)
        or offset.has(s.k)
    ):
        raise InputError("a sum over the steps that remain must be of the last iterate's weights")
    factor, shape = separate(schedule.step)
    if shape == 1 and mu == 0:  # Counted from the end, the terms are those of a zeta function.
        start = (offset + own * factor) / (scale * factor)
        return (factor / scale) ** power * total_of((s.k - 1 + start) ** -power)
    return RemainingTotal(shape, s.N, factor, mu, offset / scale, own / scale, power) / scale**power


def _rises(shape: sympy.Expr) -> sympy.Expr:
    """A number, where one serves for every N: steps that grow in a run of 1000, such as a warm-up, count as 1."""
    if shape.free_symbols - {s.k, s.N}:
        return RiseCount(shape, s.N)
    if (found := endless_stretches(shape)) and all(each.never_rises for each in found):
        return sympy.S.Zero
    with precision():
        return sympy.S.One if ball_at(shape, 2, 1000) > ball_at(shape, 1, 1000) else RiseCount(shape, s.N)


def _largest(term: sympy.Expr) -> sympy.Expr:
    """The largest value of a term that is never negative."""
    factor, shape = separate(term)
    if shape == 1:
        return factor
    found = None if shape.free_symbols - {s.k} else endless_stretches(shape)
    if found and len(found) == 1 and found[0].never_rises and factor.is_positive:
        return factor * rebuilt(shape, {s.k: sympy.S.One})
    return abs(factor) * peak_of(shape)
