"""The cost of a simulation in operations. Sizing a run by these, not by the clock, makes it repeatable."""

from collections.abc import Sequence

import numpy as np

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.simulation import CHECKPOINTS
from sgdbounds_verify.judging.guarantees import BoundCurve
from sgdbounds_verify.judging.measures import trivial_bound
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import MiniBatch
from sgdbounds_verify.problems.objectives.formula import FormulaObjective

SECOND = 5e9
"""The operations that a slow core does in about a second."""

_PYTHON_CALL = 50_000
_MOST_TRIALS = 200_000


def work(problem: Problem, measure: Measure, steps: float, checkpoints: int) -> float:
    """The operations in one trial, roughly."""
    objective, n = problem.objective, problem.dimension
    if isinstance(problem.noise, MiniBatch):
        step, value = 2 * problem.noise.size * (n + 20), objective.cost
    else:  # A formula's `cost` is that of NumPy, which compiling mostly saves.
        overhead = objective.cost // 500 if isinstance(objective, FormulaObjective) else _PYTHON_CALL
        step = value = 20 * n + overhead
    return float(steps * (step + 2 * value * measure.over_steps) + checkpoints * value)


def trials_needed(runner: Runner, run: Run, curves: Sequence[BoundCurve]) -> int:
    """Enough trials to confirm each bound that the runs stay well under, as far as a few seconds allow.

    They are fixed before any run is seen, since adding trials until a verdict appears would bias it.
    """
    needs, cost = [200.0], work(runner.problem, runner.setting.algorithm.measure, run.N, CHECKPOINTS)
    for each in curves:
        if each.measure and not runner.noiseless and (each.levels > 0).any():
            top = trivial_bound(each.measure, runner.setting)
            rarest = each.delta or each.levels[each.levels > 0].min() / max(top, 1e-300)
            needs.append(12 / rarest if rarest else 1000)
    wanted = max(*needs, min(1000, SECOND / 4 / cost))  # a bound that is nearly tight needs more
    return int(float(f"{np.clip(16 * SECOND / cost, 64, min(wanted, _MOST_TRIALS)):.1e}"))
