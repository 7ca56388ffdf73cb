"""The value of a term in a `Model`: a number, a length, a form, a vector or a sum of functions."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from flint import fmpq

from sgdbounds_bounds.errors import quote
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.classes import Mixture
from sgdbounds_verify.inequalities.functions.declarations import declared
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, Gram, Length, SymVec, inner, square
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.norms import Root
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.language.printing import text
from sgdbounds_verify.inequalities.language.syntax import Term

Outcomes = tuple[int, ...]
"""Which way each draw went. In a model for proofs there is only one way."""
Value = Any


class Evaluator:
    """Evaluating a term adds to the model the vectors and the points of functions that it needs."""

    def __init__(self, outline: Outline, model: Model) -> None:
        self.outline, self.model, self.parameters, self.basis = outline, model, model.parameters, model.basis
        self.functions, self.law = declared(outline, model), model.law or (fmpq(1),)
        self.values: dict[tuple[str, Outcomes], Value] = {}
        self.means: dict[tuple[str, Outcomes], SymVec] = {}  # of each draw, given those before it
        self.proximal: list[tuple[Mixture, SymVec, SymVec]] = []
        self.in_hypothesis = self.in_claim = False

    def every(self, draws: int) -> Iterator[Outcomes]:
        return product(range(len(self.law)), repeat=draws)

    def function(self, name: str, outcomes: Outcomes) -> Mixture:
        level = self.outline.levels.get(name, 0)
        return self.functions[name][outcomes[level - 1] if level else 0]

    def vector(self, term: Term, outcomes: Outcomes, name: str = "", level: int = 0) -> SymVec:
        """`name` is what the text calls it. A subgradient is a choice, which may depend on draws up to `level`."""
        if term.op == "subgrad":
            return self._subgradient(term, outcomes, name, level)
        if term.op == "argmin" and name and not level:
            return self.minimiser(self._mixture(term.args, outcomes), name)
        if term.op in ("prox", "proj"):
            return self._proximal(term, outcomes, name or text(term))
        if type(value := self.value(term, outcomes)) is not SymVec and (value or isinstance(value, Gram)):
            raise Intractable(f"{quote(text(term))} stands where a vector must")
        return value or SymVec()

    def _mixture(self, terms: tuple[Term, ...], outcomes: Outcomes) -> Mixture:
        """A sum with each function named once, since a differentiable one has only one gradient."""
        parts = [part for term in terms for part in self.value(term, outcomes)]
        weights = {f: sum(weight for weight, other in parts if other is f) for _, f in parts}
        return tuple((weight, f) for f, weight in weights.items() if weight)

    def _subgradient(self, term: Term, outcomes: Outcomes, name: str, level: int) -> SymVec:
        point, mixture = self.vector(term.args[0], outcomes), self.function(term.name, outcomes)
        if any(f.properties.modulus is None and not f.properties.differentiable for _, f in mixture):
            raise Intractable(f"{term.name} has a subgradient, but is not declared convex")
        samples = ((w, f.subgradient(point, text(term.args[0]), level, name)) for w, f in mixture)
        return reduce(plus, (sample.gradient * weight for weight, sample in samples))

    def minimiser(self, mixture: Mixture, name: str) -> SymVec:
        """A point where the gradients add up to 0. Each call makes another, since there may be many."""
        if not mixture or not all(self.parameters.positive(weight) for weight, _ in mixture):
            raise Intractable(f"the weights in what {name} minimises are not known to be positive")
        point, rest = self.basis.vector(name), SymVec()
        self.model.free.insert(0, *point.terms)
        *others, (last_weight, last) = sorted(mixture, key=lambda part: not part[1].properties.differentiable)
        for weight, f in others:
            sample = f.subgradient(point, name)
            sample.is_minimiser, rest = True, rest + sample.gradient * (-weight / last_weight)
        sample = last.add(point, name, rest, self.model.written(rest))
        sample.is_minimiser = True
        if others:
            self.model.minimised.append((mixture, point))
        elif first := last.minimiser:
            same = f"{last.name}({name}) = {last.name}({first.point_text})"
            self.model.hypotheses.append(Constraint(sample.value - first.value, "=", same, "both are minima"))
        else:
            last.minimiser = sample
        return point

    def _proximal(self, term: Term, outcomes: Outcomes, name: str) -> SymVec:
        """y = x - a*h'(y), which has one solution if a*h + norm(.)^2/2 is strongly convex."""
        mixture, start = self._mixture(term.args[:1], outcomes), self.vector(term.args[1], outcomes)
        for known in (y for h, x, y in self.proximal if x == start and h == mixture):
            return known
        curvatures = [(weight, f.properties.least_curvature) for weight, f in mixture]
        if any(least is None or not self.parameters.nonnegative(weight) for weight, least in curvatures):
            raise Intractable(f"{text(term)} needs a convex function, and a step known not to be negative")
        curvature = 1 + sum(weight * least for weight, least in curvatures)
        if not (all(f.properties.convex for _, f in mixture) or self.parameters.positive(curvature)):
            raise Intractable(f"{text(term)} needs a step known to be below 1 over the weak convexity")
        level = max([self.basis.level(start), *(f.level for _, f in mixture)])
        parts = [(w, f, label := f.gradient_name(name), self.basis.vector(label, level)) for w, f in mixture]
        point = sum((gradient * -weight for weight, _, _, gradient in parts), start)
        for _, f, label, gradient in parts:
            f.add(point, name, gradient, label)
        self.proximal.append((mixture, start, point))
        return point

    def _number(self, term: Term) -> Value:
        """A definition or hypothesis that is undefined excludes the point. The claim must be defined."""
        expression, guards = self.outline.formula(term)
        if not self.in_claim:
            self.parameters.assume(*guards)
        elif not all(map(self.parameters.proves, guards)):
            self.model.undefined.append(text(term))
        return self.parameters.number(expression)

    def value(self, term: Term, outcomes: Outcomes) -> Value:
        if term.kind == "number" and self.outline.is_numeric(term):
            return self._number(term)
        match term.op, term.name:
            case "name", name if term.kind in ("function", "set"):
                return self.function(name, outcomes)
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
                return self.vector(term, outcomes)
            case "argmin", _:
                raise Intractable(f"give {text(term)} a name in where; its function may not be a sampled one")
            case "value" | "grad", name:
                point = self.vector(term.args[0], outcomes)
                samples = [(w, f.at(point, text(term.args[0]))) for w, f in self.function(name, outcomes)]
                return reduce(plus, ((s.value if term.op == "value" else s.gradient) * w for w, s in samples))
        try:
            return self._combined(term, [self.value(part, outcomes) for part in term.args])
        except _NotLinear:
            cause = "is not linear in inner products, norms and function values"
            raise Intractable(f"{quote(text(term))} {cause}") from None

    def _combined(self, term: Term, parts: list[Value]) -> Value:
        match term.op, term.name, parts:
            case "add", _, _:
                return reduce(plus, parts)
            case "neg", _, [x]:
                return self._times(x, fmpq(-1))
            case "mul", _, _:
                return reduce(self._times, parts)
            case "pow", _, [Length() as x, fmpq() as power] if power == 2:
                return self.model.product(x, x)
            case "call", "dot", [u, v] if type(u) is type(v) is SymVec:
                return inner(u, v)
            case "call", "norm", [v, *order] if type(v) is SymVec and order in ([], [fmpq(2)]):
                return self.model.norm(v, text(term.args[0]))
            case "call", "sqrt", [Gram() as x] if not (self.in_claim and self.outline.level(term.args[0])):
                defined = Constraint(x, ">=", f"{text(term.args[0])} >= 0", "its root is taken")
                (self.model.needs if self.in_claim else self.model.hypotheses).append(defined)
                return self.model.root(Root(text(term), x, text(term.args[0])))
        raise _NotLinear

    def _times(self, a: Value, b: Value) -> Value:
        if isinstance(a, Length) and isinstance(b, Length):
            return self.model.product(a, b)
        value, factor = (b, a) if _is_number(a) else (a, b)
        if not _is_number(factor):
            raise _NotLinear
        return tuple((w * factor, f) for w, f in value) if isinstance(value, tuple) else value * factor

    def _mean(self, term: Term, outcomes: Outcomes) -> Value:
        inside, given = term.args[0], self.in_hypothesis
        if inside.kind == "function":
            raise Intractable(f"write the name of the mean function in place of {text(term)}")
        known = outcomes[: self.outline.level(term, given=given)]
        if given and inside.op == "name" and (inside.name, known) in self.means:
            return self.means[inside.name, known]
        futures = self.every(self.outline.level(inside, given=given) - len(known))
        parts = (self.value(inside, known + ways) * prod(self.law[i] for i in ways) for ways in futures)
        mean = reduce(plus, parts)
        if type(mean) is not SymVec or self.model.law:
            return as_form(mean) if isinstance(mean, Length) else mean
        fixed = self.basis.below(mean, 1)
        if known or (mean - fixed).terms.keys() - self.basis.noises.keys():
            raise Intractable(f"{quote(text(term))} is the mean of a vector that is not linear in the draws")
        return fixed


class _NotLinear(Exception):
    """An operation would leave the model."""


def _is_number(value: Value) -> bool:
    return not isinstance(value, SymVec | Gram | tuple)


def _as_length(value: Value) -> Length:
    return ONE * value if _is_number(value) else value


def as_form(value: Value) -> Gram:
    if _is_number(value):
        return square(ONE, value)
    return value if isinstance(value, Gram) else inner(ONE, value)


def plus(a: Value, b: Value) -> Value:
    if type(a) is type(b) or (_is_number(a) and _is_number(b)):
        return a + b
    if any(type(x) in (SymVec, tuple) for x in (a, b)):
        raise _NotLinear
    common = as_form if isinstance(a, Gram) or isinstance(b, Gram) else _as_length
    return common(a) + common(b)  # type: ignore[operator]
