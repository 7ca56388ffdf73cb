"""Everything that a claim is evaluated in: constants with their origins, facts, and the schedule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Fact


class Origin(StrEnum):
    """Where a constant or a fact comes from, strongest first."""

    PROVED = "proved"
    GIVEN = "given"
    ESTIMATED = "estimated"
    CONTRADICTED = "contradicted"  # given, but the problem shows it to be false

    @property
    def trusted(self) -> bool:
        """Whether a bound that rests on it may be called a guarantee."""
        return self in (Origin.PROVED, Origin.GIVEN)


def weakest(origins: Iterable[Origin]) -> Origin:
    return max(origins, key=list(Origin).index, default=Origin.PROVED)


@dataclass(frozen=True)
class Constant:
    """An exact SymPy number, already rounded to the side on which every bound stays true."""

    value: sympy.Expr
    origin: Origin = Origin.GIVEN
    how: str = ""


STAND_INS: dict[str, sympy.Expr] = {
    "sigma_R": sympy.S.One,
    "kappa1": sympy.Integer(3),
    "a": sympy.S.Zero,  # the printed Lemma 3.8 gives it no value; 0 skips the step condition
    "R_1": s.R_sup,
    "nu": s.H,
    "nu1": s.H,
    "osc": s.D * s.u,
    "ell_mean": s.ell,
    "sigma": sympy.sqrt(s.n) * s.sigma_hat,
}
"""What takes the place of a constant that is not given."""


@dataclass(frozen=True)
class Setting:
    """`given` holds the target (N, epsilon, delta, radius) and any fixed free parameters too.

    `step` and `bias` are expressions in k and N; `step` may hold `auto`. `reasons` says, for a fact or a
    constant that the problem lacks, why. `bias_origin` says how we know that `bias` bounds the bias.
    """

    algorithm: s.Algorithm | None
    given: Mapping[str, Constant]
    stated: Mapping[Fact, Origin]
    step: sympy.Expr | None = None
    bias: sympy.Expr = sympy.S.Zero
    bias_origin: Origin = Origin.PROVED
    reasons: Mapping[Fact | str, str] = field(default_factory=dict)

    @cached_property
    def constants(self) -> dict[str, Constant]:
        """The given constants and their stand-ins."""
        constants = dict(self.given)
        for name, formula in STAND_INS.items():
            sources = {symbol: self.given.get(symbol.name) for symbol in formula.free_symbols}
            known = {symbol: source for symbol, source in sources.items() if source is not None}
            if name not in constants and len(known) == len(sources):
                value = formula.xreplace({symbol: source.value for symbol, source in known.items()})
                origin = weakest(source.origin for source in known.values())
                constants[name] = Constant(value, origin, f"taken as {formula}" if known else "the default")
        return constants

    @cached_property
    def facts(self) -> dict[Fact, Origin]:
        """The stated facts and those that the question itself settles."""
        facts = dict(self.stated)
        if self.step is not None and not self.step.has(s.k):
            facts[Fact.CONSTANT_STEP] = Origin.PROVED
        if "radius" not in self.given:
            facts[Fact.FREE_RADIUS] = Origin.PROVED
        return facts

    def value(self, name: str) -> sympy.Expr | None:
        constant = self.constants.get(name)
        return None if constant is None else constant.value

    def having(self, values: Mapping[str, sympy.Expr | int | None]) -> "Setting":
        """A copy with these values set, or removed where they are None."""
        given = {name: constant for name, constant in self.given.items() if name not in values}
        changed = {name: value for name, value in values.items() if value is not None}
        added = {name: Constant(sympy.sympify(value, strict=True)) for name, value in changed.items()}
        return replace(self, given=given | added)

    def failed_facts(self, case: Case) -> list[Fact]:
        return [fact for fact in case.facts if fact not in self.facts]

    def missing(self, case: Case) -> list[str]:
        """The problem's constants that the case needs and this setting lacks."""
        needed = (name for name in s.PARAMETERS if name in case.names and name not in self.constants)
        return [name for name in needed if s.PARAMETERS[name].role == "problem"]

    def origin(self, case: Case) -> Origin:
        """The weakest origin among the constants and facts that the case rests on."""
        names = (name for name in case.names if s.PARAMETERS[name].role == "problem")
        return weakest(
            [self.constants[name].origin for name in names if name in self.constants]
            + [self.facts[fact] for fact in case.facts if fact in self.facts]
            + [self.bias_origin for expression in case.expressions if expression.has(s.bias)]
        )


def asserted_facts(norm: str = "l2") -> dict[Fact, Origin]:
    """What typed constants assert when no problem stands behind them: the algorithms' assumptions."""
    settled_elsewhere = {Fact.SMOOTHED, Fact.CONSTANT_STEP, Fact.FREE_RADIUS}
    settled_elsewhere.add(Fact.L1 if norm == "l2" else Fact.L2)
    return {fact: Origin.GIVEN for fact in Fact if fact not in settled_elsewhere}
