"""The check of a lemma on what is observed in each window of a run, and the scenarios that each one meets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.claims.symbols import A, D, epsilon, sigma_hat, u
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, WindowSum
from sgdbounds_bounds.papers.projected_sgd.observables import longest, squares
from sgdbounds_verify.experiments.framework import AuditContext, Experiment
from sgdbounds_verify.experiments.projected_sgd import observations
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.observations import ERROR, Observation, Rows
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
        options = () if self.observation is observations.whole else (True,)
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


_TOSSED = (*s.TOSSED, s.TOSSED_PLAIN, s.TOSSED_HILL)
_SAMPLED = (*s.SHORT, s.PLAIN, s.NARROW)
_PATHS = [replace(each, trials=100) for each in _SAMPLED]
_FLOWS = (*s.SLIDES, s.CORNER, s.CROSSING, s.ARC, s.RELEASE)
_WHOLE_RUNS = (
    *(replace(each, step="1/8", window=each.N) for each in s.MEDIUM),
    replace(s.TIGHT_QUIET, window=s.TIGHT_QUIET.N),
)
_CORRELATED = [each for each in _PATHS if each.correlation]

_BEST_FOR_36 = {"lambda": sympy.sqrt(epsilon / (2 * squares)) / (D * sigma_hat)}
_BEST_FOR_41 = {"lambda": 1 / (2 * sigma_hat * longest) ** 2}

EXPERIMENTS = (
    *in_windows("section2", observations.surroundings, _PATHS),
    *in_windows("assumption1 eq3 assumption2", observations.surroundings, s.TOSSED),
    *in_windows("example1 eq9", observations.classical, [s.TOSSED_EXAMPLE]),
    # Lemmas 9 to 11.
    *in_windows("eq21 eq22", observations.noise_steps, (*_PATHS, s.TOSSED_HILL)),
    *in_windows("eq23", observations.noise_steps, _TOSSED),
    *in_windows("eq20 eq32 eq33 eq34", observations.noise_totals, (*_PATHS, s.TOSSED_HILL)),
    *in_windows("lemma9 eq24 eq25 lemma10", observations.noise_totals, (*s.SHORT, *_TOSSED)),
    *in_windows("eq27 eq28", observations.lags, (*_CORRELATED, s.TOSSED_HILL)),
    *in_windows("eq29 eq30 eq31", observations.lags, _TOSSED),
    *in_windows("lemma11", observations.noise_totals, _SAMPLED),
    *in_windows("sharp.chisquare", observations.noise_totals, _SAMPLED, top=D**2),
    *in_windows("eq35", observations.frozen, (*s.TOSSED, s.TOSSED_NARROW)),
    *in_windows("eq36", observations.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_36),
    *in_windows("eq37 eq42", observations.noise_totals, _SAMPLED, top=sympy.oo),
    *in_windows("eq41", observations.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_41),
    # Lemmas 12 to 15.
    *in_windows("lemma12 lemma15 eq14 eq46 sharp.skorokhod", observations.flow_totals, (*_FLOWS, *s.TOSSED)),
    *in_windows("eq46", observations.flow_totals, [s.TOSSED_NARROW]),
    *in_windows("eq44", observations.flow_totals, _FLOWS),
    *in_windows("eq43", observations.flow_totals, (*s.SLIDES, s.ARC, s.RELEASE)),
    *in_windows("lemma13 lemma14 sharp.flow", observations.flow_steps, (*_FLOWS, *s.TOSSED)),
    *in_windows("eq47 eq48", observations.flow_steps, (*s.SLIDES, s.ARC, s.RELEASE)),
    # Lemmas 2 and 8, and the proof of Theorem 4.
    *in_windows("lemma2.mean lemma8 cor7.radius lemma2.tail", observations.whole, (*s.LONG, s.PLAIN)),
    *in_windows("sharp.drift", observations.whole, s.MEDIUM),
    *in_windows("lemma2.mean cor7.radius sharp.drift", observations.deviations, _TOSSED),
    *in_windows("lemma8", observations.whole, [replace(s.PLAIN, N=24, window=24)]),
    *in_windows("eq15", observations.descent, (s.DESCENT, s.CORNER, s.TOSSED_EXAMPLE)),
    *in_windows(
        "eq16 eq18 sharp.markov", observations.whole, (*s.LONG, *s.TOSSED, s.DESCENT, s.TOSSED_EXAMPLE)
    ),
    *in_windows("eq17", observations.whole, (*s.LONG, s.DESCENT), top=u**2 * A),
    # The Moreau envelope.
    *in_windows("sharp.cone sharp.step", observations.envelope, (*_PATHS, s.TIGHT_QUIET)),
    *in_windows("sharp.moreau.mean sharp.moreau.tail", observations.moreau, _WHOLE_RUNS, top=u**2),
)
