"""The verdict on one link: a quick search, then the prover, then a thorough search."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.algebra.reparametrisation import chart
from sgdbounds_verify.inequalities.budget import Budget, Intractable, OutOfTime
from sgdbounds_verify.inequalities.instances import Instance, OutOfRange, instantiate, shapes
from sgdbounds_verify.inequalities.language.statement import Statement
from sgdbounds_verify.inequalities.proof.prover import ROUTINE, Proof, Prover, joined
from sgdbounds_verify.inequalities.proof.reductions import reductions, without_normal_vectors
from sgdbounds_verify.inequalities.records import Outcome
from sgdbounds_verify.inequalities.search import Search, undefined_point
from sgdbounds_verify.inequalities.witness import UNKNOWN, holds, place, point
from sgdbounds_verify.results import Verdict


class EmptyDomain(InputError):
    """No point meets the conditions."""


class Judge:
    def __init__(self, statement: Statement, seed: int, budget: Budget) -> None:
        self.statement, self.budget = without_normal_vectors(statement), budget
        self.random = np.random.default_rng(seed)
        self.shapes, self.complete = shapes(self.statement)
        self.searches: dict[int, Search] = {}
        self.notes: dict[str, None] = {}

    def outcome(self) -> Outcome:
        every, rounds = range(len(self.shapes)), max(1, int(self.budget.left / 4))
        if found := self._hunt(every[:4], self.budget.share(0.4), thorough=False):
            return found
        if (proof := self.proof(self.budget.share(0.4 if self.statement.sizes else 0.75))) is not None:
            return self._proved(proof)
        self._note_undefined()
        if found := self._hunt(every[4:], self.budget.share(0.5), thorough=False):
            return found
        closest = sorted(self.searches, key=lambda i: self.searches[i].best)
        chosen = list(dict.fromkeys([*every[:4], *closest[:2]]))
        return self._hunt(chosen * rounds, self.budget.share(0.9), thorough=True) or self._nothing_found()

    def _proved(self, proof: Proof) -> Outcome:
        if not proof:
            raise EmptyDomain("no point meets the conditions in where; check their signs and ranges")
        unseen = not any(search.entered for search in self.searches.values())
        notes = ("No point of the domain was found, so it may be empty.",) * unseen
        return Outcome(Verdict.PROVED, "by " + ", ".join(sorted(proof - ROUTINE or proof)), None, notes)

    def _search(self, i: int, budget: Budget) -> Search:
        if i not in self.searches:
            self.searches[i] = Search(
                instantiate(self.statement, self.shapes[i], budget), self.random, budget
            )
        return self.searches[i]

    def _hunt(self, chosen: Sequence[int], budget: Budget, *, thorough: bool) -> Outcome | None:
        for done, i in enumerate(chosen):
            try:
                share = budget.share(min(1, 3 / (len(chosen) - done)))
                search = self._search(i, share)
                if (values := search.run(share, thorough=thorough)) is not None:
                    return Outcome(
                        Verdict.REFUTED,
                        "a witness, certified in exact and ball arithmetic",
                        point(search.instance, values),
                    )
            except OutOfRange:
                self.notes["A position lies outside its vector; elements are counted from 1."] = None
            except Intractable:
                self.notes["Some cases are undefined, or too large to write out."] = None
            except OutOfTime:
                continue
        return None

    def proof(self, budget: Budget, *, guided: bool = True) -> Proof | None:
        """The prover alone. Unless `guided`, floats do not keep it from goals that look false."""
        with suppress(OutOfTime):
            for name, instances in self._routes(budget):
                last = not name or not self.complete
                with suppress(Intractable, OutOfTime):
                    prover = Prover(budget.share(1 if last and name != "rotation" else 0.6), guided=guided)
                    if (proof := joined(_prove(instance, prover) for instance in instances)) is not None:
                        return proof | {name} if name and proof else proof
        return None

    def _routes(self, budget: Budget) -> Iterator[tuple[str, Iterable[Instance]]]:
        with suppress(Intractable):
            yield from reductions(self.statement, budget)
        if self.complete:
            yield "", (self._search(i, budget).instance for i in range(len(self.shapes)))

    def _note_undefined(self) -> None:
        with suppress(Intractable, OutOfTime):
            for search in list(self.searches.values())[:3]:
                if (
                    values := undefined_point(search.instance, self.random, self.budget.share(0.2))
                ) is not None:
                    at = ", ".join(f"{x} = {value}" for x, value in place(search.instance, values).items())
                    fault = "undefined or divergent" if search.instance.convergence else "undefined"
                    self.notes[f"A side is {fault} at {at or 'every point'}; narrow the domain."] = None
                    return

    def _nothing_found(self) -> Outcome:
        searches = sorted(self.searches.values(), key=lambda search: search.best)
        found = ((search, search.tightest_point()) for search in searches)
        search, values = next(
            ((search, values) for search, values in found if values is not None), (None, {})
        )
        tightest = point(search.instance, values) if search else None
        if search is None or tightest is None or tightest.margin == UNKNOWN:
            method = "no point of the domain was found at which both sides can be computed"
            return Outcome(Verdict.INCONCLUSIVE, method, tightest, tuple(self.notes))
        if search.best < -1e-6 and not holds(search.instance.claim, values):
            method = "estimates in floats suggest a violation, but it could not be certified"
            return Outcome(Verdict.INCONCLUSIVE, method, tightest, tuple(self.notes))
        count = sum(other.points for other in searches)
        method = f"no violation at {count:,} points" if count > 1 else "no violation found"
        for n in self.statement.sizes:
            tried = sorted({other.instance.shape[n] for other in searches if other.points})
            method += f", with {n} = {', '.join(map(str, tried))}"
        return Outcome(Verdict.CONSISTENT, method, tightest, tuple(self.notes))


def _prove(instance: Instance, prover: Prover) -> Proof | None:
    """Both sides are defined, every expectation is finite and the claim holds. An empty domain needs no method."""
    domain = chart(instance.ranges, instance.conditions, prover.budget)
    if domain.empty:
        return frozenset()
    needs = (*instance.guards, *instance.convergence)
    if not domain.region.box and all(holds(c.at(domain.values), {}) for c in (*needs, instance.claim)):
        return frozenset({"exact and ball arithmetic"})
    if joined(prover.prove(need.at(domain.values), domain.region) for need in needs) is None:
        return None
    return prover.prove(instance.claim.at(domain.values), domain.region)
