import random
import subprocess
import sys

import pytest
import sympy
from sympy import Rational, sqrt

from random_formulas import formula, mangled
from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import (
    Expectation,
    Reduction,
    Vector,
    VectorMax,
    VectorNorm,
    VectorSum,
)
from sgdbounds_bounds.formulas.functions import MAX_NESTED_CALLS
from sgdbounds_bounds.formulas.grammar import MAX_DEPTH, MAX_LENGTH, Scope, parse, parse_chain, plain_name

x, y = Vector("x", real=True), sympy.Symbol("y", real=True)
SCOPE = Scope({"k": k, "N": N, "x": x, "y": y})
OPEN = Scope(other=sympy.Symbol, random=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k^2 + k**3", k**2 + k**3),
        ("1e-3 + .5 + 2.", Rational(2501, 1000)),
        ("0.1 k^-0.5", 1 / (10 * sqrt(k))),
        ("−k^2", -(k**2)),
        ("2^3^2", 512),
        ("2^-1*4", 2),
        ("1/2*k", k / 2),
        ("1/k/N", 1 / (k * N)),
        ("2k (k + 1)", 2 * k * (k + 1)),
        ("k⁻² × √N", sqrt(N) / k**2),
        ("k^{1/3}", k ** Rational(1, 3)),
        ("sqrt (k) + ln(k) - log(k)", sqrt(k)),
        ("|y - 1|^2", (y - 1) ** 2),
        ("π + e", sympy.pi + sympy.E),
        ("floor(2.5) + ceil(pi) + log10(1000)", 6 + sympy.log(1000) / sympy.log(10)),
        ("floor(1e200*(sqrt(2) - 1)/1e199)", 4),
        ("||x|| + ‖x‖ + norm(x)", 3 * VectorNorm(x)),
        ("dot(x, x) - max(abs(x))", VectorSum(x**2) - VectorMax(abs(x))),
    ],
)
def test_reads_as_a_person_means(text, expected):
    assert parse(text, SCOPE) == expected


@pytest.mark.parametrize(
    "name", ["gamma", "lambda", "beta", "E", "N", "S", "I", "O", "Q", "zeta", "oo", "nan"]
)
def test_names_that_sympy_or_python_reserve_are_ordinary(name):
    expression = parse(f"{name}/sqrt(t)", OPEN)
    assert expression.subs({sympy.Symbol(name): 2, sympy.Symbol("t"): 100}) == Rational(1, 5)


def test_greek_letters_are_their_names():
    assert [plain_name(name) for name in ("λ", "ν₁", "Ψ2", "ℓ", "ϵ")] == [
        "lambda",
        "nu1",
        "Psi2",
        "ell",
        "epsilon",
    ]


def test_chains_stay_unevaluated():
    first, second = parse_chain("E[E] ≤ 1 < 2", OPEN)
    assert (first.lhs, first.rel_op, second.args) == (Expectation(sympy.Symbol("E")), "<=", (1, 2))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.999999^1e7", 0.999999**1e7),
        ("(7k)^0.123456789", 14**0.123456789),
        (f"sqrt({3**500 + 2})", 3.0**250),
    ],
    ids=["long", "fine exponent", "hard to factor"],
)
def test_powers_that_sympy_would_labour_over_keep_their_value(text, expected):
    assert approximate(parse(text, SCOPE), {k: 2}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/2k", "ambiguous"),
        ("1/-2 k", "ambiguous"),
        ("kk", "did you mean 'k'"),
        ("sqr(k)", "did you mean 'sqrt'"),
        ("k(1 + k)", r"write k\*"),
        ("sqrt(k, 2)", "does not take 2"),
        ("sqrt", "is a function"),
        ("(k", "ends too early"),
        ("", "ends too early"),
        ("1/(k - k)", "divides by zero"),
        ("log(-1)", "not a real number"),
        ("(-8)^(1/3)", "not a real number"),
        ("x + 1", "is a vector"),
        ("sum(k)", "needs a vector"),
        ("k < 1", "is a comparison"),
        ("E[k]", "claims and inequalities"),
        ("__import__('os')", "unexpected"),
        ("k.real", "unexpected"),
    ],
)
def test_bad_formulas_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, SCOPE, "step")


def test_formulas_at_the_limits_are_read():
    assert parse("(" * MAX_DEPTH + "k" + ")" * MAX_DEPTH, SCOPE) == k
    assert parse("k".ljust(MAX_LENGTH), SCOPE) == k
    assert parse("abs(1 - " * MAX_NESTED_CALLS + "y" + ")" * MAX_NESTED_CALLS, SCOPE).subs(y, 0) == 0


PAST_LIMITS = """
import resource, sys
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.grammar import Scope, parse
from sgdbounds_bounds.claims.symbols import k
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for text in [
    "k+" * 10**6 + "k", "(" * 4000 + "k" + ")" * 4000, "-" * 9000 + "k", "2^" * 3000 + "2", "9^9^9", "k^1e9",
    "(2*k)^1e300", "1e2001", "1e-99999999999", "7" * 5000, "exp(exp(exp(10)))", "exp(1e300*log(3))",
    "*".join(["1e2000"] * 1400), "k" + "*1e-2000" * 1200, "abs(1-" * 30 + "k" + ")" * 30,
]:
    try:
        parse(text, Scope({"k": k}))
        sys.exit(f"accepted {text[:40]}")
    except InputError as error:
        assert len(str(error)) < 200
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps use /proc")
def test_input_past_a_limit_is_refused_under_caps_on_memory_and_cpu():
    done = subprocess.run([sys.executable, "-c", PAST_LIMITS], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def _leaves(expression):
    for leaf in program(expression).leaves:
        yield from _leaves(leaf.args[0]) if isinstance(leaf, Reduction) else [leaf]


def test_fuzzed_formulas_give_a_computable_expression_or_one_line_of_error():
    generator, read, refused = random.Random(0), 0, 0
    for i in range(1200):
        text = formula(generator, generator.randint(1, 4))
        try:
            expression = parse(text if i % 3 else mangled(generator, text), SCOPE)
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
        else:
            read += 1
            assert set(_leaves(expression)) <= {k, N, x, y}, text
    assert min(read, refused) > 200
