"""Certified counts, on problems whose law is known exactly."""

import math
from functools import partial

import numpy as np
import pytest
import sympy
from scipy.stats import norm

import sgdbounds as sb
from sgdbounds.api.question import ask
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.workflows import observe
from sgdbounds_verify.workflows.pilots import Sampler, Target

BOWL = sb.Problem.from_formula("x1^2/2", dimension=1, start=[3], noise=sb.Gaussian(1))
SLIDE = sb.Problem.from_formula("x1", dimension=1, set=sb.Box(0, 1), start=[1])
# With this much time the work ends first, however loaded the machine is.
observed_plan = partial(sb.plan, observe=True, seconds=300)


def miss(step, steps, epsilon):
    """On BOWL the last iterate is normal. This is the probability that its gap passes epsilon."""
    step, edge = float(sympy.sympify(step.replace("N", str(steps)))), math.sqrt(2 * epsilon)
    kept = (1 - step) ** steps
    law = norm(3 * kept, math.sqrt(step * (1 - kept**2) / (2 - step)))
    return law.sf(edge) + law.cdf(-edge)


def least_count(step, epsilon, delta):
    return next(steps for steps in range(1, 10**4) if miss(step, steps, epsilon) <= delta)


@pytest.mark.parametrize(("step", "confidence"), [("0.02", "0.95"), ("0.02", "0.9999"), ("1/sqrt(N)", "0.9")])
def test_a_certified_count_is_true_and_close(step, confidence):
    observed = observed_plan(BOWL, step=step, epsilon=0.2, confidence=confidence).observed
    delta = 1 - float(confidence)
    assert [each.certified for each in observed] == [True, True]
    assert sum(each.risk for each in observed) < 1e-9
    for each in observed:
        assert miss(each.step, int(each.iterations), 0.2) <= delta
        assert int(each.iterations) <= 1.5 * least_count(each.step, 0.2, delta) + 1
        assert (1 - delta) ** each.trials < each.risk


def test_false_certificates_are_no_more_frequent_than_the_risk():
    # At this step every count is false, but barely: the miss probability falls to 0.51, and 0.5 is asked.
    epsilon, step = 0.1 / 1.9 * norm.isf(0.255) ** 2 / 2, sympy.Rational(1, 10)
    assert min(miss("0.1", steps, epsilon) for steps in range(1, 300, 5)) > 0.5099
    question = ask(sb.Study(problem=BOWL), {})
    runner, target = Runner(BOWL, question.setting, Execution(1)), Target(epsilon, 0.5, math.inf, risk=0.3)
    runs = (Run(question.algorithm.method, step, 1, 1, seed) for seed in range(150))
    samplers = (Sampler(runner, run, question.algorithm.measure) for run in runs)
    found = [observe.certify(each, target, [step] * 4, (60, 100), 100) for each in samplers]
    assert 0.05 < np.mean([not isinstance(each, str) for each in found]) <= 0.3


def test_a_count_without_randomness_is_that_of_a_direct_calculation():
    plan = observed_plan(SLIDE, algorithm="mirror-descent", step=0.01, epsilon=0.1)
    given, best = plan.observed
    # The iterates 1, 0.99, ..., 0.01, 0, ... sum to 50.5, so their mean first reaches 0.1 at 505 steps.
    assert given.certified
    assert 505 <= int(given.iterations) <= 520
    assert 10 <= int(best.iterations) <= 12


def test_a_mean_is_certified_only_where_it_has_a_range():
    free = observed_plan(BOWL, step=0.02, epsilon=0.2).observed[0]
    exact = next(n for n in range(999) if 9 * 0.98 ** (2 * n) + (1 - 0.98 ** (2 * n)) / 99 <= 0.4)
    assert (free.certified, free.reached, free.risk) == (False, True, None)
    assert int(free.interval[0]) <= exact <= int(free.interval[1]) < 1.3 * exact
    boxed = observed_plan(BOWL, set=sb.Box(-4, 4), step=0.02, epsilon=0.2).observed[0]
    assert boxed.certified
    assert exact <= int(boxed.iterations) < 1.5 * exact


def test_a_confidence_beyond_the_budget_gives_an_estimate():
    count = observed_plan(BOWL, step=0.02, epsilon=0.2, confidence="0.99999999").observed[0]
    assert not count.certified
    assert int(count.interval[0]) <= least_count("0.02", 0.2, 1e-8) < 2 * int(count.iterations)
    assert count.interval[1] is None


def test_runs_that_diverge_count_as_misses():
    # From 3, a step of 0.22 overshoots the quartic's basin in about a third of the runs, which then blow up.
    steep = sb.Problem.from_formula("x1^4/4", dimension=1, start=[3], noise=sb.Rademacher(1))
    x, noise = np.full(4000, 3.0), np.random.default_rng(0).choice([-1, 1], (200, 4000))
    with np.errstate(all="ignore"):
        for each in noise:
            x = x - 0.22 * (x**3 + each)
    assert 0.1 < np.mean(~np.isfinite(x)) < 0.8
    given, best = observed_plan(steep, step=0.22, epsilon=1, confidence=0.95).observed
    assert (given.certified, given.reached, best.certified) == (False, False, True)


def test_an_error_in_the_optimum_counts_against_the_target():
    # The true gap is 0.1 below the simulated one, so the target of 0.2 leaves 0.1.
    count = observed_plan(BOWL, optimum=-0.1, step=0.02, epsilon=0.2, confidence=0.95).observed[0]
    assert not count.certified  # and this optimum is shown to be false
    assert int(count.interval[1]) >= least_count("0.02", 0.1, 0.05)


def test_a_target_out_of_reach_continues_the_trend():
    question = {"step": "1/k", "epsilon": 1e-7, "confidence": 0.95, "N": 10, "trials": 8}
    wide = sb.Problem.from_formula("sum(x^2)/2", dimension=20, start=[1] * 20, noise=sb.Rademacher(1))
    count = sb.verify(wide, **question).plan.observed[0]
    assert (count.certified, count.reached, count.interval[1]) == (False, False, None)
    # The iterate is the mean of the noise, so the gap is about chi-squared(20)/(2N), and 1.57e8 is right.
    assert 5e7 < int(count.iterations) < 5e8
    far = sb.verify(BOWL, **question | {"epsilon": 1e-14}).plan.observed[0]
    assert int(far.iterations) < int(far.interval[0])  # One coordinate's slope is too rough to go so far.


def test_any_method_and_sampling_gives_one_result_on_any_number_of_threads():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    problem = sb.Problem.from_data(rows, rows @ [1, 2, 3] + rows[:, 0] ** 2, loss="squared", batch=4)
    keys = {"method": "heavy-ball", "sampling": "shuffle", "iterate": "k", "epsilon": 0.05, "confidence": 0.9}
    alone, shared = (observed_plan(problem, workers=count, **keys).observed for count in (1, 3))
    assert alone == shared
    assert alone[0].certified
    run = sb.simulate(problem, step=alone[0].step, N=alone[0].iterations, trials=500, seed=7, **keys)
    assert np.mean(run.measures["gap"].values[-1] > 0.05) < 0.1


def test_verify_takes_the_trials_that_its_verdicts_need():
    keys = {"claim": "smd.sharp.subgaussian", "set": sb.Box(-4, 4), "step": 0.02, "N": 300, "epsilon": 0.5}
    chosen, few = (sb.verify(BOWL, confidence=0.999, trials=trials, **keys) for trials in (None, 200))
    assert "inconclusive" in {each.verdict for each in few.findings}
    assert "inconclusive" not in {each.verdict for each in chosen.findings}
    assert chosen.plan.observed[0].certified


def test_a_distance_to_the_minimiser_is_only_observed(tmp_path):
    claim = '[[claims]]\nid = "near"\nstatement = "E[norm(x - x_star)^2] <= 10*(1 + mu)/sqrt(N)"\n'
    (tmp_path / "s.toml").write_text(f'[problem]\nobjective = "x1^2/2"\ndimension = 1\nstart = [3]\n{claim}')
    keys = {"claim": "near", "noise": sb.Gaussian(1), "step": 0.02, "epsilon": 0.4, "confidence": 0.95}
    count = observed_plan(tmp_path / "s.toml", set=sb.Box(-4, 4), **keys).observed[0]
    assert (count.certified, count.reached, count.risk) == (False, True, None)
    assert int(count.interval[0]) <= least_count("0.02", 0.2, 0.05) <= int(count.interval[1])


def test_no_count_is_forecast_below_the_floor_of_a_constant_step():
    # The mean gap falls all through the runs, but only to 2.5e-7.
    count = sb.verify(BOWL, N=10, trials=8, step=1e-6, epsilon=1e-9).plan.observed[0]
    assert not count.reached
    assert int(count.iterations) < int(count.interval[0])


def test_a_sweep_over_the_step_certifies_a_count_at_each_step():
    sweep = {"step": ["0.02", "0.05"]}
    for row in observed_plan(BOWL, epsilon=0.2, confidence=0.9, sweep=sweep).sweep.rows:
        count = row.observed[0]
        assert (count.step, count.certified) == (row.value, True)
        assert miss(count.step, int(count.iterations), 0.2) <= 0.1


@pytest.mark.parametrize("twice", ["2*N", "2N", "0.2e1N", "sqrt(4*N²)"])
def test_a_method_written_with_the_horizon_is_certified_at_its_own_horizon(twice):
    # Its steps grow with N, so a longer run meets the target before a run of that length would.
    problem = sb.Problem.from_formula("x1^2/2", dimension=1, start=[1])
    method = sb.Method(f"x_next = x - step*g*({twice})")
    count = observed_plan(problem, method=method, step=0.0002, epsilon=0.05).observed[0]
    steps = int(count.iterations)
    assert count.certified
    assert (1 - 0.0004 * steps) ** (2 * steps) / 2 <= 0.05
