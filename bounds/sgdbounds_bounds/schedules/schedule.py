"""A step and a bias for every k."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.growth import HARMONIC, Scale
from sgdbounds_bounds.arithmetic.program import Arithmetic, compute, program
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.schedules.closed_forms import separate
from sgdbounds_bounds.schedules.kinks import piece_of
from sgdbounds_bounds.schedules.monotone import ball_at, doubtful_index, peak

# 49 * (1/49) falls just short of 1 in floats, which would move a jump by one step.
STEP_FLOATS = Arithmetic(
    FLOATS.constant,
    {**FLOATS.operations}
    | {"floor": lambda x: np.floor(x + 1e-15 * abs(x)), "ceiling": lambda x: np.ceil(x - 1e-15 * abs(x))},
)


@lru_cache(maxsize=1024)
def converges(term: sympy.Expr) -> bool | None:
    """Whether the sum of a term over all k is finite, or None where that cannot be proved either way."""
    if term.free_symbols - {s.k}:
        return None
    with precision():
        for start in (2**16, 2**256):
            scale = Scale(start)
            tail, _ = piece_of(term, {}, start, None)
            coefficient, order, _ = compute(tail, {s.k: scale.variable}, scale.arithmetic)
            if tail == 0 or (order < HARMONIC and coefficient.finite):
                return True
            if order >= HARMONIC and (coefficient.low > 0 or coefficient.high < 0):
                return False
    return None


class Fault(NamedTuple):
    """What is wrong with a schedule, such as a negative step."""

    words: str
    proved: bool  # if not, the schedule may be valid all the same


@dataclass(frozen=True)
class Schedule:
    """The step and the bias, as formulas in k and N. Only the planner puts `auto` in the step."""

    step: sympy.Expr
    bias: sympy.Expr = sympy.S.Zero

    @cached_property
    def stretched(self) -> bool:
        """Whether the step holds both k and N, as a cosine decay does. Its sums start afresh at each N."""
        return bool(self.step.has(s.k) and self.step.has(s.N))

    def floats(self, first: int, count: int, N: int) -> tuple[np.ndarray, np.ndarray]:
        """The steps and the biases for k = first, ..., first + count - 1, in a run of N steps."""
        values = {s.k: first + np.arange(count, dtype=float), s.N: np.float64(N)}
        with np.errstate(all="ignore"):
            steps, biases = program(self.step, self.bias)(values.__getitem__, STEP_FLOATS)
        return np.full(count, steps), np.full(count, biases)

    def bad_value(self, N: int) -> Fault | None:
        """The first step or bias of the run that is not proved finite and at least 0."""
        with precision(128 + N.bit_length()):
            for name, formula in (("step", self.step), ("bias", self.bias)):
                if (index := doubtful_index(formula, N)) is not None:
                    value = ball_at(formula, index, N)
                    wrong = "negative" if value < 0 else "" if value.is_finite() else "undefined"
                    what = f"is {wrong} at" if wrong else "cannot be proved 0 or more from"
                    return Fault(f"{name} {quote(text(formula))} {what} k = {index}", bool(wrong))
        return None

    @lru_cache(maxsize=256)  # noqa: B019 (a schedule is small)
    def fault(self, N: int) -> Fault | None:
        """Why a run of N steps is not valid. Single steps may be 0, as at the end of a cosine."""
        with precision(128 + N.bit_length()):
            moves = ball_at(self.step, 1, N) > 0 or peak(self.step, 1, N, N) > 0
        still = None if moves else Fault(f"step {quote(text(self.step))} is 0 throughout", True)
        return self.bad_value(N) or still

    def require_valid(self, N: int) -> None:
        if fault := self.fault(N):
            raise InputError(f"{fault.words}; give a positive step and a bias of 0 or more for k = 1, 2, ...")

    @cached_property
    def robbins_monro(self) -> bool | None:
        """Whether the steps sum to infinity while their squares do not. None is undecided."""
        shape = separate(self.step)[1]
        steps, squares = converges(shape), converges(shape**2)
        if steps or squares is False:
            return False
        return True if steps is False and squares and not self.step.has(s.N) else None

    @cached_property
    def summable_bias(self) -> bool | None:
        """Whether step times bias has a finite sum. None is undecided."""
        if self.bias == 0:
            return True
        return None if self.bias.has(s.N) else converges(separate(self.step)[1] * separate(self.bias)[1])
