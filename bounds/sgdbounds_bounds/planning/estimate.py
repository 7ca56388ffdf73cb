"""A bound case in floats, on whole arrays of steps and parameters at once. It steers; it certifies nothing."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.logarithmic import LOGS, Logged, from_ball, from_number, log_sum
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import WindowMax
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.margins import Margin
from sgdbounds_bounds.schedules.closed_forms import closed_form
from sgdbounds_bounds.schedules.remaining import RemainingTotal, log_weight
from sgdbounds_bounds.schedules.totals import EndlessTotal, Peak, RiseCount, ScheduleLeaf, StretchedTotal
from sgdbounds_bounds.schedules.windows import STATISTICS, hoisted

FEW_WINDOWS = 300
"""With fewer windows than this, whether the last one is full moves the count by a percent or more."""

_Windows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The logarithms of a number of windows, and of their `STATISTICS`."""

_SINGLE_STEPS = 12  # so many steps at an end are summed one by one, and the rest by Gauss's rule
_ALL_STEPS = 100.5
_LAST_RESOLVED = 1e4
_GAUSS = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


@lru_cache(maxsize=64)
def _quadrature(log_steps: float) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of some k and of their weights in a sum over 1..N. They crowd towards both ends."""
    steps = math.exp(min(log_steps, 700))
    singles = np.log(np.arange(1.0, min(round(steps), _SINGLE_STEPS) + 1))
    if round(steps) <= _SINGLE_STEPS:
        return singles, 0 * singles
    start, end = math.log(_SINGLE_STEPS + 0.5), log_steps + math.log1p(0.5 / steps)
    reach = math.log1p((end - start) / 2)
    offsets = np.expm1(np.linspace(0, reach, 2 + int(reach / 0.25)))
    edges = np.concatenate([start + offsets[:-1], end - offsets[::-1]])
    widths = np.diff(edges)[:, None]
    nodes = np.minimum(edges[:-1, None] + widths * _GAUSS, log_steps)
    return np.append(singles, nodes), np.append(0 * singles, nodes + np.log(widths / 2))


@lru_cache(maxsize=64)
def _from_the_end(log_steps: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The logarithms of some k, from the last to the first; of their weights; and of their j = N + 1 - k."""
    if log_steps < math.log(_ALL_STEPS):
        later = np.log(np.arange(1.0, round(math.exp(log_steps)) + 1))
        return later[::-1], 0 * later, later
    near, weights = _quadrature(log_steps - math.log(2))
    far = log_steps + np.log1p(math.exp(-log_steps) - np.exp(near - log_steps))
    before = np.where(near > 0, np.minimum(far, log_steps - 1e-12), far)  # only the last k is N itself
    return np.append(before, near[::-1]), np.append(weights, weights[::-1]), np.append(near, far[::-1])


def _log_remaining(shape: np.ndarray, log_steps: float) -> np.ndarray:
    """The sum of the shape after each k of `_from_the_end`. Between them it is taken as a power of j/k."""
    nodes, _, later = _from_the_end(log_steps)
    gaps = shape[..., :-1]
    if log_steps >= math.log(_ALL_STEPS):
        density = shape + nodes + later - log_steps
        widths = np.diff(later - nodes)
        rise = np.abs(np.diff(density)) + 1e-9
        mean = np.maximum(density[..., 1:], density[..., :-1]) + np.log(-np.expm1(-rise) / rise)
        gaps = np.where(np.arange(len(nodes) - 1) < _SINGLE_STEPS - 1, gaps, mean + np.log(widths))
    return np.logaddexp.accumulate(np.insert(gaps, 0, -np.inf, axis=-1), axis=-1)


class Estimate:
    """The bound case at one N, given as a whole number or, past any that can be written, by its logarithm.

    `point` maps names to logarithms, as numbers or as columns, and overrides the bound case's values.
    """

    def __init__(self, bound_case: BoundCase, steps: int | float) -> None:
        self.bound_case = bound_case
        self.steps = steps if isinstance(steps, int) else None
        self.log_steps = math.log(steps) if isinstance(steps, int) else steps
        self._fixed: dict[sympy.Expr, Logged] = {s.N: Logged(self.log_steps)}
        self._shapes: dict[sympy.Expr, tuple[np.ndarray, np.ndarray]] = {}

    def logs(self, point: Mapping[str, Any], *expressions: sympy.Expr) -> list[Any]:
        """The logarithms of the expressions' sizes."""
        return [each.log for each in self._values(point, *expressions)]

    def excesses(self, point: Mapping[str, Any], margins: tuple[Margin, ...]) -> list[Any]:
        """For each bound margin, log(left/right) or else something with the sign of left - right."""
        sides = self._values(point, *(side for margin in margins for side in (margin.left, margin.right)))
        with np.errstate(all="ignore"):
            return [_excess(*each) for each in zip(sides[::2], sides[1::2], margins, strict=True)]

    def _values(self, point: Mapping[str, Any], *expressions: sympy.Expr) -> list[Logged]:
        def leaf(node: sympy.Expr) -> Logged:
            if node.is_Symbol and (value := point.get(node.name)) is not None:
                return value if isinstance(value, Logged) else Logged(value)
            if node in self._fixed:
                return self._fixed[node]
            if node.is_Symbol:
                return self._fixed.setdefault(node, from_number(self.bound_case.values[node.name]))
            return (self._scheduled if isinstance(node, ScheduleLeaf) else self._windowed)(node, point)

        with np.errstate(all="ignore"):
            return program(*map(self.bound_case.bind, expressions))(leaf, LOGS)

    def _at(self, nodes: np.ndarray, shape: sympy.Expr, point: Mapping[str, Any]) -> np.ndarray:
        """The logarithms of a formula in k, at those of some k."""
        return self.logs({**point, "k": nodes}, shape)[0] + 0 * nodes

    def _scheduled(self, node: ScheduleLeaf, point: Mapping[str, Any]) -> Logged:
        if isinstance(node, RemainingTotal):
            return self._remaining(node, point)
        if isinstance(node, RiseCount):
            logs = self._at(_quadrature(self.log_steps)[0], node.shape, point)
            rises = np.diff(np.exp(logs - np.max(logs, axis=-1, keepdims=True))) > 1e-6
            return Logged(np.log(rises.sum(axis=-1, keepdims=True)))
        moves = any(symbol.name in point for symbol in node.shape.free_symbols)
        # A sum whose terms hold N starts afresh at each N, which is too slow to steer by.
        slow = isinstance(node, StretchedTotal) and not closed_form(node.shape)
        if not moves and ((self.steps and not slow) or isinstance(node, EndlessTotal)):
            with precision():
                value = from_ball(self.bound_case.balls(self.steps or 1, node)[0])
        else:
            nodes, weights = _quadrature(self.log_steps)
            terms = self._at(nodes, node.shape, point)
            top = terms.max(axis=-1, keepdims=True)
            value = Logged(top if isinstance(node, Peak) else log_sum(terms + weights))
        return value if moves else self._fixed.setdefault(node, value)

    def _remaining(self, node: RemainingTotal, point: Mapping[str, Any]) -> Logged:
        if self.log_steps > _LAST_RESOLVED and node.shape.has(s.N) and node.args[3] != 0:
            return Logged(np.nan)  # with mu, all the weight lies where k/N has been rounded to 1
        nodes, weights, _ = _from_the_end(self.log_steps)
        if node.shape not in self._shapes or node.shape.has(s.auto):
            shape = self._at(nodes, node.shape, point)
            # Near the end of a long decay, rounding leaves 0 for steps that are only small.
            shape = np.where(shape > -np.inf, shape, shape.max() - 37)
            self._shapes[node.shape] = shape, _log_remaining(shape, self.log_steps)
        shape, rest = self._shapes[node.shape]
        factor, mu, beta = self.logs(point, *node.args[2:5])
        own, power = map(int, node.args[5:])
        return Logged(log_sum(weights + power * log_weight(factor + shape, factor + rest, mu, beta, own)))

    def _windowed(self, node: sympy.Expr, point: Mapping[str, Any]) -> Logged:
        skeleton, parts = hoisted(node)
        names, constants = [each.name for each in (*parts, *STATISTICS)], self._values(point, *parts.values())
        total, top = -np.inf, -np.inf
        kinds = self._whole_windows(point) if self.bound_case.is_jagged else self._shared_windows(node, point)
        for count, *statistics in kinds:
            values = dict(zip(names, (*constants, *statistics), strict=True))
            term = np.where(count > -np.inf, self.logs(values, skeleton)[0], -np.inf)
            total = np.logaddexp(total, log_sum(count + term))
            top = np.maximum(top, term.max(axis=-1, keepdims=True))
        return Logged(top if isinstance(node, WindowMax) else total)

    def _whole_windows(self, point: Mapping[str, Any]) -> list[_Windows]:
        """The paper's windows at a constant step: the full ones, and the last."""
        step = np.atleast_1d(self.logs(point, self.bound_case.schedule.step)[0])
        length = np.where(step > -20, np.log(np.maximum(np.floor(np.exp(-step) + 1e-9), 1)), -step)
        count = self.log_steps - length
        few, full = count < math.log(10 * FEW_WINDOWS), np.floor(np.exp(count) + 1e-9)
        share = np.exp(count) - full
        kinds = (
            (np.where(few, np.log(full), count), length),
            (np.where(few & (share > 1e-9), 0, -np.inf), length + np.log(share)),
        )
        return [(number, size + step, size + 2 * step, step) for number, size in kinds]

    def _shared_windows(self, node: sympy.Expr, point: Mapping[str, Any]) -> list[_Windows]:
        """The first window as it is, and each later step's share of a window of steps like itself."""
        step, length = self.bound_case.schedule.step, node.args[-1]
        nodes, weights = _quadrature(self.log_steps) if step.has(s.k) else np.array([[0], [self.log_steps]])
        steps = self._at(nodes, step, point)
        density = steps if length == 0 else -self.logs(point, length)[0] + 0 * steps
        # How much of each node's weight falls into the first window.
        taken = np.exp(np.minimum(weights + density, 500))
        room = np.maximum(1 - (np.cumsum(taken, axis=-1) - taken), 0)
        first = np.minimum(weights, np.log(room) - density)
        later = weights + np.log(np.maximum(-np.expm1(first - weights), 0)) + density
        largest = np.where(room > 0, steps, -np.inf).max(axis=-1, keepdims=True)
        return [
            (np.zeros(1), log_sum(first + steps), log_sum(first + 2 * steps), largest),
            (later, steps - density, 2 * steps - density, steps),
        ]


def _excess(left: Logged, right: Logged, margin: Margin) -> Any:
    both_zero = (left.log == -np.inf) & (right.log == -np.inf)
    excess = np.where(both_zero, np.inf if margin.strict else -np.inf, left.log - right.log)
    if not (left.unsigned and right.unsigned):
        excess = np.where((left.sign == right.sign) | both_zero, excess * left.sign, np.inf * left.sign)
    return np.where(np.isnan(excess), np.inf, excess)
