"""The moments of the gradient oracles, by quadrature in place of random draws.

They must keep their constants. Their exponential moments show erratum E1, its repair and the inequality behind it.
"""

from functools import partial

import numpy as np
import sympy
from flint import arb
from scipy.special import chdtri, erfc, ndtri

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.facts import L1_NORM, L2_NORM
from sgdbounds_bounds.papers.mirror_descent.observables import answer_norm, noise_norm
from sgdbounds_bounds.papers.mirror_descent.parameters import a, nu2
from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step
from sgdbounds_verify.engine import oracle
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.mirror_descent.laws import COIN, NORMAL, FiniteLaw
from sgdbounds_verify.experiments.mirror_descent.scenarios import ENTROPY, MirrorScenario, formula
from sgdbounds_verify.experiments.scenario import Scenario, on_each
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.judging.checks.exact import BallValuation, ExactCheck
from sgdbounds_verify.judging.values import Values
from sgdbounds_verify.problems.noise import AdditiveNoise, Gaussian, Rademacher, ZerothOrder
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.sets import Ball

_UNIT = {"nu1": 1, "sigma_R": 1, "kappa1": 3, "G": 0, "bias": 0}


def _at(lambda_: sympy.Expr, n: int, root_fourth: sympy.Expr, **more: object) -> Values:
    """The step is the one at which (15) uses the lemma with this lambda.

    The printed form's nu2 and a are keyed by their symbols, so that the repair still computes its own.
    """
    printed = {nu2: root_fourth, a: sympy.Rational(2 * (n + 2), n)}
    return {**_UNIT, "n": n, "lambda": lambda_, "step": sympy.sqrt(2 * lambda_ / 3), **printed, **more}


def _signs(_: AuditContext) -> ExactCheck:
    """The norm of the noise is not random, and a smaller lambda answers any larger nu2."""
    norms = {"noise_norm": 1, "answer_norm": 1}
    points = [_at(sympy.Rational(1, 10 * size**2), 1, size, **norms) for size in (1, 10, 1000)]
    return ExactCheck(points, lambda node, point: point(node.args[0]))


def _normal_moment(node: sympy.Expr, point: BallValuation) -> arb:
    """E exp(c‖centre + z‖²) for a standard normal z, with c read from the record."""
    exponent = node.args[0].args[0]
    rate = exponent.xreplace({noise_norm: 1, answer_norm: 1})
    centre = s.G + s.bias if exponent.has(answer_norm) else 0
    return point((1 - 2 * rate) ** (-s.n / 2) * sympy.exp(rate * centre**2 / (1 - 2 * rate)))


def _normal(_: AuditContext) -> ExactCheck:
    points = [
        _at(sympy.Rational(n, 2 * (n + 2)) / share, n, sympy.sqrt(n * (n + 2)), G=size, bias=size)
        for n in (1, 10, 200)
        for share in (1, 2, 100)
        for size in (0, 3)
    ]
    return ExactCheck(points, _normal_moment)


def _largest_normal(_: AuditContext, n: int) -> PathCheck:
    """The largest of n normal sizes. Each cell's chance sits at its upper end, which only raises the mean."""
    edges = np.linspace(0, 14, 2801)
    with np.errstate(divide="ignore"):
        beyond = -np.expm1(n * np.log1p(-erfc(edges / np.sqrt(2))))
    weights, sizes, rates = -np.diff(beyond), edges[1:], np.array([[0.01], [0.1], [0.25]])
    values: dict = {**_UNIT, "n": n, "lambda": rates, "step": np.sqrt(2 * rates / 3), a: 4}
    values |= {"noise_norm": sizes, "answer_norm": sizes, nu2: np.sqrt(weights @ sizes**4)}
    return PathCheck(values, weights=weights)


def _in_the_plane(_: AuditContext, noise: AdditiveNoise, law: FiniteLaw) -> PathCheck:
    """A noise in the plane, as [gamma, length of v, outcome], with the sub-Gaussian constant that it declares."""
    draws, weights = law.independent(2)
    draws, lengths = noise.scale * draws, np.array([[0.1], [1], [3]])
    values = {"n": 2, "nu1": noise.sub_gaussian(), "gamma": np.array([0.01, 1, 2])[:, None, None]}
    values |= {"direction_norm": lengths, "noise_along": lengths * (np.array([0.6, 0.8]) @ draws)}
    return PathCheck(values | {"noise_norm": np.hypot(*draws)}, weights=weights)


def _worst_sums(constants: Values, _: AuditContext) -> PathCheck:
    """The noise's two sums over N unit steps of standard normal noise, by quadrature.

    The subgradient, the bias and x* - x_k point one way, at their greatest lengths. So the sums depend only on
    the noise's total along that way, which is normal, and on the rest of its squares, which is chi-square.
    """
    D, G, bias, n, N = (constants[name] for name in ("D", "G", "bias", "n", "N"))
    beyond = np.append(np.linspace(1, 0.1, 60), np.geomspace(0.1, 1e-9, 121)[1:])
    middles, chances = (beyond[1:] + beyond[:-1]) / 2, -np.diff(beyond)
    rest = chdtri(n * N - 1, middles) if n * N > 1 else 0 * middles
    along, rest = (each.ravel() for each in np.meshgrid(-ndtri(middles), rest))
    sums = {
        "noise_sum": D * np.sqrt(N) * along,
        "squares_sum": ((np.sqrt(N) * (G + bias) + along) ** 2 + rest) / 2,
    }
    values = {**_UNIT, **constants, **sums, "R_1": 0, "delta": np.array([[0.2], [1e-3], [1e-6]])}
    schedule = Schedule(parse_step(1), parse_bias(bias))
    return PathCheck(values, schedule=schedule, weights=np.outer(chances, chances).ravel())


# Each makes another term of the bounds the largest.
_WORST_SUMS = [
    {"D": 0.001, "G": 0, "bias": 0, "n": 1, "N": 1} | changes
    for changes in ({}, {"D": 100}, {"G": 30}, {"bias": 30}, {"N": 1000}, {"n": 1000})
]

_LEMMA, _MOMENT = "smd.lemma3.8 smd.eq15", "smd.assumption4 smd.sharp.step.moment"
_GAUSSIAN, _SIGNS = Gaussian(0.5), Rademacher(0.5)


_SMOOTHING = 0.5

_GRID_ERROR = 0.02
"""Allowed for the grid at a kink. It misses the mean of |u| by 0.004."""


def _frozen(_: AuditContext, scenario: Scenario, law: FiniteLaw) -> PathCheck:
    """Assumption 1 at the first step, with the constants that the problem derives."""
    problem, (draws, weights) = scenario.problem, law.independent(scenario.problem.dimension)
    x, bias = problem.start[:, None], float(scenario.schedule.floats(1, 1, 1)[1][0])
    answer = oracle.ask(problem.objective, problem.noise, {"x": x + 0 * draws}, _SMOOTHING, draws)[0].estimate
    if problem.bias != 0:
        answer = answer + bias * oracle.bias_direction(problem, x)
    missed = answer @ weights[:, None] - problem.objective.gradient(x)
    norms = {"answer_norm": problem.mirror.dual_norm(answer), "bias_norm": problem.mirror.dual_norm(missed)}
    return PathCheck({**scenario.constants, "bias": bias, **norms}, weights=weights)


def _smoothed(_: AuditContext, text: str, n: int, constant: float, error: float) -> PathCheck:
    """The zeroth-order oracle at the origin. `constant` is L or L_0."""
    objective, (draws, weights) = FormulaObjective.read(text, n, None), NORMAL.independent(n)
    origin = np.zeros((n, 1))
    answer = oracle.ask(objective, ZerothOrder(_SMOOTHING), {"x": 0 * draws}, _SMOOTHING, draws)[0].estimate
    gradient = objective.gradient(origin)[:, 0]
    values = {
        "n": n,
        "mu": _SMOOTHING,
        "L": constant,
        "L_0": constant,
        "G": np.linalg.norm(gradient),
        "answer_norm": np.linalg.norm(answer, axis=0),
        "bias_norm": np.linalg.norm(answer @ weights - gradient),
        "smoothing_error": abs(objective.value(_SMOOTHING * draws) @ weights - objective.value(origin)),
    }
    return PathCheck(values, scale=1e-3, error=error, weights=weights)


def _at_the_origin(
    claim: str, text: str, constant: float, case: str = "", error: float = 0
) -> list[Experiment]:
    where, cases = f"f = {text} at the origin, in dimension", [case] if case else []
    return [Experiment(claim, f"{where} {n}", _smoothed, (text, n, constant, error), cases) for n in (1, 2)]


_on_disc = partial(formula, set=Ball(1))
_BIASED = "a linear objective, with Gaussian noise and a bias"
_LINEAR = _on_disc(_BIASED, "3*x1 + 4*x2", [-0.6, -0.8], noise=Gaussian(2), bias=1, bias_direction=[3, 4])
_WAVY = "sum(x^2) - cos(x1)"
_SMOOTH = _on_disc(f"{_WAVY}, with the zeroth-order oracle", _WAVY, [0, 0], start=[0.6, 0.8])

EXPERIMENTS = (
    *(
        Experiment(
            "smd.sharp.step.noise",
            "normal noise, with " + ", ".join(f"{name} = {value}" for name, value in constants.items()),
            partial(_worst_sums, constants),
            lacks=(L1_NORM,) if constants["n"] > 1 else (),
        )
        for constants in _WORST_SUMS
    ),
    *tried(_LEMMA, "noise of +1 or -1, with no gradient", _signs),
    *tried(_LEMMA, "normal noise in up to 200 dimensions", _normal, lacks=[L1_NORM]),
    *tried(_LEMMA, "the largest of 2 normals", _largest_normal, 2, lacks=[L2_NORM]),
    *tried(_LEMMA, "the largest of 1000 normals", _largest_normal, 1000, lacks=[L2_NORM]),
    *tried(_MOMENT, f"{_GAUSSIAN.describe()}, in the plane", _in_the_plane, _GAUSSIAN, NORMAL),
    *tried(_MOMENT, f"{_SIGNS.describe()}, in the plane", _in_the_plane, _SIGNS, COIN),
    *on_each("smd.assumption1", [MirrorScenario(_LINEAR, "1")], _frozen, NORMAL),
    *on_each("smd.assumption1", [ENTROPY], _frozen, COIN),
    *on_each(
        "smd.assumption1", [MirrorScenario(_SMOOTH, "1", noise=ZerothOrder(_SMOOTHING))], _frozen, NORMAL
    ),
    *_at_the_origin("smd.zeroth.smooth", "3*x1", 0),
    *_at_the_origin("smd.zeroth.smooth", "sum(x^2)", 2),
    *_at_the_origin("smd.zeroth.smooth", "x1 + sum(x*abs(x))", 2, error=_GRID_ERROR),
    *_at_the_origin("smd.zeroth.lipschitz", "2*norm(x)", 2, "second moment"),
    *_at_the_origin("smd.zeroth.lipschitz", "2*norm(x)", 2, "smoothing", _GRID_ERROR),
)
