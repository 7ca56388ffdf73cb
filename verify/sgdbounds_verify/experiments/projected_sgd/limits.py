"""Proposition 3, Corollary 6 and Example 1's limit, through their trends and the bounds that imply them."""

from functools import partial

import numpy as np

from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.papers.projected_sgd.geometry import VANISHING
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.schedules.windows import break_points
from sgdbounds_verify.experiments.projected_sgd import scenes as s
from sgdbounds_verify.experiments.projected_sgd import views
from sgdbounds_verify.experiments.projected_sgd.guarantees import simulated
from sgdbounds_verify.experiments.projected_sgd.watching import seed_of, shifted, table, trials_of
from sgdbounds_verify.judging.experiment import Experiment, Lab
from sgdbounds_verify.judging.trend import Series, Trend

EXAMPLE_MEASURES = ("goldstein", "moreau", "gradient-mapping", "normal-cone", "tangent-cone")
_FROM_CENTRE = s.interval(-1, 1, 0, -1)
EXAMPLE_STEPS = np.array([5, 10, 20, 40]) ** 3


def _decaying(scene: s.Scene, lab: Lab) -> Trend:
    rows = shifted(lab.shared(table, scene, views.whole, trials_of(lab, scene), seed_of(lab, scene)), 1)
    paths = {
        Goldstein(deviation): rows["cost"].cumsum(0) / rows["window_time"].cumsum(0),
        deviation: rows["deviation"],
    }
    means = {Expectation(node): values.mean(axis=1, keepdims=True) for node, values in paths.items()}
    steps = np.array(break_points(scene.schedule, scene.N)[1:])[:, None]
    return Trend({**rows, **paths, **means, "N": steps})


def example_runs(lab: Lab) -> dict[str, np.ndarray]:
    """Section 4's measures in Example 1, as [run, trial]: N steps of N^(-2/3), with the radius N^(-1/3)."""
    runs = []
    for steps in EXAMPLE_STEPS:
        scene = s.Scene(_FROM_CENTRE, s.EXAMPLE_NOISE, "N^(-2/3)", int(steps), 64)
        radius = steps ** (-1 / 3)
        runs.append(
            simulated(lab, scene, EXAMPLE_MEASURES, radius, trials_of(lab, scene), seed_of(lab, scene))
        )
    return {name: np.concatenate([run[name] for run in runs]) for name in EXAMPLE_MEASURES}


def _example(lab: Lab) -> Trend:
    return Trend({VANISHING: lab.shared(example_runs)["goldstein"], "N": EXAMPLE_STEPS[:, None]})


def _trends(claim: str, *rests_on: str, only: str | None = None) -> list[Experiment]:
    supports = [f"psgd.{name}" for name in rests_on]
    return [
        Experiment(
            claim, each.describe(), partial(_decaying, each), [only] if only else (), each.lacks, supports
        )
        for each in s.DECAYING
    ]


EXPERIMENTS = (
    Experiment("psgd.eq2", f"steps of {s.DECAYING[0].step}", lambda _: Series(s.DECAYING[0].schedule)),
    *_trends("psgd.prop3", "lemma2.tail", only="A1, distance"),
    *_trends("psgd.cor6", "eq17", "eq18", "lemma2.mean", "prop3"),
    Experiment("psgd.example1.goldstein", _FROM_CENTRE.name, _example),
)
