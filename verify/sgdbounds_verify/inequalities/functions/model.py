"""A step as goals and constraints that are all linear in inner products and function values.

For a proof, random vectors are elements of L^2: every form stands for its expectation, and a noise is orthogonal
to all that is known before its draw. For a counterexample, each draw has two outcomes and nothing is random.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import NamedTuple

from flint import fmpq

from sgdbounds_verify.inequalities.functions.classes import Function, Mixture
from sgdbounds_verify.inequalities.functions.forms import (
    ONE,
    Basis,
    Constraint,
    Form,
    Length,
    Sign,
    Vector,
    enclosed,
    inner,
    square,
    total,
    used,
)
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.ratios import Number, Ratio

_MAX_SHIFTED = 9


class Root(NamedTuple):
    """The number that is >= 0 and has this square. It is the norm of `vector`, if there is one."""

    square: Form
    vector: Vector | None
    square_text: str


@dataclass
class Model:
    """The claim holds if all `goals` do. `needs` must hold for its sides to be defined."""

    parameters: Parameters
    law: tuple[fmpq, ...] = ()  # the probabilities of a draw's outcomes; none in a model for proofs
    basis: Basis = field(default_factory=Basis)
    functions: list[Function] = field(default_factory=list)
    goals: list[Constraint] = field(default_factory=list)
    needs: list[Constraint] = field(default_factory=list)
    hypotheses: list[Constraint] = field(default_factory=list)
    sides: list[tuple[Form, Form]] = field(default_factory=list)  # of each goal, as typed
    undefined: list[str] = field(default_factory=list)  # conditions of the claim's sides that were not proved
    roots: dict[int, Root] = field(default_factory=dict)
    free: list[int] = field(default_factory=list)  # the basis vectors that may be anything; minimisers first
    named: dict[str, list[Vector]] = field(default_factory=dict)  # each vector of the text, in each outcome
    zeros: list[tuple[Vector, str]] = field(default_factory=list)  # vectors that equations make 0
    nonnegative: list[tuple[Length, str]] = field(default_factory=list)  # hypotheses that are linear in norms
    minimised: list[tuple[Mixture, Vector]] = field(default_factory=list)  # sums, each with its minimiser
    substituted: list[str] = field(default_factory=list)  # the equations that have removed a basis vector
    draws: int = 0

    @cached_property
    def is_large(self) -> bool:
        """Whether it has many steps, which take other searches than a few do."""
        is_plain = not self.draws and not self.roots_in(self.goals + self.hypotheses)
        return len(self.basis.names) - len(self.roots) > (10 if is_plain else 22)

    def norm(self, vector: Vector, text: str) -> Length:
        if not vector:
            return Length()
        for index, root in self.roots.items():
            if (
                root.vector
                and (factor := _factor(vector, root.vector))
                and (sign := self.parameters.direction(factor))
            ):
                return Length.unit(index) * (factor * sign)
        return self.root(Root(square(vector), vector, f"norm({text})^2"), f"norm({text})")

    def root(self, root: Root, name: str) -> Length:
        length = Length(self.basis.vector(name).terms)
        self.roots[len(self.basis.names) - 1] = root
        return length

    def product(self, a: Length, b: Length) -> Form:
        return total(
            (self.roots[i].square if i == j and i else inner(Length.unit(i), Length.unit(j))) * (x * y)
            for (i, x), (j, y) in product(a.terms.items(), b.terms.items())
        )

    def compare(self, gap: Length, sign: Sign, text: str, *, given: bool) -> list[Constraint]:
        """That a sum of norms is >= 0, > 0 or = 0. Both sides are squared where their signs allow it."""
        small = Length(
            {i: -weight for i, weight in gap.terms.items() if self.parameters.direction(weight) < 0}
        )
        large = gap + small
        literal = Constraint(inner(ONE, gap), sign, text, "given")
        if set(gap.terms) <= {0}:
            return [literal]
        squared = Constraint(
            self.product(large, large) - self.product(small, small), sign, text, "given, and squared"
        )
        if given:
            self.nonnegative.append((gap, text))
        if all(map(self.parameters.nonnegative, large.terms.values())):
            return [squared]
        return [literal, squared._replace(redundant=True)] if given else [literal]

    def add_auxiliary_points(self) -> None:
        """More points can only add true inequalities: the mean of each random one, and f's points for each fi."""
        for f in self.functions:
            for sample in [] if f.properties.is_set else list(f.samples):
                if level := self.basis.level(sample.point):
                    mean = self.basis.below(sample.point, level)
                    f.at(mean, self.written(mean))
        for f in self.functions:
            for sample in list(f.mean.samples) if f.mean else []:
                f.at(sample.point, sample.point_text)

    def finish(self) -> None:
        """Solve the equations between vectors, and measure points from one of them."""
        self.hypotheses += [c for mixture, point in self.minimised for c in _least(mixture, point)]
        for f in (f for f in self.functions if f.is_quadratic):
            for s in f.samples[1:]:
                slope = (s.point - f.samples[0].point) * f.properties.smoothness
                self.zeros.append((s.gradient - f.samples[0].gradient - slope, f"{f.name} is quadratic"))
        for form, sign, text, *_ in self.hypotheses:
            squares = all(
                u == v and type(u) is Vector and not isinstance(w, Ratio) and w < 0
                for w, u, v in form.products
            )
            if squares and not form.values and sign != ">":
                self.zeros += [(u, text) for _, u, _ in form.products]
        while self.zeros:
            self._solve(*self.zeros.pop())
        if vanished := {index: Vector() for index, root in self.roots.items() if not root.square}:
            self._replace(vanished)
        self._shift()

    def _solve(self, zero: Vector, text: str) -> None:
        pivot = next(
            (i for i in sorted(zero.terms, reverse=True) if self.parameters.nonzero(zero.terms[i])), None
        )
        if pivot is None and zero:
            self.hypotheses.append(Constraint(square(zero, fmpq(-1)), ">=", text, "given"))
        elif pivot is not None:
            self.substituted += [text] * (text not in self.substituted)
            self._replace({pivot: Vector.unit(pivot) - zero * (1 / zero.terms[pivot])})

    def _replace(self, images: dict[int, Vector]) -> None:
        def change(vector: Vector) -> Vector:
            changed = vector
            for index in images.keys() & vector.terms.keys():
                changed += (images[index] - Vector.unit(index)) * vector.terms[index]
            return changed

        for s in (s for f in self.functions for s in f.samples):
            s.point, s.gradient = change(s.point), change(s.gradient)
        self.basis.noises = {index: change(noise) for index, noise in self.basis.noises.items()}
        for constraints in (self.goals, self.needs, self.hypotheses):
            constraints[:] = [c._replace(form=c.form.mapped(change)) for c in constraints]
        self.sides = [(left.mapped(change), right.mapped(change)) for left, right in self.sides]
        self.roots = {
            i: Root(r.square.mapped(change), r.vector and change(r.vector), r.square_text)
            for i, r in self.roots.items()
        }
        self.named = {name: list(map(change, vectors)) for name, vectors in self.named.items()}
        self.zeros = [(change(zero), text) for zero, text in self.zeros]

    def _shift(self) -> None:
        """Write x as o + (x - o). This is only a change of basis, but o drops out if only differences matter."""
        forms = [c.form for c in (*self.goals, *self.hypotheses)] + [
            root.square for root in self.roots.values()
        ]
        differences = [vector for form in forms for vector in form.vectors]
        for f in self.functions:
            differences += [v for s in f.samples for v in (s.gradient, s.point - f.samples[0].point)]
        free = [i for i in self.free if any(i in vector.terms for vector in differences)][:_MAX_SHIFTED]
        for points in (points for size in range(len(free), 1, -1) for points in combinations(free, size)):
            if not any(sum(vector.terms.get(i, 0) for i in points) for vector in differences):
                origin, names = points[0], self.basis.names
                self._replace({i: Vector.unit(i) + Vector.unit(origin) for i in points[1:]})
                for i in points[1:]:
                    names[i] = f"({names[i]} - {names[origin]})"
                return

    @cached_property
    def near(self) -> list[Constraint]:
        return [c for f in self.functions for c in f.conditions(distant=False) if c.form]

    @cached_property
    def distant(self) -> list[Constraint]:
        return [c for f in self.functions for c in f.conditions(distant=True) if c.form]

    def constraints(self, goal: Constraint, *, distant: bool = True) -> list[Constraint]:
        """What a proof of the goal may use; or, given a law, what a counterexample must meet."""
        found = [
            *self.hypotheses,
            *self.needs * bool(self.law),
            *self.near,
            *(self.distant if distant else []),
        ]
        if self.law:
            return [c for c in found if not c.redundant]
        if self.roots_in([goal, *found]):
            found += self._about_roots(
                self.roots_in([goal, *found], [length for length, _ in self.nonnegative])
            )
        found += self._orthogonality(used(c.form for c in (goal, *found)) - {0, *self.roots})
        return [c for c in found if c.form or c.sign == ">"]

    def roots_in(self, constraints: list[Constraint], lengths: list[Length] | None = None) -> list[int]:
        found = used(c.form for c in constraints).union(*(length.terms for length in lengths or []))
        for index in sorted(self.roots, reverse=True):
            found |= used([self.roots[index].square]) if index in found else set()
        return sorted(found & self.roots.keys())

    def _about_roots(self, indices: list[int]) -> Iterator[Constraint]:
        names = self.basis.names
        facts = [(ONE, "1 >= 0"), *((Length.unit(i), f"{names[i]} >= 0") for i in indices), *self.nonnegative]
        norms = {i: vector for i in indices if (vector := self.roots[i].vector) is not None}
        for i in indices:
            form = square(Length.unit(i)) - self.roots[i].square
            yield Constraint(
                form, "=", f"{names[i]}*{names[i]} = {self.roots[i].square_text}", "by definition"
            )
        for (i, u), (j, v) in combinations(norms.items(), 2):
            for sign in (1, -1):
                text = f"{'-' * (sign < 0)}<{names[i][5:-1]}, {names[j][5:-1]}> <= {names[i]}*{names[j]}"
                yield Constraint(
                    inner(Length.unit(i), Length.unit(j)) - inner(u, v) * sign, ">=", text, "Cauchy-Schwarz"
                )
        for (i, u), (j, v), (k, w) in permutations(norms.items(), 3):
            if j < k and any(u in (side, side * -1) for side in (v + w, v - w)):
                facts.append(
                    (
                        Length.unit(j) + Length.unit(k) - Length.unit(i),
                        f"{names[i]} <= {names[j]} + {names[k]}",
                    )
                )
        for f in (f for f in self.functions if f.properties.lipschitz is not None):
            yield from self._lipschitz(f, norms)
        for (a, first), (b, second) in combinations_with_replacement(facts, 2):
            if a is not b:
                text = second if a is ONE else f"({first}) times ({second})"
                yield Constraint(inner(a, b), ">=", text, "given, or true of all norms")

    def _lipschitz(self, f: Function, norms: dict[int, Vector]) -> Iterator[Constraint]:
        constant = enclosed(self.parameters.text(f.properties.lipschitz))
        for (i, v), s in product(norms.items(), f.samples):
            bound, name = inner(ONE, Length.unit(i), f.properties.lipschitz), self.basis.names[i]
            reason = f"{f.name} is Lipschitz"
            for sign in (1, -1):
                text = f"{'-' * (sign < 0)}<{s.gradient_text}, {name[5:-1]}> <= {constant}*{name}"
                yield Constraint(bound - inner(s.gradient, v) * sign, ">=", text, reason)
            for other in (
                other for other in f.samples if v in (s.point - other.point, other.point - s.point)
            ):
                text = f"{f.name}({s.point_text}) - {f.name}({other.point_text}) <= {constant}*{name}"
                yield Constraint(bound - s.value + other.value, ">=", text, reason)

    def _orthogonality(self, present: set[int]) -> list[Constraint]:
        names, levels = self.basis.names, self.basis.levels
        return [
            Constraint(
                inner(noise, Vector.unit(j)), "=", f"<{names[i]}, {names[j]}> = 0", "the noise has mean 0"
            )
            for (i, noise), j in product(self.basis.noises.items(), sorted(present))
            if levels[j] < levels[i] and noise.terms.keys() <= present
        ]

    def written(self, vector: Vector) -> str:
        """The vector in the names of the basis."""
        write, names = self.parameters, self.basis.names
        terms = (
            write.times(weight, names[i]) if i else write.text(weight) for i, weight in vector.terms.items()
        )
        return " + ".join(terms).replace("+ -", "- ") or "0"


def _least(mixture: Mixture, minimiser: Vector) -> Iterator[Constraint]:
    """That a sum is nowhere less than at its minimiser. Of a convex sum, the zero gradient says so already."""
    for point in mixture[0][1].samples if not all(f.properties.convex for _, f in mixture) else []:
        pairs = [(weight, f.find(point.point), f.find(minimiser)) for weight, f in mixture]
        if len(
            gaps := [(here.value - there.value) * weight for weight, here, there in pairs if here and there]
        ) == len(pairs):
            name = " + ".join(f.parameters.times(weight, f.name) for weight, f in mixture)
            yield Constraint(
                total(gaps),
                ">=",
                f"{name} is at {point.point_text} at least its minimum",
                "given",
                redundant=True,
            )


def _factor(vector: Vector, other: Vector) -> Number:
    """The number c with vector = c*other, if there is one."""
    if vector.terms.keys() != other.terms.keys():
        return None
    index = next(iter(vector.terms))
    factor = vector.terms[index] / other.terms[index]
    return factor if other * factor == vector else None
