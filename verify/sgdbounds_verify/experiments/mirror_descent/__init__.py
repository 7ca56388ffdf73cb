"""The experiments for the mirror-descent paper, and for this project's sharper bounds on its method."""

from sgdbounds_verify.experiments.mirror_descent import (
    all_outcomes,
    along_paths,
    derivations,
    guarantees,
    moments,
    oracles,
    witnesses,
)

_MODULES = (all_outcomes, along_paths, derivations, guarantees, moments, oracles, witnesses)
EXPERIMENTS = tuple(each for module in _MODULES for each in module.EXPERIMENTS)
