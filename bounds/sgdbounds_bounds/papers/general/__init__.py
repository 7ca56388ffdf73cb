"""This project's bounds for problems as people have them: no diameter, smoothness, and the last iterate.

They are not peer reviewed. docs/proofs-general.md proves them, and credits the arguments that they combine.
"""

from dataclasses import replace

from sgdbounds_bounds.claims import facts as f
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.measure import AVERAGE_GAP, GOLDSTEIN, LAST_GAP
from sgdbounds_bounds.claims.method import MIRROR_STEP, PROJECTED_STEP
from sgdbounds_bounds.claims.paper import Modules, Paper
from sgdbounds_bounds.claims.parameter import Parameter

beta = Parameter("beta", r"\beta", "size of an imagined step after the last", "positive", "free")

# A constant comes after those that stand in for it.
_START = (s.D, s.n, s.sigma_R, s.R_sup, s.R_1, s.R_y, s.excess, s.osc)
_ORACLE = (s.G, s.H, s.nu, s.nu1, s.sigma, s.sigma_max, s.sigma4, s.sigma_star, s.L_noise)

AVERAGE = Paper(
    algorithm="mirror-descent",
    title="Bounds without a diameter",
    prefixes=("smd", "psgd"),
    method=MIRROR_STEP,
    measures=(AVERAGE_GAP,),
    parameters=(*_START, s.L, s.kink, s.mu, *_ORACLE),
    facts=(f.CONVEX, f.BIAS_BOUND),
    claims=Modules(__name__, "average"),
    lemmas=Modules(__name__, "steps"),
)
LAST = replace(
    AVERAGE,
    measures=(LAST_GAP,),
    parameters=(*AVERAGE.parameters, beta),
    facts=(*AVERAGE.facts, f.EUCLIDEAN),
    claims=Modules(__name__, "last"),
    lemmas=(),
)
FREE = replace(
    LAST,
    algorithm="projected-sgd",
    method=PROJECTED_STEP,
    measures=(GOLDSTEIN,),
    parameters=(s.radius, s.ell, s.ell_mean, s.osc, s.sigma, s.sigma_max, s.sigma4),
    facts=(f.SMOOTH, f.UNBIASED, f.INDEPENDENT, f.UNCONSTRAINED),
    claims=Modules(__name__, "free"),
)
