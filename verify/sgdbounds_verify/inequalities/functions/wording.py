"""Certificates and counterexamples as a person would write them."""

from collections.abc import Iterator, Sequence

import sympy

from sgdbounds_verify.inequalities.algebra.nodes import SignCondition, variables
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.functions.classes import Function
from sgdbounds_verify.inequalities.functions.exact import Assignment, Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint, Gram, SymVec, enclosed
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.records import Certificate, Conclusion, Point, ProofLine
from sgdbounds_verify.verdicts import Verdict


def certificate(
    model: Model, rows: Sequence[Constraint], identity: Identity, case: Sequence[SignCondition]
) -> Certificate:
    write, weighted = model.parameters, sorted(identity.multipliers.items())
    lines = [ProofLine(write.text(weight), rows[i + 1].text, rows[i + 1].reason) for i, weight in weighted]
    for weight, vector in identity.squares or []:
        inside, is_number = model.written(vector), vector.terms.keys() <= {0, *model.roots}
        inside = inside if inside[0] == "(" and enclosed(inside) == inside else f"({inside})"
        text = "1" if inside == "(1)" else f"{'norm' * (not is_number)}{inside}^2"
        lines.append(ProofLine(write.text(weight), f"{text} >= 0", "a square"))
    notes = ["What is left over is a semidefinite quadratic form."] * (identity.squares is None)
    notes += ["Each line is taken in expectation."] * bool(model.draws)
    for f in (f for f in model.functions if any(f"{f.name}'" in line.inequality for line in lines)):
        meaning = "a normal vector" if f.properties.is_set else "a subgradient"
        notes.append(f"{f.name}'(y) is {meaning} of {f.name} at y: the one that defines y, if any does.")
    notes += dict.fromkeys(model.remarks)
    return Certificate(rows[0].text, "; ".join(map(write.said, case)), tuple(lines), tuple(notes))


def refutation(found: Assignment, goal: Constraint, outline: Outline, notes: tuple[str, ...]) -> Conclusion:
    """The parameters, and each vector of the text in each outcome of the draws that it depends on."""
    model, solved = found.model, sorted(found.model.parameters.solved.items(), key=str)
    fixed = {x.name: written(value) for x, value in solved if x.name in outline.reading.variables}
    dimension = outline.dimension(model.parameters) or found.dimension
    values = {n.name: str(dimension) for n in variables(*outline.dimensions)} | fixed
    for name, vectors in model.named.items():
        values[name] = " or ".join(_vector(found, x, dimension) for x in vectors)
    low, high = ([_approximate(found, x) for x in side] for side in model.sides[model.goals.index(goal)])
    sides = (min(low), max(high))[:: -1 if ">" in outline.reading.claim.sign else 1]
    point = Point(values, *(written(sympy.Rational(str(x.evalf(6)))) for x in (*sides, max(high) - min(low))))
    method = "a counterexample, checked in exact arithmetic"
    return Conclusion(Verdict.REFUTED, method, point, (*_description(found, dimension), *notes), fixed=fixed)


def _description(found: Assignment, dimension: int) -> Iterator[str]:
    model = found.model
    if model.draws:
        yield f"Each draw goes one of two ways, with the probabilities {model.law[0]} and {model.law[1]}."
    yield from dict.fromkeys(model.remarks)
    for f in (f for f in model.functions if f.samples):
        if f.properties.is_set:
            points = dict.fromkeys(_vector(found, s.point, dimension) for s in f.samples)
            yield f"{f.name} is the convex hull of {', '.join(points)}."
            continue
        yield f"{f.name}(u) = {_formula(f)}, over these points x_i with values v_i and gradients g_i:"
        rows = []
        for s in f.samples:
            at, slope = (_vector(found, x, dimension) for x in (s.point, s.gradient))
            rows.append(f"  {at}: value {written(found.exact(found.value(s.value)))}, gradient {slope}")
        yield from dict.fromkeys(rows)


def _formula(f: Function) -> str:
    """A function of the class through the samples: the largest of lower parabolas, or a hull of upper ones."""
    kind, write = f.properties, f.parameters.plus
    tangent, least = "v_i + <g_i, u - x_i>", kind.least_curvature
    if kind.smoothness is None or f.is_quadratic:
        floor = " and the least v_i" * bool(f.minimiser and not kind.convex)
        rounded = ", with its kinks rounded off" * (kind.differentiable and kind.smoothness is None)
        return f"the largest of {tangent}{write(least / 2, 'norm(u - x_i)^2')}{floor}{rounded}"
    upper = tangent + write(kind.smoothness / 2, "norm(u - x_i)^2") + write(-least / 2, "norm(u)^2")
    hull = f"the convex envelope of the least of {upper}"
    if kind.lipschitz is not None:
        return f"the largest {f.parameters.text(kind.lipschitz)}-Lipschitz function below {hull}"
    return f"{f.parameters.times(least / 2, 'norm(u)^2')} + {hull}" if least else hull


def _vector(found: Assignment, vector: SymVec, dimension: int) -> str:
    entries = [written(found.exact(x)) for x in found.coordinates(vector)]
    return f"[{', '.join(entries + ['0'] * (dimension - found.dimension))}]"


def _approximate(found: Assignment, form: Gram) -> sympy.Expr:
    value = found.exact(found.value(form))
    return value if value.is_Rational else sympy.Rational(float(estimate(value, {}).value))
