"""The instances that refute the printed forms of errata E4 to E6. The repairs are tried on them too."""

import numpy as np
import sympy
from flint import arb
from sympy import Rational, exp

from sgdbounds_bounds.claims.symbols import N, lambda_, n, sigma_hat, u
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.papers.projected_sgd.theorems import alpha
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.projected_sgd import observations
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.lemmas import in_windows
from sgdbounds_verify.judging.checks.exact import BallValuation, ExactCheck

SMALL_EXAMPLE = {"u": 1e-12, "r": 1e-12, "D": 2e-12, "sigma_hat": 2e-12, "ell": 1, "n": 1}
LONG_RUN = {"alpha": 1e-12, "N": 1e16, "delta": 0.05}


def failure_in_example(node: sympy.Expr, point: BallValuation) -> arb:
    """A ball that holds P[measure > level] in Example 1, shrunk to [-u, u] and started at its right end.

    In units of u*alpha, the distance from that end rises by 1 on heads and falls by up to 3 on tails. The
    squared measure is u² where that distance is beyond the radius, and 0 elsewhere.
    """
    measure, level = node.args[0].args
    reach, share = point(measure.args[0] / (u * alpha)), point(level / u**2)
    # Each head before the last step leaves the next iterate beyond the radius; Hoeffding counts the heads.
    tosses = point(N - 1)
    room = arb(1) / 2 - share * point(N) / tosses
    least = 1 - (-2 * tosses * room**2).exp() if reach < 1 and room > 0 else arb(0)
    # exp(move/2) has a mean below 1, so an iterate is beyond the radius with a chance of at most
    # exp(-reach/2). Markov's inequality does the rest.
    settles = point(exp(Rational(1, 2)) + exp(Rational(-3, 2))) < 2
    most = ((-reach / 2).exp() / share).min(arb(1)) if settles else arb(1)
    return least.union(most)


# The first fixed radius is within the printed claim's reach only, and the second within the repair's too.
_RADII: dict[str, list[dict[str, float]]] = {
    "A1": [{}],
    "A1, at a fixed radius": [{"radius": 2e-25}, {"radius": 1e-13}],
}


def _erratum_4(_: AuditContext, case: str) -> ExactCheck:
    return ExactCheck([SMALL_EXAMPLE | LONG_RUN | radius for radius in _RADII[case]], failure_in_example)


def _kicks(scenario: s.WindowedScenario) -> np.ndarray:
    return np.where(np.arange(scenario.N) % 10 == 9, 10.0, 0.0)[:, None, None]


_KICKS = "noise of 10 on each window's last step, and 0 elsewhere"
KICKED = s.WindowedScenario(
    s.on_interval(-1, 1, -0.5, -1),
    "0.1",
    100,
    typed={"u": 1, "ell": 1, "ell_mean": 0},
    label=_KICKS,
    script=_kicks,
)


def chi_square(node: sympy.Expr, point: BallValuation) -> sympy.Expr | arb:
    """The exponential moment of normal noise's squared norm, or its tail after one step of 1."""
    if isinstance(node, Expectation):
        return (1 - 2 * lambda_ * sigma_hat**2) ** (-n / 2)
    return point(node.args[0].rhs / (2 * sigma_hat**2)).gamma_upper(point(n / 2), regularized=1)


def _erratum_6(_: AuditContext, *dimensions: int) -> ExactCheck:
    one_step = {"sigma_hat": 1, "squares": 1, "fourth_powers": 1, "longest": 1, "epsilon": 3}
    sizes = (Rational(1, 4), Rational(1, 100))
    return ExactCheck(
        [{"n": count, "lambda": size, **one_step} for count in dimensions for size in sizes], chi_square
    )


_SMALL = "Example 1 in units of 1e-12, with 1e16 steps of 1e-12"
_NORMAL = "one step of standard normal noise"
_ARGUMENT = "an argument from Hoeffding's and Markov's inequalities, certified in ball arithmetic"

EXPERIMENTS = (
    *(
        Experiment(claim, _SMALL, _erratum_4, (case,), [case], method=_ARGUMENT)
        for claim in ("psgd.cor7.tail", "psgd.eq8")
        for case in _RADII
    ),
    *in_windows("eq18", observations.whole, [KICKED]),
    *tried("psgd.lemma11.moment", _NORMAL, _erratum_6, 3, 1, 100),
    *tried("psgd.eq41 psgd.eq42", _NORMAL, _erratum_6, 100, 1, 3),
)
