"""The paper's assumptions, and the numbered lines that only define something or rearrange it."""

import sympy
from sympy import exp, log, oo

from sgdbounds_bounds.claims.claim import Case, Claim, Kind, at_most, equal, mean_bound, only
from sgdbounds_bounds.claims.facts import SMOOTH
from sgdbounds_bounds.claims.symbols import A, D, Psi2, ell, k, sigma, sigma_hat, step, u, window_time
from sgdbounds_bounds.formulas.expressions import Expectation, WindowCount
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import constants
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2
from sgdbounds_bounds.papers.projected_sgd.recording import SHORT_STEPS, printed, repeated, under
from sgdbounds_bounds.papers.projected_sgd.theorems import UNIT_TIME

_ALONG = Observable("z_along", r"\langle v, z_k \rangle")
_DIRECTION = Observable("v_size", r"{\|v\|}")
_MIXING_SUM = Observable("mixing_sum", r"\sum_{\tau \ge 0} \psi_2(\tau)")
_GRADIENT_CHANGE = Observable("gradient_change", r"\|\nabla f(x, z) - \nabla f(y, z)\|")
_VALUE_CHANGE = Observable("value_change", r"|\bar{f}(x) - \bar{f}(y)|")
_BETWEEN = Observable("between", r"\|x - y\|")
_FULL_WINDOW = Observable("full_window", r"\min_{i < \chi} T_i")

_SUB_GAUSSIAN = printed(
    "assumption1",
    "A1: the noise is additive, independent and sub-Gaussian",
    Kind.ASSUMPTION,
    under(A1, at_most(log(Expectation(exp(_ALONG))), sigma_hat**2 * _DIRECTION**2 / 2)),
)


def _lines(number: int, title: str, kind: Kind, *sides: tuple[str, str, str, str], note: str = "") -> Claim:
    """Equations between vectors. Each side is given as text and as LaTeX."""
    cases = (Case(equal(Observable(*side[:2]), Observable(*side[2:]))) for side in sides)
    return printed(f"eq{number}", title, kind, *cases, note=note)


def _moves(process: str, direction: str, latex: str) -> tuple[str, str, str, str]:
    return (
        f"x{process}[k+1]",
        rf"x^{{{process}}}_{{k+1}}",
        f"project(x{process}[k] - step*{direction})",
        rf"\Pi\left(x^{{{process}}}_k - \alpha_k {latex}\right)",
    )


def _conditional(lag: str) -> tuple[str, str]:
    return (
        f"E[gradient(xM,s[k], z[k]) | F[{lag}]]",
        rf"\mathbb{{E}}[\nabla f(x^{{M,s}}_k, z_k) \mid \mathcal{{F}}_{{{lag}}} \vee \mathcal{{G}}]",
    )


_VELOCITY = ("dxC/dt", r"\frac{d}{dt} x^C_t")
_SLOPE = r"\nabla \bar{f}(x^C_t)"

CLAIMS = (
    printed(
        "section2",
        "The general assumptions: a compact convex set and a Lipschitz gradient",
        Kind.ASSUMPTION,
        Case(at_most(_GRADIENT_CHANGE, ell * _BETWEEN), (SMOOTH,), label="smoothness"),
        Case(at_most(run.gradient_size, u), (SMOOTH,), label="gradient"),
        Case(at_most(_VALUE_CHANGE, D * u), (SMOOTH,), label="oscillation"),
        note="The set has diameter D and holds a ball of radius r, which the paper centres at 0. Its one "
        "Lipschitz constant is split here into ell, in x, and ell_z, in z.",
    ),
    _SUB_GAUSSIAN,
    printed(
        "assumption2",
        "A2: the noise is independent, with a bounded variance",
        Kind.ASSUMPTION,
        under(A2, mean_bound(run.noise_size**2, sigma**2)),
        note="A1 gives it, with sigma = sqrt(n)*sigma_hat.",
    ),
    printed(
        "assumption3",
        "A3: the noise is L-mixing",
        Kind.ASSUMPTION,
        under(constants.A3, at_most(_MIXING_SUM, Psi2)),
        note="psi_2(tau) is the root mean square of the part of z_k that its last tau steps do not explain.",
    ),
    printed(
        "section3",
        "The windows last between 1/2 and 1",
        Kind.PATHWISE,
        Case(at_most(window_time, sympy.S.One), conditions=(SHORT_STEPS,), label="longest"),
        Case(at_most(sympy.Rational(1, 2), _FULL_WINDOW), conditions=(SHORT_STEPS,), label="shortest"),
        Case(at_most(WindowCount(UNIT_TIME), 2 * A + 1), conditions=(SHORT_STEPS,), label="count"),
        note="A window is the longest run of steps that sum to at most 1. The last one may be shorter.",
    ),
    _lines(
        1,
        "Projected SGD",
        Kind.DEFINITION,
        _moves("A", "gradient(xA[k], z[k])", r"\nabla f(x^A_k, z_k)"),
        note="The paper counts steps from 0. In a typed formula, its alpha_j is the step at k = j + 1.",
    ),
    printed(
        "eq2",
        "The steps sum to infinity and their squares do not",
        Kind.ASSUMPTION,
        Case(equal(sympy.Sum(step, (k, 1, oo)), oo), label="steps"),
        Case(sympy.Lt(sympy.Sum(step**2, (k, 1, oo)), oo, evaluate=False), label="squared steps"),
        note="Only Proposition 3 and Corollary 6 need it.",
    ),
    repeated(3, _SUB_GAUSSIAN),
    _lines(
        4,
        "The projected gradient flow",
        Kind.DEFINITION,
        (*_VELOCITY, "tangent(-gradient(xC))", rf"\Pi_{{T(x^C_t)}}(-{_SLOPE})"),
    ),
    Claim(
        "psgd.eq5",
        "The constants c1 to c5",
        "(5)",
        Kind.DEFINITION,
        only("printed", *(case for claim in constants.CLAIMS[:5] for case in claim.forms[0].cases)),
        note="These are psgd.c1 to psgd.c5.",
    ),
    _lines(
        10,
        "The iteration without noise",
        Kind.DEFINITION,
        _moves("M", "gradient(xM[k])", r"\nabla \bar{f}(x^M_k)"),
    ),
    _lines(
        11,
        "The flow, with a normal vector",
        Kind.ALGEBRA,
        (*_VELOCITY, "-gradient(xC) - vC", rf"-{_SLOPE} - v^C_t"),
        note="This is (4), by Lemma 18.",
    ),
    _lines(
        12,
        "The flow, as a Skorokhod problem",
        Kind.DEFINITION,
        ("dxC", "dx^C_t", "-gradient(xC) dt - vC dmu", rf"-{_SLOPE} \, dt - v^C_t \, d\mu^C(t)"),
    ),
    _lines(
        13,
        "The flow's path without the reflection",
        Kind.DEFINITION,
        ("yC", "y^C_t", "xC[0] - integral(gradient(xC))", r"x^C_0 - \int_0^t \nabla \bar{f}(x^C_s) \, ds"),
    ),
    _lines(
        19,
        "The iteration with the noise and the noiseless gradients",
        Kind.DEFINITION,
        _moves("B", "gradient(xM[k], z[k])", r"\nabla f(x^M_k, z_k)"),
    ),
    _lines(
        26,
        "The iterations that see only the noise that is s steps old",
        Kind.DEFINITION,
        _moves("M,s", *_conditional("k-s")),
        _moves("B,s", *_conditional("k-s-1")),
    ),
    _lines(
        45,
        "The change of the flow's squared norm",
        Kind.ALGEBRA,
        (
            "2 <xC, vC> dmu",
            r"2 \langle x^C_t, v^C_t \rangle \, d\mu^C(t)",
            "-2 <xC, gradient(xC)> dt - d|xC|^2",
            rf"-2 \langle x^C_t, {_SLOPE} \rangle \, dt - d\|x^C_t\|^2",
        ),
        note="This is the inner product of (12) with the flow.",
    ),
)
