"""The randomness in a gradient. A new kind is a class and an entry in `NOISES`."""

from dataclasses import dataclass
from enum import Enum, auto
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.quantities import Part, number, numbers, shown

MAX_BATCH = 1_000_000
MAX_VALUES = 100
_ROUNDING = 1e-9
"""A table's sum may miss 1, and its mean 0, by this share, as when a third is typed. That is put right."""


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


class Noise(Part):
    """A source of randomness. `independent` says that the steps' draws are independent of each other."""

    law: ClassVar[Law]
    independent = True

    def variates(self, n: int) -> Variates | None:
        return Variates(self.law, n)


class AdditiveNoise(Noise):
    """Noise of mean zero that is added to the gradient; `scale` is each coordinate's standard deviation.

    Its constants are exact, or None where it has none. A `norm` is the primal one, so "l1" measures the
    noise by its largest coordinate. At scale 1, a coordinate has the fourth moment `kurtosis`, and a symmetric
    one the greatest size `peak`. `light_tails` says that, given the past, they are no heavier than a normal's.
    """

    title: ClassVar[str]
    kurtosis: sympy.Expr | None = sympy.Integer(3)
    peak: sympy.Expr | None = None
    light_tails = True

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

    def fourth_moment(self, n: int) -> sympy.Expr | None:
        """The mean of the Euclidean norm's fourth power."""
        return None if self.kurtosis is None else self.variance**2 * n * (self.kurtosis + n - 1)

    def second_moment(self, n: int, norm: str = "l2") -> sympy.Expr:
        """A bound on the mean of the squared dual norm. It holds given the past only if `independent`."""
        return self.variance * (self._largest_square(n) if norm == "l1" else n)

    def _largest_square(self, n: int) -> sympy.Expr:
        """A bound on the mean of the largest of n squared coordinates, at scale 1."""
        largest = self.sup(1) if self.scale else None
        return sympy.Integer(n) if largest is None else min(sympy.Integer(n), largest**2 / self.variance)

    def sub_gaussian(self) -> sympy.Expr | None:
        """The sub-Gaussian constant along every Euclidean unit vector, given the past."""
        return rational(self.scale) if self.light_tails else None

    def ends(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The least and the greatest value of a coordinate."""
        return None if self.peak is None else (-(top := self.peak * rational(self.scale)), top)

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


class NoNoise(AdditiveNoise):
    """Exact gradients."""

    kind = "none"
    peak = sympy.S.Zero

    def __init__(self) -> None:
        super().__init__(0)

    def describe(self) -> str:
        return "no noise"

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
    kurtosis = peak = sympy.S.One


class Uniform(AdditiveNoise):
    """Each coordinate is uniform within sqrt(3) times `scale` of 0."""

    kind = "uniform"
    title = "uniform"
    law = Law.UNIFORM
    kurtosis, peak = sympy.Rational(9, 5), sympy.sqrt(3)

    def _largest_square(self, n: int) -> sympy.Expr:
        return sympy.Rational(3 * n, n + 2)

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        return (self.scale * np.sqrt(3)) * (2 * variates - 1), {}


class StudentT(AdditiveNoise):
    """Heavy tails: Student's t with `df` degrees of freedom, scaled to standard deviation `scale`."""

    kind = "student-t"
    title = "Student's t"
    law = Law.STUDENT
    light_tails = False

    def __init__(self, scale: Any, df: Any) -> None:
        super().__init__(scale)
        self.df = number(df, "the noise's df")
        if not 2 < self.df <= 1e6:
            raise InputError(
                f"the noise's df must be above 2 (a finite variance) and at most 1e6, not {shown(self.df)}"
            )
        self.kurtosis = 3 + 6 / (rational(self.df) - 4) if self.df > 4 else None

    def describe(self) -> str:
        return f"{super().describe()}, with {shown(self.df)} degrees of freedom"

    def variates(self, n: int) -> Variates:
        return Variates(self.law, n, self.df)

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        return (self.scale * np.sqrt(1 - 2 / self.df)) * variates, {}


class AR1(Gaussian):
    """Stationary Gaussian noise in which successive steps have this `correlation`."""

    kind = "ar1"
    title = "AR(1)"
    independent = light_tails = False

    def __init__(self, scale: Any, correlation: Any) -> None:
        super().__init__(scale)
        self.correlation = number(correlation, "the noise's correlation")
        if not -1 < self.correlation < 1:
            raise InputError(
                f"the noise's correlation must lie strictly between -1 and 1, not {shown(self.correlation)}"
            )

    def describe(self) -> str:
        return f"{super().describe()}, with correlation {shown(self.correlation)}"

    def mixing(self, n: int) -> sympy.Expr:
        return super().mixing(n) / (1 - abs(rational(self.correlation)))

    def state(self) -> dict[str, np.ndarray]:
        return {"last noise": np.zeros((1, 1)), "kept share": np.zeros(1)}

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        # The first step keeps nothing, and so draws from the stationary law.
        kept = state["kept share"]
        noise = kept * state["last noise"] + (self.scale * np.sqrt(1 - kept * kept)) * variates
        return noise, {"last noise": noise, "kept share": self.correlation + 0 * kept}


class TableNoise(AdditiveNoise):
    """Each coordinate independently takes one of `values`, with these `probabilities` or else equal ones."""

    kind = "table"
    law = Law.UNIFORM

    def __init__(self, values: Any, probabilities: Any = None) -> None:
        self.values = numbers(values, "the noise's values")
        size = self.values.size
        if not 2 <= size <= MAX_VALUES or np.ptp(self.values) == 0:
            raise InputError(f"the noise's values must be a list of 2 to {MAX_VALUES} numbers that differ")
        chances = np.full(size, 1 / size) if probabilities is None else probabilities
        self.probabilities = numbers(chances, "the noise's probabilities")
        if self.probabilities.size != size or not np.all(self.probabilities > 0):
            raise InputError(f"the noise needs {size} probabilities above 0, one for each of its values")
        if abs(self.probabilities.sum() - 1) > _ROUNDING:
            raise InputError(f"the noise's probabilities sum to {self.probabilities.sum():.12g}; make that 1")
        mean = self.probabilities @ self.values
        if abs(mean) > _ROUNDING * (self.probabilities @ np.abs(self.values)):
            raise InputError(f"the noise's mean is {mean:.6g}; make it 0, and give any offset as bias")
        # In fractions, with sum 1 and mean 0 exactly.
        exact, weights = (np.array([*map(rational, each)]) for each in (self.values, self.probabilities))
        self._weights = weights / weights.sum()
        self._centred = exact - self._weights @ exact
        self.scale = np.float64(sympy.sqrt(self.variance))
        self.kurtosis = self._weights @ self._centred**4 / self.variance**2
        self._steps = self._centred.astype(float), np.cumsum(self._weights).astype(float)

    def describe(self) -> str:
        return f"noise with the values {shown(self.values)} and probabilities {shown(self.probabilities)}"

    @property
    def variance(self) -> sympy.Expr:
        return self._weights @ self._centred**2

    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        return min(self._centred), max(self._centred)

    def sub_gaussian(self) -> sympy.Expr:
        return (self.ends()[1] - self.ends()[0]) / 2  # Hoeffding's lemma

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        values, edges = self._steps
        noise = values[0]
        for value, edge in zip(values[1:], edges, strict=False):
            noise = np.where(variates >= edge, value, noise)
        return noise, {}


class ZerothOrder(Noise):
    """(f(x + mu u) - f(x)) u / mu with u standard normal. `smoothing` is mu: a number or a formula in k."""

    kind = "zeroth-order"
    law = Law.NORMAL

    def __init__(self, smoothing: Any) -> None:
        self.smoothing: sympy.Expr = parse_bias(smoothing, what="smoothing")
        if self.smoothing.is_positive is False:
            raise InputError(f"the smoothing must be positive, not {quote(smoothing)}")

    def describe(self) -> str:
        return f"zeroth-order estimates with Gaussian smoothing {self.smoothing}"


class MiniBatch(Noise):
    """The mean gradient of `size` rows of the data, drawn with replacement."""

    kind = "mini-batch"
    law = Law.UNIFORM

    def __init__(self, size: Any) -> None:
        if isinstance(size, bool) or not isinstance(size, Integral) or not 1 <= int(size) <= MAX_BATCH:
            raise InputError(f"batch must be a whole number from 1 to {MAX_BATCH:,}, not {quote(size)}")
        self.size = int(size)

    def variates(self, n: int) -> Variates:
        return Variates(self.law, self.size)

    def describe(self) -> str:
        return f"mini-batches of {self.size}, drawn with replacement"


NOISES: dict[str, type[Noise]] = {
    kind.kind: kind
    for kind in (NoNoise, Gaussian, Rademacher, Uniform, StudentT, AR1, TableNoise, ZerothOrder, MiniBatch)
}
