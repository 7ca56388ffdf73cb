"""Budgets for a search. They count this thread's CPU time or its steps, so a busy machine changes no verdict."""

from collections.abc import Callable
from time import thread_time

Progress = Callable[[float, float], None]

STEPS_PER_SECOND = 1000
"""The exchange rate between a budget of work and one of time."""


class BudgetSpent(Exception):
    """The budget is spent."""


class Intractable(Exception):
    """An expression is undefined, or too large to work on."""


class Clock:
    """The CPU time since it was made or, if `counting`, the steps since then, in nominal seconds."""

    def __init__(self, *, counting: bool = False, report: Callable[[float], None] = lambda now: None) -> None:
        self.counting, self.report = counting, report
        self.steps, self._start, self._due = 0, thread_time(), 0.0

    def tick(self) -> float:
        """Count a step, report the time every tenth of a second, and return it."""
        self.steps += 1
        if (now := self.now) >= self._due:
            self._due = now + 0.1
            self.report(now)
        return now

    @property
    def now(self) -> float:
        return self.steps / STEPS_PER_SECOND if self.counting else thread_time() - self._start


class Budget:
    """So many seconds on a clock. A search calls `tick` at each step, and is stopped there."""

    def __init__(self, seconds: float, clock: Clock | None = None) -> None:
        self.clock = clock or Clock()
        self._end = self.clock.now + seconds

    @property
    def left(self) -> float:
        return max(self._end - self.clock.now, 0.0)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left."""
        return Budget(self.left * fraction, self.clock)

    def tick(self) -> None:
        if self.clock.tick() >= self._end:
            raise BudgetSpent
