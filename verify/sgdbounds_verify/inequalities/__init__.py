"""Prove or break an inequality that a user states. docs/check.md describes the language and the methods."""

from sgdbounds_verify.inequalities.checker import check
from sgdbounds_verify.inequalities.language.steps import read_steps
from sgdbounds_verify.inequalities.records import CheckResult, Link, Point, Step

__all__ = ["CheckResult", "Link", "Point", "Step", "check", "read_steps"]
