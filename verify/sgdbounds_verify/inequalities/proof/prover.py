"""Search for a proof: try every rule whose subgoals look true in floats, ever deeper.

Floats only choose what to try. Each goal is closed by exact signs, Bernstein coefficients or intervals.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import tee

import sympy

from sgdbounds_verify.inequalities.algebra.nodes import NONZERO, ZERO, Improper, SignCondition, parts, size
from sgdbounds_verify.inequalities.algebra.normal_form import Normaliser, without_cosine_squares
from sgdbounds_verify.inequalities.algebra.polynomials import expanded
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.algebra.reparametrisation import reparametrised
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.proof import algebraic_rules, bisection
from sgdbounds_verify.inequalities.proof.algebraic_rules import Steps
from sgdbounds_verify.inequalities.proof.bernstein import has_positive_coefficients
from sgdbounds_verify.inequalities.proof.calculus_rules import by_derivative
from sgdbounds_verify.inequalities.proof.goals import Goal, leaning, seen, touches
from sgdbounds_verify.inequalities.proof.sized import SizedInequality
from sgdbounds_verify.inequalities.proof.witness import holds

Proof = frozenset[str]
"""The names of the methods that a proof uses."""

ROUTINE = frozenset({"algebra", "signs and intervals"})
"""Methods that nearly every proof uses."""

_Rule = Callable[[Goal, Budget], Steps]
_Step = tuple[str, list[Goal], int]
_DEPTHS = (0, 1, 2, 3, 4, 5, 7, 10)
_MAX_SIZE = 4000
_MAX_NESTING = 40


class Prover:
    """A search for proofs, which remembers the goals that it has settled or given up."""

    def __init__(self, budget: Budget, *, guided: bool = True) -> None:
        self.budget, self.guided = budget, guided
        self._proved: dict[Goal, Proof] = {}
        self._failed: dict[Goal, int] = {}
        self._open: set[Goal] = set()
        self._bisected: set[tuple[Goal, int]] = set()
        self._steps: dict[Goal, Iterator[_Step]] = {}
        self._normalisers: dict[Region, Normaliser] = {}
        # The last number is the depth that a step uses up: more for those that seldom help.
        self._rules: list[tuple[str, _Rule, int]] = [
            ("completing squares", algebraic_rules.by_squares, 1),
            ("symmetry", algebraic_rules.by_order, 1),
            ("squaring", algebraic_rules.by_powers, 1),
            ("derivatives", partial(by_derivative, self.normaliser), 1),
            ("logarithms", algebraic_rules.by_logarithms, 1),
            ("side conditions", algebraic_rules.by_facts, 1),
            ("cases", algebraic_rules.by_integers, 2),
            ("cases", algebraic_rules.by_signs, 2),
            ("cases", bisection.by_ends, 3),
        ]

    def normaliser(self, region: Region) -> Normaliser:
        return self._normalisers.setdefault(region, Normaliser(region, partial(self._direction, region)))

    def _direction(self, region: Region, expression: sympy.Expr, strict: bool) -> int:
        if sign := region.direction(expression, strict=strict):
            return sign
        sign = leaning(expression, region)
        return sign if sign and self._prove(Goal(sign * expression, strict, region), 0) is not None else 0

    def prove_all(self, instance: SizedInequality) -> Proof | None:
        """A proof that both sides are defined and finite and the claim holds. On an empty domain it is empty."""
        domain = reparametrised(
            instance.ranges, instance.conditions, self.budget, goal=instance.claim.expression
        )
        if domain.empty:
            return frozenset()
        needs = (*instance.guards, *instance.convergence)
        if not domain.region.box and all(holds(c.at(domain.values), {}) for c in (*needs, instance.claim)):
            return frozenset({"exact and ball arithmetic"})
        if joined(self.prove(need.at(domain.values), domain.region) for need in needs) is None:
            return None
        return self.prove(instance.claim.at(domain.values), domain.region)

    def prove(self, condition: SignCondition, region: Region) -> Proof | None:
        """A proof that the condition holds wherever in the region it is defined, if one is found."""
        e, signs = condition
        if region.signs(e) <= signs:
            return frozenset({"signs and intervals"})
        if signs == NONZERO and (e.is_Mul or (e.is_Pow and e.exp.is_Rational)):
            factors = e.args if e.is_Mul else [e.base]
            return joined(self.prove(SignCondition(x, signs), region) for x in factors)
        sides = (1, -1) if signs == ZERO else (leaning(e, region),) if signs == NONZERO else (1,)
        goals = [Goal(side * e, 0 not in signs, region) for side in sides]
        return next(filter(None, (self._all(goals, depth) for depth in _DEPTHS)), None)

    def _all(self, goals: list[Goal], depth: int) -> Proof | None:
        goals = [goal.narrowed() for goal in goals]
        if any(size(e) > _MAX_SIZE or (self.guided and -1 in seen(e, region)) for e, _, region in goals):
            return None
        return joined(self._prove(goal, depth) for goal in goals)

    def _prove(self, goal: Goal, depth: int) -> Proof | None:
        self.budget.tick()
        if goal in self._proved:
            return self._proved[goal]
        if goal in self._open or self._failed.get(goal, -1) >= depth or len(self._open) > _MAX_NESTING:
            return None
        self._open.add(goal)
        try:
            proof = self._attempt(goal, depth)
        finally:
            self._open.remove(goal)
        if proof is None:
            self._failed[goal] = depth
        else:
            self._proved[goal] = proof
        return proof

    def _attempt(self, goal: Goal, depth: int) -> Proof | None:
        if goal.evident:
            return frozenset({"signs and intervals"})
        if goal.expression.is_Rational and not goal.region.facts:
            return None
        with suppress(Intractable):
            for half in algebraic_rules.by_reflection(goal, self.budget):
                return self._with("symmetry", half, depth)
            normal = self.normaliser(goal.region)(goal.expression)
            for cases in algebraic_rules.by_pieces(goal.about(normal), self.budget):
                return self._with("cases", cases, depth) or self._bisect(goal, depth)
            if parts(normal, Improper):
                return None
            if goal.about(normal).evident:
                return frozenset({"algebra"})
            normal = without_cosine_squares(expanded(normal))
            if normal != goal.expression and goal.about(normal) not in self._open:
                return self._with("algebra", [goal.about(normal)], depth) or self._bisect(goal, depth)
            return self._by_rules(goal, depth)
        return self._bisect(goal, depth)

    def _by_rules(self, goal: Goal, depth: int) -> Proof | None:
        if has_positive_coefficients(goal):
            return frozenset({"Bernstein coefficients"})
        for factors in algebraic_rules.by_factors(goal, self.budget):
            return self._with("factorisation", factors, depth)
        if not depth:
            return None
        # Each deeper pass replays the steps found so far, and finds more only when it needs them.
        self._steps[goal], steps = tee(self._steps.get(goal) or self._all_steps(goal))
        for name, goals, cost in steps:
            if cost <= depth and (proof := self._with(name, goals, depth - cost)):
                return proof
        return self._bisect(goal, depth)

    def _all_steps(self, goal: Goal) -> Iterator[_Step]:
        for name, rule, cost in self._rules:
            with suppress(Intractable):
                yield from ((name, goals, cost) for goals in rule(goal, self.budget))

    def _with(self, name: str, goals: list[Goal], depth: int) -> Proof | None:
        proof = self._all(goals, depth)
        return None if proof is None else proof | {name}

    def _bisect(self, goal: Goal, depth: int) -> Proof | None:
        outermost, region = len(self._open) == 1, goal.region
        bounded = all(span.low.is_finite and span.high.is_finite for _, span in region.box)
        boxes = 100 if depth < 3 and len(region.box) > 1 else 3000
        if not (depth and (bounded or outermost)) or not 0 < len(region.box) <= 4:
            return None
        if (goal, boxes) in self._bisected or touches(goal.expression, region):
            return None
        self._bisected.add((goal, boxes))
        found = bisection.branch_and_bound(goal, self.budget, boxes)
        return frozenset({"interval branch and bound"}) if found else None


def joined(proofs: Iterable[Proof | None]) -> Proof | None:
    """The proof of all, stopping at the first that is missing."""
    methods: Proof = frozenset()
    for proof in proofs:
        if proof is None:
            return None
        methods |= proof
    return methods
