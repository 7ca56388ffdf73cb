"""Random numbers in vector instructions: SFC64 generators, and the laws drawn from them.

Every lane has `STREAMS` generators of its own, seeded from the trial's number alone. They take turns to fill
the lane's rows, `GROUP` rows at a time, which lets the processor work on several at once.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from sgdbounds_verify.engine.compiler.elementary import (
    LOG_SERIES,
    ONE_BITS,
    SINE_SERIES,
    economised,
    expm1,
    horner,
    log_parts,
)
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.values import REAL, WORD, Layout, Value
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.noise import Law

STREAMS = 4
GROUP = 2 * STREAMS
WORDS = 4

_SIGN_BIT = -(1 << 63)
_QUARTER = math.pi / 2
_COSINE_SERIES = [(-1) ** (j + 1) / math.factorial(2 * j + 2) for j in range(14)]


def _in_quarter_turns(series: list[float], power: int) -> list[float]:
    """The coefficients, from this power of the angle on, for an angle within half a quarter turn of 0."""
    short = [1.0, *economised(series, 0, (_QUARTER / 2) ** 2, 6)]
    return [coefficient * _QUARTER ** (power + 2 * j) for j, coefficient in enumerate(short)]


_SINE, _COSINE = _in_quarter_turns(SINE_SERIES, 1), _in_quarter_turns(_COSINE_SERIES, 0)

Pair = tuple[Array, Array]


def seeded(seed: int, first_trial: int, tiles: int, layout: Layout) -> np.ndarray:
    """Generators as [tile, word, stream, lane]."""
    source = np.random.PCG64DXSM(seed)
    source.advance(first_trial * layout.coordinates * STREAMS * (WORDS - 1))
    words = np.ones((tiles, WORDS, STREAMS, layout.width), np.uint64)
    words[:, :-1] = source.random_raw((tiles, layout.width, STREAMS, WORDS - 1)).transpose(0, 3, 2, 1)
    return words


def _one_to_two(word: Array) -> Array:
    return ((word >> 12) | ONE_BITS).real()


def _chi_square(word: Array) -> Array:
    """-2 ln(U) for a uniform U: the squared length of two standard normals."""
    exponent, mantissa = log_parts(2 - _one_to_two(word))
    s = (1 - mantissa) / (1 + mantissa)
    return exponent * (-2 * math.log(2)) + s * horner(s * s, [4.0, *(2 * each for each in LOG_SERIES)])


def _on_circle(word: Array, radius: Array) -> Pair:
    """A uniform point: the word's high bits place it within a quarter, and its two lowest choose which."""
    angle = _one_to_two(word) - 1.5
    square = angle * angle
    sine, cosine = angle * horner(square, _SINE), horner(square, _COSINE)
    radius, turned = (radius.bits() ^ (word << 63)).real(), (word & 2) == 0
    return radius * np.where(turned, sine, cosine), radius * np.where(turned, cosine, sine)


def normal(word: Callable[[], Array], shape: Array) -> Pair:
    """Box and Muller's method. With 52 bits it reaches 8.49 standard deviations."""
    radius = np.sqrt(_chi_square(word()))
    return _on_circle(word(), radius)


def student(word: Callable[[], Array], shape: Array) -> Pair:
    """Bailey's polar method. A point's two coordinates are dependent, so each variate has its own."""

    def one() -> Array:
        radius = np.sqrt(shape * expm1((1 / shape) * _chi_square(word())))
        return _on_circle(word(), radius)[0]

    return one(), one()


def sign(word: Callable[[], Array], shape: Array) -> Pair:
    both = word()
    return ((both & _SIGN_BIT) | ONE_BITS).real(), (((both << 32) & _SIGN_BIT) | ONE_BITS).real()


def uniform(word: Callable[[], Array], shape: Array) -> Pair:
    """Strictly between 0 and 1, and symmetric about the middle."""
    return _one_to_two(word()) - (1 - 2.0**-53), _one_to_two(word()) - (1 - 2.0**-53)


LAWS = {Law.NORMAL: normal, Law.STUDENT: student, Law.SIGN: sign, Law.UNIFORM: uniform}


def sampled(width: int) -> int:
    """The generators that one call of the sampler advances."""
    return min(32, STREAMS * width)


@lru_cache
def sampler(law: Law | None, width: int) -> tuple[str, dict[str, None]]:
    """The body and declarations of a function that gives two variates from each generator that it is given."""
    if law is None:
        return "", {}
    trace = Trace(Layout(1, sampled(width)))
    places = [trace.offset("%generators", index * STREAMS * width) for index in range(WORDS)]
    state = [Lanes(trace, Value(WORD, trace.load(place, WORD))) for place in places]

    def word() -> Array:
        a, b, c, counter = state
        result = a + b + counter
        state[:] = b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + result, counter + 1
        return result

    pair = LAWS[law](word, Lanes(trace, Value(REAL, trace.load_number("%numbers", 0))))
    for index, variate in enumerate(pair):
        trace.store(variate.value.name, trace.offset("%variates", index * STREAMS * width))
    for place, part in zip(places, state, strict=True):
        trace.store(part.value.name, place, WORD)
    return trace.text(), trace.declarations
