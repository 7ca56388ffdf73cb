"""The audit's experiments: the problems and checks on which each claim of the catalogue is tried.

An experiment supplies values by name: constants, and quantities measured on a run. One of `judging.checks`
then computes both sides from the claim's own statement. A new bound on the gap, or on the Goldstein measure
at the user's radius, meets its paper's general instances by itself. For any other claim, add an `Experiment`
to a module's `EXPERIMENTS`: it names the claim, describes the instance, and builds a check from the
`AuditContext`. A simulated instance is a `Scenario`, and `on_each` tries claims on several. Take trials from
`scenario.trials_in(context)`, and use `context.shared` for work that several checks need.
"""

PACKAGES = {
    "mirror_descent": ("smd",),
    "projected_sgd": ("psgd",),
    "general": ("smd", "psgd"),
    "certificates": ("smd", "psgd"),
}
"""The modules here that list `EXPERIMENTS` and any `ILLUSTRATIONS`, with the prefixes of their claims' ids."""
