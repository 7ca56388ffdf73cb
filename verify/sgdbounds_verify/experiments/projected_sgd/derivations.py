"""The constants, Corollary 7 and its rates, derived symbolically from the records that they follow from."""

from typing import Any

import sympy
from sympy import exp

from sgdbounds_bounds.claims.symbols import N, epsilon, window_squares, window_step, window_time
from sgdbounds_bounds.formulas.expressions import WindowCount, WindowSum, unfold
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd import theorems
from sgdbounds_bounds.papers.projected_sgd.constants import A1, ASSUMPTIONS, NoiseAssumption
from sgdbounds_bounds.papers.projected_sgd.drift import lemma_8, window_cost
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import TAIL_LEVEL
from sgdbounds_bounds.papers.projected_sgd.theorems import UNIT_TIME
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.judging.checks.symbolic import SymbolicCheck, letters, substituted

_ROOT, _LOG, _TIME = sympy.symbols("root logarithm time", positive=True)
_SLACK = sympy.Symbol("slack", nonnegative=True)


def _even_steps(step: sympy.Expr, time: sympy.Expr) -> dict[Any, sympy.Expr]:
    """The most that Section 3 allows a constant step: 2*time + 1 windows, whose squares sum to the step."""
    sizes = {"window_squares": step, "window_step": step, "alpha": step}
    return {**sizes, "A": time, "N": time / step, WindowCount(UNIT_TIME): 2 * time + 1}


def _with_sums(bound: sympy.Expr, values: dict[Any, sympy.Expr]) -> dict[Any, sympy.Expr]:
    count = values[WindowCount(UNIT_TIME)]
    return values | {node: count * substituted(node.args[0], values) for node in bound.atoms(WindowSum)}


def _constants(context: AuditContext, noise: NoiseAssumption) -> dict[str, sympy.Expr]:
    """The constants c1 to c9, as coefficients in Lemma 8, Lemma 11, (17) or Theorem 4, over a window of time 1."""
    drift, cost = lemma_8(noise).subs(run.elapsed, 1), window_cost(noise).subs(window_time, 1)
    squared = TAIL_LEVEL.subs({run.elapsed: 1, run.squares: _ROOT**2, epsilon: _LOG**2}) ** 2
    tail = sympy.Poly(squared, _ROOT, _LOG)
    bound = theorems.theorem_4_mean(noise).bound
    total = sympy.expand(substituted(bound, _with_sums(bound, _even_steps(_ROOT**2, _TIME))))
    return {
        "c1": drift.subs({run.squares: 1, run.longest: 0}),
        "c2": drift.subs({run.squares: 0, run.longest: 1}),
        "c3": tail.coeff_monomial(_ROOT * _LOG),
        "c4": tail.coeff_monomial(_ROOT**2 * _LOG**2),
        "c5": tail.coeff_monomial(_ROOT**2),
        "c6": cost.subs({window_squares: 1, window_step: 0}),
        "c7": cost.subs({window_squares: 0, window_step: 1}),
        "c8": total.coeff(_TIME, 0) / _ROOT,
        "c9": total.coeff(_TIME, -1).subs(_ROOT, 1),
    }


def _constant(context: AuditContext, name: str, noise: NoiseAssumption) -> SymbolicCheck:
    return SymbolicCheck({name: context.shared(_constants, noise)[name]})


_SHORT = (1 + _SLACK) ** -4  # any step of at most 1
_SHORT_STEP = _even_steps(_SHORT, _TIME)


def _mean_follows(context: AuditContext, noise: NoiseAssumption) -> SymbolicCheck:
    return SymbolicCheck(
        _with_sums(theorems.theorem_4_mean(noise).bound, {**_SHORT_STEP, **letters("c6 c7")})
    )


def _radius_follows(context: AuditContext) -> SymbolicCheck:
    """The radii compared for any count of windows, and any delta that leaves the logarithm positive."""
    count = sympy.Symbol("count", positive=True)
    steps = _even_steps(_SHORT, (count - 1) / 2)
    return SymbolicCheck({**steps, **letters("c2 c3 c4 c5"), "delta": 2 * count * exp(-_LOG)})


def _tail_follows(context: AuditContext) -> SymbolicCheck:
    values = {**_SHORT_STEP, "h": _ROOT, "h_i": _ROOT}
    return SymbolicCheck(_with_sums(theorems.theorem_4_tail().bound, values))


def _any_constants(context: AuditContext) -> SymbolicCheck:
    return SymbolicCheck(letters("w c1 c2 c3 c4 c5 c7 c8 c9"))


def _best_step(context: AuditContext) -> SymbolicCheck:
    """The count is infinite at both ends of the steps that reach epsilon, so its one turning point is least."""
    kept = letters("c8 c9")
    bound = substituted(theorems.corollary_7_mean(A1).bound, {**kept, "alpha": _ROOT**2})
    (count,) = sympy.solve(unfold(bound) - epsilon, N, check=False)
    (root,) = sympy.solve(count.diff(_ROOT), _ROOT)
    return SymbolicCheck({**kept, "best_step": root**2, "least_count": count.subs(_ROOT, root)})


def _disc(context: AuditContext) -> SymbolicCheck:
    """The flow of f = -x1 on the unit disc from (0, 1) is (tanh t, sech t)."""
    point = sympy.Matrix([sympy.tanh(_TIME), 1 / sympy.cosh(_TIME)])
    pull = sympy.Matrix([1, 0])
    tangent = pull - pull.dot(point) * point
    # Both sides are 0 at the start, so they agree if their derivatives do.
    return SymbolicCheck(
        {"flow_descent": point[0].diff(_TIME), "speed_integral": tangent.dot(tangent)}, general=False
    )


_INTEGRAL = {"t": 1 / (1 + _TIME), **letters("sigma_hat")}
_FOLLOWS, _REPAIR = "psgd.cor7.follows", "psgd.cor7.repair"
_SOURCE = "the result that it comes from"
_EVEN = "Theorem 4 at a constant step"

EXPERIMENTS = (
    *(
        Experiment(f"psgd.c{number}", _SOURCE, _constant, (f"c{number}", noise), [noise.label])
        for number in (1, 6, 8, 9)
        for noise in ASSUMPTIONS
    ),
    *(Experiment(f"psgd.c{number}", _SOURCE, _constant, (f"c{number}", A1)) for number in (2, 3, 4, 5, 7)),
    *(Experiment(_FOLLOWS, _EVEN, _mean_follows, (noise,), [noise.label]) for noise in ASSUMPTIONS),
    Experiment(_REPAIR, _EVEN, _radius_follows, cases=["radius"]),
    Experiment(_REPAIR, _EVEN, _tail_follows, cases=["bound"]),
    Experiment(_REPAIR, "the repaired bound", _any_constants, cases=["tail rate"]),
    Experiment("psgd.cor7.rate", "Corollary 7's bounds", _any_constants),
    Experiment("psgd.cor7.step", "Corollary 7's mean bound", _best_step),
    Experiment("psgd.prop3", "Lemma 2's radius", _any_constants, cases=["radius"]),
    Experiment("psgd.eq15", "f = -x1 on the unit disc from (0, 1), in closed form", _disc),
    *tried("psgd.eq39 psgd.eq40", "any t below 1", lambda _: SymbolicCheck(_INTEGRAL)),
)
