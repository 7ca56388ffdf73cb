"""Constants of a formula, proved by interval bounds on its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.spans import Span, widened
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.errors import quote
from sgdbounds_verify.constants import base
from sgdbounds_verify.constants.atoms import Hypot, PaddedNorm, with_atoms
from sgdbounds_verify.constants.base import EPSILON, Analysis, Bound, Unknown, derived, measured, proved
from sgdbounds_verify.constants.cells import Cells, UpperBound, maximum
from sgdbounds_verify.constants.convexity import Composition, is_convex_quadratic, summands
from sgdbounds_verify.constants.curvature import Curvature, has_jump
from sgdbounds_verify.constants.exact import exact_norm
from sgdbounds_verify.constants.ranges import LinearMap, elements, sup_norm
from sgdbounds_verify.constants.region import Ranges, SetEnclosure
from sgdbounds_verify.problems.objectives.derivatives import Gradient, Matrix, X, differentiate
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.sets import ConvexSet

_MOST_SPLIT = 8
"""In more coordinates than this, the set is not cut into cells."""

_MOST_TERMS_APART = 16
_OPERATIONS = 4000
"""A search stops after about this many operations on all its cells, and keeps the looser bound that it has."""

_JUMPS = Unknown("the objective holds sign, floor or ceil, so it may jump")


@dataclass(eq=False)
class FormulaAnalysis(Analysis):
    """Bounds on a formula over a set, or over all of space. `maps` keeps its matrices for any other set."""

    objective: FormulaObjective
    domain: ConvexSet
    maps: dict[Matrix, LinearMap] = field(default_factory=dict)

    def __post_init__(self) -> None:
        objective = self.objective
        self.region = SetEnclosure(objective, self.domain, self.maps)
        self.expression = with_atoms(objective.expression, objective.values)
        self.gradient = differentiate(self.expression, objective.dimension)
        self._terms = list(summands(self.expression, objective.dimension))
        self._rules = Composition(self.region)
        self._curvature_of = cache(lambda part: Curvature(part, self.region))
        self._steepest = cache(self._search_for_steepest)

    @np.errstate(all="ignore")
    def _maximum(
        self, bound: Callable[[Cells], np.ndarray], cost: int, ceiling: float | None = None
    ) -> UpperBound:
        region = self.region
        splits = self.domain.bounded and region.size <= _MOST_SPLIT
        work = (cost + self.objective.size) * (1 + self.objective.longest // 32 * bool(region.matrices))
        rounds = min(_OPERATIONS // work, 30) if splits else 0
        domain = self.domain if region.size == self.objective.dimension else None
        return maximum(bound, region.whole, domain, rounds, ceiling)

    def _values(self, ranges: Ranges) -> Span:
        return Span(*(_by_cell(end, ranges) for end in ranges.of(self.expression).span))

    def _where_defined(self, heights: np.ndarray, ranges: Ranges) -> np.ndarray:
        size = self._values(ranges).size
        return np.where(~np.isfinite(size) if self.domain.bounded else np.isnan(size), np.nan, heights)

    def _bound(self, found: UpperBound, exact: sympy.Expr, what: str, names: str) -> Bound:
        """Only a finite `found` proves that the formula is defined, as the `exact` bound assumes."""
        if np.isfinite(found.height):
            if float(exact) <= found.height * (1 + 1e-12):
                return derived(f"exact bounds on the formula's {what}", lambda: exact)
            return measured(found.height * (1 + 1e-12), f"interval bounds on the formula's {what}")
        located = self.domain.bounded and self.region.size == self.objective.dimension <= _MOST_SPLIT
        where = f"near {base.point_text(np.round(found.place, 6))}" if located else "somewhere on the set"
        return Unknown(f"the objective's {what} may be undefined or unbounded {where}; give {names} if not")

    def gradient_bound(self, norm: str) -> Bound:
        return _JUMPS if has_jump(self.expression) else self._steepest(norm)

    def _search_for_steepest(self, norm: str) -> Bound:
        # A maximum has the gradient of one branch at a time, where intervals would mix them all.
        branches = [_factored(self.gradient) if self.domain.bounded else self.gradient]
        if isinstance(self.expression, sympy.Max | sympy.Min):
            branches = [differentiate(branch, self.objective.dimension) for branch in self.expression.args]
        exact = max({exact_norm(each, self.region, norm) for each in branches}, key=lambda size: size.n(60))

        def sizes(cells: Cells) -> np.ndarray:
            ranges = self.region.ranges(cells)
            size = np.max([_dual_norm(ranges, branch, norm) for branch in branches], axis=0)
            if cells is self.region.whole and norm == "l2":
                size = np.fmin(size, self._from_centre())
            return self._where_defined(size, ranges)

        return self._bound(self._maximum(sizes, self.gradient.size), exact, "gradient", "G or u")

    def _from_centre(self) -> float:
        """The gradient at the centre, plus as much as it can change on the way to the farthest point."""
        curvature = self._curvature_of(self.expression)
        if not (self.domain.bounded and self.region.has_vectors and curvature.available):
            return np.inf
        centre = self.domain.centre_point(self.objective.dimension)
        cell = Cells(*widened(centre[:, None], centre[:, None]))
        change = curvature.eigenvalues(self.region.whole).size * float(self.domain.farthest(centre))
        return _dual_norm(Ranges(self.region, cell), self.gradient, "l2").item() + change.item()

    @cached_property
    @np.errstate(all="ignore")
    def smoothness(self) -> Bound:
        if not (curvature := self._curvature_of(self.expression)).continuous:
            return Unknown("the objective may have a kink, where its gradient jumps; give ell if it has none")
        if not curvature.available:
            return Unknown("the objective's Hessian is too long to bound; give ell, or write it with vectors")

        def sizes(cells: Cells) -> np.ndarray:
            return self._where_defined(curvature.eigenvalues(cells).size, self.region.ranges(cells))

        return self._bound(self._maximum(sizes, curvature.cost), curvature.exact_size(), "Hessian", "ell")

    def _part(self, parts: list[sympy.Expr]) -> "FormulaAnalysis":
        return replace(self, objective=replace(self.objective, expression=sympy.Add(*parts)))

    @cached_property
    @np.errstate(all="ignore")
    def _smooth_and_kinked(self) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
        """The formula's terms: those with a Lipschitz gradient, and the others."""

        def is_smooth(part: sympy.Expr) -> bool:
            curvature = self._curvature_of(part)
            if not part.has(PaddedNorm, Hypot):
                return curvature.continuous
            return curvature.available and bool(np.isfinite(curvature.eigenvalues(self.region.whole)).all())

        return sympy.sift(self._terms, is_smooth, binary=True)

    @cached_property
    def upper_model(self) -> tuple[Bound, Bound]:
        zero = proved(0, "the formula has no such term")
        if isinstance(self.smoothness, Constant):
            return self.smoothness, zero
        smooth, kinked = self._smooth_and_kinked
        curved = self._part(smooth).smoothness if smooth else zero
        if isinstance(curved, Unknown):
            curved, kinked = zero, smooth + kinked
        slope = self._part(kinked).gradient_bound("l2")
        if isinstance(slope, Unknown):
            why = Unknown("the objective's curvature is not proved to be bounded on the set; give L if it is")
            return why, why
        return curved, derived("twice the gradient bound of the terms with kinks", lambda G: 2 * G, slope)

    @cached_property
    @np.errstate(all="ignore")
    def strong_convexity(self) -> Constant:
        """Terms that the rules prove convex may be left out, which is how those with kinks are passed."""
        how, (smooth, kinked) = "interval bounds on the formula's Hessian", self._smooth_and_kinked
        if isinstance(self.convexity, Unknown) or not all(map(self._rules.bends, kinked)):
            return proved(0, how)
        moduli = [self._least_curvature(sympy.Add(*smooth))]
        if 1 < len(smooth) <= _MOST_TERMS_APART and all(map(self._rules.bends, smooth)):
            moduli.append(sum(map(self._least_curvature, smooth)))
        return base.measured_below(max(moduli), how)

    def _least_curvature(self, expression: sympy.Expr) -> sympy.Expr:
        curvature = self._curvature_of(expression)
        if self.region.size < self.objective.dimension or not curvature.available:
            return sympy.S.Zero
        if (exact := curvature.exact_least()) is not None:
            return max(exact, sympy.S.Zero)
        least = -self._maximum(lambda cells: -curvature.eigenvalues(cells).low, curvature.cost).height
        return sympy.Rational(least) if 0 < least < np.inf else sympy.S.Zero

    @cached_property
    @np.errstate(all="ignore")
    def convexity(self) -> Origin | Unknown:
        way_out = "set convex = true if it is convex"
        if self._maximum(lambda cells: 0 * np.sign(self._lows(cells)), 0, ceiling=0).height > 0:
            return Unknown(f"the objective is not proved to be defined on the whole set; {way_out}")
        unproved = [part for part in self._terms if not self._rules.bends(part)]
        if not unproved or self._hessian_is_positive(sympy.Add(*unproved)):
            return Origin.PROVED
        # A term that is not convex alone may be outweighed by the smooth terms that are.
        smooth = list(filter(self._rules.bends, self._smooth_and_kinked[0]))
        if smooth and self._hessian_is_positive(sympy.Add(*unproved, *smooth)):
            return Origin.PROVED
        formula = quote(self.objective.describe())
        return Unknown(f"no rule and no bound on its Hessian proves {formula} convex; {way_out}")

    def _hessian_is_positive(self, expression: sympy.Expr) -> bool:
        if is_convex_quadratic(expression, self.objective.values):
            return True
        curvature = self._curvature_of(expression)

        def deficit(cells: Cells) -> np.ndarray:
            # Convex on both sides of a pole is not convex, so the Hessian must be bounded too.
            low, high = curvature.eigenvalues(cells)
            return np.where(np.isfinite(high), -low, np.nan)

        return curvature.available and self._maximum(deficit, curvature.cost, ceiling=0).height <= 0

    def _lows(self, cells: Cells) -> np.ndarray:
        return self._values(self.region.ranges(cells)).low

    @cached_property
    def floor(self) -> float:
        return -self._maximum(lambda cells: -self._lows(cells), 0).height

    def rounding(self, points: np.ndarray) -> np.ndarray:
        region, used = self.region, points[self.region.indices]
        values, gradients = self.objective.value(points), self.objective.gradient(points)[region.indices]
        with np.errstate(all="ignore"):
            ranges = Ranges(region, Cells(used, used))
            value, slopes = self._values(ranges), elements(ranges.of_gradient(self.gradient).span)
            tilt = np.maximum(slopes.high[0, :, 0] - gradients, gradients - slopes.low[0, :, 0])
            error = np.maximum(value.high - values, values - value.low)
            errors = np.array([error, error + (tilt * (region.whole.high - region.whole.low)).sum(axis=0)])
        return np.where(np.isnan(errors), np.inf, errors * (1 + (region.size + 4) * EPSILON))


def _factored(gradient: Gradient) -> Gradient:
    """4x^3 - 2x as x(4x^2 - 2), in which the terms can cancel before the length of x is counted."""
    parts = sympy.Add.make_args(gradient.vector)
    if not all(sympy.sympify(part.as_powers_dict()[X] - 1).is_nonnegative for part in parts):
        return gradient
    return Gradient(X * sympy.Add(*(part / X for part in parts)), gradient.coordinates)


def _dual_norm(ranges: Ranges, gradient: Gradient, norm: str) -> np.ndarray:
    found = ranges.of_gradient(gradient)
    return _by_cell(sup_norm(found) if norm == "l1" else ranges.algebra.lengths(found).l2, ranges)


def _by_cell(numbers: np.ndarray, ranges: Ranges) -> np.ndarray:
    return np.broadcast_to(np.ravel(numbers), ranges.span.low.shape[-1])
