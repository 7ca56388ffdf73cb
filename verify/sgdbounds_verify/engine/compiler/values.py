"""What a trace is made of: the layout of trials in lanes, their values, and the data that they read."""

from dataclasses import dataclass, field

import numpy as np

from sgdbounds_bounds.errors import InputError

REAL, WORD, MASK = "double", "i64", "i1"

LINE = 8
"""The doubles in a cache line. Each scratch field has so many spare rows, to be filled a block at a time."""


class Unsupported(InputError):
    """A kernel function asked for an operation that the compiler does not implement."""

    def __init__(self, action: str) -> None:
        super().__init__(f"the compiler cannot {action}; see problems.kernel_functions for what it can do")


@dataclass(frozen=True)
class Layout:
    """How a tile lies in vector lanes: a row of a field holds so many `coordinates` of each of the `trials`.

    The coordinates fix the order of a trial's sums, and the trials change only the speed.
    """

    dimension: int
    trials: int
    coordinates: int = 1

    @property
    def width(self) -> int:
        return self.trials * self.coordinates

    def rows(self, length: int) -> int:
        """How many rows hold this many numbers of each trial."""
        return -(-length // self.coordinates)


@dataclass(eq=False)
class KernelData:
    """The constants that a kernel reads, the most coordinates in any of its fields, and its scratch fields."""

    numbers: list[float] = field(default_factory=list)
    columns: list[np.ndarray] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    longest: int = 0
    scratch_fields: int = 0
    tuned: bool = False


@dataclass(eq=False)
class Loop:
    """A loop over the rows of fields of one `length`. `position` is its place among the function's lines."""

    index: str
    position: int
    length: int
    body: list[str] = field(default_factory=list)
    after: list = field(default_factory=list)
    loaded: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class Value:
    """A number or a field of each trial. `loop` computes a field, or finishes a reduction.

    A field in memory has a `place`. One that is no tile's own has `sources` instead, where its coordinates lie in
    order: one for each trial, or one for all. `length` counts a field's rows, and is 0 for the iterate's.
    """

    kind: str
    name: str = ""
    is_field: bool = False
    loop: Loop | None = None
    place: str = ""
    sources: tuple[str, ...] = ()
    length: int = 0
