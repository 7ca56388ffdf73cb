"""The audit of the bounds that need no diameter."""

from dataclasses import replace

import pytest

from sgdbounds_bounds.claims.symbols import sigma_max
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.general import EXPERIMENTS
from sgdbounds_verify.workflows.audit import examine

CONTEXT = AuditContext()
# The largest observed/bound on each claim's instances, by hand or by a separate simulation.
TIGHTNESS = {
    "smd.average.mean": 1,
    "smd.average.tail": 0.80,
    "smd.last.mean": 0.992,
    "smd.last.tail": 0.864,
    "psgd.free.mean": 1,
    "psgd.free.tail": 0.72,
}


@pytest.mark.parametrize("claim", sorted({each.claim for each in EXPERIMENTS}))
def test_each_claim_holds_and_a_smaller_bound_is_refuted(claim):
    (finding,) = examine([catalog.find(claim)], EXPERIMENTS, CONTEXT).findings
    assert finding.verdict in ("consistent", "proved"), finding.reason
    assert finding.verdict == "proved" or finding.refuted_when_shrunk in (2, 10)
    if claim in TIGHTNESS:
        assert finding.tightness == pytest.approx(TIGHTNESS[claim], abs=0.03)


def test_a_tail_without_its_martingale_is_refuted():
    claim = catalog.find("psgd.free.tail")
    cases = [
        replace(c, statement=c.statement.xreplace({sigma_max: sigma_max / 100})) for c in claim.form().cases
    ]
    wrong = replace(claim, forms=(replace(claim.form(), cases=tuple(cases)),))
    assert examine([wrong], EXPERIMENTS, CONTEXT).findings[0].verdict == "refuted"
