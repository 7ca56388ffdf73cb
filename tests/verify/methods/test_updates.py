"""Methods as formulas, against plain NumPy loops written from their papers."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.method import MIRROR_STEP, PROJECTED_STEP, Method
from sgdbounds_bounds.claims.named_methods import METHODS
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, Gaussian
from sgdbounds_verify.problems.sets import Box

STEP, STEPS = parse_step("0.2/sqrt(k)"), 0.2 / np.sqrt(np.arange(1, 31))
GAUSSIAN, SHUFFLED = Gaussian(0.5), replace(PROJECTED_STEP, sampling="shuffle")


def centre(n):
    return np.linspace(-0.5, 1.5, n)


def bowl(n=3, noise=GAUSSIAN, half_width=1):
    options = {"set": Box(-half_width, half_width), "noise": noise, "start": np.full(n, 0.25)}
    return Problem.from_formula("sum((x - c)^2)/2", dimension=n, values={"c": centre(n)}, **options)


def oracle_of(problem, trial):
    """The trial's oracle, in NumPy: each call takes the next of its noises."""
    noises = iter(Stepper(problem, 4).advance(np.zeros(100)).noise[:, :, trial])
    return lambda x: x - centre(len(x)) + next(noises)


def clip(x):
    return np.clip(x, -1, 1)


def heavy_ball(x, oracle):
    before = x
    for step in STEPS:
        x, before = clip(x - step * oracle(x) + 0.9 * (x - before)), x
    return x


def nesterov(x, oracle):
    y = x
    for step in STEPS:
        x, before = clip(y - step * oracle(y)), x
        y = x + 0.9 * (x - before)
    return x


def clipped(x, oracle):
    for step in STEPS:
        g = oracle(x)
        x = clip(x - step * (g / np.linalg.norm(g) if np.linalg.norm(g) >= 1 else g))
    return x


def normalized(x, oracle):
    for step in STEPS:
        g = oracle(x)
        x = clip(x - step * g / np.linalg.norm(g))
    return x


def adagrad_norm(x, oracle):
    square = 0.01**2
    for step in STEPS:
        g = oracle(x)
        square += g @ g
        x = clip(x - step / np.sqrt(square) * g)
    return x


def adam(x, oracle):
    m = v = 0
    for t, step in enumerate(STEPS, 1):
        g = oracle(x)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        x = clip(x - step * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8))
    return x


def amsgrad(x, oracle, beta2=0.999):
    m = v = largest = 0
    for step in STEPS:
        g = oracle(x)
        m, v = 0.9 * m + 0.1 * g, beta2 * v + (1 - beta2) * g * g
        largest = np.maximum(largest, v)
        x = clip(x - step * m / (np.sqrt(largest) + 1e-8))
    return x


def extragradient(x, oracle):
    for step in STEPS:
        x = clip(x - step * oracle(clip(x - step * oracle(x))))
    return x


def odd(x, oracle):
    e, total = np.zeros(len(x)), 1.0
    for k, step in enumerate(STEPS, 1):
        g = oracle(x) - oracle(x) / 2
        x, e, total = (
            clip(x - step * e / total),
            k / (k + 30) * e + g * np.tanh(e @ g + 1),
            total + e.max() ** 2,
        )
    return x


ODD = """
g = oracle(x) - oracle(x)/2  # two draws, which do not cancel
e_next = share*e + g*tanh(dot(e, g) + 1); total_next = total + max(e)^2
x_next = proj(x - step*e/total)
"""
CASES = {
    **{
        loop.__name__: (METHODS[loop.__name__.replace("_", "-")], loop)
        for loop in (heavy_ball, nesterov, clipped, normalized, adagrad_norm, adam, amsgrad)
    },
    "amsgrad, whose v falls": (
        replace(METHODS["amsgrad"], values={"beta1": 0.9, "beta2": 0.5, "eps": 1e-8}),
        lambda x, oracle: amsgrad(x, oracle, 0.5),
    ),
    "extragradient": (Method("y = proj(x - step*g)\nx_next = proj(x - step*oracle(y))"), extragradient),
    "odd": (Method(ODD, {"e": 0, "total": 1}, {"share": "k/(k + N)"}), odd),
}


def last_iterates(problem, method):
    stepper = Stepper(problem, 4, records=(), method=method)
    stepper.advance(STEPS[:7], N=30)
    stepper.advance(STEPS[7:], N=30)
    return stepper.x


@pytest.mark.parametrize("n", [3, 131])
@pytest.mark.parametrize("case", CASES)
def test_a_method_takes_the_path_of_its_plain_loop(case, n):
    (method, loop), problem = CASES[case], bowl(n)
    expected = loop(problem.start, oracle_of(problem, 2))
    np.testing.assert_allclose(last_iterates(problem, method)[:, 2], expected, atol=1e-9)


def test_noise_with_a_memory_runs_on_from_call_to_call_also_around_a_python_function():
    problem, c = bowl(noise=AR1(1, 0.8)), centre(3)
    options = {"dimension": 3, "set": problem.set, "noise": problem.noise, "start": problem.start}
    function = Problem.from_function(lambda x: (x - c) @ (x - c) / 2, lambda x: x - c, **options)
    for each in (problem, function):
        found = last_iterates(each, CASES["odd"][0])[:, 1]
        np.testing.assert_allclose(found, odd(problem.start, oracle_of(problem, 1)), atol=1e-9)


@pytest.mark.parametrize("n", [3, 131])
def test_a_formula_is_measured_where_its_record_says(n):
    problem, k = bowl(n), np.arange(1, 31)[:, None]
    oracle, points, least = oracle_of(problem, 3), [problem.start] * 2, clip(centre(n))
    for step in STEPS:
        points.append(clip(points[-1] - step * oracle(points[-1]) + 0.9 * (points[-1] - points[-2])))
    previous, x, following = (np.array(points[start : start + 30]) for start in range(3))

    def gap(x):
        return (((x - centre(n)) ** 2).sum(axis=-1) - ((least - centre(n)) ** 2).sum()) / 2

    expected = {
        Measure("a", "mu*norm(x - x_star)^2 + x2 - sum(previous)"): 3 * ((following[-1] - least) ** 2).sum()
        + following[-1, 1]
        - x[-1].sum(),
        Measure("b", "gap", "average", weights="k"): gap((k * x).sum(axis=0) / k.sum()),
        Measure("c", "f - f_star", "average", weights="max(0, sign(k - N/2))"): gap(x[15:].mean(axis=0)),
        Measure("d", "norm(gradient)^2", "least"): ((x - centre(n)) ** 2).sum(axis=1).min(),
        Measure("e", "f_next - f + k*beta*max(x - previous)", "steps", weights="1"): np.mean(
            gap(following) - gap(x) + 0.9 * (k * (x - previous)).max(axis=1)
        ),
    }
    done = simulate(problem, Run(METHODS["heavy-ball"], STEP, 30, 4), expected, constants={"mu": 3})
    for measure, value in expected.items():
        assert done.values[measure.name][-1, 3] == pytest.approx(value, abs=1e-5), measure.quantity


def test_one_step_is_redrawn_from_a_state():
    stepper = Stepper(bowl(half_width=99), 2, method=METHODS["heavy-ball"])
    assert np.array_equal(stepper["previous"], np.full((3, 2), 0.25))
    stepper.advance(STEPS[:8])
    x, previous, step = stepper.x[:, 1], stepper["previous"][:, 1], STEPS[8]
    fork = stepper.fork(1, 20_000, first_trial=2)
    fork.advance([step])
    mean = x - step * (x - centre(3)) + 0.9 * (x - previous)
    np.testing.assert_allclose(fork.x.mean(axis=1), mean, atol=5 * step / 2 / 20_000**0.5)
    np.testing.assert_allclose(fork.x.std(axis=1), step / 2, rtol=0.03)
    assert np.array_equal(stepper.x[:, 1], x)


def dealt(rows, batch, n, trials, steps):
    """How often each step of each trial uses each row, as [step, row, trial]."""
    problem = Problem.from_data(np.eye(rows, n), -np.ones(rows), loss="squared", batch=batch, set=Box(-1, 1))
    stepper = Stepper(problem, trials, records=("oracle",), method=SHUFFLED)
    parts = [stepper.advance(np.zeros(count)).oracle for count in (1, steps - 1)]
    return (batch * np.concatenate(parts)[:, :rows]).round().astype(int)


@pytest.mark.parametrize("n", [7, 131])
def test_shuffling_uses_every_row_once_in_each_epoch(n):
    so_far = dealt(7, 3, n, 11, 21).cumsum(axis=0)
    assert (np.ptp(so_far, axis=1) <= 1).all() and (so_far[-1] == 9).all()


def test_every_order_of_two_epochs_is_equally_likely():
    counts = Counter(map(tuple, dealt(3, 1, 7, 18_000, 6).argmax(axis=1).T))
    assert len(counts) == 36
    assert sum((count - 500) ** 2 / 500 for count in counts.values()) < 75  # a chance of 1e-4


def test_a_shuffled_trial_is_the_same_in_any_batch():
    X = np.random.default_rng(0).normal(size=(13, 3))
    problem = Problem.from_data(X, X[:, 0], loss="absolute", batch=2, set=Box(-1, 1))
    run, measures = (
        Run(replace(CASES["extragradient"][0], sampling="shuffle"), STEP, 30, 40),
        [Measure("f", "f")],
    )
    whole = simulate(problem, run, measures, execution=Execution(3)).values["f"]
    assert np.array_equal(
        simulate(problem, replace(run, trials=2, first_trial=21), measures).values["f"], whole[:, 21:23]
    )


def test_no_theorem_about_another_method_or_sampling_covers_one():
    assert PROJECTED_STEP.is_a(MIRROR_STEP)
    for method in (SHUFFLED, METHODS["heavy-ball"], replace(MIRROR_STEP, sampling="shuffle")):
        assert not method.is_a(MIRROR_STEP) and not method.is_a(PROJECTED_STEP)


def test_a_state_that_overflows_is_divergence_although_the_iterate_stays_finite():
    method = Method("x_next = proj(x - step*g/v); v_next = v^2 + 2", {"v": 1})
    done = simulate(bowl(), Run(method, STEP, 30, 5), [Measure("f", "f")])
    assert (done.trials, done.diverged) == (0, 5)


PLAIN = "x_next = proj(x - step*g)\n"


@pytest.mark.parametrize(
    ("update", "state", "values", "message"),
    [
        ("x_next = proj(x - lr*g)", {}, {}, "unknown name 'lr'"),
        ("x_next = proj(y); y = x", {}, {}, "unknown name 'y'"),
        ("x_next = __import__('os')", {}, {}, "unexpected"),
        ("y = x - step*g", {}, {}, "never assigns the state x"),
        (PLAIN, {"m": 0}, {}, "never assigns the state m"),
        (PLAIN + "m = g", {"m": 0}, {}, "write m_next"),
        (PLAIN + "v_next = g", {}, {}, "there is no state 'v'"),
        (PLAIN + "step = 1", {}, {}, "'step' needs another name"),
        (PLAIN + "beta = 1", {}, {"beta": 1}, "'beta' needs another name"),
        (PLAIN + "m += g", {}, {}, "is no assignment"),
        ("x_next = norm(g)", {}, {}, "gives x_next a number"),
        ("x_next = proj(x - oracle(step))", {}, {}, r"oracle\(...\) is given a number"),
        (PLAIN + "c_next = dot(c, c)", {"c": 1}, {}, "needs two vectors"),
        (PLAIN, {}, {"beta": [1, 2]}, "value beta .* must be one number"),
        (PLAIN, {}, {"beta": "x"}, "unknown name 'x'"),
        ("x_next = proj(x - g/(1 - b))", {}, {"b": 1}, "undefined or infinite with these values"),
        ("x_next = proj(x - b*g)", {}, {"b": "1/(k - 2)"}, "value b .* at k = 2"),
        ("x_next = x - step*g", {}, {}, r"leaves the box.*proj"),
        ("x_next = " + "+".join(["oracle(x)"] * 30), {}, {}, "limit"),
    ],
)
def test_a_broken_update_gets_one_line_that_names_the_fault(update, state, values, message):
    with pytest.raises(InputError, match=message) as caught:
        simulate(bowl(), Run(Method(update, state, values), STEP, 30, 5), [Measure("f", "f")])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("method", "measure", "message"),
    [
        (SHUFFLED, Measure("f", "f"), "needs a problem from data"),
        (PROJECTED_STEP, Measure("m", "x - x_star"), "is a vector"),
        (PROJECTED_STEP, Measure("m", "norm(g)"), "unknown name 'g'"),
        (METHODS["nesterov"], Measure("m", "norm(g)", "steps"), "unknown name 'g'"),
        (PROJECTED_STEP, Measure("m", "f", "average", weights="5 - k"), "is negative at k = 6"),
        (PROJECTED_STEP, Measure("m", "f", "average", weights="0"), "must be positive"),
    ],
)
def test_what_cannot_be_measured_is_refused(method, measure, message):
    with pytest.raises(InputError, match=message):
        simulate(bowl(), Run(method, STEP, 30, 5), [measure])
