"""Where values and ticks lie along an axis.

A logarithmic axis is drawn as a linear one of exponents: matplotlib's own overflows on bounds near 1e300, and
spends most of a figure's time on minor ticks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from sgdbounds_bounds.arithmetic import display

Places = NDArray[np.float64]

_PADDING = 0.04
_LARGEST = 1e300


def places(values: Sequence[float | None], scale: str) -> Places:
    """The values' places along the axis, with NaN for those that have none."""
    array = np.array(values, dtype=float)
    if scale == "log":
        return np.log10(np.where(np.isfinite(array) & (array > 0), array, np.nan))
    return np.where(np.abs(array) <= _LARGEST, array, np.nan)


@dataclass(frozen=True)
class Axis:
    """The range that an axis shows, in positions along it."""

    low: float
    high: float
    is_log: bool

    @classmethod
    def around(cls, content: Sequence[Places], scale: str) -> "Axis":
        shown = np.concatenate([np.empty(0), *content])
        shown = shown[np.isfinite(shown)]
        low, high = (float(shown.min()), float(shown.max())) if shown.size else (0.0, 1.0)
        is_point = math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-9 if scale == "log" else 1e-290)
        padding = max(abs(low) * _PADDING, 0.5) if is_point else _PADDING * (high - low)
        return cls(low - padding, high + padding, scale == "log")

    def ticks(self, most: int) -> dict[float, str]:
        """Each tick's place, and its label in matplotlib's mathematics."""
        if not self.is_log:
            values = MaxNLocator(most - 1, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
            ticks = {float(value): _label(value) for value in values}
        elif math.floor(self.high) - math.ceil(self.low) >= 1:
            powers = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
            ticks = {float(power): f"$10^{{{power:z.0f}}}$" for power in powers}
        else:
            ticks = self._within_a_decade(most)
        return {place: label for place, label in ticks.items() if self.low <= place <= self.high}

    def _within_a_decade(self, most: int) -> dict[float, str]:
        base = math.floor(self.low)
        low, high = 10 ** (self.low - base), 10 ** (self.high - base)
        if high > 5 * low:
            values: Sequence[float] = (1, 2, 5, 10, 20, 50, 100)
        else:
            values = MaxNLocator(most - 2, steps=[1, 2, 5, 10]).tick_values(low, high)
        return {base + math.log10(value): _label(float(value) * 10.0**base) for value in values if value > 0}


def _label(value: float) -> str:
    mantissa, power = display.mantissa_and_power(display.measured(float(value) + 0.0, 10))
    return mantissa.replace("-", "−") if power is None else rf"${mantissa}{{\times}}10^{{{power}}}$"
