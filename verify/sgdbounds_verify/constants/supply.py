"""The constants and facts that a problem gives to the claims."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from functools import cache

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import facts as f
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import number
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Bound, Unknown, derived, is_proved, least, point_text, proved
from sgdbounds_verify.constants.contradictions import contradicted
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.oracle import Rules, is_shown, oracle_rules
from sgdbounds_verify.constants.reference_point import reference_point

Typed = Mapping[str, Constant]

_ALWAYS: set[str | f.Fact] = {"n", "D", f.L1_NORM, f.L2_NORM, f.EUCLIDEAN, f.UNCONSTRAINED}


def problem_setting(
    problem: AnalysedProblem, algorithm: Algorithm, typed: Typed, also: Iterable[str] = ()
) -> Setting:
    """What the problem gives of the constants and facts that the algorithm's papers use, and `also` of these."""
    _require_suitable(problem, algorithm)
    false = contradicted(problem, typed)
    typed = {
        **typed,
        **{name: Constant(typed[name].value, Origin.CONTRADICTED, false[name]) for name in false},
    }
    cases = (case for claim in algorithm.guarantees for form in claim.forms for case in form.cases)
    used = algorithm.facts.union(*(case.facts for case in cases))
    wanted = {*_ALWAYS, *used, *algorithm.parameters, *also}
    # Claims that need a ball inside the set hold within the set's plane.
    in_plane = "r" in wanted and wanted.isdisjoint({"G", "H", "nu", "nu1"})
    n = problem.set.plane_dimension(problem.dimension) if in_plane else problem.dimension
    gradient = _sharper(problem.analysis.gradient_bound(problem.mirror.norm), typed.get("G"))
    bias, of_oracle = oracle_rules(problem, gradient)
    rules = _of_set(problem, n) | _of_objective(problem, typed) | _of_start(problem, typed, wanted)
    rules |= of_oracle | _of_papers(problem, algorithm, typed, used)

    constants, facts, reasons = dict(typed), dict[f.Fact, Origin](), dict[f.Fact | str, str]()
    for subject, rule in rules.items():
        if subject not in wanted or subject in typed:
            continue
        found = rule() if callable(rule) else rule
        if isinstance(found, Unknown):
            reasons[subject] = found.reason
        elif isinstance(subject, f.Fact) and found:
            facts[subject] = found if isinstance(found, Origin) else found.origin
        elif isinstance(subject, str) and isinstance(found, Constant):
            constants[subject] = found
    return Setting(algorithm, constants, facts, None, bias.value, bias.origin, reasons)


def _require_suitable(problem: AnalysedProblem, algorithm: Algorithm) -> None:
    title, way_out = algorithm.method.title, "use algorithm 'mirror-descent'"
    if algorithm.method.euclidean and problem.mirror.norm != "l2":
        raise InputError(f"{title} has no {problem.mirror.name} map; {way_out}")
    if algorithm.measure.has_radius and not problem.set.has_cones:
        raise InputError(f"{title} is not measured on the {problem.set.describe()}; {way_out}")


def _sharper(own: Bound, typed: Constant | None) -> Bound:
    """The value that other constants follow: a typed one, unless the problem proves a better."""
    return own if typed is None else least(own, typed) if is_proved(own) else typed


def _finite(constant: Constant) -> Bound:
    return Unknown("the set is unbounded") if constant.value is sympy.oo else constant


def _of_set(problem: AnalysedProblem, n: int) -> Rules:
    """What the set and the mirror map decide. `n` is the dimension that the claims work in."""
    domain, mirror, dimension = problem.set, problem.mirror, problem.dimension
    return {
        "n": proved(n, "from the problem" if n == dimension else "that of the set's plane"),
        "D": _finite(proved(domain.diameter(dimension, mirror.norm), f"from the set, in {mirror.norm}")),
        "r": lambda: _finite(proved(domain.inradius(dimension), "from the set")),
        "R_sup": Unknown(f"the {mirror.name} map's divergence is unbounded on the set"),
        **{name: _finite(each) for name, each in mirror.constants(domain, dimension, problem.start).items()},
        f.L1_NORM: is_shown(mirror.norm == "l1", f"the {mirror.name} map uses {mirror.norm}"),
        f.L2_NORM: is_shown(mirror.norm == "l2", f"the {mirror.name} map uses {mirror.norm}"),
        f.EUCLIDEAN: is_shown(mirror.norm == "l2", "the steps are entropic"),
        f.UNCONSTRAINED: is_shown(domain.everything, "the problem has a set"),
    }


def _of_objective(problem: AnalysedProblem, typed: Typed) -> Rules:
    """Bounds on the objective's slope and curvature."""
    analysis = problem.analysis

    def kink() -> Bound:
        if "L" in typed and not is_proved(analysis.upper_model[1]):
            return replace(typed["L"], value=sympy.S.Zero, how="the default beside a typed L", default=True)
        return analysis.upper_model[1]

    def smooth() -> Bound | Origin:
        """A typed constant vouches for smoothness, unless the gradient is seen to jump."""
        if is_proved(analysis.smoothness) or typed.keys().isdisjoint({"ell", "ell_mean"}):
            return analysis.smoothness
        if (sharpest := problem.samples.sharpest).size == float("inf"):
            return Unknown(f"the gradient jumps near {point_text(sharpest.point)}")
        return Origin.GIVEN

    rules: Rules = {
        f.CONVEX: lambda: problem.convexity,
        f.SMOOTH: smooth,
        "G": lambda: analysis.gradient_bound(problem.mirror.norm),
        "u": lambda: analysis.gradient_bound("l2"),
        "ell": lambda: analysis.smoothness,
        "L": lambda: analysis.upper_model[0],
        "kink": kink,
        "mu": lambda: analysis.strong_convexity,
    }
    if isinstance(analysis, DataAnalysis):
        rules |= {f.SMOOTH: rules["ell"], "ell_mean": rules["ell"], "ell": analysis.row_smoothness}
    return rules


def _of_start(problem: AnalysedProblem, typed: Typed, wanted: Set[str | f.Fact]) -> Rules:
    """How far the start is from the optimum, in value and in distance."""
    analysis = problem.analysis

    def osc() -> Bound:
        bound = problem.gap_bound(analysis.floor, "a bound on the least value")
        if problem.set.bounded:
            how = "u times the distance from the start to the farthest point"
            slope = _sharper(analysis.gradient_bound("l2"), typed.get("u"))
            bound = least(derived(how, lambda u: u * problem.set.farthest(problem.start), slope), bound)
        # f* is worth a search only where osc is otherwise unknown, or R_y needs one anyway.
        if ("R_y" in wanted or isinstance(bound, Unknown)) and problem.has_optimum:
            searched = problem.gap_bound(problem.optimum.low, "the least value", problem.optimum.origin)
            return least(searched, bound) if is_proved(searched) or isinstance(bound, Unknown) else bound
        return bound

    def to_minimiser() -> Bound:
        if not (problem.has_optimum and (mu := analysis.strong_convexity).value > 0):
            return Unknown("the set is unbounded")
        how, nearby = "from the computed minimiser, and strong convexity", reference_point(problem, None)
        return derived(how, lambda R, e, mu: (sqrt(R) + sqrt(e / mu)) ** 2, *nearby, mu)

    @cache
    def reference() -> tuple[Bound, Bound]:
        accuracy = float(typed["epsilon"].value) if "epsilon" in typed else None
        reach, excess = reference_point(problem, 0 if "excess" in typed else accuracy)
        if "excess" in typed and isinstance(excess, Constant) and typed["excess"].value < excess.value:
            reach = Unknown("no point is known to be within the typed excess of f*; give R_y too, or neither")
        return reach, excess

    rules: Rules = {"osc": osc} if problem.set.bounded else {"osc": osc, "R_1": to_minimiser}
    # The two speak of one point. So a typed R_y stands alone, and a typed excess must cover the minimiser's.
    if "R_y" not in typed:
        rules |= {"R_y": lambda: reference()[0], "excess": lambda: reference()[1]}
    return rules


def _of_papers(problem: AnalysedProblem, algorithm: Algorithm, typed: Typed, facts: Set[f.Fact]) -> Rules:
    """The constants and facts that a paper works out for itself. They rest on its author's word."""
    rules: Rules = {fact: Origin.GIVEN for fact in facts if fact.from_problem and fact.from_problem(problem)}
    for name, each in algorithm.parameters.items():
        if each.from_problem and name not in typed:
            value, how = each.from_problem(problem), "worked out from the problem by its paper"
            rules[name] = (
                None if value is None else Constant(number(name, value, each.range), Origin.GIVEN, how)
            )
    return rules
