"""The paper's windows, listed and bounded, against adding the steps one by one."""

import math
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import reference_bounds as ref
from reference_bounds import PROJECTED, evaluated
from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.interval import ONE, span
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.arithmetic.slopes import SLOPES, Sloped
from sgdbounds_bounds.claims.symbols import delta
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import WindowCount, WindowMax, WindowSum
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_bounds.schedules.windows import STATISTICS, break_points

C = SimpleNamespace(**PROJECTED, delta=0.05)


def breaks(formula, N, length=0):
    return break_points(Schedule(parse_step(formula)), N, length)


def test_figure_2_and_exact_ties():
    assert breaks("3/8", 9) == [0, 2, 4, 6, 8, 9]
    assert breaks("1/(k+1)", 20) == [0, 2, 8, 20]
    assert breaks(0.01, 250) == [0, 100, 200, 250]
    assert breaks("1/sqrt(N)", 9) == [0, 3, 6, 9]
    assert breaks("1/k", 10, length=4) == [0, 4, 8, 10]
    with pytest.raises(InputError, match="from step 3 on"):
        breaks("k/2.5", 10)


@pytest.mark.parametrize(
    ("formula", "step"),
    [
        ("0.1*0.5^floor(k/100)", lambda k: Fraction(1, 10 * 2 ** (k // 100))),
        ("min(k/300, 0.1)", lambda k: min(Fraction(k, 300), Fraction(1, 10))),
        ("5/(k+9)", lambda k: Fraction(5, k + 9)),
        ("0.3*(1-k/N)", lambda k: Fraction(3 * (400 - k), 4000)),
    ],
)
def test_break_points_in_exact_arithmetic(formula, step):
    assert breaks(formula, 400) == ref.greedy_breaks([step(k) for k in range(1, 401)])
    if "N" not in formula:
        assert breaks(formula, 77) == ref.greedy_breaks([step(k) for k in range(1, 78)])


def listed(steps, length=0):
    points, times = [0], np.concatenate([[0], np.cumsum(steps)])
    while points[-1] < len(steps):
        fitting = np.searchsorted(times, times[points[-1]] + 1, "right") - 1
        points.append(min(points[-1] + length, len(steps)) if length else fitting)
    return [(part.sum(), part @ part, part.max()) for part in (steps[a:b] for a, b in pairwise(points))]


K = np.arange(1.0, 2_000_001)
MANY_WINDOWS = [
    ("0.47/sqrt(k)", lambda: 0.47 / np.sqrt(K), 1.01),
    ("0.3/k^0.3", lambda: 0.3 / K**0.3, 1.01),
    ("min(k/1e5, 1)*0.0031", lambda: np.minimum(K / 1e5, 1) * 0.0031, 1.01),
    ("0.003*(1+cos(pi*k/N))", lambda: 0.003 * (1 + np.cos(np.pi * K / len(K))), 1.01),
    ("0.0071*0.5^floor(k/5e5)", lambda: 0.0071 * 0.5 ** (K // 5e5), 1.01),
    ("0.0013*(2+(-1)^k)", lambda: 0.0013 * (2 + (-1) ** K), 4),
    ("0.001*(2+sin(k))", lambda: 0.001 * (2 + np.sin(K)), 4),
]


@pytest.mark.parametrize(("formula", "make", "slack"), MANY_WINDOWS)
def test_many_windows_are_bounded_safely_and_closely(formula, make, slack):
    mean, _, tail, radius = ref.theorem_4(C, listed(make()), math)
    run = PROJECTED | {"step": formula, "N": len(K)}
    found = evaluated("psgd.thm4.tail", **run, confidence=0.95)
    assert any("too many to list" in note for note in found.notes)
    assert mean <= float(evaluated("psgd.thm4.mean", **run).value) <= slack * mean
    assert tail <= float(found.value) <= slack * tail
    assert radius * (1 - 1e-12) <= float(found.radius) <= slack * radius


@pytest.mark.parametrize(("formula", "make", "_"), MANY_WINDOWS[1:5])
def test_many_windows_of_a_fixed_length(formula, make, _):
    windows = listed(make(), 100)
    cost = sum((1 + 2 * T) * math.exp(T) * (3 * math.sqrt(S) + a) for T, S, a in windows)
    exact = (cost + 2) / sum(T for T, _, _ in windows)
    found = evaluated("psgd.sharp.mixing", **PROJECTED, Psi2=1, ell_z=1, window=100, step=formula, N=len(K))
    assert exact * (1 - 1e-12) <= float(found.value) <= 1.01 * exact


def test_theorem_4_at_1e15_decaying_steps():
    # With step c/sqrt(k), window i starts near k = (i/2c)², where the step is 2c²/i and its squares sum to that.
    k, time = ref.projected_constants(C, math), math.sqrt(1e15)
    leading = (k.c6 + k.c7) * math.sqrt(0.5) * 2 * math.sqrt(time) / time
    found = evaluated("psgd.thm4.mean", **PROJECTED, step="0.5/sqrt(k)", N=1e15)
    assert float(found.value) == pytest.approx(leading, rel=1e-3)


def test_every_window_term_in_the_catalogue_rises_with_its_statistics():
    forms = [form for claim in catalog.algorithm("projected-sgd").guarantees for form in claim.forms]
    expressions = [each for form in forms for case in form.cases for each in case.expressions]
    terms = {node.args[0] for each in expressions for node in each.atoms(WindowSum, WindowMax)}
    assert len(terms) > 5

    def rises(term):
        def leaf(node):
            if node in STATISTICS or isinstance(node, WindowCount):
                return Sloped(span(1, None) if isinstance(node, WindowCount) else span(2**-99, None), ONE)
            return Sloped(span(2**-99, 1 if node == delta else 2**9))

        with precision():
            return program(term)(leaf, SLOPES)[0].slope.low >= 0

    assert all(map(rises, terms))
    assert not rises(1 / STATISTICS[0])
