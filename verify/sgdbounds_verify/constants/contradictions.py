"""Typed constants that the problem shows to be false."""

from collections.abc import Iterator, Mapping

import numpy as np
import sympy

from sgdbounds_bounds.claims.setting import Constant
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Unknown, place
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.objectives.data import DataObjective

_ALLOWANCE = 1e-6
"""A typed number may fall this short, relatively: less is rounding, whether ours or the user's."""

_ORACLE = {"nu", "H", "nu1", "sigma", "sigma_hat", "Psi2", "ell_z"}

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
    ceilings = {"sigma_R": (1.0, "the mirror map's strong convexity is")}
    if "r" in values:
        ceilings["r"] = (float(problem.set.inradius(problem.dimension)), "the set's inner radius is")
    for name, (ceiling, what) in ceilings.items():
        if values.get(name, 0) > ceiling * (1 + _ALLOWANCE):
            found[name] = f"{name} = {values[name]:.6g} is too large: {what} {ceiling:.6g}"
    return found


def _floors(problem: AnalysedProblem, typed: Mapping[str, float]) -> Floors:
    """Only the names that were typed are worked for."""
    n, mirror, names = problem.dimension, problem.mirror, typed.keys()
    samples = problem.samples_with_minimiser if names - {"D", "R_sup", "r"} else problem.samples
    if "D" in names:
        yield "D", float(problem.set.diameter(n, mirror.norm)), "the set's diameter"
    if "R_sup" in names:
        true = mirror.constants(problem.set, n, problem.start).get("R_sup")
        yield "R_sup", np.inf if true is None else float(true.value), "the largest divergence on the set"
    if names & {"G", "u", "nu", "H"}:
        unbiased = problem.bias == 0 and not isinstance(problem.noise, ZerothOrder)
        for name in (each for each in ("G", "u", *("nu", "H") * unbiased) if each in names):
            steepest = samples.steepest(mirror.norm, in_plane=name == "u")
            yield name, steepest.size, f"the gradient's norm at {place(steepest.point)}"
    if names & {"ell", "ell_mean"}:
        for name in ("ell", "ell_mean"):
            yield (
                name,
                samples.sharpest.size,
                f"the gradient's rate of change near {place(samples.sharpest.point)}",
            )
    if "osc" in names:
        drop = problem.objective.tangent(problem.start)[0] - np.fmin(
            np.nanmin(samples.values), problem.search.high
        )
        yield "osc", float(drop), "the fall from the start to the least value found"
    if "R_1" in names and not isinstance(problem.convexity, Unknown):
        nearby = problem.mirror.divergence(problem.search.point, problem.start) <= typed["R_1"]
        yield (
            "R_1",
            0.0 if nearby else problem.least_divergence(),
            "the divergence from the start to a minimiser",
        )
    if names & _ORACLE:
        yield from _oracle_floors(problem)


def _oracle_floors(problem: AnalysedProblem) -> Floors:
    noise, objective = problem.noise, problem.objective
    if isinstance(noise, AdditiveNoise):
        yield from _additive_floors(problem, noise)
    elif isinstance(noise, MiniBatch) and isinstance(objective, DataObjective):
        yield from _batch_floors(problem, objective, noise, problem.start, "the start")
        yield from _batch_floors(problem, objective, noise, problem.search.point, "the minimiser")
    elif problem.samples_with_minimiser.steepest("l2").size > 0:
        yield "H", np.inf, "the zeroth-order estimate"


def _batch_floors(
    problem: AnalysedProblem, data: DataObjective, noise: MiniBatch, point: np.ndarray, where: str
) -> Floors:
    slopes, mean = data.loss.slopes(data.rows @ point, data.responses), data.tangent(point)[1]
    squares = slopes**2 * np.einsum("ij,ij->i", data.rows, data.rows)
    variance = max(squares.mean() - mean @ mean, 0) / noise.size
    if problem.set.plane_dimension(problem.dimension) == problem.dimension:
        yield "sigma", np.sqrt(variance), f"the noise's root mean square at {where}"
        for name in ("nu1", "sigma_hat"):
            yield name, np.sqrt(variance / problem.dimension), f"a coordinate's deviation at {where}"
    if problem.bias == 0 and problem.mirror.norm == "l2":
        yield "nu", np.sqrt(mean @ mean + variance), f"the oracle's root mean square at {where}"
        yield "H", np.sqrt(squares.max()), f"one row's gradient at {where}"


def _additive_floors(problem: AnalysedProblem, noise: AdditiveNoise) -> Floors:
    n, norm, scale = problem.dimension, problem.mirror.norm, float(noise.scale)
    spread = scale * np.sqrt(problem.set.plane_dimension(n))
    yield "sigma", spread, "the noise's root mean square"
    yield "Psi2", spread, "the noise's root mean square"
    yield "ell_z", float(scale > 0), "the gradient's Lipschitz constant in added noise"
    for name in ("nu1", "sigma_hat"):
        yield name, scale, "the noise's standard deviation"
    # A bias may cancel the gradient. Outside l2, only the one coordinate that leads is counted.
    mean = problem.samples_with_minimiser.steepest(norm).size if problem.bias == 0 else 0.0
    moment = np.hypot(mean, scale * np.sqrt(n if norm == "l2" else 1))
    yield "nu", float(moment), "the oracle's root mean square at one point"
    sup = noise.sup(n, norm) if scale else sympy.S.Zero
    yield "H", np.inf if sup is None else float(max(moment, sup)), "the oracle's largest answer"
