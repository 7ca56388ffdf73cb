"""The check of a lemma on what is observed in each window of a run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.claims.symbols import D
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, WindowSum
from sgdbounds_verify.experiments.framework import AuditContext, Experiment
from sgdbounds_verify.experiments.projected_sgd.observations import ERROR, Observation, Rows, whole
from sgdbounds_verify.experiments.projected_sgd.processes import windows
from sgdbounds_verify.experiments.projected_sgd.scenarios import WindowedScenario
from sgdbounds_verify.experiments.scenario import on_each
from sgdbounds_verify.judging.checks import PathCheck, SampleCheck
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.judging.judgement import OUTSIDE, Assertion, Judgement
from sgdbounds_verify.judging.values import Valuation
from sgdbounds_verify.results import Verdict


def rows_of(
    _: AuditContext, scenario: WindowedScenario, observe: Observation, trials: Trials, every_row: bool = False
) -> Rows:
    """The observation's last row, or all its rows, for each window. Batches of trials keep the memory small."""
    kept, parts, batches = slice(None if every_row else -1, None), [], max(trials.count // scenario.trials, 1)
    for batch in np.array_split(trials.first + np.arange(trials.count), batches):
        seen = list(map(observe, windows(scenario, Trials(len(batch), trials.seed, int(batch[0])))))
        parts.append({name: np.concatenate([rows[name][kept] for rows in seen]) for name in seen[0]})
    return {
        name: rows if rows.shape[1] == 1 else np.hstack([part[name] for part in parts])
        for name, rows in parts[0].items()
    }


def shifted(rows: Rows, side: int) -> Rows:
    """Each value moved up or down by its error. Only values that are never negative have one."""
    return {
        name: np.maximum(values + side * rows[name + ERROR], 0) if side and name + ERROR in rows else values
        for name, values in rows.items()
    }


@dataclass(frozen=True, eq=False)
class WindowCheck:
    """A check of a lemma on the values observed at each step of each window.

    A pathwise claim is checked on every row, and so is a mean where the scenario lists all its paths.
    Other means and tails are sampled at the windows' ends; `top` is then a proved limit on the quantity.
    `tuned` gives free parameters as formulas. Statements must not fall as a value with an error grows.
    """

    context: AuditContext
    scenario: WindowedScenario
    observation: Observation
    top: sympy.Expr = D
    tuned: Mapping[str, sympy.Expr] = field(default_factory=dict)

    def judge(self, assertion: Assertion) -> Judgement:
        if self.scenario.setting.failed_facts(assertion.case):
            return OUTSIDE
        if self.scenario.exhaustive or not assertion.statement.has(Expectation, Probability):
            return self._paths(assertion.statement).judge(assertion)
        # The highest values that the flow's error allows must confirm a claim, and the lowest refute it.
        judgement = self._samples(assertion.statement, 1).judge(assertion)
        if judgement.verdict is not Verdict.REFUTED:
            return judgement
        lowest = self._samples(assertion.statement, -1).judge(assertion)
        if lowest.verdict is Verdict.REFUTED:
            return lowest
        return replace(lowest, verdict=Verdict.INCONCLUSIVE, reason="the flow's error leaves it open")

    def _values(self, rows: Rows, side: int, statement: sympy.Basic) -> dict[Any, Any]:
        values = {**self.scenario.constants, **shifted(rows, side)}
        values |= {name: Valuation(values)(formula) for name, formula in self.tuned.items()}
        sums = {node: Valuation(values)(node.args[0]) for node in statement.atoms(WindowSum)}
        return values | {node: terms.sum(axis=0, keepdims=True) for node, terms in sums.items()}

    def _paths(self, statement: sympy.Rel) -> PathCheck:
        context, scenario = self.context, self.scenario
        # An observation with one row for each window shares its table with the sampled claims.
        options = () if self.observation is whole else (True,)
        rows = context.shared(rows_of, scenario, self.observation, scenario.trials_in(context), *options)
        paths = max(each.shape[1] for each in rows.values())
        weights = np.full(paths, 1 / paths) if statement.has(Expectation, Probability) else None
        values, error = self._values(rows, 0, statement), 0.0
        if any(symbol.name + ERROR in rows for symbol in statement.atoms(sympy.Symbol)):
            middle, *ends = (
                Valuation(self._values(rows, side, statement), None, weights) for side in (0, -1, 1)
            )
            for term in (term for side in statement.args for term in sympy.Add.make_args(side)):
                error = error + np.maximum(*(np.abs(end(term) - middle(term)) for end in ends))
        return PathCheck(values, scale=1.0, error=error, weights=weights)

    def _samples(self, statement: sympy.Rel, side: int) -> SampleCheck:
        context, scenario, constants = self.context, self.scenario, self.scenario.constants

        def draw(trials: Trials) -> dict[Any, Any]:
            return self._values(context.shared(rows_of, scenario, self.observation, trials), side, statement)

        return SampleCheck(constants, draw, scenario.trials_in(context), Valuation(constants)(self.top))


def in_windows(
    claims: str, observation: Observation, scenarios: Iterable[WindowedScenario], **options: Any
) -> list[Experiment]:
    """An experiment for each of the claims, named without their prefix, on each of the scenarios."""
    ids = " ".join(f"psgd.{name}" for name in claims.split())
    return on_each(ids, scenarios, partial(WindowCheck, **options), observation)
