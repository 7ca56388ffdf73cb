"""The verdict on a step: a few points for a counterexample, then a certificate, then more points."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from random import Random

import numpy as np
import sympy
from flint import fmpq
from threadpoolctl import ThreadpoolController

from sgdbounds_verify.inequalities.algebra.nodes import POSITIVE, SignCondition, variables
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.functions import counterexamples, wording
from sgdbounds_verify.inequalities.functions.building import build
from sgdbounds_verify.inequalities.functions.exact import ALLOWED, Assignment
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, square
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.points import generic, simple, where_negative
from sgdbounds_verify.inequalities.functions.proving import CertificateSearch
from sgdbounds_verify.inequalities.functions.rounding import WorstCase, worst_case
from sgdbounds_verify.inequalities.judge import EmptyDomain
from sgdbounds_verify.inequalities.language.syntax import Reading
from sgdbounds_verify.inequalities.proof.witness import Values, holds
from sgdbounds_verify.inequalities.records import Conclusion
from sgdbounds_verify.verdicts import Verdict

_FLOAT_FAULTS = (OverflowError, np.linalg.LinAlgError)
_FALSE = Constraint(square(ONE, fmpq(-1)), ">=", "0 >= 1")
_BLAS = ThreadpoolController()


@contextmanager
def _in_floats() -> Iterator[None]:
    """One thread, since more are far slower on a busy machine. No warnings, since floats only suggest."""
    with _BLAS.limit(limits=1), np.errstate(all="ignore"):
        yield


class Decision:
    """Raises `Intractable`, with the cause, for a statement outside the model."""

    def __init__(self, outline: Outline, stated: Parameters, seed: int = 0) -> None:
        self.outline, self.random, self.budget = outline, Random(seed), stated.budget
        if (model := build(self.outline, stated)) is None:
            raise EmptyDomain("no point meets the conditions in where and the constants of its classes")
        if not model.fits(model.rows(model.goals[0], distant=False)):
            raise Intractable("the step has more constraints than fit in 100 MB; take fewer steps")
        self.model, self.parameters, self.tried = model, model.parameters, 0
        self.worst: WorstCase | None = None
        added, named = self.parameters.assumed[len(stated.assumed) :], outline.reading.variables
        added = [c for c in added if all(x.name in named for x in variables(c.expression))]
        implied = ", ".join(map(self.parameters.said, added))
        self.implied = (f"The classes and formulas in where imply {implied}.",) * bool(added)
        undefined = [f"{x} may be undefined; narrow the domain." for x in model.undefined[:1]]
        self.notes = (*self.implied, *undefined)

    @_in_floats()
    def conclusion(self) -> Conclusion:
        """With many steps, a proof from the constraints between successive points comes first: it is quicker."""
        points, is_large = simple(self.parameters, self.random), self.model.is_large
        if not (has_example := self._has_example()):
            self._refuse_contradiction()
        more = chain(islice(generic(self.parameters, self.random), 6), points)
        found = (
            (self._proof(0.3, quick=True) if is_large else None)
            or self._refutation(islice(points, 1 if is_large else 6), 0.8 if is_large else 0.3)
            or self._proof(0.8)
            or self._refutation(islice(points, 8) if is_large else islice(more, 120), 1)
        )
        if found and found.verdict is Verdict.PROVED and not has_example:
            method = "the claim follows from the conditions, but no point was found that meets them"
            return Conclusion(Verdict.INCONCLUSIVE, f"{method}; they may be contradictory", None, self.notes)
        if found:
            return found
        if not self.tried:
            return Conclusion(Verdict.INCONCLUSIVE, "no point of the domain could be tried", None, self.notes)
        where = f" at {self.tried} values of the parameters" * (self.tried > 1)
        method = f"no certificate, and no counterexample{where}"
        return Conclusion(Verdict.CONSISTENT, method, None, self.notes)

    @_in_floats()
    def confirmed(self, worst: WorstCase, *, holds: bool) -> Conclusion | None:
        """The verdict that a worst case suggests, if its own multipliers or its own point lead to it."""
        self.worst = worst
        if holds:
            return self._proof(1, quick=True) if self._has_example() else None
        return self._refutation(islice(simple(self.parameters, self.random), 1), 1)

    def _refutation(self, points: Iterator[Values], share: float) -> Conclusion | None:
        budget = self.budget.share(share)
        with suppress(BudgetSpent, Intractable, *_FLOAT_FAULTS):
            for point in map(self.parameters.at, points):
                with suppress(Intractable, *_FLOAT_FAULTS):
                    for found, goal in counterexamples.at(self.outline, point, budget, None, self.worst):
                        return wording.refutation(found, goal, self.outline, self.implied)
                    self.tried += 1
        return None

    def _proof(self, share: float, *, quick: bool = False) -> Conclusion | None:
        """A proof, or else a counterexample where the weights of a failed one turn negative."""
        search = CertificateSearch(self.outline, self.random, self.budget.share(share), quick, self.worst)
        with suppress(BudgetSpent, *_FLOAT_FAULTS):
            if proof := search.proof(self.model):
                method = "by a certificate, checked in exact arithmetic"
                return Conclusion(Verdict.PROVED, method, None, self.notes, certificate=tuple(proof))
        doubtful = (x for weight in search.doubts[:4] for x in where_negative(self.parameters, weight))
        return self._refutation(doubtful, 0.3)

    def _refuse_contradiction(self) -> None:
        """A proof from hypotheses that nothing meets is worth nothing."""
        for text in ["", *(c.text for c in self.model.hypotheses if c.sign == ">")]:
            search = CertificateSearch(self.outline, self.random, self.budget.share(0.2))
            search.goals = partial(_denial, text)
            with suppress(BudgetSpent, *_FLOAT_FAULTS):
                if search.proof(self.model):
                    raise EmptyDomain("no point meets the hypotheses in where, which are contradictory")

    def _has_example(self) -> bool:
        """Every class has a function for which all vectors and values are 0, so that is tried first."""
        origin, budget = Assignment(self.model, 1, {}, {}), self.budget.share(0.15)
        values = ((origin.exact(origin.value(c.form)), ALLOWED[c.sign]) for c in self.model.hypotheses)
        at_origin = [SignCondition(*pair) for pair in values]
        with suppress(BudgetSpent, Intractable, *_FLOAT_FAULTS):
            for point in islice(simple(self.parameters, self.random), 8):
                examples = counterexamples.at(self.outline, self.parameters.at(point), budget, _FALSE, None)
                if all(holds(condition, point) for condition in at_origin) or any(examples):
                    return True
        return False


def decide(reading: Reading, seed: int, budget: Budget) -> Conclusion:
    with suppress(BudgetSpent):
        return Decision(outline := Outline(reading), outline.parameters(budget), seed).conclusion()
    return Conclusion(Verdict.INCONCLUSIVE, "the time ran out before the step was written out")


def estimates(reading: Reading, name: str, budget: Budget) -> Iterator[tuple[float, Callable]]:
    """For many steps: from the constraints between successive points, and then from all."""
    outline, constant = Outline(reading), sympy.Symbol(name)

    def judge(worst: WorstCase, value: Decimal, share: Budget) -> Conclusion | None:
        with suppress(Intractable, BudgetSpent):
            decision = Decision(outline, outline.parameters(share).at({constant: sympy.Rational(str(value))}))
            return decision.confirmed(worst, holds=(value > worst.value) == worst.larger_holds)
        return None

    if constant not in (stated := outline.parameters(budget)).ranges:
        return
    model = Decision(outline, stated.given(SignCondition(constant, POSITIVE))).model
    for distant in (False, True) if model.is_large and constant in model.parameters.generators else ():
        worst = None
        with suppress(ZeroDivisionError, *_FLOAT_FAULTS), _in_floats():
            worst = worst_case(model, constant, distant=distant)
        yield from [(worst.value, partial(judge, worst))] if worst else []


def _denial(text: str, model: Model) -> list[Constraint]:
    """That the strict hypothesis with this text fails; or, if there is none, that 0 >= 1."""
    strict = (c for c in model.hypotheses if (c.text, c.sign) == (text, ">"))
    return [c._replace(form=c.form * -1, sign=">=") for c in strict] or [_FALSE]
