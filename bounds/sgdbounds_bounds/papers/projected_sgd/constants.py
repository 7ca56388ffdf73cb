"""The constants c1 to c9. Those that rest on c1 have a value for each assumption on the noise."""

from dataclasses import dataclass

import sympy
from sympy import exp, sqrt

from sgdbounds_bounds.claims.claim import Case, Claim, Kind, only
from sgdbounds_bounds.claims.facts import ADDITIVE, INDEPENDENT, MIXING, SMOOTH, SUB_GAUSSIAN, UNBIASED, Fact
from sgdbounds_bounds.claims.symbols import D, Psi2, ell, ell_z, n, r, sigma, sigma_hat, u
from sgdbounds_bounds.formulas.expressions import Named, named
from sgdbounds_bounds.formulas.letters import Letter


def _constant(number: int, definition: sympy.Expr) -> Named:
    return named(f"c{number}", definition, f"c_{number}")


w = named("w", u * (1 + 2 * ell))
c2 = _constant(2, (u + sqrt(2 * u * (D * u + D**2) / r)) * exp(ell))
c3 = _constant(3, 2 * sqrt(2) * exp(2 * ell) * sigma_hat * D)
c4 = _constant(4, 4 * exp(2 * ell) * sigma_hat**2)
c5 = _constant(5, exp(2 * ell) * (n + 1) * sigma_hat**2)
c7 = _constant(7, w * c2)


@dataclass(frozen=True)
class NoiseAssumption:
    """`size` is what Lemmas 9 and 10 multiply the root of the summed squared steps by."""

    label: str
    facts: tuple[Fact, ...]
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


GENERAL = (SMOOTH, UNBIASED)
A1 = NoiseAssumption("A1", (*GENERAL, INDEPENDENT, ADDITIVE, SUB_GAUSSIAN), sqrt(n) * sigma_hat)
A2 = NoiseAssumption("A2", (*GENERAL, INDEPENDENT), sigma)
A3 = NoiseAssumption("A3", (*GENERAL, MIXING), 2 * ell_z * Psi2)
ASSUMPTIONS = (A1, A2, A3)


def _case(constant: Named, facts: tuple[Fact, ...], label: str = "") -> Case:
    symbol = Letter(constant.name, constant.latex, nonnegative=True)
    return Case(sympy.Eq(symbol, constant.definition, evaluate=False), facts, label=label)


def _claim(name: str, title: str, source: str, *cases: Case) -> Claim:
    return Claim(f"psgd.{name}", title, source, Kind.CONSTANT, only("printed", *cases))


def _by_noise(name: str, title: str, source: str) -> Claim:
    cases = (_case(getattr(noise, name), noise.facts, noise.label) for noise in ASSUMPTIONS)
    return _claim(name, title, source, *cases)


CLAIMS = (
    _by_noise("c1", "Drift from the flow, due to noise", "(5a)"),
    _claim("c2", "Drift from the flow, due to discrete steps", "(5b)", _case(c2, (SMOOTH,))),
    _claim("c3", "High-probability drift: the martingale", "(5c)", _case(c3, A1.facts)),
    _claim("c4", "High-probability drift: the squared noise's tail", "(5d)", _case(c4, A1.facts)),
    _claim("c5", "High-probability drift: the squared noise's mean", "(5e)", _case(c5, A1.facts)),
    _by_noise("c6", "Cost of a window, due to noise", "Theorem 4"),
    _claim("c7", "Cost of a window, due to discrete steps", "Theorem 4", _case(c7, (SMOOTH,))),
    _by_noise("c8", "Factor of the root of a constant step", "Corollary 7"),
    _by_noise("c9", "Factor of the inverse time", "Corollary 7"),
)
