"""This project's bounds for problems as people have them: no diameter, smoothness, and the last iterate.

They are not peer reviewed. docs/proofs-general.md proves them, and credits the arguments that they combine.
"""

from dataclasses import replace

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.facts import (
    BIAS_BOUND,
    CONVEX,
    EUCLIDEAN,
    INDEPENDENT,
    SMOOTH,
    UNBIASED,
    UNCONSTRAINED,
)
from sgdbounds_bounds.claims.measure import AVERAGE_GAP, GOLDSTEIN, LAST_GAP
from sgdbounds_bounds.claims.method import MIRROR_STEP, PROJECTED_STEP
from sgdbounds_bounds.claims.paper import Modules, Paper
from sgdbounds_bounds.papers.general.parameters import beta

# A constant comes after those that stand in for it.
_CONVEX = (
    s.D,
    s.n,
    s.G,
    s.H,
    s.nu,
    s.nu1,
    s.sigma_R,
    s.R_sup,
    s.R_1,
    s.R_y,
    s.excess,
    s.osc,
    s.L,
    s.kink,
    s.mu,
)
_NOISE = (s.sigma, s.sigma_max, s.sigma4, s.sigma_star, s.L_noise)

AVERAGE = Paper(
    algorithm="mirror-descent",
    title="Bounds without a diameter",
    prefixes=("smd",),
    method=MIRROR_STEP,
    measures=(AVERAGE_GAP,),
    parameters=(*_CONVEX, *_NOISE),
    facts=(CONVEX, BIAS_BOUND),
    claims=Modules(__name__, "average"),
    lemmas=Modules(__name__, "steps"),
)
LAST = replace(
    AVERAGE,
    measures=(LAST_GAP,),
    parameters=(*AVERAGE.parameters, beta),
    facts=(*AVERAGE.facts, EUCLIDEAN),
    claims=Modules(__name__, "last"),
    lemmas=(),
)
FREE = replace(
    LAST,
    algorithm="projected-sgd",
    prefixes=("psgd",),
    method=PROJECTED_STEP,
    measures=(GOLDSTEIN,),
    parameters=(s.radius, s.ell, s.ell_mean, s.osc, s.sigma, s.sigma_max, s.sigma4),
    facts=(SMOOTH, UNBIASED, INDEPENDENT, UNCONSTRAINED),
    claims=Modules(__name__, "free"),
)
