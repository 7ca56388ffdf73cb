"""A problem with its analysis: convexity, bounds on the objective, and the least value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.constants.base import EPSILON, Analysis, Bound, Unknown, measured, place
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.formula import FormulaAnalysis
from sgdbounds_verify.constants.optimum import Optimum, minimiser, solve
from sgdbounds_verify.constants.sampling import SampledAnalysis, SampledPoints
from sgdbounds_verify.problems.mirrors import Mirror
from sgdbounds_verify.problems.noise import Noise
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.penalised import Penalised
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
        return SampledPoints(self.objective, self.set, self.start, self.search.point)

    @cached_property
    def analysis(self) -> Analysis:
        if isinstance(self.objective, DataObjective):
            return DataAnalysis(self.objective, self.set)
        if isinstance(self.objective, FormulaObjective):
            return FormulaAnalysis(self.objective, self.set)
        return SampledAnalysis(self.samples)

    @cached_property
    def convexity(self) -> Origin | Unknown:
        if self.convex is False:
            return Unknown("the problem says that the objective is not convex")
        found = self.analysis.convexity()
        if self.convex and isinstance(found, Unknown):
            return Origin.GIVEN if self.samples.above_chord is None else Origin.CONTRADICTED
        return found

    @cached_property
    def starting_gap_bound(self) -> Bound:
        """A bound on f(start) - f* that needs neither convexity nor a search."""
        value, floor = self.objective.tangent(self.start)[0], self.analysis.floor()
        error = self.analysis.rounding(self.start[:, None])[0] + 2 * EPSILON * (abs(value) + abs(floor))
        return measured(value - floor + error, "the value at the start, less a bound on the least value")

    @cached_property
    def search(self) -> Optimum:
        """What can be found out about f*, whatever the user says that it is."""
        convexity = None if isinstance(self.convexity, Unknown) else self.convexity
        return solve(self.objective, self.set, self.analysis, convexity)

    def require_defined(self) -> None:
        """Refuse an objective that is undefined on the set, or a gradient that is not the objective's."""
        if isinstance(self.objective, DataObjective):
            return
        points, name = self.samples.points, f"objective {quote(self.objective.describe())}"
        if self.mirror.norm == "l1":  # Entropic steps never reach the boundary.
            points = points + 1e-9 * (self.start[:, None] - points)
        with np.errstate(all="ignore"):
            undefined = ~np.isfinite(self.objective.value(points))
            sloped = ~np.isnan(self.objective.gradient((points + points[:, -1:]) / 2)).any(axis=0)
        if undefined.any():
            raise InputError(
                f"{name} is undefined or overflows at {place(points[:, undefined.argmax()])}, "
                "which is in the set; change one or the other"
            )
        if not sloped.any():
            raise InputError(f"{name} has no gradient on the set; in a power such as a^x, a must be above 0")
        if isinstance(self.objective, FormulaObjective):
            for part, strict in self.objective.cancelled_parts():
                floor = FormulaAnalysis(part, self.set).floor()
                if not (floor > 0 if strict else floor >= 0):
                    raise InputError(
                        f"{name} may be undefined on the set, in a root, logarithm or division that cancels; "
                        "write it without that part"
                    )
        elif wrong := self.samples.wrong_slope():
            raise InputError(
                f"the gradient is not that of the value: along a line through {place(wrong[0])} it gives the "
                f"slope {wrong[1]:.4g}, where the values give {wrong[2]:.4g}; correct one of the two functions"
            )

    def least_divergence(self, excess: float = 0.0) -> float:
        """How far from the start the points within `excess` of f* lie at least, by the searches for them.

        For any weight w, such a point y has f* + excess + w D(y) >= f(y) + w D(y) >= min (f + w D).
        """
        best, start = self.search.point, self.start
        value = self.objective.tangent(best)[0]
        reach, gap = float(self.mirror.divergence(best, start)), self.objective.tangent(start)[0] - value
        if not (0 < reach < np.inf and gap > excess):
            return 0.0
        level, floors = self.search.high + excess + 1e-8 * gap, [0.0]
        for share in (1, 1e-1, 1e-2, 1e-3, 1e-5):
            penalised = Penalised(self.objective, self.mirror, start, share * gap / reach)
            point = minimiser(penalised, self.set, best)
            floors.append((penalised.tangent(point)[0] - level) / penalised.weight)
        return max(floors)

    @property
    def false_optimum(self) -> str:
        """Why the optimum that the user gave is false, or "" if it is not shown to be."""
        given = self.given_optimum
        if given is None:
            return ""
        found = self.search
        slack = 1e-6 * max(abs(given), abs(self.objective.tangent(self.start)[0] - given))
        if given > found.high + slack:
            return f"optimum = {given:.9g} is too large: f is {found.high:.9g} at {place(found.point)}"
        if given < found.low - slack and found.origin.trusted:
            return f"optimum = {given:.9g} is too small: f never falls below {found.low:.9g}"
        return ""

    @property
    def has_optimum(self) -> bool:
        return self.given_optimum is not None or not isinstance(self.convexity, Unknown)

    @cached_property
    def optimum(self) -> Optimum:
        if self.given_optimum is not None:
            origin = Origin.CONTRADICTED if self.false_optimum else Origin.GIVEN
            return Optimum(self.given_optimum, self.given_optimum, self.search.point, origin)
        if isinstance(self.convexity, Unknown):
            raise InputError(
                f"the gap, and a bias without bias_direction, need the optimum, but {self.convexity.reason}; "
                "or give the least value as optimum"
            )
        return self.search
