"""How instances, cases and forms make findings."""

from dataclasses import replace

import numpy as np
import pytest
import sympy

import sgdbounds as sb
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Kind, at_most, mean_bound, only, repaired
from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, Illustration
from sgdbounds_verify.judging.checks import PathCheck, SampleCheck
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.results import Chart
from sgdbounds_verify.workflows.audit import examine

x = sympy.Symbol("x", real=True)


def below(bound, **fields):
    return Case(at_most(x, bound), **fields)


def claim(forms, name="smd.toy", kind=Kind.PATHWISE):
    return Claim(name, "A toy", "nowhere", kind, forms)


def seeing(value, name="smd.toy", **options):
    return Experiment(name, f"x = {value}", lambda context: PathCheck({"x": value}), **options)


def finding_of(forms, *experiments):
    (found,) = examine([claim(forms)], experiments, AuditContext()).findings
    return found


def test_both_forms_meet_the_same_experiments():
    context = AuditContext(effort=2.5, seed=7)
    outcome = examine([claim(repaired([below(1)], [below(3)]))], [seeing(0.5), seeing(2)], context)
    printed, repair = outcome.findings
    assert (printed.verdict, printed.instance, printed.witness["x"]) == ("refuted", "x = 2", "2")
    assert printed.replay == "sgdbounds audit smd.toy --seed 7 --effort 2.5"
    assert (repair.verdict, repair.tightness, repair.replay) == ("consistent", pytest.approx(2 / 3), None)
    assert outcome.unexpected == []


def test_no_verdict_is_read_from_a_standing():
    outcome = examine([claim(repaired([below(3)], [below(1)]))], [seeing(2)], AuditContext())
    assert [each.verdict for each in outcome.findings] == ["consistent", "refuted"]
    assert outcome.unexpected == [
        "smd.toy (printed) is recorded as refuted, but came out consistent",
        "smd.toy (repaired) is recorded as proved, but came out refuted",
    ]


def test_an_unproved_form_is_never_unexpected():
    assert (
        examine([claim((Form("user", "unproved", (below(1),)),))], [seeing(2)], AuditContext()).unexpected
        == []
    )


@pytest.mark.parametrize(
    ("value", "factor", "weak"), [(0.6, 2, False), (0.2, 10, False), (0.05, 100, True), (0, None, True)]
)
def test_the_best_instance_decides_the_first_factor_refuted(value, factor, weak):
    found = finding_of(only("printed", below(1)), seeing(0), seeing(value))
    assert (found.refuted_when_shrunk, found.weak) == (factor, weak)


def test_a_form_is_as_weak_as_its_weakest_case():
    assert finding_of(only("printed", below(1), below(50)), seeing(0.9)).refuted_when_shrunk == 100


def test_a_case_that_no_experiment_meets_is_not_passed():
    forms = only("printed", below(1, label="a"), below(2, label="b", facts=(L1_NORM,)))
    for experiment in (seeing(0.5, cases=("a",)), seeing(0.5, lacks=(L1_NORM,))):
        found = finding_of(forms, experiment)
        assert (found.verdict, found.case) == ("inconclusive", "b")
    assert finding_of(forms).verdict == "inconclusive"


def test_a_case_that_is_vacuous_wherever_it_is_tried_is_not_passed():
    forms = only("printed", Case(mean_bound(x, 2), label="empty"), Case(mean_bound(x, 0.5)))
    samples = SampleCheck({}, lambda trials: {"x": np.full((1, trials.count), 0.3)}, Trials(100, 0), top=1)
    found = finding_of(forms, Experiment("smd.toy", "x = 0.3", lambda context: samples))
    assert (found.verdict, found.case) == ("vacuous", "empty")


def test_an_instance_that_cannot_tell_is_not_hidden_by_one_that_can():
    assert finding_of(only("printed", below(1)), seeing(0.5), seeing(float("nan"))).verdict == "inconclusive"


@pytest.mark.parametrize(("bound", "verdict"), [(3, "consistent"), (1, "inconclusive")])
def test_a_limit_is_no_better_confirmed_than_what_it_rests_on(bound, verdict):
    claims = [claim(only("printed", below(9)), "smd.limit", Kind.LIMIT), claim(only("printed", below(bound)))]
    experiments = [seeing(2, "smd.limit", rests_on=("smd.toy",)), seeing(2)]
    assert examine(claims, experiments, AuditContext()).findings[0].verdict == verdict


def test_a_definition_is_listed_and_gets_no_verdict():
    outcome = examine([claim(only("printed", below(1)), kind=Kind.DEFINITION)], [], AuditContext())
    assert outcome.findings == []
    assert outcome.notes == ["Definitions, which assert nothing to check: smd.toy."]


def test_shared_work_runs_once_and_progress_counts_claims():
    made, reported = [], []

    def make(context, value):
        made.append(value)
        return PathCheck({"x": value})

    first = claim(only("printed", below(1)))
    claims = [first, replace(first, id="smd.other")]
    experiments = [Experiment(each.id, "", make, (0.5,)) for each in claims]
    chart = Chart(name="toy", title="", x_label="", y_label="", series=[])
    figures = [
        Illustration("smd.toy", lambda context: chart),
        Illustration("smd.absent", lambda context: chart),
    ]
    context = AuditContext(execution=Execution(progress=lambda *count: reported.append(count)))
    assert examine(claims, experiments, context, figures).charts == [chart]
    assert (made, reported) == ([0.5], [(0, 2), (1, 2), (2, 2)])


def test_effort_scales_trials_and_seeds_differ():
    assert AuditContext(effort=2.5).trials(100, "").count == 250
    assert [AuditContext(effort=0.1).trials(usual, "").count for usual in (8, 100, 1000)] == [8, 64, 100]
    assert len({AuditContext(seed=seed).trials(1, name).seed for seed in (0, 1) for name in "ab"}) == 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"effort": 0}, "effort"),
        ({"effort": float("nan")}, "effort"),
        ({"effort": 1e6}, "effort"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"claim": "smd.thm99"}, "no claim"),
    ],
)
def test_bad_input_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        sb.audit(**options)
