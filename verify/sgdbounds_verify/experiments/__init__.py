"""The audit: every claim of the catalogue, in every form, against experiments."""

PACKAGES = {
    "mirror_descent": ("smd",),
    "projected_sgd": ("psgd",),
    "general": ("smd", "psgd"),
    "certificates": ("smd", "psgd"),
}
"""The modules here that list `EXPERIMENTS` and any `ILLUSTRATIONS`, with the prefixes of their claims' ids."""
