"""Steps that alternate or end, formulas whose parts cancel, and the limit on a search's time."""

import itertools

import numpy as np
import pytest

import sgdbounds as sb

CONSTANTS = {"claim": "smd.sharp.mean", "D": 2, "nu": 1.5, "R_1": 0.5, "epsilon": 0.1}
K = np.arange(1, 2001)


def bounds(steps):
    return (0.5 + 1.5**2 * np.cumsum(steps**2) / 2) / np.cumsum(steps)


@pytest.mark.parametrize(
    ("step", "steps"),
    [
        ("0.02+0.01*cos(pi*k)", 0.02 + 0.01 * (-1) ** K),
        ("(1-(-1)^k)/100", (1 - (-1) ** K) / 100),
        ("(2+cos(pi*(k+1)))/sqrt(k)/10", (2 - (-1) ** K) / np.sqrt(K) / 10),
    ],
)
def test_alternating_steps_are_planned(step, steps):
    assert sb.plan(**CONSTANTS, step=step).best.iterations == K[bounds(steps) <= 0.1][0]


@pytest.mark.parametrize(
    ("step", "steps"),
    [
        ("0.05*max(0,1-k/100)", 0.05 * np.maximum(0, 1 - K / 100)),
        ("0.05*(1+cos(pi*min(k,200)/200))/2", 0.025 * (1 + np.cos(np.pi * np.minimum(K, 200) / 200))),
        ("0.05*max(0,1-floor(k/100))", 0.05 * (K < 100)),
    ],
)
def test_steps_that_end_leave_a_floor(step, steps):
    (candidate,) = sb.plan(**CONSTANTS, step=step).candidates
    assert candidate.status == "unreachable"
    assert f"floor of {bounds(steps)[-1]:.4g}," in candidate.reason
    assert "finite sum" in candidate.reason


@pytest.mark.parametrize(
    ("bound", "count"),
    [
        ("sqrt(N-10)^2/N^2", 10),
        ("exp(log(N-10))/N^2", 11),
        ("(N-1)/(N-1)/(1000*N)", 2),
        ("1/(1000*N) + 0*log(N-5)", 6),
        ("(N-10)^0.5*(N-10)^1.5/N^3", 10),
        ("(sqrt(N-10)+1)*(sqrt(N-10)-1)/N^2 + 0.001", 10),
        ("1/(1000*log(N-1)^2)", 3),
        ("max(0.001, log(N-1))", 2),
        ("exp(-1/abs(sin(pi*(N-1)/10)))/N^9", 2),
    ],
)
def test_a_count_lies_where_the_typed_formula_is_defined(bound, count):
    assert sb.plan(bound=bound, epsilon=0.01).best.iterations == count


def test_a_constant_outside_a_cancelled_root_gives_no_count():
    assert sb.plan(bound="sqrt(a)^2/N", a=-1, epsilon=0.1).best is None


@pytest.mark.parametrize(
    "question", [{"bound": "sum(sqrt(k-3)^2)/N^3", "epsilon": 0.1}, CONSTANTS | {"step": "(k-3)/(k-3)/100"}]
)
def test_a_term_that_is_undefined_at_some_step_is_refused(question):
    with pytest.raises(sb.InputError, match="is defined only where"):
        sb.plan(**question)


def test_a_step_that_holds_the_logarithm_of_zero_is_refused():
    with pytest.raises(sb.InputError, match="undefined at k = 1"):
        sb.plan(**CONSTANTS, step="0.01*max(1, log(k-1))")


@pytest.mark.parametrize("bound", ["sum(sum(k))/N^4", "sum(sum(1/k))/N^2"])
def test_a_sum_of_a_sum_is_not_taken_for_a_single_one(bound):
    with pytest.raises(sb.InputError, match="must run once"):
        sb.plan(bound=bound, epsilon=0.05)


def test_the_time_limit_is_noticed_inside_a_sum(monkeypatch):
    readings = itertools.count()
    monkeypatch.setattr("time.thread_time", lambda: next(readings) / 50)
    plan = sb.plan(**CONSTANTS | {"epsilon": 1e-4}, step="0.02*(k-2*floor(k/2))/sqrt(N-k+1)")
    assert (plan.candidates[0].status, plan.candidates[0].reason) == (
        "undecided",
        "no count was found in 4 s",
    )
    assert next(readings) < 210
