"""Moments of an unbiased oracle's noise, given the past."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Bound, Unknown, derived, measured
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch

MOMENTS = ("sigma", "sigma_max", "sigma4", "sigma_star", "L_noise")
CORRELATED = Unknown("the noise is correlated, so its mean given the past is not 0")


def noise_moment(problem: AnalysedProblem, name: str) -> Bound:
    """One of `MOMENTS`. A bound in the Euclidean norm holds in the entropy map's dual norm too."""
    noise = problem.noise
    if not noise.independent:
        return CORRELATED
    if isinstance(noise, AdditiveNoise):
        return _of_added_noise(problem, noise, name)
    if isinstance(noise, MiniBatch) and isinstance(problem.analysis, DataAnalysis):
        return _of_batch(problem, problem.analysis, noise.size, name)
    return Unknown("the zeroth-order estimate is biased")


def _of_added_noise(problem: AnalysedProblem, noise: AdditiveNoise, name: str) -> Bound:
    n, norm = problem.dimension, problem.mirror.norm
    if name == "L_noise":
        return Constant(sympy.S.Zero, Origin.PROVED, "the noise does not depend on the point")
    if name == "sigma_max":
        return derived("a coordinate's standard deviation", lambda: sqrt(noise.variance))
    if name == "sigma4":
        fourth = noise.fourth_moment(n)
        if fourth is None:
            return Unknown("this noise has no fourth moment")
        return derived("from the noise's fourth moment", lambda: sqrt(sqrt(fourth)))
    # A Euclidean step ignores the noise across the set's plane.
    moment = noise.second_moment(problem.set.plane_dimension(n) if norm == "l2" else n, norm)
    return Constant(sqrt(moment), Origin.PROVED, "the root of the noise's total variance")


def _of_batch(problem: AnalysedProblem, data: DataAnalysis, size: int, name: str) -> Bound:
    if name == "sigma":
        how = f"from the data: the rows' mean squared gradient bound, over {size}"
        return derived(how, lambda square: sqrt(square / size), data.row_moment("l2", 2))
    if name == "sigma_max":
        how = f"from the data: the largest eigenvalue of the mean of c_i^2 a_i a_i', over {size}"
        return derived(how, lambda square: sqrt(square / size), data.noise_along)
    if name == "sigma4":
        return data.noise_fourth_root(size)
    growth = derived(
        f"from the data: how fast a row's gradient grows, over {size}", lambda L: L / size, data.noise_growth
    )
    if name == "L_noise" or isinstance(growth, Unknown):
        return growth
    best = problem.search
    return derived(
        "from the data: the noise at the computed minimiser, and as much as it can differ at a true one",
        lambda square, L, excess: sqrt(square / size) + sqrt(2 * L * excess),
        data.noise_at(best.point),
        growth,
        measured((best.high - best.low) * (1 + 1e-9), ""),
    )
