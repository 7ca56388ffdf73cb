"""The number of steps after which a claim gives its target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.inverter import CEILING, CEILING_EXPONENT, Outcome, Probe, crossing, least
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError, time_limit
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import Remaining
from sgdbounds_bounds.planning import floors, remarks
from sgdbounds_bounds.planning.curve import Requirements
from sgdbounds_bounds.planning.estimate import Estimate
from sgdbounds_bounds.planning.instance import Instance
from sgdbounds_bounds.planning.margins import Margin, requirements
from sgdbounds_bounds.planning.records import RANKING, Status
from sgdbounds_bounds.planning.tuning import SAFETIES, Tuner

_RESOLUTION = 1e-5  # of the logarithms that the tuner chooses
_FIRST_GUESS = 1000
_COUNT_BITS = 16  # the floats only say where the certified search starts
_SECONDS = 4
"""The CPU time that one claim's search may take. Only unusual schedules come near it."""


@dataclass(frozen=True)
class Attempt:
    """`asked` is the instance as the user gave it, and `instance` the one that was certified."""

    asked: Instance
    instance: Instance
    margins: tuple[Margin, ...]
    status: Status
    iterations: int | None = None
    least: bool = False
    reason: str | None = None

    @property
    def rank(self) -> tuple[int, int]:
        return RANKING.index(self.status), self.iterations or 0


class _Tuned(NamedTuple):
    steps: int | None  # by the floats; None if they find no count
    values: dict[str, sympy.Expr]


def best_attempt(instances: list[Instance], *, markov: bool) -> Attempt:
    """The fewest steps over the cases of one claim. With `auto`, the best case chooses the step for all."""
    jobs = [(instance, requirements(instance.case, markov=markov)) for instance in instances]
    attempts: list[Attempt] = []
    try:
        with time_limit(_SECONDS):
            tuned = instances[0].schedule.step.has(s.auto)
            for attempt in _with_tuned_step(jobs) if tuned else (_attempt(*job) for job in jobs):
                attempts.append(attempt)
    except OutOfTimeError:
        instance, margins = jobs[0]
        reason = f"no count was found in {_SECONDS} s"
        attempts.append(Attempt(instance, instance, margins, "undecided", reason=reason))
    best = min(attempts, key=lambda attempt: attempt.rank)
    settled = all(each.least or each.status in ("unreachable", "inapplicable") for each in attempts)
    return replace(best, least=best.least and settled)


def _with_tuned_step(jobs: list[tuple[Instance, tuple[Margin, ...]]]) -> Iterator[Attempt]:
    tuned, leader = {0: _tune(*jobs[0], SAFETIES[0])}, 0
    for index, (instance, margins) in enumerate(jobs[1:], 1):
        # Only a case that is ahead at the leader's count is worth a search of its own.
        lead = tuned[leader].steps
        if (
            not lead
            or Tuner.towards(instance, margins).best(Estimate(instance, lead), {}, _RESOLUTION).excess < -1e-3
        ):
            tuned[index] = _tune(instance, margins, SAFETIES[0])
            leader = min(tuned, key=lambda each: tuned[each].steps or CEILING + 1)
    first = _attempt(*jobs[leader], tuned[leader])
    yield first
    for index, (instance, margins) in enumerate(jobs):
        if index != leader and first.status != "ok":
            yield _attempt(instance, margins, tuned.get(index))
        elif index != leader and first.least:
            # At the step chosen, the other cases matter only to the proof that the count is least.
            chosen = instance.having({"auto": first.instance.values["auto"]})
            yield replace(_attempt(chosen, margins), asked=instance)


def _tune(instance: Instance, margins: tuple[Margin, ...], safety: float) -> _Tuned:
    tuner = Tuner.towards(instance, margins, safety)

    def probe(n: int) -> Probe:
        return tuner.best(Estimate(instance, n), {}, _RESOLUTION).probe

    def met_or_rising(n: int) -> Probe:
        return Probe(probe(n).holds or probe(n + 1 + n // 20).excess > probe(n).excess, arb.nan())

    steps = crossing(probe, _FIRST_GUESS, bits=_COUNT_BITS)
    if steps is None and instance.case.bound.has(Remaining) and not instance.schedule.step.free_symbols:
        # At a constant step the last iterate's bound dips and then rises, and the search may have leapt the dip.
        dip = crossing(met_or_rising, bits=_COUNT_BITS)
        steps = dip if dip and probe(dip).holds else None
    # A step is worth printing short; a free parameter hardly is.
    allowed = _FIRST_GUESS if steps is None else steps + steps // (1000 if "auto" in tuner.names else 10_000)
    estimate = Estimate(instance, allowed)
    if steps == 1:  # any choice that will do is as good as the best, which may lie at infinity
        tuner = replace(tuner, enough=-1e-3)
    return _Tuned(steps and allowed, tuner.rounded(estimate, {}, tuner.best(estimate, {}, _RESOLUTION), 0))


def _attempt(instance: Instance, margins: tuple[Margin, ...], tuned: _Tuned | None = None) -> Attempt:
    if not instance.is_open:
        # Each probe of unequal windows is costly, so the floats say where to start.
        costly = (instance.has_windows or instance.has_blocks) and instance.schedule.step.has(s.k)
        return _count(instance, instance, margins, (costly and _tune(instance, margins, 0).steps) or 1)
    for safety in SAFETIES:
        steps, values = tuned if tuned and not safety else _tune(instance, margins, safety)
        if steps is None:
            return _out_of_reach(instance, instance.having(values), margins)
        attempt = _count(instance, instance.having(values), margins, steps)
        if attempt.status == "ok":
            return replace(attempt, least=attempt.least and not instance.tunables)
    if attempt.status == "inapplicable":
        return attempt
    return replace(
        attempt,
        status="undecided",
        reason=f"the choice that floats favour is not certified: {attempt.reason}",
    )


def _out_of_reach(asked: Instance, nearest: Instance, margins: tuple[Margin, ...]) -> Attempt:
    """No choice was found. That proves nothing, unless every choice can be ruled out."""
    unmet = Requirements(nearest, margins).unmet_for_any_count()
    if unmet and not unmet[0].on_target:
        return Attempt(
            asked, nearest, margins, "inapplicable", reason=remarks.comparison(nearest, 1, unmet[0])
        )
    proved, reason = floors.for_every_choice(asked, margins)
    return Attempt(asked, nearest, margins, "unreachable" if proved else "undecided", reason=reason)


def _effort(instance: Instance, guess: int) -> int:
    """How many ranges of N to try to rule out. Some schedules make each one costly."""
    step = instance.schedule.step
    if (instance.has_blocks and step.free_symbols) or (
        "auto" in instance.values and step.has(s.N) and step.has(s.k)
    ):
        return 0
    if instance.has_windows and step.free_symbols:
        return 0 if step.has(s.N) or guess > 10**6 else 80 if guess > 2000 else 1000
    return 80 if (step + instance.schedule.bias).has(s.N) else 600


def _count(asked: Instance, instance: Instance, margins: tuple[Margin, ...], guess: int) -> Attempt:
    curve = Requirements(instance, margins)

    def without_count(status: Status, reason: str) -> Attempt:
        return Attempt(asked, instance, margins, status, reason=reason)

    if unmet := curve.unmet_for_any_count():
        margin, holds = unmet
        status: Status = "undecided" if holds is None else "unreachable" if margin.goal else "inapplicable"
        return without_count(status, remarks.comparison(instance, 1, margin))
    count = least(curve, guess, _effort(instance, guess))
    if count.n is not None:
        return Attempt(asked, instance, margins, "ok", count.n, count.outcome is Outcome.LEAST)
    if count.outcome is Outcome.NEVER:
        return without_count("unreachable", floors.in_the_long_run(curve) or "it fails at every N")
    if count.outcome is Outcome.BEYOND:
        return without_count("undecided", f"it would take more than 1e{CEILING_EXPONENT} iterations")
    found = f"no count up to 1e{CEILING_EXPONENT} was found, though not all were ruled out"
    return without_count(
        "undecided", f"{found}; {floors.in_the_long_run(curve) or floors.estimated(instance, margins)}"
    )
