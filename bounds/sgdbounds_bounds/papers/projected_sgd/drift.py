"""Lemmas 2 and 8, on the algorithm's distance b_k from the flow, and the steps from them to the theorems."""

import sympy
from sympy import log, sqrt

from sgdbounds_bounds.claims.claim import Case, Condition, Kind, at_most, equal, mean_bound
from sgdbounds_bounds.claims.facts import CONSTANT_STEP
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import D, delta, ell, u, window_squares, window_step, window_time
from sgdbounds_bounds.formulas.expressions import Expectation, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd import constants
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, A3, ASSUMPTIONS, SMOOTHNESS, c2, w
from sgdbounds_bounds.papers.projected_sgd.flow_lemmas import STEP_LEVEL
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import EITHER_FAILS, TAIL_LEVEL, mean_level
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.papers.projected_sgd.theorems import SHORT_STEPS, UNIT_TIME, alpha, at_most_half, h_i
from sgdbounds_bounds.papers.recording import exceeds, limit, printed

_ALL_SQUARES = sympy.Symbol("S_total", positive=True)
_WITHIN_WINDOW = Condition(at_most(run.elapsed, sympy.S.One), "step k must lie in the window")
_UNIT_WINDOW = Condition(at_most(window_time, sympy.S.One), "the window must last at most 1")
_OSCILLATION = "The paper has the oscillation of the objective where this has its bound, D*u."
_NEEDS = "It needs steps of at most 1/2 that meet (2)."


def lemma_8(noise: constants.NoiseAssumption) -> sympy.Expr:
    return mean_level(noise) + STEP_LEVEL


def window_cost(noise: constants.NoiseAssumption) -> sympy.Expr:
    """What a window adds to the right side of (17)."""
    whole = {run.elapsed: window_time, run.squares: window_squares, run.longest: window_step}
    return u * (1 + 2 * ell * window_time) * lemma_8(noise).xreplace(whole)


def _summed(term: sympy.Expr) -> sympy.Expr:
    return WindowSum(term, UNIT_TIME)


def _equation_18(error: sympy.Expr) -> list[Case]:
    return [SMOOTHNESS.gives(at_most(_summed(run.cost), w * _summed(error) + D * u))]


def _lemma_2_mean(noise: constants.NoiseAssumption) -> Case:
    bound = noise.c1 * sqrt(run.squares) + c2 * sqrt(run.longest)
    return noise.gives(mean_bound(deviation, bound), SHORT_STEPS, _WITHIN_WINDOW)


def _corollary_7_radius(noise: constants.NoiseAssumption) -> Case:
    statement = mean_bound(deviation, (noise.c1 + c2) * sqrt(alpha))
    return Case(statement, (*noise.facts, CONSTANT_STEP), (SHORT_STEPS, _WITHIN_WINDOW), noise.label)


def _vanishes(quantity: sympy.Expr, noise: constants.NoiseAssumption, what: str) -> Case:
    return Case(equal(limit(quantity), 0), noise.facts, label=f"{noise.label}, {what}")


_LEMMA_2_TAIL = at_most(exceeds(run.window_deviation, h_i(named("L", log(2 / delta)))), delta)

# A window's largest step is at most the root of its squares' sum, and that sum tends to 0.
_SHRINKING_RADIUS = h_i(log(2 * _ALL_SQUARES / window_squares)).definition.xreplace(
    {window_step: sqrt(window_squares)}
)

CLAIMS = (
    printed("psgd.lemma2.mean", "Mean distance from the restarted flow").states(
        *map(_lemma_2_mean, ASSUMPTIONS)
    ),
    printed("psgd.lemma2.tail", "Distance from the restarted flow, with high probability").states(
        A1.gives(_LEMMA_2_TAIL, at_most_half(window_step), _UNIT_WINDOW)
    ),
    printed("psgd.lemma8", "Distance from the flow, after any time", Kind.EXPECTATION).states(
        *(noise.gives(mean_bound(deviation, lemma_8(noise)), SHORT_STEPS) for noise in (A2, A3)),
        A1.gives(at_most(exceeds(run.most_deviation, TAIL_LEVEL + STEP_LEVEL), EITHER_FAILS), SHORT_STEPS),
        note="The paper bounds the distance at each time of step k. Its proof gives the largest, b_k.",
    ),
    printed("psgd.prop3", "The algorithm converges to the restarted flow").states(
        Case(equal(sympy.Limit(_SHRINKING_RADIUS, window_squares, 0), 0), A1.facts, label="radius"),
        _vanishes(run.window_deviation, A1, "distance"),
        note=f"{_NEEDS} The paper does not name A1, under which h_i is defined. The first case bounds "
        "h_i(delta_i), where S_total is the sum of all the squared steps.",
    ),
    printed("psgd.cor6", "The Goldstein measure and its radius tend to 0").states(
        *(_vanishes(Expectation(Goldstein(deviation)), noise, "mean measure") for noise in ASSUMPTIONS),
        *(_vanishes(Expectation(deviation), noise, "mean radius") for noise in ASSUMPTIONS),
        _vanishes(Goldstein(deviation), A1, "measure, almost surely"),
        _vanishes(deviation, A1, "radius, almost surely"),
        note=_NEEDS,
    ),
    printed("psgd.cor7.radius", "Mean distance from the restarted flow, for a constant step").states(
        *map(_corollary_7_radius, ASSUMPTIONS)
    ),
    printed("psgd.eq15", "The flow descends at the rate of its squared speed").states(
        SMOOTHNESS.gives(equal(run.flow_descent, run.speed_integral)),
        note="The integral runs over the window, where the paper has 0 to tau_N.",
    ),
    printed("psgd.eq16", "The tangent measure along the flow, summed over the windows").states(
        SMOOTHNESS.gives(
            at_most(
                _summed(run.tangent_integral),
                u * _summed(run.end_error) + 2 * u * ell * _summed(run.distance_integral) + D * u,
            )
        ),
        note=f"e_i is the distance from the algorithm to the flow at the window's end. {_OSCILLATION}",
    ),
    printed("psgd.eq17", "The mean of (16)").states(
        *(
            noise.gives(mean_bound(_summed(run.tangent_integral), _summed(window_cost(noise)) + D * u))
            for noise in (A2, A3)
        ),
        note=f"The paper divides both sides by tau_N. {_OSCILLATION}",
    ),
    printed("psgd.eq18", "The Goldstein measure against the distances from the flow").is_repaired(
        _equation_18(run.window_deviation),
        _equation_18(sympy.Max(run.end_error, run.window_deviation)),
        note=_OSCILLATION,
        erratum="E5",
    ),
)
