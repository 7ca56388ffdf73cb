"""The bounds that need no diameter, against reference values and against the formulas typed again in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

import sgdbounds as sb
from reference_bounds import candidate, evaluated, planned
from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_bounds.schedules import parse_step

NOISE = {"sigma": 0.9, "sigma_max": 0.6, "sigma4": 1.1, "osc": 2.3, "confidence": 0.95}
LIPSCHITZ = {"R_y": 1.7, "G": 1.3, "nu": 1.6, "sigma_max": 0.6, "sigma4": 1.1, "confidence": 0.95}
SMOOTH = {"R_y": 1.7, "L": 1.5, "kink": 0.2, **NOISE}
GROWING = {"R_y": 1.7, "L": 1.5, "osc": 2.3, "sigma_star": 0.7, "L_noise": 0.45}
AVERAGE, LAST = {"excess": 0.003, "sigma_R": 0.8}, {"excess": 0.003, "beta": 0.02}
STRONG = LAST | {"mu": 0.15}
REFERENCE = [
    ("smd.average.mean", LIPSCHITZ | AVERAGE, (0.1170000000, 0.1528307692, 0.1306030849)),
    ("smd.average.tail", LIPSCHITZ | AVERAGE, (0.4508146880, 0.5300016197, 0.3872507483)),
    ("smd.average.mean", SMOOTH | AVERAGE, (0.08102413793, 0.1947188444, 0.1143231922)),
    ("smd.average.tail", SMOOTH | AVERAGE, (0.3483068333, 0.5715016841, 0.3435654650)),
    ("smd.average.mean", GROWING | AVERAGE, (0.07055078122, 0.4794366662, 0.1140161522)),
    ("smd.last.mean", LIPSCHITZ | LAST, (0.4358844462, 0.1461774367, 0.1206595251)),
    ("smd.last.tail", LIPSCHITZ | LAST, (2.880612369, 0.5096948141, 0.3561562330)),
    ("smd.last.mean", SMOOTH | LAST, (0.2817951281, 0.2186557961, 0.1390704624)),
    ("smd.last.tail", SMOOTH | LAST, (1.732195341, 0.8892310308, 0.5375479837)),
    ("smd.last.mean", LIPSCHITZ | STRONG, (0.3548004561, 0.08687320793, 0.06642521645)),
    ("smd.last.tail", LIPSCHITZ | STRONG, (2.565727903, 0.3240200531, 0.1908405268)),
    ("smd.last.mean", SMOOTH | STRONG, (0.1832192638, 0.1063787508, 0.04895101764)),
    ("smd.last.tail", SMOOTH | STRONG, (1.264119305, 0.5326019762, 0.2404400327)),
    ("psgd.free.mean", NOISE | {"ell_mean": 2.5}, (0.1030666667, 0.2573518754, 0.1493669630)),
    ("psgd.free.tail", NOISE | {"ell_mean": 2.5}, (0.1425072757, 0.5930368973, 0.2047791089)),
]


def last_tail(steps, mu=0.0, beta=None):
    """The last iterate's tail for the constants of LIPSCHITZ or, without a beta, of SMOOTH."""
    a, later = steps.max(), np.append(np.cumsum(steps[::-1])[::-1], 0)
    with np.errstate(all="ignore"):
        grown = np.expm1(mu * later) / mu if mu else later
        w = np.nan_to_num(steps**2 / (2 * grown[1:] + beta if beta else steps + grown[1:]))
    if beta:
        kappa, V, U, start, added = 1, 1.6**2, 1.1 * 3.7, 1.7 / (2 * grown[0] + beta), beta * 1.6**2 / 2
    else:
        kappa, V, U, start, added = 1 / (1 - 1.5 * a), 1.1**2, 1.1 * 1.5, 1.7 / grown[0], 0
    B = start + kappa * V * w.sum() / 2
    return (
        B + added + 19**0.5 * (0.6 * (2 * B * w.sum() / (1 - mu * a)) ** 0.5 + kappa * U * (w @ w) ** 0.5 / 2)
    )


@pytest.mark.parametrize(("claim", "values", "expected"), REFERENCE)
def test_reference_values(claim, values, expected):
    found = [evaluated(claim, N=1000, step=s, **values) for s in ("0.05", "0.3/sqrt(k)", "0.04*(1-(k-1)/N)")]
    assert [float(each.value) for each in found] == pytest.approx(expected, rel=1e-9)
    assert all(each.guarantee for each in found)


SCHEDULES = {
    "0.001": lambda k, N: 0.001 + 0 * k,
    "0.1/sqrt(k)": lambda k, N: 0.1 / np.sqrt(k),
    "0.5/k": lambda k, N: 0.5 / k,
    "0.001*(1-k/N)": lambda k, N: 0.001 * (1 - k / N),
    "0.001*min(10*k/N, (1+cos(pi*k/N))/2)": lambda k, N: (
        0.001 * np.minimum(10 * k / N, np.cos(np.pi * k / N / 2) ** 2)
    ),
    "0.001*(1-k/N)^0.9": lambda k, N: 0.001 * (1 - k / N) ** 0.9,
    "0.001*0.5^floor(3*k/N)": lambda k, N: 0.001 * 0.5 ** (3 * k // N),
    "0.01*(1+cos(pi*(k/50-floor(k/50))))": lambda k, N: 0.01 * (1 + np.cos(np.pi * (k % 50) / 50)),
    "0.01*(1/k-2)/(-sqrt(N))": lambda k, N: 0.01 * (2 - 1 / k) / np.sqrt(N),
    "0.01*0.9999^k": lambda k, N: 0.01 * 0.9999**k,
}


@pytest.mark.parametrize("step", SCHEDULES)
@pytest.mark.parametrize(("N", "slack"), [(1, 1e-9), (2, 1e-9), (999, 1e-9), (200_001, 0.01)])
def test_the_sums_over_remaining_steps_are_safe_and_close(step, N, slack):
    steps = SCHEDULES[step](np.arange(1, N + 1), N)
    if steps.max() < 1e-20:
        return
    for values, mu, beta in ((SMOOTH, 0.1, None), (LIPSCHITZ, 0, 1e-6), (LIPSCHITZ, 1.5, 1e-4)):
        true = min(last_tail(steps, each, beta) for each in (mu, 0))
        found = float(evaluated("smd.last.tail", N=N, step=step, mu=mu, beta=beta, **values).value)
        assert true * (1 - 1e-11) <= found <= true * (1 + slack)


@pytest.mark.parametrize(
    ("step", "W"),
    [
        ("1e-49", 1e-49 * (np.log(1e100) + np.euler_gamma)),  # a harmonic sum
        ("1e-49*(1 - k/N)", 2e-49),  # each weight tends to 2e-49/N
        ("10/sqrt(k)", 1e-49 * (1.5 * (np.log(1e100) + np.euler_gamma) + np.log(2))),
    ],
)
def test_a_run_of_1e100_steps_meets_its_limit(step, W):
    found = float(evaluated("smd.last.mean", N="1e100", step=step, R_y=0, L=0, sigma="sqrt(2)").value)
    assert W * (1 - 1e-9) <= found <= 1.01 * W


def test_a_shape_too_small_for_a_double_leaves_the_sum_safe():
    found = evaluated("smd.last.tail", N=60, step="1e398*exp(-920-k/10)", **SMOOTH)
    assert found.value is None or float(found.value) >= last_tail(
        np.exp(398 * np.log(10) - 920 - np.arange(1, 61) / 10)
    )


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"nu": 1, "sigma_R": 4, "iterate": "average"}, "sigma_R = 1"),
        ({"L": 1, "mu": 2, "sigma": 1}, "mu above L"),
    ],
)
def test_typed_constants_that_no_problem_has_are_refused(values, words):
    with pytest.raises(sb.InputError, match=words):
        sb.plan(algorithm="sgd", R_y=1, epsilon=0.1, **values)


def test_a_vast_beta_leaves_the_sum_safe():
    found = evaluated("smd.last.tail", N=50_000, step=0.001, mu=5, beta=3, **LIPSCHITZ)
    assert 1 <= float(found.value) / last_tail(np.full(50_000, 0.001), 5, 3) < 1.001


@pytest.mark.parametrize("shape", ["1", "1/sqrt(k)", "(1-(k-1)/N)"])
@pytest.mark.parametrize("mu", [0, 0.15])
def test_a_tuned_count_holds_and_no_choice_saves_three_percent(shape, mu):
    found = candidate("smd.last.tail", step=f"auto*{shape}", epsilon=0.1, mu=mu, **LIPSCHITZ)
    unit = {"1": lambda k, N: 1.0 + 0 * k, "1/sqrt(k)": lambda k, N: k**-0.5}.get(
        shape, lambda k, N: 1 - (k - 1) / N
    )
    N, beta = found.iterations, float(found.parameters["beta"])
    factor = float(found.step.split("*")[0].split("/")[0])

    def bound(logs, N):
        return last_tail(np.exp(logs[0]) * unit(np.arange(1, N + 1), N), mu, np.exp(logs[1]))

    assert bound(np.log([factor, beta]), N) <= 0.1
    assert minimize(bound, np.log([factor, beta]), (int(0.97 * N),), tol=1e-6).fun > 0.1


def test_with_a_constant_step_the_count_is_the_least_and_a_longer_run_loses_it():
    plan = planned("smd.last.tail", step=0.002, epsilon=0.2, **SMOOTH)
    N = plan.best.iterations
    assert plan.best.least
    assert last_tail(np.full(N, 0.002)) <= 0.2 < last_tail(np.full(N - 1, 0.002))
    assert any("More steps can lose it" in each for each in plan.explanation)


@pytest.mark.parametrize(
    "step", ["auto", "auto*min(10*k/N, (1+cos(pi*k/N))/2)", "auto*(1-k/N)^0.9", "auto*0.5^floor(3*k/N)"]
)
def test_a_count_near_1e100(step):
    found = candidate("smd.last.tail", step=step, epsilon="1e-97", mu=0.15, **SMOOTH)
    assert 10**99 < found.iterations < 10**104
    assert (
        float(evaluated("smd.last.tail", step=found.step, N=found.iterations, mu=0.15, **SMOOTH).value)
        <= 1e-97
    )


def test_a_count_past_the_reach_of_the_sums_is_estimated():
    found = candidate("smd.last.mean", step="auto/sqrt(k)", epsilon="1e-90", **SMOOTH)
    assert found.status == "undecided" and "its sums stop at 1e150" in found.reason


@pytest.mark.parametrize("epsilon", [0.1, 0.02])
def test_with_restarts_the_count_holds_and_ends_a_cycle(epsilon):
    found = candidate(
        "smd.last.tail", step="auto*(1-(k/200-floor(k/200)))", epsilon=epsilon, mu=0.15, **SMOOTH
    )
    unit = 1 - np.arange(1, found.iterations + 1) % 200 / 200
    assert found.iterations % 200 == 199
    assert last_tail(float(parse_step(found.step).subs(sb.symbols.k, 200)) * unit, 0.15) <= epsilon


def test_mu_is_lowered_where_the_steps_are_too_long_for_it():
    found = evaluated("smd.last.tail", N=3000, step="2/k", mu=1, beta=0.001, **LIPSCHITZ)
    assert float(found.value) == pytest.approx(last_tail(2 / np.arange(1, 3001), 0.45, 0.001), rel=1e-9)


@pytest.mark.parametrize(
    ("claim", "change", "words"),
    [
        ("smd.last.mean", {"sigma_R": 0.8}, "Euclidean"),
        ("smd.last.mean", {"sigma_R": 2}, "Euclidean"),
        ("smd.last.mean", {"norm": "l1"}, "l2"),
        ("smd.last.mean", {"bias": "0.1/k"}, "unbiased"),
        ("smd.average.tail", {"bias": "0.1/k"}, "unbiased"),
        ("smd.last.mean", {"step": 1}, "sigma_R/L"),
        ("smd.average.mean", {"step": "0.01*min(k/100, 1)"}, "never grow"),
        ("smd.average.mean", {"step": "0.01 + 0.001*floor(k/N)"}, "never grow"),
        ("smd.average.mean", {"step": "-0.01*log(1/(k+1))"}, "never grow"),
    ],
)
def test_a_failed_hypothesis_keeps_a_claim_out(claim, change, words):
    whole = catalog.find(claim)
    smooth = [case for case in whole.form().cases if case.label == "smooth objective"]
    setting = typed_setting(catalog.algorithm_of(claim), SMOOTH | {"N": 500, "step": 0.01} | change)
    found = planning.evaluate(replace(whole, forms=(replace(whole.form(), cases=tuple(smooth)),)), setting)
    assert found.status == "inapplicable"
    assert words in found.reason


def test_what_no_constant_implies_is_said():
    assert any(
        "Euclidean" in each
        for each in sb.plan(claim="smd.last", epsilon=0.1, norm="l2", **SMOOTH).assumptions
    )
    assert any("Euclidean" in each for each in sb.evaluate("smd.last.mean", N=9, step=0.1, **SMOOTH).notes)
    assert "there is no constraint" in sb.plan(claim="psgd.free", epsilon=0.1, ell=1, **NOISE).assumptions
    assert not any(
        "Euclidean" in each for each in sb.plan(claim="smd.average", epsilon=0.1, **SMOOTH).assumptions
    )


@pytest.mark.parametrize("given", [{"D": 5}, {"r": 1}])
def test_the_free_bounds_never_apply_with_a_set(given):
    assert evaluated("psgd.free.mean", N=9, step=0.1, ell=1, **NOISE, **given).status == "inapplicable"
    for where, more in ((sb.Ball(9), {}), (None, given)):
        problem = sb.Problem.from_formula("sin(x1) + x1^2/9", dimension=1, set=where, noise=sb.Gaussian(1))
        assert sb.evaluate("psgd.free.mean", problem, N=9, step=0.1, **more).status == "inapplicable"


def test_stand_ins():
    def value(claim, **values):
        return sb.evaluate(claim, N=100, step=0.1, nu=1, **values).value

    assert value("smd.average.mean", R_1=2) == value("smd.average.mean", R_y=2) == "0.250000000000"
    assert value("smd.last.mean", D=2) == value("smd.last.mean", R_y=2)
    assert value("smd.sharp.mean", D=2, algorithm="sgd", iterate="average") == "0.250000000000"
    for claim, values in (("smd.sharp.mean", {"R_y": 2}), ("smd.average.mean", {})):
        with pytest.raises(sb.InputError, match="R_"):  # mirror descent need not be Euclidean
            value(claim, D=2, **values)
    tail = {"R_y": 2, "G": 1, "sigma4": 1, "confidence": 0.9}
    assert value("smd.average.tail", nu1=0.3, sigma=0.5, **tail) == value(
        "smd.average.tail", sigma_max=0.3, **tail
    )


@pytest.mark.parametrize(("step", "epsilon"), [(0.5, 1.3), (0.01, 0.0515), (0.01, 0.048), (0.01, 0.04)])
def test_a_narrow_dip_of_the_bound_is_found(step, epsilon):
    r, beta = step * np.arange(20_001.0), step * np.geomspace(0.1, 10, 99)[:, None]
    bound = 1 / (2 * r[1:] + beta) + np.cumsum(step**2 / (2 * r[:-1] + beta), axis=1) / 2 + beta / 2
    met = np.flatnonzero(bound.min(axis=0) <= epsilon) + 1
    found = candidate("smd.last.mean", R_y=1, nu=1, step=step, epsilon=epsilon)
    assert found.iterations == (pytest.approx(met[0], rel=0.01) if len(met) else None)


def test_a_target_out_of_reach_of_every_case_gets_a_reason():
    found = candidate("smd.last.mean", step="auto/k", epsilon=1e-47, nu=1, **SMOOTH)
    assert (found.status, found.iterations) == ("undecided", None)


@pytest.mark.parametrize(
    ("step", "strongly_convex", "convex"),
    [
        ("0.1/sqrt(k)", (-0.5, 1), (-0.5, 1)),
        ("auto", (-1, 2), (-0.5, 0.5)),
        ("auto*(1-k/N)", None, (-0.5, 0)),
    ],
)
def test_rates_are_right_or_not_given(step, strongly_convex, convex):
    setting = typed_setting(catalog.algorithm_of("smd.last"), SMOOTH | {"mu": 0.1, "step": step})
    rates = [
        planning.asymptotic_rate(case, setting) for case in catalog.find("smd.last.mean").form().cases[:2]
    ]
    assert [rate and tuple(map(float, rate)) for rate in rates] == [strongly_convex, convex]


@pytest.mark.parametrize("step", ["0.01*sqrt(1-k/N)", "0.01*(1+cos(pi*k/N))", "0.01*0.5^floor(3*k/N)"])
def test_decays_that_hold_n_are_proved_never_to_grow(step):
    assert evaluated("smd.average.mean", N=10**6, step=step, **SMOOTH).status == "ok"


@pytest.mark.parametrize(("origin", "rate"), [(Origin.PROVED, (-1, 1)), (Origin.GIVEN, (0, 0))])
def test_the_error_of_a_computed_minimiser_is_no_floor_in_a_rate(origin, rate):
    setting = typed_setting(catalog.algorithm_of("smd.last"), SMOOTH | {"mu": 0.02, "step": "100/(k+500)"})
    setting = replace(setting, given={**setting.given, "excess": Constant(rational(1e-10), origin)})
    assert planning.asymptotic_rate(catalog.find("smd.last.mean").form().cases[0], setting) == rate


@pytest.mark.parametrize(("share", "status"), [(1.02, "ok"), (0.5, "unreachable")])
def test_a_tuned_step_that_ends_has_a_floor(share, status):
    a = np.geomspace(1e-3, 0.66, 2000)[:, None] * (1 - np.arange(1, 100) / 100)
    kappa = 1 / (1 - 1.5 * a[:, :1])
    floor = ((1.7 + 2.3 * a[:, :1] + kappa * 1.1**2 * (a**2).cumsum(axis=1) / 2) / a.cumsum(axis=1)).min()
    values = SMOOTH | {"confidence": None, "step": "auto*max(0, 1-k/100)", "epsilon": share * floor}
    assert candidate("smd.average.mean", **values).status == status
