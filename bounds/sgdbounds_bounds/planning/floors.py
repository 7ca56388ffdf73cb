"""Targets that are out of reach: the floor, its cause, and the proof that no tuning can help."""

import math
from collections import deque

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.growth import BOUNDED, Growth, Scale
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval, span
from sgdbounds_bounds.arithmetic.inverter import CEILING, middle
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import WINDOW_NODES, Remaining, WindowSum
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.margins import Margin, terms, written_out
from sgdbounds_bounds.planning.remarks import about
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import Tuner
from sgdbounds_bounds.schedules.closed_forms import separate
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.schedule import converges
from sgdbounds_bounds.schedules.totals import total_of
from sgdbounds_bounds.schedules.windows import at_even_steps

_FAR = 2**128  # the long run starts here
_MAX_BOXES = 400  # the work allowed to the proof that no choice helps
_TIME = sympy.Symbol("time", positive=True)

Box = dict[sympy.Symbol, Interval]
Counts = tuple[int, int | None]


def in_the_long_run(required: Requirements) -> str:
    """What fails for all large N, and why; or "" if nothing is proved to."""
    bound_case = required.bound_case
    if not bound_case.schedule.step.has(s.N) and (bad := bound_case.schedule.bad_value(_FAR)):
        return f"the schedule ends too early: {bad.words}"
    for margin, bound in required.bound.items():
        if required.margin_fails_on(bound, _FAR, None):
            if margin.goal:
                return _floor(bound_case, margin)
            cause = _cause(bound_case, margin.left + margin.right) if margin.on_target else ""
            return f"{margin.words}, and that fails however long the run{cause}"
    return ""


def _floor(bound_case: BoundCase, goal: Margin) -> str:
    parts = terms(goal.left)
    with precision():
        scale = Scale(_FAR)
        whole, *each = bound_case.growths(scale, goal.left, *parts)
        low, high = scale.values(whole)
        target = about(bound_case.balls(1, goal.right)[0], 12)
        size = f"{'tends to' if high < 1.001 * low else 'stays above'} a floor of {about(low)}"
    pairs = zip(parts, each, strict=True)
    lasting = [part for part, growth in pairs if growth.order >= BOUNDED and growth.coefficient.high > 0]
    culprit = sympy.Add(*lasting) if lasting else goal.left
    course = "grows without limit" if whole.order > BOUNDED else size
    lasts = "" if culprit.is_number else f": {text(culprit)} does not vanish{_cause(bound_case, culprit)}"
    return f"{goal.words} {course}, and never comes down to {target}{lasts}"


def _cause(bound_case: BoundCase, expression: sympy.Expr) -> str:
    """The features of the schedule that keep the expression from vanishing."""
    step, bias = bound_case.schedule.step, bound_case.schedule.bias
    if not expression.has(s.step.func, s.bias.func, *WINDOW_NODES):
        return ""
    if not step.has(s.N) and converges(separate(step)[1]):
        return ", because the steps have a finite sum; let them decay more slowly"
    if step.has(s.N) and not step.has(s.auto):
        with precision():
            (time,) = bound_case.growths(Scale(_FAR), s.A)
        if time.order <= BOUNDED and time.coefficient.finite:
            return ", because the sum of the steps does not grow with N; let them shrink more slowly"
    causes = []
    if expression.has(s.bias.func) and bias != 0 and not bound_case.schedule.summable_bias:
        causes.append("the bias does not decay fast enough")
    only_bias = all(term.has(s.bias.func) for term in sympy.Add.make_args(expression)) and causes
    if not only_bias and not step.has(s.auto):
        if not step.free_symbols:
            causes.append("the step is constant (a smaller or decaying one helps)")
        elif step.has(s.N):
            causes.append("the steps do not shrink fast enough as N grows")
        elif not bound_case.schedule.robbins_monro:
            causes.append("the steps do not decay fast enough")
    return ", because " + " and ".join(causes) if causes else ""


def estimated(bound_case: BoundCase, margins: tuple[Margin, ...]) -> str:
    """How near a very long run comes, by floats."""
    finite = converges(separate(bound_case.schedule.step)[1])
    _, point, estimate = Tuner.towards(bound_case, margins).best(_FAR if finite else math.log(CEILING))
    pairs = zip(margins, estimate.excesses(point, margins), strict=True)
    worst = max(pairs, key=lambda pair: (not pair[0].on_target and pair[1] > 1e-9, pair[1]))[0]
    cause = _cause(bound_case, worst.left + worst.right)
    if not worst.goal:
        return f"{worst.words}, and that fails{cause if worst.on_target else ''}"
    if worst.left.has(Remaining(0)) and not bound_case.schedule.step.free_symbols:
        return f"{worst.words} rises again before it gets there{cause}"
    logarithm = float(np.max(estimate.logs(point, worst.left)[0]))
    if not abs(logarithm) < 1000:
        return f"{worst.words} does not settle{cause}"
    with precision():
        floor = about(arb(logarithm).exp(), 3)
    return f"in the long run {worst.words} {'has a floor of' if cause else 'is'} about {floor}{cause}"


def ruled_out(bound_case: BoundCase, margins: tuple[Margin, ...]) -> bool:
    """Whether the margins fail for every N, step and free parameter, by branch and bound."""
    step, changes = bound_case.schedule.step, {}
    total = total_of(separate(step)[1])
    finite = not step.has(s.N) and converges(total.shape)
    variables = [each.symbol for each in bound_case.tunables]
    if step.has(s.auto):
        rest = bound_case.bind(s.A.definition) / s.auto
        if rest.has(s.auto):
            return False
        changes = {s.auto: _TIME / rest}
        variables.append(_TIME)
    elif s.window in variables and not step.free_symbols:
        # The bound is a weighted mean over the windows, so it is no lower than if all were like the best one.
        sums = (node for margin in margins for node in margin.left.atoms(WindowSum))
        for node in sums:
            changes[bound_case.bind(node)] = s.N / s.window * at_even_steps(node.args[0], step, s.window)

    def opened(side: sympy.Expr) -> sympy.Expr:
        parts = (_near_side(part, margins) for part in terms(side))
        return sympy.Add(*(rebuilt(written_out(bound_case.bind(part)), changes) for part in parts))

    sides = [(margin.strict, opened(margin.left), opened(margin.right)) for margin in margins]
    boxes: deque[tuple[Box, Counts]] = deque([(dict.fromkeys(variables, span(0, None)), (1, None))])
    with precision():
        for _ in range(_MAX_BOXES):
            box, counts = boxes.popleft()
            if not any(_fails_in(bound_case, box, counts, *each) for each in sides):
                symbol = max(box, key=lambda each: _width(box[each]))
                low, high = counts
                if finite and low != high and _width(total.over(low, high).value) > 2 * _width(box[symbol]):
                    cut = 4 * low if high is None else middle(low, high)
                    boxes += [(box, (low, cut)), (box, (cut + 1, high))]
                else:
                    boxes += [(box | {symbol: half}, counts) for half in _halves(box[symbol])]
            if not boxes:
                return True
    return False


def _near_side(term: sympy.Expr, margins: tuple[Margin, ...]) -> sympy.Expr:
    """The term without the far side of each pole that a margin excludes, as step·L < 1 does in 1/(1 - step·L)."""
    rooms = {each.right - each.left for each in margins}
    for base in dict.fromkeys(node.base for node in sympy.preorder_traversal(term) if node.is_Pow):
        if base.primitive()[1] in rooms:
            term = rebuilt(term, {base: sympy.Max(base, 0, evaluate=False)})
    return term


def _fails_in(
    bound_case: BoundCase, box: Box, counts: Counts, strict: bool, left: sympy.Expr, right: sympy.Expr
) -> bool:
    def leaf(node: sympy.Expr) -> Interval:
        if isinstance(node, WINDOW_NODES) or (node.args and node.has(*box)):
            return span(0, None)
        return box[node] if node in box else bound_case.intervals(*counts, node)[0]

    sides = program(left, right)
    low, high = sides(leaf, INTERVALS)
    if low.low > high.high or (strict and low.low >= high.high):
        return True
    endless = next((symbol for symbol, side in box.items() if side.low >= 2 and not side.finite), None)
    if endless is None:
        return False
    scale = Scale(int(box[endless].low.floor().mid().unique_fmpz()))
    growths = sides(lambda node: scale.variable if node == endless else Growth(leaf(node)), scale.arithmetic)
    return scale.exceeds(*growths)


def _width(side: Interval) -> arb:
    """On a log scale on which 0 and infinity are near."""
    low, high = (arb(-12) if x.is_zero() else x.log().asinh() if x.is_finite() else arb(12) for x in side)
    return ((high - low) / (1 + min(abs(low), abs(high)) ** 3)).mid()


def _halves(side: Interval) -> tuple[Interval, Interval]:
    low, high = side
    if low.is_zero():
        cut = (high * high / 16 if high <= 1 else arb(1)).mid()
    else:
        cut = ((low * high).sqrt() if high.is_finite() else 16 * low * low).mid()
    return Interval(low, cut), Interval(cut, high)
