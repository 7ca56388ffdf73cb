"""Certificates and counterexamples as a person would write them."""

from collections.abc import Iterator, Sequence

import sympy

from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.functions.classes import Function
from sgdbounds_verify.inequalities.functions.exact import Assignment, Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint, Form, Vector, enclosed
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.records import Certificate, Point, ProofLine


def certificate(
    model: Model, goal: Constraint, constraints: Sequence[Constraint], identity: Identity, case: str
) -> Certificate:
    write = model.parameters.text
    lines = [
        ProofLine(write(weight), constraints[i].text, constraints[i].reason)
        for i, weight in sorted(identity.multipliers.items())
    ]
    for weight, vector in identity.squares or []:
        is_number = min(vector.terms) == 0 or min(vector.terms) in model.roots
        inside = model.written(vector)
        inside = inside if inside[0] == "(" and enclosed(inside) == inside else f"({inside})"
        text = "1" if inside == "(1)" else f"{'norm' * (not is_number)}{inside}^2"
        lines.append(ProofLine(write(weight), f"{text} >= 0", "a square"))
    notes = ["What is left over is a semidefinite quadratic form."] * (identity.squares is None)
    notes += ["Each line is taken in expectation."] * bool(model.draws)
    for f in (f for f in model.functions if any(f"{f.name}'" in line.inequality for line in lines)):
        meaning = "a normal vector" if f.properties.is_set else "a subgradient"
        notes.append(f"{f.name}'(y) is {meaning} of {f.name} at y: the one that defines y, if any does.")
    notes += [f"{said} has been substituted." for said in model.substituted]
    return Certificate(goal.text, case, tuple(lines), tuple(notes))


def point(found: Assignment, goal: Constraint, values: dict[str, str], dimension: int) -> Point:
    """Each vector of the text, in each outcome of the draws that it depends on."""
    model = found.model
    vectors = {
        name: " or ".join(_vector(found, x, dimension) for x in xs) for name, xs in model.named.items()
    }
    left, right = model.sides[model.goals.index(goal)]
    margin = right - left if " = " in goal.text or "<" in goal.text else left - right
    return Point(values | vectors, *(_decimal(found, form) for form in (left, right, margin)))


def description(found: Assignment, dimension: int) -> Iterator[str]:
    model = found.model
    if model.draws:
        yield f"Each draw goes one of two ways, with the probabilities {model.law[0]} and {model.law[1]}."
    for f in (f for f in model.functions if f.samples):
        points = [_vector(found, s.point, dimension) for s in f.samples]
        if f.properties.is_set:
            yield f"{f.name} is the convex hull of {', '.join(dict.fromkeys(points))}."
            continue
        yield f"{f.name}(u) = {_formula(f)}, over these points x_i with values v_i and gradients g_i:"
        rows = [
            (x, _exact(found, found.value(s.value)), _vector(found, s.gradient, dimension))
            for x, s in zip(points, f.samples, strict=True)
        ]
        yield from (f"  {x}: value {v}, gradient {g}" for x, v, g in dict.fromkeys(rows))


def _formula(f: Function) -> str:
    """A function of the class through the samples: the largest of lower parabolas, or a hull of upper ones."""
    kind, write = f.properties, f.parameters.plus
    tangent, least = "v_i + <g_i, u - x_i>", kind.least_curvature
    if kind.smoothness is None or f.is_quadratic:
        floor = " and the least v_i" * bool(f.minimiser and not kind.convex)
        return f"the largest of {tangent}{write(least / 2, 'norm(u - x_i)^2')}{floor}"
    upper = tangent + write(kind.smoothness / 2, "norm(u - x_i)^2") + write(-least / 2, "norm(u)^2")
    hull = f"the convex envelope of the least of {upper}"
    if kind.lipschitz is not None:
        return f"the largest {f.parameters.text(kind.lipschitz)}-Lipschitz function below {hull}"
    return f"{f.parameters.times(least / 2, 'norm(u)^2')} + {hull}" if least else hull


def _exact(found: Assignment, value: object) -> str:
    return written(found.exact(value))


def _vector(found: Assignment, vector: Vector, dimension: int) -> str:
    entries = [_exact(found, x) for x in found.coordinates(vector)] + ["0"] * (dimension - found.dimension)
    return f"[{', '.join(entries)}]"


def _decimal(found: Assignment, form: Form) -> str:
    value: sympy.Expr = found.exact(found.value(form))
    return written(sympy.Rational(f"{float(value if value.is_Rational else estimate(value, {}).value):.6g}"))
