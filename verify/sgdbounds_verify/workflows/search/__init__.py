"""A search for the problem that strains a guarantee most while keeping its hypotheses."""

from sgdbounds_verify.workflows.search.hunt import search_problems

__all__ = ["search_problems"]
