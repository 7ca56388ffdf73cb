"""From the clauses and the claim of a step to its `Model`."""

from collections.abc import Iterator
from itertools import count, product

from flint import fmpq

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.evaluation import Evaluator, Outcomes, Value, as_form, plus
from sgdbounds_verify.inequalities.functions.forms import Constraint, Gram, Length, Sign, square
from sgdbounds_verify.inequalities.functions.model import Model, Sides
from sgdbounds_verify.inequalities.functions.outline import Definition, Outline, Relation, sides
from sgdbounds_verify.inequalities.functions.parameters import Parameters, Revised
from sgdbounds_verify.inequalities.language.printing import clause_text, text
from sgdbounds_verify.inequalities.language.syntax import Comparison, Membership, Term

MAX_VECTORS = 130
_SQUARED = "given, and squared"


def build(
    outline: Outline, parameters: Parameters, law: tuple[fmpq, ...] = (), *, auxiliary: bool = False
) -> Model | None:
    """None if no values of the parameters are left. Raises `Intractable`, with the cause, outside the model."""
    while not parameters.chart.empty:
        model = Model(parameters, law, draws=outline.draws, has_auxiliary_points=auxiliary)
        try:
            _Builder(outline, model).run()
        except Revised as revised:
            parameters = revised.parameters
        except ZeroDivisionError:
            raise Intractable("the step divides by 0") from None
        else:
            model.finish()
            return model
    return None


class _Builder(Evaluator):
    def run(self) -> None:
        for definition in self.outline.definitions:
            if definition.name not in self.functions:
                self._define(definition)
                self._keep_limit()
        self.in_hypothesis = True
        for clause in self.outline.hypotheses:
            self._suppose(clause)
        self.in_hypothesis, self.in_claim = False, True
        self._claim(self.outline.reading.claim)
        self._keep_limit()
        for f in self.model.functions:
            if f.properties.pl is not None and not f.minimiser and not f.level:
                self.minimiser(((fmpq(1), f),), f"argmin({f.name})")

    def _keep_limit(self) -> None:
        self.parameters.budget.tick()
        if len(self.basis.names) > MAX_VECTORS:
            raise Intractable(f"the limit is {MAX_VECTORS} independent vectors; take fewer steps")

    def _define(self, definition: Definition) -> None:
        name, term, drawn = definition
        level, is_vector = self.outline.levels[name], self.outline.reading.variables[name].kind == "vector"
        for past in self.every(level - drawn):
            if not drawn:
                value = self.vector(term, past, name, level) if is_vector else self.value(term, past)
                self.values[name, past] = value
                continue
            mean_text = f"E[{name}]" if term.op == "subgrad" else text(term, 2)
            self.means[name, past] = mean = self.vector(term, past, mean_text, level - 1)
            noise = self.basis.noise(f"({name} - {mean_text})", level)
            for way, factor in enumerate([1, -self.law[0] / self.law[-1]][: len(self.law)]):
                self.values[name, (*past, way)] = mean + noise * factor
        if is_vector:
            self.model.named[name] = [self.values[name, outcomes] for outcomes in self.every(level)]

    def _suppose(self, clause: Relation) -> None:
        left, right = sides(clause)
        level = max(self.outline.level(side, given=True) for side in (left, right))
        of_vectors = "vector" in (left.kind, right.kind)
        for outcomes in self.every(level):
            if right.kind == "set" and right.op == "name":
                self.function(right.name, outcomes)[0][1].at(self.vector(left, outcomes), text(left))
            elif isinstance(clause, Membership) or (clause.sign == "=" and of_vectors):
                name = text(left) * (right.op in ("subgrad", "argmin"))
                other = self.vector(right, outcomes, name, level and self.model.draws)
                self.model.zeros.append((self.vector(left, outcomes) - other, clause_text(clause)))
            else:
                self.model.hypotheses += [found for found, _ in self._compared(clause, outcomes)]

    def _claim(self, claim: Comparison) -> None:
        if self.outline.level(claim.left) or self.outline.level(claim.right):
            raise InputError(f"inequality {quote(clause_text(claim))} has a random term outside E[...]")
        for goal, compared in self._compared(claim, ()):
            for side in (1, -1) if goal.sign == "=" else (1,):
                sign: Sign = ">" if goal.sign == ">" else ">="
                self.model.goals.append(goal._replace(form=goal.form * side, sign=sign))
                self.model.sides.append(compared)

    def _compared(self, clause: Comparison, outcomes: Outcomes) -> Iterator[tuple[Constraint, Sides]]:
        """What a comparison says."""
        said = clause_text(clause)
        small, large = (clause.right, clause.left) if ">" in clause.sign else (clause.left, clause.right)
        sign: Sign = "=" if clause.sign == "=" else ">=" if clause.sign in ("<=", ">=") else ">"
        if "vector" in (small.kind, large.kind) and clause.sign in ("=", "!="):
            distance = square(self.vector(small, outcomes) - self.vector(large, outcomes))
            apart = Constraint(distance, ">", said, "given")
            yield apart if sign == ">" else Constraint(distance * -1, ">=", said), [[distance], [Gram()]]
            return
        if clause.sign == "!=" or {small.kind, large.kind} != {"number"}:
            raise Intractable(f"{quote(said)} is not an order between numbers")
        options = (self._options(x, side * (sign != "="), outcomes) for x, side in ((small, -1), (large, 1)))
        for (low, lows), (high, highs) in product(*options):
            gap = plus(high, low * -1)
            literal = Constraint(as_form(gap), sign, said, "given")
            for found in self._squared(gap, literal) if isinstance(gap, Length) else [literal]:
                yield found, [lows, highs]

    def _options(self, term: Term, side: int, outcomes: Outcomes) -> list[tuple[Value, list[Gram]]]:
        """The smaller (-1) or larger (+1) side. max(a, b) <= c says two things, as abs(a) <= c does.

        The claim min(a, b) <= c says that v <= c for each number v that is at most a and b.
        """
        is_call = side and term.op == "call" and not self.outline.is_numeric(term)
        is_call = is_call and term.args[0].kind == "number"
        each, some = ("max", "min") if side < 0 else ("min", "max")
        if is_call and term.name == each:
            return [option for part in term.args for option in self._options(part, side, outcomes)]
        if is_call and term.name == some and self.in_claim:
            bound, forms = self.basis.value(), [as_form(self.value(part, outcomes)) for part in term.args]
            if not self.model.needs:
                for form, part in zip(forms, term.args, strict=True):
                    said = f"{text(term)} {'<=' if side < 0 else '>='} {text(part)}"
                    self.model.hypotheses += [Constraint((bound - form) * side, ">=", said, "by definition")]
                return [(bound, forms)]
        is_absolute = is_call and term.name == "abs" and side < 0
        value = self.value(term.args[0] if is_absolute else term, outcomes)
        return [(x, [as_form(x)]) for x in ([value, value * -1] if is_absolute else [value])]

    def _squared(self, gap: Length, literal: Constraint) -> list[Constraint]:
        """A comparison of sums of norms, with both sides squared where their signs allow it."""
        if gap.terms.keys() <= {0}:
            return [literal]
        small = Length({i: -x for i, x in gap.terms.items() if self.parameters.direction(x) < 0})
        large, times = gap + small, self.model.product
        squared = Constraint(times(large, large) - times(small, small), literal.sign, literal.text, _SQUARED)
        if not self.in_claim:
            self.model.nonnegative.append((gap, literal.text))
        if not all(map(self.parameters.nonnegative, large.terms.values())):
            return [literal] if self.in_claim else [literal, squared._replace(redundant=True)]
        if not self.in_claim or self.model.law or literal.sign != ">=" or len(large.terms) < 2:
            return [squared]
        # (A + B)^2 is the infimum of (1 + s)*A^2 + (1 + 1/s)*B^2 over s > 0, which has no product of norms.
        first, *others = (Length({i: weight}) for i, weight in large.terms.items())
        names = (f"s{i}" for i in count(1) if f"s{i}" not in self.outline.reading.variables)
        bound = times(first, first)
        for other, name in zip(others, names, strict=False):
            s = self.parameters.spare(name)
            bound = bound * (1 + s) + times(other, other) * (1 + 1 / s)
            young = f"the infimum of (1 + {name})*A^2 + (1 + 1/{name})*B^2 over {name} > 0"
            self.model.remarks.append(f"Both sides are squared, and (A + B)^2 is {young}.")
        return [squared._replace(form=bound - times(small, small))]
