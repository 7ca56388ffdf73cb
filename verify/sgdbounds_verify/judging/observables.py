"""Which simulated measure stands for a claim's left side, and what is known about it beforehand."""

import math
from dataclasses import dataclass

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Fact
from sgdbounds_bounds.claims.setting import Setting

WORDS = {
    "gap": "gap",
    "objective": "objective",
    "goldstein": "squared Goldstein measure",
    "moreau": "squared Moreau measure",
    "gradient-mapping": "squared gradient mapping",
    "normal-cone": "squared normal-cone measure",
    "tangent-cone": "squared tangent-cone measure",
}


@dataclass(frozen=True)
class Observed:
    """`from_above` says that the measure only bounds the claim's left side, so it can refute nothing."""

    measure: str
    from_above: bool = False

    @property
    def words(self) -> str:
        return WORDS[self.measure]


def observed_for(case: Case) -> Observed:
    if not isinstance(case.measure, s.Goldstein):
        return Observed(case.measure.name.replace("_", "-"))
    if case.measure.args[0] == s.radius:
        return Observed("goldstein")
    # The proof chooses the radius. The measure falls as the radius grows, and at 0 it is the normal cone's.
    return Observed("normal-cone", from_above=True)


def main_measure(setting: Setting) -> Observed:
    """What the algorithm's guarantees bound."""
    if setting.algorithm is s.Algorithm.MIRROR_DESCENT:
        return Observed("gap")
    return Observed("goldstein") if "radius" in setting.given else Observed("normal-cone", from_above=True)


def trivial_bound(measure: str, setting: Setting) -> float:
    """What the measure can never pass: G·D for the gap, and u² for the stationarity measures."""
    if measure == "objective":
        return math.inf
    gradient = s.G if setting.algorithm is s.Algorithm.MIRROR_DESCENT else s.u
    # The stationarity measures are Euclidean, while under the entropy map G bounds each coordinate.
    squared = gradient**2 * (s.n if Fact.L1 in setting.facts else 1)
    formula = gradient * s.D if measure == "gap" else squared
    constants = {symbol: setting.constants.get(symbol.name) for symbol in formula.free_symbols}
    known = {symbol: c.value for symbol, c in constants.items() if c is not None and c.origin.trusted}
    return float(formula.xreplace(known)) if len(known) == len(constants) else math.inf


def failure_probability(setting: Setting) -> float:
    """The delta at which tails are judged."""
    return float(_delta(setting))


def for_levels(setting: Setting) -> Setting:
    """The setting in which each claim gives a level of its measure: no accuracy, and a delta for the tails."""
    return setting.having({"epsilon": None, "delta": _delta(setting)})


def _delta(setting: Setting) -> sympy.Expr:
    return setting.value("delta") or sympy.Rational(1, 20)
