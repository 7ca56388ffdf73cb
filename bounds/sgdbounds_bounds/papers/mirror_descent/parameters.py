"""The constants that only this paper uses."""

from collections.abc import Mapping

import sympy

from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.symbols import n, nu1
from sgdbounds_bounds.errors import InputError

kappa1 = Parameter("kappa1", r"\kappa_1", "norm constant of the variance bound", "positive", stand_in=3)
nu2 = Parameter("nu2", r"\nu_2", "constant of the printed Lemma 3.8")
# The printed lemma gives it no value, and 0 skips the condition on the steps.
a = Parameter("a", "a", "inverse range of the printed Lemma 3.8", stand_in=0)

IN_L2 = {nu2: sympy.sqrt(n * (n + 2)) * nu1**2, a: 2 * nu1**2 * (n + 2) / n}
"""Lemma 3.8's constants in the l2 norm. Its proof takes for nu2² any bound on E‖ζ‖⁴."""


def refuse_unsafe(values: Mapping[str, sympy.Expr]) -> None:
    if values.get(kappa1.name, 3) < 3:
        raise InputError("kappa1 below 3 gives false bounds; leave it out, or add --as-printed")
    for name in (nu2.name, a.name):
        if name in values:
            raise InputError(f"{name} belongs to the refuted Lemma 3.8; leave it out, or add --as-printed")
