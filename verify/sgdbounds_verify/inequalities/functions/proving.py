"""Certificates that the exact checker accepts, in cases that cover the domain of the parameters."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from random import Random

from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, ZERO, SignCondition
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.functions import exact, rounding, wording
from sgdbounds_verify.inequalities.functions.building import build
from sgdbounds_verify.inequalities.functions.elimination import Elimination, Samples
from sgdbounds_verify.inequalities.functions.exact import Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.points import generic
from sgdbounds_verify.inequalities.functions.ratios import Number
from sgdbounds_verify.inequalities.records import Certificate

Case = tuple[SignCondition, ...]
Proof = list[Certificate] | None

_MAX_CASE_DEPTH = 5
_ROUNDED_FIRST = 9  # From this many vectors on, formulas for multipliers are slow to find and long to read.
_MAX_ELIMINATED = 30


@dataclass
class CertificateSearch:
    """A `quick` search, for many steps, only rounds, and uses no constraint between distant points."""

    outline: Outline
    random: Random
    budget: Budget
    quick: bool = False
    worst: rounding.WorstCase | None = None  # if one is at hand, only its multipliers are rounded
    goals: Callable[[Model], list[Constraint]] = lambda model: model.goals + model.needs
    doubts: list[Number] = field(default_factory=list)  # weights that may be negative where the claim fails

    def proof(self, model: Model, case: Case = ()) -> Proof:
        if model.undefined:
            return None
        if (kink := model.parameters.kink) is not None:
            halves = [SignCondition(kink, NONNEGATIVE), SignCondition(-kink, POSITIVE)]
            return self._cases(model, case, halves)
        found: list[Certificate] = []
        for goal in self.goals(model):
            if (part := self._goal(model, goal, case)) is None:
                if not model.draws or model.has_auxiliary_points:
                    return None
                wider = build(self.outline, model.parameters, auxiliary=True)
                return self.proof(wider, case) if wider else None
            found += part
        return found

    def _cases(self, whole: Model, case: Case, conditions: list[SignCondition]) -> Proof:
        """A proof for the part of the domain that meets each condition."""
        found: list[Certificate] = []
        for condition in conditions:
            try:
                model = build(self.outline, whole.parameters.given(condition))
            except Intractable:
                return None
            if model is None:
                continue
            if len(case) == _MAX_CASE_DEPTH or (part := self.proof(model, (*case, condition))) is None:
                return None
            found += part
        return found

    def _goal(self, model: Model, goal: Constraint, case: Case) -> Proof:
        for rows, identity in self._identities(model, goal):
            if (poles := exact.poles(rows[0], rows[1:], identity, model.parameters)) is not None:
                faces = [SignCondition(pole, ZERO) for pole in poles]
                if (rest := self._cases(model, case, faces)) is not None:
                    return [wording.certificate(model, rows, identity, case), *rest]
            elif not case:
                weights = exact.signed_weights(rows[1:], identity)
                self.doubts += islice(filterfalse(model.parameters.nonnegative, weights), 1)
        return None

    def _identities(self, model: Model, goal: Constraint) -> Iterator[tuple[list[Constraint], Identity]]:
        rows, size = model.rows(goal, distant=not self.quick), len(model.basis.names)
        wanted = len(self.worst.programme.scales) if self.worst else len(rows)
        rows = model.rows(goal) if wanted > len(rows) else rows
        fits = len(rows) == wanted and model.fits(rows)
        found = rounding.identities(rows, model.parameters, self.budget, self.worst) if fits else []
        rounded = ((rows, identity) for identity in found)
        if size >= _ROUNDED_FIRST:
            yield from rounded
        if size < _MAX_ELIMINATED and not self.quick:
            few = model.rows(goal, distant=not model.is_large)
            with suppress(ZeroDivisionError):
                yield from ((few, identity) for identity in self._eliminated(few, model.parameters))
        yield from rounded

    def _eliminated(self, rows: list[Constraint], parameters: Parameters) -> Iterator[Identity]:
        """The textbook's inequalities are preferred at first, then left out, and then the choice is random."""
        points = [parameters.coordinates(x) for x in islice(generic(parameters, self.random), 6)]
        samples, tried = Samples(rows, points, self.budget), []
        for attempt in range(6 if min(samples.margins, default=-1) > -1e-5 else 0):
            allowed = [i for i, row in enumerate(rows) if i and not (attempt % 2 and row.redundant)]
            keenness = [row.redundant if attempt < 2 else self.random.random() for row in rows]
            if (support := samples.support(allowed, keenness)) not in tried:
                tried.append(support)
                elimination = Elimination(samples, support, parameters.ring, self.budget.share(0.4))
                with suppress(BudgetSpent):
                    yield from islice(elimination.identities(), 3)
