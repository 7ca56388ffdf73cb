"""The number of steps after which a claim gives its target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.inverter import CEILING, CEILING_EXPONENT, CountKind, Probe, crossing, least
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError, time_limit
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.expressions import Remaining
from sgdbounds_bounds.planning import floors, remarks
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.estimate import Estimate
from sgdbounds_bounds.planning.margins import Margin, requirements
from sgdbounds_bounds.planning.records import RANKING, Status
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import SAFETIES, Tuner

_RESOLUTION = 1e-5  # of the logarithms that the tuner chooses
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


def best_attempt(bound_cases: list[BoundCase], *, markov: bool) -> Attempt:
    """The fewest steps over the cases of one claim. With `auto`, the best case chooses the step for all."""
    jobs = [(bound_case, requirements(bound_case.case, markov=markov)) for bound_case in bound_cases]
    attempts: list[Attempt] = []
    try:
        with time_limit(_SECONDS):
            tuned = bound_cases[0].schedule.step.has(s.auto)
            for attempt in _with_tuned_step(jobs) if tuned else (_attempt(*job) for job in jobs):
                attempts.append(attempt)
    except OutOfTimeError:
        bound_case, margins = jobs[0]
        reason = f"no count was found in {_SECONDS} s"
        attempts.append(Attempt(bound_case, bound_case, margins, "undecided", reason=reason))
    best = min(attempts, key=lambda attempt: attempt.rank)
    settled = all(each.least or each.status in ("unreachable", "inapplicable") for each in attempts)
    return replace(best, least=best.least and settled)


def _with_tuned_step(jobs: list[tuple[BoundCase, tuple[Margin, ...]]]) -> Iterator[Attempt]:
    tuned, leader = {0: _tune(*jobs[0], SAFETIES[0])}, 0
    for index, (bound_case, margins) in enumerate(jobs[1:], 1):
        # Only a case that is ahead at the leader's count is worth a search of its own.
        lead = tuned[leader].steps
        if (
            not lead
            or Tuner.towards(bound_case, margins).best(Estimate(bound_case, lead), {}, _RESOLUTION).excess
            < -1e-3
        ):
            tuned[index] = _tune(bound_case, margins, SAFETIES[0])
            leader = min(tuned, key=lambda each: tuned[each].steps or CEILING + 1)
    first = _attempt(*jobs[leader], tuned[leader])
    yield first
    for index, (bound_case, margins) in enumerate(jobs):
        if index != leader and first.status != "ok":
            yield _attempt(bound_case, margins, tuned.get(index))
        elif index != leader and first.least:
            # At the step chosen, the other cases matter only to the proof that the count is least.
            chosen = bound_case.having({"auto": first.bound_case.values["auto"]})
            yield replace(_attempt(chosen, margins), asked=bound_case)


def _tune(bound_case: BoundCase, margins: tuple[Margin, ...], safety: float) -> _Tuned:
    tuner = Tuner.towards(bound_case, margins, safety)

    def probe(n: int) -> Probe:
        return tuner.best(Estimate(bound_case, n), {}, _RESOLUTION).probe

    def met_or_rising(n: int) -> Probe:
        return Probe(probe(n).holds or probe(n + 1 + n // 20).excess > probe(n).excess, arb.nan())

    steps = crossing(probe, _FIRST_GUESS, bits=_COUNT_BITS)
    if steps is None and bound_case.case.bound.has(Remaining) and not bound_case.schedule.step.free_symbols:
        # At a constant step the last iterate's bound dips and then rises, and the search may have leapt the dip.
        dip = crossing(met_or_rising, bits=_COUNT_BITS)
        steps = dip if dip and probe(dip).holds else None
    # A step is worth printing short; a free parameter hardly is.
    allowed = _FIRST_GUESS if steps is None else steps + steps // (1000 if "auto" in tuner.names else 10_000)
    estimate = Estimate(bound_case, allowed)
    if steps == 1:  # any choice that will do is as good as the best, which may lie at infinity
        tuner = replace(tuner, enough=-1e-3)
    return _Tuned(steps and allowed, tuner.rounded(estimate, {}, tuner.best(estimate, {}, _RESOLUTION), 0))


def _attempt(bound_case: BoundCase, margins: tuple[Margin, ...], tuned: _Tuned | None = None) -> Attempt:
    if not bound_case.is_open:
        # Each probe of unequal windows is costly, so the floats say where to start.
        costly = (bound_case.has_windows or bound_case.has_blocks) and bound_case.schedule.step.has(s.k)
        return _count(bound_case, bound_case, margins, (costly and _tune(bound_case, margins, 0).steps) or 1)
    for safety in SAFETIES:
        steps, values = tuned if tuned and not safety else _tune(bound_case, margins, safety)
        if steps is None:
            return _out_of_reach(bound_case, bound_case.having(values), margins)
        attempt = _count(bound_case, bound_case.having(values), margins, steps)
        if attempt.status == "ok":
            return replace(attempt, least=attempt.least and not bound_case.tunables)
    if attempt.status == "inapplicable":
        return attempt
    return replace(
        attempt,
        status="undecided",
        reason=f"the choice that floats favour is not certified: {attempt.reason}",
    )


def _out_of_reach(asked: BoundCase, nearest: BoundCase, margins: tuple[Margin, ...]) -> Attempt:
    """No choice was found. That proves nothing, unless every choice can be ruled out."""
    unmet = Requirements(nearest, margins).unmet_at()
    if unmet and not unmet[0].on_target:
        return Attempt(
            asked, nearest, margins, "inapplicable", reason=remarks.comparison(nearest, 1, unmet[0])
        )
    proved, reason = floors.for_every_choice(asked, margins)
    return Attempt(asked, nearest, margins, "unreachable" if proved else "undecided", reason=reason)


def _effort(bound_case: BoundCase, guess: int) -> int:
    """How many ranges of N may be tried in the proof that a count is least: about a fifth of a second's worth.

    A range takes 0.3 ms for most steps, and ten times that if they hold N. Unequal windows need about one range
    each, so only short runs are tried. Sums by blocks, and tuned steps that hold N, are not worth a proof.
    """
    step = bound_case.schedule.step
    if (bound_case.has_blocks and step.free_symbols) or (
        "auto" in bound_case.values and step.has(s.N) and step.has(s.k)
    ):
        return 0
    if bound_case.has_windows and step.free_symbols:
        return 0 if step.has(s.N) or guess > 10**6 else 80 if guess > 2000 else 1000
    return 80 if (step + bound_case.schedule.bias).has(s.N) else 600


def _count(asked: BoundCase, bound_case: BoundCase, margins: tuple[Margin, ...], guess: int) -> Attempt:
    required = Requirements(bound_case, margins)

    def without_count(status: Status, reason: str) -> Attempt:
        return Attempt(asked, bound_case, margins, status, reason=reason)

    if unmet := required.unmet_at():
        margin, holds = unmet
        status: Status = "undecided" if holds is None else "unreachable" if margin.goal else "inapplicable"
        return without_count(status, remarks.comparison(bound_case, 1, margin))
    count = least(required, guess, _effort(bound_case, guess))
    if count.n is not None:
        return Attempt(asked, bound_case, margins, "ok", count.n, count.kind is CountKind.LEAST)
    if count.kind is CountKind.NEVER:
        return without_count("unreachable", floors.in_the_long_run(required) or "it fails at every N")
    if count.kind is CountKind.BEYOND:
        return without_count("undecided", f"it would take more than 1e{CEILING_EXPONENT} iterations")
    found = f"no count up to 1e{CEILING_EXPONENT} was found, though not all were ruled out"
    return without_count(
        "undecided", f"{found}; {floors.in_the_long_run(required) or floors.estimated(bound_case, margins)}"
    )
