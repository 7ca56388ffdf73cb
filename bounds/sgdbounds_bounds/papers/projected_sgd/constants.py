"""The constants c1 to c9. Those that rest on c1 have a value for each assumption on the noise."""

from dataclasses import dataclass

import sympy
from sympy import exp, sqrt

from sgdbounds_bounds.claims.claim import Case, Claim, Kind, equal
from sgdbounds_bounds.claims.facts import ADDITIVE, INDEPENDENT, MIXING, SMOOTH, SUB_GAUSSIAN, UNBIASED
from sgdbounds_bounds.claims.symbols import D, Psi2, ell, ell_z, n, r, sigma, sigma_hat, u
from sgdbounds_bounds.formulas.expressions import Named, named
from sgdbounds_bounds.formulas.letters import Letter
from sgdbounds_bounds.papers.recording import Assumption, printed


def _constant(number: int, definition: sympy.Expr) -> Named:
    return named(f"c{number}", definition, f"c_{number}")


w = named("w", u * (1 + 2 * ell))
c2 = _constant(2, (u + sqrt(2 * u * (D * u + D**2) / r)) * exp(ell))
c3 = _constant(3, 2 * sqrt(2) * exp(2 * ell) * sigma_hat * D)
c4 = _constant(4, 4 * exp(2 * ell) * sigma_hat**2)
c5 = _constant(5, exp(2 * ell) * (n + 1) * sigma_hat**2)
c7 = _constant(7, w * c2)


@dataclass(frozen=True, kw_only=True)
class NoiseAssumption(Assumption):
    """A1, A2 or A3, with the constants that depend on which of them holds.

    `size` is what Lemmas 9 and 10 multiply the root of the summed squared steps by.
    """

    size: sympy.Expr

    @property
    def c1(self) -> Named:
        return _constant(1, exp(ell) * self.size)

    @property
    def c6(self) -> Named:
        return _constant(6, w * self.c1)

    @property
    def c8(self) -> Named:
        return _constant(8, 2 * (self.c6 + c7))

    @property
    def c9(self) -> Named:
        return _constant(9, D * u + self.c6 + c7)


SMOOTHNESS = Assumption((SMOOTH,))
A1 = NoiseAssumption((SMOOTH, UNBIASED, INDEPENDENT, ADDITIVE, SUB_GAUSSIAN), "A1", size=sqrt(n) * sigma_hat)
A2 = NoiseAssumption((SMOOTH, UNBIASED, INDEPENDENT), "A2", size=sigma)
A3 = NoiseAssumption((SMOOTH, UNBIASED, MIXING), "A3", size=2 * ell_z * Psi2)
ASSUMPTIONS = (A1, A2, A3)


def _claim(title: str, source: str, values: dict[Assumption, Named]) -> Claim:
    """The claim that defines a constant, by its value under each assumption."""
    (name,) = {each.name for each in values.values()}
    cases = (
        Case(
            equal(Letter(name, each.latex, nonnegative=True), each.definition),
            assumed.facts,
            label=assumed.label if len(values) > 1 else "",
        )
        for assumed, each in values.items()
    )
    return printed(f"psgd.{name}", title, Kind.CONSTANT, source).states(*cases)


EQUATION_5 = (
    _claim("Drift from the flow, due to noise", "(5a)", {noise: noise.c1 for noise in ASSUMPTIONS}),
    _claim("Drift from the flow, due to discrete steps", "(5b)", {SMOOTHNESS: c2}),
    _claim("High-probability drift: the martingale", "(5c)", {A1: c3}),
    _claim("High-probability drift: the squared noise's tail", "(5d)", {A1: c4}),
    _claim("High-probability drift: the squared noise's mean", "(5e)", {A1: c5}),
)
CLAIMS = (
    *EQUATION_5,
    _claim("Cost of a window, due to noise", "Theorem 4", {noise: noise.c6 for noise in ASSUMPTIONS}),
    _claim("Cost of a window, due to discrete steps", "Theorem 4", {SMOOTHNESS: c7}),
    _claim(
        "Factor of the root of a constant step", "Corollary 7", {noise: noise.c8 for noise in ASSUMPTIONS}
    ),
    _claim("Factor of the inverse time", "Corollary 7", {noise: noise.c9 for noise in ASSUMPTIONS}),
)
