"""An objective plus a multiple of the divergence from a point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_verify.problems.mirrors import Mirror
from sgdbounds_verify.problems.objectives.base import Objective


@dataclass(frozen=True, eq=False)
class Penalised(Objective):
    """f(x) + weight D(x, centre). As the weight falls, its minimiser moves to the nearest minimiser of f."""

    plain: Objective
    mirror: Mirror
    centre: np.ndarray
    weight: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimension", self.plain.dimension)

    def value(self, x: np.ndarray) -> np.ndarray:
        return self.plain.value(x) + self.weight * self.mirror.divergence(x, self.centre[:, None])

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.plain.gradient(x) + self.weight * self.mirror.divergence_gradient(x, self.centre[:, None])

    def whitening(self) -> np.ndarray | None:
        return self.plain.whitening()

    @property
    def cost(self) -> int:
        return self.plain.cost

    def describe(self) -> str:
        return f"{self.plain.describe()}, penalised"

    def source(self) -> dict[str, Any]:
        return self.plain.source()
