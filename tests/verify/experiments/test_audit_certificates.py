"""The inequalities for one step, which the audit proves for every problem."""

from dataclasses import replace

import pytest
import sympy

from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.certificates import EXPERIMENTS
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.workflows.audit import audit, examine


@pytest.mark.parametrize("name", [experiment.claim for experiment in EXPERIMENTS])
def test_a_step_is_proved_and_one_that_is_slightly_changed_is_not(name):
    claim = catalog.find(name)
    assert examine([claim], EXPERIMENTS, AuditContext()).findings[0].verdict == "proved"
    case = claim.form().cases[-1]
    smaller = sympy.Le(case.statement.lhs, case.statement.rhs * 999 / 1000, evaluate=False)
    wrong = replace(claim, forms=(replace(claim.form(), cases=(replace(case, statement=smaller),)),))
    assert examine([wrong], EXPERIMENTS, AuditContext()).findings[0].verdict == "inconclusive"


def test_the_audit_takes_the_proof_over_its_samples():
    (finding,) = audit("smd.step.smooth").findings
    assert (finding.verdict, finding.method) == ("proved", "certificate")
