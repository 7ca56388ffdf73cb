"""`list` and `show`: the catalogue's claims."""

from sgdbounds.api import arguments
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.papers import catalog


def claim(id: str) -> Claim:
    """The catalogue's claim with this id."""
    return catalog.find(arguments.claim_id(id))


def claims(prefix: str | None = None) -> list[Claim]:
    """The catalogue, or the part of it under a prefix such as 'smd.sharp'."""
    return catalog.select(arguments.prefix(prefix), catalog.everything())
