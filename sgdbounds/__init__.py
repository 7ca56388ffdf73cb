"""Convergence guarantees for stochastic optimisation: certified counts, Monte Carlo checks and reports.

Only the names here are public. Each is imported when it is first used, so that start-up stays short.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgdbounds.api.answers import Claim as Claim
    from sgdbounds.api.answers import Evaluation as Evaluation
    from sgdbounds.api.answers import Plan as Plan
    from sgdbounds.api.audit import audit as audit
    from sgdbounds.api.compare import compare as compare
    from sgdbounds.api.plan import claim as claim
    from sgdbounds.api.plan import claims as claims
    from sgdbounds.api.plan import evaluate as evaluate
    from sgdbounds.api.plan import plan as plan
    from sgdbounds.api.results import Results as Results
    from sgdbounds.api.results import load_results as load_results
    from sgdbounds.api.study import Study as Study
    from sgdbounds.api.study import load_study as load_study
    from sgdbounds.api.verify import Simulation as Simulation
    from sgdbounds.api.verify import simulate as simulate
    from sgdbounds.api.verify import verify as verify
    from sgdbounds_bounds.errors import InputError as InputError
    from sgdbounds_verify.inequalities import check as check
    from sgdbounds_verify.problem import Problem as Problem
    from sgdbounds_verify.problems.noise import AR1 as AR1
    from sgdbounds_verify.problems.noise import Gaussian as Gaussian
    from sgdbounds_verify.problems.noise import Rademacher as Rademacher
    from sgdbounds_verify.problems.noise import StudentT as StudentT
    from sgdbounds_verify.problems.noise import Uniform as Uniform
    from sgdbounds_verify.problems.noise import ZerothOrder as ZerothOrder
    from sgdbounds_verify.problems.sets import Ball as Ball
    from sgdbounds_verify.problems.sets import Box as Box
    from sgdbounds_verify.problems.sets import L1Ball as L1Ball
    from sgdbounds_verify.problems.sets import Simplex as Simplex

__version__ = "0.1.0"

_NAMES = {
    "sgdbounds.api.answers": ("Claim", "Evaluation", "Plan"),
    "sgdbounds.api.audit": ("audit",),
    "sgdbounds.api.plan": ("claim", "claims", "evaluate", "plan"),
    "sgdbounds.api.compare": ("compare",),
    "sgdbounds.api.verify": ("Simulation", "simulate", "verify"),
    "sgdbounds.api.results": ("Results", "load_results"),
    "sgdbounds.api.study": ("Study", "load_study"),
    "sgdbounds_bounds.errors": ("InputError",),
    "sgdbounds_verify.inequalities": ("check",),
    "sgdbounds_verify.problems.noise": (
        "AR1",
        "Gaussian",
        "Rademacher",
        "StudentT",
        "Uniform",
        "ZerothOrder",
    ),
    "sgdbounds_verify.problem": ("Problem",),
    "sgdbounds_verify.problems.sets": ("Ball", "Box", "L1Ball", "Simplex"),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sgdbounds' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
