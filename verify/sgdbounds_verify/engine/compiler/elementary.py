"""Elementary functions in vector instructions. One call to the C library would cost most of the speed.

Each is within a few units in the last place over all doubles, with two exceptions: next to their zeros `sin`
and `cos` are within 1e-19, and the relative error of `power` grows with its result's logarithm to 2e-13.
Rare arguments, and the rare functions, do go to the C library.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.polynomial import polynomial

from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.values import MASK, REAL, Layout, Value
from sgdbounds_verify.problems.kernel_functions import Array

_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds a double to an integer, which is then in its lowest bits."""

_MOST_INLINE = 16

ONE_BITS = 1023 << 52
FRACTION_BITS = (1 << 52) - 1


def _split(digits: str) -> tuple[float, float]:
    """A constant in two parts, of which the first multiplies a 21-bit integer exactly."""
    value = Fraction(digits)
    first = Fraction(round(value * 2**30), 2**30)
    return float(first), float(value - first)


_PI = _split("3.1415926535897932384626433832795028841971")
_LN2 = _split("0.6931471805599453094172321214581765680755")


def economised(series: list[float], low: float, high: float, terms: int) -> list[float]:
    """The short polynomial that agrees with a power series at the Chebyshev points of an interval."""
    points = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(terms) + 0.5) / terms)
    return polynomial.polydiv(series, polynomial.polyfromroots(points))[1].tolist()


SINE_SERIES = [(-1) ** (j + 1) / math.factorial(2 * j + 3) for j in range(14)]
_SINE = economised(SINE_SERIES, 0, (math.pi / 2) ** 2, 8)
_EXP = economised([1 / math.factorial(j + 2) for j in range(18)], -math.log(2) / 2, math.log(2) / 2, 10)
LOG_SERIES = economised([2 / (2 * j + 3) for j in range(16)], 0, (3 - math.sqrt(8)) ** 2, 7)


def series(x: Array, coefficients: list[float]) -> Array:
    """A polynomial by Estrin's scheme, whose chain of dependent operations is short."""
    terms: list = coefficients
    while len(terms) > 1:
        pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    return terms[0]


def horner(x: Array, coefficients: list) -> Array:
    """A polynomial in the fewest operations, for where several chains of them run side by side."""
    total: Array = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = coefficient + total * x
    return total


def _library(name: str, x: Array, needed: Array, otherwise: Array) -> Array:
    """The C library's function in the lanes that need it. It is skipped when none does."""
    trace = x.trace
    (argument, mask, usual), loop = trace.operands(x.value, needed.value, otherwise.value)
    real, width = trace.type(REAL, loop), trace.lanes(loop)
    trace.declarations[f"declare double @{name}(double)"] = None
    trace.declarations[
        f"define internal void @{name}{width}(ptr %lanes) noinline {{\nentry:\nbr label %next\nnext:\n"
        "%lane = phi i64 [0, %entry], [%following, %next]\n%p = getelementptr double, ptr %lanes, i64 %lane\n"
        f"%x = load double, ptr %p\n%y = call double @{name}(double %x)\nstore double %y, ptr %p\n"
        f"%following = add i64 %lane, 1\n%more = icmp ult i64 %following, {width}\n"
        "br i1 %more, label %next, label %end, !llvm.loop !0\nend:\nret void\n}"
    ] = None
    result, lanes = trace.at_entry(f"alloca {real}"), trace.at_entry(f"alloca {real}")
    trace.store(usual, result, REAL, loop)
    with trace.when(trace.any(mask, loop), loop, rare=True):
        trace.store(argument, lanes, REAL, loop)
        trace.write(f"call void @{name}{width}(ptr {lanes})", loop)
        choice = (
            f"select {trace.type(MASK, loop)} {mask}, {real} {trace.load(lanes, REAL, loop)}, {real} {usual}"
        )
        trace.store(trace.assign(choice, loop), result, REAL, loop)
    return type(x)(trace, trace.computed(REAL, trace.load(result, REAL, loop), loop))


def _wave(name: str, x: Array, rounded: Array, turns: Array) -> Array:
    """sin(x - pi * turns), negated where the integer in `rounded` is odd."""
    r = x - turns * _PI[0] - turns * _PI[1]
    square = r * r
    r = (r.bits() ^ (rounded.bits() << 63)).real()
    return _library(name, x, abs(x) > 1e6, r + (r * square) * series(square, _SINE))


def sin(x: Array) -> Array:
    rounded = x * (1 / math.pi) + _ROUNDER
    return _wave("sin", x, rounded, rounded - _ROUNDER)


def cos(x: Array) -> Array:
    rounded = (x * (1 / math.pi) + 0.5) + _ROUNDER
    return _wave("cos", x, rounded, rounded - _ROUNDER - 0.5)


def _reduced(x: Array, bias: int) -> tuple[Array, Array]:
    """(j + bias, r) with exp(x) = 2^j exp(r) and |r| <= ln(2)/2. The integer is in a word's lowest bits."""
    rounded = x * (1 / math.log(2)) + (_ROUNDER + bias)
    doublings = rounded - (_ROUNDER + bias)
    return rounded.bits(), x - doublings * _LN2[0] - doublings * _LN2[1]


def _exponential(x: Array, bias: int) -> tuple[Array, Array]:
    """The same, with exp(r) - 1."""
    exponent, r = _reduced(x, bias)
    pairs = [low + high * r for low, high in zip(_EXP[::2], _EXP[1::2], strict=True)]
    return exponent, horner(r * r, [r, *pairs])


def logistic_tail(x: Array) -> Array:
    """1/(1 + exp(x)), down to 1e-299. Its division also serves exp's Padé approximant of order 6."""
    exponent, r = _reduced(np.clip(x, -690.0, 690.0), 1023)
    square = r * r
    even, odd = horner(square, [665280.0, 75600.0, square + 840.0]), horner(square, [332640.0, 10080.0, 42.0])
    below = even - r * odd
    return below / (below + (exponent << 52).real() * (even + r * odd))


def exp(x: Array) -> Array:
    # In two factors the power of 2 reaches the subnormal numbers and infinity.
    exponent, excess = _exponential(np.clip(x, -746.0, 710.0), 2 * 1023)
    half = exponent >> 1
    first, second = (half << 52).real(), ((exponent - half) << 52).real()
    result = (first + first * excess) * second
    result.factors = None
    return result


def expm1(x: Array) -> Array:
    """exp(x) - 1, for x between -700 and 700."""
    exponent, excess = _exponential(x, 1023)
    scale = (exponent << 52).real()
    return (scale - 1) + scale * excess


def log_parts(x: Array) -> tuple[Array, Array]:
    """(j, m) with x = 2^j m and m within a factor sqrt(2) of 1, for a positive x that is normal and finite."""
    root_half = int(np.float64(math.sqrt(0.5)).view(np.int64))
    shifted = x.bits() + (ONE_BITS - root_half)
    exponent = ((shifted >> 52) | (1075 << 52)).real() - (2.0**52 + 1023)
    return exponent, ((shifted & FRACTION_BITS) + root_half).real()


def log(x: Array) -> Array:
    exponent, mantissa = log_parts(x)
    # ln(1 + f) = 2 atanh(s), and 2s = f - sf.
    f = mantissa - 1
    s = f / (2 + f)
    square = s * s
    usual = exponent * math.log(2) + (f - s * (f - square * series(square, LOG_SERIES)))
    rare = ~((x >= 2.0**-1022) & (x < np.inf)) & (x != 0)
    return _library("log", x, rare, np.where(x == 0, -np.inf, usual))


def power(base: Array, exponent: Array) -> Array:
    size = np.where((exponent == 0) | (abs(base) == 1), 1.0, exp(exponent * log(abs(base))))
    whole, even = np.floor(exponent) == exponent, 2 * np.floor(exponent * 0.5) == exponent
    fractional = np.where(base == -np.inf, 1.0, np.nan)
    return np.where(base < 0, size * np.where(even, 1.0, np.where(whole, -1.0, fractional)), size)


def tanh(x: Array) -> Array:
    grown = expm1(2 * np.minimum(abs(x), 20.0))
    return np.copysign(grown / (grown + 2), x)


def cosh(x: Array) -> Array:
    root = exp(0.5 * abs(x))
    return (0.5 * root) * root + 0.5 / (root * root)


def _inline_at_first(name: str, function: Callable[..., Array]) -> Callable[..., Array]:
    """A long formula calls one copy of each function, since a copy for every use would take long to compile."""

    def apply(*arguments: Array) -> Array:
        trace = arguments[0].trace
        trace.functions_used += 1
        if trace.functions_used <= _MOST_INLINE:
            return function(*arguments)
        lanes, places = trace.lanes(any(each.ndim == 2 for each in arguments)), range(len(arguments))
        real, copy = f"<{lanes} x {REAL}>", f"@lanes.{name}{lanes}"
        if copy not in trace.outlined:
            inner = Trace(Layout(1, lanes))
            result = function(*(type(arguments[0])(inner, Value(REAL, f"%a{place}")) for place in places))
            head = f"define internal {real} {copy}({', '.join(f'{real} %a{place}' for place in places)})"
            body = f"{head} noinline {{\n{inner.text()}\nret {real} {result.value.name}\n}}"
            trace.declarations |= inner.declarations | {body: None}
            trace.outlined.add(copy)
        call = f"call $R {copy}({', '.join(f'$T {{{place}}}' for place in places)})"
        return arguments[0].emit(REAL, call, *arguments[1:])

    return apply


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "sin": sin,
    "cos": cos,
    "exp": exp,
    "log": log,
    "power": power,
    "tanh": tanh,
    "cosh": cosh,
    "sinh": lambda x: tanh(x) * cosh(x),
    "arctan": lambda x: _library("atan", x, x.lift(True), x),
    "erf": lambda x: _library("erf", x, x.lift(True), x),
}
FUNCTIONS = {name: _inline_at_first(name, function) for name, function in _FUNCTIONS.items()}
