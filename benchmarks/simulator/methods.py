"""The peers' update rules, each written by hand with the values that sgdbounds has by default."""

from collections.abc import Callable
from dataclasses import dataclass, field

import sgdbounds as sb
from benchmarks.simulator.arrays import Array, Arrays
from benchmarks.simulator.peers import State

Oracle = Callable[[Array], Array]


@dataclass(frozen=True)
class Rule:
    """`move(arrays, state, step, oracle)` gives the next state, before x is projected."""

    move: Callable[[Arrays, State, Array, Oracle], State]
    start: Callable[[Arrays, Array], State] = field(default=lambda a, x: {})


def _heavy_ball(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    return {"x": s["x"] - step * ask(s["x"]) + 0.9 * (s["x"] - s["previous"]), "previous": s["x"]}


def _nesterov(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    y = s["x"] + 0.9 * (s["x"] - s["previous"])
    return {"x": y - step * ask(y), "previous": s["x"]}


def _scaled_down(least: float) -> Rule:
    def move(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
        g = ask(s["x"])
        return {"x": s["x"] - g * (step / a.xp.maximum(a.xp.sqrt(a.dot(g, g)), least))}

    return Rule(move)


def _adagrad_norm(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    g = ask(s["x"])
    squares = s["squares"] + a.dot(g, g)
    return {"x": s["x"] - g * (step / a.xp.sqrt(squares)), "squares": squares}


def _moments(s: State, g: Array) -> tuple[Array, Array]:
    return 0.9 * s["m"] + 0.1 * g, 0.999 * s["v"] + 0.001 * (g * g)


def _adam(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    (m, v), first, second = _moments(s, ask(s["x"])), 0.9 * s["first"], 0.999 * s["second"]
    root = a.xp.sqrt(1 - second)
    x = s["x"] - (step * root / (1 - first)) * m / (a.xp.sqrt(v) + 1e-8 * root)
    return {"x": x, "m": m, "v": v, "first": first, "second": second}


def _amsgrad(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    m, v = _moments(s, ask(s["x"]))
    most = a.xp.maximum(s["most"], v)
    return {"x": s["x"] - step * m / (a.xp.sqrt(most) + 1e-8), "m": m, "v": v, "most": most}


def _signum(a: Arrays, s: State, step: Array, ask: Oracle) -> State:
    m = 0.9 * s["m"] + 0.1 * ask(s["x"])
    return {"x": s["x"] - step * a.xp.sign(m), "m": m}


OWN = "a user's own"
SIGNUM = sb.Method("m_next = b*m + (1 - b)*g; x_next = proj(x - step*sign(m_next))", {"m": 0}, {"b": 0.9})

SGD = Rule(lambda a, s, step, ask: {"x": s["x"] - step * ask(s["x"])})
RULES = {
    "heavy-ball": Rule(_heavy_ball, lambda a, x: {"previous": x}),
    "nesterov": Rule(_nesterov, lambda a, x: {"previous": x}),
    "clipped": _scaled_down(1.0),
    "normalized": _scaled_down(1e-150),
    "adagrad-norm": Rule(_adagrad_norm, lambda a, x: {"squares": 0 * a.total(x) + 1e-4}),
    "adam": Rule(
        _adam, lambda a, x: {"m": 0 * x, "v": 0 * x, "first": a.xp.float64(1), "second": a.xp.float64(1)}
    ),
    "amsgrad": Rule(_amsgrad, lambda a, x: {"m": 0 * x, "v": 0 * x, "most": 0 * x}),
    OWN: Rule(_signum, lambda a, x: {"m": 0 * x}),
}
