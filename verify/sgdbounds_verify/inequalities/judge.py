"""The verdict on one link: a quick search, then the prover, then a thorough search."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from sympy import S

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.algebra.values import MAX_TERMS
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.proof.prover import ROUTINE, Proof, Prover, joined
from sgdbounds_verify.inequalities.proof.reductions import by_rotation, without_normal_vectors
from sgdbounds_verify.inequalities.proof.search import Search, undefined_point
from sgdbounds_verify.inequalities.proof.sized import MAX_DIMENSION, OutOfRange, instantiate, sizes_to_try
from sgdbounds_verify.inequalities.proof.witness import UNKNOWN, holds, place, point
from sgdbounds_verify.inequalities.records import Conclusion
from sgdbounds_verify.inequalities.sequences.forwards import LONG_RUNS, SHORT_RUNS, run_forwards
from sgdbounds_verify.inequalities.sequences.induction import Induction
from sgdbounds_verify.verdicts import Verdict

VACUOUS = "it follows from the conditions, but nothing was found that meets them; they may be contradictory"


class EmptyDomain(InputError):
    """No point meets the conditions."""

    def __init__(self, cause: str = "") -> None:
        super().__init__(cause or "no point meets the conditions in where; check their signs and ranges")


class Judge:
    """Searches one proposition for a witness and for a proof, sharing a budget between the two."""

    def __init__(self, statement: Proposition, seed: int, budget: Budget) -> None:
        self.statement, self.budget = without_normal_vectors(statement), budget
        self.random = np.random.default_rng(seed)
        self.searches: dict[int, Search] = {}
        self.notes: dict[str, None] = {}

    @cached_property
    def tried(self) -> list[dict]:
        return sizes_to_try(self.statement)[0]

    def outcome(self) -> Conclusion:
        lows = {x: span.low for x, span in self.statement.region().box}
        lengths = [self.statement.domain.lengths[x].xreplace(lows) for x in self.statement.vectors]
        most = 9 if len(self.statement.counts) > len(lengths) else MAX_DIMENSION
        long = any(x.is_Integer and most < x <= 2 * MAX_TERMS for x in lengths)  # Too long to write out.
        if long and (found := self._of_many_terms()):
            return found
        every, rounds = range(len(self.tried)), max(1, int(self.budget.left / 4))
        if found := self._hunt(every[:4], self.budget.share(0.4), thorough=False):
            return found
        if (proof := self.proof(self.budget.share(0.4 if self.statement.sizes else 0.75))) is not None:
            return self._proved(proof)
        if not long and (found := self._of_many_terms()):
            return found
        self._note_undefined()
        if found := self._hunt(every[4:], self.budget.share(0.5), thorough=False):
            return found
        closest = sorted(self.searches, key=lambda i: self.searches[i].best)
        chosen = list(dict.fromkeys([*every[:4], *closest[:2]]))
        return self._hunt(chosen * rounds, self.budget.share(0.9), thorough=True) or self._nothing_found()

    def _proved(self, proof: Proof) -> Conclusion:
        if not proof:
            raise EmptyDomain
        method = "by " + ", ".join(sorted(proof - ROUTINE or proof))
        return self._unless_vacuous(Conclusion(Verdict.PROVED, method))

    @property
    def _entered(self) -> bool:
        return any(search.entered for search in self.searches.values())

    def _unless_vacuous(self, proved: Conclusion) -> Conclusion:
        """Anything follows from conditions that nothing meets. A witness against 1 <= 0 is a point that does."""
        if self._entered:
            return proved
        absurd = replace(self.statement, left=S.One, sign="<=", right=S.Zero, guards=())
        if absurd == self.statement:
            raise EmptyDomain
        other = Judge(absurd, 0, self.budget)
        if other.outcome().verdict is Verdict.REFUTED or other._entered:
            return proved
        return Conclusion(Verdict.INCONCLUSIVE, VACUOUS)

    def _of_many_terms(self) -> Conclusion | None:
        """Short runs forwards; induction, which succeeds soon or seldom; and then long runs."""
        statement = self.statement
        if statement.is_random or not statement.counts:
            return None
        if refuted := run_forwards(statement, SHORT_RUNS, self.random, self.budget.share(0.1)):
            return refuted
        empty = self.searches and all(search.change.empty for search in self.searches.values())
        budget = Budget(min(self.budget.left / 2, 2 + self.budget.left / 50), self.budget.clock)
        if not empty and (proved := Induction(statement, budget).proof()):
            return self._unless_vacuous(proved)
        runs = LONG_RUNS if statement.vectors else {}
        return run_forwards(statement, runs, self.random, self.budget.share(0.4))

    def _search(self, i: int, budget: Budget) -> Search:
        if i not in self.searches:
            self.searches[i] = Search(instantiate(self.statement, self.tried[i], budget), self.random, budget)
        return self.searches[i]

    def _hunt(self, chosen: Sequence[int], budget: Budget, *, thorough: bool) -> Conclusion | None:
        for done, i in enumerate(chosen):
            try:
                share = budget.share(min(1, 3 / (len(chosen) - done)))
                search = self._search(i, share)
                if (values := search.run(share, thorough=thorough)) is not None:
                    method = "a witness, certified in exact and ball arithmetic"
                    return Conclusion(Verdict.REFUTED, method, point(search.instance, values))
            except OutOfRange:
                self.notes["A position lies outside its vector; elements are counted from 1."] = None
            except Intractable:
                self.notes["Some cases are undefined, or too large to write out."] = None
            except BudgetSpent:
                continue
        return None

    def proof(self, budget: Budget, *, guided: bool = True) -> Proof | None:
        """The prover alone. Unless `guided`, floats do not keep it from goals that look false."""
        with suppress(Intractable, BudgetSpent):
            turned = by_rotation(self.statement, budget)
            if (proof := Prover(budget.share(0.6), guided=guided).prove_all(turned)) is not None:
                return proof and proof | {"rotation"}
        with suppress(Intractable, BudgetSpent):
            if sizes_to_try(self.statement)[1]:
                instances = (self._search(i, budget).instance for i in range(len(self.tried)))
                return joined(map(Prover(budget, guided=guided).prove_all, instances))
        return None

    def _note_undefined(self) -> None:
        with suppress(Intractable, BudgetSpent):
            for search in list(self.searches.values())[:3]:
                values = undefined_point(search.instance, self.random, self.budget.share(0.2))
                if values is not None:
                    at = ", ".join(f"{x} = {value}" for x, value in place(search.instance, values).items())
                    fault = "undefined or divergent" if search.instance.convergence else "undefined"
                    self.notes[f"A side is {fault} at {at or 'every point'}; narrow the domain."] = None
                    return

    def _nothing_found(self) -> Conclusion:
        searches = sorted(self.searches.values(), key=lambda search: search.best)
        found = ((search, search.tightest_point()) for search in searches)
        search, values = next(((x, at) for x, at in found if at is not None), (None, {}))
        tightest = point(search.instance, values) if search else None
        if search is None or tightest is None or tightest.margin == UNKNOWN:
            method = "no point of the domain was found at which both sides can be computed"
            return Conclusion(Verdict.INCONCLUSIVE, method, tightest, tuple(self.notes))
        if search.best < -1e-6 and not holds(search.instance.claim, values):
            method = "estimates in floats suggest a violation, but it could not be certified"
            return Conclusion(Verdict.INCONCLUSIVE, method, tightest, tuple(self.notes))
        count = sum(other.points for other in searches)
        method = f"no violation at {count:,} points" if count > 1 else "no violation found"
        for n in self.statement.sizes:
            tried = sorted({other.instance.sizes[n] for other in searches if other.points})
            method += f", with {n} = {', '.join(map(str, tried))}"
        return Conclusion(Verdict.CONSISTENT, method, tightest, tuple(self.notes))
