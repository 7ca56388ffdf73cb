"""A study's own claims hold for every epsilon and delta, strictly where they are strict, and at any scale."""

import pytest

import sgdbounds as sb

STUDY = """
algorithm = "mirror-descent"
[problem]
dimension = 2
objective = "{objective}"
start = [0.6, 0.8]
set = {{ kind = "ball", radius = 1 }}
noise = {noise}
[run]
step = "0.5/sqrt(k)"
N = 300
trials = 400
"""
CLAIM = '[[claims]]\nid = "mine{}"\nstatement = "{}"\n'


@pytest.fixture
def study(tmp_path):
    def write(*statements, objective="sum(x^2)", noise='{ kind = "gaussian", scale = 1 }'):
        claims = "".join(CLAIM.format(*each) for each in enumerate(statements))
        (tmp_path / "study.toml").write_text(STUDY.format(objective=objective, noise=noise) + claims)
        return tmp_path / "study.toml"

    return write


def judged(path, **values):
    own = [finding for finding in sb.verify(path, **values).findings if finding.form == "user"]
    return sorted(own, key=lambda finding: finding.claim)


def verdicts(study, expected, **values):
    problem = {name: values.pop(name) for name in ("objective", "noise") if name in values}
    found = judged(study(*expected, **problem), **values)
    assert dict(zip(expected, (each.verdict for each in found), strict=True)) == expected
    return found


def test_the_largest_term_keeps_its_sign(study):
    bounds = {
        "1.5 - max(-k)": 2.5,
        "400 + max(3 - k)": 402,
        "40 + max(-(k - 7)^2)": 40,
        "3 + max(-step)": 3 - 0.5 / 300**0.5,
    }
    found = judged(study(*(f"E[gap] <= {bound}" for bound in bounds)))
    assert [float(each.bound) for each in found] == pytest.approx(list(bounds.values()))
    assert "refuted" not in {each.verdict for each in found}


def test_a_tail_bound_is_tried_at_every_epsilon_and_delta(study):
    # The gap after one step is 1, and it never passes 1.
    expected = {
        "P[gap >= epsilon] <= 0.06*exp(-epsilon/8)": "refuted",
        "P[gap >= epsilon] <= 0.5 + 0.01/epsilon": "refuted",
        "P[gap >= epsilon] <= 2 - epsilon": "refuted",
        "P[gap > log(1/delta)] <= delta": "refuted",
        "P[gap > 25*delta] <= delta": "refuted",
        "P[gap >= epsilon] <= exp(9*(1.1 - epsilon))": "consistent",
        "P[gap > 1.1 + log(1/delta)/10] <= delta": "consistent",
    }
    first = verdicts(study, expected)[0]
    assert first.observed > float(first.bound)


def test_a_strict_claim_whose_sides_meet_is_not_consistent(study):
    expected = {
        "norm(x_next) < 1": "inconclusive",
        "norm(x_next) <= 1": "consistent",
        "1.001 > norm(x)": "consistent",
    }
    verdicts(study, expected)
    # The first gap is exactly 1.
    expected = {"P[gap >= 1] <= delta": "inconclusive", "P[gap > 1.001] <= delta": "consistent"}
    expected |= {
        "E[gap] < 1": "inconclusive",
        "E[gap] <= 1 + 1e-6": "consistent",
        "E[gap] < 1.001": "consistent",
    }
    verdicts(study, expected, noise='{ kind = "none" }')


@pytest.mark.parametrize(
    ("step", "true", "false"),
    [
        (0.1, "consistent", "refuted"),
        (1e-10, "consistent", "refuted"),
        (1e-20, "inconclusive", "inconclusive"),
    ],
)
def test_rounding_excuses_nothing_at_a_small_step(study, step, true, false):
    expected = {
        "norm(x_next - x)^2 <= step^2*norm(g)^2": true,
        "norm(x_next - x)^2 <= step^2*norm(g)^2/100": false,
        "f_next <= f + dot(gradient, x_next - x) + norm(x_next - x)^2": true,
        "f_next <= f": false,
    }
    verdicts(study, expected, step=step)


@pytest.mark.parametrize("scale", ["1e-30", "1e30"])
def test_a_verdict_does_not_depend_on_the_units(study, scale):
    expected = {
        f"f <= {scale}": "consistent",
        f"f <= 0.999*{scale}": "refuted",
        f"E[gap] <= {scale}/2": "refuted",
    }
    verdicts(study, expected, objective=f"{scale}*sum(x^2)", noise='{ kind = "none" }', step=f"0.1/{scale}")


def test_a_bound_for_the_horizon_is_not_held_against_the_first_steps(study):
    # With the step 1/sqrt(N) the gap of the average is at most 1/sqrt(N), as G = 1 and R_1 = 1/2.
    expected = {"E[gap] <= 1/sqrt(N)": "consistent", "E[gap] <= 0.1/sqrt(N)": "refuted"}
    verdicts(study, expected, objective="norm(x)", noise='{ kind = "none" }', step="1/sqrt(N)", N=10_000)


def test_the_search_tries_every_epsilon(study):
    path = study("P[gap >= epsilon] <= 0.5 + G*D/epsilon/1000")
    assert sb.audit("mine0", search=True, study=path).findings[0].verdict == "refuted"


@pytest.mark.parametrize("statement", ["E[gap] <= max(step/sum(step))", "E[gap + mean(gap)] <= 1"])
def test_a_bound_that_would_be_misread_is_refused(study, statement):
    with pytest.raises(sb.InputError, match="mine0"):
        sb.load_study(study(statement))


def test_logs_are_judged_at_every_epsilon(study, tmp_path):
    rows = [f"{run},{step},{0.3 + run / 1000}" for run in range(40) for step in (10, 100, 300)]
    (tmp_path / "runs.csv").write_text("\n".join(["run,step,gap", *rows]))
    path = study(
        "P[gap >= epsilon] <= 0.06*exp(-epsilon/8)", "P[gap >= epsilon] <= 0.5/epsilon", "f_next <= f"
    )
    findings = sb.compare(path, tmp_path / "runs.csv", value="gap", iterate="average").findings
    assert [each.verdict for each in findings[-3:]] == ["exceeded", "vacuous", "inapplicable"]


def test_a_step_is_that_of_the_studys_method(study):
    plain_step = "norm(x_next - x) <= step*norm(g)"
    verdicts(study, {plain_step: "consistent"})
    verdicts(study, {plain_step: "refuted"}, method="heavy-ball")
