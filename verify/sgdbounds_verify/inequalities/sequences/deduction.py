"""What follows for a few neighbouring elements from hypotheses that hold at every position.

Sums and elements count as unknowns. Multiples of the hypotheses cancel them, and the prover takes what is left.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import sympy
from sympy import S

from sgdbounds_bounds.formulas.expressions import Reduction, Vector, VectorSum, is_vector
from sgdbounds_verify.inequalities.algebra import nodes
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, ZERO, Each, Fold, SignCondition
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients, factorise
from sgdbounds_verify.inequalities.algebra.special import Gamma
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.language.proposition import Domain, Proposition
from sgdbounds_verify.inequalities.proof.prover import Prover
from sgdbounds_verify.inequalities.proof.reductions import by_rotation
from sgdbounds_verify.inequalities.proof.sized import instantiate
from sgdbounds_verify.inequalities.records import ProofLine

_SIGNS = {POSITIVE: ">", NONNEGATIVE: ">=", ZERO: "=", nodes.NONZERO: "!="}
_REACH = 5  # How many terms are taken out of a sum, and how many elements back a hypothesis is used.


@dataclass(frozen=True)
class Deduction:
    """Proofs on a domain, for integers that make all `bounds` at least 0. Sums are cut back to `end`."""

    domain: Domain
    budget: Budget
    bounds: tuple[sympy.Expr, ...]
    assumed: tuple[SignCondition, ...] = ()
    end: sympy.Expr = S.Zero
    effort: float = 0.4  # The share of the budget for one call of the prover.

    def given(self, *bounds: sympy.Expr) -> "Deduction":
        return replace(self, bounds=(*self.bounds, *bounds))

    def derive(self, e: sympy.Expr, signs: nodes.Signs = NONNEGATIVE) -> list[ProofLine]:
        """The lines of a proof that the expression is defined and has one of the signs; none if that fails."""
        if isinstance(e, Each):
            k, (first, last) = sympy.Dummy("k", len(self.bounds)), e.args[2:]
            inside = self.given(k - first, *[last - k] * (last != S.Infinity))
            return inside.derive(nodes.term_at(e, k), signs)
        if signs == nodes.ANY:
            return [ProofLine("1", "0 = 0", "it is defined")] * self._defined(e)
        lines = self._combined(SignCondition(short := self.peeled(e), signs), self._facts(short), 0)
        return lines if lines and self._defined(e) else []

    def peeled(self, expression: sympy.Expr) -> sympy.Expr:
        """With short sums and products written out, and the terms past `end` taken out of the others."""

        def rule(node: sympy.Expr) -> sympy.Expr | None:
            if not isinstance(node, nodes.Summation | nodes.Product):
                return node if isinstance(node, Fold) else None
            (term, index, first, last), join = node.args, sympy.Add if node.operation == "add" else sympy.Mul
            if (last - first).is_Integer and last - first < _REACH:
                return join(*(self.peeled(nodes.term_at(node, first + i)) for i in range(last - first + 1)))
            if last - self.end not in range(1, _REACH) or not self._within(last, first, last):
                return node
            # In sum(b^(t - j)*a[j], j=1..t), the earlier terms are b times those of the sum before.
            earlier = nodes.substitute(term, {x: x - 1 for x in nodes.variables(self.end)})
            ratio = sympy.powsimp(term / earlier) if earlier not in (term, 0) and join is sympy.Add else index
            rest = ratio * node.func(earlier, index, first, last - 1)
            if nodes.parts(ratio, nodes.Index) or not self._without_sums()._defined(rest):
                rest = node.func(term, index, first, last - 1)
            return self.peeled(join(rest, nodes.term_at(node, last)))

        return nodes.transform(expression, rule)

    def _without_sums(self) -> "Deduction":
        """For questions about the terms of a sum, which the hypotheses on sums would raise again."""
        simple = [c for c in self.domain.conditions if not nodes.parts(c.expression, Fold)]
        return replace(self, domain=replace(self.domain, conditions=simple), assumed=(), effort=0.03)

    def _within(self, k: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> bool:
        return _implied(k - first, self.bounds) and (last == S.Infinity or _implied(last - k, self.bounds))

    def _defined(self, node: sympy.Expr) -> bool:
        if isinstance(node, Fold):
            whole = all(nodes.is_whole(end, self._integers().__contains__) for end in node.args[2:])
            filled = node.operation != "Max" or self._within(node.args[2], *node.args[2:])
            return whole and filled and bool(self.derive(Each(*node.args), nodes.ANY))
        if isinstance(node, nodes.Element):
            whole = nodes.is_whole(node.args[1], self._integers().__contains__)
            return whole and self._within(node.args[1], *self.domain.ends(Vector(str(node.args[0]))))
        needs = [SignCondition(node.args[0], POSITIVE)] if isinstance(node, sympy.log | Gamma) else []
        if node.is_Pow:
            needs = nodes.power_guards(node.base, node.exp, self._integers().__contains__)
        return all(self.derive(*need) for need in needs) and all(map(self._defined, node.args))

    def _integers(self) -> set[sympy.Symbol]:
        return self.domain.integers | set(nodes.parts(sympy.Tuple(*self.bounds), sympy.Dummy))

    def _facts(self, goal: sympy.Expr) -> list[SignCondition]:
        """The hypotheses at the positions around the goal's, the latest first, and the signs of its sums."""
        rules = [c for c in self.domain.conditions if isinstance(c.expression, Each)]
        found = [*self.assumed, *(c for c in self.domain.conditions if c not in rules)]
        named = _positions(sympy.Tuple(goal, *(e for e, _ in found)))
        near = {p - i for p in named for i in range(_REACH) if not i or p.is_Integer or p - i - 1 in named}
        for rule, signs in rules:
            shifts = {c for x in _positions(rule.args[0]) if (c := x - rule.args[1]).is_Integer} or {S.Zero}
            for k in sorted((p - min(shifts) for p in near | named), key=str):
                if {k + x for x in shifts} <= near and self._within(k, *rule.args[2:]):
                    found.append(SignCondition(nodes.term_at(rule, k), signs))
        facts = [SignCondition(self.peeled(e), s) for e, s in found if s in _SIGNS and e.func is not Each]
        order = nodes.unknowns(sympy.Tuple(goal, *(e for e, _ in facts)))
        facts.sort(key=lambda c: min(map(order.index, nodes.unknowns(c.expression)), default=0))
        for total in (x for x in order if isinstance(x, Fold) and not is_vector(x)):
            filled = total.operation == "mul" or self._within(total.args[2], *total.args[2:])
            for signs in (NONNEGATIVE, POSITIVE) if filled else (NONNEGATIVE,):
                if self._without_sums().derive(Each(*total.args), signs):
                    facts.append(SignCondition(total, signs))
        return facts

    def _combined(self, goal: SignCondition, facts: list[SignCondition], done: int) -> list[ProofLine]:
        """Multiples of the facts after the first `done`, and what is left of the goal without them."""
        for i, (e, signs) in enumerate(facts[done:], done):
            assumed = any(e == self.peeled(x) for x, _ in self.assumed)
            ordered = signs | goal.signs <= NONNEGATIVE and 1 in goal.signs
            usable = signs == ZERO or (ordered and (assumed or len(nodes.unknowns(e)) > 1))
            times = cancelling(goal.expression, e) if usable else S.Zero
            if times and (signs == ZERO or self._proved(SignCondition(times, NONNEGATIVE), facts)):
                strict = goal.signs == signs == POSITIVE and self._proved(SignCondition(times, signs), facts)
                rest = SignCondition(tidy(goal.expression - times * e), NONNEGATIVE if strict else goal.signs)
                if (lines := self._combined(rest, facts, i + 1)) and self._defined(times):
                    line = ProofLine(written(times), text(facts[i]), "by induction" if assumed else "given")
                    return [line, *lines] if rest.expression else [line]
        return [ProofLine("1", text(goal), "by the prover")] if self._proved(goal, facts) else []

    def _proved(self, goal: SignCondition, facts: list[SignCondition]) -> bool:
        """Whether the prover shows it wherever it is defined, from the facts about its own unknowns."""
        self.budget.tick()
        for zero in (e for e, signs in facts if signs == ZERO and is_vector(e)):
            for x in [*filter(is_vector, nodes.unknowns(zero))][:1]:
                if len(line := coefficients(zero, x)) == 2 and abs(line[1]) == 1:
                    goal, *facts = (c.at({x: -line[0] / line[1]}) for c in (goal, *facts))
        own = nodes.unknowns(goal.expression)
        names = {x: (Vector if is_vector(x) else sympy.Symbol)(f"unknown {i}") for i, x in enumerate(own)}
        kept = [c.at(names) for c in facts if set(nodes.unknowns(c[0])) <= set(own) and not is_vector(c[0])]
        goal = goal.at(names).at({VectorSum(0): S.Zero})
        used = {*nodes.variables(goal.expression, *(e for e, _ in kept if len(nodes.variables(e)) > 1))}
        kept += [SignCondition(e, NONNEGATIVE) for e in self.bounds if used.issuperset(nodes.variables(e))]
        whole, budget = sympy.Tuple(goal.expression, *(e for e, _ in kept)), self.budget.share(self.effort)
        domain = Domain(dict.fromkeys(nodes.parts(whole, Vector), S.One), {}, self._integers(), {}, kept)
        statement = Proposition(goal.expression, _SIGNS[goal.signs], S.Zero, (), domain)
        with suppress(Intractable, BudgetSpent):
            spatial = nodes.parts(whole, Vector, Reduction)
            instance = by_rotation(statement, budget) if spatial else instantiate(statement, {}, budget)
            return Prover(budget).prove_all(instance) is not None
        return False


def _positions(expression: sympy.Expr) -> set[sympy.Expr]:
    return {x.args[1] for x in nodes.unknowns(expression) if isinstance(x, nodes.Element)}


def _implied(gap: sympy.Expr, bounds: tuple[sympy.Expr, ...]) -> bool:
    """Whether the gap is a sum of multiples of the bounds and a number, none of them negative."""
    if gap.is_Number:
        return bool(gap >= 0)
    x, rate = max(gap.as_coefficients_dict().items(), key=lambda term: (term[0] != 1, nodes.size(term[0])))
    if isinstance(x, nodes.Max):
        return (any if rate > 0 else all)(_implied(gap + rate * (part - x), bounds) for part in x.args)
    helpful = ((i, c) for i, bound in enumerate(bounds) if (c := bound.coeff(x) / rate).is_Rational and c > 0)
    return any(_implied(gap - bounds[i] / share, bounds[:i] + bounds[i + 1 :]) for i, share in helpful)


def cancelling(goal: sympy.Expr, fact: sympy.Expr) -> sympy.Expr:
    """The multiple of the fact that takes the latest unknown which both hold out of the goal, or else 0."""
    for x in [x for x in nodes.unknowns(fact) if x in nodes.unknowns(goal) and not is_vector(fact)][:1]:
        above, below = coefficients(goal, x), coefficients(fact, x)
        if len(above) == len(below) == 2 and tidy(below[1]) != 0:
            return tidy(above[1] / below[1])
    return S.Zero


def tidy(expression: sympy.Expr) -> sympy.Expr:
    constant, factors = factorise(expression)
    return constant * sympy.Mul(*(factor**n for factor, n in factors))


def text(condition: SignCondition) -> str:
    """As a comparison with the negative terms on the left."""
    e, signs = condition
    left = -sympy.Add(*(term for term in sympy.Add.make_args(e) if term.could_extract_minus_sign()))
    return f"{written(left)} {_SIGNS[signs].replace('>', '<')} {written(e + left)}"
