"""The former place of `Problem`."""

from sgdbounds_verify.problem import Problem

__all__ = ["Problem"]
