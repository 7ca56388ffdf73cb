"""What a plan and an evaluation say beside the number."""

import math
import re
from dataclasses import replace
from decimal import Decimal

import pytest
import sympy

from reference_bounds import MIRROR, PROJECTED, candidate, evaluated, planned
from sgdbounds_bounds import planning
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Kind, failure_bound, mean_bound, only
from sgdbounds_bounds.claims.facts import CONSTANT_STEP, CONVEX, L2_NORM, UNBIASED
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Largest, WindowCount
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.planning.inputs import typed_setting

SMD = catalog.algorithm("mirror-descent")
RUN = MIRROR | {"step": "0.5*k^-0.6", "epsilon": 0.1, "confidence": 0.95}
PROJECTED_RUN = PROJECTED | {"step": 1e-13, "epsilon": 0.05, "confidence": 0.95}


def test_candidates_come_fewest_first_and_say_why_they_are_out():
    plan = planned("smd", **RUN | {"H": None, "step": 0.01})
    counts = [each.iterations for each in plan.candidates if each.status == "ok"]
    assert counts == sorted(counts) and plan.best == plan.candidates[0]
    reasons = {each.claim: (each.status, each.reason) for each in plan.candidates}
    assert reasons["smd.sharp.bounded"] == ("inapplicable", "it needs H")
    assert reasons["smd.thm3.6"][0] == "unreachable"
    assert "floor of 0.3375" in reasons["smd.thm3.6"][1]  # 3·nu²·step / (2·epsilon)
    assert "the step is constant" in reasons["smd.thm3.6"][1]
    assert CONVEX.words in plan.assumptions


def test_a_mean_competes_through_markov():
    tail = candidate("smd.sharp.mean", **RUN)
    assert (
        tail.iterations
        == candidate("smd.sharp.mean", **RUN | {"epsilon": 0.005, "confidence": None}).iterations
    )
    assert any("Markov" in note for note in tail.notes)


def test_a_mean_at_n_is_also_read_as_a_tail():
    found = evaluated("smd.sharp.mean", D=2, nu=1, R_1=0.5, step=0.01, N=10_000, epsilon=0.3, confidence=0.97)
    assert Decimal(found.value) == Decimal("0.01")
    assert found.notes[-2].endswith("at most 0.333334 with 97% confidence")
    assert found.notes[-1].endswith("reaches 0.3 with probability at most 0.0333334")


@pytest.mark.parametrize(
    ("prefix", "change", "words"),
    [
        ("smd.sharp", {"D": None}, r"give D=\.\.\. \(diameter"),
        ("smd", {"step": None, "R_1": None, "R_sup": None}, "give R_1="),
        ("smd", {"epsilon": None}, "give epsilon="),
        ("smd.thm3.6", {"confidence": None}, "give confidence="),
        ("smd", {"step": "1/(k-1)"}, "undefined at k = 1"),
        ("smd", {"step": "-1/N"}, "negative at k = 1"),
        ("smd", {"bias": "1-k"}, "negative at k = 2"),
    ],
)
def test_bad_input(prefix, change, words):
    with pytest.raises(InputError, match=words):
        planned(prefix, **RUN | change)


def test_without_a_step_the_best_constant_one_is_planned():
    plan = planned("smd", **RUN | {"step": None, "epsilon": 0.5})
    assert plan.candidates == planned("smd", **RUN | {"step": "auto", "epsilon": 0.5}).candidates
    assert "step=auto" in plan.explanation[0]
    assert "<= 0.5," in plan.question


def test_missing_values_stop_evaluate_but_not_accuracy():
    claim, setting = catalog.find("smd.sharp.bounded"), typed_setting(SMD, RUN | {"H": None, "N": 9})
    setting = replace(setting, reasons={"H": "Gaussian noise is unbounded"})
    with pytest.raises(InputError, match="it needs H: Gaussian noise is unbounded"):
        planning.evaluate(claim, setting)
    assert planning.accuracy(claim, setting).status == "inapplicable"
    with pytest.raises(InputError, match="give N="):
        evaluated("smd.thm3.6", **RUN)


def test_a_failed_hypothesis_gives_no_number():
    found = evaluated("psgd.cor7.mean", **PROJECTED, step=0.6, N=100)
    assert (found.status, found.value) == ("inapplicable", None)
    assert "at most 1/2" in found.reason
    assert candidate("psgd.cor7.mean", **PROJECTED, step=0.6, epsilon=1).status == "inapplicable"
    assert evaluated("psgd.cor7.mean", **PROJECTED, step=0.5, N=100).status == "ok"
    assert "constant" in evaluated("psgd.cor7.mean", **PROJECTED, step="0.1/k", N=100).reason
    assert "t_0" in evaluated("smd.thm3.6", **RUN, N=10).reason
    assert evaluated("psgd.thm4.mean", **PROJECTED, step="min(k/100, 0.6)", N=50).status == "ok"
    assert evaluated("psgd.thm4.mean", **PROJECTED, step="min(k/100, 0.6)", N=51).status == "inapplicable"
    assert candidate("psgd.sharp.mean", **PROJECTED, step=2, radius=0.1, epsilon=1).status == "inapplicable"


def test_a_tail_bound_must_meet_the_radius_asked_for():
    free = candidate("psgd.cor7.tail", **PROJECTED_RUN | {"epsilon": 0.1})
    own = float(free.radius)
    assert (
        candidate("psgd.cor7.tail", **PROJECTED_RUN | {"epsilon": 0.1, "radius": own * 1.001}).iterations
        == free.iterations
    )
    assert (
        candidate("psgd.cor7.tail", **PROJECTED_RUN | {"epsilon": 0.1, "radius": own * 0.999}).status
        == "unreachable"
    )
    found = evaluated("psgd.thm4.tail", **PROJECTED, step=0.01, N=1000, confidence=0.95, radius=0.05)
    assert found.status == "inapplicable" and "3.031 against 0.05" in found.reason


@pytest.mark.parametrize(
    ("claim", "values", "words"),
    [
        ("smd.sharp.tail", RUN | {"bias": 0.1}, "floor of 0.2.*the bias"),
        ("smd.sharp.tail", RUN | {"bias": 0.05}, "floor of 0.1.*the bias"),
        ("smd.sharp.tail", RUN | {"bias": 0.1, "step": "auto"}, "floor of about 0.2.*the bias"),
        ("smd.thm3.6", RUN | {"bias": 0.1, "step": "auto"}, "the bias"),
        ("smd.sharp.tail", RUN | {"step": "0.1*0.99^k"}, "finite sum"),
        ("smd.sharp.tail", RUN | {"step": "auto*0.999^k"}, "floor of about 0.326.*finite sum"),
        ("smd.cor2", RUN | {"step": "auto/k^1.1"}, "finite sum"),
        ("smd.sharp.tail", RUN | {"step": "1/N"}, "the sum of the steps does not grow"),
        ("psgd.sharp.mean", PROJECTED_RUN | {"step": "0.1*0.999^k", "radius": 0.05}, "finite sum"),
        ("smd.sharp.tail", RUN | {"step": "0.1-0.001*k"}, "negative at k = 101"),
        ("smd.sharp.mean", MIRROR | {"step": 0.08, "epsilon": 0.09}, "floor of 0.09.*constant"),
        ("psgd.sharp.tail", PROJECTED_RUN | {"step": 0.01, "radius": 0.05}, "floor of about 0.11"),
        ("psgd.thm4.mean", PROJECTED | {"step": 0.01, "epsilon": 4}, "floor of 4.414"),
        ("psgd.thm4.tail", PROJECTED_RUN | {"step": "0.1/sqrt(k)", "radius": 0.05}, "radius"),
    ],
)
def test_a_floor_is_named_with_its_cause(claim, values, words):
    found = candidate(claim, **values)
    assert (found.status, found.iterations) == ("unreachable", None)
    assert re.search(words, found.reason)


@pytest.mark.parametrize(
    ("claim", "values"),
    [
        (f"smd.{name}", RUN)
        for name in ("thm3.6", "cor2", "thm3.10", "cor3", "sharp.tail", "sharp.subgaussian")
    ]
    + [(f"psgd.{name}", PROJECTED_RUN | {"epsilon": 0.1}) for name in ("thm4.tail", "cor7.tail")]
    + [("psgd.sharp.tail", PROJECTED_RUN | {"step": 1e-3, "radius": 0.05})],
)
def test_any_two_of_steps_accuracy_and_confidence_give_the_third(claim, values):
    found = candidate(claim, **values)
    for steps, enough in (
        (found.iterations + found.iterations // 10**9, True),
        (found.iterations * 99 // 100, False),
    ):
        accuracy = evaluated(claim, **values | {"N": steps, "epsilon": None})
        failure = evaluated(claim, **values | {"N": steps, "confidence": None})
        assert (accuracy.quantity, failure.quantity) == ("accuracy", "probability")
        assert (Decimal(accuracy.value) <= Decimal(str(values["epsilon"]))) == enough
        assert (Decimal(failure.value) <= Decimal("0.05")) == enough
        assert float(accuracy.value) == pytest.approx(values["epsilon"], rel=0.01)


def test_the_inverse_matches_its_closed_form():
    run = MIRROR | {"step": 0.01, "N": 10_000}
    room = (0.5 * 100 - (0.5 + 1.125)) / (2 * 1.5)  # Cantelli's bound is S / (S + room²), and S is 1
    assert float(evaluated("smd.sharp.tail", **run, epsilon=0.5).value) == pytest.approx(
        1 / (1 + room**2), rel=1e-10
    )
    hopeless = evaluated("smd.sharp.tail", **run, epsilon=0.01)
    assert (float(hopeless.value), hopeless.vacuous) == (1, True)
    assert float(evaluated("smd.cor2", **run, confidence=0.95).value) == pytest.approx(
        3 * 45 / 100, rel=1e-10
    )


def test_a_floor_that_is_not_proved_is_still_estimated():
    found = candidate("psgd.thm4.mean", **PROJECTED, epsilon=1, step="max(1/(k+2), 0.01)")
    assert found.status == "undecided" and "floor of about 4.41" in found.reason


def test_a_window_may_hold_only_the_zero_that_ends_a_decay():
    found = evaluated("psgd.sharp.mixing", **PROJECTED, Psi2=1, ell_z=1, step="0.1*(1-k/N)", N=7, window=1)
    steps = [0.1 * (1 - k / 7) for k in range(1, 8)]
    windows = sum((1 + 2 * step) * math.exp(step) * 4 * step for step in steps)
    assert float(found.value) == pytest.approx((windows + 2) / sum(steps), rel=1e-10)


def test_a_step_that_cannot_be_checked_is_not_called_unreachable():
    assert (
        candidate("smd.sharp.tail", **RUN | {"step": "0.03/(2+(-1)^((k^3-k)/3))", "epsilon": 1}).status
        == "undecided"
    )


def test_vacuous_bounds_are_marked():
    assert evaluated("smd.sharp.mean", **MIRROR, step=0.1, N=2).vacuous
    assert not evaluated("smd.sharp.mean", **MIRROR, step=0.1, N=3).vacuous
    assert "D*G = 2" in planned("smd", **RUN | {"epsilon": 2}).explanation[0]
    wide = evaluated("psgd.thm4.mean", **PROJECTED, step="0.5/sqrt(k)", N=1e15)
    assert float(wide.value) < 1 and wide.vacuous and "diameter" in wide.notes[-1]


def test_the_sum_in_k_stops_at_n_unless_the_assumptions_hold():
    def stops(step):
        return any(
            "stops at N" in note
            for note in candidate("smd.cor2", **RUN | {"step": step, "bias": "0.1/k"}).notes
        )

    assert stops("0.1/sqrt(k)") and not stops("0.1/k^0.6")


def test_a_bias_that_turns_negative_later_does_not_flatter_k():
    def bound(bias):
        return evaluated("smd.thm3.6", **RUN | {"bias": bias, "N": 10**8})

    assert bound("min(0.1/k, (1e9-k)/k^1.41)").value == bound("max(0.1/k, k/1e30)").value


def test_only_proved_forms_on_trusted_constants_are_guarantees():
    plan = planned("smd", True, **RUN | {"nu2": 0, "H": None, "n": None, "confidence": 0.999999})
    printed = next(each for each in plan.candidates if each.claim == "smd.thm3.10")
    assert printed.iterations < plan.best.iterations and not printed.guarantee
    assert plan.candidates[0] == plan.best
    assert plan.best.guarantee

    mine = Claim(
        "mine", "", "", Kind.GUARANTEE, (Form("user", "unproved", (Case(mean_bound(gap, 1 / s.A)),)),)
    )
    setting = typed_setting(SMD, RUN | {"confidence": None})
    assert planning.plan([mine, *SMD.guarantees], setting).best.claim == "smd.sharp.mean"
    assert not planning.plan([mine], setting).best.guarantee

    sampled = replace(setting, given={**setting.given, "nu": Constant(sympy.S.One, Origin.ESTIMATED)})
    best = planning.plan(SMD.guarantees, sampled).best
    assert (best.guarantee, best.origin) == (False, Origin.ESTIMATED)


@pytest.mark.parametrize("step", ["0.5*k^-0.6", "auto"])
def test_the_stated_scaling_is_that_of_the_count(step):
    values = MIRROR | {"step": step, "epsilon": 0.01, "delta": 0.05}
    plan = planned("smd.sharp.tail", **values)
    powers = dict(re.findall(r"(\w+)\^(-?[\d.]*\d)", plan.explanation[1]))
    assert {"epsilon", "delta", "D", "nu"} <= powers.keys()
    for name in ("epsilon", "delta", "D", "nu"):
        low, high = (
            candidate("smd.sharp.tail", **values | {name: values[name] * x}) for x in (0.95, 1 / 0.95)
        )
        assert math.log(high.iterations / low.iterations, 0.95**-2) == pytest.approx(
            float(powers[name]), abs=0.03
        )


def own_claim(bound, measure=gap, **options):
    return Claim("mine", "", "", Kind.GUARANTEE, only("user", Case(mean_bound(measure, bound), **options)))


@pytest.mark.parametrize(
    ("stated", "typed", "status"),
    [
        (1 / sympy.sqrt(s.N), "0.001", "inapplicable"),  # they agree in a run of a million steps
        (1 / s.k, "max(1/k, 1e-7)", "inapplicable"),
        (1 / sympy.sqrt(s.N), "0.999999999999/sqrt(N)", "ok"),
        ((1 - s.k / s.N) / 3, "0.333333333333*(N - k)/N", "ok"),
    ],
)
def test_a_claim_for_one_schedule_is_planned_for_no_other(stated, typed, status):
    setting = typed_setting(SMD, {"step": typed, "epsilon": 1e-9})
    assert planning.plan([own_claim(1 / s.N, step=stated)], setting).candidates[0].status == status


@pytest.mark.parametrize(
    ("fact", "typed"),
    [(CONSTANT_STEP, {"step": "1/k"}), (UNBIASED, {"bias": 0.1}), (L2_NORM, {"norm": "l1"})],
)
def test_a_paper_cannot_assert_what_the_question_denies(fact, typed):
    listing = replace(SMD, papers=(*SMD.papers, replace(SMD.papers[0], facts=(fact,))))
    claim, run = own_claim(1 / s.A, facts=(fact,)), {"step": 0.1, "epsilon": 0.5}
    assert planning.plan([claim], typed_setting(listing, run)).best.iterations == 20
    assert planning.plan([claim], typed_setting(listing, run | typed)).candidates[0].status == "inapplicable"


def test_a_step_that_is_stated_in_epsilon_is_not_ignored_when_epsilon_is_sought():
    case = Case(failure_bound(gap, 1 / (s.N * s.epsilon**2)), step=s.epsilon)
    claim, run = Claim("mine", "", "", Kind.GUARANTEE, only("user", case)), {"step": 0.5, "N": 400}
    assert float(planning.evaluate(claim, typed_setting(SMD, run | {"epsilon": 0.5})).value) == 0.01
    assert planning.evaluate(claim, typed_setting(SMD, run | {"delta": 0.25})).status == "inapplicable"


def test_a_sum_inside_a_max_is_refused():
    with pytest.raises(InputError, match="move it outside"):
        planning.evaluate(own_claim(Largest(s.step / s.A)), typed_setting(SMD, {"step": "1/k", "N": 9}))


def test_a_sum_over_part_of_the_run_is_not_taken_for_the_whole():
    claim = own_claim(1 / sympy.Sum(s.step, (s.k, 100, s.N)))
    with pytest.raises(InputError, match=r"k = 1\.\.N"):
        planning.plan([claim], typed_setting(SMD, {"step": 0.1, "epsilon": 0.1}))


@pytest.mark.parametrize("signed", [False, True])
def test_markov_is_not_applied_to_what_may_be_negative(signed):
    claim = own_claim(1 / s.N, Measure("first", "x1", signed=signed))
    found = planning.evaluate(claim, typed_setting(SMD, {"N": 10, "confidence": 0.9}))
    assert any("Markov" in note for note in found.notes) != signed


def test_the_largest_term_is_named():
    plan = planned("smd.sharp.mean", D=2, nu=1, R_1=0.5, step=0.02, epsilon=0.1)
    assert "is R_1/A (90%), then S*nu^2/(2*sigma_R*A) (10%)" in plan.explanation[0]


def test_parts_of_a_claim_take_the_settings_step():
    setting = typed_setting(catalog.algorithm("projected-sgd"), {"step": 0.01, "N": 1050})
    assert Decimal(planning.value_of(WindowCount(0), setting)) == 11
    assert Decimal(planning.value_of(s.S, setting)) == Decimal("0.105")


@pytest.mark.parametrize(
    ("claim", "step", "rate"),
    [
        ("smd.sharp.mean", "0.5/k^0.61234", ("-0.38766", 0)),
        ("smd.sharp.mean", "1/sqrt(k)", ("-1/2", 1)),
        ("smd.sharp.mean", "1/k", (0, -1)),
        ("smd.sharp.mean", "0.01", (0, 0)),
        ("smd.sharp.mean", "1/(k*log(k+1))", None),
        ("smd.sharp.tail", "(1+cos(pi*k/N))/sqrt(N)", ("-1/2", 0)),
        ("smd.thm3.6", "0.5/k^0.6", ("-2/5", 0)),
        ("smd.thm3.10", "auto", ("-1/2", 0)),
        ("smd.cor2", "auto/sqrt(k)", ("-1/2", "1/2")),
        ("psgd.cor7.mean", "auto", ("-1/3", 0)),
        ("psgd.cor7.tail", "0.1*N^(-4/5)", ("-1/5", "1/2")),
        ("psgd.thm4.mean", "0.1/sqrt(k)", ("-1/4", 0)),
        ("psgd.thm4.tail", "0.1/k^0.9", ("-1/10", "1/2")),
        ("psgd.sharp.tail", "auto", ("-1/2", 0)),
    ],
)
def test_asymptotic_rates(claim, step, rate):
    values = (
        RUN if claim.startswith("smd") else PROJECTED_RUN | {"radius": 0.05 if "sharp" in claim else None}
    )
    setting = typed_setting(catalog.algorithm_of(claim), values | {"step": step})
    found = planning.asymptotic_rate(catalog.find(claim).form().cases[0], setting)
    assert found == (rate and tuple(map(sympy.Rational, rate)))
