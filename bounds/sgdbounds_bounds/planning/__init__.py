"""Bounds evaluated and inverted: any two of iterations, accuracy and confidence give the third."""

from sgdbounds_bounds.planning.asymptotics import asymptotic_rate
from sgdbounds_bounds.planning.evaluation import Evaluation, accuracy, evaluate, value_of
from sgdbounds_bounds.planning.own_bound import plan_bound
from sgdbounds_bounds.planning.planner import plan
from sgdbounds_bounds.planning.remarks import step_text

__all__ = [
    "Evaluation",
    "accuracy",
    "asymptotic_rate",
    "evaluate",
    "plan",
    "plan_bound",
    "step_text",
    "value_of",
]
