"""The symbols that any paper may use: the target, the schedule, and the constants that a problem gives."""

import sympy

from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.formulas.expressions import Largest, named
from sgdbounds_bounds.formulas.letters import Letter

N = Parameter("N", "N", "number of steps", "count", "target")
epsilon = Parameter("epsilon", r"\varepsilon", "accuracy", "positive", "target")
delta = Parameter("delta", r"\delta", "failure probability, 1 - confidence", "probability", "target")
radius = Parameter("radius", "R", "Goldstein radius", "positive", "target")

D = Parameter("D", "D", "diameter of the set", "positive")
n = Parameter("n", "n", "dimension", "count")

# In the norm of the mirror map.
G = Parameter("G", "G", "bound on the subgradients")
H = Parameter("H", "H", "almost sure bound on the stochastic subgradients")
nu = Parameter("nu", r"\nu", "root of the stochastic subgradients' second moment", stand_in=H)
nu1 = Parameter("nu1", r"\nu_1", "sub-Gaussian constant of the noise", stand_in=H)
sigma_R = Parameter(
    "sigma_R", r"\sigma_R", "strong convexity of the mirror map", "positive", rounds="down", stand_in=1
)
R_sup = Parameter("R_sup", r"\mathcal{R}", "bound on the divergence across the set")
R_1 = Parameter("R_1", "R_1", "bound on the divergence from the start to a minimiser", stand_in=R_sup)

# In the Euclidean norm.
r = Parameter("r", "r", "radius of a ball inside the set", "positive", rounds="down")
u = Parameter("u", "u", "bound on the gradient")
ell = Parameter("ell", r"\ell", "Lipschitz constant of each stochastic gradient")
ell_mean = Parameter("ell_mean", r"\bar{\ell}", "Lipschitz constant of the mean gradient", stand_in=ell)
ell_z = Parameter("ell_z", r"\ell_z", "Lipschitz constant of the gradient in the noise")
sigma_hat = Parameter("sigma_hat", r"\hat{\sigma}", "sub-Gaussian constant of the noise")
sigma = Parameter(
    "sigma", r"\sigma", "root of the noise's total variance", stand_in=sympy.sqrt(n) * sigma_hat
)
Psi2 = Parameter("Psi2", r"\Psi_2", "mixing constant of the noise")
osc = Parameter("osc", r"\Delta", "bound on the objective's excess at the start", stand_in=D * u)

# For the bounds that need no diameter, in the norm of the mirror map. `R_y` and `excess` describe one point y
# of the set, `L` and `kink` one inequality, and so do `sigma_star` and `L_noise`.
R_y = Parameter("R_y", "R_y", "bound on the divergence from the start to some point y", stand_in=R_1)
excess = Parameter("excess", "e_y", "bound on the objective's excess at y", stand_in=0)
L = Parameter("L", "L", "smoothness constant of the objective")
kink = Parameter("kink", "K", "bound on the jumps of the subgradient", stand_in=0)
mu = Parameter("mu", r"\mu", "strong convexity of the objective", rounds="down", stand_in=0)
sigma_max = Parameter(
    "sigma_max",
    "s",
    "largest deviation of the noise along one direction",
    stand_in=sympy.Min(nu1, sigma, evaluate=False),
)
sigma4 = Parameter("sigma4", r"\sigma_4", "fourth root of the noise's fourth moment")
sigma_star = Parameter("sigma_star", r"\sigma_\star", "root of the noise's total variance at the optimum")
L_noise = Parameter("L_noise", r"\mathcal{L}", "growth of the noise with the gap")

lambda_ = Parameter("lambda", r"\lambda", "parameter of the Moreau envelope", "positive", "free")
window = Parameter("window", "W", "number of steps in a window", "count", "free")

k = sympy.Symbol("k", positive=True, integer=True)
auto = sympy.Symbol("auto", positive=True)
step = sympy.Function("step", positive=True)(k)
bias = sympy.Function("bias", nonnegative=True)(k)

# Within one window: the sum of its steps, the sum of their squares, and the largest.
window_time = Letter("window_time", "T_i", positive=True)
window_squares = Letter("window_squares", "S_i", positive=True)
window_step = Letter("window_step", "a_i", positive=True)


def total(term: sympy.Expr) -> sympy.Expr:
    """The sum of a term in `k`, `step` and `bias` over the run."""
    return sympy.Sum(term, (k, 1, N))


A = named("A", total(step))
S = named("S", total(step**2))
Q = named("Q", total(step**4))
alpha_max = named("alpha_max", Largest(step), r"\alpha_{\max}")
