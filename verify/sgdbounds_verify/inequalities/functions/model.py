"""A step as goals and constraints that are all linear in inner products and function values.

For a proof, random vectors are elements of L^2: every form stands for its expectation, and a noise is orthogonal
to all that is known before its draw. For a counterexample, each draw has two outcomes and nothing is random.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product

from flint import fmpq

from sgdbounds_verify.inequalities.functions import forms, norms
from sgdbounds_verify.inequalities.functions.classes import Function, Mixture
from sgdbounds_verify.inequalities.functions.forms import Basis, Constraint, Gram, Length, SymVec, inner, used
from sgdbounds_verify.inequalities.functions.norms import Root
from sgdbounds_verify.inequalities.functions.parameters import Parameters

_MAX_SHIFTED = 9

Sides = list[list[Gram]]
"""The smaller side of a comparison, as the least of some forms, and the larger, as the greatest of some."""


@dataclass
class Model:
    """The claim holds if all `goals` do. `needs` must hold for its sides to be defined."""

    parameters: Parameters
    law: tuple[fmpq, ...] = ()  # the probabilities of a draw's outcomes; none in a model for proofs
    draws: int = 0
    has_auxiliary_points: bool = False
    basis: Basis = field(default_factory=Basis)
    functions: list[Function] = field(default_factory=list)
    goals: list[Constraint] = field(default_factory=list)
    needs: list[Constraint] = field(default_factory=list)
    hypotheses: list[Constraint] = field(default_factory=list)
    sides: list[Sides] = field(default_factory=list)  # of each goal
    undefined: list[str] = field(default_factory=list)  # numbers of the claim that may be undefined
    roots: dict[int, Root] = field(default_factory=dict)
    free: list[int] = field(default_factory=list)  # the basis vectors that may be anything; minimisers first
    named: dict[str, list[SymVec]] = field(default_factory=dict)  # each vector of the text, in each outcome
    zeros: list[tuple[SymVec, str]] = field(default_factory=list)  # vectors that equations make 0
    nonnegative: list[tuple[Length, str]] = field(default_factory=list)  # hypotheses that are linear in norms
    minimised: list[tuple[Mixture, SymVec]] = field(default_factory=list)  # sums, each with its minimiser
    remarks: list[str] = field(default_factory=list)  # what a reader of the result needs to know

    @cached_property
    def is_large(self) -> bool:
        """Whether it has many steps, which take other searches than a few do."""
        is_plain = not self.draws and not self.roots_in(self.goals + self.hypotheses)
        return len(self.basis.names) - len(self.roots) > (10 if is_plain else 22)

    def norm(self, vector: SymVec, text: str) -> Length:
        """Parallel vectors share one norm."""
        for index, other in ((i, root.vector) for i, root in self.roots.items()):
            if other and other.terms.keys() == vector.terms.keys():
                factor = vector.terms[min(vector.terms)] / other.terms[min(vector.terms)]
                if other * factor == vector and (sign := self.parameters.direction(factor)):
                    return Length.unit(index) * (factor * sign)
        return self.root(Root(f"norm({text})", forms.square(vector), text, vector)) if vector else Length()

    def root(self, root: Root) -> Length:
        self.roots[len(self.basis.names)] = root
        return Length(self.basis.vector(root.name).terms)

    def product(self, a: Length, b: Length) -> Gram:
        parts = (
            (self.roots[i].square if i == j and i else inner(Length.unit(i), Length.unit(j))) * (x * y)
            for (i, x), (j, y) in product(a.terms.items(), b.terms.items())
        )
        return sum(parts, Gram())

    def finish(self) -> None:
        """Solve the equations between vectors, and measure points from one of them."""
        if self.has_auxiliary_points:
            self._add_auxiliary_points()
        self.hypotheses += [c for mixture, point in self.minimised for c in _least(mixture, point)]
        for f in (f for f in self.functions if f.is_quadratic):
            for s in f.samples[1:]:
                slope = (s.point - f.samples[0].point) * f.properties.smoothness
                self.zeros.append((s.gradient - f.samples[0].gradient - slope, f"{f.name} is quadratic"))
        for form, sign, text, *_ in self.hypotheses:
            negated = (
                type(u) is SymVec and u == v and type(w) is fmpq and w < 0 for w, u, v in form.products
            )
            if all(negated) and not form.values and sign != ">":
                self.zeros += [(vector, text) for _, vector, _ in form.products]
        while self.zeros:
            self._solve(*self.zeros.pop())
        if vanished := {index: SymVec() for index, root in self.roots.items() if not root.square}:
            self._replace(vanished)
        self._shift()

    def _add_auxiliary_points(self) -> None:
        """More points can only add true inequalities: the mean of each random one, and f's points for each fi."""
        for f in (f for f in self.functions if not f.properties.is_set):
            for point in [s.point for s in f.samples if self.basis.level(s.point)]:
                f.at(mean := self.basis.below(point, self.basis.level(point)), self.written(mean))
        for f in self.functions:
            for sample in list(f.mean.samples) if f.mean else []:
                f.at(sample.point, sample.point_text)

    def _solve(self, zero: SymVec, text: str) -> None:
        if pivots := [i for i, weight in zero.terms.items() if self.parameters.nonzero(weight)]:
            self.remarks += [f"One vector is written in terms of others, since {text}."] * (not self.law)
            self._replace({max(pivots): SymVec.unit(max(pivots)) - zero * (1 / zero.terms[max(pivots)])})
        elif zero:
            self.hypotheses.append(Constraint(forms.square(zero) * -1, ">=", text, "given"))

    def _replace(self, images: dict[int, SymVec]) -> None:
        def change(vector: SymVec) -> SymVec:
            shared = images.keys() & vector.terms.keys()
            return sum(((images[i] - SymVec.unit(i)) * vector.terms[i] for i in shared), vector)

        for s in (s for f in self.functions for s in f.samples):
            s.point, s.gradient = change(s.point), change(s.gradient)
        self.basis.noises = {index: change(noise) for index, noise in self.basis.noises.items()}
        for constraints in (self.goals, self.needs, self.hypotheses):
            constraints[:] = [c._replace(form=c.form.mapped(change)) for c in constraints]
        self.sides = [[[form.mapped(change) for form in side] for side in pair] for pair in self.sides]
        for i, root in self.roots.items():
            vector = root.vector and change(root.vector)
            self.roots[i] = root._replace(square=root.square.mapped(change), vector=vector)
        self.named = {name: list(map(change, vectors)) for name, vectors in self.named.items()}
        self.zeros = [(change(zero), text) for zero, text in self.zeros]

    def _shift(self) -> None:
        """Write x as o + (x - o). This is only a change of basis, but o drops out if only differences matter."""
        seen = [vector for c in (*self.goals, *self.hypotheses) for vector in c.form.vectors]
        seen += [vector for root in self.roots.values() for vector in root.square.vectors]
        for f in self.functions:
            seen += [v for s in f.samples for v in (s.gradient, s.point - f.samples[0].point)]
        free = [i for i in self.free if any(i in v.terms for v in seen)][:_MAX_SHIFTED]
        for origin, *others in (x for size in range(len(free), 1, -1) for x in combinations(free, size)):
            if not any(sum(vector.terms.get(i, 0) for i in (origin, *others)) for vector in seen):
                self._replace({i: SymVec.unit(i) + SymVec.unit(origin) for i in others})
                for i in others:
                    self.basis.names[i] = f"({self.basis.names[i]} - {self.basis.names[origin]})"
                return

    @cached_property
    def near(self) -> list[Constraint]:
        return [c for f in self.functions for c in f.conditions(distant=False) if c.form]

    @cached_property
    def distant(self) -> list[Constraint]:
        return [c for f in self.functions for c in f.conditions(distant=True) if c.form]

    def rows(self, goal: Constraint, *, distant: bool = True) -> list[Constraint]:
        """The goal, and then what a proof of it may use; or, given a law, what a counterexample must meet."""
        found = self.hypotheses + self.needs * bool(self.law) + self.near + (self.distant if distant else [])
        if self.law:
            return [goal, *(c for c in found if not c.redundant)]
        if self.roots_in([goal, *self.hypotheses]):
            linear = [Constraint(inner(forms.ONE, length), ">=", text) for length, text in self.nonnegative]
            roots = {i: self.roots[i] for i in self.roots_in([goal, *self.hypotheses, *linear])}
            found += norms.facts(roots, self.nonnegative, self.functions)
        if self.basis.noises:
            found += self._orthogonality(used(c.form for c in (goal, *found)) - {0, *self.roots})
        return [goal, *(c for c in found if c.form or c.sign == ">")]

    def fits(self, rows: list[Constraint]) -> bool:
        """Whether the programme of these rows would take under 100 MB."""
        return len(rows) <= 2500 and len(rows) * (len(self.basis.names) - len(self.roots)) ** 2 <= 12_000_000

    def roots_in(self, constraints: list[Constraint]) -> list[int]:
        found = used(c.form for c in constraints)
        for index in sorted(self.roots, reverse=True):
            found |= used([self.roots[index].square]) if index in found else set()
        return sorted(found & self.roots.keys())

    def _orthogonality(self, present: set[int]) -> Iterator[Constraint]:
        names, levels = self.basis.names, self.basis.levels
        for (i, noise), j in product(self.basis.noises.items(), sorted(present)):
            if levels[j] < levels[i] and noise.terms.keys() <= present:
                text = f"<{names[i]}, {names[j]}> = 0"
                yield Constraint(inner(noise, SymVec.unit(j)), "=", text, "the noise has mean 0")

    def written(self, vector: SymVec) -> str:
        """The vector in the names of the basis."""
        write, names = self.parameters, self.basis.names
        terms = (write.times(x, names[i]) if i else write.text(x) for i, x in vector.terms.items())
        return " + ".join(terms).replace("+ -", "- ") or "0"


def _least(mixture: Mixture, minimiser: SymVec) -> Iterator[Constraint]:
    """That a sum is nowhere less than at its minimiser. Of a convex sum, the zero gradient says so already."""
    for s in [] if all(f.properties.convex for _, f in mixture) else mixture[0][1].samples:
        if all(f.find(s.point) for _, f in mixture):
            gap = sum(((f.at(s.point, "").value - f.at(minimiser, "").value) * w for w, f in mixture), Gram())
            name = " + ".join(f.parameters.times(weight, f.name) for weight, f in mixture)
            yield Constraint(gap, ">=", f"{name} is at {s.point_text} at least its minimum", "given", True)
