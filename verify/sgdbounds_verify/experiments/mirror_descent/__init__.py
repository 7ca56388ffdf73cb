"""The experiments for the mirror-descent paper, and for this project's sharper bounds on its method.

- (2), (3), (5)-(7), the limits and the guarantees: Euclidean and entropy maps, with and without bias;
  Gaussian, bounded and Student's t noise; the zeroth-order oracle.
- (4): one step from 200 frozen states, over every outcome of a fair coin or a rare spike.
- (8)-(10), (12)-(14): every outcome of those noises over up to 10 steps.
- Lemma 3.8 and (15): signs; normal noise in up to 200 dimensions; the largest of up to 1,000 normals.
- Theorem 3.10 and Corollary 3: both witnesses of erratum E2.
- The noise terms of `smd.sharp.subgaussian`: the worst case of the proof's sums under normal noise, by
  quadrature, with each term the largest in turn.
- The zeroth-order constants: the engine's estimator, integrated over a grid of directions.
- `smd.sharp.mean` also meets PEPit's worst cases without noise, and `smd.units` checks that every guarantee
  scales with the objective.

The paper gives each of three error terms a third of epsilon, so an instance with one dominant term reaches
1/3. The `smd.derivation.*` claims cover the other terms: they check that the theorems are the sums of their
audited steps. The tests remove each term of each `smd.sharp.*` bound in turn, and the audit refutes every
result but one: rho without the M^2 under its root.
"""

from sgdbounds_verify.experiments.mirror_descent import derivations, guarantees, oracles, paths

EXPERIMENTS = (*paths.EXPERIMENTS, *derivations.EXPERIMENTS, *guarantees.EXPERIMENTS, *oracles.EXPERIMENTS)
