"""The choice of `auto` and of the free parameters, in floats. What is chosen is certified afterwards."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.inverter import Probe
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import Remaining, WindowSum, has
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.estimate import FEW_WINDOWS, Estimate
from sgdbounds_bounds.planning.margins import Margin, conditions

SAFETIES = (0.0, 1e-3, 5e-2, 1.0)
"""Room to leave in the conditions, and squared in the aims, tried in turn until a choice is certified."""

# For each number of unknowns: the points along an axis, and how many cells either side the next grid spans.
_GRIDS = {0: (7, 1.0), 1: (65, 1.0), 2: (21, 2.0), 3: (11, 1.5)}
_DENSE, _SPARSE = (1025, 8.0), (11, 1.25)
_MAX_ROUNDS = 80
_TIE = 1e-12


class Choice(NamedTuple):
    """The logarithms of the values at one N, and log(bound/target) there: infinite if a condition fails."""

    excess: float
    point: dict[str, float]
    estimate: Estimate


@dataclass
class Tuner:
    """A grid search that minimises the worst of the `aims` while the `limits` hold. It resumes where it ended."""

    bound_case: BoundCase
    aims: tuple[Margin, ...]
    limits: tuple[Margin, ...]
    safety: float = 0.0
    resolution: float = 1e-5  # of the logarithms that are chosen
    enough: float = -math.inf

    def __post_init__(self) -> None:
        self._ranges = {each.symbol.name: (each.low, each.high) for each in self.bound_case.tunables}
        self.names = ["auto"] * self.bound_case.schedule.step.has(s.auto) + list(self._ranges)
        self._counts = {each.symbol.name for each in self.bound_case.tunables if each.symbol.range == "count"}
        self._estimate = lru_cache(maxsize=4, typed=True)(partial(Estimate, self.bound_case))
        self._last: tuple[np.ndarray, float] | None = None

    @classmethod
    def towards(
        cls, bound_case: BoundCase, margins: tuple[Margin, ...], unknown: Any = None, **options: float
    ) -> "Tuner":
        """Aims at the margins that hold the target, or at those of them that hold the unknown symbol."""
        aims = tuple(m for m in margins if m.on_target and (unknown is None or m.has(unknown)))
        return cls(bound_case, aims, tuple(m for m in margins if m not in aims), **options)

    @classmethod
    def lowering(cls, bound_case: BoundCase, **options: float) -> "Tuner":
        """Aims at the bound itself, so that the excess is its logarithm."""
        aim = Margin(bound_case.case.bound, sympy.S.One, "")
        return cls(bound_case, (aim,), conditions(bound_case.case), **options)

    def probe(self, steps: int | float, /, **fixed: float) -> Probe:
        """Whether the best choice meets the aims. Far from that crossing, it is sought only roughly."""
        excess = self.best(steps, 1e-3, **fixed).excess
        return Probe(excess <= 0, arb(excess))

    def best(self, steps: int | float, share: float = 0, /, **fixed: float) -> Choice:
        """The best choice at an N, as `Estimate` takes it. `fixed` holds logarithms that override constants.

        The excess may be wrong by this share of itself.
        """
        estimate = self._estimate(steps)
        place = estimate.log_steps + sum(fixed.values())
        if self._last is None:
            centre = np.array([-estimate.log_steps / 2 if name == "auto" else 0.0 for name in self.names])
            width = 20 + estimate.log_steps
        else:
            centre, width = self._last[0], 0.05 + abs(place - self._last[1])
        # Where each point costs a sum, the grid is sparse. No condition binds there, so errors count squared.
        sums = (Remaining, WindowSum) if "auto" in self.names else (Remaining,)
        costly = self.bound_case.tunables and has(self.bound_case.case.bound, *sums)
        grid = _SPARSE if costly else _GRIDS[len(self.names)]
        choice, centre = self._zoom(estimate, fixed, centre, width, grid, share)
        if self.bound_case.is_jagged and estimate.logs(choice.point, s.A)[0] < math.log(FEW_WINDOWS):
            choice, centre = self._zoom(estimate, fixed, centre, 1.0, _DENSE, share)
        self._last = (centre, place) if math.isfinite(choice.excess) else None
        return choice

    def _zoom(
        self,
        estimate: Estimate,
        fixed: dict[str, float],
        centre: np.ndarray,
        widths: Any,
        grid: tuple,
        share: float,
    ) -> tuple[Choice, np.ndarray]:
        """Zoom a grid in on the best logarithms. It widens again wherever the best point lies on its edge."""
        offsets, shrink = _grid(len(self.names), *grid)
        for _ in range(_MAX_ROUNDS):
            point, coordinates = self._placed(estimate, fixed, centre + offsets * widths)
            index, excess = self._pick(estimate, point, len(offsets))
            on_edge = (np.abs(offsets[index]) == 1) & (coordinates[index] == centre + offsets[index] * widths)
            centre, widths = coordinates[index], widths * np.where(on_edge, 2, shrink)
            allowed = max(self.resolution, min(share * abs(excess), 0.01) if excess < math.inf else 0)
            if not (widths > allowed ** (0.5 if grid is _SPARSE else 1)).any():
                break
        chosen = {name: float(point[name][index, 0]) for name in self.names}
        return Choice(excess, fixed | chosen, estimate), centre

    def _placed(
        self, estimate: Estimate, fixed: dict[str, float], grid: np.ndarray
    ) -> tuple[dict[str, Any], np.ndarray]:
        """The points of the grid, moved into the parameters' ranges."""
        point: dict[str, Any] = dict(fixed)
        for axis, name in enumerate(self.names):
            point[name] = wanted = grid[:, axis, None]
            if name in self._ranges:
                low, high, step = estimate.logs(point, *self._ranges[name], s.alpha_max)
                # A number of steps is sought as a length of time, which stays put as the step changes.
                wanted = wanted - step if name in self._counts else wanted
                point[name] = np.fmax(np.fmin(wanted, high), low)
                grid[:, axis] += (point[name] - wanted)[:, 0]
            if name in self._counts:
                whole = np.log(np.rint(np.exp(np.minimum(point[name], 3))))
                point[name] = np.where(point[name] < 3, whole, point[name])
        return point, grid

    def _pick(self, estimate: Estimate, point: dict[str, Any], size: int) -> tuple[int, float]:
        """The best point that keeps the limits, or else the one that comes nearest. Ties go to the first."""
        excesses = estimate.excesses(point, self.aims + self.limits)
        nothing = np.full((size, 1), -np.inf)
        aim = reduce(np.maximum, excesses[: len(self.aims)], np.full((size, 1), self.enough))[:, 0]
        # A limit that no choice moves, such as an equation between constants, needs no room.
        limits = (each + self.safety * (np.ndim(each) > 0) for each in excesses[len(self.aims) :])
        breach = reduce(np.maximum, limits, nothing)[:, 0]
        allowed = np.flatnonzero(breach <= _TIE)
        if not len(allowed):
            return int(breach.argmin()), math.inf
        index = allowed[np.argmax(aim[allowed] <= aim[allowed].min() + _TIE)]
        return int(index), float(aim[index]) + self.safety**2

    def rounded(self, choice: Choice, allowed: float) -> BoundCase:
        """The case with the shortest decimals near the choice whose excess is at most `allowed`."""
        for digits in range(2, 13):
            near = (_neighbours(choice.point[name], digits, name in self._counts) for name in self.names)
            options = list(product(*near))
            logs = np.array([[math.log(m) + e * math.log(10) for m, e in option] for option in options])
            point = choice.point | {name: logs[:, axis, None] for axis, name in enumerate(self.names)}
            index, excess = self._pick(choice.estimate, point, len(options))
            if excess <= allowed:
                break
        values = (m * sympy.Integer(10) ** e for m, e in options[index])
        return self.bound_case.having(dict(zip(self.names, values, strict=True)))


@cache
def _grid(dimension: int, points: int, cells: float) -> tuple[np.ndarray, float]:
    """Offsets in [-1, 1], nearest the centre first, and the factor by which the next grid is smaller."""
    axis = np.linspace(-1, 1, points)
    offsets = axis[np.indices((points,) * dimension).reshape(dimension, points**dimension).T]
    return offsets[np.argsort(np.abs(offsets).sum(axis=1), kind="stable")], 2 * cells / (points - 1)


def _neighbours(logarithm: float, digits: int, whole: bool) -> list[tuple[int, int]]:
    """The decimals just below and above, as a whole number and a power of ten."""
    power = max(-1900.0, min(logarithm / math.log(10), 1900.0))
    exponent = math.floor(power) - digits + 1
    exponent = max(exponent, 0) if whole else exponent
    below = max(1, math.floor(10 ** (power - exponent)))
    return [(below, exponent), (below + 1, exponent)]
