"""Parameters: the constants that bounds are written in."""

from collections.abc import Callable
from typing import Any, Literal, Self

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.letters import Letter
from sgdbounds_bounds.formulas.values import Range

Role = Literal["problem", "target", "free"]
Side = Literal["up", "down"]

_ASSUMPTIONS: dict[Range, dict[str, bool]] = {
    "positive": {"positive": True},
    "nonnegative": {"nonnegative": True},
    "count": {"positive": True, "integer": True},
    "probability": {"positive": True},
}


class Parameter(Letter):
    """A named constant, and the SymPy symbol that stands for it.

    Its `role` is a constant of the problem, a part of the user's target, or a value that a bound leaves free.
    `rounds` is the side on which every bound stays true: up for a Lipschitz constant, down for a strong
    convexity. `stand_in` takes its place where it is not given. `from_problem` returns its value for a
    `Problem`, or None; the constants of `symbols.py` have none, since every problem works those out itself.
    """

    meaning: str
    range: Range
    role: Role
    rounds: Side
    stand_in: sympy.Expr | None
    from_problem: Callable[[Any], object] | None

    def __new__(
        cls,
        name: str,
        latex: str,
        meaning: str,
        range: Range = "nonnegative",
        role: Role = "problem",
        rounds: Side = "up",
        stand_in: sympy.Expr | int | None = None,
        from_problem: Callable[[Any], object] | None = None,
    ) -> Self:
        if range not in _ASSUMPTIONS or rounds not in ("up", "down"):
            raise InputError(
                f"{quote(name)} must round up or down, with a range among {', '.join(_ASSUMPTIONS)}"
            )
        self = super().__new__(cls, name, latex, **_ASSUMPTIONS[range])
        self.meaning, self.range, self.role, self.rounds = meaning, range, role, rounds
        self.stand_in = None if stand_in is None else sympy.sympify(stand_in, strict=True)
        self.from_problem = from_problem
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        described = (self.name, self.latex, self.meaning, self.range, self.role, self.rounds)
        return (*described, self.stand_in, self.from_problem), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.meaning, self.role, self.rounds)
