"""The experiments for the projected-SGD paper, and for this project's sharper bounds on its method."""

from sgdbounds_verify.experiments.projected_sgd import (
    derivations,
    figures,
    geometry,
    guarantees,
    lemmas,
    limits,
    witnesses,
)

_MODULES = (derivations, geometry, guarantees, lemmas, limits, witnesses)
EXPERIMENTS = tuple(each for module in _MODULES for each in module.EXPERIMENTS)
ILLUSTRATIONS = figures.ILLUSTRATIONS
