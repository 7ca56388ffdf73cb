"""What every source of randomness in the gradient provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.quantities import number, shown


class Law(Enum):
    NORMAL = auto()
    STUDENT = auto()
    SIGN = auto()
    UNIFORM = auto()


@dataclass(frozen=True)
class Variates:
    """The independent draws that one step needs. Uniform is on (0, 1); `shape` is Student's df."""

    law: Law
    count: int
    shape: float = 0.0


class Noise(ABC):
    """`independent` says that the steps' draws are independent of each other."""

    kind: ClassVar[str]
    law: ClassVar[Law]
    independent = True

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    def source(self) -> dict[str, Any]:
        """The noise as a study file writes it."""
        return {"kind": self.kind} | {name: np.asarray(value).item() for name, value in vars(self).items()}

    def variates(self, n: int) -> Variates | None:
        return Variates(self.law, n)

    @abstractmethod
    def describe(self) -> str: ...


class AdditiveNoise(Noise):
    """Noise of mean zero that is added to the gradient; `scale` is each coordinate's standard deviation.

    Its constants are exact, or None where it has none. A `norm` is the primal one, so "l1" measures the
    noise by its largest coordinate.
    """

    title: ClassVar[str]

    def __init__(self, scale: Any) -> None:
        self.scale = number(scale, "the noise's scale")
        if self.scale < 0:
            raise InputError(f"the noise's scale must be 0 or more, not {shown(self.scale)}")

    def describe(self) -> str:
        return f"{self.title} noise of standard deviation {shown(self.scale)}"

    @property
    def variance(self) -> sympy.Expr:
        """That of one coordinate."""
        return rational(self.scale) ** 2

    def kurtosis(self) -> sympy.Expr | None:
        """A coordinate's fourth moment over its squared variance."""
        return sympy.Integer(3)

    def fourth_moment(self, n: int) -> sympy.Expr | None:
        """The mean of the Euclidean norm's fourth power."""
        kurtosis = self.kurtosis()
        return None if kurtosis is None else self.variance**2 * n * (kurtosis + n - 1)

    def second_moment(self, n: int, norm: str = "l2") -> sympy.Expr:
        """A bound on the mean of the squared dual norm. It holds given the past only if `independent`."""
        return self.variance * (self._largest_square(n) if norm == "l1" else n)

    def _largest_square(self, n: int) -> sympy.Expr:
        """A bound on the mean of the largest of n squared coordinates, at scale 1."""
        largest = self.sup(1) if self.scale else None
        return sympy.Integer(n) if largest is None else min(sympy.Integer(n), largest**2 / self.variance)

    def sub_gaussian(self) -> sympy.Expr | None:
        """The sub-Gaussian constant along every Euclidean unit vector, given the past."""
        return rational(self.scale)

    def ends(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The least and the greatest value of a coordinate."""
        return None

    def sup(self, n: int, norm: str = "l2") -> sympy.Expr | None:
        """An almost sure bound on the dual norm."""
        ends = self.ends()
        return None if ends is None else max(-ends[0], ends[1]) * sympy.sqrt(1 if norm == "l1" else n)

    def mixing(self, n: int) -> sympy.Expr:
        """The L-mixing constant Psi_2."""
        return sympy.sqrt(self.variance * n)

    def state(self) -> dict[str, np.ndarray]:
        """What the noise remembers, at first: zeros with two axes for a vector, and one for a number."""
        return {}

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        """A kernel function: one step's noise, and what it remembers afterwards."""
        return self.scale * variates, {}
