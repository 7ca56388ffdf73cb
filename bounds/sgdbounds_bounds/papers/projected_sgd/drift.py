"""Lemmas 2 and 8, on the algorithm's distance b_k from the flow, and the steps from them to the theorems."""

import sympy
from sympy import log, oo, sqrt

from sgdbounds_bounds.claims.claim import Case, Claim, Condition, Kind, at_most, equal, mean_bound, repaired
from sgdbounds_bounds.claims.facts import CONSTANT_STEP, SMOOTH
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import D, N, delta, ell, u, window_squares, window_step, window_time
from sgdbounds_bounds.formulas.expressions import Expectation, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, ASSUMPTIONS, NoiseAssumption, c2, w
from sgdbounds_bounds.papers.projected_sgd.flow_lemmas import STEP_LEVEL
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import EITHER_FAILS, TAIL_LEVEL, mean_level
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.papers.projected_sgd.recording import SHORT_STEPS, exceeds, printed, under
from sgdbounds_bounds.papers.projected_sgd.theorems import UNIT_TIME, alpha, tail_drift

_ALL_SQUARES = sympy.Symbol("S_total", positive=True)
_WITHIN_WINDOW = Condition(at_most(run.elapsed, sympy.S.One), "step k must lie in the window")
_UNIT_WINDOW = Condition(at_most(window_time, sympy.S.One), "the window must last at most 1")
_SHORT_WINDOW_STEPS = Condition(at_most(window_step, sympy.Rational(1, 2)), SHORT_STEPS.words)
_OSCILLATION = "The paper has the oscillation of the objective where this has its bound, D*u."
_NEEDS = "It needs steps of at most 1/2 that meet (2)."


def lemma_8(noise: NoiseAssumption) -> sympy.Expr:
    return mean_level(noise) + STEP_LEVEL


def window_cost(noise: NoiseAssumption) -> sympy.Expr:
    """What a window adds to the right side of (17)."""
    whole = {run.elapsed: window_time, run.squares: window_squares, run.longest: window_step}
    return u * (1 + 2 * ell * window_time) * lemma_8(noise).xreplace(whole)


def _summed(term: sympy.Expr) -> sympy.Expr:
    return WindowSum(term, UNIT_TIME)


def _equation_18(error: sympy.Expr) -> list[Case]:
    return [Case(at_most(_summed(run.cost), w * _summed(error) + D * u), (SMOOTH,))]


def _vanishes(quantity: sympy.Expr, noise: NoiseAssumption, what: str) -> Case:
    return Case(equal(sympy.Limit(quantity, N, oo), 0), noise.facts, label=f"{noise.label}, {what}")


# A window's largest step is at most the root of its squares' sum, and that sum tends to 0.
_SHRINKING_RADIUS = tail_drift(log(2 * _ALL_SQUARES / window_squares)).definition.xreplace(
    {window_step: sqrt(window_squares)}
)

CLAIMS = (
    printed(
        "lemma2.mean",
        "Mean distance from the restarted flow",
        Kind.EXPECTATION,
        *(
            under(
                noise,
                mean_bound(deviation, noise.c1 * sqrt(run.squares) + c2 * sqrt(run.longest)),
                SHORT_STEPS,
                _WITHIN_WINDOW,
            )
            for noise in ASSUMPTIONS
        ),
    ),
    printed(
        "lemma2.tail",
        "Distance from the restarted flow, with high probability",
        Kind.TAIL,
        under(
            A1,
            exceeds(run.window_deviation, tail_drift(named("L", log(2 / delta))), delta),
            _SHORT_WINDOW_STEPS,
            _UNIT_WINDOW,
        ),
    ),
    printed(
        "lemma8",
        "Distance from the flow, after any time",
        Kind.EXPECTATION,
        *(under(noise, mean_bound(deviation, lemma_8(noise)), SHORT_STEPS) for noise in ASSUMPTIONS[1:]),
        under(A1, exceeds(run.most_deviation, TAIL_LEVEL + STEP_LEVEL, EITHER_FAILS), SHORT_STEPS),
        note="The paper bounds the distance at each time of step k. Its proof gives the largest, b_k.",
    ),
    printed(
        "prop3",
        "The algorithm converges to the restarted flow",
        Kind.LIMIT,
        Case(equal(sympy.Limit(_SHRINKING_RADIUS, window_squares, 0), 0), A1.facts, label="radius"),
        _vanishes(run.window_deviation, A1, "distance"),
        note=f"{_NEEDS} The paper does not name A1, under which h_i is defined. The first case bounds "
        "h_i(delta_i), where S_total is the sum of all the squared steps.",
    ),
    printed(
        "cor6",
        "The Goldstein measure and its radius tend to 0",
        Kind.LIMIT,
        *(_vanishes(Expectation(Goldstein(deviation)), noise, "mean measure") for noise in ASSUMPTIONS),
        *(_vanishes(Expectation(deviation), noise, "mean radius") for noise in ASSUMPTIONS),
        _vanishes(Goldstein(deviation), A1, "measure, almost surely"),
        _vanishes(deviation, A1, "radius, almost surely"),
        note=_NEEDS,
    ),
    printed(
        "cor7.radius",
        "Mean distance from the restarted flow, for a constant step",
        Kind.EXPECTATION,
        *(
            Case(
                mean_bound(deviation, (noise.c1 + c2) * sqrt(alpha)),
                (*noise.facts, CONSTANT_STEP),
                (SHORT_STEPS, _WITHIN_WINDOW),
                noise.label,
            )
            for noise in ASSUMPTIONS
        ),
    ),
    printed(
        "eq15",
        "The flow descends at the rate of its squared speed",
        Kind.IDENTITY,
        equal(run.flow_descent, run.speed_integral),
        note="The integral runs over the window, where the paper has 0 to tau_N.",
    ),
    printed(
        "eq16",
        "The tangent measure along the flow, summed over the windows",
        Kind.PATHWISE,
        at_most(
            _summed(run.tangent_integral),
            u * _summed(run.end_error) + 2 * u * ell * _summed(run.distance_integral) + D * u,
        ),
        note=f"e_i is the distance from the algorithm to the flow at the window's end. {_OSCILLATION}",
    ),
    printed(
        "eq17",
        "The mean of (16)",
        Kind.EXPECTATION,
        *(
            under(noise, mean_bound(_summed(run.tangent_integral), _summed(window_cost(noise)) + D * u))
            for noise in ASSUMPTIONS[1:]
        ),
        note=f"The paper divides both sides by tau_N. {_OSCILLATION}",
    ),
    Claim(
        "psgd.eq18",
        "The Goldstein measure against the distances from the flow",
        "(18)",
        Kind.PATHWISE,
        repaired(
            _equation_18(run.window_deviation), _equation_18(sympy.Max(run.end_error, run.window_deviation))
        ),
        _OSCILLATION,
        "E5",
    ),
)
