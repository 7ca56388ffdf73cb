import pytest

import sgdbounds as sb
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step
from sgdbounds_verify.judging.checks import SeriesCheck
from sgdbounds_verify.judging.judgement import Assertion


@pytest.mark.parametrize(
    ("step", "bias", "truths"),
    [
        ("1/k", "1/sqrt(k)", (True, True)),
        ("0.5/k^0.6", "0.2/k", (True, True)),
        ("1/k^0.6", "1/k^0.5", (True, True)),
        ("0.5/k^0.6", "k^-0.4", (True, False)),
        ("1/sqrt(k)", "0", (False, True)),
        ("1/sqrt(k)", "1/k", (False, True)),
        ("1/k^1.1", "1", (False, True)),
        ("0.9^k", "1", (False, True)),
        ("0.1", "0.1", (False, False)),
        ("1/(k*N)", "1/N", (None, None)),
    ],
)
def test_eval_and_the_audit_decide_assumptions_2_and_3(step, bias, truths):
    series = SeriesCheck(Schedule(parse_step(step), parse_bias(bias)))
    answers = {True: ("true", "consistent"), False: ("false", "refuted"), None: (None, "inconclusive")}
    for name, truth in zip(("smd.assumption2", "smd.assumption3"), truths, strict=True):
        claim = catalog.find(name)
        verdicts = [series.judge(Assertion(claim, claim.form(), case)).verdict for case in claim.form().cases]
        gravest = max(verdicts, key=lambda verdict: verdict.gravity)
        assert (sb.evaluate(name, step=step, bias=bias).value, gravest) == answers[truth]
