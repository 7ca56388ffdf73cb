"""The number of steps after which a claim gives its target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from flint import arb

from sgdbounds_bounds.arithmetic.inverter import CEILING_EXPONENT, CountKind, Probe, crossing, least
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError, time_limit
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import Remaining
from sgdbounds_bounds.planning import floors, remarks
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.margins import Margin, requirements
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import SAFETIES, Tuner
from sgdbounds_bounds.plans import Status
from sgdbounds_bounds.schedules.kinks import period

RANKING: tuple[Status, ...] = ("ok", "undecided", "unreachable", "inapplicable")

_FIRST_GUESS = 1000
_COUNT_BITS = 16  # the floats only say where the certified search starts
_SECONDS = 4
"""The CPU time that one claim's search may take. Only unusual schedules come near it."""


@dataclass(frozen=True)
class Attempt:
    """The search for one case's count. `asked` is the case as given, and `bound_case` has the tuned values."""

    asked: BoundCase
    bound_case: BoundCase
    margins: tuple[Margin, ...]
    guess: int | None = None  # the count by floats, if they were asked and found one
    status: Status = "undecided"
    iterations: int | None = None
    least: bool = False
    reason: str | None = None


def best_attempt(bound_cases: list[BoundCase], *, markov: bool) -> Attempt:
    """The fewest steps over the cases of one claim. With `auto`, the best case chooses the step for all."""
    jobs = [Attempt(each, each, requirements(each.case, markov=markov)) for each in bound_cases]
    attempts: list[Attempt] = []
    try:
        with time_limit(_SECONDS):
            attempts += (
                _with_one_step(jobs) if bound_cases[0].schedule.step.has(s.auto) else map(_certified, jobs)
            )
    except OutOfTimeError:
        attempts.append(replace(jobs[0], reason=f"no count was found in {_SECONDS} s"))
    best = min(attempts, key=lambda each: (RANKING.index(each.status), each.iterations or 0))
    settled = all(each.least or each.status in ("unreachable", "inapplicable") for each in attempts)
    return replace(best, least=best.least and settled)


def _with_one_step(jobs: list[Attempt]) -> Iterator[Attempt]:
    leader, others = _tuned(jobs[0]), []
    for job in jobs[1:]:
        # Only a case that is ahead at the leader's count is worth a search of its own.
        ahead = not leader.guess or Tuner.towards(job.asked, job.margins).best(leader.guess).excess < -1e-3
        rival = _tuned(job) if ahead else job
        leader, loser = sorted((leader, rival), key=lambda each: each.guess or math.inf)
        others.append(loser)
    yield (first := _certified(leader))
    if first.status != "ok":
        yield from map(_certified, others)
    elif first.least:  # At the step chosen, the other cases matter only to the proof that the count is least.
        for job in others:
            chosen = job.asked.having({"auto": first.bound_case.values["auto"]})
            yield replace(_certified(Attempt(chosen, chosen, job.margins)), asked=job.asked)


def _tuned(job: Attempt, safety: float = 0.0) -> Attempt:
    """The attempt with the choice that floats favour, and their count."""
    tuner = Tuner.towards(job.asked, job.margins, safety=safety)

    def probe(n: int) -> Probe:
        return tuner.best(n).probe

    def met_or_rising(n: int) -> Probe:
        return Probe((here := probe(n)).holds or probe(n + 1 + n // 20).excess > here.excess, arb.nan())

    steps = crossing(probe, _FIRST_GUESS, bits=_COUNT_BITS)
    if steps is None and job.asked.case.bound.has(Remaining) and not job.asked.schedule.step.free_symbols:
        # At a constant step the last iterate's bound dips and then rises, and the search may have leapt the dip.
        dip = crossing(met_or_rising, bits=_COUNT_BITS)
        steps = dip if dip and probe(dip).holds else None
    if steps == 1:  # any choice that will do is as good as the best, which may lie at infinity
        tuner = replace(tuner, enough=-1e-3)
    # A step is worth printing short; a free parameter hardly is.
    guess = steps and steps + steps // (1000 if "auto" in tuner.names else 10_000)
    return replace(job, bound_case=tuner.rounded(tuner.best(guess or _FIRST_GUESS), 0), guess=guess)


def _certified(job: Attempt) -> Attempt:
    """The outcome of an attempt, which may have been tuned already."""
    asked = job.asked
    if not asked.is_open:
        # Each probe of unequal windows is costly, so the floats say where to start.
        costly = (asked.has_windows or asked.has_blocks) and asked.schedule.step.has(s.k)
        return _counted(_tuned(job) if costly else job)
    for safety in SAFETIES:
        tuned = _tuned(job, safety) if safety or job.bound_case.is_open else job
        if tuned.guess is None:
            return _out_of_reach(tuned)
        if (attempt := _counted(tuned)).status == "ok":
            return replace(attempt, least=attempt.least and not asked.tunables)
    reason = f"the choice that floats favour is not certified: {attempt.reason}"
    return attempt if attempt.status == "inapplicable" else replace(tuned, reason=reason)


def _out_of_reach(job: Attempt) -> Attempt:
    """No choice was found. That proves nothing, unless every choice can be ruled out."""
    unmet = Requirements(job.bound_case, job.margins).unmet_at()
    if unmet and not unmet[0].on_target:
        return replace(job, status="inapplicable", reason=remarks.comparison(job.bound_case, 1, unmet[0]))
    proved, reason = floors.for_every_choice(job.asked, job.margins)
    return replace(job, status="unreachable" if proved else "undecided", reason=reason)


def _effort(bound_case: BoundCase, guess: int) -> int:
    """How many ranges of N may be tried in the proof that a count is least: about a fifth of a second's worth.

    A range takes 0.3 ms for most steps, and ten times that if they hold N. A step that repeats needs a range for
    each cycle, and unequal windows one each. Sums by blocks, and tuned steps that hold N, are not worth a proof.
    """
    step = bound_case.schedule.step
    stretched = "auto" in bound_case.values and step.has(s.N) and step.has(s.k)
    if stretched or (bound_case.has_blocks and step.free_symbols):
        return 0
    if bound_case.has_windows and step.free_symbols:
        return 0 if step.has(s.N) or guess > 10**6 else 80 if guess > 2000 else 1000
    repeats = "auto" in bound_case.values and period(step)
    return 80 if repeats or (step + bound_case.schedule.bias).has(s.N) else 600


def _counted(job: Attempt) -> Attempt:
    required, guess = Requirements(job.bound_case, job.margins), job.guess or 1
    if unmet := required.unmet_at():
        margin, holds = unmet
        status: Status = "undecided" if holds is None else "unreachable" if margin.goal else "inapplicable"
        return replace(job, status=status, reason=remarks.comparison(job.bound_case, 1, margin))
    kind, steps = least(required, guess, _effort(job.bound_case, guess))
    if steps is not None:
        return replace(job, status="ok", iterations=steps, least=kind is CountKind.LEAST)
    if kind is CountKind.NEVER:
        return replace(
            job, status="unreachable", reason=floors.in_the_long_run(required) or "it fails at every N"
        )
    if kind is CountKind.BEYOND:
        return replace(job, reason=f"it would take more than 1e{CEILING_EXPONENT} iterations")
    why = floors.in_the_long_run(required) or floors.estimated(job.bound_case, job.margins)
    return replace(
        job, reason=f"no count up to 1e{CEILING_EXPONENT} was found, though not all were ruled out; {why}"
    )
