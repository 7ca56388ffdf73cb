"""The constants and facts that a problem gives to each algorithm's claims."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims.claim import Fact
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.claims.symbols import Algorithm
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Bound, Unknown, derived, least, place
from sgdbounds_verify.constants.contradictions import contradicted
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.peak import peak
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.sets import L1Ball

_CORRELATED = Unknown("the noise is correlated, so its mean given the past is not 0")
_HEAVY = Unknown("this noise has tails heavier than a Gaussian's")
_ESTIMATOR = Unknown("the zeroth-order estimate is neither bounded nor sub-Gaussian")


@dataclass
class _Ledger:
    """Collects a setting. The user's typed constants replace the problem's own."""

    problem: AnalysedProblem
    typed: Mapping[str, Constant]

    def __post_init__(self) -> None:
        self.constants = dict(self.typed)
        self.facts: dict[Fact, Origin] = {}
        self.reasons: dict[Fact | str, str] = {}
        self.bias, self.bias_origin = self.problem.bias, Origin.PROVED

    def put(self, name: str, bound: Bound) -> Bound:
        """Enter a constant, and return the one that others should be derived from."""
        if name not in self.typed:
            if isinstance(bound, Constant):
                self.constants[name] = bound
            else:
                self.reasons[name] = bound.reason
            return bound
        proved = isinstance(bound, Constant) and bound.origin is Origin.PROVED
        return least(bound, self.typed[name]) if proved else self.typed[name]

    def exact(self, name: str, value: sympy.Expr | int, how: str) -> Bound:
        return self.put(name, Constant(sympy.sympify(value, strict=True), Origin.PROVED, how))

    def lack(self, why: Unknown, *subjects: Fact | str) -> None:
        self.reasons.update({subject: why.reason for subject in subjects if subject not in self.typed})

    def state(self, fact: Fact, evidence: Origin | Bound = Origin.PROVED) -> None:
        if isinstance(evidence, Unknown):
            self.lack(evidence, fact)
        else:
            self.facts[fact] = evidence if isinstance(evidence, Origin) else evidence.origin


def problem_setting(problem: AnalysedProblem, algorithm: Algorithm, typed: Mapping[str, Constant]) -> Setting:
    false = contradicted(problem, algorithm, typed)
    marked = {name: Constant(typed[name].value, Origin.CONTRADICTED, why) for name, why in false.items()}
    ledger = _Ledger(problem, {**typed, **marked})
    (_mirror_descent if algorithm is Algorithm.MIRROR_DESCENT else _projected_sgd)(ledger)
    return Setting(
        algorithm, ledger.constants, ledger.facts, None, ledger.bias, ledger.bias_origin, ledger.reasons
    )


def _mirror_descent(ledger: _Ledger) -> None:
    problem = ledger.problem
    n, norm, noise = problem.dimension, problem.mirror.norm, problem.noise
    ledger.exact("n", n, "from the problem")
    ledger.exact("D", problem.set.diameter(n, norm), f"from the set, in {norm}")
    ledger.lack(Unknown(f"the {problem.mirror.name} map's divergence is unbounded on the set"), "R_sup")
    for name, constant in problem.mirror.constants(problem.set, n, problem.start).items():
        ledger.reasons.pop(name, None)
        ledger.put(name, constant)
    ledger.state(Fact.CONVEX, problem.convexity)
    ledger.state(Fact.L2 if norm == "l2" else Fact.L1)
    ledger.lack(Unknown(f"the {problem.mirror.name} map uses {norm}"), Fact.L1 if norm == "l2" else Fact.L2)
    gradient = ledger.put("G", problem.analysis.gradient_bound(norm))
    bias = peak(problem.bias, "bias")
    if isinstance(noise, ZerothOrder):
        _zeroth_order(ledger, noise, gradient)
    elif not noise.independent:
        ledger.lack(_CORRELATED, Fact.BIAS_BOUND, Fact.SMOOTHED, Fact.SUB_GAUSSIAN, "nu", "nu1", "H")
    elif isinstance(noise, AdditiveNoise):
        _additive_moments(ledger, noise, gradient, bias)
    elif isinstance(noise, MiniBatch) and isinstance(problem.analysis, DataAnalysis):
        _batch_moments(ledger, problem.analysis, noise.size, gradient, bias)


def _additive_moments(ledger: _Ledger, noise: AdditiveNoise, gradient: Bound, bias: Bound) -> None:
    n, norm = ledger.problem.dimension, ledger.problem.mirror.norm
    ledger.state(Fact.BIAS_BOUND)
    moment, sup = noise.second_moment(n, norm), noise.sup(n, norm)
    if norm == "l2":
        how = "the root of (G + largest bias)^2 plus the noise's variance"
        ledger.put("nu", derived(how, lambda G, B: sqrt((G + B) ** 2 + moment), gradient, bias))
    else:
        # Outside l2 the cross term does not vanish.
        how = "G plus the largest bias plus the root of the noise's second moment"
        ledger.put("nu", derived(how, lambda G, B: G + B + sqrt(moment), gradient, bias))
    if sup is None:
        ledger.lack(Unknown("this noise is unbounded"), "H")
    else:
        how = "G plus the largest bias plus the largest noise"
        ledger.put("H", derived(how, lambda G, B: G + B + sup, gradient, bias))
    _sub_gaussian(ledger, "nu1", noise)


def _sub_gaussian(ledger: _Ledger, name: str, noise: AdditiveNoise) -> None:
    constant = noise.sub_gaussian()
    if constant is None:
        ledger.lack(_HEAVY, Fact.SUB_GAUSSIAN, name)
    else:
        ledger.state(Fact.SUB_GAUSSIAN)
        ledger.exact(name, constant, "the noise's scale")


def _batch_moments(ledger: _Ledger, data: DataAnalysis, size: int, gradient: Bound, bias: Bound) -> None:
    norm, share = ledger.problem.mirror.norm, sympy.Rational(1, size)
    ledger.state(Fact.BIAS_BOUND)
    ledger.state(Fact.SUB_GAUSSIAN)

    def euclidean(G: sympy.Expr, square: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return sqrt((1 - share) * G**2 + share * square + 2 * G * B + B**2)

    def any_norm(mean: sympy.Expr, square: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return sqrt((1 - share) * mean**2 + share * square) + B

    formula, typical = (euclidean, gradient) if norm == "l2" else (any_norm, data.mean_row(norm))
    how = f"from the data: the second moment of a mean of {size} rows' gradients, with the bias"
    ledger.put("nu", derived(how, formula, typical, data.mean_square_row(norm), bias))
    how = "from the data: the largest of the rows' gradient bounds, plus the largest bias"
    ledger.put("H", derived(how, lambda h, B: h + B, data.largest_row(norm), bias))
    ledger.put("nu1", _batch_sub_gaussian(data, size, norm))


def _batch_sub_gaussian(data: DataAnalysis, size: int, norm: str) -> Bound:
    how = f"from the data: Hoeffding's lemma for a mean of {size} rows"
    return derived(how, lambda h: h / sqrt(size), data.largest_row(norm))


def _zeroth_order(ledger: _Ledger, noise: ZerothOrder, gradient: Bound) -> None:
    """The Gaussian smoothing is analysed in l2, which bounds the dual norm of either mirror map."""
    problem = ledger.problem
    n, everywhere = problem.dimension, problem.analysis.everywhere()
    ledger.lack(_ESTIMATOR, Fact.SUB_GAUSSIAN, "nu1", "H")
    smoothness = everywhere.smoothness()
    if isinstance(smoothness, Unknown):
        _lipschitz_zeroth_order(ledger, noise)
        return
    if problem.mirror.norm != "l2":
        widened = derived("", lambda G: G * sqrt(n), gradient)
        gradient = least(problem.analysis.gradient_bound("l2"), widened)

    def moment(G: sympy.Expr, L: sympy.Expr, mu: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return G * sqrt(n + 2) + mu * L * sqrt(n * (n + 2) * (n + 4)) / 2 + B

    # A negative bias is refused later, but not one that hides in a positive sum.
    added, mu = (abs(size) if problem.bias != 0 else size for size in (problem.bias, noise.smoothing))
    ledger.state(Fact.BIAS_BOUND, smoothness)
    ledger.bias = added + mu * smoothness.value * sqrt(n)
    ledger.bias_origin = smoothness.origin
    how = f"Gaussian smoothing of a function whose gradient is {float(smoothness.value):g}-Lipschitz"
    ledger.put("nu", derived(how, moment, gradient, smoothness, peak(mu, "smoothing"), peak(added, "bias")))


def _lipschitz_zeroth_order(ledger: _Ledger, noise: ZerothOrder) -> None:
    problem = ledger.problem
    n, everywhere = problem.dimension, problem.analysis.everywhere()
    queries = "the zeroth-order oracle queries points outside the set"
    lipschitz, convexity = everywhere.gradient_bound("l2"), everywhere.convexity()
    if isinstance(lipschitz, Unknown):
        why = Unknown(f"{queries}, and neither the objective nor its gradient is proved Lipschitz everywhere")
        ledger.lack(why, Fact.BIAS_BOUND, Fact.SMOOTHED, "nu")
        return
    ledger.lack(Unknown("without a Lipschitz gradient, smoothing leaves a bias that stays"), Fact.BIAS_BOUND)
    if problem.bias != 0:
        ledger.lack(Unknown("no claim covers a bias added to a non-smooth estimate"), Fact.SMOOTHED, "nu")
    elif isinstance(convexity, Unknown) and lipschitz.origin is Origin.PROVED:
        # `convex = true` speaks of the set only. What rests on an estimate is no guarantee anyway.
        ledger.lack(Unknown(f"{queries}, where the objective is not proved convex"), Fact.SMOOTHED, "nu")
    else:
        ledger.state(Fact.SMOOTHED, lipschitz)
        ledger.bias, ledger.bias_origin = noise.smoothing * lipschitz.value * sqrt(n), lipschitz.origin
        how = f"Gaussian smoothing of a {float(lipschitz.value):g}-Lipschitz function"
        ledger.put("nu", derived(how, lambda L: L * sqrt(n * (n + 2)), lipschitz))


def _projected_sgd(ledger: _Ledger) -> None:
    problem = ledger.problem
    domain, noise, analysis = problem.set, problem.noise, problem.analysis
    if problem.mirror.norm != "l2":
        raise InputError(f"projected SGD has no {problem.mirror.name} map; use algorithm 'mirror-descent'")
    if isinstance(domain, L1Ball):
        raise InputError("projected SGD is not measured on the l1-ball; use algorithm 'mirror-descent'")
    n = domain.plane_dimension(problem.dimension)
    ledger.exact("n", n, "from the problem" if n == problem.dimension else "that of the set's plane")
    ledger.exact("D", domain.diameter(problem.dimension), "from the set")
    ledger.exact("r", domain.inradius(problem.dimension), "from the set")
    gradient = ledger.put("u", analysis.gradient_bound("l2"))
    how = "u times the distance from the start to the farthest point"
    ledger.put(
        "osc",
        least(
            derived(how, lambda u: u * domain.farthest(problem.start), gradient), problem.starting_gap_bound
        ),
    )
    if problem.bias != 0 or isinstance(noise, ZerothOrder):
        cause = "the problem adds a bias" if problem.bias != 0 else "the zeroth-order estimate is biased"
        ledger.lack(Unknown(f"{cause}, which only mirror descent's claims allow"), Fact.UNBIASED)
    else:
        ledger.state(Fact.UNBIASED)
    if isinstance(noise, MiniBatch) and isinstance(analysis, DataAnalysis):
        _batch_assumptions(ledger, analysis, noise.size)
        return
    _smoothness(ledger)
    if isinstance(noise, AdditiveNoise):
        _additive_assumptions(ledger, noise, n)


def _smoothness(ledger: _Ledger) -> None:
    """A typed constant vouches for smoothness, unless the gradient is seen to jump."""
    problem = ledger.problem
    found = problem.analysis.smoothness()
    ledger.put("ell", found)
    proved = isinstance(found, Constant) and found.origin is Origin.PROVED
    if proved or not {"ell", "ell_mean"} & ledger.typed.keys():
        ledger.state(Fact.SMOOTH, found)
    elif problem.samples.sharpest.size == float("inf"):
        ledger.lack(Unknown(f"the gradient jumps near {place(problem.samples.sharpest.point)}"), Fact.SMOOTH)
    else:
        ledger.state(Fact.SMOOTH, Origin.GIVEN)


def _additive_assumptions(ledger: _Ledger, noise: AdditiveNoise, n: int) -> None:
    ledger.state(Fact.ADDITIVE)
    ledger.state(Fact.MIXING)
    ledger.exact("ell_z", 1, "the noise is added to the gradient")
    ledger.exact("Psi2", noise.mixing(n), "from the noise's scale and correlation")
    if not noise.independent:
        ledger.lack(_CORRELATED, Fact.INDEPENDENT, Fact.SUB_GAUSSIAN, "sigma", "sigma_hat")
        return
    ledger.state(Fact.INDEPENDENT)
    ledger.exact("sigma", sqrt(noise.second_moment(n, "l2")), "the root of the noise's total variance")
    _sub_gaussian(ledger, "sigma_hat", noise)


def _batch_assumptions(ledger: _Ledger, data: DataAnalysis, size: int) -> None:
    ledger.state(Fact.SMOOTH, data.smoothness())
    ledger.put("ell", data.row_smoothness())
    ledger.put("ell_mean", data.smoothness())
    ledger.state(Fact.INDEPENDENT)
    ledger.state(Fact.SUB_GAUSSIAN)
    why = Unknown("a mini-batch's noise depends on the point, and is not simply added to the gradient")
    ledger.lack(why, Fact.ADDITIVE, Fact.MIXING, "Psi2", "ell_z")
    how = f"from the data: the rows' mean squared gradient bound, over {size}"
    ledger.put("sigma", derived(how, lambda square: sqrt(square / size), data.mean_square_row("l2")))
    ledger.put("sigma_hat", _batch_sub_gaussian(data, size, "l2"))
