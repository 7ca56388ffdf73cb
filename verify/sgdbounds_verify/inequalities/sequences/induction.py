"""Induction over the first m of n terms. Invariants are only guessed here; `Deduction` proves every part."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra import nodes
from sgdbounds_verify.inequalities.algebra.nodes import Each, SignCondition, Summation, substitute, unknowns
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.records import Certificate, Conclusion
from sgdbounds_verify.inequalities.sequences.deduction import Deduction, cancelling, text, tidy
from sgdbounds_verify.verdicts import Verdict


class Induction:
    """The search for an invariant that implies one statement."""

    def __init__(self, statement: Proposition, budget: Budget) -> None:
        self.statement = statement = statement.indexed()
        self.claim = nodes.compared(statement.left, statement.sign, statement.right)
        self.m, region, sizes = statement.spare("m"), statement.region(), set(statement.sizes)
        ends = [x.args[-1] for x in unknowns(self.claim.expression)]
        self.n = (*nodes.variables(*ends), max((x for x in ends if x.is_Integer), default=S.One))[0]
        self.least = region.ranges[self.n].low if self.n in sizes & statement.domain.integers else self.n
        stated = [*region.facts, *(c for x in statement.sizes for c in region.ranges[x].conditions(x))]
        bounds = (e for e, signs in stated if -1 not in signs and set(nodes.variables(e)) <= sizes)
        extremes = (x for x in unknowns(self.claim.expression) if isinstance(x, nodes.Greatest))
        above = (Each(x - nodes.term_at(x, nodes.Index()), nodes.Index(), *x.args[2:]) for x in extremes)
        domain = replace(statement.domain, integers={*statement.domain.integers, self.m})
        domain = domain.given(*(SignCondition(x, nodes.NONNEGATIVE) for x in above))
        self.known = Deduction(domain, budget, tuple(bounds))

    def proof(self) -> Conclusion | None:
        statement, first = self.statement, min(self.least, S.One) if self.least.is_Integer else None
        needs = [(statement.left, nodes.ANY), (statement.right, nodes.ANY), *statement.guards]
        with suppress(Intractable, BudgetSpent):
            if first is None or not all(self.known.derive(*c) for c in needs):
                return None
            if self.n == 1:  # Any sums have cancelled, so there is nothing to run over.
                return Conclusion(Verdict.PROVED, "term by term") if self.known.derive(*self.claim) else None
            # The step may fail at first, as where the factor 1 - 2/k is negative.
            for low, count in dict.fromkeys([(first, 1), (self.least, 1), (first, 2), (first, 3)]):
                for invariant in dict.fromkeys(self._invariants(low + count - 1)):
                    with suppress(Intractable):
                        if cases := self._cases(invariant, range(low, low + count)):
                            method = f"by induction on {self.m}, up to {self.n}, of {text(invariant)}"
                            return Conclusion(Verdict.PROVED, method, certificate=tuple(cases))
        return None

    def partial_sums(self) -> Proposition | None:
        """For an upper bound on endless series whose terms are not negative, the bound on their sums up to m."""
        (gap, signs), statement, m = self.claim, self.statement, self.m
        series = [x for x in unknowns(gap) if x.func is Summation and x.args[3] == S.Infinity]
        lines = [coefficients(gap, x) for x in series]
        with suppress(Intractable, BudgetSpent):
            if series and 1 in signs and all(len(line) == 2 and not unknowns(line[1]) for line in lines):
                needs = [(Each(*x.args),) for x in series] + [(-line[1], nodes.POSITIVE) for line in lines]
                if all(self.known.derive(*need) for need in (*needs, *statement.guards)):
                    partial = statement.mapped({x: Summation(*x.args[:3], m) for x in series})
                    domain = self.known.domain.given(SignCondition(m, nodes.POSITIVE))
                    return replace(partial, guards=(), domain=domain)
        return None

    def _step(self, form: sympy.Expr, start: int) -> Deduction:
        """For m from `start` to n - 1, with sums cut back to the shortest one in the form."""
        shifts = (x.args[3] - self.m for x in unknowns(form) if isinstance(x, nodes.Fold))
        end = self.m + min((x for x in shifts if x.is_Integer), default=0)
        return replace(self.known.given(self.m - start, self.n - self.m - 1), end=end)

    def _cases(self, invariant: SignCondition, base: range) -> list[Certificate]:
        """The invariant in the base cases, the step from the last of them on, and the claim; or nothing."""
        m, n, known, found = self.m, self.n, self.known, list[Certificate]()
        step = replace(self._step(invariant.expression, base[-1]), assumed=(invariant,))
        tasks = [(f"{m} = {i}", known.given(n - i), invariant.at({m: S(i)})) for i in base]
        tasks.append((f"{m} >= {base[-1]}, from {m} to {m} + 1", step, invariant.at({m: m + 1})))
        if (last := invariant.at({m: n})) != self.claim:
            tasks.append((f"{m} = {n}", replace(known, assumed=(last,), end=step.end.subs(m, n)), self.claim))
        for case, deduction, goal in reversed(tasks):
            if not (lines := deduction.derive(*goal)):
                return []
            found.insert(0, Certificate(text(goal), case, tuple(lines)))
        return found

    def _invariants(self, start: int) -> Iterator[SignCondition]:
        """The claim at m, also without denominators, and made stronger; term by term; then closed forms."""
        (gap, signs), weak, m, n = self.claim, self.claim.signs | nodes.ZERO, self.m, self.n
        moved = {x: x if isinstance(x, nodes.Greatest) else x.subs(n, m) for x in unknowns(gap)}
        for form in dict.fromkeys(substitute(gap, moved | extra) for extra in ({n: m}, {})):
            weights = (c for x in unknowns(form) if x.func is Summation for c in coefficients(form, x)[1:])
            below = sympy.denom(tidy(next(weights, form))).as_independent(m, as_Add=False)[1]
            for scaled in dict.fromkeys([form, sympy.Add(*(below * x for x in sympy.Add.make_args(form)))]):
                yield SignCondition(scaled, signs)
                yield from (SignCondition(scaled - x, weak) for x in self._potentials(scaled, start) if x)
        zeros = [e for e, s in self.known.domain.conditions if s == nodes.ZERO and e.func is not Each][:2]
        for shift in (0, *zeros, *(-e for e in zeros), *(a - b for a in zeros for b in zeros if a != b)):
            sums = [x for x in unknowns(gap + shift) if len(coefficients(gap + shift, x)) == 2]
            if sums and all(x.func is Summation for x in sums):
                total = substitute(gap + shift, {x: Summation(*x.args[:3], m) for x in sums})
                rest = substitute(gap + shift, dict.fromkeys(sums, S.Zero))
                yield SignCondition(total + rest * (m / n - 1), signs)
        for total in (x for x in moved.values() if x.func is Summation):
            if (term := nodes.term_at(total, m)).has(m) and not nodes.parts(term, nodes.Node, nodes.Inert):
                error = _antidifference(term, m) - total
                error -= self.known.peeled(substitute(error, {m: S(start)}))
                yield from (SignCondition(side * error, weak) for side in (1, -1))

    def _potentials(self, form: sympy.Expr, start: int) -> Iterator[sympy.Expr]:
        """Terms that one step adds and the next takes back, such as the last of a telescoping sum."""
        m, peeled = self.m, self._step(form, start).peeled
        change = tidy(peeled(substitute(form, {m: m + 1}) - form))
        for x in (x for x in unknowns(change) if x.func is Summation):
            growth, line = coefficients(peeled(substitute(x, {m: m + 1})), x), coefficients(change, x)
            if len(growth) == len(line) == 2 and growth[1] != 1:
                yield tidy(line[1] / (growth[1] - 1)) * x
        rules = [e for e, _ in self.known.domain.conditions if e.func is Each and unknowns(e.args[0])[1:]]
        for k in (None, m + 1, m):
            rest = change
            for fact in (nodes.term_at(rule, k) for rule in reversed(rules) if k):
                rest = tidy(rest - cancelling(rest, fact) * fact)
            with suppress(Intractable, StopIteration):
                latest = next(x for x in unknowns(rest) if isinstance(x, nodes.Element))
                yield tidy(substitute(rest - substitute(rest, {latest: S.Zero}), {m: m - 1}))


def _antidifference(term: sympy.Expr, k: sympy.Symbol) -> sympy.Expr:
    """The sum up to k, less a constant, of a polynomial times q^k. For a power of k, its integral."""
    growth = sympy.Mul(*(x for x in sympy.Mul.make_args(term) if x.as_base_exp()[1].has(k)))
    if growth == 1:
        scale = sympy.powsimp(term / (term.diff(k) or 1))
        return sympy.powsimp(term * scale) / (tidy(1 + scale.diff(k)) or 1)
    q, rest, total = sympy.powsimp(growth.subs(k, k + 1) / growth), (term / growth).subs(k, k + 1), S.Zero
    for i in range(4):
        total, rest = total + (-q) ** i * rest / (q - 1 or 1) ** (i + 1), tidy(rest.subs(k, k + 1) - rest)
    return growth.subs(k, k + 1) * tidy(total)
