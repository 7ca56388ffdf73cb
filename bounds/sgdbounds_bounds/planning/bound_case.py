"""One case of a claim, with a schedule and values put in, and its value in each kind of arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.enclosure import BALLS
from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import EVERYTHING, INTERVALS, ONE, POINTS, Interval, around, span
from sgdbounds_bounds.arithmetic.program import Arithmetic, compute, program
from sgdbounds_bounds.arithmetic.slopes import SLOPES, Sloped
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Tunable
from sgdbounds_bounds.formulas.exact import EXACT, InexactError
from sgdbounds_bounds.formulas.expressions import WINDOW_NODES, Remaining, WindowMax, has, symbols_in
from sgdbounds_bounds.schedules import Schedule, windows
from sgdbounds_bounds.schedules.binding import bind
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.remaining import RemainingTotal
from sgdbounds_bounds.schedules.totals import ScheduleLeaf


@dataclass(frozen=True)
class BoundCase:
    """A case of a claim, bound to a schedule and to exact `values` for its constants."""

    case: Case
    schedule: Schedule
    values: Mapping[str, sympy.Expr]
    listed_only: bool = False  # whether to leave out the windows that are too many to list, for a lower bound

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
        return has(self.case.bound, Remaining) and has(self.bind(self.case.bound), RemainingTotal)

    @cached_property
    def is_jagged(self) -> bool:
        """Whether a constant step is sought for the paper's windows, in which the bound is a sawtooth."""
        step = self.schedule.step
        return step.has(s.auto) and not step.has(s.k) and 0 in window_lengths(*self.case.expressions)

    def is_sharp(self, steps: int, *expressions: sympy.Basic) -> bool:
        """Whether `balls` encloses the expressions. With very many unequal windows it only bounds them above."""
        return all(self.partition(length, steps).exact for length in window_lengths(*expressions))

    def partition(self, length: sympy.Expr, steps: int) -> windows.Partition:
        size = self.values[length.name] if length.is_Symbol else length
        found = windows.partition(self.schedule.step, steps, int(size), ctx.prec)
        return replace(found, steps=found.covered) if self.listed_only else found

    def balls(self, steps: int, *expressions: sympy.Expr) -> list[arb]:
        return self._walk(expressions, BALLS, arb(steps), lambda leaf: leaf.ball(steps))

    def ends(self, steps: int, *expressions: sympy.Expr) -> list[Interval]:
        """As `balls`, by end points. It is slower, but it stays tight where a sum is only roughly known."""
        return self._walk(expressions, POINTS, span(steps, steps), lambda leaf: around(leaf.ball(steps)))

    def exact(self, steps: int, *expressions: sympy.Expr) -> list[sympy.Expr]:
        return self._walk(expressions, EXACT, sympy.Integer(steps), lambda leaf: leaf.exact(steps))

    def intervals(self, low: int, high: int | None, *expressions: sympy.Expr) -> list[Interval]:
        return self._walk(expressions, INTERVALS, span(low, high), lambda leaf: leaf.over(low, high).value)

    def slopes(self, low: int, high: int, *expressions: sympy.Expr) -> list[Sloped]:
        return self._walk(
            expressions, SLOPES, Sloped(span(low, high), ONE), lambda leaf: leaf.over(low, high)
        )

    def growths(self, scale: Scale, *expressions: sympy.Expr) -> list[Growth]:
        return self._walk(expressions, scale.arithmetic, scale.variable, lambda leaf: leaf.growth(scale))

    def _walk(
        self, expressions: tuple[sympy.Expr, ...], arithmetic: Arithmetic, steps: Any, of_leaf: Callable
    ) -> list[Any]:
        def value(node: sympy.Expr) -> Any:
            if isinstance(node, ScheduleLeaf):  # It may hold constants, as a user's sum(k^-p) does.
                constants = {each: self.values[each.name] for each in symbols_in(node) - {s.k, s.N}}
                return of_leaf(rebuilt(node, constants) if constants else node)
            if not node.is_Symbol:
                return of_leaf(_Windowed(self, node))
            if node.name == s.N.name:
                return steps
            given = self.values[node.name]
            return arithmetic.constant(given) if given.is_Rational else compute(given, {}, arithmetic)

        return program(*map(self.bind, expressions))(value, arithmetic)


class _Windowed(NamedTuple):
    """A sum, a maximum or a count over the windows, with the methods of a `ScheduleLeaf`."""

    owner: BoundCase
    node: sympy.Expr

    def ball(self, steps: int) -> arb:
        skeleton, parts = windows.hoisted(self.node)
        values = dict(zip(parts, self.owner.balls(steps, *parts.values()), strict=True))
        partition = self.owner.partition(self.node.args[-1], steps)
        return (partition.largest if isinstance(self.node, WindowMax) else partition.total)(skeleton, values)

    def exact(self, steps: int) -> sympy.Expr:
        raise InexactError

    def over(self, low: int, high: int | None) -> Sloped:
        if self.owner.schedule.step.has(s.N):
            return Sloped(span(0, None), EVERYTHING)
        # More steps only lengthen the last window, or add others.
        bottom = _Windowed(replace(self.owner, listed_only=True), self.node).ball(low)
        return Sloped(span(bottom, None if high is None else self.ball(high)), span(0, None))

    def growth(self, scale: Scale) -> Growth:
        equal = not (self.owner.schedule.step.free_symbols or isinstance(self.node, WindowMax))
        listed = self.owner.partition(self.node.args[-1], scale.low).listed if equal else ()
        if not listed or listed[0].repeats == 1:  # no window is known to be full
            return Growth(self.over(scale.low, None).value)
        full, (skeleton, parts) = listed[0], windows.hoisted(self.node)
        leaves = dict(zip(parts, self.owner.growths(scale, *parts.values()), strict=True))
        leaves |= {symbol: Growth(around(value)) for symbol, value in full.statistics.items()}
        return scale.multiply(
            scale.count(arb(full.repeats) / full.end), compute(skeleton, leaves, scale.arithmetic)
        )


@lru_cache(maxsize=256)
def window_lengths(*expressions: sympy.Basic) -> frozenset[sympy.Expr]:
    return frozenset(node.args[-1] for each in expressions for node in each.atoms(*WINDOW_NODES))


def uses_step(case: Case) -> bool:
    return any(has(expression, s.step.func, *WINDOW_NODES) for expression in case.expressions)
