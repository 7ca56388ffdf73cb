"""Noises that are added to the gradient."""

from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.noise.base import AdditiveNoise, Law, Variates
from sgdbounds_verify.problems.quantities import number, shown


class NoNoise(AdditiveNoise):
    """Exact gradients."""

    kind = "none"

    def __init__(self) -> None:
        super().__init__(0)

    def source(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def describe(self) -> str:
        return "no noise"

    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        return sympy.S.Zero, sympy.S.Zero

    def variates(self, n: int) -> None:
        return None

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        return 0.0, {}


class Gaussian(AdditiveNoise):
    """Independent normal coordinates."""

    kind = "gaussian"
    title = "Gaussian"
    law = Law.NORMAL

    def _largest_square(self, n: int) -> sympy.Expr:
        # Integrate min(1, n exp(-t/2)), which bounds the chance that the largest square exceeds t.
        return sympy.Integer(n) if n <= 5 else 2 + 2 * sympy.log(n)


class Rademacher(AdditiveNoise):
    """Each coordinate is `scale` or minus `scale`, by the toss of a coin."""

    kind = "rademacher"
    title = "Rademacher"
    law = Law.SIGN

    def kurtosis(self) -> sympy.Expr:
        return sympy.S.One

    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        return -rational(self.scale), rational(self.scale)


class Uniform(AdditiveNoise):
    """Each coordinate is uniform within sqrt(3) times `scale` of 0."""

    kind = "uniform"
    title = "uniform"
    law = Law.UNIFORM

    def kurtosis(self) -> sympy.Expr:
        return sympy.Rational(9, 5)

    def _largest_square(self, n: int) -> sympy.Expr:
        return sympy.Rational(3 * n, n + 2)

    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        return -sympy.sqrt(3 * self.variance), sympy.sqrt(3 * self.variance)

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        return (self.scale * np.sqrt(3)) * (2 * variates - 1), {}


class StudentT(AdditiveNoise):
    """Heavy tails: Student's t with `df` degrees of freedom, scaled to standard deviation `scale`."""

    kind = "student-t"
    title = "Student's t"
    law = Law.STUDENT

    def __init__(self, scale: Any, df: Any) -> None:
        super().__init__(scale)
        self.df = number(df, "the noise's df")
        if not 2 < self.df <= 1e6:
            raise InputError(
                f"the noise's df must be above 2 (a finite variance) and at most 1e6, not {shown(self.df)}"
            )

    def describe(self) -> str:
        return f"{super().describe()}, with {shown(self.df)} degrees of freedom"

    def sub_gaussian(self) -> None:
        return None

    def kurtosis(self) -> sympy.Expr | None:
        return 3 + 6 / (rational(self.df) - 4) if self.df > 4 else None

    def variates(self, n: int) -> Variates:
        return Variates(self.law, n, self.df)

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        return (self.scale * np.sqrt(1 - 2 / self.df)) * variates, {}


class AR1(Gaussian):
    """Stationary Gaussian noise in which successive steps have this `correlation`."""

    kind = "ar1"
    title = "AR(1)"
    independent = False

    def __init__(self, scale: Any, correlation: Any) -> None:
        super().__init__(scale)
        self.correlation = number(correlation, "the noise's correlation")
        if not -1 < self.correlation < 1:
            raise InputError(
                f"the noise's correlation must lie strictly between -1 and 1, not {shown(self.correlation)}"
            )

    def describe(self) -> str:
        return f"{super().describe()}, with correlation {shown(self.correlation)}"

    def sub_gaussian(self) -> None:
        return None

    def mixing(self, n: int) -> sympy.Expr:
        return super().mixing(n) / (1 - abs(rational(self.correlation)))

    def state(self) -> dict[str, np.ndarray]:
        return {"last noise": np.zeros((1, 1)), "kept share": np.zeros(1)}

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        # The first step keeps nothing, and so draws from the stationary law.
        kept = state["kept share"]
        noise = kept * state["last noise"] + (self.scale * np.sqrt(1 - kept * kept)) * variates
        return noise, {"last noise": noise, "kept share": self.correlation + 0 * kept}
