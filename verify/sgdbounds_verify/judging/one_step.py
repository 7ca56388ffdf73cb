"""Verdicts on a study's own one-step inequality: on every recorded step, or in conditional expectation."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.claims.claim import Case, Claim, Kind
from sgdbounds_bounds.claims.setting import Origin, weakest
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.simulation import default_checkpoints
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.judging.evidence import Sample, weigh
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.judging.quantities import F_NEXT, F_STAR, RunValue, never_negative
from sgdbounds_verify.judging.rounding import UNIT, rounding_error
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.judging.user_claims import gathered
from sgdbounds_verify.judging.values import Valuation
from sgdbounds_verify.problems.noise import ZerothOrder
from sgdbounds_verify.results import Finding, Verdict

Values = dict[Any, Any]

_MOST_TRIALS = 32
_CHUNK_NUMBERS = 2**18
_WORK = 2**23
"""About how many numbers are examined in all. Longer runs are checked on their first steps only."""

_STEPS_WITH_STATES = 2000  # these are taken one at a time
_RUNS, _CHECKPOINTS, _MOST_DRAWS = 3, 8, 2**14
_UNMET = Judgement(Verdict.INAPPLICABLE, "no step that was checked meets its hypotheses")


def judge_steps(claim: Claim, runner: Runner, run: Run) -> Finding:
    """The finding on an inequality that a study claims for every step."""
    case, setting = claim.form().cases[0], replace(runner.setting, step=run.step).having({"N": run.N})
    assertion = Assertion(claim, claim.form(), case)
    steps = _Steps(assertion, replace(runner, setting=setting), run)
    obstacles = [f"it applies only if {fact.words}" for fact in setting.failed_facts(case)]
    obstacles += [f"it needs {name}" for name in sorted(case.names) if setting.value(name) is None]
    if claim.kind is Kind.EXPECTATION and run.method.shuffled:
        obstacles.append("one step of a shuffled epoch cannot be drawn afresh")
    if obstacle := next(iter(obstacles), runner.lacks(steps.names)):
        return assertion.finding(Judgement(Verdict.INAPPLICABLE, obstacle))
    with np.errstate(all="ignore"):
        found = steps.in_the_mean() if claim.kind is Kind.EXPECTATION else steps.on_every_path()
    origin = weakest([setting.origin(case), runner.origin(steps.names)])
    return assertion.finding(assertion.blamed(found, origin), quantity="left side of the step", origin=origin)


@dataclass(frozen=True)
class _Steps:
    """The steps of a run, as the values of a claim's names. Each step of each trial is one column."""

    assertion: Assertion
    runner: Runner
    run: Run

    @property
    def case(self) -> Case:
        return self.assertion.case

    @cached_property
    def names(self) -> set[str]:
        return words_in(*sympy.Tuple(*self.case.expressions).atoms(RunValue))

    @cached_property
    def states(self) -> list[str]:
        return [name for name in words_in(*self.run.method.state) if {name, f"{name}_next"} & self.names]

    @cached_property
    def asks_at_x(self) -> bool:
        return "g" in words_in(self.run.method.update) or bool(self.names & {"g", "noise"})

    @cached_property
    def has_floor(self) -> bool:
        problem = self.runner.problem
        return "f_next" in self.names and problem.has_optimum and problem.optimum.origin is Origin.PROVED

    def start(self, trials: int) -> Stepper:
        options: Values = {"method": self.run.method, "constants": self.runner.setting.floats}
        options["records"] = ("x", "gradient", *("oracle", "noise") * self.asks_at_x)
        return Stepper(
            self.runner.problem, trials, seed=self.run.seed, first_trial=self.run.first_trial, **options
        )

    def take(self, stepper: Stepper, steps: int) -> Values:
        """What the next steps show."""
        self.runner.check_time()
        problem, setting, first = self.runner.problem, self.runner.setting, stepper.taken + 1
        sizes, added = Schedule(self.run.step, problem.bias).floats(first, steps, self.run.N)
        parts = []
        for part in np.array_split(np.arange(steps), steps if self.states else 1):
            before = {name: stepper[name][None] for name in self.states}
            path = stepper.advance(sizes[part], added[part], N=self.run.N)
            after = np.concatenate([path.x[1:], stepper.x[None]])
            seen = {"x": path.x, "x_next": after, "gradient": path.gradient, "g": path.oracle}
            seen["noise"] = path.noise
            if not self.asks_at_x:  # No claim names these then, but they give the rounding errors their size.
                seen["g"] = seen["noise"] = (path.x - after) / sizes[part, None, None]
            parts.append(seen | before | {f"{name}_next": stepper[name][None] for name in self.states})
        values: Values = {name: np.hstack([row for each in parts for row in each[name]]) for name in parts[0]}
        biases = Schedule(self.run.step, setting.bias).floats(first, steps, self.run.N)[1]
        for name, each_step in (("k", np.arange(first, first + steps)), ("step", sizes), ("bias", biases)):
            values[name] = np.repeat(each_step, stepper.trials).astype(float)
        values |= {name: float(setting.constants[name].value) for name in self.case.names}
        for name, point in (("f", "x"), ("f_next", "x_next")):
            if name in self.names:
                values[name] = problem.objective.value(values[point])
        if self.names & {"f_star", "x_star"} or self.has_floor:
            values |= {"f_star": problem.optimum.low, "x_star": problem.optimum.point[:, None]}
        return values

    def shift(self, values: Values, relation: sympy.Rel, name: str) -> Any:
        """How far the relation's sides move against each other with the error in f_star or in x_star."""
        if name not in self.names:
            return 0.0
        moved = partial(Valuation(values).shift, relation)
        if name == "f_star":
            return moved({name: self.runner.problem.optimum.high})
        x, point = values["x"], values["x_star"]
        ways = (x - point, values["x_next"] - x, values["g"], values["gradient"])
        units = (way / np.maximum(np.linalg.norm(way, axis=0), 1e-300) for way in ways)
        return sum(moved({name: point + self.runner.minimiser_error * unit}) for unit in units)

    def on_every_path(self) -> Judgement:
        problem, trials = self.runner.problem, min(self.run.trials, _MOST_TRIALS)
        size = problem.dimension + problem.objective.cost // 10**4 * bool(self.names & {"f", "f_next"})
        most = _STEPS_WITH_STATES if self.states else self.run.N
        steps = int(min(self.run.N, most, max(_WORK // (size * trials), 100)))
        stepper, length = self.start(trials), max(1, _CHUNK_NUMBERS // (problem.dimension * trials))
        found: list[Judgement] = []
        while stepper.taken < steps and not (found and found[-1].verdict is Verdict.REFUTED):
            found.append(self._judge_paths(self.take(stepper, min(length, steps - stepper.taken))))
        met = (each for each in found if each.verdict is not Verdict.INAPPLICABLE)
        worst = max(met, key=lambda each: (each.gravity, -(each.margin or 0)), default=_UNMET)
        if worst.verdict is Verdict.CONSISTENT:
            which = "all" if steps == self.run.N else "the first"
            worst = replace(worst, reason=f"it holds on {which} {steps:,} steps of {trials} runs")
        return replace(worst, trials=trials)

    def _judge_paths(self, values: Values) -> Judgement:
        """The error in f* counts against either verdict, and that in x* against a refutation."""
        statement, errors = self.case.statement, self._input_errors(values)
        allowance = sum(rounding_error(side, values, errors) for side in statement.args)
        # Where rounding hides what a step does, it can excuse nothing.
        blurred = values["k"][0] == 1 and self._blurred(values, errors)
        error = self.shift(values, statement, "f_star") + allowance * blurred
        paths = PathCheck(values, error=error, allowance=allowance * (not blurred))
        judgement = paths.judge(self.assertion)
        if judgement.verdict is not Verdict.REFUTED or "x_star" not in self.names:
            return judgement
        error += self.shift(values, statement, "x_star")
        judgement = replace(paths, error=error).judge(self.assertion)
        if judgement.verdict is Verdict.REFUTED:
            return judgement
        return replace(judgement, reason="it fails, but by no more than the error in x_star could explain")

    def _states(self, size: int) -> list[Stepper]:
        """A few runs, each held at a few of its steps."""
        stepper, states = self.start(1 if self.runner.noiseless else _RUNS), []
        for k in default_checkpoints(min(self.run.N, max(_WORK // 16 // size, 100)), _CHECKPOINTS):
            first, schedule = stepper.taken + 1, Schedule(self.run.step, self.runner.problem.bias)
            if k > first:
                stepper.advance(*schedule.floats(first, k - first, self.run.N), N=self.run.N)
            states += [stepper.fork(trial) for trial in range(stepper.trials)]
        return states

    def in_the_mean(self) -> Judgement:
        """The step is drawn afresh, many times, from states that a few runs reach."""
        size, exact = (
            self.runner.problem.dimension + self.runner.problem.objective.cost // 100,
            self.runner.noiseless,
        )
        states, (quantity, level) = self._states(size), self._above_the_floor(*gathered(self.case.statement))
        sample = partial(Sample, exact=exact, signed=not never_negative(quantity))
        relation, unused = (
            sympy.Le(quantity, level, evaluate=False),
            count(2**32 * (1 + self.run.first_trial), 2**22),
        )

        def draw(point: int, draws: int) -> tuple[Any, ...]:
            """The quantity's values, their error, the level, and the values with less variance."""
            values = self.take(states[point].fork(0, draws, next(unused)), 1)
            few = {name: each[..., :32] if np.ndim(each) else each for name, each in values.items()}
            value, errors = Valuation(values), self._input_errors(few)
            error = sum(self.shift(few, relation, name) for name in ("f_star", "x_star"))
            error += sum(rounding_error(side, few, errors) for side in relation.args)
            seen = np.broadcast_to(value(quantity), draws)
            stated = np.where(value.admits(self.case), value(level), np.nan).flat[0]
            return seen, np.max(error), stated, self._steadied(seen, values["noise"])

        def redraw(point: int, draws: int) -> Sample:
            seen, error, *_ = draw(point, draws)
            return sample(seen[None], error=error)

        draws = (
            1
            if exact
            else int(np.clip(_WORK // 16 // size, 200, min(80 * max(self.run.trials, 3), _MOST_DRAWS)))
        )
        drawn = (draw(point, draws) for point in range(len(states)))
        seen, error, levels, steadied = map(np.array, zip(*drawn, strict=True))
        if not np.isfinite(seen).all():
            return Judgement(Verdict.INCONCLUSIVE, "the runs diverge, or a side is undefined at some steps")
        if np.isnan(levels).all():
            return _UNMET
        strict = isinstance(self.case.statement, sympy.Lt)
        found = weigh(sample(seen, error=error), levels, None, redraw, strict=strict)
        if found.verdict is Verdict.INCONCLUSIVE:
            sharper = weigh(sample(steadied, error=error), levels, None, strict=strict)
            found = sharper if sharper.verdict is Verdict.CONSISTENT else found
        k, method = states[found.point].taken + 1, f"one step from {len(states)} states, by {found.method}"
        return replace(found, method=method, witness=found.witness and {"k": str(k)} | found.witness)

    def _above_the_floor(self, quantity: sympy.Expr, level: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
        """Both sides with f_next measured from a proved f*, since only a mean with a floor can be refuted."""
        if never_negative(quantity) or not self.has_floor:
            return quantity, level
        floor = quantity.coeff(F_NEXT) * F_STAR
        return (quantity - floor, level - floor) if never_negative(quantity - floor) else (quantity, level)

    def _steadied(self, seen: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The values less their part that is linear in the noise, where that part is known to have mean 0."""
        source = self.runner.problem.noise
        centred = self.asks_at_x and source.independent and not isinstance(source, ZerothOrder)
        if not centred or len(noise) > len(seen) / 50 or not np.isfinite(seen + noise).all():
            return seen
        return seen - np.linalg.lstsq(noise.T - noise.mean(axis=1), seen, rcond=None)[0] @ noise

    def _input_errors(self, values: Values) -> Values:
        """The rounding errors of a step's values that are small differences of larger numbers."""
        problem = self.runner.problem
        x, after, move = values["x"], values["x_next"], values["step"] * np.abs(values["g"]).max(axis=0)
        size = np.abs(x).max(axis=0) + move + np.abs(problem.set.centre_point(problem.dimension)).max()
        # The entropy map multiplies, so it keeps even a tiny coordinate to a relative error.
        relative = 64 * (1 + move) * after if problem.mirror.name == "entropy" else size
        errors = {"x": UNIT * np.minimum(relative, size), "x_next": UNIT * relative}
        errors["noise"] = UNIT * (np.abs(values["g"]) + np.abs(values["gradient"]))
        errors |= {f"{name}_next": UNIT * np.abs(values[name]) for name in self.states}
        if self.names & {"f", "f_next"}:
            # Its terms may cancel here, but hardly at half and twice the point too.
            points = problem.set.project(np.hstack([x[:, :1] / 2, 2 * x[:, :1], after[:, -1:] / 2]))
            around, slope = problem.objective.value(points), size * np.abs(values["gradient"]).sum(axis=0)
            largest = np.abs(around[np.isfinite(around)]).max(initial=0)
            errors["f"] = errors["f_next"] = UNIT * (largest + slope)
        return errors

    def _blurred(self, values: Values, errors: Values) -> bool:
        """Whether the steps change the iterate or the objective by hardly more than its rounding error."""
        move = values["step"] * np.abs(values["g"])
        changes = {"x_next": move, "f_next": (move * np.abs(values["gradient"])).sum(axis=0)}
        used = [name for name in changes if name in self.names and changes[name].any()]
        return any((changes[name] < 1000 * errors[name]).all() for name in used)
