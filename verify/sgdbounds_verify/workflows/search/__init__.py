"""A search for a counterexample: the problem, within a claim's hypotheses, that comes closest to its bound."""

from sgdbounds_verify.workflows.search.hunt import search_problems
from sgdbounds_verify.workflows.search.targets import OwnStudy

__all__ = ["OwnStudy", "search_problems"]
