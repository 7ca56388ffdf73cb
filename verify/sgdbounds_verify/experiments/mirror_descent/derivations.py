"""The theorems against the steps that they are derived from."""

import numpy as np
import sympy

from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step
from sgdbounds_verify.judging.experiment import Described, Experiment, Lab
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.judging.symbolic import Symbolic


def _grid(_: Lab) -> Described:
    """The corollary's conditions pick their own places among these."""
    values = {"D": 2, "G": 1, "nu1": 0.3, "n": 10, "R_sup": 2, "sigma_R": 1, "kappa1": 3}
    values_by_place = {
        "N": np.array([1, 10, 100, 10_000])[:, None, None],
        "delta": np.array([0.5, 0.05, 1e-6])[:, None],
        "epsilon": np.geomspace(0.01, 1000, 2000),
    }
    schedule = Schedule(parse_step("0.5*k^-0.6"), parse_bias("0.2/k"))
    paths = Paths({**values, **values_by_place}, schedule=schedule)
    return Described(paths, "both sides in floats, wherever the conditions hold")


_ANY_SUMS = Symbolic({name: sympy.Symbol(name, positive=True) for name in ("A", "S", "M", "rho")})

EXPERIMENTS = (
    Experiment("smd.derivation.smoothed", "all constants and steps", lambda _: _ANY_SUMS),
    Experiment("smd.derivation.thm3.6", "all constants and steps", lambda _: Symbolic()),
    Experiment("smd.derivation.thm3.10", "all constants and steps", lambda _: Symbolic()),
    Experiment("smd.derivation.cor3", "a grid of horizons, confidences and accuracies", _grid),
)
