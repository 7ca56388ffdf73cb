"""Facts: the hypotheses that are properties of a problem, and those of them that every problem decides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Fact:
    """A hypothesis that is a property of the problem or the question, and no inequality.

    A fact holds only where a problem shows it, or where a paper lists it among those that typed constants
    assert. `from_problem` says whether a `Problem` has it; the facts below need none. It never holds where
    one of the constants named in `denied_by` is given.
    """

    words: str
    from_problem: Callable[[Any], bool] | None = field(default=None, compare=False, repr=False)
    denied_by: tuple[str, ...] = ()


CONVEX = Fact("the objective is convex")
BIAS_BOUND = Fact("the oracle's mean is a subgradient plus a bias of at most B_k")
SMOOTHED = Fact("the oracle's mean is the gradient of a smoothing within B_k of the objective")
SUB_GAUSSIAN = Fact("the noise is sub-Gaussian given the past")
L2_NORM = Fact("the norm is l2")
L1_NORM = Fact("the norm is l1")
SMOOTH = Fact("the gradient is Lipschitz")
UNBIASED = Fact("the gradient oracle is unbiased")
INDEPENDENT = Fact("the noise is independent from step to step")
ADDITIVE = Fact("the noise is added to the gradient and identically distributed")
MIXING = Fact("the noise is L-mixing")
EUCLIDEAN = Fact("the steps are Euclidean, with the mirror map norm(x)^2/2")
UNCONSTRAINED = Fact("there is no constraint", denied_by=("D", "r"))
UNSPOKEN = (EUCLIDEAN, UNCONSTRAINED)
"""No constant implies these, so every answer that rests on the user's word for them says so."""

# The question itself settles these.
CONSTANT_STEP = Fact("the step is constant")
FREE_RADIUS = Fact("no Goldstein radius is asked for")
