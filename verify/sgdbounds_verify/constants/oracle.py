"""The constants and facts of the gradient oracle: its bias, and its noise given the past."""

from collections.abc import Callable
from itertools import pairwise
from math import inf

import sympy
from flint import arb
from sympy import sqrt

from sgdbounds_bounds.arithmetic.decimals import round_up
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.interval import INTERVALS, span
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.claims import facts as f
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import (
    DIGITS,
    Bound,
    Unknown,
    derived,
    is_proved,
    least,
    measured,
    proved,
)
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.sets import WholeSpace

Rules = dict[str | f.Fact, Bound | Origin | Callable[[], Bound | Origin] | None]
"""What a problem says of each constant, by its name, and of each fact. What is slow to find is a function."""

_MOMENTS = ("sigma", "sigma_max", "sigma4", "sigma_star", "L_noise")
_N_OVER_K = sympy.Symbol("N_over_k", positive=True)
_CUTS = sorted({*range(1, 128), *(int(1.1**i) for i in range(150)), *(2**2**i for i in range(5, 16))})
"""The steps at which ranges of k begin. The last, about 1e9864, is past every count that can be asked."""


def is_shown(condition: bool, otherwise: str) -> Origin | Unknown:
    return Origin.PROVED if condition else Unknown(otherwise)


def _lacking(reason: str, *subjects: str | f.Fact) -> Rules:
    return dict.fromkeys(subjects, Unknown(reason))


def oracle_rules(problem: AnalysedProblem, gradient: Bound) -> tuple[Constant, Rules]:
    """A bound on the bias, as a formula in k, and the rest. `gradient` is G, in the mirror map's dual norm."""
    noise, bias = problem.noise, proved(problem.bias)
    rules: Rules = dict.fromkeys((f.INDEPENDENT, f.BIAS_BOUND, f.SUB_GAUSSIAN), Origin.PROVED)
    if isinstance(noise, AdditiveNoise):
        rules |= _of_added_noise(problem, noise, gradient)
    elif isinstance(noise, MiniBatch) and isinstance(problem.analysis, DataAnalysis):
        rules |= _of_batches(problem, problem.analysis, noise.size, gradient)
    elif isinstance(noise, ZerothOrder):
        bias, estimated = _of_smoothing(problem, noise, gradient)
        rules |= estimated | _lacking("the zeroth-order estimate is biased", f.UNBIASED, *_MOMENTS)
        why = "the zeroth-order estimate is neither bounded nor sub-Gaussian"
        rules |= _lacking(why, f.SUB_GAUSSIAN, "nu1", "H")
    return bias, {f.UNBIASED: is_shown(problem.bias == 0, "the problem adds a bias")} | rules


def peak_of(size: sympy.Expr, what: str) -> Bound:
    """The largest value of a bias or a smoothing over all steps of all runs."""
    if not size.free_symbols:
        return proved(size)
    size = size.xreplace({N: k * _N_OVER_K})

    def top(first: int, last: int) -> arb:
        image = compute(size, {k: span(first, last), _N_OVER_K: span(1, None)}, INTERVALS)
        return image.high if image.defined else arb.pos_inf()

    with precision():
        opening, end = size.xreplace({k: 1}), _CUTS[-1]
        if opening.is_Rational and top(2, end) < enclose(opening):
            return proved(opening)
        highest = max(top(first, following - 1) for first, following in pairwise(_CUTS))
        if not highest < 1e100 or top(end, end) > 2 * abs(top(2**64, 2**64)):
            return Unknown(f"the {what} is not proved to stay bounded, as a second moment needs")
        return proved(sympy.Rational(round_up(highest, DIGITS)))


def _of_added_noise(problem: AnalysedProblem, noise: AdditiveNoise, gradient: Bound) -> Rules:
    n, norm, bias = problem.dimension, problem.mirror.norm, peak_of(problem.bias, "bias")
    # A Euclidean step ignores the noise across the set's plane.
    counted = problem.set.plane_dimension(n) if norm == "l2" else n
    rules: Rules = {
        f.ADDITIVE: Origin.PROVED,
        f.MIXING: Origin.PROVED,
        "ell_z": proved(1, "the noise is added to the gradient"),
        "Psi2": proved(noise.mixing(counted), "from the noise's scale and correlation"),
    }
    if not noise.independent:
        lost = (f.INDEPENDENT, f.BIAS_BOUND, f.SMOOTHED, f.SUB_GAUSSIAN, "nu", "nu1", "H", "sigma_hat")
        return rules | _lacking(
            "the noise is correlated, so its mean given the past is not 0", *lost, *_MOMENTS
        )

    def known(value: sympy.Expr | None, otherwise: str, how: str = "") -> Bound:
        return Unknown(otherwise) if value is None else proved(value, how)

    moment, largest = noise.second_moment(n, norm), known(noise.sup(n, norm), "this noise is unbounded")
    if norm == "l2":
        how = "the root of (G + largest bias)^2 plus the noise's variance"
        rules["nu"] = derived(how, lambda G, B: sqrt((G + B) ** 2 + moment), gradient, bias)
    else:  # Outside l2 the cross term does not vanish.
        how = "G plus the largest bias plus the root of the noise's second moment"
        rules["nu"] = derived(how, lambda G, B: G + B + sqrt(moment), gradient, bias)
    scale = known(noise.sub_gaussian(), "this noise has tails heavier than a Gaussian's", "the noise's scale")
    deviation = proved(sqrt(noise.second_moment(counted, norm)), "the root of the noise's total variance")
    fourth = known(noise.fourth_moment(n), "this noise has no fourth moment")
    return rules | {
        "H": derived("G plus the largest bias plus the largest noise", sympy.Add, largest, gradient, bias),
        f.SUB_GAUSSIAN: scale,
        "nu1": scale,
        "sigma_hat": scale,
        "sigma": deviation,
        "sigma_star": deviation,
        "sigma_max": derived("a coordinate's standard deviation", sqrt, proved(noise.variance)),
        "sigma4": derived("from the noise's fourth moment", lambda power: sqrt(sqrt(power)), fourth),
        "L_noise": proved(0, "the noise does not depend on the point"),
    }


def _of_batches(problem: AnalysedProblem, data: DataAnalysis, size: int, gradient: Bound) -> Rules:
    """The moments are bounded in the Euclidean norm, which bounds the entropy map's dual norm too."""
    norm, share, bias = problem.mirror.norm, sympy.Rational(1, size), peak_of(problem.bias, "bias")
    if data.ridge:  # The penalty's gradient moves the mean and adds no noise, as a bias does.
        gradient, bias = data.loss_gradient(norm), derived("", sympy.Add, bias, data.penalty_gradient(norm))

    def second_moment(mean: sympy.Expr, square: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        unbiased = (1 - share) * mean**2 + share * square
        return sqrt(unbiased + 2 * mean * B + B**2) if norm == "l2" else sqrt(unbiased) + B

    def of_mean(what: str, square: Bound) -> Bound:
        return derived(f"from the data: {what}, over {size}", lambda each: sqrt(each / size), square)

    def hoeffding(norm: str) -> Bound:
        how = f"from the data: Hoeffding's lemma for a mean of {size} rows"
        return derived(how, lambda h: h / sqrt(size), data.row_moment(norm, inf))

    def growth() -> Bound:
        how = f"from the data: how fast a row's gradient grows, over {size}"
        return derived(how, lambda L: L / size, data.noise_growth)

    def at_optimum() -> Bound:
        if isinstance(rate := growth(), Unknown):
            return rate
        how = "from the data: the noise at the computed minimiser, and as much as it can differ at a true one"
        best = problem.search
        sources = (
            data.noise_at(best.point),
            rate,
            measured((best.high - best.low) * (1 + 1e-9), "", best.origin),
        )
        return derived(how, lambda square, L, excess: sqrt(square / size) + sqrt(2 * L * excess), *sources)

    typical = gradient if norm == "l2" else data.row_moment(norm, 1)
    of_nu = f"from the data: the second moment of a mean of {size} rows' gradients, with the bias"
    of_H = "from the data: the largest of the rows' gradient bounds, plus the largest bias"
    why = "a mini-batch's noise depends on the point, and is not simply added to the gradient"
    return _lacking(why, f.ADDITIVE, f.MIXING, "Psi2", "ell_z") | {
        "nu": derived(of_nu, second_moment, typical, data.row_moment(norm, 2), bias),
        "H": derived(of_H, sympy.Add, data.row_moment(norm, inf), bias),
        "nu1": hoeffding(norm),
        "sigma_hat": lambda: hoeffding("l2"),
        "sigma": of_mean("the rows' mean squared gradient bound", data.row_moment("l2", 2)),
        "sigma_max": lambda: of_mean(
            "the largest eigenvalue of the mean of c_i^2 a_i a_i'", data.noise_along
        ),
        "sigma4": lambda: data.noise_fourth_root(size),
        "sigma_star": at_optimum,
        "L_noise": growth,
    }


def _of_smoothing(problem: AnalysedProblem, noise: ZerothOrder, gradient: Bound) -> tuple[Constant, Rules]:
    """The Gaussian smoothing is analysed in l2, which bounds the dual norm of either mirror map."""
    n, everywhere = problem.dimension, problem.analysis.on(WholeSpace())
    if isinstance(smoothness := everywhere.smoothness, Unknown):
        return _of_lipschitz_smoothing(problem, noise, everywhere.gradient_bound("l2"), everywhere.convexity)
    if problem.mirror.norm != "l2":
        gradient = least(problem.analysis.gradient_bound("l2"), derived("", lambda G: G * sqrt(n), gradient))

    def moment(G: sympy.Expr, L: sympy.Expr, mu: sympy.Expr, B: sympy.Expr) -> sympy.Expr:
        return G * sqrt(n + 2) + mu * L * sqrt(n * (n + 2) * (n + 4)) / 2 + B

    # A negative bias is refused later, but not one that hides in a positive sum.
    added, mu = (abs(size) if problem.bias != 0 else size for size in (problem.bias, noise.smoothing))
    how = f"Gaussian smoothing of a function whose gradient is {float(smoothness.value):g}-Lipschitz"
    nu = derived(how, moment, gradient, smoothness, peak_of(mu, "smoothing"), peak_of(added, "bias"))
    bias = Constant(added + mu * smoothness.value * sqrt(n), smoothness.origin)
    return bias, {f.BIAS_BOUND: smoothness, "nu": nu}


def _of_lipschitz_smoothing(
    problem: AnalysedProblem, noise: ZerothOrder, lipschitz: Bound, convexity: Origin | Unknown
) -> tuple[Constant, Rules]:
    """`lipschitz` and `convexity` are the objective's on all of space."""
    n, bias = problem.dimension, proved(problem.bias)
    queries = "the zeroth-order oracle queries points outside the set"
    if isinstance(lipschitz, Unknown):
        why = f"{queries}, and neither the objective nor its gradient is proved Lipschitz everywhere"
        return bias, _lacking(why, f.BIAS_BOUND, f.SMOOTHED, "nu")
    rules = _lacking("without a Lipschitz gradient, smoothing leaves a bias that stays", f.BIAS_BOUND)
    if problem.bias != 0:
        return bias, rules | _lacking(
            "no claim covers a bias added to a non-smooth estimate", f.SMOOTHED, "nu"
        )
    # `convex = true` speaks of the set only. What rests on an estimate is no guarantee anyway.
    if isinstance(convexity, Unknown) and is_proved(lipschitz):
        return bias, rules | _lacking(
            f"{queries}, where the objective is not proved convex", f.SMOOTHED, "nu"
        )
    how = f"Gaussian smoothing of a {float(lipschitz.value):g}-Lipschitz function"
    rules |= {f.SMOOTHED: lipschitz, "nu": derived(how, lambda L: L * sqrt(n * (n + 2)), lipschitz)}
    return Constant(noise.smoothing * lipschitz.value * sqrt(n), lipschitz.origin), rules
