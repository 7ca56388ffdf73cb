"""The compiler on functions that nobody ships: it agrees with NumPy, or it refuses."""

import random

import numpy as np
import pytest

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.compiler import cache
from sgdbounds_verify.engine.compiler.checking import start
from sgdbounds_verify.engine.compiler.kernel import Kernel, Routine
from sgdbounds_verify.engine.compiler.values import Layout
from sgdbounds_verify.problems.sets import Ball, Box, Simplex

LAYOUTS = [Layout(3, 8), Layout(131, 1, 16), Layout(21, 4, 8)]
VECTORS, NUMBERS = "xyz", "ab"


def compare(rule, layout, steps=6):
    """Runs `rule(state) -> changes` compiled, with nothing recorded, and in NumPy."""
    source = np.random.default_rng(n := layout.dimension)
    state = {name: source.normal(size=(n, 8)) for name in VECTORS}
    state |= {name: source.normal(size=8) for name in NUMBERS}
    tiles = start(Kernel(Routine(state, lambda state, *_: (rule(state), {})), layout), state, 8)
    tiles.advance(np.empty((steps, 0)))
    for _ in range(steps):
        state = state | {name: change + 0 * state[name] for name, change in rule(state).items()}
    for name, expected in state.items():
        np.testing.assert_allclose(tiles[name], expected, rtol=1e-7, atol=1e-9, err_msg=name)


def random_rule(seed):
    """Changes that share their parts, pass states to each other, and come in any order."""

    def rule(state):
        pick = random.Random(seed).choice
        vectors, numbers = [state[name] for name in VECTORS], [state[name] for name in NUMBERS]
        column = np.linspace(-1, 1, len(vectors[0]))[:, None]
        makers = [
            lambda u, v, c: vectors.append(0.5 * u - 0.3 * v),
            lambda u, v, c: vectors.append(np.tanh(c) * u + column),
            lambda u, v, c: vectors.append(np.where(u > 0.1, v, c)),
            lambda u, v, c: vectors.append(u / np.sqrt(1 + v * v)),
            lambda u, v, c: vectors.append(pick([Ball(1), Box(-1, 1), Simplex()]).project(u)),
            lambda u, v, c: numbers.append(np.tanh((u * v).sum(axis=0) / len(u))),
            lambda u, v, c: numbers.append(u.max(axis=0) / 2 + c / 3),
            lambda u, v, c: numbers.append(u[pick([0, 1, -1])]),
        ]
        for _ in range(pick(range(9))):
            pick(makers)(pick(vectors), pick(vectors), pick(numbers))
        changes = {}
        for _ in range(7):
            name = pick(VECTORS + NUMBERS)
            changes[name] = pick(numbers if name in NUMBERS else [*vectors, numbers[-1]])
        return changes

    return rule


@pytest.mark.parametrize("seed", range(30))
def test_a_random_update_rule_agrees_with_numpy(seed):
    compare(random_rule(seed), LAYOUTS[seed % 3])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "rule",
    [
        lambda s: {"x": Ball(1).project(0.9 * s["x"] + 0.9 * (s["x"] - s["y"])), "y": s["x"]},
        lambda s: {"x": s["y"], "y": s["z"], "z": s["x"], "a": s["b"], "b": s["a"]},
        lambda s: {
            "a": s["x"][-1] + (s["y"] > 0).sum(axis=0),
            "b": (s["z"] > 0)[1],
            "x": (s["x"] > 0) - s["y"],
        },
    ],
    ids=["heavy ball", "rotation", "conditions as numbers"],
)
def test_changes_are_stored_all_at_once(rule, layout):
    compare(rule, layout)


@pytest.mark.parametrize(("m", "n", "width"), [(3, 3, 8), (1, 4, 4), (13, 1, 32), (40, 5, 16), (9, 131, 8)])
def test_products_with_a_matrix_of_any_shape(m, n, width):
    source = np.random.default_rng(0)
    A, b = source.normal(size=(m, n)) / (m * n) ** 0.5, source.normal(size=(m, 1))

    def rule(state):
        residual = A @ state["x"] - b
        size = np.sqrt((residual * residual).sum(axis=0)) + state["y"].max(axis=0) ** 2
        pull = A.T @ (np.sin(residual) / size + A @ (state["y"] / 2))
        return {
            "y": state["x"],
            "x": state["x"] - pull,
            "z": A.T @ (A @ state["x"]),
            "a": residual[-1],
            "b": size,
        }

    compare(rule, Layout(n, width))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[3],
        lambda x: x[-4],
        lambda x: x[1:],
        lambda x: x[0][0],
        lambda x: x * np.ones((3, 8)),
        lambda x: x * np.ones((2, 1)),
        lambda x: x * np.ones(8),
        lambda x: x * [1, 2, 3],
        lambda x: x * 1j,
        lambda x: np.ones((3, 2)) @ x,
        lambda x: np.ones((2, 3)) @ x,
        lambda x: np.ones(3) @ x,
        lambda x: x @ np.ones((8, 8)),
        lambda x: x.sum(axis=1),
        lambda x: x.max(),
        lambda x: x[0].sum(axis=0),
        lambda x: x.mean(axis=0),
        lambda x: np.sum(x),
        lambda x: np.linalg.norm(x, 1, axis=0),
        lambda x: np.cumsum(x, axis=0),
        lambda x: np.clip(x, None, 1),
        lambda x: np.where(x > 0),
        lambda x: (x > 0) + (x > 1),
        lambda x: x & x,
        lambda x: x % 2,
        lambda x: sum(x),
        lambda x: x if x[0] > 0 else -x,
        lambda x: x.__iadd__(1),
    ],
)
def test_what_is_not_implemented_is_refused(function):
    with pytest.raises(InputError, match="the compiler cannot"):
        compare(lambda state: {"x": function(state["x"])}, LAYOUTS[0])


@pytest.mark.parametrize("name", ["a", "unknown"])
def test_a_vector_is_stored_only_in_a_vector(name):
    with pytest.raises(InputError, match=f"cannot store this in '{name}'"):
        compare(lambda state: {name: state["x"]}, LAYOUTS[0])


def test_a_kernel_that_differs_from_numpy_is_neither_run_nor_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("SGDBOUNDS_CACHE", str(tmp_path))

    def two_faced(state):
        return {"y": state["x"] * (1.0 if isinstance(state["x"], np.ndarray) else 1.00001)}

    for _ in range(2):
        with pytest.raises(InputError, match="disagree on 'y'"):
            compare(two_faced, LAYOUTS[0])
    assert not cache.folder().exists()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x + 1e9) * (x + 1e9) - (x - 1e9) * (x - 1e9) - 4e9 * x,
        lambda x: (x + 1e15) * 0.1 - np.float64(1e14),
    ],
)
def test_rounding_errors_that_a_formula_magnifies_are_no_disagreement(function):
    state = {"x": np.random.default_rng(0).normal(size=(3, 8)), "y": np.zeros((3, 8))}
    tiles = start(Kernel(Routine(state, lambda s, *_: ({"y": function(s["x"])}, {})), LAYOUTS[0]), state, 8)
    tiles.advance(np.empty((1, 0)))
    np.testing.assert_allclose(tiles["y"], function(state["x"]), atol=500)
