"""Typed constants that the problem shows to be false."""

from collections.abc import Generator, Iterator, Mapping

import numpy as np

from sgdbounds_bounds.claims.setting import Constant
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Unknown, point_text
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.reference_point import least_divergence
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.sets import Simplex

_ALLOWANCE = 1e-6
"""A typed number may fall this short, relatively: less is rounding, whether ours or the user's."""

_ORACLE = {"nu", "H", "nu1", "sigma", "sigma_hat", "Psi2", "ell_z", "sigma_max", "sigma4", "sigma_star"}
_ORACLE |= {"L_noise"}

Floors = Iterator[tuple[str, float, str]]
"""A constant's name, a number that its true value reaches, and what that number is."""


def contradicted(problem: AnalysedProblem, typed: Mapping[str, Constant]) -> dict[str, str]:
    """A line for each constant that is false, by its name."""
    values = {name: float(constant.value) for name, constant in typed.items()}
    found: dict[str, str] = {}
    for name, floor, what in _floors(problem, values):
        if name in values and values[name] < floor * (1 - _ALLOWANCE):
            size = "unbounded" if floor == np.inf else f"at least {floor:.6g}"
            found.setdefault(name, f"{name} = {values[name]:.6g} is too small: {what} is {size}")
    for name, ceiling, what in _ceilings(problem, values):
        if values.get(name, 0) > ceiling * (1 + _ALLOWANCE):
            found.setdefault(name, f"{name} = {values[name]:.6g} is too large: {what} {ceiling:.6g}")
    return found


def _ceilings(problem: AnalysedProblem, typed: Mapping[str, float]) -> Floors:
    yield "sigma_R", 1.0, "the mirror map's strong convexity is"
    if "r" in typed:
        yield "r", float(problem.set.inradius(problem.dimension)), "the set's inner radius is"
    if "mu" in typed:
        rises, errors, moves = problem.samples_with_minimiser.above_tangents
        bends = 2 * (rises + errors) / problem.mirror.primal_norm(moves) ** 2
        yield "mu", max(bends.min(initial=np.inf), 0), "the curvature between two points is"
        if isinstance(problem.analysis, DataAnalysis) and not isinstance(problem.set, Simplex):
            yield "mu", problem.analysis.most_strong_convexity(), "the curvature in one direction is at most"


def _floors(problem: AnalysedProblem, typed: Mapping[str, float]) -> Floors:
    """Only the names that were typed are worked for."""
    n, mirror, names = problem.dimension, problem.mirror, typed.keys()
    if "D" in names:
        yield "D", float(problem.set.diameter(n, mirror.norm)), "the set's diameter"
    if "R_sup" in names:
        true = mirror.constants(problem.set, n, problem.start).get("R_sup")
        yield "R_sup", np.inf if true is None else float(true.value), "the largest divergence on the set"
    unbiased = problem.bias == 0 and not isinstance(problem.noise, ZerothOrder)
    for name in (each for each in ("G", "u", *("nu", "H") * unbiased) if each in names):
        steepest = problem.samples_with_minimiser.steepest(mirror.norm, in_plane=name == "u")
        yield name, steepest.size, f"the gradient's norm at {point_text(steepest.point)}"
    for name in names & {"ell", "ell_mean"}:
        sharpest = problem.samples_with_minimiser.sharpest
        yield name, sharpest.size, f"the gradient's rate of change near {point_text(sharpest.point)}"
    if names & {"L", "kink"}:
        yield from _model_floors(problem, typed)
    if "osc" in names:
        values = problem.samples_with_minimiser.values
        yield "osc", float(values[0] - np.nanmin(values)), "the fall from the start to the least value found"
    for name in names & {"R_1", "R_y"} if not isinstance(problem.convexity, Unknown) else ():
        excess = typed.get("excess", 0.0) * (name == "R_y")
        if mirror.divergence(problem.search.point, problem.start) > typed[name]:
            where = "a point within the excess of f*" if excess else "a minimiser"
            yield name, least_divergence(problem, excess), f"the divergence from the start to {where}"
    if names & _ORACLE:
        yield from _oracle_floors(problem, typed)


def _model_floors(problem: AnalysedProblem, typed: Mapping[str, float]) -> Floors:
    """L and kink are tested together: each with the other as typed, or else as proved, or else 0."""
    samples = problem.samples_with_minimiser
    rises, errors, moves = samples.above_tangents
    rises, distances = rises - errors, problem.mirror.primal_norm(moves)
    curved, kinked = problem.analysis.upper_model
    L = typed.get("L", float(curved.value) if isinstance(curved, Constant) else 0)
    proved = float(kinked.value) if isinstance(kinked, Constant) and kinked.origin.trusted else 0
    kink = typed.get("kink", proved)
    bends = 2 * (rises - kink * distances) / distances**2
    yield "L", np.max(bends, initial=0), "the curvature between two points"
    yield "kink", np.max(rises / distances - L * distances / 2, initial=0), "the jump that the given L leaves"
    if kink == 0 and not isinstance(problem.convexity, Unknown) and problem.mirror.norm == "l2":
        jumps = isinstance(problem.objective, DataObjective) and problem.objective.loss.jump
        rate = np.inf if jumps else samples.sharpest.size
        where = point_text(samples.sharpest.point)
        yield "L", rate, f"with no kink allowed, the gradient's rate of change near {where}"
        if rate > L * (1 + _ALLOWANCE):
            yield "kink", np.finfo(float).tiny, f"the jump in the gradient near {where}"


def _oracle_floors(problem: AnalysedProblem, typed: Mapping[str, float]) -> Floors:
    noise, objective = problem.noise, problem.objective
    if isinstance(noise, AdditiveNoise):
        yield from _additive_floors(problem, noise)
    elif isinstance(noise, MiniBatch) and isinstance(objective, DataObjective):
        first = yield from _batch_floors(problem, objective, noise, problem.start, "the start")
        last = yield from _batch_floors(problem, objective, noise, problem.search.point, "the minimiser")
        yield "sigma_star", last, "the noise's root mean square at the minimiser"
        if (growth := first - typed.get("sigma_star", last)) > 0 and problem.starting_gap > 0:
            yield "L_noise", growth**2 / (2 * problem.starting_gap), "what the noise at the start needs"
    elif problem.samples_with_minimiser.steepest("l2").size > 0:
        yield "H", np.inf, "the zeroth-order estimate"


def _batch_floors(
    problem: AnalysedProblem, data: DataObjective, noise: MiniBatch, point: np.ndarray, where: str
) -> Generator[tuple[str, float, str], None, float]:
    """Floors from the mini-batches at one point. It returns the noise's root mean square there."""
    slopes, mean = data.loss.slopes(data.rows @ point, data.responses), data.tangent(point)[1]
    squares, pull = slopes**2 * np.einsum("ij,ij->i", data.rows, data.rows), data.ridge * point
    variance = max(squares.mean() - (mean - pull) @ (mean - pull), 0) / noise.size
    if problem.bias == 0 and problem.mirror.norm == "l2":
        yield "nu", np.sqrt(mean @ mean + variance), f"the oracle's root mean square at {where}"
        largest = np.max(squares + 2 * slopes * (data.rows @ pull) + pull @ pull)
        yield "H", np.sqrt(largest), f"one row's gradient at {where}"
    if isinstance(problem.set, Simplex):  # The noise across its plane does not count.
        return 0.0
    for name in ("sigma", "sigma4"):
        yield name, np.sqrt(variance), f"the noise's root mean square at {where}"
    for name in ("nu1", "sigma_hat", "sigma_max"):
        yield name, np.sqrt(variance / problem.dimension), f"a coordinate's deviation at {where}"
    return float(np.sqrt(variance))


def _additive_floors(problem: AnalysedProblem, noise: AdditiveNoise) -> Floors:
    n, norm, scale = problem.dimension, problem.mirror.norm, float(noise.scale)
    counted = problem.set.plane_dimension(n) if norm == "l2" else 1
    for name in ("sigma", "sigma_star", "Psi2"):
        yield name, scale * np.sqrt(counted), "the noise's root mean square"
    fourth = noise.fourth_moment(counted)
    yield "sigma4", np.inf if fourth is None else float(fourth**0.25), "the root of the noise's fourth moment"
    yield "ell_z", float(scale > 0), "the gradient's Lipschitz constant in added noise"
    for name in ("nu1", "sigma_hat", "sigma_max"):
        yield name, scale, "the noise's standard deviation"
    # A bias may cancel the gradient. Outside l2, only the one coordinate that leads is counted.
    mean = problem.samples_with_minimiser.steepest(norm).size if problem.bias == 0 else 0.0
    root = np.sqrt(n if norm == "l2" else 1)
    moment = np.hypot(mean, scale * root)
    yield "nu", float(moment), "the oracle's root mean square at one point"
    # Whatever gradient is added, some answer lies half the noise's range from 0.
    low, high = noise.ends() or ((-np.inf, np.inf) if scale else (0, 0))
    yield "H", float(max(moment, float(high - low) / 2 * root)), "the oracle's largest answer"
