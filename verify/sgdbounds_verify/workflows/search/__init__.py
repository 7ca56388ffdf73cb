"""A search for the problem that strains a claim most while keeping its hypotheses."""

from sgdbounds_verify.workflows.search.hunt import search_problems
from sgdbounds_verify.workflows.search.targets import OwnStudy

__all__ = ["OwnStudy", "search_problems"]
