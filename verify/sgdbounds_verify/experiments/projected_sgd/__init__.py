"""The experiments for the projected-SGD paper, and for this project's sharper bounds on its method.

Most claims meet nine runs on a non-convex saddle: on a square, a disc and a simplex, each with Gaussian (A1),
Student's t (A2) and AR(1) (A3) noise.

- Lemmas 1 and 16-18, Remark 5, Section 4: points inside and on each set.
- Lemmas 9-11, (20)-(37), (41), (42): the nine runs for 21 steps, and every path of 12 coin tosses,
  independent or driving an AR(1). Lemma 10's lagged processes are explicit for AR(1) noise.
- Lemmas 12-15, (43)-(48): flows that slide along a boundary or leave it, with up to 65,536 substeps to a
  step. The error of a computed flow is proved in docs/proofs-projected-sgd.md, and counts against the
  verdict.
- Lemmas 2 and 8, (16)-(18), the guarantees: the nine runs for 4,096 to 262,144 steps, and ramps on an
  interval. The repaired (8) says something only on a ramp of 2^20 steps.
- Proposition 3, Corollary 6: steps 0.5/k^0.6 on each set.
- c1-c9, Corollary 7's derivation, best step and rates, (39), (40): symbolic.
- Example 1: every path of 10 steps, and runs of up to 64,000.
"""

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
