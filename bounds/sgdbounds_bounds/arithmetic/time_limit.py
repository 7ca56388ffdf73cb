"""A limit on the CPU time of a computation. Every walk of an expression tree checks it, however deep it lies."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)
_CLOCK_IS_DUE = itertools.cycle([True] + [False] * 31)  # reading the clock costs as much as a short walk


class OutOfTimeError(Exception):
    """The time limit has passed."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTimeError` in this block once this thread has worked for so long, or an outer limit ends."""
    token = _DEADLINE.set(min(_DEADLINE.get(), time.thread_time() + seconds))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> None:
    if next(_CLOCK_IS_DUE) and time.thread_time() > _DEADLINE.get():
        raise OutOfTimeError
