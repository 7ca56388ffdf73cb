"""The paper's assumptions, and the numbered lines that only define something or rearrange it."""

import sympy
from sympy import exp, log

from sgdbounds_bounds.claims.claim import Case, Kind, at_most, equal, mean_bound
from sgdbounds_bounds.claims.symbols import A, D, Psi2, ell, sigma, sigma_hat, u, window_time
from sgdbounds_bounds.formulas.expressions import Expectation, WindowCount
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import constants
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, SMOOTHNESS
from sgdbounds_bounds.papers.projected_sgd.theorems import SHORT_STEPS, UNIT_TIME
from sgdbounds_bounds.papers.recording import ROBBINS_MONRO, printed, repeated

_ALONG = Observable("z_along", r"\langle v, z_k \rangle")
_DIRECTION = Observable("v_size", r"{\|v\|}")
_MIXING_SUM = Observable("mixing_sum", r"\sum_{\tau \ge 0} \psi_2(\tau)")
_GRADIENT_CHANGE = Observable("gradient_change", r"\|\nabla f(x, z) - \nabla f(y, z)\|")
_VALUE_CHANGE = Observable("value_change", r"|\bar{f}(x) - \bar{f}(y)|")
_BETWEEN = Observable("between", r"\|x - y\|")
_FULL_WINDOW = Observable("full_window", r"\min_{i < \chi} T_i")

_SUB_GAUSSIAN = printed("psgd.assumption1", "A1: the noise is additive, independent and sub-Gaussian").states(
    A1.gives(at_most(log(Expectation(exp(_ALONG))), sigma_hat**2 * _DIRECTION**2 / 2))
)


def _equation(left: str, left_latex: str, right: str, right_latex: str) -> sympy.Rel:
    """An equation between vectors, which is only shown. Each side is given as text and as LaTeX."""
    return equal(Observable(left, left_latex), Observable(right, right_latex))


def _moves(process: str, direction: str, latex: str) -> sympy.Rel:
    """The process takes a projected step against the direction."""
    now, following = rf"x^{{{process}}}_k", rf"x^{{{process}}}_{{k+1}}"
    moved = f"project(x{process}[k] - step*{direction})", rf"\Pi\left({now} - \alpha_k {latex}\right)"
    return _equation(f"x{process}[k+1]", following, *moved)


def _conditional(lag: str) -> tuple[str, str]:
    return (
        f"E[gradient(xM,s[k], z[k]) | F[{lag}]]",
        rf"\mathbb{{E}}[\nabla f(x^{{M,s}}_k, z_k) \mid \mathcal{{F}}_{{{lag}}} \vee \mathcal{{G}}]",
    )


_VELOCITY = ("dxC/dt", r"\frac{d}{dt} x^C_t")
_SLOPE = r"\nabla \bar{f}(x^C_t)"

CLAIMS = (
    printed(
        "psgd.section2",
        "The general assumptions: a compact convex set and a Lipschitz gradient",
        Kind.ASSUMPTION,
    ).states(
        SMOOTHNESS.gives(at_most(_GRADIENT_CHANGE, ell * _BETWEEN), label="smoothness"),
        SMOOTHNESS.gives(at_most(run.gradient_size, u), label="gradient"),
        SMOOTHNESS.gives(at_most(_VALUE_CHANGE, D * u), label="oscillation"),
        note="The set has diameter D and holds a ball of radius r, which the paper centres at 0. Its one "
        "Lipschitz constant is split here into ell, in x, and ell_z, in z.",
    ),
    _SUB_GAUSSIAN,
    printed("psgd.assumption2", "A2: the noise is independent, with a bounded variance").states(
        A2.gives(mean_bound(run.noise_size**2, sigma**2)), note="A1 gives it, with sigma = sqrt(n)*sigma_hat."
    ),
    printed("psgd.assumption3", "A3: the noise is L-mixing").states(
        constants.A3.gives(at_most(_MIXING_SUM, Psi2)),
        note="psi_2(tau) is the root mean square of the part of z_k that its last tau steps do not explain.",
    ),
    printed("psgd.section3", "The windows last between 1/2 and 1").states(
        Case(at_most(window_time, sympy.S.One), conditions=(SHORT_STEPS,), label="longest"),
        Case(at_most(sympy.Rational(1, 2), _FULL_WINDOW), conditions=(SHORT_STEPS,), label="shortest"),
        Case(at_most(WindowCount(UNIT_TIME), 2 * A + 1), conditions=(SHORT_STEPS,), label="count"),
        note="A window is the longest run of steps that sum to at most 1. The last one may be shorter.",
    ),
    printed("psgd.eq1", "Projected SGD", Kind.DEFINITION).states(
        _moves("A", "gradient(xA[k], z[k])", r"\nabla f(x^A_k, z_k)"),
        note="The paper counts steps from 0. In a typed formula, its alpha_j is the step at k = j + 1.",
    ),
    printed("psgd.eq2", "The steps sum to infinity and their squares do not", Kind.ASSUMPTION).states(
        *ROBBINS_MONRO, note="Only Proposition 3 and Corollary 6 need it."
    ),
    repeated("psgd.eq3", _SUB_GAUSSIAN),
    printed("psgd.eq4", "The projected gradient flow", Kind.DEFINITION).states(
        _equation(*_VELOCITY, "tangent(-gradient(xC))", rf"\Pi_{{T(x^C_t)}}(-{_SLOPE})")
    ),
    printed("psgd.eq5", "The constants c1 to c5", Kind.DEFINITION).states(
        *(case for claim in constants.EQUATION_5 for case in claim.form().cases),
        note="These are psgd.c1 to psgd.c5.",
    ),
    printed("psgd.eq10", "The iteration without noise", Kind.DEFINITION).states(
        _moves("M", "gradient(xM[k])", r"\nabla \bar{f}(x^M_k)")
    ),
    printed("psgd.eq11", "The flow, with a normal vector", Kind.ALGEBRA).states(
        _equation(*_VELOCITY, "-gradient(xC) - vC", rf"-{_SLOPE} - v^C_t"), note="This is (4), by Lemma 18."
    ),
    printed("psgd.eq12", "The flow, as a Skorokhod problem", Kind.DEFINITION).states(
        _equation("dxC", "dx^C_t", "-gradient(xC) dt - vC dmu", rf"-{_SLOPE} \, dt - v^C_t \, d\mu^C(t)")
    ),
    printed("psgd.eq13", "The flow's path without the reflection", Kind.DEFINITION).states(
        _equation(
            "yC", "y^C_t", "xC[0] - integral(gradient(xC))", r"x^C_0 - \int_0^t \nabla \bar{f}(x^C_s) \, ds"
        )
    ),
    printed("psgd.eq19", "The iteration with the noise and the noiseless gradients", Kind.DEFINITION).states(
        _moves("B", "gradient(xM[k], z[k])", r"\nabla f(x^M_k, z_k)")
    ),
    printed(
        "psgd.eq26", "The iterations that see only the noise that is s steps old", Kind.DEFINITION
    ).states(_moves("M,s", *_conditional("k-s")), _moves("B,s", *_conditional("k-s-1"))),
    printed("psgd.eq45", "The change of the flow's squared norm", Kind.ALGEBRA).states(
        _equation(
            "2 <xC, vC> dmu",
            r"2 \langle x^C_t, v^C_t \rangle \, d\mu^C(t)",
            "-2 <xC, gradient(xC)> dt - d|xC|^2",
            rf"-2 \langle x^C_t, {_SLOPE} \rangle \, dt - d\|x^C_t\|^2",
        ),
        note="This is the inner product of (12) with the flow.",
    ),
)
