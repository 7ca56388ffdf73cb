"""Whether a bound meets its target and its conditions, at one N or on a range of N. Every answer is proved."""

from dataclasses import replace

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.growth import Scale
from sgdbounds_bounds.arithmetic.interval import around, span
from sgdbounds_bounds.arithmetic.inverter import Probe
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.exact import InexactError, is_defined, sign
from sgdbounds_bounds.planning.bound_case import BoundCase, window_lengths
from sgdbounds_bounds.planning.margins import Margin, terms, written_out
from sgdbounds_bounds.schedules.binding import varies
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.summation import ROUGH

_SMALL = 2**64
"""Up to this N, exact arithmetic is asked why a ball is wide. Past it, that takes seconds."""

_BOUND_ONLY_BLUR = 2.0**-21
"""How closely the crossing is sought where the windows are only bounded."""

_WIDE_BLUR = 2.0**-13


def _bits(number: int) -> int:
    """Enough to tell a number from its neighbour. Few distinct precisions keep the caches useful."""
    return 128 + 64 * (number.bit_length() // 64 + (number.bit_length() % 64 > 48))


def _log_ratio(left: arb, right: arb) -> arb:
    return (left / right).log() if left > 0 and right > 0 else arb.nan()


class Requirements:
    """The inequalities that a count must satisfy, with the two tests that the inverter needs."""

    def __init__(self, bound_case: BoundCase, margins: tuple[Margin, ...]) -> None:
        self.bound_case = bound_case
        self.bound = {margin: self._bound(margin) for margin in margins}
        self._moving = [each for each in self.bound.values() if varies(each.left) or varies(each.right)]
        self._probes: dict[int, Probe] = {}
        self._fewest_bits = ROUGH if bound_case.schedule.stretched else 128

    def _bound(self, margin: Margin) -> Margin:
        """The margin for this schedule, with the terms that are free of N subtracted from the target.

        Otherwise such a floor would swamp the small terms that decide the count.
        """
        bind, schedule = self.bound_case.bind, self.bound_case.schedule
        left, right = bind(margin.left), bind(margin.right)
        decays = schedule.step.has(s.k) and (schedule.bias == 0 or schedule.bias.has(s.k))
        if (
            margin.goal
            and not self.bound_case.has_blocks
            and not (decays and all(map(varies, terms(margin.left))))
        ):
            parts = [written_out(bind(term)) for term in terms(margin.left)]
            floor = sympy.Add(*(part for part in parts if not varies(part)))
            if floor != 0 and any(map(varies, parts)):
                left, right = sympy.Add(*filter(varies, parts)), self._settled(right - floor)
        return replace(margin, left=left, right=right)

    def _settled(self, room: sympy.Expr) -> sympy.Expr:
        """The room between the floor and the target, taken exactly where the two nearly cancel."""
        with precision():
            if varies(room) or self.bound_case.balls(1, room)[0].rel_accuracy_bits() > 100:
                return room
            try:
                (value,) = self.bound_case.exact(1, room)
                return sympy.S.Zero if sign(value) == 0 else value
            except InexactError:
                return room

    def unmet_at(self, steps: int | None = None) -> tuple[Margin, bool | None] | None:
        """The first margin that is not proved at this N, with False if it is proved to fail.

        Without an N, only the margins that are free of N are tried.
        """
        tried = (pair for pair in self.bound.items() if steps or pair[1] not in self._moving)
        verdicts = ((margin, self.judge(bound, steps or 1).holds) for margin, bound in tried)
        return next(((margin, holds) for margin, holds in verdicts if not holds), None)

    def judge(self, margin: Margin, steps: int) -> Probe:
        """One bound margin at one N: in balls, then more precisely where it is close, then exactly."""
        sides = (margin.left, margin.right)
        for bits in dict.fromkeys((self._fewest_bits, 128, _bits(steps))):
            with precision(bits):
                left, right = self.bound_case.balls(steps, *sides)
                excess = _log_ratio(left, right)
                if not self.bound_case.is_sharp(steps, *sides):
                    proved = (left < right and not window_lengths(margin.right)) or None
                    return Probe(proved, excess + arb(0, _BOUND_ONLY_BLUR))
                decided = bool(left < right or left > right)
                width = 2.0**-30 if self.bound_case.has_blocks else 0.01
                if any(side.rad() > side.abs_lower() * width for side in (left, right)) or left.is_nan():
                    if bits == ROUGH and not self.bound_case.has_blocks:
                        continue
                    probe = self._widely(margin, steps)
                    if probe.holds is not None or steps > _SMALL:
                        return probe
                    return Probe(self._closely(margin, steps), probe.excess)
                if decided and not abs(excess) < 8 * excess.rad():
                    break
        return Probe(bool(left < right) if decided else self._closely(margin, steps), excess)

    def _widely(self, margin: Margin, steps: int) -> Probe:
        """Where the balls are wide, the search follows the end of the interval that can be proved."""
        left, right = self.bound_case.ends(steps, margin.left, margin.right)
        holds = True if left.high < right.low else False if left.low > right.high else None
        width = _log_ratio(left.high, left.low) + _log_ratio(right.high, right.low)
        blur = arb(0, width if width < _WIDE_BLUR else _WIDE_BLUR)
        return Probe(holds, _log_ratio(left.high, right.low) + blur)

    def _closely(self, margin: Margin, steps: int) -> bool | None:
        """A near tie, settled exactly or at twice the precision."""
        with precision(_bits(steps)):
            try:
                sides = self.bound_case.exact(steps, margin.left, margin.right)
                if not all(map(is_defined, sides)):
                    return False
                return sign(sides[0] - sides[1]) < (0 if margin.strict else 1)
            except InexactError:
                pass
        with precision(2 * _bits(steps)):
            left, right = self.bound_case.balls(steps, margin.left, margin.right)
            return bool(left < right) if left < right or left > right else None

    def weigh(self, steps: int, margins: list[Margin] | None = None) -> Probe:
        """The margins that are given, or else all of them, at one N."""
        margins = list(self.bound.values()) if margins is None else margins
        probes = [self.judge(margin, steps) for margin in margins]
        verdicts = [probe.holds for probe in probes]
        holds = False if False in verdicts else None if None in verdicts else True
        # A hypothesis that is met says nothing about where the crossing lies.
        pairs = zip(margins, probes, strict=True)
        steering = (each.excess for margin, each in pairs if not each.holds or (holds and margin.on_target))
        return Probe(holds, max(filter(arb.is_finite, steering), key=arb.mid, default=arb.nan()))

    def probe(self, n: int) -> Probe:
        """The margins that depend on N. The others are for `unmet_at`."""
        if n not in self._probes:
            probe = self.weigh(n, self._moving)
            fault = self.bound_case.schedule.fault(n) if probe.holds else None
            self._probes[n] = Probe(False if fault.proved else None, arb.nan()) if fault else probe
        return self._probes[n]

    def fails_on(self, low: int, high: int | None) -> bool:
        return any(self.margin_fails_on(margin, low, high) for margin in self._moving) or self._ended(low)

    def _ended(self, steps: int) -> bool:
        """Whether the schedule has gone wrong by this step, for every run that gets so far."""
        schedule = self.bound_case.schedule
        fault = None if schedule.step.has(s.N) or schedule.bias.has(s.N) else schedule.bad_value(steps)
        return fault is not None and fault.proved

    def _is_positive(self, expression: sympy.Expr) -> bool:
        constants = {each: self.bound_case.values[each.name] for each in expression.free_symbols - {s.N, s.k}}
        signs = {each: sympy.Dummy(positive=True) for each, value in constants.items() if value.is_positive}
        return bool(rebuilt(expression, signs).is_positive)

    def margin_fails_on(self, margin: Margin, low: int, high: int | None) -> bool:
        sides = (margin.left, margin.right)
        if margin.right == 0 and self._is_positive(margin.left):
            return True  # the target is the floor itself, and the rest may fall below every ball
        narrowness = high // (high - low + 1) if high else 1
        with precision(self._fewest_bits if narrowness < 2**20 else _bits(narrowness)):
            below, above = self.bound_case.intervals(low, high, *sides)
            if below.low > above.high:
                return True
            if high is None:
                scale = Scale(max(low, 2))
                return low > 1 and scale.exceeds(*self.bound_case.growths(scale, *sides))
            if high > 16 * low or window_lengths(*sides):
                return False
            left, right = self.bound_case.slopes(low, high, *sides)
            slope = left.slope + -right.slope
            end = low if slope.low >= 0 else high
            left, right = self.bound_case.balls(end, *sides)
            if slope.high <= 0 or slope.low >= 0:
                # Failing at a pole says nothing about the way there.
                return (left - right).is_finite() and self.judge(margin, end).holds is False
            return bool((around(left - right) + slope * span(low - high, 0)).low > 0)
