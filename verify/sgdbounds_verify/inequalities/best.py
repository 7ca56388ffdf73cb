"""The tightest value of a constant, bracketed between one that is proved and one that is refuted."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Context, Decimal
from itertools import pairwise, product

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent
from sgdbounds_verify.inequalities.judge import EmptyDomain
from sgdbounds_verify.inequalities.language.syntax import Reading, Term, Variable, renamed
from sgdbounds_verify.inequalities.language.terms import number
from sgdbounds_verify.inequalities.records import Conclusion, Link
from sgdbounds_verify.verdicts import Verdict

Shortcut = Callable[[Decimal, Budget], Conclusion | None]
"""What may have a quick, exact verdict on a value near an estimate."""

WIDTH = Decimal("0.001")
_SIZES = [
    Decimal(x) for x in ("1", "2", "0.5", "10", "0.1", "0.7", "0.9", "1.5", "4", "1e3", "1e-3", "1e9", "1e-9")
]


def with_value(reading: Reading, name: str, value: Decimal) -> Reading:
    if reading.variables.get(name) != Variable():
        real = [x for x, variable in reading.variables.items() if variable == Variable()]
        way_out = suggest(name, real) if real else "it has none"
        raise InputError(f"best {quote(name)} is not a real constant of the statement; {way_out}")
    term = number(f"{abs(value):f}") if value >= 0 else Term("neg", (number(f"{-value:f}"),))
    claim, clauses = renamed((reading.claim, reading.clauses), {name: term})
    others = {x: variable for x, variable in reading.variables.items() if x != name}
    return Reading(claim, clauses, others, reading.sequences)


class Bisection:
    """`judge` gives the link with the constant at a value, and takes the verdict if that is known.

    Only `proved` and `refuted` count in the end.
    """

    def __init__(self, judge: Callable[[Decimal, Budget, Conclusion | None], Link], budget: Budget) -> None:
        self.judge, self.budget = judge, budget
        self.links: dict[Decimal, Link] = {}
        self.tried: set[Decimal] = set()  # also those that leave the domain empty

    def bracket(self, estimates: Iterable[tuple[float, Shortcut]]) -> tuple[Decimal | None, Decimal | None]:
        """A value that is proved and one that is refuted, as near each other as the budget allows."""
        with suppress(BudgetSpent):
            ends = []
            for estimate, shortcut in estimates:
                near, steps = Decimal(estimate), (Decimal(estimate) * side * WIDTH for side in (-1, 1))
                for value in (ends := [_simplest(near + x * 3 / 20, near + x * 9 / 20) for x in steps]):
                    self._try(value, 0.6, shortcut)
                if self._edge():
                    break
            for value in (x for x in ends if x not in self.links):
                self._try(value, 0.6)
            for value in (*_SIZES, Decimal(0), *(-x for x in _SIZES)):
                if self._edge():
                    break
                self._try(value, 0.05)
            while (edge := self._edge()) and not _are_close(*edge) and _between(*edge) not in self.tried:
                self._try(_between(*edge), 0.15)
        proved = [x for x in self.links if self._has(x, Verdict.PROVED)]
        refuted = [x for x in self.links if self._has(x, Verdict.REFUTED)]
        if proved and refuted:
            return min(product(proved, refuted), key=lambda pair: abs(pair[0] - pair[1]))
        return next(iter(proved), None), edge[1] if (edge := self._edge()) else next(iter(refuted), None)

    def _try(self, value: Decimal, share: float, shortcut: Shortcut | None = None) -> None:
        self.budget.tick()
        self.tried.add(value)
        with suppress(EmptyDomain):
            known = shortcut(value, self.budget.share(share)) if shortcut else None
            if known or not shortcut:
                self.links[value] = self.judge(value, self.budget.share(share), known)

    def _has(self, value: Decimal, verdict: Verdict) -> bool:
        return value in self.links and self.links[value].verdict is verdict

    def _edge(self) -> tuple[Decimal, Decimal] | None:
        """Two neighbours among the values tried: one that seems to hold, and one that is refuted."""
        judged = sorted(x for x in self.links if not self._has(x, Verdict.INCONCLUSIVE))
        pairs = (pair for low, high in pairwise(judged) for pair in ((low, high), (high, low)))
        return next((p for p in pairs if [self._has(x, Verdict.REFUTED) for x in p] == [False, True]), None)


def _are_close(a: Decimal, b: Decimal) -> bool:
    """No width is small beside 0, so there it is an absolute one."""
    return abs(a - b) < (WIDTH * min(abs(a), abs(b)) or 2 * _SIZES[-1])


def _between(a: Decimal, b: Decimal) -> Decimal:
    if a * b > 0 and not 0.1 < a / b < 10:
        return Context(1).plus((a * b).sqrt().copy_sign(a))
    if a * b > 0:
        return _simplest(a + (b - a) / 3, b - (b - a) / 3)
    return Decimal(0) if a * b else (a + b) / 1000


def _simplest(a: Decimal, b: Decimal) -> Decimal:
    """The number with the fewest digits between these two."""
    options = (Context(digits).normalize((a + b) / 2) for digits in range(1, 30))
    return next(x for x in options if min(a, b) <= x <= max(a, b))
