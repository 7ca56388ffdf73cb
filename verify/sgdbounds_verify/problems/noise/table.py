"""Noise that takes a few listed values, which need not be symmetric."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.noise.base import AdditiveNoise, Law
from sgdbounds_verify.problems.quantities import numbers, shown

MAX_VALUES = 100
_ROUNDING = 1e-9
"""The sum may miss 1, and the mean 0, by this share, as when a third is typed in decimals. That is put right."""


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
        self.scale = np.float64(sympy.sqrt(self.variance))

    @cached_property
    def _law(self) -> tuple[np.ndarray, np.ndarray]:
        """The values and their probabilities as fractions, with sum 1 and mean 0 exactly."""
        values, chances = (np.array([*map(rational, each)]) for each in (self.values, self.probabilities))
        chances = chances / chances.sum()
        return values - chances @ values, chances

    def source(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "values": self.values.tolist(),
            "probabilities": self.probabilities.tolist(),
        }

    def describe(self) -> str:
        return f"noise with the values {shown(self.values)} and probabilities {shown(self.probabilities)}"

    @property
    def variance(self) -> sympy.Expr:
        return self._law[1] @ self._law[0] ** 2

    def kurtosis(self) -> sympy.Expr:
        return self._law[1] @ self._law[0] ** 4 / self.variance**2

    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        return min(self._law[0]), max(self._law[0])

    def sub_gaussian(self) -> sympy.Expr:
        return (self.ends()[1] - self.ends()[0]) / 2  # Hoeffding's lemma

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray]:
        return self._law[0].astype(float), np.cumsum(self._law[1]).astype(float)

    def sample(self, state: dict[str, Array], variates: Array) -> tuple[Array, dict[str, Array]]:
        values, edges = self._steps
        noise = values[0]
        for value, edge in zip(values[1:], edges, strict=False):
            noise = np.where(variates >= edge, value, noise)
        return noise, {}
