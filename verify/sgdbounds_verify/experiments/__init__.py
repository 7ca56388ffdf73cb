"""The audit: every claim of both papers, in every form, against experiments."""

PACKAGES = {"smd": f"{__name__}.mirror_descent", "psgd": f"{__name__}.projected_sgd"}
"""For each prefix of the claims' ids, the package that lists its `EXPERIMENTS` and any `ILLUSTRATIONS`."""
