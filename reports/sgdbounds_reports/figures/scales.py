"""Where values and ticks lie along an axis. A logarithmic axis is a linear one of exponents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgdbounds_bounds.arithmetic import display

Places = NDArray[np.float64]

Label = tuple[str, str]
"""A tick's words, and the exponent that is raised after them."""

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
        around_point = abs(low) / 2 if scale != "log" and abs(low) > 1e-280 else 0.5
        padding = around_point if is_point else _PADDING * (high - low)
        return cls(low - padding, high + padding, scale == "log")

    def share(self, place: Any) -> Any:
        """How far along the axis a place lies, from 0 to 1."""
        return (place - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> dict[float, Label]:
        """Each tick's label, by its place."""
        if not self.is_log:
            ticks = {value: _label(value) for value in _round_values(self.low, self.high, most - 1)}
        elif math.floor(self.high) - math.ceil(self.low) >= 1:
            powers = _round_values(self.low, self.high, min(most, self.high - self.low))
            ticks = {power: ("10", f"{power:z.0f}".replace("-", "−")) for power in powers}
        else:
            base = math.floor(self.low)
            low, high = 10 ** (self.low - base), 10 ** (self.high - base)
            values = (1, 2, 5, 10, 20, 50, 100) if high > 5 * low else _round_values(low, high, most - 2)
            ticks = {base + math.log10(value): _label(value * 10.0**base) for value in values}
        return {place: label for place, label in ticks.items() if self.low <= place <= self.high}


def _round_values(low: float, high: float, gaps: float) -> list[float]:
    """Two or more multiples of 1, 2 or 5 times a power of ten, with about so many gaps between them."""
    least = (high - low) / gaps
    steps = [factor * 10.0 ** math.floor(math.log10(least)) for factor in (1, 2, 5, 10)]
    multiples = {step: range(math.ceil(low / step), math.floor(high / step) + 1) for step in steps}
    step = min(steps, key=lambda each: (len(multiples[each]) < 2, each < least, abs(each - least)))
    return [index * step for index in multiples[step]]


def _label(value: float) -> Label:
    mantissa, power = display.mantissa_and_power(display.measured(float(value) + 0.0, 10))
    return mantissa.replace("-", "−") + "×10" * (power is not None), (power or "").replace("-", "−")
