"""The stand-in array on which a kernel function is called, which turns NumPy into vector instructions.

Whatever is not implemented here is refused, and never read as something else.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sgdbounds_verify.engine.compiler import elementary, matrices
from sgdbounds_verify.engine.compiler.trace import LoopVariable, Trace
from sgdbounds_verify.engine.compiler.values import MASK, REAL, WORD, Unsupported, Value
from sgdbounds_verify.problems import kernel_functions
from sgdbounds_verify.problems.kernel_functions import Array


def _refusal(action: str) -> Callable[..., Any]:
    def refuse(*_: Any, **__: Any) -> None:
        raise Unsupported(action)

    return refuse


class Lanes(NDArrayOperatorsMixin):
    """An array `[coordinate, trial]` or `[trial]`.

    A product remembers its `factors`, so that a sum can fuse it in the same way at every tile width. A
    `fixed` value is data, which is never NaN.
    """

    def __init__(self, trace: Trace, value: Value, *, fixed: bool = False) -> None:
        self.trace, self.value, self.fixed = trace, value, fixed
        self.factors: tuple[Lanes, Lanes] | None = None

    @property
    def ndim(self) -> int:
        return 2 if self.value.is_field else 1

    def __len__(self) -> int:
        if not self.value.is_field:
            raise Unsupported("take the length of a number")
        return self.value.length or self.trace.layout.dimension

    __bool__ = _refusal("branch on a value, except by np.where")
    __array__ = _refusal("turn a value into a NumPy array")
    __iter__ = _refusal("loop over the coordinates")
    __setitem__ = _refusal("change a value in place")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else Unsupported(f"use an array's {name}")

    def __getitem__(self, index: Any) -> "Lanes":
        whole = isinstance(index, int | np.integer) and not isinstance(index, bool)
        if not (whole and self.value.is_field and -len(self) <= index < len(self)):
            raise Unsupported("use an index that is not the number of one of a vector's coordinates")
        return Lanes(self.trace, self.trace.element(self.numeric().value, int(index) % len(self)))

    def __pow__(self, exponent: Any) -> Array:
        if not isinstance(exponent, int):
            return np.power(self, exponent)
        if self.value.kind != REAL:
            raise Unsupported("raise a condition to a power")
        if exponent < 0:
            return 1 / self ** (-exponent)
        if exponent < 2:
            return self if exponent else self.lift(1.0)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if (ufunc, method, len(options)) == (np.fmax, "reduce", 1):
            return self._reduce(lambda new, old: np.where(new > old, new, old), -np.inf, options.get("axis"))
        if (ufunc, method, options) == (np.matmul, "__call__", {}) and isinstance(operands[0], np.ndarray):
            return matrices.product(*operands)
        return self._apply(ufunc.__name__ + ("" if method == "__call__" else f".{method}"), operands, options)

    def __array_function__(self, function: Callable, types: Any, operands: Any, options: Any) -> Any:
        if function is np.linalg.norm and len(operands) == 1 and options == {"axis": 0}:
            return np.sqrt(kernel_functions.squared_length(self.numeric()))
        return self._apply(function.__name__, operands, options)

    def _apply(self, name: str, operands: Any, options: dict[str, Any]) -> Array:
        if options or name not in _ARITHMETIC.keys() | _LOGIC.keys() | {"where"}:
            raise Unsupported(f"use np.{name}" + "".join(f" with {option}=" for option in options))
        if name in ("where", "clip") and len(operands) != 3:
            raise Unsupported(f"use np.{name} without three arguments")
        lifted = [self.lift(operand, self.value.kind) for operand in operands]
        if name == "where":
            return _where(*lifted)
        kinds = {operand.value.kind for operand in lifted}
        if name in _LOGIC:
            if kinds not in ({MASK}, {WORD}):
                raise Unsupported(f"use np.{name} on anything but conditions")
            return _LOGIC[name](*lifted)
        if kinds == {MASK} and name not in ("multiply", "equal", "not_equal"):
            raise Unsupported(f"use np.{name} on conditions alone")
        return _ARITHMETIC[name](*(operand.numeric() for operand in lifted))

    @staticmethod
    def of(trace: Trace, operand: Any, kind: str = REAL) -> "Lanes":
        """Any operand as `Lanes`. A Python integer is a word among words, and otherwise a real."""
        if isinstance(operand, Lanes):
            return operand
        if isinstance(operand, np.ndarray | np.generic) and operand.dtype.kind in "biuf":
            array = np.asarray(operand, dtype=float)
            if array.shape not in ((), (1,)) and array.shape[1:] != (1,):
                raise Unsupported(f"use a constant of shape {array.shape}, which is no number and no column")
            value = trace.column(array[:, 0]) if array.ndim == 2 else trace.number(array.item())
            data = Lanes(trace, value, fixed=not np.isnan(array).any())
            return data != 0 if operand.dtype == bool else data
        if not isinstance(operand, int if kind == WORD else int | float):
            raise Unsupported(f"use a {type(operand).__name__} here")
        kind = MASK if isinstance(operand, bool) else WORD if kind == WORD else REAL
        return Lanes(trace, trace.literal(operand, kind), fixed=operand == operand)

    def lift(self, operand: Any, kind: str = REAL) -> "Lanes":
        return Lanes.of(self.trace, operand, kind)

    def numeric(self) -> "Lanes":
        """A condition as 1 or 0, and anything else as it is."""
        return _where(self, self.lift(1.0), self.lift(0.0)) if self.value.kind == MASK else self

    def emit(self, kind: str, template: str, *others: "Lanes") -> "Lanes":
        """One instruction. In the template, $T is this value's type and $R the result's."""
        trace, values = self.trace, [each.value for each in (self, *others)]
        field = any(each.is_field for each in values)
        own, result = (trace.type(each, field) for each in (self.value.kind, kind))
        return Lanes(trace, trace.emit(kind, template.replace("$T", own).replace("$R", result), *values))

    def call(self, intrinsic: str, *others: "Lanes") -> "Lanes":
        field, places = any(each.ndim == 2 for each in (self, *others)), range(1 + len(others))
        real, name = self.trace.type(REAL, field), f"@llvm.{intrinsic}.v{self.trace.lanes(field)}f64"
        self.trace.declarations[f"declare {real} {name}({', '.join(real for _ in places)})"] = None
        return self.emit(REAL, f"call $R {name}({', '.join(f'$T {{{place}}}' for place in places)})", *others)

    def bits(self) -> "Lanes":
        return self.emit(WORD, "bitcast $T {} to $R")

    def real(self) -> "Lanes":
        return self.emit(REAL, "bitcast $T {} to $R")

    def _reduce(self, combine: Callable, start: float, axis: Any, times: "Lanes | None" = None) -> "Lanes":
        if not (self.value.is_field and isinstance(axis, int) and axis == 0):
            raise Unsupported("reduce anything but a vector's coordinates, with axis=0")

        def on_values(function: Callable) -> Callable[..., Value]:
            return lambda *values: function(*(Lanes(self.trace, value) for value in values)).value

        values = [self.numeric().value] if times is None else [self.value, times.value]
        fold = combine if times is None else lambda a, b, total: a * b + total
        return Lanes(self.trace, self.trace.reduce(values, start, on_values(fold), on_values(combine)))

    def dot(self, other: "Lanes") -> "Lanes":
        """In fewer instructions than a product's sum but a longer chain, so it pays when several run at once."""
        return self._reduce(np.add, -0.0, 0, other)

    def sum(self, axis: int | None = None) -> "Lanes":
        return self._reduce(np.add, -0.0, axis)

    def max(self, axis: int | None = None) -> "Lanes":
        return self._reduce(lambda new, old: np.maximum(old, new), -np.inf, axis)

    def min(self, axis: int | None = None) -> "Lanes":
        return self._reduce(lambda new, old: np.minimum(old, new), np.inf, axis)

    def argmax(self, axis: int | None = None) -> Array:
        leads = (self == self.max(axis)) | (self != self)
        return np.where(leads, np.arange(len(self))[:, None], np.inf).min(axis)


def _add(a: Lanes, b: Lanes, *, subtract: bool = False) -> Lanes:
    if a.value.kind == WORD:
        return a.emit(WORD, ("sub" if subtract else "add") + " $T {}, {}", b)
    for product, other in ((b, a), (a, b)):
        if product.factors and all(a.trace.at_hand(factor.value) for factor in product.factors):
            left, right = product.factors
            if subtract:
                left, other = (-left, other) if product is b else (left, -other)
            return left.call("fmuladd", right, other)
    return a.emit(REAL, ("fsub" if subtract else "fadd") + " $T {}, {}", b)


def _multiply(a: Lanes, b: Lanes) -> Lanes:
    product = a.emit(REAL, "fmul $T {}, {}", b)
    product.factors = (a, b)
    return product


def _where(mask: Lanes, a: Lanes, b: Lanes) -> Lanes:
    if mask.value.kind != MASK:
        mask = mask != 0
    if a.value.kind != b.value.kind:
        a, b = a.numeric(), b.numeric()
    return mask.emit(a.value.kind, "select $T {}, $R {}, $R {}", a, b)


def _extreme(beats: Callable[..., Array]) -> Callable[[Lanes, Lanes], Lanes]:
    def choose(a: Lanes, b: Lanes) -> Lanes:
        # A NaN in `a` passes through the comparison by itself; one in `b` must be looked for.
        a, b = (b, a) if a.fixed else (a, b)
        return _where(beats(b, a) if b.fixed else beats(b, a) | (b != b), b, a)

    return choose


def _binary(instruction: str, kind: str | None = None) -> Callable[[Lanes, Lanes], Lanes]:
    return lambda a, b: a.emit(kind or a.value.kind, instruction + " $T {}, {}", b)


def _comparison(real: str, word: str) -> Callable[[Lanes, Lanes], Lanes]:
    return lambda a, b: _binary(f"fcmp {real}" if a.value.kind == REAL else f"icmp {word}", MASK)(a, b)


_ARITHMETIC: dict[str, Callable[..., Array]] = dict(
    elementary.FUNCTIONS,
    add=_add,
    subtract=lambda a, b: _add(a, b, subtract=True),
    multiply=_multiply,
    divide=_binary("fdiv"),
    negative=lambda a: a.emit(REAL, "fneg $T {}"),
    absolute=lambda a: a.call("fabs"),
    sqrt=lambda a: a.call("sqrt"),
    floor=lambda a: a.call("floor"),
    ceil=lambda a: a.call("ceil"),
    copysign=lambda a, b: a.call("copysign", b),
    sign=lambda a: np.where(a > 0, 1.0, np.where(a < 0, -1.0, a)),
    maximum=_extreme(np.greater),
    minimum=_extreme(np.less),
    clip=lambda a, low, high: np.minimum(np.maximum(a, low), high),
    isfinite=lambda a: abs(a) < np.inf,
    less=_comparison("olt", "slt"),
    less_equal=_comparison("ole", "sle"),
    greater=_comparison("ogt", "sgt"),
    greater_equal=_comparison("oge", "sge"),
    equal=_comparison("oeq", "eq"),
    not_equal=_comparison("une", "ne"),
)
"""By the name of the NumPy function that each stands for. All of their operands are `Lanes`."""

_LOGIC: dict[str, Callable[..., Array]] = {
    "bitwise_and": _binary("and"),
    "bitwise_or": _binary("or"),
    "bitwise_xor": _binary("xor"),
    "invert": lambda a: a ^ (True if a.value.kind == MASK else -1),
    "left_shift": _binary("shl"),
    "right_shift": _binary("lshr"),
}


@kernel_functions.repeat.register
def _repeat(active: Lanes, improve: Callable, value: Any, limit: int) -> Lanes:
    trace = active.trace
    going, current, rounds = (LoopVariable(trace, active.lift(start).value) for start in (active, value, 1.0))
    with trace.while_any(going):
        active, value, done = (Lanes(trace, variable.get()) for variable in (going, current, rounds))
        better, again = improve(value)
        if active.ndim == 2 or active.lift(again).ndim == 2 or active.lift(better).ndim > value.ndim:
            raise Unsupported("repeat with a condition for each coordinate, or make a vector of a number")
        failed = (done >= limit) & again
        current.set(_where(active, _where(failed, active.lift(np.nan), better), value).value)
        going.set((active & again & ~failed).value)
        rounds.set((done + 1).value)
    return Lanes(trace, current.get())


@kernel_functions.assemble.register
def _assemble(like: Lanes, common: Any, entries: dict[int, Any]) -> Lanes:
    trace = like.trace
    result = like.lift(common).numeric()
    if like.value.length or result.value.length:
        raise Unsupported("assemble a vector of another length than the iterate's")
    if entries:
        values = {index: like.lift(entry).numeric().value for index, entry in entries.items()}
        if any(value.is_field or index not in range(len(like)) for index, value in values.items()):
            raise Unsupported("add anything but a number to a coordinate, counted from 0")
        rest = Lanes(trace, trace.sparse(values))
        return rest + result if isinstance(common, Lanes) or np.any(common) else rest
    return result if result.ndim == 2 else Lanes(trace, trace.spread(result.value))
