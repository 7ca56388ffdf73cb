"""What a trace is made of: the layout of trials in lanes, their values, and the data that they read."""

from dataclasses import dataclass, field

import numpy as np

from sgdbounds_bounds.errors import InputError

REAL, WORD, MASK = "double", "i64", "i1"

ACROSS_FROM = 128
"""From this dimension on, a step's lanes hold coordinates. The choice fixes a trial's random numbers and the
order of its sums, so it depends on the dimension alone."""

ACROSS_WIDTH = 16

LINE = 8
"""The doubles in a cache line. Each scratch field has so many spare rows, to be filled a block at a time."""


class Unsupported(InputError):
    """A kernel function asked for an operation that the compiler does not implement."""

    def __init__(self, action: str) -> None:
        super().__init__(f"the compiler cannot {action}; see problems.kernel_functions for what it can do")


@dataclass(frozen=True)
class Layout:
    """How trials lie in vector lanes: `width` trials side by side or, if `across`, so many coordinates of one."""

    dimension: int
    width: int
    across: bool

    @property
    def trials(self) -> int:
        return 1 if self.across else self.width

    def rows(self, length: int) -> int:
        """How many vectors hold this many numbers of each trial."""
        return -(-length // self.width) if self.across else length


@dataclass(eq=False)
class KernelData:
    """The constants that a kernel reads, the most coordinates in any of its fields, and its scratch fields."""

    numbers: list[float] = field(default_factory=list)
    columns: list[np.ndarray] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    longest: int = 0
    scratch_fields: int = 0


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

    A field in memory has a `place`, which is `shared` if it holds one number for each coordinate, the same in
    every trial. `length` counts a field's coordinates, and is 0 for as many as the iterate has.
    """

    kind: str
    name: str = ""
    is_field: bool = False
    loop: Loop | None = None
    place: str = ""
    shared: bool = False
    length: int = 0
