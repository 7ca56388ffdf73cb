"""The verdict on a step: a few points for a counterexample, then a certificate, then more points."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random

import numpy as np
import sympy
from flint import fmpq

from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, ZERO, SignCondition, variables
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.functions import exact, rounding, wording
from sgdbounds_verify.inequalities.functions.building import build
from sgdbounds_verify.inequalities.functions.counterexamples import Hunt
from sgdbounds_verify.inequalities.functions.elimination import Elimination, Samples
from sgdbounds_verify.inequalities.functions.exact import Assignment, Identity
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, square
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.programmes import Programme, Table
from sgdbounds_verify.inequalities.functions.ratios import Number, Ratio, factors, ratio
from sgdbounds_verify.inequalities.judge import EmptyDomain
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.language.syntax import Reading
from sgdbounds_verify.inequalities.proof.witness import Values, holds
from sgdbounds_verify.inequalities.records import Certificate, Conclusion
from sgdbounds_verify.results import Verdict

MAX_VECTORS = 130
_MAX_CASE_DEPTH = 5
_MAX_TREE_DRAWS = 4
_LAWS = ((fmpq(1, 2), fmpq(1, 2)), (fmpq(1, 10), fmpq(9, 10)))
_FALSE = Constraint(square(ONE, fmpq(-1)), ">=", "0 >= 1")

Goals = Callable[[Model], list[Constraint]]


class _Refuted(Exception):
    def __init__(self, outcome: Conclusion) -> None:
        self.outcome = outcome


class Decision:
    """Raises `Intractable`, with the cause, for a statement outside the model."""

    def __init__(self, reading: Reading, seed: int, budget: Budget) -> None:
        self.outline, self.random, self.budget = Outline(reading), Random(seed), budget
        stated = self.outline.parameters(budget)
        if (model := build(self.outline, stated)) is None:
            raise EmptyDomain("no point meets the conditions in where; check their signs and ranges")
        self.model, self.parameters, self.tried = model, model.parameters, 0
        if len(model.basis.names) > MAX_VECTORS or not Programme.fits(self._rows(model, distant=False)):
            raise Intractable(
                f"it has over {MAX_VECTORS} independent vectors, or too many constraints; take fewer steps"
            )
        added = [
            c
            for c in self.parameters.assumed[len(stated.assumed) :]
            if not self.parameters.roots.keys() & set(variables(c.expression))
        ]
        self.notes = [
            f"The classes and formulas in where imply {', '.join(map(self.parameters.said, added))}."
        ] * bool(added)
        self.notes += [f"{text} may be undefined; narrow the domain." for text in model.undefined[:1]]

    def outcome(self) -> Conclusion:
        points = self.parameters.simple_points(self.random)
        is_large = self.model.is_large
        try:
            with suppress(BudgetSpent):
                if is_large and (
                    proof := self._proof(self.parameters, _claim, (), self.budget.share(0.4), quick=True)
                ):
                    return self._proved(proof)
            with suppress(BudgetSpent):
                self._refute(
                    self.parameters,
                    islice(points, 1 if is_large else 6),
                    self.budget.share(0.7 if is_large else 0.3),
                )
            with suppress(BudgetSpent):
                if (proof := self._proof(self.parameters, _claim, (), self.budget.share(0.8))) is not None:
                    return self._proved(proof)
            with suppress(BudgetSpent):
                self._refute(self.parameters, islice(points, 8 if is_large else 120), self.budget)
        except _Refuted as refuted:
            return refuted.outcome
        if not self.tried:
            return Conclusion(
                Verdict.INCONCLUSIVE, "no point of the domain was tried", None, tuple(self.notes)
            )
        where = f" at {self.tried} values of the parameters" * (self.tried > 1)
        return Conclusion(
            Verdict.CONSISTENT, f"no certificate, and no counterexample{where}", None, tuple(self.notes)
        )

    def estimates(self, name: str) -> Iterator[float]:
        places = [i for i, x in enumerate(self.parameters.generators) if str(x) == name]
        for values in islice(
            self.parameters.simple_points(self.random), int(self.model.is_large and bool(places))
        ):
            for rows in (self._rows(self.model, distant=distant) for distant in (False, True)):
                if Programme.fits(rows):
                    yield from rounding.tightest(
                        rows, self.parameters.coordinates(values), places[0], self.budget
                    )

    @staticmethod
    def _rows(model: Model, *, distant: bool, goal: Constraint | None = None) -> list[Constraint]:
        goal = goal or model.goals[0]
        return [goal, *model.constraints(goal, distant=distant)]

    def _refute(self, parameters: Parameters, points: Iterable[Values], budget: Budget) -> None:
        for values in points:
            with suppress(Intractable):
                for found, goal in self._examples(parameters.at(values), lambda model: model.goals, budget):
                    raise _Refuted(self._refuted(found, goal))
                self.tried += 1

    def _examples(
        self, point: Parameters, goals: Goals, budget: Budget
    ) -> Iterator[tuple[Assignment, Constraint]]:
        """Points of the domain at which a goal fails."""
        if self.outline.draws:
            # What holds in L^2 holds for every law, and is quicker to try.
            relaxed = build(self.outline, point)
            if (
                relaxed is None
                or self.outline.draws > _MAX_TREE_DRAWS
                or not any(self._may_fail(relaxed, goal) for goal in goals(relaxed))
            ):
                return
        for law in _LAWS if self.outline.draws else [(fmpq(1),)]:
            if (model := build(self.outline, point, law)) is not None and len(
                model.basis.names
            ) <= MAX_VECTORS:
                room = self.outline.dimension(model.parameters) or MAX_VECTORS
                yield from (
                    (found, goal)
                    for goal in goals(model)
                    if (found := Hunt(model, goal, room, budget).counterexample())
                )

    def _may_fail(self, model: Model, goal: Constraint) -> bool:
        solution = (
            Table(self._rows(model, distant=True, goal=goal), model.parameters.coordinates({}))
            .programme()
            .solve()
        )
        return goal.sign == ">" or solution is None or solution.margin < -1e-8

    def _refuted(self, found: Assignment, goal: Constraint) -> Conclusion:
        parameters = found.model.parameters
        values = {
            x.name: written(value)
            for x, value in sorted(parameters.solved.items(), key=str)
            if x.name in self.outline.reading.variables
        }
        dimension = self.outline.dimension(parameters) or found.dimension
        notes = (*wording.description(found, dimension), *self.notes)
        free = {n.name: str(dimension) for n in variables(*self.outline.dimensions) if n.name not in values}
        point = wording.point(found, goal, values | free, dimension)
        return Conclusion(
            Verdict.REFUTED, "a counterexample, checked in exact arithmetic", point, notes, fixed=values
        )

    def _proved(self, proof: list[Certificate]) -> Conclusion:
        """A proof from hypotheses that nothing meets is worth nothing, so look for something that does."""
        notes, points = self.notes, []
        with suppress(BudgetSpent, Intractable):
            points = list(islice(self.parameters.simple_points(self.random), 1))
            origin = Assignment(self.model, 1, {}, {})
            at_origin = [
                SignCondition(origin.exact(origin.value(c.form)), exact.ALLOWED[c.sign])
                for c in self.model.hypotheses
            ]
            if not any(all(holds(c, values) for c in at_origin) for values in points):
                more = islice(self.parameters.simple_points(self.random), 8)
                points = [
                    values
                    for values in more
                    if any(
                        self._examples(self.parameters.at(values), lambda _: [_FALSE], self.budget.share(0.3))
                    )
                ][:1]
        if not points:
            self._refuse_contradiction()
            notes = [*notes, "Nothing was found that meets the hypotheses, so they may be contradictory."]
        return Conclusion(
            Verdict.PROVED,
            "by a certificate, checked in exact arithmetic",
            None,
            tuple(notes),
            certificate=tuple(proof),
        )

    def _refuse_contradiction(self) -> None:
        def denial(text: str) -> Goals:
            return lambda m: (
                [
                    c._replace(form=c.form * -1, sign=">=")
                    for c in m.hypotheses
                    if (c.text, c.sign) == (text, ">")
                ]
                or [_FALSE]
            )

        for text in ["", *(c.text for c in self.model.hypotheses if c.sign == ">")]:
            with suppress(BudgetSpent, _Refuted):
                if self._proof(self.parameters, denial(text), (), self.budget.share(0.5)) is not None:
                    raise EmptyDomain(
                        "the hypotheses in where are contradictory, so no point meets them; check their signs"
                    )

    def _proof(
        self,
        parameters: Parameters,
        goals: Goals,
        case: tuple[SignCondition, ...],
        budget: Budget,
        *,
        quick: bool = False,
    ) -> list[Certificate] | None:
        """Certificates for the goals, in cases that cover the domain."""

        def cases(whole: Parameters, conditions: list[SignCondition]) -> list[Certificate] | None:
            found: list[Certificate] = []
            for condition in conditions:
                if (
                    len(case) == _MAX_CASE_DEPTH
                    or (
                        part := self._proof(
                            whole.given(condition), goals, (*case, condition), budget, quick=quick
                        )
                    )
                    is None
                ):
                    return None
                found += part
            return found

        for auxiliary in (False, True)[: 1 + bool(self.outline.draws)]:
            try:
                model = (
                    self.model
                    if parameters is self.parameters and not auxiliary
                    else build(self.outline, parameters, auxiliary=auxiliary)
                )
            except Intractable:
                return None
            if model is None or model.undefined:
                return [] if model is None else None
            if (kink := model.parameters.kink) is not None:
                return cases(model.parameters, _sides(kink))
            proof: list[Certificate] = []
            for goal in goals(model):
                for rows, identity, conditions in self._identities(model, goal, budget, quick=quick):
                    if (rest := cases(model.parameters, conditions)) is not None:
                        said = "; ".join(map(model.parameters.said, case))
                        proof += (
                            [wording.certificate(model, goal, rows[1:], identity, said), *rest]
                            if identity
                            else rest
                        )
                        break
                else:
                    break
            else:
                return proof
        return None

    def _identities(
        self, model: Model, goal: Constraint, budget: Budget, *, quick: bool
    ) -> Iterator[tuple[list[Constraint], Identity | None, list[SignCondition]]]:
        """Identities that the checker accepts, with the cases that they leave. At last, two cases alone."""
        parameters, doubts, points = model.parameters, list[Number](), list[Values]()

        def searches() -> Iterator[tuple[list[Constraint], Identity]]:
            near, whole = (self._rows(model, distant=distant, goal=goal) for distant in (False, not quick))
            small, rounded_first = near if model.is_large else whole, quick or len(model.basis.names) > 8
            rounded = (
                (whole, x)
                for x in (rounding.identities(whole, parameters, budget) if Programme.fits(whole) else [])
            )
            yield from rounded if rounded_first else []
            if not quick and len(model.basis.names) < 30:
                points.extend(islice(parameters.generic_points(self.random), 6))
                yield from ((small, x) for x in self._eliminated(small, parameters, points, budget))
            yield from rounded

        for rows, identity in searches():
            poles = exact.poles(rows[0], rows[1:], identity, parameters)
            if poles is not None:
                yield rows, identity, [SignCondition(parameters.expression(pole), ZERO) for pole in poles]
                continue
            weights = [x for i, x in identity.multipliers.items() if rows[i + 1].sign != "="] + [
                x for x, _ in identity.squares or []
            ]
            for weight in islice(
                (x for x in weights if isinstance(x, Ratio) and not parameters.nonnegative(x)), 1
            ):
                # Where a weight turns negative, the claim is false or needs another certificate.
                negative = list(parameters.negative_points(weight))
                self._refute(parameters, negative, budget)
                points += [x for x in negative[:1] if all(1e-3 < abs(value) < 1e3 for value in x.values())]
                doubts += [
                    ratio(f)
                    for f, power in factors(weight)[1]
                    if power % 2 and not parameters.direction(ratio(f))
                ]
        for doubt in doubts[:1]:
            yield (
                [],
                None,
                _sides(parameters.expression(doubt)),
            )

    def _eliminated(
        self, rows: list[Constraint], parameters: Parameters, points: list[Values], budget: Budget
    ) -> Iterator[Identity]:
        """The textbook's inequalities are preferred at first, then left out, and then the choice is random."""
        samples, tried = None, []
        for attempt in range(6 if points else 0):
            if samples is None or len(samples.points) < len(points):
                try:
                    samples = Samples(rows, [parameters.coordinates(values) for values in points], budget)
                except ZeroDivisionError:
                    return
            if min(samples.margins) < -1e-5:
                return self._refute(parameters, [points[int(np.argmin(samples.margins))]], budget)
            allowed = [
                i
                for i, row in enumerate(rows)
                if i and not (attempt % 2 and row.redundant and not self.model.roots)
            ]
            support = samples.support(
                allowed, [row.redundant if attempt < 2 else self.random.random() for row in rows]
            )
            if (support, len(points)) not in tried:
                tried.append((support, len(points)))
                with suppress(BudgetSpent):
                    yield from islice(
                        Elimination(samples, support, parameters.ring, budget.share(0.4)).identities(), 3
                    )
        return None


def _claim(model: Model) -> list[Constraint]:
    return model.goals + model.needs


def _sides(test: sympy.Expr) -> list[SignCondition]:
    return [SignCondition(test, NONNEGATIVE), SignCondition(-test, POSITIVE)]
