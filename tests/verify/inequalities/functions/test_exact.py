"""The exact checker, given certificates and counterexamples that were written by hand, and then tampered with."""

import pytest
from flint import fmpq
from sympy import Symbol

from sgdbounds_verify.inequalities.budget import Budget, Clock
from sgdbounds_verify.inequalities.functions import rounding
from sgdbounds_verify.inequalities.functions.building import build
from sgdbounds_verify.inequalities.functions.exact import Assignment, Identity, poles
from sgdbounds_verify.inequalities.functions.forms import SymVec
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.language import read


def modelled(claim, where, law=()):
    outline = Outline(read(claim, where)[0])
    model = build(outline, outline.parameters(Budget(100, Clock(counting=True))), law)
    return model, model.rows(model.goals[0])


def judged(model, rows, identity):
    return poles(rows[0], rows[1:], identity, model.parameters)


def descent(steps="0 < a <= 1/L", sign="<="):
    """The descent lemma once, and a*(1 - L*a)/2 times the square of the gradient."""
    where = f"L > 0; {steps}; f L-smooth; x in R^n; y = x - a*grad f(x)"
    model, rows = modelled(f"f(y) {sign} f(x) - a/2*norm(grad f(x))^2", where)
    a, smoothness = (model.parameters.number(Symbol(name)) for name in "aL")
    lemma = next(i for i, row in enumerate(rows[1:]) if row.text.startswith("f(y) <= f(x) +"))
    gradient = SymVec.unit(model.basis.names.index("grad f(x)"))
    return model, rows, Identity({lemma: fmpq(1)}, [(a * (1 - smoothness * a) / 2, gradient)])


def test_a_right_certificate_is_accepted():
    assert judged(*descent()) == []


@pytest.mark.parametrize(
    "tamper",
    [
        lambda m, s: ({i: x + fmpq(1, 10**30) for i, x in m.items()}, s),
        lambda m, s: ({i - 1: x for i, x in m.items()}, s),
        lambda m, s: (m, [(weight * 2, v) for weight, v in s]),
        lambda m, s: (m, []),
        lambda m, s: ({}, s),
        lambda m, s: (m, [*s, (fmpq(1), SymVec.unit(1)), (fmpq(-1), SymVec.unit(1))]),
    ],
)
def test_a_tampered_certificate_is_rejected(tamper):
    model, rows, identity = descent()
    assert judged(model, rows, Identity(*tamper(*identity))) is None


def test_a_right_identity_proves_nothing_where_a_weight_is_negative_or_the_claim_is_strict():
    assert judged(*descent(steps="0 < a <= 1.000001/L")) is None
    assert judged(*descent(sign="<")) is None


def test_a_negative_multiplier_is_rejected_though_the_identity_holds():
    model, rows = modelled("f(y) <= f(x) + <grad f(x), y - x>", "f convex; x, y in R^n")
    convexity = next(i for i, row in enumerate(rows[1:]) if row.text.startswith("f(y) >="))
    assert judged(model, rows, Identity({convexity: fmpq(-1)}, [])) is None


def test_a_semidefinite_remainder_is_checked_exactly():
    where = "L > 0; f L-smooth convex; m = argmin(f); x in R^n; y = x - grad f(x)/L; z = y - grad f(y)/L"
    claim = "f(z) - f(m) <= {}*L*norm(x - m)^2".format
    model, rows = modelled(claim("0.1"), where)
    identity = next(rounding.identities(rows, model.parameters, model.parameters.budget))
    assert identity.squares is None and judged(model, rows, identity) == []
    assert judged(*modelled(claim("0.0999999999999999999999"), where), identity) is None


@pytest.mark.parametrize(
    ("gradient", "value", "accepted"),
    [("1", "1/2", True), ("1", "499/1000", False), ("1001/1000", "1/2", False), ("1/2", "1/4", False)],
)
def test_a_counterexample_must_lie_in_the_class_and_break_the_claim(gradient, value, accepted):
    """The parabola x^2/2 at x = 1, and data near it."""
    model, rows = modelled("f(x) - f(m) <= norm(x - m)^2/3", "f 1-smooth convex; m = argmin(f)", (fmpq(1),))
    names = model.basis.names
    vectors = {names.index("(x - m)"): [fmpq(1)], names.index("grad f(x)"): [fmpq(gradient)]}
    assert Assignment(model, 1, vectors, {1: fmpq(value)}).breaks(rows[0]) is accepted
