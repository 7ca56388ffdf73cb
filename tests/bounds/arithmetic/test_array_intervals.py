import mpmath
import numpy as np
import pytest
import sympy

from sgdbounds_bounds.arithmetic.program import FUNCTIONS, compute
from sgdbounds_bounds.arithmetic.spans import SPANS, Span, widened

a, b = sympy.symbols("a b", real=True)
EXPRESSIONS = [
    *(getattr(sympy, name)(a) for name in sorted(FUNCTIONS)),
    *(a + b, a * b, a / 3, 2 * a - b, a**2, a**-3, a**40, a**b, sympy.sqrt(a), sympy.Max(a, b), sympy.pi * a),
    sympy.exp(-(a**2)) * sympy.exp(b**2),
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_an_interval_holds_the_true_value_at_its_ends_and_within(expression):
    generator = np.random.default_rng(0)
    scales = generator.choice([0, 1e-200, 1e-9, 1, 1, 1, 30], size=(2, 3, 150))
    points = np.sort(generator.normal(size=scales.shape) * scales, axis=1)
    points[:, :, :50] = points[:, :1, :50]
    points[0, :, ::2] = np.sort(np.abs(points[0, :, ::2]), axis=0)
    spans = [widened(each[0], each[2], 0) for each in points]
    spans[0].low[-10:], spans[1].high[-20:] = -np.inf, np.inf
    with np.errstate(all="ignore"):
        low, high = compute(expression, dict(zip((a, b), spans, strict=True)), SPANS)
    true, checked = sympy.lambdify((a, b), expression, "mpmath"), 0
    with mpmath.workprec(200):
        for cell in np.flatnonzero(~np.isnan(low)):
            for x, y in points[:, :, cell].T:
                if x or not expression.is_Pow:
                    assert low[cell] <= true(mpmath.mpf(x), mpmath.mpf(y)) <= high[cell]
                    checked += 1
    assert np.array_equal(np.isnan(low), np.isnan(high))
    assert checked > 50


@pytest.mark.parametrize("expression", [1 / a, sympy.log(a), sympy.sqrt(a), sympy.sin(1 / a)], ids=str)
def test_an_operation_that_is_undefined_within_the_range_says_so(expression):
    with np.errstate(all="ignore"):
        assert np.isnan(compute(expression, {a: Span(np.float64(-1), np.float64(2))}, SPANS)).all()
