"""A problem: an objective on a set, a mirror map, a start and a gradient oracle."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from inspect import signature
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Unknown, point_text
from sgdbounds_verify.constants.contradictions import contradicted
from sgdbounds_verify.constants.supply import problem_setting
from sgdbounds_verify.problems.mirrors import MIRRORS
from sgdbounds_verify.problems.noise import NOISES, MiniBatch, Noise
from sgdbounds_verify.problems.objectives.base import Objective, abridged, finite_array, finite_vector
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective, PointFunction
from sgdbounds_verify.problems.objectives.losses import find_loss
from sgdbounds_verify.problems.sets import SETS, ConvexSet

_EXAMPLES = {"set": "Box(0, 1) or Ball(1)", "noise": "Gaussian(1)"}


class Problem(AnalysedProblem):
    """An optimisation problem: an objective on a set, with a mirror map, a start and a gradient oracle."""

    @classmethod
    def from_formula(
        cls, objective: str, *, dimension: int, values: Mapping[str, Any] | None = None, **options: Any
    ) -> "Problem":
        """A formula in the vector x, its coordinates x1, x2, ... and `values`. See `around` for `options`."""
        return cls.around(FormulaObjective.read(objective, dimension, values), **options)

    @classmethod
    def from_data(
        cls,
        X: Any,
        y: Any,
        *,
        loss: str,
        batch: int = 1,
        ridge: float = 0,
        threshold: float | None = None,
        quantile: float | None = None,
        standardize: bool = False,
        intercept: bool = False,
        names: Sequence[str] | None = None,
        **options: Any,
    ) -> "Problem":
        """A linear model's mean loss over the rows of X, with mini-batches. See `around` for `options`.

        `ridge` is the lambda of an added lambda |x|^2/2. `threshold` belongs to the Huber loss, and `quantile` to
        the quantile loss. `names` are the features' names, for messages. A data frame brings its own.
        """
        if "noise" in options:
            raise InputError("a problem from data takes its noise from its mini-batches; give batch instead")
        noise = MiniBatch(batch)
        chosen = find_loss(loss, threshold=threshold, quantile=quantile)
        objective = DataObjective.prepare(X, y, chosen, ridge, standardize, intercept, names)
        return cls.around(objective, noise=noise, **options)

    @classmethod
    def from_function(
        cls,
        value: PointFunction,
        gradient: PointFunction,
        *,
        dimension: int,
        vectorized: bool = False,
        **options: Any,
    ) -> "Problem":
        """Python functions of one point, with constants given or estimated. See `around` for `options`.

        If `vectorized`, they take x[coordinate, point], and return [point] and [coordinate, point].
        """
        return cls.around(FunctionObjective(value, gradient, dimension, vectorized), **options)

    @classmethod
    def around(
        cls,
        objective: Objective,
        *,
        set: ConvexSet | Mapping[str, Any] | str | None = None,
        mirror: str = "euclidean",
        start: Any = None,
        noise: Noise | Mapping[str, Any] | str | None = None,
        bias: str | float = 0,
        bias_direction: Any = None,
        convex: bool | None = None,
        optimum: float | None = None,
        **unknown: Any,
    ) -> "Problem":
        """Any objective. Without a `set` there is no constraint. A set or a noise may be a table, as in a study.

        The start defaults to the set's centre, and a bias to pushing away from x*.
        """
        n = objective.dimension
        for name in unknown:
            options = list(signature(cls.around).parameters)[1:-1]
            raise InputError(f"a problem has no option {quote(name)}; {suggest(name, options)}")
        domain, source = _part("set", set, ConvexSet, SETS), _part("noise", noise, Noise, NOISES)
        if not isinstance(mirror, str) or mirror not in MIRRORS:
            raise InputError(f"unknown mirror {quote(mirror)}; {suggest(str(mirror), MIRRORS)}")
        if isinstance(source, MiniBatch) and not isinstance(objective, DataObjective):
            raise InputError("mini-batches need a problem from data; choose another noise")
        if not isinstance(convex, bool | None):
            raise InputError(f"convex is {quote(convex)}, but must be true or false")
        domain.require_dimension(n)
        point = finite_vector(domain.centre_point(n) if start is None else start, n, "start")
        if not np.abs(point).max() <= 1e80 and not domain.bounded:
            raise InputError("start is past the limit of 1e80; change the problem's units")
        if not domain.contains(point):
            raise InputError(
                f"start {point_text(point)} is outside the {domain.describe()}; move it, or leave it out"
            )
        MIRRORS[mirror].require(domain, point)
        direction = None if bias_direction is None else finite_vector(bias_direction, n, "bias_direction")
        if direction is not None and not direction.any():
            raise InputError("bias_direction is 0, which points nowhere; change it, or leave it out")
        if optimum is not None and finite_array(optimum, "optimum").ndim:
            raise InputError("optimum is the least value f*, so it must be one number, not a point")
        least = None if optimum is None else float(optimum)
        problem = cls(
            objective, domain, MIRRORS[mirror], source, point, parse_bias(bias), direction, convex, least
        )
        problem.require_defined()
        return problem

    def setting(
        self,
        algorithm: Algorithm | str,
        typed: Mapping[str, Constant] | None = None,
        also: Iterable[str] = (),
    ) -> Setting:
        """The constants and facts, with no step. `typed` constants replace them, and others follow suit.

        They are those that the algorithm's papers use, and `also` any others of these names.
        """
        named = catalog.algorithm(algorithm) if isinstance(algorithm, str) else algorithm
        kept = self._setting(named, tuple((typed or {}).items()), tuple(also))
        return replace(kept, algorithm=named)  # Equal methods may differ in their names.

    @lru_cache(maxsize=1)  # noqa: B019 (it holds one problem)
    def _setting(self, algorithm: Algorithm, typed: tuple, also: tuple[str, ...]) -> Setting:
        """The last is kept, so that a sweep over steps or seeds works the constants out once."""
        return problem_setting(self, algorithm, dict(typed), also)

    def contradictions(self, typed: Mapping[str, Constant]) -> list[str]:
        """A line for each typed constant, or stated convexity or optimum, that is shown to be false."""
        lines = list(contradicted(self, typed).values())
        if self.convexity is Origin.CONTRADICTED and (witness := self.samples.above_chord):
            where = f"{witness.size:.3g} above a chord at {point_text(witness.point)}"
            lines.append(f"convex = true is false: the objective lies {where}")
        return [*lines, *filter(None, [self.false_optimum])]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know of how the problem was prepared, and of its least value."""
        return (*self.objective.notes, *filter(None, [self._note_on_optimum()]))

    def _note_on_optimum(self) -> str:
        if self.set.bounded or self.given_optimum is not None or isinstance(self.convexity, Unknown):
            return ""
        if not self.has_optimum:
            return f"There is no gap to measure: {self.why_no_optimum}."
        found, way_out = self.optimum, "add a set, or give it as optimum"
        if found.origin is Origin.ESTIMATED and isinstance(self.objective, DataObjective):
            return "Some features are dependent but for rounding, so f* is an estimate; drop one, or add a ridge."
        if found.origin is Origin.ESTIMATED:
            return f"f* is the least value found, but is not proved to be the least far away; {way_out}."
        if found.high - found.low > max(self.starting_gap / 100, 1e-6):
            return f"f* is only known to lie between {found.low:.6g} and {found.high:.6g}; {way_out}."
        if not found.attained and isinstance(self.objective, DataObjective):
            return "The classes seem at least partly separable, so there is no minimiser; add a ridge."
        return ""

    def describe(self) -> dict[str, str]:
        words = {
            "Objective": self.objective.describe(),
            "Set": f"{self.set.describe()}, in dimension {self.dimension:,}",
            "Mirror map": self.mirror.name,
            "Start": point_text(self.start),
            "Noise": self.noise.describe(),
        }
        if self.bias != 0:
            along = "away from the optimum" if self.bias_direction is None else "in a fixed direction"
            words["Bias"] = f"{text(self.bias)}, {along}"
        return words

    def source(self) -> dict[str, Any]:
        """The problem as JSON, with fingerprints for long arrays and Python functions."""
        direction = None if self.bias_direction is None else abridged(self.bias_direction)
        optional = {"bias_direction": direction, "convex": self.convex, "optimum": self.given_optimum}
        return {
            **self.objective.source(),
            "set": self.set.source(),
            "mirror": self.mirror.name,
            "start": abridged(self.start),
            "noise": self.noise.source(),
            "bias": text(self.bias),
            **{name: value for name, value in optional.items() if value is not None},
        }

    def __repr__(self) -> str:
        return f"<Problem: {'; '.join(self.describe().values())}>"

    def __getstate__(self) -> dict[str, Any]:
        # Workers need the optimum, but none of the working that led to it.
        kept = {field.name for field in fields(self)} | {"optimum"}
        return {name: value for name, value in vars(self).items() if name in kept}


def _part(what: str, given: Any, base: type, kinds: Mapping[str, type]) -> Any:
    """A set or a noise: one already made, a table of its kind and its arguments, its kind alone, or none."""
    if isinstance(given, base):
        return given
    if not isinstance(given, Mapping | str | None):
        raise InputError(f"{what} is {quote(given)}, but must be a {what} such as {_EXAMPLES[what]}")
    pairs = given.items() if isinstance(given, Mapping) else [("kind", given)]
    table = {str(key).lower(): value for key, value in pairs}
    if "kind" not in table:
        raise InputError(f"{what} has no kind; {suggest('', kinds)}")
    kind = str(table.pop("kind")).strip().lower()
    if kind not in kinds:
        raise InputError(f"unknown {what} {quote(kind)}; {suggest(kind, kinds)}")
    parameters = signature(kinds[kind]).parameters
    for key in table:
        if key not in parameters:
            way_out = suggest(key, parameters) if parameters else "remove it"
            raise InputError(f"the {what} '{kind}' has no {quote(key)}; {way_out}")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in table:
            raise InputError(f"the {what} '{kind}' needs {name}; add {name} = ...")
    return kinds[kind](**table)
