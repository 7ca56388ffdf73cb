"""One case of a claim, with a schedule and values put in, and its value in each kind of arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import BALLS, enclose
from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import EVERYTHING, INTERVALS, Interval, around, between
from sgdbounds_bounds.arithmetic.program import Arithmetic, compute, program
from sgdbounds_bounds.arithmetic.slopes import ONE, SLOPES, Sloped, span
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Tunable
from sgdbounds_bounds.formulas.exact import InexactError, exactly
from sgdbounds_bounds.formulas.expressions import Remaining, WindowCount, WindowMax
from sgdbounds_bounds.schedules import Schedule, windows
from sgdbounds_bounds.schedules.binding import WINDOW_NODES, bind
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.remaining import RemainingTotal
from sgdbounds_bounds.schedules.totals import ScheduleLeaf


@lru_cache(maxsize=1024)
def _parameters_in(leaf: ScheduleLeaf) -> frozenset[sympy.Symbol]:
    return frozenset(leaf.free_symbols - {s.k, s.N})


@dataclass(frozen=True)
class BoundCase:
    """A case of a claim, bound to a schedule and to exact `values` for its constants.

    Its methods compute expressions of the case, which must first have been through `bind`.
    """

    case: Case
    schedule: Schedule
    values: Mapping[str, sympy.Expr]

    def having(self, values: Mapping[str, sympy.Expr]) -> "BoundCase":
        """A copy with these values. One for `auto` goes into the step."""
        schedule = self.schedule
        if "auto" in values:
            schedule = replace(schedule, step=rebuilt(schedule.step, {s.auto: values["auto"]}))
        return BoundCase(self.case, schedule, {**self.values, **values})

    def bind(self, expression: sympy.Expr) -> sympy.Expr:
        return bind(expression, self.schedule)

    @property
    def tunables(self) -> list[Tunable]:
        """The free parameters that have no value yet."""
        return [each for each in self.case.tunables if each.symbol.name not in self.values]

    @property
    def is_open(self) -> bool:
        """Whether the step or a parameter has still to be chosen."""
        return bool(self.tunables or self.schedule.step.has(s.auto))

    @property
    def has_windows(self) -> bool:
        return bool(window_lengths(*self.case.expressions))

    @cached_property
    def has_blocks(self) -> bool:
        """Whether it holds a sum over the steps that remain, which a long run has only to within 1%."""
        return bool(self.case.bound.has(Remaining) and self.bind(self.case.bound).has(RemainingTotal))

    @cached_property
    def is_jagged(self) -> bool:
        """Whether a constant step is sought for the paper's windows, in which the bound is a sawtooth."""
        step = self.schedule.step
        return step.has(s.auto) and not step.has(s.k) and 0 in window_lengths(*self.case.expressions)

    def is_sharp(self, steps: int, *expressions: sympy.Basic) -> bool:
        """Whether `balls` encloses the expressions. With very many unequal windows it only bounds them above."""
        return all(self._partition(length, steps).exact for length in window_lengths(*expressions))

    def _leaf_ball(self, node: sympy.Expr, steps: int, listed_only: bool = False) -> arb:
        if node.is_Symbol:
            return arb(steps) if node == s.N else enclose(self.values[node.name])
        if isinstance(node, ScheduleLeaf):
            return self.concrete(node).ball(steps)
        return self._windowed(node, steps, listed_only)

    def balls(self, steps: int, *expressions: sympy.Expr, listed_only: bool = False) -> list[arb]:
        return program(*expressions)(lambda node: self._leaf_ball(node, steps, listed_only), BALLS)

    def ends(self, steps: int, *expressions: sympy.Expr) -> list[Interval]:
        """As `balls`, by end points. It is slower, but it stays tight where a sum is only roughly known."""
        return program(*expressions)(lambda node: around(self._leaf_ball(node, steps)), INTERVALS)

    def exact(self, steps: int, expression: sympy.Expr) -> sympy.Expr:
        def leaf(node: sympy.Expr) -> sympy.Expr:
            if node.is_Symbol:
                return sympy.Integer(steps) if node == s.N else self.values[node.name]
            if isinstance(node, ScheduleLeaf):
                return self.concrete(node).exact(steps)
            raise InexactError

        return exactly(expression, leaf)

    def leaf_range(self, node: sympy.Expr, low: int, high: int | None) -> Sloped:
        """A leaf's range and slope for low <= N <= high."""
        if node.is_Symbol:
            return Sloped(span(low, high), ONE) if node == s.N else self._number(node, SLOPES)
        if isinstance(node, ScheduleLeaf):
            return self.concrete(node).over(low, high)
        if self.schedule.step.has(s.N):
            return Sloped(span(0, None), EVERYTHING)
        # More steps only lengthen the last window, or add others.
        top = arb.pos_inf() if high is None else self._windowed(node, high, False)
        return Sloped(between(self._windowed(node, low, True), top), span(0, None))

    def intervals(self, low: int, high: int | None, *expressions: sympy.Expr) -> list[Interval]:
        return program(*expressions)(lambda node: self.leaf_range(node, low, high).value, INTERVALS)

    def slopes(self, low: int, high: int, *expressions: sympy.Expr) -> list[Sloped]:
        return program(*expressions)(lambda node: self.leaf_range(node, low, high), SLOPES)

    def growths(self, scale: Scale, *expressions: sympy.Expr) -> list[Growth]:
        def leaf(node: sympy.Expr) -> Growth:
            if node.is_Symbol:
                return scale.variable if node == s.N else self._number(node, scale.arithmetic)
            if isinstance(node, ScheduleLeaf):
                return self.concrete(node).growth(scale)
            if self.schedule.step.free_symbols or isinstance(node, WindowMax):
                return Growth(self.leaf_range(node, scale.low, None).value)
            return self._equal_windows_growth(node, scale)

        return program(*expressions)(leaf, scale.arithmetic)

    def concrete(self, leaf: ScheduleLeaf) -> ScheduleLeaf:
        """The leaf with values for the constants in its formula, as in a user's sum(k^-p)."""
        symbols = _parameters_in(leaf)
        return rebuilt(leaf, {symbol: self.values[symbol.name] for symbol in symbols}) if symbols else leaf

    def _number(self, symbol: sympy.Symbol, arithmetic: Arithmetic) -> Any:
        value = self.values[symbol.name]
        return arithmetic.constant(value) if value.is_Rational else compute(value, {}, arithmetic)

    def _partition(self, length: sympy.Expr, steps: int) -> windows.Partition:
        size = self.values[length.name] if length.is_Symbol else length
        return windows.partition(self.schedule, steps, int(size))

    def _windowed(self, node: sympy.Expr, steps: int, listed_only: bool) -> arb:
        partition = self._partition(node.args[-1], steps)
        partition = partition.only_listed() if listed_only else partition
        combine = partition.largest if isinstance(node, WindowMax) else partition.total
        return combine(window_term(node), lambda part: self.balls(steps, part, listed_only=listed_only)[0])

    def _equal_windows_growth(self, node: sympy.Expr, scale: Scale) -> Growth:
        listed = self._partition(node.args[-1], scale.low).listed
        if not listed or listed[0].repeats == 1:  # no window is known to be full
            return Growth(self.leaf_range(node, scale.low, None).value)
        full = listed[0]
        skeleton, parts = windows.hoisted(window_term(node))
        leaves = {symbol: self.growths(scale, part)[0] for symbol, part in parts.items()}
        leaves |= {symbol: Growth(around(value)) for symbol, value in full.statistics.items()}
        count = scale.multiply(scale.variable, Growth(around(arb(full.repeats) / full.end)))
        term = program(skeleton)(leaves.__getitem__, scale.arithmetic)[0]
        return scale.multiply(scale.add(count, Growth(span(-1, 1))), term)


def window_term(node: sympy.Expr) -> sympy.Expr:
    return sympy.S.One if isinstance(node, WindowCount) else node.args[0]


@lru_cache(maxsize=256)
def window_lengths(*expressions: sympy.Basic) -> frozenset[sympy.Expr]:
    return frozenset(node.args[-1] for each in expressions for node in each.atoms(*WINDOW_NODES))
