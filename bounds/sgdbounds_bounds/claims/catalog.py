"""Every claim, found in the `CLAIMS` of the modules of the two papers' packages."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.claims.symbols import Algorithm
from sgdbounds_bounds.errors import InputError, quote, suggest

PAPERS = {
    Algorithm.MIRROR_DESCENT: "Paul, Mahindrakar and Kalaimani, arXiv:2407.05863",
    Algorithm.PROJECTED_SGD: "Zheng and Lamperski, arXiv:2510.02735",
}
# Planning loads only these, which hold the constants and the guarantees.
_COMPUTABLE_MODULES = ("constants", "theorems", "sharper")


@cache
def _load(algorithm: Algorithm, *, computable: bool) -> tuple[Claim, ...]:
    package = import_module(f"sgdbounds_bounds.papers.{algorithm.name.lower()}")
    present = [module.name for module in pkgutil.iter_modules(package.__path__)]
    if computable:
        names = [name for name in _COMPUTABLE_MODULES if name in present]
    else:
        names = [name for name in present if name not in _COMPUTABLE_MODULES]
    modules = (import_module(f"{package.__name__}.{name}") for name in names)
    return tuple(claim for module in modules for claim in getattr(module, "CLAIMS", ()))


def computable(algorithm: Algorithm) -> tuple[Claim, ...]:
    """The algorithm's constants and guarantees."""
    return _load(algorithm, computable=True)


def guarantees(algorithm: Algorithm) -> list[Claim]:
    return [claim for claim in computable(algorithm) if claim.kind is Kind.GUARANTEE]


def everything() -> list[Claim]:
    return [claim for each in Algorithm for claim in computable(each) + _load(each, computable=False)]


def algorithm_of(prefix: str) -> Algorithm:
    for algorithm in Algorithm:
        if prefix.split(".")[0] == algorithm.prefix:
            return algorithm
    raise _unknown(prefix, everything())


def find(claim_id: str) -> Claim:
    algorithm = algorithm_of(claim_id)
    for quick in (True, False):
        for claim in _load(algorithm, computable=quick):
            if claim.id == claim_id:
                return claim
    below = ", ".join(claim.id for claim in select(claim_id, everything())[:8])
    raise InputError(f"{quote(claim_id)} is the start of several ids; name one, such as {below}")


def is_under(prefix: str, claim: Claim) -> bool:
    """Whether the claim's id is the prefix, or starts with its whole segments."""
    return f"{claim.id}.".startswith(f"{prefix}.")


def select(prefix: str | None, claims: Iterable[Claim]) -> list[Claim]:
    """The claims under the prefix, of which there must be one."""
    claims = list(claims)
    chosen = [claim for claim in claims if prefix is None or is_under(prefix, claim)]
    if not chosen:
        raise _unknown(prefix or "", claims)
    return chosen


def _unknown(prefix: str, claims: Iterable[Claim]) -> InputError:
    ids = [*(algorithm.prefix for algorithm in Algorithm), *(claim.id for claim in claims)]
    return InputError(f"no claim {quote(prefix)} here; {suggest(prefix, ids)}")
