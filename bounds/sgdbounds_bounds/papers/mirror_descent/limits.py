"""The paper's almost sure limits."""

import sympy
from sympy import oo

from sgdbounds_bounds.claims.claim import Case, Claim, Condition, Kind, equal, only
from sgdbounds_bounds.claims.symbols import A, N, k, total
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent.observables import excess_sum, gap
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1

power = sympy.Symbol("p", positive=True)
_SWING = Observable(
    "swing", r"\max_{N/2 \le j, k \le N} \left|\mathbb{D}_R(x^*, x_j) - \mathbb{D}_R(x^*, x_k)\right|"
)
_LAST_DISTANCE = Observable("last_distance", r"\|x_N - x^*\|")
_AVERAGE_DISTANCE = Observable("average_distance", r"\|z_N - x^*\|")


def _tends_to(quantity: sympy.Expr, limit: sympy.Expr | int) -> sympy.Rel:
    return equal(sympy.Limit(quantity, N, oo), limit)


def _limit(name: str, title: str, source: str, statement: sympy.Rel, remark: str = "") -> Claim:
    note = f"It holds almost surely, under Assumptions 1 to 3. {remark}".strip()
    return Claim(
        f"smd.{name}", title, source, Kind.LIMIT, only("printed", Case(statement, ASSUMPTION_1)), note
    )


def _settles(quantity: sympy.Expr) -> sympy.Rel:
    return sympy.Lt(sympy.Limit(quantity, N, oo), oo, evaluate=False)


CLAIMS = (
    Claim(
        "smd.thm1",
        "Robbins and Siegmund's theorem, as the paper applies it",
        "Theorem 1",
        Kind.LIMIT,
        only(
            "printed",
            Case(_tends_to(_SWING, 0), ASSUMPTION_1, label="X converges"),
            Case(_settles(excess_sum), ASSUMPTION_1, label="Y is summable"),
        ),
        note="Its hypothesis is (4). The paper adds that the limit is integrable, which can fail in general "
        "and is left out here; nothing later depends on it.",
    ),
    _limit("thm2", "The iterates converge to a minimiser", "Theorem 2", _tends_to(_LAST_DISTANCE, 0)),
    _limit(
        "cor1",
        "The averaged iterates converge to a minimiser",
        "Corollary 1",
        _tends_to(_AVERAGE_DISTANCE, 0),
    ),
    _limit(
        "thm3.4", "The gap is of order 1/A", "Theorem 3.4", _settles(A * gap), "The limit is an upper limit."
    ),
    Claim(
        "smd.rate",
        "Steps k^-p give the rate N^-(1-p)",
        "the remark after Theorem 3.4",
        Kind.IDENTITY,
        only(
            "printed",
            Case(
                _tends_to(N ** (1 - power) / total(k**-power), 1 - power),
                conditions=(Condition(sympy.Lt(power, 1, evaluate=False), "the steps must sum to infinity"),),
            ),
        ),
        note="Assumption 2 needs p above 1/2, so the rate N^-1/2 of the paper's introduction is approached "
        "and never reached.",
    ),
)
