"""Peers tuned by hand for W1 to W4: NumPy without temporaries, and JAX with its own noise and sine."""

import math

import numpy as np

from benchmarks.simulator.arrays import Array, Arrays
from benchmarks.simulator.peers import Engine, Recipe, Size

NAMES = ("W1", "W2", "W3", "W4")
_THREE, _LOW, _HIGH = np.array(3.0), np.array(-1.0), np.array(1.0)


def numpy_in_place(recipe: Recipe, size: Size, name: str, c: np.ndarray | None) -> Engine:
    a, shape = Arrays(np, 1, np.sin), (size.trials, len(recipe.start))
    noise, times = np.empty((max(1, 2**14 // math.prod(shape)), *shape)), size.steps.cumsum()
    tiled, ones = np.tile(c, (size.trials, 1)) if c is not None else None, np.ones((shape[1], 1))
    signs = np.empty(shape)
    multiply, sin, minimum, maximum = np.multiply, np.sin, np.minimum, np.maximum

    def in_wells(
        x: np.ndarray, total: np.ndarray, spare: np.ndarray, steps: np.ndarray, drawn: np.ndarray
    ) -> None:
        step, keep, few = np.array(steps[0]), np.array(1 - steps[0]), x.size < 100
        for z in drawn:
            sin(multiply(x, _THREE, spare), spare)
            spare -= z
            spare *= step
            x *= keep
            x += spare
            if few:
                maximum(minimum(x, _HIGH, out=x), _LOW, out=x)
            else:
                x.clip(_LOW, _HIGH, x)

    def on_ball(
        x: np.ndarray, total: np.ndarray, spare: np.ndarray, steps: np.ndarray, drawn: np.ndarray
    ) -> None:
        for step, z in zip(steps, drawn, strict=True):
            total += multiply(x, step, spare)
            z += np.sign(np.subtract(x, tiled, spare), signs)
            z *= step
            x -= z
            x *= (1 / np.sqrt(maximum(np.vecdot(x, x), 1)))[:, None]

    def entropic(
        x: np.ndarray, total: np.ndarray, spare: np.ndarray, steps: np.ndarray, drawn: np.ndarray
    ) -> None:
        for step, z in zip(steps, drawn, strict=True):
            total += multiply(x, step, spare)
            z += tiled
            z *= -step
            x *= np.exp(z, z)
            x *= 1 / (x @ ones)

    advance = {"W2": on_ball, "W3": entropic}.get(name, in_wells)

    def run(seed: int) -> np.ndarray:
        source, taken, values = np.random.Generator(np.random.SFC64(seed)), 0, []
        x, total, spare = np.tile(recipe.start, (size.trials, 1)), np.zeros(shape), np.empty(shape)
        for checkpoint in size.checkpoints:
            while taken < checkpoint:
                steps = size.steps[taken : min(taken + len(noise), checkpoint)]
                advance(x, total, spare, steps, source.standard_normal(out=noise[: len(steps)]))
                taken += len(steps)
            values.append(recipe.report(a, {"x": x, "total": total}, times[taken - 1]).ravel())
        return np.array(values)

    return run


def _series(z: Array, coefficients: list[float]) -> Array:
    """Two interleaved Horner chains."""
    square, (even, odd) = z * z, coefficients[-2:]
    for low, high in zip(coefficients[-4::-2], coefficients[-3::-2], strict=True):
        even, odd = even * square + low, odd * square + high
    return even + z * odd


def _taylor(first_power: int, terms: int) -> list[float]:
    return [(-1) ** (j + 1) / math.factorial(first_power + 2 * j) for j in range(terms)]


def _as(x: Array, kind: type) -> Array:
    from jax import lax

    return lax.bitcast_convert_type(x, kind)


def _flipped(x: Array, word: Array) -> Array:
    return _as(_as(x, np.uint64) ^ (word << np.uint64(63)), np.float64)


def jax_sin(x: Array) -> Array:
    """Without guards: wrong beyond a million."""
    turns = (x * (1 / math.pi)).round()
    r = x - turns * 3.1415926534682512 - turns * 1.2154201012607932e-10
    return _flipped(r + r * (r * r) * _series(r * r, _taylor(3, 10)), _as(turns + 1.5 * 2**52, np.uint64))


def _log(x: Array) -> Array:
    word, root_half = np.uint64, np.float64(0.5**0.5).view(np.uint64)
    shifted = _as(x, word) + (word(1023 << 52) - root_half)
    exponent = _as((shifted >> word(52)) | word(1075 << 52), np.float64) - (2.0**52 + 1023)
    f = _as((shifted & word(2**52 - 1)) + root_half, np.float64) - 1
    s = f / (2 + f)
    return exponent * math.log(2) + (
        f - s * (f - s * s * _series(s * s, [2 / (2 * j + 3) for j in range(8)]))
    )


def _split_mix(word: Array) -> Array:
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        word = (word ^ (word >> np.uint64(shift))) * np.uint64(factor)
    return word ^ (word >> np.uint64(31))


def jax_normal(seed: Array, first: Array, law: str, parameter: float, shape: tuple[int, ...]) -> Array:
    """Box and Muller's method on SplitMix64 counters."""
    import jax.numpy as jnp
    from jax import lax

    word, golden, pairs = np.uint64, np.uint64(0x9E3779B97F4A7C15), math.prod(shape) // 2
    places = first.astype(word) * word(2 * pairs) + word(2) * jnp.arange(pairs, dtype=word)
    counters = _split_mix(seed + golden) + places * golden
    words = _split_mix(counters), _split_mix(counters + golden)
    u, v = (_as((each >> word(12)) | word(1023 << 52), np.float64) for each in words)
    radius, angle = _flipped(jnp.sqrt(-2 * _log(2 - u)), words[1]), (v - 1.5) * (math.pi / 2)
    z, turned = angle * angle, (words[1] & word(2)) == 0
    sine, cosine = angle + angle * z * _series(z, _taylor(3, 8)), 1 + z * _series(z, _taylor(2, 8))
    both = radius * jnp.where(turned, sine, cosine), radius * jnp.where(turned, cosine, sine)
    return jnp.concatenate(lax.optimization_barrier(both)).reshape(shape)
