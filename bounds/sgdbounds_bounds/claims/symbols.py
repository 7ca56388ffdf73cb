"""The symbols that claims are written in, under the names that users type."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import sympy

from sgdbounds_bounds.formulas.expressions import Largest, Node, named


class Algorithm(StrEnum):
    MIRROR_DESCENT = "mirror-descent"
    PROJECTED_SGD = "projected-sgd"

    @property
    def prefix(self) -> str:
        """The first segment of its claims' ids."""
        return "smd" if self is Algorithm.MIRROR_DESCENT else "psgd"


Domain = Literal["positive", "nonnegative", "count", "probability"]
Role = Literal["problem", "target", "free"]


@dataclass(frozen=True)
class Parameter:
    """A constant of the problem, a part of the user's question, or a parameter that a bound leaves free."""

    symbol: sympy.Symbol
    latex: str
    meaning: str
    domain: Domain
    role: Role


PARAMETERS: dict[str, Parameter] = {}


def _define(
    name: str, latex: str, meaning: str, domain: Domain = "nonnegative", role: Role = "problem"
) -> sympy.Symbol:
    assumptions = {"nonnegative": {"nonnegative": True}, "count": {"positive": True, "integer": True}}
    symbol = sympy.Symbol(name, **assumptions.get(domain, {"positive": True}))
    PARAMETERS[name] = Parameter(symbol, latex, meaning, domain, role)
    return symbol


N = _define("N", "N", "number of steps", "count", "target")
epsilon = _define("epsilon", r"\varepsilon", "accuracy", "positive", "target")
delta = _define("delta", r"\delta", "failure probability, 1 - confidence", "probability", "target")
radius = _define("radius", "R", "Goldstein radius", "positive", "target")

D = _define("D", "D", "diameter of the set", "positive")
n = _define("n", "n", "dimension", "count")

G = _define("G", "G", "bound on the subgradients")
H = _define("H", "H", "almost sure bound on the stochastic subgradients")
nu = _define("nu", r"\nu", "root of the stochastic subgradients' second moment")
nu1 = _define("nu1", r"\nu_1", "sub-Gaussian constant of the noise")
nu2 = _define("nu2", r"\nu_2", "constant of the printed Lemma 3.8")
a = _define("a", "a", "inverse range of the printed Lemma 3.8")
sigma_R = _define("sigma_R", r"\sigma_R", "strong convexity of the mirror map", "positive")
R_1 = _define("R_1", "R_1", "bound on the divergence from the start to a minimiser")
R_sup = _define("R_sup", r"\mathcal{R}", "bound on the divergence across the set")
kappa1 = _define("kappa1", r"\kappa_1", "norm constant of the variance bound", "positive")

r = _define("r", "r", "radius of a ball inside the set", "positive")
u = _define("u", "u", "bound on the gradient")
ell = _define("ell", r"\ell", "Lipschitz constant of each stochastic gradient")
ell_mean = _define("ell_mean", r"\bar{\ell}", "Lipschitz constant of the mean gradient")
ell_z = _define("ell_z", r"\ell_z", "Lipschitz constant of the gradient in the noise")
sigma_hat = _define("sigma_hat", r"\hat{\sigma}", "sub-Gaussian constant of the noise")
sigma = _define("sigma", r"\sigma", "root of the noise's total variance")
Psi2 = _define("Psi2", r"\Psi_2", "mixing constant of the noise")
osc = _define("osc", r"\Delta", "bound on the objective's excess at the start")
lambda_ = _define("lambda", r"\lambda", "parameter of the Moreau envelope", "positive", "free")
omega = _define("omega", r"\omega", "parameter of the exponential supermartingale", "positive", "free")
window = _define("window", "W", "number of steps in a window", "count", "free")

k = sympy.Symbol("k", positive=True, integer=True)
auto = sympy.Symbol("auto", positive=True)
step = sympy.Function("step", positive=True)(k)
bias = sympy.Function("bias", nonnegative=True)(k)

# Within one window: the sum of its steps, the sum of their squares, and the largest.
window_time = sympy.Symbol("window_time", positive=True)
window_squares = sympy.Symbol("window_squares", positive=True)
window_step = sympy.Symbol("window_step", positive=True)


def total(term: sympy.Expr) -> sympy.Expr:
    """The sum of a term in `k`, `step` and `bias` over the run."""
    return sympy.Sum(term, (k, 1, N))


A = named("A", total(step))
S = named("S", total(step**2))
alpha_max = named("alpha_max", Largest(step), r"\alpha_{\max}")

LATEX: dict[sympy.Basic, str] = {parameter.symbol: parameter.latex for parameter in PARAMETERS.values()} | {
    step: r"\alpha_k",
    bias: "B_k",
    window_time: "T_i",
    window_squares: "S_i",
    window_step: "a_i",
}


class Observable(sympy.Symbol):
    """Something measured on a run. A checker supplies its values, by name."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """A product is printed with its constants first, as the papers write it."""
        return 9, 0, cls.__name__


def observable(name: str, latex: str) -> Observable:
    symbol = Observable(name, real=True)
    LATEX[symbol] = latex
    return symbol


gap = observable("gap", r"\mathrm{gap}")
deviation = observable("deviation", "b_k")


class Goldstein(Node):
    """The step-weighted mean of the squared Goldstein measure, at the radius that is its argument."""
