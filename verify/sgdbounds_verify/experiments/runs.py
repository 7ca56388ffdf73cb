"""Guarantees, as the planner computes them, against simulated runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.claim import Case, Shape
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.experiment import OUTSIDE, Judgement, Subject
from sgdbounds_verify.judging.sampled import FRESH, weigh_points


@dataclass(frozen=True)
class Request:
    """`radii` are the Goldstein radii that the planner gives at the checkpoints, None where it gives none."""

    measure: sympy.Expr
    radii: tuple[float | None, ...]
    trials: int
    seed: int


@dataclass(frozen=True, eq=False)
class Runs:
    """`draw` gives the measure at each checkpoint. The setting's facts choose among the cases.

    The bound is the planner's level at the setting's delta. Where the setting has an epsilon, a claim that
    is stated in terms of epsilon is taken there instead.
    """

    setting: Setting
    checkpoints: Sequence[int]
    draw: Callable[[Request], Sample]
    trials: int
    seed: int
    _drawn: dict[Request, Sample] = field(default_factory=dict, init=False, repr=False)
    _bounds: dict[Case, list[planning.Evaluation]] = field(default_factory=dict, init=False, repr=False)

    def judge(self, subject: Subject) -> Judgement:
        bounds = self._evaluations(subject)
        values = np.array([np.nan if each.value is None else float(each.value) for each in bounds])
        if subject.case.shape is Shape.CONDITIONS and "epsilon" in self.setting.given:
            values = np.where(values <= self._number("epsilon"), self._number("epsilon"), np.nan)
        if np.isnan(values).all():
            return replace(OUTSIDE, reason=bounds[-1].reason or OUTSIDE.reason)
        deltas: np.ndarray | None
        if self._at_epsilon(subject):
            levels, deltas = np.where(np.isnan(values), np.nan, self._number("epsilon")), values
        else:
            mean = subject.case.shape is Shape.MEAN
            levels, deltas = values, None if mean else np.full(values.shape, self._number("delta"))
        radii = tuple(None if each.radius is None else float(each.radius) for each in bounds)

        def draw(fresh_trials: int | None) -> Sample:
            seed = self.seed if fresh_trials is None else self.seed + FRESH
            request = Request(subject.case.quantity, radii, fresh_trials or self.trials, seed)
            if request not in self._drawn:
                self._drawn[request] = self.draw(request)
            return self._drawn[request]

        judgement, point = weigh_points(subject, draw, levels / subject.shrink, deltas)
        steps = int(self.checkpoints[point])
        witness = None if judgement.witness is None else {"N": str(steps)} | judgement.witness
        return replace(judgement, steps=steps, witness=witness)

    def _number(self, name: str) -> float:
        return float(self.setting.constants[name].value)

    def _at_epsilon(self, subject: Subject) -> bool:
        return subject.case.shape is Shape.PROBABILITY and "epsilon" in self.setting.given

    def _evaluations(self, subject: Subject) -> list[planning.Evaluation]:
        if subject.case not in self._bounds:
            alone = replace(subject.claim, forms=(replace(subject.form, cases=(subject.case,)),))
            compute = planning.evaluate if self._at_epsilon(subject) else planning.accuracy
            settings = (self.setting.having({"N": int(steps)}) for steps in self.checkpoints)
            self._bounds[subject.case] = [compute(alone, setting, as_printed=True) for setting in settings]
        return self._bounds[subject.case]
