"""From the terms of a step to its `Model`."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from flint import fmpq

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.classes import Mixture
from sgdbounds_verify.inequalities.functions.declarations import declared
from sgdbounds_verify.inequalities.functions.forms import (
    ONE,
    Constraint,
    Form,
    Length,
    Sign,
    Vector,
    inner,
    square,
    used,
)
from sgdbounds_verify.inequalities.functions.model import Model, Root
from sgdbounds_verify.inequalities.functions.outline import Definition, Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters, Revised
from sgdbounds_verify.inequalities.language.printing import clause_text, text
from sgdbounds_verify.inequalities.language.syntax import Comparison, Membership, Term, nodes
from sgdbounds_verify.inequalities.language.translation import Translator

Outcomes = tuple[int, ...]
"""Which way each draw went."""
Value = Any
"""A `Number`, a `Length`, a `Form`, a `Vector` or a `Mixture`."""


def build(
    outline: Outline, parameters: Parameters, law: tuple[fmpq, ...] = (), *, auxiliary: bool = False
) -> Model | None:
    """None if no values of the parameters are left. Raises `Intractable`, with the cause, outside the model."""
    while not parameters.chart.empty:
        try:
            model = _Builder(outline, Model(parameters, law, draws=outline.draws)).model
        except Revised as revised:
            parameters = revised.parameters
            continue
        except ZeroDivisionError:
            raise Intractable("it divides by 0") from None
        if auxiliary:
            model.add_auxiliary_points()
        model.finish()
        return model
    return None


class _Builder:
    def __init__(self, outline: Outline, model: Model) -> None:
        self.outline, self.model, self.parameters, self.basis = outline, model, model.parameters, model.basis
        self.translator, self.law = Translator(outline.reading), model.law or (fmpq(1),)
        self.functions = declared(outline, model)
        self.values: dict[tuple[str, Outcomes], Value] = {}
        self.means: dict[tuple[str, Outcomes], Vector] = {}
        self.numbers: dict[Term, Value] = {}
        self.proximal: list[tuple[Mixture, Vector, Vector]] = []
        self.in_hypothesis = self.in_claim = False
        for definition in outline.definitions:
            self._define(definition)
        self.in_hypothesis, tied = True, list[tuple[str, set[int]]]()
        for clause in outline.hypotheses:
            tied += self._suppose(clause)
        self.in_hypothesis, self.in_claim = False, True
        self._claim(outline.reading.claim)
        self._refuse_hidden_draws(tied)
        for f in (
            f for f in model.functions if f.properties.pl is not None and not f.minimiser and not f.level
        ):
            self._stationary(((fmpq(1), f),), f"argmin({f.name})")

    def _every(self, draws: int) -> Iterator[Outcomes]:
        return product(range(len(self.law)), repeat=draws)

    def _define(self, definition: Definition) -> None:
        name, term, drawn = definition
        level = self.outline.levels[name]
        for outcomes in self._every(level - drawn) if name not in self.functions else []:
            if not drawn:
                self.values[name, outcomes] = self._named(term, outcomes, name, level)
                continue
            self.means[name, outcomes] = mean = self._vector(
                self._named(term, outcomes, f"E[{name}]", level - 1), term
            )
            noise = self.basis.noise(
                f"({name} - {text(term, 2) if term.op != 'subgrad' else f'E[{name}]'})", level
            )
            for way, factor in enumerate([1, -self.law[0] / self.law[-1]][: len(self.law)]):
                self.values[name, (*outcomes, way)] = mean + noise * factor
        if self.outline.reading.variables[name].kind == "vector":
            self.model.named[name] = [
                self._vector(self.values[name, ways], term) for ways in self._every(level)
            ]
            self.values |= {
                (name, ways): x for ways, x in zip(self._every(level), self.model.named[name], strict=True)
            }

    def _named(self, term: Term, outcomes: Outcomes, name: str, level: int) -> Value:
        """The value of a term that may be one of many, such as a subgradient. `name` is what the text calls it."""
        if term.op == "subgrad":
            point, mixture = self._point(term.args[0], outcomes), self._function(term.name, outcomes)
            if not all(f.properties.modulus is not None or f.properties.differentiable for _, f in mixture):
                raise Intractable(f"{term.name} has a subgradient, but is not declared convex")
            alone = name if len(mixture) == 1 and mixture[0][0] == fmpq(1) else ""
            return sum(
                (f.subgradient(point, text(term.args[0]), level, alone).gradient * w for w, f in mixture),
                Vector(),
            )
        if term.op == "argmin":
            if level:
                raise Intractable("it takes the minimiser of a sampled function")
            return self._stationary(sum((self._value(part, outcomes) for part in term.args), ()), name)
        return (
            self._proximal(term, outcomes, name)
            if term.op in ("prox", "proj")
            else self._value(term, outcomes)
        )

    def _stationary(self, mixture: Mixture, name: str) -> Vector:
        """A minimiser: a point where the gradients add up to 0."""
        if not all(
            self.parameters.nonzero(weight) and self.parameters.nonnegative(weight) for weight, _ in mixture
        ):
            raise Intractable(
                f"the weights of the functions that {name} minimises are not known to be positive"
            )
        point, rest = self.basis.vector(name), Vector()
        self.model.free.insert(0, *point.terms)
        *others, (last_weight, last) = sorted(mixture, key=lambda part: not part[1].properties.differentiable)
        for weight, f in others:
            sample = (
                f.subgradient(point, name)
                if not f.properties.is_set
                else f.add(point, name, self.basis.vector(label := f.gradient_name(name)), label)
            )
            sample.is_minimiser, rest = True, rest + sample.gradient * (-weight / last_weight)
        sample = last.add(point, name, rest, self.model.written(rest))
        sample.is_minimiser, last.minimiser = True, last.minimiser if others else sample
        self.model.minimised += [(mixture, point)] * bool(others)
        return point

    def _proximal(self, term: Term, outcomes: Outcomes, name: str) -> Vector:
        """y = x - a*h'(y), which has one solution if a*h + norm(.)^2/2 is strongly convex."""
        mixture, start = self._value(term.args[0], outcomes), self._point(term.args[1], outcomes)
        if known := next((y for h, x, y in self.proximal if x == start and h == mixture), None):
            return known
        curvatures = [(weight, f.properties.least_curvature) for weight, f in mixture]
        if any(least is None or not self.parameters.nonnegative(weight) for weight, least in curvatures):
            raise Intractable(
                f"{text(term)} needs a convex function, and a step that is known not to be negative"
            )
        room = 1 + sum(weight * least for weight, least in curvatures)
        if not all(f.properties.convex for _, f in mixture) and not (
            self.parameters.nonnegative(room) and self.parameters.nonzero(room)
        ):
            raise Intractable(f"the step of {text(term)} is not known to be below 1 over the weak convexity")
        level = max(self.basis.level(start), *(f.level for _, f in mixture))
        labels = [f.gradient_name(name) for _, f in mixture]
        gradients = [self.basis.vector(label, level) for label in labels]
        point = sum(
            (gradient * -weight for gradient, (weight, _) in zip(gradients, mixture, strict=True)), start
        )
        for (_, f), gradient, label in zip(mixture, gradients, labels, strict=True):
            f.add(point, name, gradient, label)
        self.proximal.append((mixture, start, point))
        return point

    def _suppose(self, clause: Any) -> list[tuple[str, set[int]]]:
        """Add a hypothesis. If it holds in every outcome of a draw, say which basis vectors it speaks of."""
        sides = (
            (clause.element, clause.set) if isinstance(clause, Membership) else (clause.left, clause.right)
        )
        level, said = max(self.outline.level(side, given=True) for side in sides), clause_text(clause)
        before = len(self.model.hypotheses), len(self.model.zeros)
        for outcomes in self._every(level):
            if (
                isinstance(clause, Comparison)
                and sides[1].op != "argmin"
                and (sides[0].kind != "vector" or clause.sign != "=")
            ):
                self.model.hypotheses += [c for c, _ in self._compared(clause, outcomes)]
            elif sides[1].kind == "set" and sides[1].op == "name":
                self._function(sides[1].name, outcomes)[0][1].at(
                    self._point(sides[0], outcomes), text(sides[0])
                )
            else:
                other = self._named(
                    sides[1],
                    outcomes,
                    text(sides[0 if sides[1].op in ("subgrad", "argmin") else 1]),
                    level and self.outline.draws,
                )
                self.model.zeros.append(
                    (self._point(sides[0], outcomes) - self._vector(other, sides[1]), said)
                )
        forms = [c.form for c in self.model.hypotheses[before[0] :]] + [
            square(v) for v, _ in self.model.zeros[before[1] :]
        ]
        return [(said, used(forms))] * bool(
            level and not any(t.op == "E" for side in sides for t in nodes(side))
        )

    def _refuse_hidden_draws(self, tied: list[tuple[str, set[int]]]) -> None:
        """In `norm(d - g) <= r` with g random, d is likely meant to be random too."""
        points = [s.point for f in self.model.functions for s in f.samples if not self.basis.level(s.point)]
        fixed = {index for vector in (*points, *self.means.values()) for index in vector.terms}
        for said, indices in tied if not self.model.law else []:
            for index in sorted(indices.intersection(self.model.free) - fixed):
                name = self.basis.names[index]
                raise InputError(
                    f"where {quote(said)} ties {name} to a draw; give {name} a formula, or make it a draw too"
                )

    def _claim(self, claim: Comparison) -> None:
        if self.outline.level(claim.left) or self.outline.level(claim.right):
            raise InputError(
                f"inequality {quote(clause_text(claim))} has a random term outside E[...]; put it inside"
            )
        for goal, sides in self._compared(claim, ()):
            halves = (
                [goal._replace(form=goal.form * side, sign=">=") for side in (1, -1)]
                if goal.sign == "="
                else [goal]
            )
            self.model.goals += halves
            self.model.sides += [(_form(sides[0]), _form(sides[1]))] * len(halves)

    def _compared(
        self, comparison: Comparison, outcomes: Outcomes
    ) -> Iterator[tuple[Constraint, tuple[Value, Value]]]:
        said, sign = clause_text(comparison), comparison.sign
        small, large = (
            (comparison.right, comparison.left) if ">" in sign else (comparison.left, comparison.right)
        )
        if "vector" in (small.kind, large.kind) and sign in ("=", "!="):
            distance = square(self._point(small, outcomes) - self._point(large, outcomes))
            yield (
                Constraint(
                    distance * (-1 if sign == "=" else 1), ">=" if sign == "=" else ">", said, "given"
                ),
                (distance, Form()),
            )
            return
        if sign == "!=" or {small.kind, large.kind} != {"number"}:
            raise Intractable(f"{quote(said)} is not an order between numbers")
        kind: Sign = "=" if sign == "=" else ">=" if "=" in sign else ">"
        for low, high in product(
            self._options(small, "max", kind, outcomes), self._options(large, "min", kind, outcomes)
        ):
            gap = _add(high, _scaled(low, -1))
            found = (
                [Constraint(gap, kind, said, "given")]
                if isinstance(gap, Form)
                else self.model.compare(_length(gap), kind, said, given=self.in_hypothesis)
            )
            yield from ((constraint, (high, low) if ">" in sign else (low, high)) for constraint in found)

    def _options(self, term: Term, extreme: str, sign: Sign, outcomes: Outcomes) -> list[Value]:
        """max(a, b) <= c says two things, and so do abs(a) <= c and c <= min(a, b)."""
        if (
            term.op == "call"
            and sign != "="
            and not self.outline.is_numeric(term)
            and term.args[0].kind == "number"
        ):
            if term.name == extreme:
                return [x for part in term.args for x in self._options(part, extreme, sign, outcomes)]
            if term.name == "abs" and extreme == "max":
                return [x := self._value(term.args[0], outcomes), _scaled(x, -1)]
        return [self._value(term, outcomes)]

    def _function(self, name: str, outcomes: Outcomes) -> Mixture:
        level = self.outline.levels.get(name, 0)
        if name in self.functions:
            return self.functions[name][outcomes[level - 1] if level else 0]
        return self.values[name, outcomes[:level]]

    def _point(self, term: Term, outcomes: Outcomes) -> Vector:
        return self._vector(self._value(term, outcomes), term)

    @staticmethod
    def _vector(value: Value, term: Term) -> Vector:
        if type(value) is not Vector and (value or isinstance(value, Form)):
            raise Intractable(f"{quote(text(term))} stands where a vector must")
        return value or Vector()

    def _number(self, term: Term) -> Value:
        if term not in self.numbers or self.in_claim:
            expression = self.translator.expression(term)
            guards, self.translator.guards = self.translator.guards, []
            if not self.in_claim:
                self.parameters.assume(*guards)
            elif unproved := [guard for guard in guards if not self.parameters.proves(guard)]:
                self.model.undefined += [text(term)] * bool(unproved)
            self.numbers[term] = self.parameters.number(expression)
        return self.numbers[term]

    def _value(self, term: Term, outcomes: Outcomes) -> Value:
        if self.outline.is_numeric(term) and term.op != "E":
            return self._number(term)
        match term.op, term.name:
            case "name", name if term.kind in ("function", "set"):
                return self._function(name, outcomes)
            case "name", name:
                key = (name, outcomes[: self.outline.levels.get(name, 0)])
                if key not in self.values:
                    self.values[key] = vector = self.basis.vector(name)
                    self.model.named[name] = [vector]
                    self.model.free += vector.terms
                return self.values[key]
            case "E", _:
                return self._mean(term, outcomes)
            case "prox" | "proj", _:
                return self._proximal(term, outcomes, text(term))
            case "value" | "grad", name:
                point = self._point(term.args[0], outcomes)
                samples = [(w, f.at(point, text(term.args[0]))) for w, f in self._function(name, outcomes)]
                return reduce(_add, ((s.value if term.op == "value" else s.gradient) * w for w, s in samples))
        try:
            return self._combined(term, [self._value(part, outcomes) for part in term.args])
        except _NotLinear:
            raise Intractable(
                f"{quote(text(term))} is not linear in inner products, norms and function values"
            ) from None

    def _combined(self, term: Term, parts: list[Value]) -> Value:
        match term.op, term.name, parts:
            case "add", _, _:
                return reduce(_add, parts)
            case "neg", _, [x]:
                return _scaled(x, -1)
            case "mul", _, _:
                return reduce(self._times, parts)
            case "pow", _, [Length() as x, fmpq() as power] if power in (1, 2):
                return self.model.product(x, x) if power == 2 else x
            case "call", "dot", [u, v] if type(u) is type(v) is Vector:
                return inner(u, v)
            case "call", "norm", [v, *order] if type(v) is Vector and order in ([], [fmpq(2)]):
                return self.model.norm(v, text(term.args[0]))
            case "call", "sqrt", [Form() as x] if not (self.in_claim and self.outline.level(term.args[0])):
                defined = Constraint(x, ">=", f"{text(term.args[0])} >= 0", "its root is taken")
                (self.model.needs if self.in_claim else self.model.hypotheses).append(defined)
                return self.model.root(Root(x, None, text(term.args[0])), text(term))
        raise _NotLinear

    def _times(self, a: Value, b: Value) -> Value:
        if isinstance(a, Length) and isinstance(b, Length):
            return self.model.product(a, b)
        if not (_is_number(a) or _is_number(b)):
            raise _NotLinear
        return _scaled(b, a) if _is_number(a) else _scaled(a, b)

    def _mean(self, term: Term, outcomes: Outcomes) -> Value:
        inside, known = term.args[0], self.outline.level(term, given=self.in_hypothesis)
        if self.in_hypothesis and (inside.name, outcomes[:known]) in self.means and inside.op == "name":
            return self.means[inside.name, outcomes[:known]]
        futures = list(self._every(self.outline.level(inside, given=self.in_hypothesis) - known))
        parts = [
            _scaled(self._value(inside, outcomes[:known] + ways), prod(self.law[i] for i in ways))
            for ways in futures
        ]
        mean = reduce(_add, parts)
        if type(mean) is Vector and not self.model.law:
            fixed = self.basis.below(mean, 1)
            if known or (mean - fixed).terms.keys() - self.basis.noises.keys():
                raise Intractable(
                    f"{quote(text(term))} is the mean of a vector that is not linear in the draws"
                )
            return fixed
        return _form(mean) if isinstance(mean, Length) else mean


class _NotLinear(Exception):
    """An operation would leave the model."""


def _is_number(value: Value) -> bool:
    return not isinstance(value, Vector | Form | tuple)


def _scaled(value: Value, factor: Value) -> Value:
    return tuple((weight * factor, f) for weight, f in value) if isinstance(value, tuple) else value * factor


def _length(value: Value) -> Length:
    return ONE * value if _is_number(value) else value


def _form(value: Value) -> Form:
    if _is_number(value):
        return square(ONE, value)
    return value if isinstance(value, Form) else inner(ONE, value)


def _add(a: Value, b: Value) -> Value:
    if type(a) is type(b) or (_is_number(a) and _is_number(b)):
        return a + b
    if any(type(x) in (Vector, tuple) for x in (a, b)):
        raise _NotLinear
    return _form(a) + _form(b) if isinstance(a, Form) or isinstance(b, Form) else _length(a) + _length(b)
