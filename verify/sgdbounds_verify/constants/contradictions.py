"""Typed constants that the problem shows to be false."""

from collections.abc import Iterator, Mapping

import numpy as np
import sympy

from sgdbounds_bounds.claims.setting import Constant
from sgdbounds_bounds.claims.symbols import Algorithm
from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import Unknown, place
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, ZerothOrder
from sgdbounds_verify.problems.objectives.data import DataObjective

_ALLOWANCE = 1e-6
"""A typed number may fall this short, relatively: less is rounding, whether ours or the user's."""

_ORACLE = {"nu", "H", "nu1", "sigma", "sigma_hat", "Psi2", "ell_z"}

Floors = Iterator[tuple[str, float, str]]
"""A constant's name, a number that its true value reaches, and what that number is."""


def contradicted(
    problem: AnalysedProblem, algorithm: Algorithm, typed: Mapping[str, Constant]
) -> dict[str, str]:
    """A line for each constant that is false, by its name."""
    values = {name: float(constant.value) for name, constant in typed.items()}
    found: dict[str, str] = {}
    for name, floor, what in _floors(problem, algorithm, set(values)):
        if name in values and values[name] < floor * (1 - _ALLOWANCE):
            size = "unbounded" if floor == np.inf else f"{floor:.6g}"
            found.setdefault(name, f"{name} = {values[name]:.6g} is too small: {what} is {size}")
    ceilings = {"sigma_R": (1.0, "the mirror map's strong convexity is")}
    if "r" in values:
        ceilings["r"] = (float(problem.set.inradius(problem.dimension)), "the set's inner radius is")
    for name, (ceiling, what) in ceilings.items():
        if values.get(name, 0) > ceiling * (1 + _ALLOWANCE):
            found[name] = f"{name} = {values[name]:.6g} is too large: {what} {ceiling:.6g}"
    return found


def _floors(problem: AnalysedProblem, algorithm: Algorithm, names: set[str]) -> Floors:
    """Only the names that were typed are worked for."""
    n, mirror, samples = problem.dimension, problem.mirror, problem.samples
    if "D" in names:
        yield "D", float(problem.set.diameter(n, mirror.norm)), "the set's diameter"
    if "R_sup" in names:
        true = mirror.constants(problem.set, n, problem.start).get("R_sup")
        yield "R_sup", np.inf if true is None else float(true.value), "the largest divergence on the set"
    if names & {"G", "u", "nu", "H"}:
        steepest = samples.steepest(mirror.norm, in_plane=algorithm is Algorithm.PROJECTED_SGD)
        unbiased = problem.bias == 0 and not isinstance(problem.noise, ZerothOrder)
        for name in ("G", "u", *("nu", "H") * unbiased):
            yield name, steepest.size, f"the gradient's norm at {place(steepest.point)}"
    if names & {"ell", "ell_mean"}:
        for name in ("ell", "ell_mean"):
            yield (
                name,
                samples.sharpest.size,
                f"the gradient's rate of change near {place(samples.sharpest.point)}",
            )
    if "osc" in names:
        drop = problem.objective.value(problem.start[:, None])[0] - np.nanmin(samples.values)
        yield "osc", float(drop), "the fall from the start to a sampled point"
    if "R_1" in names and not isinstance(problem.convexity, Unknown):
        yield from _start_floor(problem)
    if names & _ORACLE:
        yield from _oracle_floors(problem)


def _start_floor(problem: AnalysedProblem) -> Floors:
    """Every minimiser lies as far from the start as the tangent there needs to fall to f*."""
    value, gradient = problem.objective.tangent(problem.start)
    slope = float(problem.mirror.dual_norm(gradient))
    if 0 < slope < np.inf and value > problem.optimum.high:
        distance = (value - problem.optimum.high) / slope
        yield "R_1", distance * distance / 2, "the least divergence from the start to a minimiser"


def _oracle_floors(problem: AnalysedProblem) -> Floors:
    noise, objective, norm = problem.noise, problem.objective, problem.mirror.norm
    if isinstance(noise, AdditiveNoise):
        yield from _additive_floors(problem, noise)
    elif isinstance(noise, MiniBatch) and isinstance(objective, DataObjective):
        slopes = objective.loss.slopes(objective.rows @ problem.start, objective.responses)
        mean = objective.tangent(problem.start)[1]
        squares = slopes**2 * np.einsum("ij,ij->i", objective.rows, objective.rows)
        variance = max(squares.mean() - mean @ mean, 0) / noise.size
        if problem.set.plane_dimension(problem.dimension) == problem.dimension:
            yield "sigma", np.sqrt(variance), "the noise's root mean square at the start"
            for name in ("nu1", "sigma_hat"):
                yield name, np.sqrt(variance / problem.dimension), "a coordinate's deviation at the start"
        if problem.bias == 0 and norm == "l2":
            yield "nu", np.sqrt(mean @ mean + variance), "the oracle's root mean square at the start"
            yield "H", np.sqrt(squares.max()), "one row's gradient at the start"
    elif problem.samples.steepest("l2").size > 0:
        yield "H", np.inf, "the zeroth-order estimate"


def _additive_floors(problem: AnalysedProblem, noise: AdditiveNoise) -> Floors:
    n, norm, scale = problem.dimension, problem.mirror.norm, float(noise.scale)
    spread = scale * np.sqrt(problem.set.plane_dimension(n))
    yield "sigma", spread, "the noise's root mean square"
    yield "Psi2", spread, "the noise's root mean square"
    yield "ell_z", float(scale > 0), "the gradient's Lipschitz constant in added noise"
    for name in ("nu1", "sigma_hat"):
        yield name, scale, "the noise's standard deviation"
    # A bias may cancel the gradient. Outside l2, only the one coordinate that leads is counted.
    mean = problem.samples.steepest(norm).size if problem.bias == 0 else 0.0
    moment = np.hypot(mean, scale * np.sqrt(n if norm == "l2" else 1))
    yield "nu", float(moment), "the oracle's root mean square at one point"
    sup = noise.sup(n, norm) if scale else sympy.S.Zero
    yield "H", np.inf if sup is None else float(max(moment, sup)), "the oracle's largest answer"
