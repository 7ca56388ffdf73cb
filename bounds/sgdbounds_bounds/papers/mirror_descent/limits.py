"""The paper's almost sure limits."""

import sympy
from sympy import oo

from sgdbounds_bounds.claims.claim import Case, Condition, Kind, equal
from sgdbounds_bounds.claims.symbols import A, N, k, total
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent.observables import excess_sum, gap
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1
from sgdbounds_bounds.papers.recording import below, limit, printed

power = sympy.Symbol("p", positive=True)
_DIVERGES = Condition(below(power, 1), "the steps must sum to infinity")
_SWING = Observable(
    "swing", r"\max_{N/2 \le j, k \le N} \left|\mathbb{D}_R(x^*, x_j) - \mathbb{D}_R(x^*, x_k)\right|"
)
_LAST_DISTANCE = Observable("last_distance", r"\|x_N - x^*\|")
_AVERAGE_DISTANCE = Observable("average_distance", r"\|z_N - x^*\|")


_ALMOST_SURELY = "It holds almost surely, under Assumptions 1 to 3."

CLAIMS = (
    printed("smd.thm1", "Robbins and Siegmund's theorem, as the paper applies it").states(
        ASSUMPTION_1.gives(equal(limit(_SWING), 0), label="X converges"),
        ASSUMPTION_1.gives(below(limit(excess_sum), oo), label="Y is summable"),
        note="Its hypothesis is (4). The paper adds that the limit is integrable, which can fail in general "
        "and is left out here; nothing later depends on it.",
    ),
    printed("smd.thm2", "The iterates converge to a minimiser").states(
        ASSUMPTION_1.gives(equal(limit(_LAST_DISTANCE), 0)), note=_ALMOST_SURELY
    ),
    printed("smd.cor1", "The averaged iterates converge to a minimiser").states(
        ASSUMPTION_1.gives(equal(limit(_AVERAGE_DISTANCE), 0)), note=_ALMOST_SURELY
    ),
    printed("smd.thm3.4", "The gap is of order 1/A").states(
        ASSUMPTION_1.gives(below(limit(A * gap), oo)), note=f"{_ALMOST_SURELY} The limit is an upper limit."
    ),
    printed(
        "smd.rate", "Steps k^-p give the rate N^-(1-p)", Kind.IDENTITY, "the remark after Theorem 3.4"
    ).states(
        Case(equal(limit(N ** (1 - power) / total(k**-power)), 1 - power), conditions=(_DIVERGES,)),
        note="Assumption 2 needs p above 1/2, so the rate N^-1/2 of the paper's introduction is approached "
        "and never reached.",
    ),
)
