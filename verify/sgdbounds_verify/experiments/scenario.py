"""Scenarios: the simulated instances of the audit, each a problem with a schedule and a length."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import numpy as np
import sympy

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.judging.checks import GuaranteeCheck
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.judging.judgement import Check
from sgdbounds_verify.judging.measures import with_delta
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Noise, NoNoise


@dataclass(frozen=True, eq=False)
class NamedProblem:
    """A problem that is built, once, when it is first needed. Its `minimiser` is given where that is known."""

    name: str
    build: Callable[[], Problem]
    minimiser: Any = None

    @cached_property
    def problem(self) -> Problem:
        problem = self.build()
        if self.minimiser is None:
            return problem
        return replace(problem, given_optimum=float(problem.objective.value(self.point)[0]))

    @property
    def point(self) -> np.ndarray:
        """The minimiser, as a column."""
        return np.reshape(self.minimiser, (-1, 1)).astype(float)


@cache
def _analysed(base: NamedProblem, noise: Noise | None, algorithm: Algorithm) -> tuple[Problem, Setting]:
    problem = base.problem if noise is None else replace(base.problem, noise=noise)
    return problem, problem.setting(algorithm)


@dataclass(frozen=True, eq=False)
class Scenario:
    """A simulation of `trials` runs of N steps on a problem, by the `algorithm` that a subclass names.

    `noise` replaces the problem's own. The constants are the ones that the problem derives, so the audit tests
    those too. `typed` adds others, or smaller ones that are true of this run, which makes a check tighter.
    A simulation is measured after N steps, and at any `earlier` checkpoints.
    """

    algorithm: ClassVar[Algorithm]

    base: NamedProblem
    step: str
    N: int = 1
    trials: int = 1
    noise: Noise | None = None
    typed: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    earlier: tuple[int, ...] = ()
    fixed: bool = False  # some claim is about this very run, so a search must not vary it

    @property
    def description(self) -> str:
        return self.label or self.base.name

    @property
    def problem(self) -> Problem:
        return _analysed(self.base, self.noise, self.algorithm)[0]

    @cached_property
    def setting(self) -> Setting:
        proved = _analysed(self.base, self.noise, self.algorithm)[1]
        typed = {name: number(name, value) for name, value in self.typed.items()}
        return replace(with_delta(proved.having(typed)), step=parse_step(self.step))

    @cached_property
    def constants(self) -> dict[str, float]:
        return {name: float(each.value) for name, each in self.setting.constants.items()}

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(parse_step(self.step), self.setting.bias)

    @property
    def steps(self) -> np.ndarray:
        return self.schedule.floats(1, self.N, self.N)[0]

    @property
    def exhaustive(self) -> bool:
        """Whether its paths are all that the noise allows, so that means over them are exact."""
        return isinstance(self.problem.noise, NoNoise)

    def trials_in(self, context: AuditContext) -> Trials:
        trials = context.trials(self.trials, self.description)
        return replace(trials, count=1) if self.exhaustive else trials

    def stepper(self, trials: Trials, **options: Any) -> Stepper:
        return Stepper(self.problem, trials.count, seed=trials.seed, first_trial=trials.first, **options)

    def simulated(self, context: AuditContext, trials: Trials, *measures: Measure) -> dict[str, Sample]:
        runner = Runner(self.problem, self.setting, context.execution)
        run = Run(self.algorithm.method, self.schedule.step, self.N, trials.count, trials.seed, trials.first)
        samples, _ = runner.samples(run, measures, [*self.earlier, self.N])
        return {measure.name: sample for measure, sample in zip(measures, samples, strict=True)}

    def sample(
        self, context: AuditContext, bounded: sympy.Expr, radius: str | None, trials: Trials
    ) -> Sample:
        """The quantity that a guarantee bounds, at the radius that it names, if any."""
        return context.shared(_measured, self, radius, trials)


def _measured(context: AuditContext, scenario: Scenario, radius: str | None, trials: Trials) -> Sample:
    measure, at = scenario.algorithm.measure, {"radius": radius} if radius else {}
    return replace(scenario, typed={**scenario.typed, **at}).simulated(context, trials, measure)[measure.name]


def guarantee(context: AuditContext, scenario: Scenario, **chosen: Any) -> GuaranteeCheck:
    """The check of a guarantee on the scenario's runs. `chosen` values of the target replace its own."""
    draw, checkpoints = partial(scenario.sample, context), [*scenario.earlier, scenario.N]
    return GuaranteeCheck(scenario.setting.having(chosen), checkpoints, draw, scenario.trials_in(context))


def on_each(
    claims: str,
    scenarios: Iterable[Scenario],
    build: Callable[..., Check],
    *arguments: Hashable,
    **options: Any,
) -> list[Experiment]:
    """The claims on each scenario, by the check `build(context, scenario, *arguments)`."""
    return [
        one
        for each in scenarios
        for one in tried(claims, each.description, build, each, *arguments, **options)
    ]
