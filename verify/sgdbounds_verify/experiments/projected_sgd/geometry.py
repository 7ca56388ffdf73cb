"""The lemmas on cones, at points inside each set and on its faces, and the facts about windows and mixing.

Each cone is given by its generators and projected on by non-negative least squares. So the two cones are
independent of each other, and of the closed forms that the engine measures with.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls

from sgdbounds_bounds.formulas.expressions import WindowCount
from sgdbounds_bounds.papers.projected_sgd.theorems import UNIT_TIME
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_bounds.schedules.windows import break_points
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.processes import inner, size
from sgdbounds_verify.experiments.scenario import on_each
from sgdbounds_verify.judging.checks import PathCheck, TrendCheck
from sgdbounds_verify.judging.evidence import ROUNDING
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.problems.sets import Ball, Box, ConvexSet, Simplex

_DIMENSION, _RADIUS, _STEP, _ON_FACE = 4, 0.1, 0.25, 1e-12
_SETS = (Box(-1, 1), Ball(1), Simplex())
_AXES = np.eye(_DIMENSION)


def _cones(domain: ConvexSet, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Columns that generate the tangent cone and the normal cone at x, and its distance from the boundary."""
    if isinstance(domain, Ball):
        depth, sideways = 1 - float(np.linalg.norm(x)), null_space(x[None])
        if depth > _ON_FACE:
            return np.hstack([_AXES, -_AXES]), 0 * _AXES, depth
        return np.column_stack([sideways, -sideways, -x]), x[:, None], 0.0
    if isinstance(domain, Simplex):
        normals = np.column_stack([-_AXES[:, x < _ON_FACE], np.ones(_DIMENSION), -np.ones(_DIMENSION)])
        return _AXES - x[:, None], normals, x.min() * np.sqrt(_DIMENSION / (_DIMENSION - 1))
    corners = np.array(list(product((-1, 1), repeat=_DIMENSION))).T
    return corners - x[:, None], _AXES * np.where(np.abs(x) == 1, x, 0), 1 - np.abs(x).max()


def _on_cone(generators: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return generators @ nnls(generators, vector)[0]


def _points(context: AuditContext, domain: ConvexSet) -> dict[str, np.ndarray]:
    trials = context.trials(100, domain.kind)
    random, count = np.random.default_rng(trials.seed), trials.count
    spread, g, others = random.normal(size=(3, _DIMENSION, count))
    x = domain.project(domain.centre_point(_DIMENSION)[:, None] + spread * np.geomspace(0.01, 3, count))
    g = domain.in_plane(g)
    tangents, normals, depths = zip(*(_cones(domain, point) for point in x.T), strict=True)
    tangent, normal, other = (
        np.column_stack(list(map(_on_cone, cones, vectors.T)))
        for cones, vectors in ((tangents, g), (normals, g), (tangents, others))
    )
    nearest, counts = domain.project(g), np.array([[100], [10_000]])
    quotients = counts[:, None] * (np.stack([domain.project(x + g / N) for N in counts]) - x)
    return {
        "N": counts,
        "quotient_error": np.maximum(size(quotients - tangent) - ROUNDING, 0),
        "residual_support": domain.support((g - nearest).T),
        "residual_along": inner(g - nearest, nearest),
        "return_error": size(domain.project(x + normal) - x),
        "tangent_along": inner(g, tangent),
        "tangent_size": size(tangent),
        "other_along": inner(g - tangent, other),
        "own_along": inner(g - tangent, tangent),
        "split_error": size(g - tangent - normal),
        "depth": np.array(depths),
        "gradient_size": size(g),
        "goldstein_at": stationarity.goldstein(domain, x, -g, _RADIUS),
        "normal_cone_at": stationarity.normal_cone(domain, x, -g),
        "tangent_cone_at": size(tangent) ** 2,
        "gradient_mapping_at": stationarity.gradient_mapping(domain, x, -g, _STEP),
    }


def _at_points(context: AuditContext, domain: ConvexSet) -> PathCheck:
    return PathCheck({**context.shared(_points, domain), "radius": _RADIUS}, scale=1.0)


def _short_steps(context: AuditContext, domain: ConvexSet) -> TrendCheck:
    return TrendCheck(context.shared(_points, domain))


def _quadratic(context: AuditContext) -> PathCheck:
    """A quadratic on a set too large to matter."""
    x, curvature, lambda_ = np.linspace(-1, 1, 9)[None], 1.5, 0.25
    nearest = stationarity.prox(Box(-10, 10), x, lambda y: curvature * y + 1, lambda_)
    values = {"envelope_slope": (x - nearest) / lambda_, "slope": curvature * x + 1}
    return PathCheck(values | {"curvature": curvature, "lambda": lambda_}, scale=1.0)


def _partition(context: AuditContext, step: str, count: int) -> PathCheck:
    schedule = Schedule(parse_step(step))
    steps, ends = schedule.floats(1, count, count)[0], break_points(schedule, count)
    times = np.add.reduceat(steps, ends[:-1])
    totals = {"longest": steps.max(), "A": steps.sum(), WindowCount(UNIT_TIME): len(times)}
    return PathCheck({"window_time": times, "full_window": times[:-1].min(), **totals})


def _mixing(context: AuditContext, scenario: s.WindowedScenario) -> PathCheck:
    """The last noise less its mean over all but the last tau steps' coins, for each tau that the run has."""
    last = s.tosses(scenario)[-1]
    split = (last.reshape(len(last), -1, 2 ** (len(last) * tau)) for tau in range(scenario.N))
    parts = ((each - each.mean(axis=1, keepdims=True)).reshape(last.shape) for each in split)
    psi = [np.sqrt(np.mean(size(scenario.problem.set.in_plane(part)) ** 2)) for part in parts]
    return PathCheck({"mixing_sum": sum(psi), **scenario.constants})


def _on_sets(claims: str, build: Callable[..., PathCheck | TrendCheck], *cases: str) -> Iterator[Experiment]:
    for domain in _SETS:
        instance = f"points inside and on the {domain.describe()}, in dimension {_DIMENSION}"
        yield from tried(claims, instance, build, domain, cases=cases)


EXPERIMENTS = (
    *_on_sets("psgd.lemma16 psgd.lemma17 psgd.lemma18 psgd.eq49 psgd.eq50 psgd.remark5 psgd.eq6", _at_points),
    *_on_sets("psgd.section4", _at_points, "cones", "Goldstein", "gradient mapping"),
    *_on_sets("psgd.lemma1", _short_steps),
    Experiment("psgd.section4", "f = 0.75*x^2 + x, far from any boundary", _quadratic, cases=["Moreau"]),
    *(
        Experiment("psgd.section3", f"{count:,} steps of {step}", _partition, (step, count))
        for step, count in (*s.FIGURE_2, ("0.01", 1000), ("0.34", 100), ("0.5/k^0.6", 3000))
    ),
    *on_each("psgd.assumption3", s.TOSSED, _mixing),
)
