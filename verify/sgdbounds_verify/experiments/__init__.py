"""The audit: every claim of both papers, in every form, against experiments."""

FOLDERS = {"smd": "mirror_descent", "psgd": "projected_sgd"}
"""The folder of experiments for each prefix of the claims' ids."""
