"""Everything that a claim is evaluated in: constants with their origins, facts, and the schedule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONSTANT_STEP, FREE_RADIUS, UNBIASED, Fact
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.formulas.expressions import unfold
from sgdbounds_bounds.formulas.printing import text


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
    """A parameter's value: an exact number, already rounded to the side on which every bound stays true.

    `how` says in words where it comes from, and `default` that nobody gave it or anything that it rests on.
    """

    value: sympy.Expr
    origin: Origin = Origin.GIVEN
    how: str = ""
    default: bool = False


def _stand_in(formula: sympy.Expr, constants: Mapping[str, Constant]) -> Constant | None:
    """The formula's value, if every constant in it is known."""
    if any(symbol.name not in constants for symbol in formula.free_symbols):
        return None
    sources = {symbol: constants[symbol.name] for symbol in formula.free_symbols}
    value = formula.xreplace({symbol: source.value for symbol, source in sources.items()})
    how = f"taken as {formula}" if sources else "the default"
    return Constant(value, weakest(source.origin for source in sources.values()), how, default=not sources)


@dataclass(frozen=True)
class Setting:
    """The numbers and facts in which claims are evaluated, whether typed or proved of a problem.

    `given` holds the target (N, epsilon, delta, radius) and any fixed free parameters too.

    `step` and `bias` are expressions in k and N; `step` may hold `auto`. `reasons` says, for a fact or a
    constant that the problem lacks, why. `bias_origin` says how we know that `bias` bounds the bias.
    """

    algorithm: Algorithm
    given: Mapping[str, Constant]
    stated: Mapping[Fact, Origin]
    step: sympy.Expr | None = None
    bias: sympy.Expr = sympy.S.Zero
    bias_origin: Origin = Origin.PROVED
    reasons: Mapping[Fact | str, str] = field(default_factory=dict)

    @cached_property
    def constants(self) -> dict[str, Constant]:
        """The given constants and their stand-ins, which may rest on those that the papers list earlier."""
        constants = dict(self.given)
        for name, parameter in self.algorithm.parameters.items():
            if name not in constants and parameter.stand_in is not None:
                formula = parameter.stand_in
                choices = formula.args if isinstance(formula, sympy.Min) else (formula,)
                found = [constant for each in choices if (constant := _stand_in(each, constants))]
                if found:
                    constants[name] = min(found, key=lambda each: (not each.origin.trusted, each.value))
        return constants

    @cached_property
    def facts(self) -> dict[Fact, Origin]:
        """The stated facts and those that the question itself settles, whatever is stated of them."""
        facts = {f: origin for f, origin in self.stated.items() if self.given.keys().isdisjoint(f.denied_by)}
        if BIAS_BOUND in facts and self.bias == 0:
            facts.setdefault(UNBIASED, weakest([facts[BIAS_BOUND], self.bias_origin]))
        constant = self.step is not None and not self.step.has(s.k)
        settled = {CONSTANT_STEP: constant, FREE_RADIUS: "radius" not in self.given}
        facts |= dict.fromkeys(settled, Origin.PROVED)
        return {fact: origin for fact, origin in facts.items() if settled.get(fact, True)}

    def value(self, name: str) -> sympy.Expr | None:
        constant = self.constants.get(name)
        return None if constant is None else constant.value

    @property
    def floats(self) -> dict[str, float]:
        """The constants that the formulas of a method or a measure may name."""
        targets = ("N", "epsilon", "delta")
        return {name: float(each.value) for name, each in self.constants.items() if name not in targets}

    def having(self, values: Mapping[str, sympy.Expr | int | None]) -> "Setting":
        """A copy with these values set, or removed where they are None."""
        given = {name: constant for name, constant in self.given.items() if name not in values}
        changed = {name: value for name, value in values.items() if value is not None}
        added = {name: Constant(sympy.sympify(value, strict=True)) for name, value in changed.items()}
        return replace(self, given=given | added)

    def failed_facts(self, case: Case) -> list[Fact]:
        failed = [fact for fact in case.facts if fact not in self.facts]
        if case.step is None or self.step is None:
            return failed
        if (wanted := self.put_in(case.step)) is None:  # A target or a parameter in it may still be sought.
            unknown = Fact(f"the step is {text(case.step)}, and every name in that has a value")
            return failed if self.missing(case) else [*failed, unknown]
        if self._has_step(wanted):
            return failed
        return [*failed, Fact(f"the step is {text(case.step)}, or {text(wanted.evalf(6))} with these values")]

    def put_in(self, formula: sympy.Expr) -> sympy.Expr | None:
        """A schedule with the values of its constants, or None if one is missing."""
        values = {each: self.value(each.name) for each in formula.atoms(Parameter) - {s.N}}
        return None if None in values.values() else unfold(formula).xreplace(values)

    def _has_step(self, wanted: sympy.Expr) -> bool:
        """Whether the two agree to the digits in which a constant is proved, at steps spread over the run.

        Without an N, they must agree in runs of many lengths.
        """
        if self.step == wanted:
            return True
        if self.step is None or self.step.has(s.auto) or wanted.has(sympy.zoo, sympy.nan):
            return False
        counts = np.geomspace(2, 1e100, 200).round() if (N := self.value("N")) is None else [float(N)]
        at = {s.k: np.geomspace(1, counts, 200).round(), s.N: counts}
        ours, theirs = (approximate(each, at) + 0 * at[s.k] for each in (self.step, wanted))
        rounding = 1e-14 * theirs.max(axis=0) * wanted.has(s.N)  # what is left where a decay ends at 0
        return bool((abs(ours - theirs) <= 1e-9 * abs(theirs) + rounding).all())

    def missing(self, case: Case) -> list[str]:
        """The problem's constants that the case needs and this setting lacks."""
        needed = (
            each for each in case.parameters if each.role == "problem" and each.name not in self.constants
        )
        return [each.name for each in self.algorithm.in_order(needed)]

    def origin(self, case: Case) -> Origin:
        """The weakest origin among the constants and facts that the case rests on."""
        names = (each.name for each in case.parameters if each.role == "problem")
        return weakest(
            [self.constants[name].origin for name in names if name in self.constants]
            + [self.facts[fact] for fact in case.facts if fact in self.facts]
            + [self.bias_origin for expression in case.expressions if expression.has(s.bias)]
        )
