"""A problem: an objective on a set, a mirror map, a start and a gradient oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from inspect import signature
from typing import Any

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import place
from sgdbounds_verify.constants.contradictions import contradicted
from sgdbounds_verify.constants.supply import problem_setting
from sgdbounds_verify.problems.mirrors import MIRRORS
from sgdbounds_verify.problems.noise import MiniBatch, Noise, NoNoise
from sgdbounds_verify.problems.objectives.base import Objective, fingerprint, finite_array, finite_vector
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective, PointFunction
from sgdbounds_verify.problems.sets import ConvexSet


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
        standardize: bool = False,
        intercept: bool = False,
        names: Sequence[str] | None = None,
        **options: Any,
    ) -> "Problem":
        """A linear model's mean loss over the rows of X, with mini-batches. See `around` for `options`.

        `names` are the features' names, for messages. A data frame brings its own.
        """
        if "noise" in options:
            raise InputError("a problem from data takes its noise from its mini-batches; give batch instead")
        noise = MiniBatch(batch)
        objective = DataObjective.prepare(
            X, y, loss, standardize=standardize, intercept=intercept, names=names
        )
        return cls.around(objective, noise=noise, **options)

    @classmethod
    def from_function(
        cls, value: PointFunction, gradient: PointFunction, *, dimension: int, **options: Any
    ) -> "Problem":
        """Python functions of one point, with constants given or estimated. See `around` for `options`."""
        return cls.around(FunctionObjective(value, gradient, dimension), **options)

    @classmethod
    def around(
        cls,
        objective: Objective,
        *,
        set: ConvexSet,
        mirror: str = "euclidean",
        start: Any = None,
        noise: Noise | None = None,
        bias: str | float = 0,
        bias_direction: Any = None,
        convex: bool | None = None,
        optimum: float | None = None,
        **unknown: Any,
    ) -> "Problem":
        """Any objective. The start defaults to the set's centre, and a bias to pushing away from x*."""
        n = objective.dimension
        for name in unknown:
            options = list(signature(cls.around).parameters)[1:-1]
            raise InputError(f"a problem has no option {quote(name)}; {suggest(name, options)}")
        _require_parts(objective, set, mirror, noise, convex)
        set.require_dimension(n)
        point = finite_vector(set.centre_point(n) if start is None else start, n, "start")
        if not set.contains(point):
            raise InputError(
                f"start {place(point)} is outside the {set.describe()}; move it, or leave it out"
            )
        MIRRORS[mirror].require(set, point)
        direction = None if bias_direction is None else finite_vector(bias_direction, n, "bias_direction")
        if direction is not None and not direction.any():
            raise InputError("bias_direction is 0, which points nowhere; change it, or leave it out")
        if optimum is not None and finite_array(optimum, "optimum").ndim:
            raise InputError("optimum is the least value f*, so it must be one number, not a point")
        least = None if optimum is None else float(optimum)
        noise = noise or NoNoise()
        problem = cls(
            objective, set, MIRRORS[mirror], noise, point, parse_bias(bias), direction, convex, least
        )
        problem.require_defined()
        return problem

    def setting(self, algorithm: Algorithm | str, typed: Mapping[str, Constant] | None = None) -> Setting:
        """The constants and facts, with no step. `typed` constants replace them, and others follow suit."""
        named = catalog.algorithm(algorithm) if isinstance(algorithm, str) else algorithm
        return problem_setting(self, named, typed or {})

    def contradictions(self, typed: Mapping[str, Constant]) -> list[str]:
        """A line for each typed constant, or stated convexity or optimum, that is shown to be false."""
        lines = list(contradicted(self, typed).values())
        if self.convexity is Origin.CONTRADICTED and (witness := self.samples.above_chord):
            where = f"{witness.size:.3g} above a chord at {place(witness.point)}"
            lines.append(f"convex = true is false: the objective lies {where}")
        return [*lines, *filter(None, [self.false_optimum])]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know of how the problem was prepared."""
        return self.objective.notes

    def describe(self) -> dict[str, str]:
        words = {
            "Objective": self.objective.describe(),
            "Set": f"{self.set.describe()}, in dimension {self.dimension:,}",
            "Mirror map": self.mirror.name,
            "Start": place(self.start),
            "Noise": self.noise.describe(),
        }
        if self.bias != 0:
            along = "away from the optimum" if self.bias_direction is None else "in a fixed direction"
            words["Bias"] = f"{text(self.bias)}, {along}"
        return words

    def source(self) -> dict[str, Any]:
        """The problem as JSON, with fingerprints for long arrays and Python functions."""
        direction = None if self.bias_direction is None else fingerprint(self.bias_direction)
        optional = {"bias_direction": direction, "convex": self.convex, "optimum": self.given_optimum}
        return {
            **self.objective.source(),
            "set": self.set.source(),
            "mirror": self.mirror.name,
            "start": fingerprint(self.start),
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


def _require_parts(objective: Objective, domain: Any, mirror: Any, noise: Any, convex: Any) -> None:
    if not isinstance(domain, ConvexSet):
        raise InputError(f"set is {quote(domain)}, but must be a Box, Ball, Simplex or L1Ball")
    if not isinstance(mirror, str) or mirror not in MIRRORS:
        raise InputError(f"unknown mirror {quote(mirror)}; {suggest(str(mirror), MIRRORS)}")
    if not isinstance(noise, Noise | None):
        raise InputError(f"noise is {quote(noise)}, but must be a noise such as Gaussian(1)")
    if isinstance(noise, MiniBatch) and not isinstance(objective, DataObjective):
        raise InputError("mini-batches need a problem from data; choose another noise")
    if not isinstance(convex, bool | None):
        raise InputError(f"convex is {quote(convex)}, but must be true or false")
