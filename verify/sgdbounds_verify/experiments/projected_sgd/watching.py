"""A scene, seen through a view, as an observation for the audit's checkers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.claims.symbols import D
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, WindowSum
from sgdbounds_verify.experiments.projected_sgd.processes import windows
from sgdbounds_verify.experiments.projected_sgd.scenes import Scene
from sgdbounds_verify.experiments.projected_sgd.views import ERROR, Rows, View, whole
from sgdbounds_verify.judging.experiment import OUTSIDE, Experiment, Judgement, Lab, Subject
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.judging.sampled import Samples
from sgdbounds_verify.judging.values import Valuation
from sgdbounds_verify.results import Verdict


def seed_of(lab: Lab, scene: Scene) -> int:
    return lab.seed_for(scene.describe())


def trials_of(lab: Lab, scene: Scene) -> int:
    return 1 if scene.exhaustive else lab.trials(scene.trials)


def table(lab: Lab, scene: Scene, view: View, trials: int, seed: int, every_row: bool = False) -> Rows:
    """The view's last row, or all its rows, for each window. Batches of trials keep the paths' memory small."""
    kept, parts = slice(None if every_row else -1, None), []
    for batch in np.array_split(np.arange(trials), max(trials // scene.trials, 1)):
        seen = [view(window) for window in windows(scene, len(batch), seed, int(batch[0]))]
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


def with_window_sums(values: Mapping[Any, Any], expression: sympy.Basic) -> dict[Any, Any]:
    """The values, whose rows are windows, with the expression's sums over them."""
    sums = {node: Valuation(values)(node.args[0]) for node in expression.atoms(WindowSum)}
    return {**values, **{node: terms.sum(axis=0, keepdims=True) for node, terms in sums.items()}}


@dataclass(frozen=True, eq=False)
class Watched:
    """A pathwise claim is checked on every row, and so is a mean where the scene lists all its paths.

    Other means and tails are sampled at the windows' ends; `top` is then a proved limit on the quantity.
    `tuned` gives free parameters as formulas. Statements must not fall as a value with an error grows.
    """

    lab: Lab
    scene: Scene
    view: View
    top: sympy.Expr = D
    tuned: Mapping[str, sympy.Expr] = field(default_factory=dict)

    def judge(self, subject: Subject) -> Judgement:
        if self.scene.setting.failed_facts(subject.case):
            return OUTSIDE
        if self.scene.exhaustive or not subject.statement.has(Expectation, Probability):
            return self._paths(subject.statement).judge(subject)
        # The highest values that the flow's error allows must confirm a claim, and the lowest refute it.
        judgement = self._samples(subject.statement, 1).judge(subject)
        if judgement.verdict is not Verdict.REFUTED:
            return judgement
        lowest = self._samples(subject.statement, -1).judge(subject)
        if lowest.verdict is Verdict.REFUTED:
            return lowest
        return replace(lowest, verdict=Verdict.INCONCLUSIVE, reason="the flow's error leaves it open")

    def _values(self, rows: Rows, side: int, statement: sympy.Basic) -> dict[Any, Any]:
        values = {**self.scene.constants, **shifted(rows, side)}
        values |= {name: Valuation(values)(formula) for name, formula in self.tuned.items()}
        return with_window_sums(values, statement)

    def _paths(self, statement: sympy.Rel) -> Paths:
        lab, scene = self.lab, self.scene
        # A view with one row for each window shares its table with the sampled claims.
        options = () if self.view is whole else (True,)
        rows = lab.shared(table, scene, self.view, trials_of(lab, scene), seed_of(lab, scene), *options)
        paths = max(each.shape[1] for each in rows.values())
        weights = np.full(paths, 1 / paths) if statement.has(Expectation, Probability) else None
        values, error = self._values(rows, 0, statement), 0.0
        if any(symbol.name + ERROR in rows for symbol in statement.atoms(sympy.Symbol)):
            middle, *ends = (
                Valuation(self._values(rows, side, statement), None, weights) for side in (0, -1, 1)
            )
            for term in (term for side in statement.args for term in sympy.Add.make_args(side)):
                error = error + np.maximum(*(np.abs(end(term) - middle(term)) for end in ends))
        return Paths(values, scale=1.0, error=error, weights=weights)

    def _samples(self, statement: sympy.Rel, side: int) -> Samples:
        def draw(trials: int, seed: int) -> dict[Any, Any]:
            return self._values(lab.shared(table, scene, self.view, trials, seed), side, statement)

        constants, lab, scene = self.scene.constants, self.lab, self.scene
        return Samples(
            constants, draw, trials_of(lab, scene), seed_of(lab, scene), Valuation(constants)(self.top)
        )


def watched(claims: str, view: View, scenes: Iterable[Scene], **options: Any) -> list[Experiment]:
    """An experiment for each of the claims, named without their prefix, on each of the scenes."""

    def experiment(claim: str, scene: Scene) -> Experiment:
        return Experiment(f"psgd.{claim}", scene.describe(), lambda lab: Watched(lab, scene, view, **options))

    return [experiment(claim, scene) for scene in scenes for claim in claims.split()]
