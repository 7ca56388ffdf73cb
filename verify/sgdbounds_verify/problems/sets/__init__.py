"""Feasible sets. A new one is a file here and a line in `SETS`."""

from sgdbounds_verify.problems.sets.ball import Ball
from sgdbounds_verify.problems.sets.base import ConvexSet
from sgdbounds_verify.problems.sets.box import Box, WholeSpace
from sgdbounds_verify.problems.sets.l1_ball import L1Ball
from sgdbounds_verify.problems.sets.simplex import Simplex

SETS: dict[str, type[ConvexSet]] = {kind.kind: kind for kind in (Box, Ball, Simplex, L1Ball, WholeSpace)}

__all__ = ["SETS", "Ball", "Box", "ConvexSet", "L1Ball", "Simplex", "WholeSpace"]
