"""Which method judges a reading: the prover and the search, or unrolling where those cannot take it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities import functions
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.judge import EmptyDomain, Judge
from sgdbounds_verify.inequalities.language.proposition import Proposition, proposition, scalar_region
from sgdbounds_verify.inequalities.language.syntax import Reading, nodes
from sgdbounds_verify.inequalities.records import Conclusion
from sgdbounds_verify.inequalities.sequences.induction import Induction
from sgdbounds_verify.inequalities.sequences.unrolling import counts, one_step, unrolled, with_closed_forms
from sgdbounds_verify.verdicts import Verdict

_LENGTHS_TRIED = 4
_DECIDED = (Verdict.PROVED, Verdict.REFUTED)


def judge_cases(cases: list[Reading], seed: int, budget: Budget, *, may_be_empty: bool = False) -> Conclusion:
    """The gravest outcome among the cases of a domain. Some of them may hold no point."""
    outcomes = []
    for i, case in enumerate(cases):
        try:
            outcomes.append(judge(case, seed, budget.share(min(1, 2 / (len(cases) - i)))))
        except EmptyDomain:
            if i == len(cases) - 1 and not (outcomes or may_be_empty):
                raise
        if outcomes and outcomes[-1].verdict is Verdict.REFUTED:
            break
    worst = max(outcomes, key=lambda x: x.verdict.gravity, default=Conclusion(Verdict.PROVED, ""))
    if worst.verdict is Verdict.PROVED and len(outcomes) > 1:
        method = "case by case: " + "; ".join(dict.fromkeys(x.method for x in outcomes))
        notes = tuple(dict.fromkeys(note for x in outcomes for note in x.notes))
        certificate = sum((x.certificate for x in outcomes), ())
        return Conclusion(Verdict.PROVED, method, notes=notes, certificate=certificate)
    return worst


def judge(reading: Reading, seed: int, budget: Budget) -> Conclusion:
    """The verdict on one reading."""
    reading = with_closed_forms(reading)
    if reading.sequences and counts(reading):
        with suppress(Intractable, BudgetSpent):
            if (outcome := judge(one_step(reading), seed, budget.share(0.5))).verdict is Verdict.PROVED:
                return outcome
    of_vectors = any(sequence.element.kind == "vector" for sequence in reading.sequences.values())
    if of_vectors or (
        functions.applies(reading) and (reading.sequences or any(x.op == "fold" for x in reading.terms))
    ):
        return _by_unrolling(reading, seed, budget)
    if functions.applies(reading):
        return functions.decide(reading, seed, budget)
    # Conditions on inner products are what certificates are good at, and the prover is not.
    certified = None
    with suppress(Intractable, BudgetSpent):
        if any(term.op == "call" and term.name in ("dot", "norm") for term in nodes(reading.clauses)):
            certified = functions.decide(reading, seed, budget.share(0.25))
    if certified and certified.verdict is Verdict.PROVED:
        return certified
    outcome = _of_numbers(proposition(reading), seed, budget)
    with suppress(Intractable, BudgetSpent):
        if outcome.verdict not in _DECIDED and any(term.kind == "vector" for term in reading.terms):
            certified = certified or functions.decide(reading, seed, budget)
            return certified if certified.verdict in _DECIDED else outcome
    return outcome


def _of_numbers(statement: Proposition, seed: int, budget: Budget) -> Conclusion:
    """The judge's verdict on the statement or, for endless series, on their partial sums."""
    endless = sympy.oo in statement.counts and not statement.is_random
    if endless and (partial := Induction(statement, budget.share(0.3)).partial_sums()):
        outcome, m = Judge(partial, seed, budget).outcome(), statement.spare("m").name
        if outcome.verdict is not Verdict.PROVED or "=" in statement.sign:  # A limit need not keep < strict.
            fixed = {x: y for x, y in outcome.point.values.items() if x != m} if outcome.point else None
            note = f"No term is negative, so the series is judged by its sums up to {m}."
            return replace(outcome, notes=(*outcome.notes, note), fixed=fixed)
    return Judge(statement, seed, budget).outcome()


def estimates(reading: Reading, name: str, budget: Budget) -> Iterator[tuple[float, Callable]]:
    """Guesses at the tightest value of a constant, for a method that is run for a given number of steps."""
    with suppress(Intractable, BudgetSpent, EmptyDomain):
        if functions.applies(reading) and not counts(reading := with_closed_forms(reading)):
            from sgdbounds_verify.inequalities.functions import deciding

            yield from deciding.estimates(unrolled(reading, {}), name, budget)


def _by_unrolling(reading: Reading, seed: int, budget: Budget) -> Conclusion:
    """Write the sequences out. Where their length is free, the first lengths can refute, and induction prove."""
    region = scalar_region(reading)
    spans = {n: region.ranges[n] for n in map(sympy.Symbol, counts(reading))}
    if all(span.low == span.high for span in spans.values()):
        return judge(unrolled(reading, {n: span.low for n, span in spans.items()}), seed, budget)
    tried = []
    for i in range(_LENGTHS_TRIED):
        values = {n: min((x.low if x.low.is_finite else sympy.S.Zero) + i, x.high) for n, x in spans.items()}
        # From the second length on, an iterate may be random where the claim takes it as given.
        with suppress(Intractable, BudgetSpent, InputError if i else EmptyDomain):
            outcome = judge(unrolled(reading, values), seed, budget.share(0.25))
            if outcome.verdict is Verdict.REFUTED:
                return outcome
            if outcome.verdict is not Verdict.INCONCLUSIVE:
                tried.append(" and ".join(f"{n} = {x}" for n, x in values.items()))
    if not tried:
        return Conclusion(Verdict.INCONCLUSIVE, "no length of the sequences could be written out and judged")
    plain = not functions.applies(reading) and not any(x.name == "prod" or x.op == "E" for x in reading.terms)
    if plain and (proved := Induction(proposition(reading), budget).proof()):
        return proved
    return Conclusion(Verdict.CONSISTENT, "no violation with " + ", ".join(dict.fromkeys(tried)))
