"""One check for each kind of statement. A check is given values by name, and computes both sides itself."""

from sgdbounds_verify.judging.checks.exact import ExactCheck
from sgdbounds_verify.judging.checks.limits import SeriesCheck, TrendCheck
from sgdbounds_verify.judging.checks.pathwise import PathCheck
from sgdbounds_verify.judging.checks.sampled import GuaranteeCheck, SampleCheck
from sgdbounds_verify.judging.checks.symbolic import SymbolicCheck

__all__ = [
    "ExactCheck",
    "GuaranteeCheck",
    "PathCheck",
    "SampleCheck",
    "SeriesCheck",
    "SymbolicCheck",
    "TrendCheck",
]
