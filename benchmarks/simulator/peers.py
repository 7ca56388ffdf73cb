"""Best-effort NumPy and JAX: all trials at once, noise drawn in blocks, and the loop compiled in JAX."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.simulator.arrays import Array, Arrays

State = dict[str, Array]
Engine = Callable[[int], np.ndarray]
"""From a seed to values[checkpoint, trial]."""


@dataclass(frozen=True)
class Recipe:
    """A workload as a peer runs it. `draws` is a law, its count for each step of a trial, and its parameter."""

    start: np.ndarray
    extras: Callable[[Arrays, Array], State]
    step: Callable[[Arrays, State, Array, Array], State]
    report: Callable[[Arrays, State, Array], Array]
    draws: tuple[str, int, float]


@dataclass(frozen=True)
class Size:
    trials: int
    steps: np.ndarray
    checkpoints: np.ndarray


def _shape(a: Arrays, count: int, trials: int) -> tuple[int, int]:
    return (trials, count) if a.axis else (count, trials)


def _initial(a: Arrays, recipe: Recipe, trials: int) -> State:
    x = a.xp.zeros(_shape(a, len(recipe.start), trials)) + a.vector(recipe.start)
    return {"x": x, **recipe.extras(a, x)}


def _numpy_draws(
    source: np.random.Generator, law: str, parameter: float, shape: tuple[int, ...]
) -> np.ndarray:
    if law == "sign":
        count = math.prod(shape)
        bits = np.unpackbits(source.bit_generator.random_raw(count // 64 + 1).view(np.uint8), count=count)
        return (2.0 * bits - 1).reshape(shape)
    return {
        "normal": lambda: source.standard_normal(shape),
        "uniform": lambda: source.uniform(-1, 1, shape),
        "student": lambda: source.standard_t(parameter, shape),
        "row": lambda: source.integers(int(parameter), size=shape),
        "none": lambda: np.zeros(shape[0]),
    }[law]()


def numpy_engine(recipe: Recipe, size: Size, axis: int) -> Engine:
    a, (law, count, parameter) = Arrays(np, axis, np.sin), recipe.draws
    block, times = max(1, 2**14 // (count * size.trials)), size.steps.cumsum()

    def run(seed: int) -> np.ndarray:
        source = np.random.Generator(np.random.SFC64(seed))
        state, taken, values = _initial(a, recipe, size.trials), 0, []
        for checkpoint in size.checkpoints:
            while taken < checkpoint:
                steps = size.steps[taken : min(taken + block, checkpoint)].tolist()
                draws = _numpy_draws(source, law, parameter, (len(steps), *_shape(a, count, size.trials)))
                for step, drawn in zip(steps, draws, strict=True):
                    state = recipe.step(a, state, step, drawn)
                taken += len(steps)
            values.append(recipe.report(a, state, times[taken - 1]).ravel())
        return np.array(values)

    return run


def _jax_draws(seed: Array, first: Array, law: str, parameter: float, shape: tuple[int, ...]) -> Array:
    import jax.numpy as jnp
    from jax import random

    key = random.fold_in(random.key(seed), first)
    return {
        "normal": lambda: random.normal(key, shape),
        "uniform": lambda: random.uniform(key, shape, minval=-1),
        "sign": lambda: 2.0 * (random.bits(key, shape, jnp.uint8) & 1) - 1,
        "student": lambda: random.t(key, parameter, shape),
        "row": lambda: (random.uniform(key, shape) * parameter).astype(jnp.int32),
        "none": lambda: jnp.zeros(shape[0]),
    }[law]()


def jax_engine(
    recipe: Recipe, size: Size, axis: int, block: int, draw: Callable = _jax_draws, sin: Any = None
) -> Engine:
    """Noise is drawn for `block` steps at a time. `draw` and `sin` may be replaced by hand-written ones."""
    import jax
    import jax.numpy as jnp
    from jax import lax

    jax.config.update("jax_enable_x64", True)
    a, (law, count, parameter) = Arrays(jnp, axis, sin or jnp.sin), recipe.draws
    ends = size.checkpoints
    legs = (np.append(0, ends[:-1]), ends, size.steps.cumsum()[ends - 1])
    constant = bool(np.all(size.steps == size.steps[0]))

    def whole(seed: Array, steps: Array) -> Array:
        def leg(state: State, span: tuple[Array, Array, Array]) -> tuple[State, Array]:
            begin, end, time = span

            def several(number: Array, state: State) -> State:
                first = begin + number * block
                drawn = draw(seed, first, law, parameter, (block, *_shape(a, count, size.trials)))

                def one(index: Array, state: State) -> State:
                    return recipe.step(a, state, steps[0 if constant else first + index], drawn[index])

                return (
                    lax.fori_loop(0, jnp.minimum(block, end - first), one, state)
                    if block > 1
                    else one(0, state)
                )

            state = lax.fori_loop(0, (end - begin + block - 1) // block, several, state)
            return state, recipe.report(a, state, time).ravel()

        return lax.scan(leg, _initial(a, recipe, size.trials), legs)[1]

    steps = jnp.asarray(size.steps)
    compiled = jax.jit(whole).lower(np.uint64(0), steps).compile()
    return lambda seed: np.asarray(compiled(np.uint64(seed), steps))


def scikit_learn_engine(problem: Any, value: Callable[[Arrays, Array], Array], size: Size) -> Engine:
    """Its SGD with steps 0.1/sqrt(k) in shuffled epochs, fitted once for each trial, with its checks off."""
    from sklearn import config_context
    from sklearn.linear_model import SGDClassifier, SGDRegressor

    data = problem.objective
    X, y = data.rows.copy(), data.responses.copy()
    model = (SGDClassifier if data.loss.labels else SGDRegressor)(
        loss={"squared": "squared_error", "logistic": "log_loss", "hinge": "hinge"}[data.loss.name],
        penalty="l2" if data.ridge else None,
        alpha=data.ridge,
        fit_intercept=False,
        max_iter=len(size.steps) // len(X),
        tol=None,
        learning_rate="invscaling",
        eta0=0.1,
        power_t=0.5,
    )

    def run(seed: int) -> np.ndarray:
        seeds = range(seed * size.trials, (seed + 1) * size.trials)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fits = [model.set_params(random_state=each).fit(X, y).coef_.ravel() for each in seeds]
        return value(Arrays(np, 1, np.sin), np.array(fits))[None]

    return run
