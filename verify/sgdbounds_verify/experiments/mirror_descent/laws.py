"""Finite laws of mean 0 and variance 1, over which a mean or a probability is an exact sum."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class FiniteLaw:
    """A random number that takes each of the `values` with its weight."""

    words: str
    values: np.ndarray
    weights: np.ndarray

    def independent(self, copies: int) -> tuple[np.ndarray, np.ndarray]:
        """Every outcome of this many independent draws, as [draw, outcome], with its probability."""
        picks = np.indices((self.values.size,) * copies).reshape(copies, -1)
        return self.values[picks], self.weights[picks].prod(0)


COIN = FiniteLaw("a fair coin", np.array([-1.0, 1.0]), np.array([0.5, 0.5]))
SPIKE = FiniteLaw("a rare spike", np.array([-(99**0.5), 99**-0.5]), np.array([0.01, 0.99]))

# On this grid the normal law's smooth means are exact to rounding.
_GRID = np.linspace(-14, 14, 113)
NORMAL = FiniteLaw("the normal law on a grid", _GRID, np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum())
