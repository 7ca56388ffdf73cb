"""A problem with its analysis: convexity, bounds on the objective, and the least value."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.constants.base import EPSILON, Analysis, Bound, Unknown, measured, point_text
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.formula import FormulaAnalysis
from sgdbounds_verify.constants.least_value import least_value
from sgdbounds_verify.constants.optimum import Optimum
from sgdbounds_verify.constants.sampling import SampledAnalysis, SampledPoints, probes
from sgdbounds_verify.problems.mirrors import Mirror
from sgdbounds_verify.problems.noise import Noise
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import ConvexSet


@dataclass(frozen=True, eq=False, repr=False)
class AnalysedProblem:
    """A problem's parts, and the findings about them that no paper's notation enters.

    `bias` is the dual norm of what is added to each gradient, as a formula in k.
    `convex` and `given_optimum` are the user's word, and None where the user gave none.
    """

    objective: Objective
    set: ConvexSet
    mirror: Mirror
    noise: Noise
    start: np.ndarray
    bias: sympy.Expr = sympy.S.Zero
    bias_direction: np.ndarray | None = None
    convex: bool | None = None
    given_optimum: float | None = None

    @property
    def dimension(self) -> int:
        return self.objective.dimension

    @cached_property
    def samples(self) -> SampledPoints:
        return SampledPoints(self.objective, self.set, self.start)

    @cached_property
    def samples_with_minimiser(self) -> SampledPoints:
        """The samples that typed constants are tested on. On an unbounded set some of them lie far away."""
        far: list[np.ndarray] = []
        for reach in () if self.set.bounded else (1e2, 1e4):
            box = self.set.around(self.start, reach * np.maximum(self.objective.scales(), np.abs(self.start)))
            with np.errstate(all="ignore"), suppress(OverflowError):
                points = probes(box, self.dimension, 8).T[1:4]
                far += [each for each in points if np.isfinite(np.hstack(self.objective.tangent(each))).all()]
        return SampledPoints(self.objective, self.set, self.start, self.search.point, *far)

    @cached_property
    def analysis(self) -> Analysis:
        if isinstance(self.objective, DataObjective):
            return DataAnalysis(self.objective, self.set)
        if isinstance(self.objective, FormulaObjective):
            return FormulaAnalysis(self.objective, self.set)
        return SampledAnalysis(self.objective, self.set, self.samples)

    @cached_property
    def convexity(self) -> Origin | Unknown:
        if self.convex is False:
            return Unknown("the problem says that the objective is not convex")
        found = self.analysis.convexity
        if self.convex and isinstance(found, Unknown):
            return Origin.GIVEN if self.samples.above_chord is None else Origin.CONTRADICTED
        return found

    def rounding_at(self, point: np.ndarray) -> float:
        """How far the objective's computed value at a point of the set may be from the true one."""
        return float(self.analysis.on(self.set.around(point, 1e-99)).rounding(point[:, None])[0, 0])

    @cached_property
    def _at_start(self) -> tuple[float, float]:
        return self.objective.tangent(self.start)[0], self.rounding_at(self.start)

    def gap_bound(self, low: float, how: str, origin: Origin = Origin.PROVED) -> Bound:
        """A bound on f(start) - f*, from a number that is at most f*."""
        if low == -np.inf:
            return Unknown("the objective is not proved to be bounded below; give its least value as optimum")
        value, rounding = self._at_start
        error = rounding + 2 * EPSILON * (abs(value) + abs(low))
        return measured(max(value - low + error, 0), f"the value at the start, less {how}", origin)

    @cached_property
    def search(self) -> Optimum:
        """What can be found out about f*, whatever the user says that it is."""
        convexity = None if isinstance(self.convexity, Unknown) else self.convexity
        return least_value(self.analysis, self.start, convexity)

    def require_defined(self) -> None:
        """Refuse an objective that is undefined on the set, or a gradient that is not the objective's."""
        if isinstance(self.objective, DataObjective):
            return
        points, name = self.samples.points, f"objective {quote(self.objective.describe())}"
        if self.mirror.norm == "l1":  # Entropic steps never reach the boundary.
            points = points + 1e-9 * (self.start[:, None] - points)
        if isinstance(self.objective, FunctionObjective) and self.objective.vectorized:
            self.objective.require_separate(points[:, -8:])
        with np.errstate(all="ignore"):
            undefined = ~np.isfinite(self.objective.value(points))
            sloped = ~np.isnan(self.objective.gradient((points + points[:, -1:]) / 2)).any(axis=0)
        if undefined.any():
            raise InputError(
                f"{name} is undefined or overflows at {point_text(points[:, undefined.argmax()])}, "
                "which is in the set; change one or the other"
            )
        if not sloped.any():
            raise InputError(f"{name} has no gradient on the set; in a power such as a^x, a must be above 0")
        if isinstance(self.objective, FormulaObjective):
            for part, strict in self.objective.cancelled_parts():
                floor = FormulaAnalysis(part, self.set).floor
                if not (floor > 0 if strict else floor >= 0):
                    raise InputError(
                        f"{name} may be undefined on the set, in a root, logarithm or division that cancels; "
                        "write it without that part"
                    )
        elif wrong := self.samples.wrong_slope():
            raise InputError(
                f"the gradient is not that of the value: along a line through {point_text(wrong[0])} it gives the "
                f"slope {wrong[1]:.4g}, where the values give {wrong[2]:.4g}; correct one of the two functions"
            )

    @property
    def false_optimum(self) -> str:
        """Why the optimum that the user gave is false, or "" if it is not shown to be."""
        given = self.given_optimum
        if given is None:
            return ""
        found = self.search
        slack = 1e-6 * max(abs(given), abs(self.objective.tangent(self.start)[0] - given))
        if given > found.high + slack:
            return f"optimum = {given:.9g} is too large: f is {found.high:.9g} at {point_text(found.point)}"
        if given < found.low - slack and found.origin.trusted:
            return f"optimum = {given:.9g} is too small: f never falls below {found.low:.9g}"
        return ""

    @property
    def has_optimum(self) -> bool:
        return not self.why_no_optimum

    @property
    def why_no_optimum(self) -> str:
        if self.given_optimum is not None:
            return ""
        if isinstance(self.convexity, Unknown):
            return self.convexity.reason
        if self.set.bounded or self.search.low > -np.inf:
            return ""
        return "the objective seems to fall without end; add a set that holds it"

    @cached_property
    def optimum(self) -> Optimum:
        if self.given_optimum is not None:
            origin = Origin.CONTRADICTED if self.false_optimum else Origin.GIVEN
            return replace(self.search, low=self.given_optimum, high=self.given_optimum, origin=origin)
        if not self.has_optimum:
            raise InputError(
                f"the gap, and a bias without bias_direction, need the optimum, but {self.why_no_optimum}; "
                "or give the least value as optimum"
            )
        return self.search

    @property
    def starting_gap(self) -> float:
        """f(start) - f*, to within the width of the enclosure of f*."""
        return max(self.objective.tangent(self.start)[0] - self.optimum.high, 0.0)

    @property
    def size(self) -> float:
        """A length that is typical of the problem: the set's diameter, if it has one."""
        if self.set.bounded:
            return float(self.set.diameter(self.dimension))
        return float(norms(np.hypot(self.search.point, self.objective.scales())))

    @cached_property
    def constraint_active(self) -> bool:
        """Whether the set holds the best point back from going further downhill."""
        point, slope, size = self.search.point, self.set.in_plane(self.search.slope), self.size
        if not 0 < norms(slope) < np.inf:
            return False
        onward = point - 1e-5 * size * slope / norms(slope)
        held = norms(onward - self.set.project(onward)) / (1e-5 * size) * norms(slope)
        return bool(held * size > 1e-4 * np.ptp(self.samples.values[np.isfinite(self.samples.values)]))
