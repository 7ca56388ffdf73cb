"""Time budgets. They count this thread's CPU time, so a busy machine does not change a verdict."""

from collections.abc import Callable
from time import thread_time

Progress = Callable[[float, float], None]


class OutOfTime(Exception):
    """The budget is spent."""


class Intractable(Exception):
    """An expression is undefined, or too large to work on."""


class Budget:
    def __init__(self, seconds: float, report: Callable[[], None] = lambda: None) -> None:
        self._end = thread_time() + seconds
        self._report = report

    @property
    def left(self) -> float:
        return max(self._end - thread_time(), 0.0)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left."""
        return Budget(self.left * fraction, self._report)

    def tick(self) -> None:
        self._report()
        if not self.left:
            raise OutOfTime
