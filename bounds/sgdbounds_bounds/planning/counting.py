"""The number of steps after which a claim gives its target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from flint import arb

from sgdbounds_bounds.arithmetic.display import count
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
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_bounds.schedules.kinks import period
from sgdbounds_bounds.schedules.remaining import LONGEST

RANKING: tuple[Status, ...] = ("ok", "undecided", "unreachable", "inapplicable")

_MOST = f"1e{CEILING_EXPONENT}"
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
            attempts += (_with_one_step if bound_cases[0].schedule.step.has(s.auto) else _at_given_step)(jobs)
    except OutOfTimeError:
        attempts.append(replace(jobs[0], reason=f"no count was found in {_SECONDS} s"))
    best = min(attempts, key=lambda each: (RANKING.index(each.status), each.iterations or 0))
    settled = all(each.least or each.status in ("unreachable", "inapplicable") for each in attempts)
    return replace(best, least=best.least and settled)


def _at_given_step(jobs: list[Attempt]) -> Iterator[Attempt]:
    to_beat: float = math.inf  # the best count, once it is known that no count will be proved least
    for job in jobs:
        asked = job.asked
        # Where each probe is costly, the floats say where to start, and whether to.
        if asked.is_open or asked.has_blocks or (asked.has_windows and asked.schedule.step.has(s.k)):
            job = _tuned(job)
            if (job.guess or math.inf) > to_beat:
                continue
        yield (found := _certified(job))
        if found.iterations and not found.least:
            to_beat = min(to_beat, max(found.iterations, found.guess or 0) * 101 // 100)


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
        yield from (_certified(_tuned(job) if job.bound_case.is_open else job) for job in others)
    elif first.least:  # At the step chosen, the other cases matter only to the proof that the count is least.
        for job in others:
            chosen = job.asked.having({"auto": first.bound_case.values["auto"]})
            (found,) = _at_given_step([Attempt(chosen, chosen, job.margins)])
            yield replace(found, asked=job.asked)


def _good_end(bound_case: BoundCase, steps: int) -> int:
    """The next N worth trying. After a few restarts, the last iterate is best where a cycle's steps are least."""
    cycle = bound_case.has_blocks and period(bound_case.schedule.step)
    if not cycle or cycle > min(steps // 20, 10**6):
        return steps
    shape = Schedule(bound_case.schedule.step.xreplace({s.auto: 1}))
    return steps + int(shape.floats(steps % cycle, cycle, cycle)[0].argmin())


def _tuned(job: Attempt, safety: float = 0.0) -> Attempt:
    """The attempt with the choice that floats favour, and their count."""
    tuner, end = Tuner.towards(job.asked, job.margins, safety=safety), partial(_good_end, job.asked)

    def met_or_rising(n: int) -> Probe:
        here = tuner.probe(n)
        return Probe(here.holds or tuner.probe(n + 1 + n // 20).excess > here.excess, arb.nan())

    steps = crossing(lambda n: tuner.probe(end(n)), _FIRST_GUESS, bits=_COUNT_BITS)
    if steps is None and job.asked.case.bound.has(Remaining) and not job.asked.schedule.step.free_symbols:
        # At a constant step the last iterate's bound dips and then rises, and the search may have leapt the dip.
        dip = crossing(met_or_rising, bits=_COUNT_BITS)
        steps = dip if dip and tuner.probe(dip).holds else None
    if steps == 1:  # any choice that will do is as good as the best, which may lie at infinity
        tuner = replace(tuner, enough=-1e-3)
    # A step is worth printing short; a free parameter hardly is.
    guess = steps and steps + steps // (1024 if "auto" in tuner.names else 10_000)
    return replace(job, bound_case=tuner.rounded(tuner.best(end(guess or _FIRST_GUESS)), 0), guess=guess)


def _certified(job: Attempt) -> Attempt:
    """The outcome of an attempt, which may have been tuned already."""
    asked = job.asked
    if asked.has_blocks and (job.guess or 0) > LONGEST:
        return replace(
            job, reason=f"it would take about {count(job.guess)} iterations, but its sums stop at 1e150"
        )
    if not asked.is_open:
        return _counted(job)
    for safety in SAFETIES:
        tuned = _tuned(job, safety) if safety else job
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
    names = ["step" if name == "auto" else name for name in Tuner.towards(job.asked, job.margins).names]
    start, why = f"no choice of {remarks.listed(names)}", floors.estimated(job.asked, job.margins)
    if floors.ruled_out(job.asked, job.margins):
        return replace(job, status="unreachable", reason=f"{start} gives the target: {why}")
    return replace(job, reason=f"{start} was found that gives the target within {_MOST} iterations: {why}")


def _effort(bound_case: BoundCase, guess: int) -> int:
    """How many ranges of N may be tried in the proof that a count is least: about a fifth of a second's worth.

    A range takes 0.3 ms for most steps, and ten times that if they hold N. A step that repeats needs a range for
    each cycle, and unequal windows one each. Sums by blocks, and tuned steps that hold N, are not worth a proof.
    """
    step = bound_case.schedule.step
    stretched = "auto" in bound_case.values and bound_case.schedule.stretched
    if stretched or (bound_case.has_blocks and (step.free_symbols or guess > 10**9)):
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
    kind, steps = CountKind.UNDECIDED, None
    # Windows that start afresh at each N are too slow to search where the floats found nothing.
    if job.guess or not (job.asked.has_windows and job.asked.schedule.stretched):
        end, effort = partial(_good_end, job.bound_case), _effort(job.bound_case, guess)
        kind, steps = least(lambda n: required.probe(end(n)), required.fails_on, guess, effort)
    if steps is not None:
        return replace(job, status="ok", iterations=end(steps), least=kind is CountKind.LEAST)
    if kind is CountKind.NEVER:
        return replace(
            job, status="unreachable", reason=floors.in_the_long_run(required) or "it fails at every N"
        )
    if kind is CountKind.BEYOND:
        return replace(job, reason=f"it would take more than {_MOST} iterations")
    why = floors.in_the_long_run(required) or floors.estimated(job.bound_case, job.margins)
    return replace(job, reason=f"no count up to {_MOST} was found, though not all were ruled out; {why}")
