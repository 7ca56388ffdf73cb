"""Paul, Mahindrakar and Kalaimani, arXiv:2407.05863: mirror descent with biased subgradients."""

from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, SUB_GAUSSIAN
from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_bounds.claims.paper import Citation, Modules, Paper
from sgdbounds_bounds.claims.symbols import R_1, D, G, H, R_sup, n, nu, nu1, sigma_R
from sgdbounds_bounds.papers.mirror_descent.parameters import IN_L2, a, kappa1, nu2, refuse_unsafe

_ERRATA = {
    "E1": "Lemma 3.8 and (15) leave out the mean of the squared noise, so by Jensen's inequality they fail "
    "for small lambda whenever there is noise. The repair adds the term lambda*m.",
    "E2": "Theorem 3.10 and Corollary 3 inherit the term m that Lemma 3.8 leaves out, and can promise a "
    "failure probability below 1e-6 where every run fails. The repair restores m. The printed theorem also "
    "has B_t for B_k, and the printed corollary lacks a squared step.",
    "E3": "Corollary 2 is true, but does not follow from Theorem 3.6: its t_2 lacks a factor 2/(delta*K). "
    "Its t_0 and t_1 alone give the conclusion, by a direct argument.",
}

PAPER = Paper(
    algorithm="mirror-descent",
    title="Mirror descent",
    prefixes=("smd",),
    citation=Citation(
        key="paul2024mirror",
        authors=("Anik Kumar Paul", "Arun D. Mahindrakar", "Rachel K. Kalaimani"),
        title="Almost Sure Convergence and Non-asymptotic Concentration Bounds for Stochastic Mirror Descent "
        "Algorithm",
        year=2024,
        arxiv="2407.05863",
    ),
    method=MIRROR_STEP,
    measures=(AVERAGE_GAP,),
    parameters=(D, n, G, H, nu, nu1, nu2, a, sigma_R, R_1, R_sup, kappa1),
    facts=(CONVEX, BIAS_BOUND, SUB_GAUSSIAN),
    claims=Modules(__name__, "guarantees", "sharper"),
    lemmas=Modules(__name__, "assumptions", "derivations", "limits", "proof_steps", "sharper_steps"),
    errata=_ERRATA,
    refuse_unsafe=refuse_unsafe,
    printed_values=IN_L2,
)
