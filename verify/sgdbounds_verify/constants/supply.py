"""The constants and facts that a problem gives to the claims."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from math import inf

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.facts import (
    ADDITIVE,
    BIAS_BOUND,
    CONVEX,
    EUCLIDEAN,
    INDEPENDENT,
    L1_NORM,
    L2_NORM,
    MIXING,
    SMOOTH,
    SMOOTHED,
    SUB_GAUSSIAN,
    UNBIASED,
    UNCONSTRAINED,
    Fact,
)
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import number
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Analysis, Bound, Unknown, derived, least, place
from sgdbounds_verify.constants.contradictions import contradicted
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.noise_moments import CORRELATED, MOMENTS, noise_moment
from sgdbounds_verify.constants.peak import peak
from sgdbounds_verify.constants.reference_point import reference_point
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.sets import WholeSpace

# What only one of the two analyses below gives. Both give n, D and the fact that the noise is sub-Gaussian.
_MIRROR_ONLY: set[str | Fact] = {"G", "H", "nu", "nu1", "sigma_R", "R_1", "R_sup"}
_MIRROR_ONLY |= {CONVEX, BIAS_BOUND, SMOOTHED, L1_NORM, L2_NORM}
_EUCLIDEAN_ONLY: set[str | Fact] = {"r", "u", "osc", "ell", "ell_mean", "ell_z", "sigma", "sigma_hat", "Psi2"}
_EUCLIDEAN_ONLY |= {SMOOTH, UNBIASED, INDEPENDENT, ADDITIVE, MIXING}

_HEAVY = Unknown("this noise has tails heavier than a Gaussian's")
_ESTIMATOR = Unknown("the zeroth-order estimate is neither bounded nor sub-Gaussian")


@dataclass
class _Collector:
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
        if isinstance(bound, Constant) and bound.value is sympy.oo:
            bound = Unknown("the set is unbounded")
        if name not in self.typed:
            if isinstance(bound, Constant):
                self.constants[name] = bound
                self.reasons.pop(name, None)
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


def problem_setting(
    problem: AnalysedProblem, algorithm: Algorithm, typed: Mapping[str, Constant], also: Iterable[str] = ()
) -> Setting:
    """What the problem gives of the constants and facts that the algorithm's papers use, and `also` of these."""
    _require_suitable(problem, algorithm)
    false = contradicted(problem, typed)
    marked = {name: Constant(typed[name].value, Origin.CONTRADICTED, why) for name, why in false.items()}
    found = _Collector(problem, {**typed, **marked})
    cases = (case for claim in algorithm.guarantees for form in claim.forms for case in form.cases)
    facts = algorithm.facts.union(*(case.facts for case in cases))
    parameters = algorithm.parameters.values()
    wanted = facts | {*also} | {each.name for each in parameters if each.from_problem is None}
    # Each analysis takes time, so only one that is asked for runs. Where both do, the second has the last word.
    euclidean = wanted & _EUCLIDEAN_ONLY and problem.mirror.norm == "l2"
    if euclidean:
        _euclidean_constants(found)
    if wanted & _MIRROR_ONLY or not euclidean:
        _mirror_constants(found)
    _gap_constants(found, wanted)
    _own_constants(found, parameters, facts)
    return Setting(
        algorithm, found.constants, found.facts, None, found.bias, found.bias_origin, found.reasons
    )


def _require_suitable(problem: AnalysedProblem, algorithm: Algorithm) -> None:
    title, way_out = algorithm.method.title, "use algorithm 'mirror-descent'"
    if algorithm.method.euclidean and problem.mirror.norm != "l2":
        raise InputError(f"{title} has no {problem.mirror.name} map; {way_out}")
    if algorithm.measure.has_radius and not problem.set.has_cones:
        raise InputError(f"{title} is not measured on the {problem.set.describe()}; {way_out}")


def _own_constants(found: _Collector, parameters: Iterable[Parameter], facts: Iterable[Fact]) -> None:
    """The constants and facts that a paper works out for itself. They rest on its author's word."""
    for each in parameters:
        if each.from_problem is not None and each.name not in found.typed:
            found.constants.pop(each.name, None)
            if (value := each.from_problem(found.problem)) is not None:
                how = "worked out from the problem by its paper"
                found.put(each.name, Constant(number(each.name, value, each.range), Origin.GIVEN, how))
    for fact in facts:
        if fact.from_problem is not None and fact.from_problem(found.problem):
            found.state(fact, Origin.GIVEN)


def _gap_constants(found: _Collector, wanted: Set[str | Fact]) -> None:
    """The constants that need no bounded set, each only if it is wanted."""
    problem, typed = found.problem, found.typed
    found.state(UNCONSTRAINED, Origin.PROVED if problem.set.everything else Unknown("the problem has a set"))
    found.state(
        EUCLIDEAN, Origin.PROVED if problem.mirror.norm == "l2" else Unknown("the steps are entropic")
    )
    if UNBIASED in wanted:
        _unbiased(found)
    for name in (each for each in MOMENTS if each in wanted):
        found.put(name, noise_moment(problem, name))
    if wanted & {"L", "kink"}:
        curvature, kink = problem.analysis.upper_model()
        if "L" in typed and not (isinstance(kink, Constant) and kink.origin is Origin.PROVED):
            kink = Constant(sympy.S.Zero, typed["L"].origin, "the default beside a typed L", default=True)
        found.put("L", curvature)
        found.put("kink", kink)
    if "mu" in wanted and "mu" not in typed:
        found.put("mu", problem.analysis.strong_convexity())
    if "R_1" in wanted and "R_1" not in found.constants and problem.has_optimum:
        mu, how = problem.analysis.strong_convexity(), "from the computed minimiser, and strong convexity"
        if mu.value > 0:
            nearby = reference_point(problem, None)
            found.put("R_1", derived(how, lambda R, e, mu: (sqrt(R) + sqrt(e / mu)) ** 2, *nearby, mu))
    if wanted & {"R_y", "excess"} and "R_y" not in typed:
        # The two speak of one point. So a typed R_y stands alone, and a typed excess must cover the minimiser's.
        accuracy = float(typed["epsilon"].value) if "epsilon" in typed else None
        reach, excess = reference_point(problem, 0 if "excess" in typed else accuracy)
        if "excess" in typed and isinstance(excess, Constant) and typed["excess"].value < excess.value:
            reach = Unknown("no point is known to be within the typed excess of f*; give R_y too, or neither")
        found.put("R_y", reach)
        found.put("excess", excess)
    # f* is worth a search for the sake of osc only where osc is otherwise unknown, or R_y has needed one.
    worthwhile = "R_y" in wanted or "osc" not in found.constants
    if "osc" in wanted and "osc" not in typed and worthwhile and problem.has_optimum:
        optimum = problem.optimum
        bound = problem.gap_bound(optimum.low, "the least value", optimum.origin)
        known = found.constants.get("osc", bound)
        found.put("osc", least(bound, known) if optimum.origin is Origin.PROVED else known)


def _unbiased(found: _Collector) -> None:
    problem = found.problem
    if problem.bias != 0 or isinstance(problem.noise, ZerothOrder):
        cause = "the problem adds a bias" if problem.bias != 0 else "the zeroth-order estimate is biased"
        found.lack(Unknown(cause), UNBIASED)
    else:
        found.state(UNBIASED)
    found.state(INDEPENDENT, Origin.PROVED if problem.noise.independent else CORRELATED)


def _mirror_constants(found: _Collector) -> None:
    """The constants in the norm of the mirror map, for an oracle that may be biased."""
    problem = found.problem
    n, norm, noise = problem.dimension, problem.mirror.norm, problem.noise
    found.exact("n", n, "from the problem")
    found.exact("D", problem.set.diameter(n, norm), f"from the set, in {norm}")
    found.lack(Unknown(f"the {problem.mirror.name} map's divergence is unbounded on the set"), "R_sup")
    for name, constant in problem.mirror.constants(problem.set, n, problem.start).items():
        found.put(name, constant)
    found.state(CONVEX, problem.convexity)
    found.state(L2_NORM if norm == "l2" else L1_NORM)
    found.lack(Unknown(f"the {problem.mirror.name} map uses {norm}"), L1_NORM if norm == "l2" else L2_NORM)
    gradient = found.put("G", problem.analysis.gradient_bound(norm))
    bias = peak(problem.bias, "bias")
    if isinstance(noise, ZerothOrder):
        _zeroth_order(found, noise, gradient)
    elif not noise.independent:
        found.lack(CORRELATED, BIAS_BOUND, SMOOTHED, SUB_GAUSSIAN, "nu", "nu1", "H")
    elif isinstance(noise, AdditiveNoise):
        _additive_moments(found, noise, gradient, bias)
    elif isinstance(noise, MiniBatch) and isinstance(problem.analysis, DataAnalysis):
        _batch_moments(found, problem.analysis, noise.size, gradient, bias)


def _additive_moments(found: _Collector, noise: AdditiveNoise, gradient: Bound, bias: Bound) -> None:
    n, norm = found.problem.dimension, found.problem.mirror.norm
    found.state(BIAS_BOUND)
    moment, sup = noise.second_moment(n, norm), noise.sup(n, norm)
    if norm == "l2":
        how = "the root of (G + largest bias)^2 plus the noise's variance"
        found.put("nu", derived(how, lambda G, B: sqrt((G + B) ** 2 + moment), gradient, bias))
    else:
        # Outside l2 the cross term does not vanish.
        how = "G plus the largest bias plus the root of the noise's second moment"
        found.put("nu", derived(how, lambda G, B: G + B + sqrt(moment), gradient, bias))
    if sup is None:
        found.lack(Unknown("this noise is unbounded"), "H")
    else:
        how = "G plus the largest bias plus the largest noise"
        found.put("H", derived(how, lambda G, B: G + B + sup, gradient, bias))
    _sub_gaussian(found, "nu1", noise)


def _sub_gaussian(found: _Collector, name: str, noise: AdditiveNoise) -> None:
    constant = noise.sub_gaussian()
    if constant is None:
        found.lack(_HEAVY, SUB_GAUSSIAN, name)
    else:
        found.state(SUB_GAUSSIAN)
        found.exact(name, constant, "the noise's scale")


def _batch_moments(found: _Collector, data: DataAnalysis, size: int, gradient: Bound, bias: Bound) -> None:
    norm, share = found.problem.mirror.norm, sympy.Rational(1, size)
    found.state(BIAS_BOUND)
    found.state(SUB_GAUSSIAN)

    def euclidean(G: sympy.Expr, square: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return sqrt((1 - share) * G**2 + share * square + 2 * G * B + B**2)

    def any_norm(mean: sympy.Expr, square: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return sqrt((1 - share) * mean**2 + share * square) + B

    if data.ridge:
        # The penalty's gradient moves the mean and adds no noise, as a bias does.
        gradient, bias = data.loss_gradient(norm), derived("", sympy.Add, bias, data.penalty_gradient(norm))
    formula, typical = (euclidean, gradient) if norm == "l2" else (any_norm, data.row_moment(norm, 1))
    how = f"from the data: the second moment of a mean of {size} rows' gradients, with the bias"
    found.put("nu", derived(how, formula, typical, data.row_moment(norm, 2), bias))
    how = "from the data: the largest of the rows' gradient bounds, plus the largest bias"
    found.put("H", derived(how, lambda h, B: h + B, data.row_moment(norm, inf), bias))
    found.put("nu1", _batch_sub_gaussian(data, size, norm))


def _batch_sub_gaussian(data: DataAnalysis, size: int, norm: str) -> Bound:
    how = f"from the data: Hoeffding's lemma for a mean of {size} rows"
    return derived(how, lambda h: h / sqrt(size), data.row_moment(norm, inf))


def _zeroth_order(found: _Collector, noise: ZerothOrder, gradient: Bound) -> None:
    """The Gaussian smoothing is analysed in l2, which bounds the dual norm of either mirror map."""
    problem = found.problem
    n, everywhere = problem.dimension, problem.analysis.on(WholeSpace())
    found.lack(_ESTIMATOR, SUB_GAUSSIAN, "nu1", "H")
    smoothness = everywhere.smoothness()
    if isinstance(smoothness, Unknown):
        _lipschitz_zeroth_order(found, noise, everywhere)
        return
    if problem.mirror.norm != "l2":
        widened = derived("", lambda G: G * sqrt(n), gradient)
        gradient = least(problem.analysis.gradient_bound("l2"), widened)

    def moment(G: sympy.Expr, L: sympy.Expr, mu: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return G * sqrt(n + 2) + mu * L * sqrt(n * (n + 2) * (n + 4)) / 2 + B

    # A negative bias is refused later, but not one that hides in a positive sum.
    added, mu = (abs(size) if problem.bias != 0 else size for size in (problem.bias, noise.smoothing))
    found.state(BIAS_BOUND, smoothness)
    found.bias = added + mu * smoothness.value * sqrt(n)
    found.bias_origin = smoothness.origin
    how = f"Gaussian smoothing of a function whose gradient is {float(smoothness.value):g}-Lipschitz"
    found.put("nu", derived(how, moment, gradient, smoothness, peak(mu, "smoothing"), peak(added, "bias")))


def _lipschitz_zeroth_order(found: _Collector, noise: ZerothOrder, everywhere: Analysis) -> None:
    problem, n = found.problem, found.problem.dimension
    queries = "the zeroth-order oracle queries points outside the set"
    lipschitz, convexity = everywhere.gradient_bound("l2"), everywhere.convexity()
    if isinstance(lipschitz, Unknown):
        why = Unknown(f"{queries}, and neither the objective nor its gradient is proved Lipschitz everywhere")
        found.lack(why, BIAS_BOUND, SMOOTHED, "nu")
        return
    found.lack(Unknown("without a Lipschitz gradient, smoothing leaves a bias that stays"), BIAS_BOUND)
    if problem.bias != 0:
        found.lack(Unknown("no claim covers a bias added to a non-smooth estimate"), SMOOTHED, "nu")
    elif isinstance(convexity, Unknown) and lipschitz.origin is Origin.PROVED:
        # `convex = true` speaks of the set only. What rests on an estimate is no guarantee anyway.
        found.lack(Unknown(f"{queries}, where the objective is not proved convex"), SMOOTHED, "nu")
    else:
        found.state(SMOOTHED, lipschitz)
        found.bias, found.bias_origin = noise.smoothing * lipschitz.value * sqrt(n), lipschitz.origin
        how = f"Gaussian smoothing of a {float(lipschitz.value):g}-Lipschitz function"
        found.put("nu", derived(how, lambda L: L * sqrt(n * (n + 2)), lipschitz))


def _euclidean_constants(found: _Collector) -> None:
    """The constants of a smooth objective with an unbiased oracle, within the set's plane."""
    problem = found.problem
    domain, noise, analysis = problem.set, problem.noise, problem.analysis
    n = domain.plane_dimension(problem.dimension)
    found.exact("n", n, "from the problem" if n == problem.dimension else "that of the set's plane")
    found.exact("D", domain.diameter(problem.dimension), "from the set")
    found.exact("r", domain.inradius(problem.dimension), "from the set")
    gradient = found.put("u", analysis.gradient_bound("l2"))
    how = "u times the distance from the start to the farthest point"
    excess = problem.gap_bound(analysis.floor(), "a bound on the least value")
    if domain.bounded:
        excess = least(derived(how, lambda u: u * domain.farthest(problem.start), gradient), excess)
    found.put("osc", excess)
    _unbiased(found)
    if isinstance(noise, MiniBatch) and isinstance(analysis, DataAnalysis):
        _batch_assumptions(found, analysis, noise.size)
        return
    _smoothness(found)
    if isinstance(noise, AdditiveNoise):
        _additive_assumptions(found, noise, n)


def _smoothness(found: _Collector) -> None:
    """A typed constant vouches for smoothness, unless the gradient is seen to jump."""
    problem = found.problem
    smoothness = problem.analysis.smoothness()
    found.put("ell", smoothness)
    proved = isinstance(smoothness, Constant) and smoothness.origin is Origin.PROVED
    if proved or not {"ell", "ell_mean"} & found.typed.keys():
        found.state(SMOOTH, smoothness)
    elif problem.samples.sharpest.size == float("inf"):
        found.lack(Unknown(f"the gradient jumps near {place(problem.samples.sharpest.point)}"), SMOOTH)
    else:
        found.state(SMOOTH, Origin.GIVEN)


def _additive_assumptions(found: _Collector, noise: AdditiveNoise, n: int) -> None:
    found.state(ADDITIVE)
    found.state(MIXING)
    found.exact("ell_z", 1, "the noise is added to the gradient")
    found.exact("Psi2", noise.mixing(n), "from the noise's scale and correlation")
    if not noise.independent:
        found.lack(CORRELATED, SUB_GAUSSIAN, "sigma_hat")
        return
    _sub_gaussian(found, "sigma_hat", noise)


def _batch_assumptions(found: _Collector, data: DataAnalysis, size: int) -> None:
    found.state(SMOOTH, data.smoothness())
    found.put("ell", data.row_smoothness())
    found.put("ell_mean", data.smoothness())
    found.state(SUB_GAUSSIAN)
    why = Unknown("a mini-batch's noise depends on the point, and is not simply added to the gradient")
    found.lack(why, ADDITIVE, MIXING, "Psi2", "ell_z")
    found.put("sigma_hat", _batch_sub_gaussian(data, size, "l2"))
