"""The claims that a search tries to refute: a guarantee on generated problems, or a lemma on the audit's."""

import json
import math
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim, Form, Kind
from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.planning import step_text
from sgdbounds_verify.constants.base import point_text
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.scenario import Scenario
from sgdbounds_verify.judging import guarantees
from sgdbounds_verify.judging.judgement import BROKEN, OUTSIDE, Assertion
from sgdbounds_verify.judging.one_step import judge_steps
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.judging.statistics import statistic
from sgdbounds_verify.judging.user_claims import read_claims
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, Gaussian, Rademacher, StudentT
from sgdbounds_verify.results import Finding, Verdict
from sgdbounds_verify.workflows.audit import packages_of
from sgdbounds_verify.workflows.search.space import LONGEST, Design, Space, problem_space

_SCOUTING_TRIALS = 8
_CONFIRMING_TRIALS = 200
_CHECKPOINTS = 3

Point = dict[str, Any]


@dataclass(frozen=True)
class OwnStudy:
    """The study that holds a user's claim. `command` verifies it, and takes the keys of another problem."""

    problem: Problem | None
    command: str | None


@dataclass(frozen=True)
class SearchTarget(ABC):
    """One form of a claim, which a search tries to refute until the `deadline`."""

    claim: Claim
    form: Form
    algorithm: Algorithm
    study: OwnStudy | None
    seed: int
    execution: Execution
    deadline: float

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def niche(self, point: Point) -> object: ...

    @abstractmethod
    def confirm(self, point: Point) -> Finding:
        """The finding at this point, on trials that did not choose it."""

    @abstractmethod
    def strain(self, point: Point) -> float:
        """Observed/bound on a few trials; -1 where the claim does not apply."""


def _strain(finding: Finding) -> float:
    ends = dict.fromkeys(BROKEN, math.inf) | {Verdict.INAPPLICABLE: -1.0}
    return ends.get(finding.verdict, min(finding.tightness or 0.0, 1))


class RunTarget(SearchTarget):
    """A guarantee, or a study's own claim. The latter is read anew for each choice of the method's values."""

    @cached_property
    def space(self) -> Space:
        return problem_space(self.form.cases[0], self.algorithm, self.study.problem if self.study else None)

    def niche(self, point: Point) -> object:
        return Design(point).niche

    def _prepare(self, design: Design, trials: int, first_trial: int) -> tuple[Claim, Runner, Run]:
        method = replace(
            self.algorithm.method, values={**self.algorithm.method.values, **design.method_values}
        )
        algorithm = replace(self.algorithm, method=method)
        claim = read_claims(algorithm, [self.claim.table])[0] if self.study and method.values else self.claim
        problem, setting = design.build(algorithm, claim.form().cases[0])
        run = Run(method, setting.step, design.steps, trials, self.seed, first_trial)
        return claim, Runner(problem, setting.having({"N": run.N}), self.execution, self.deadline), run

    def _curve(self, claim: Claim, runner: Runner, run: Run) -> guarantees.BoundCurve:
        steps = np.unique(np.geomspace(max(run.N / 30, 1), run.N, _CHECKPOINTS).round())
        as_printed = self.form is not self.claim.form()
        return guarantees.along_run(claim, runner.setting, run.step, steps, run.N, as_printed)

    @np.errstate(all="ignore")
    def strain(self, point: Point) -> float:
        claim, runner, run = self._prepare(design := Design(point), _SCOUTING_TRIALS, 0)
        if claim.kind is not Kind.GUARANTEE:
            return _strain(judge_steps(claim, runner, replace(run, N=min(run.N, 300))))
        bound = self._curve(claim, runner, run)
        if bound.measure is None or bound.from_above:
            return -1.0
        # Certifying each try's own optimum would cost more than its simulation.
        measure, least = bound.measure, 0.0
        if measure.quantity == "gap":
            measure, least = replace(measure, quantity="objective"), design.least_value
        simulation = runner.simulate(run, [measure], bound.steps)
        if simulation.diverged:
            return -1.0
        # With so few trials the quantile is their maximum, which would reward luck.
        values = simulation.values[measure.name] - least
        observed = statistic(values, None if bound.delta is None else 0.2)
        ratios = np.nan_to_num(1 + (observed - bound.levels) / np.maximum(abs(bound.levels), 1e-13))
        # Where the runs are gaining on the bound, a longer horizon is the most promising change.
        if 1 > ratios[-1] > 1.5 * ratios[-2] > 0.01 and design.steps < Design(design, horizon=LONGEST).steps:
            point["horizon"] = LONGEST
            return self.strain(point)
        ratio = float(ratios.max())
        worst = bound.worst_tail(values)
        return max(ratio, 1 + worst.share - worst.probability) if worst else ratio

    def confirm(self, point: Point) -> Finding:
        claim, runner, run = self._prepare(design := Design(point), _CONFIRMING_TRIALS, _SCOUTING_TRIALS)
        if claim.kind is not Kind.GUARANTEE:
            finding = judge_steps(claim, runner, run)
        else:
            finding, _ = guarantees.judge_run(self._curve(claim, runner, run), runner, run)
        keys = design.section(self.algorithm) | design.method_values | {"step": step_text(run.step)}
        keys["N"] = finding.steps if finding.steps and not run.step.free_symbols - {k} else run.N
        keys |= {"radius": float(radius)} if (radius := runner.setting.value("radius")) else {}
        words = {name: _LONG_LISTS.get(name) or _toml(value) for name, value in keys.items()}
        instance = "; ".join(f"{name}: {value}" for name, value in words.items())
        changes: Point = {"instance": instance, "witness": None}
        if finding.verdict in BROKEN:
            changes["witness"] = words | (finding.witness or {})
            if self.study and self.study.command:
                every = dict.fromkeys(("start", "bias_direction", "optimum", "convex")) | keys
                typed = (f"{name}={_toml(value)}" for name, value in every.items())
                changes["replay"] = f"{self.study.command} {shlex.join(typed)}"
        return finding.model_copy(update=changes)


_LONG_LISTS = {
    "start": "1 in the first coordinate, 0 in any others",
    "bias_direction": "-1 in every coordinate",
}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {json.dumps(each)}" for name, each in value.items()) + "}"
    return "none" if value is None else str(value)


class LemmaTarget(SearchTarget):
    """A lemma of the catalogue, on its simulated instances with other steps, starts and sizes of the noise."""

    @cached_property
    def space(self) -> Space:
        experiments = (each for package in packages_of([self.claim]) for each in package.EXPERIMENTS)
        own = (each for each in experiments if each.claim == self.claim.id and each.arguments)
        simulated = (each for each in own if isinstance(each.arguments[0], Scenario))
        # Constants that are typed in a scenario are true of that run alone.
        varied = tuple(each for each in simulated if not (each.arguments[0].typed or each.arguments[0].fixed))
        if not varied or self.claim.kind is Kind.LIMIT:
            raise InputError(f"{self.claim.id} has no simulated instance to vary; audit it without --search")
        choices = {"experiment": varied, "start": tuple(range(1000))}
        return Space(choices, {"step": (0.1, 3), "noise": (0.03, 30)})

    def niche(self, point: Point) -> object:
        return point["experiment"].instance

    def _judge(self, point: Point, context: AuditContext) -> Finding:
        experiment = point["experiment"]
        scenario, problem = experiment.arguments[0], experiment.arguments[0].problem
        offset = np.random.default_rng(point["start"]).normal(0, problem.size / 3, problem.dimension)
        start = 0.999 * problem.set.project((problem.start + offset)[:, None])[:, 0] + 0.001 * problem.start
        noise, step = problem.noise, f"{point['step']:.2g}*({scenario.step})"
        if isinstance(noise, Gaussian | Rademacher | StudentT | AR1):
            noise = type(noise)(**noise.arguments | {"scale": float(f"{noise.scale * point['noise']:.2g}")})
        base = replace(scenario.base, build=lambda: replace(problem, start=start))
        varied = replace(scenario, base=base, step=step, noise=noise)
        check = replace(experiment, arguments=(varied, *experiment.arguments[1:])).check(context)
        assertions = [Assertion(self.claim, self.form, case) for case in self.form.cases]
        judged = {each: check.judge(each) for each in assertions if experiment.reaches(each.case)}
        met = [pair for pair in judged.items() if pair[1].verdict is not Verdict.INAPPLICABLE]
        assertion, found = max(met, key=lambda pair: pair[1].gravity, default=(assertions[0], OUTSIDE))
        instance = f"{scenario.base.name}, but from {point_text(start)}; {noise.describe()}; step {step}"
        return assertion.finding(found, instance=instance)

    def strain(self, point: Point) -> float:
        return _strain(self._judge(point, AuditContext(0.1, self.seed, self.execution)))

    def confirm(self, point: Point) -> Finding:
        return self._judge(point, AuditContext(1, self.seed + 1, self.execution))
