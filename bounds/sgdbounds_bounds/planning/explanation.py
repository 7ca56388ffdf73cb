"""Why the best count is what it is: the largest term, how the count scales, and whether success lasts."""

import math
from contextlib import suppress
from itertools import pairwise

from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.inverter import Probe, crossing
from sgdbounds_bounds.arithmetic.logarithmic import from_number
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError, time_limit
from sgdbounds_bounds.claims.symbols import N
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.planning.counting import Attempt
from sgdbounds_bounds.planning.margins import terms
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import Tuner

_NUDGE = 0.02
_FEWEST_TO_SCALE = 10
_SECONDS = 1
"""The CPU time that an explanation may take. Sentences that need longer are left out."""


def explain(attempt: Attempt, constants: list[str]) -> list[str]:
    """Sentences about an attempt that has a count. `constants` are the names whose effect is wanted."""
    steps = attempt.iterations or 1
    required = Requirements(attempt.bound_case, attempt.margins)
    sentences = []
    with suppress(OutOfTimeError), time_limit(_SECONDS):
        sentences.append(_dominant(attempt, required, steps))
        sentences += _scaling(attempt, steps, constants)
        sentences.append(_relapse(required, steps))
    return [sentence for sentence in sentences if sentence]


def _dominant(attempt: Attempt, required: Requirements, steps: int) -> str:
    unmet = required.unmet_at(steps - 1) if steps > 1 else None
    if unmet is None:
        return ""
    margin, bound_case = unmet[0], attempt.bound_case
    start = "" if margin.goal else f"The last condition to be met is that {margin.words}. "
    parts = terms(margin.left)
    with precision():
        whole, *values = bound_case.balls(steps, margin.left, *parts)
        shares = {part: float(value / whole) for value, part in zip(values, parts, strict=True)}
    largest = sorted(shares.items(), key=lambda each: -each[1])
    listed = [f"{text(part)} ({share:.0%})" for part, share in largest if share >= 0.005]
    if len(parts) == 1 or not listed or any(value < 0 for value in values):
        return start.strip()
    others = f", then {' and '.join(listed[1:3])}" if listed[1:] else ""
    return f"{start}The largest term of {'the bound' if margin.goal else 'it'} is {listed[0]}{others}."


def _scaling(attempt: Attempt, steps: int, constants: list[str]) -> list[str]:
    """The count's slope in log-log against each constant, by implicit differentiation of the tuned excess."""
    if steps < _FEWEST_TO_SCALE:
        return []
    bound_case = attempt.asked
    tuner = Tuner.towards(bound_case, attempt.margins)

    def slope(name: str) -> float:
        nudge = _NUDGE / 10 if name == "delta" else _NUDGE  # Near 1, a probability has little room.
        logarithm = from_number(bound_case.values[name]).log
        up, down = (tuner.best(steps, **{name: logarithm + move}).excess for move in (nudge, -nudge))
        return (up - down) / (2 * nudge)

    counts = [steps + -(-steps // 50) * move for move in (-1, 0, 1)]
    points = [(math.log(count), tuner.best(count).excess) for count in counts]
    before, after = ((high - low) / (end - start) for (start, high), (end, low) in pairwise(points))
    gain = (before + after) / 2
    if not (1e-9 < gain < math.inf and abs(before - after) < gain):  # no slope describes the bound here
        return []
    powers = {name: slope(name) / gain for name in constants if bound_case.values[name].is_positive}
    powers = {name: power for name, power in powers.items() if 0.005 <= abs(power) < math.inf}
    if not powers:
        return []
    factors = " * ".join(f"{name}^{round(p, 2 if abs(p) < 10 else 0):g}" for name, p in powers.items())
    retuned = ", tuned afresh," if bound_case.is_open else ""
    return [f"Near these values the count{retuned} scales as {factors}."]


def _relapse(required: Requirements, steps: int) -> str:
    """A count holds at that N. If the bound is not monotone, a longer run may lose it."""

    def failure(n: int) -> Probe:
        holds, excess = required.probe(n)
        return Probe(holds is False, -excess if excess.is_finite() else arb.nan())

    bound_case = required.bound_case
    tuner = Tuner.towards(bound_case, tuple(required.bound))
    # A step that holds N must be summed afresh for each run, which is slow for a vast one.
    longer = (steps + 1, 2 * steps, steps << 10, *([] if bound_case.schedule.step.has(N) else [steps << 64]))
    doubtful = (n for n in longer if tuner.best(n).excess > -0.01 or bound_case.schedule.fault(n))
    later = next((n for n in doubtful if failure(n).holds), None)
    if later is None:
        return ""
    lost = crossing(failure, later, low=steps, ceiling=later) or later
    again = crossing(
        required.probe, lost + 1, low=lost, ceiling=lost << 48, hopeless=lambda n: required.fails_on(n, None)
    )
    regained = f", and met again at {again}" if again else ""
    return f"More steps can lose it: the target is missed at N = {lost}{regained}."
