"""A study's method, iterate, sampling and epochs, in files, on the command line and in Python."""

import numpy as np
import pytest

import sgdbounds as sb

STUDY = """
algorithm = "mirror-descent"
[problem]
objective = "x1^2/2"
dimension = 1
set = { kind = "box", low = -2, high = 2 }
start = [1]
[run]
step = 0.5
N = 3
trials = 2
[target]
epsilon = 0.1
"""
NAMES = ["heavy-ball", "nesterov", "clipped", "normalized", "adagrad-norm", "adam", "amsgrad"]
X = np.random.default_rng(0).normal(size=(10, 2))
DATA = sb.Problem.from_data(X, X[:, 0], loss="squared", batch=4, set=sb.Ball(2))
OPTIONS = {"algorithm": "mirror-descent", "step": 0.1, "trials": 2}


@pytest.fixture
def study(tmp_path):
    def write(more="", start=1):
        (tmp_path / "study.toml").write_text(STUDY.replace("[1]", f"[{start}]") + more)
        return tmp_path / "study.toml"

    return write


def end(study, **values):
    """The size of the point that the run returns."""
    return np.sqrt(2 * sb.simulate(study, **values).measures["objective"].mean[-1])


@pytest.mark.parametrize(
    ("iterate", "point"),
    [(None, 1.75 / 3), ("Average", 1.75 / 3), ("last", 0.125), (1, 1.75 / 3), ("k", (1 + 1 + 0.75) / 6)],
)
def test_the_iterate_is_the_last_or_any_weighted_average(study, iterate, point):
    assert end(study(), iterate=iterate) == pytest.approx(point)


def test_a_methods_values_come_from_its_name_the_study_and_the_call(study):
    def by_hand(beta):
        x = previous = 1
        for k in (1, 2, 3):
            x, previous = x / 2 + beta(k) * (x - previous), x
        return pytest.approx(abs(x))

    named = study('[method]\nname = "Heavy ball"\nvalues = { beta = 0.25 }')
    assert end(named, iterate="last") == by_hand(lambda k: 0.25)
    assert end(named, iterate="last", beta="(k - 1)/(k + 2)") == by_hand(lambda k: (k - 1) / (k + 2))
    assert end(named, iterate="last", method="heavy-ball") == by_hand(lambda k: 0.9)
    own = sb.Method("m_next = b*m - step*g; x_next = proj(x +\n m_next)", state={"m": 0}, values={"b": "1/D"})
    assert end(named, iterate="last", method=own) == by_hand(lambda k: 0.25)


@pytest.mark.parametrize("name", NAMES)
def test_what_show_prints_is_the_method_as_a_study_writes_it(cli, study, name):
    named = end(study(start=1.5), method=name)
    assert end(study(cli("show", name).out, start=1.5)) == named != end(study(start=1.5))


@pytest.mark.parametrize(
    ("values", "steps"),
    [({}, 8), ({"method": sb.Method("x_next = proj(x - step*(g + oracle(x)))"), "sampling": "shuffle"}, 4)],
)
def test_epochs_count_the_rows_that_are_drawn(values, steps):
    assert sb.simulate(DATA, epochs=3, **OPTIONS, **values).checkpoints[-1] == steps


@pytest.mark.parametrize("change", [{"method": "clipped"}, {"sampling": "shuffle"}, {"iterate": "k^2"}])
def test_a_theorem_applies_only_to_what_it_was_proved_for(change):
    assert sb.plan(DATA, epsilon=0.5, **OPTIONS | {"step": "auto"}).best.guarantee
    plan = sb.plan(DATA, epsilon=0.5, **OPTIONS, **change)
    assert plan.best is None and "No claim covers" in plan.explanation[0]
    results = sb.verify(DATA, N=20, **OPTIONS, **change)
    assert not results.findings and results.charts and "No claim covers" in results.notes[0]
    with pytest.raises(sb.InputError, match=r"and smd\.thm3\.6 is not"):
        sb.evaluate("smd.thm3.6", DATA, N=20, confidence=0.9, **OPTIONS, **change)


def test_a_method_that_diverges_is_reported_as_that():
    problem = sb.Problem.from_formula("x1^2", dimension=1, start=[1], noise=sb.Gaussian(1))
    options = {"method": "heavy-ball", "step": 0.1, "trials": 2}
    assert sb.simulate(problem, N=200, **options).notes == []
    assert "is diverging" in sb.simulate(problem, N=200, beta=1.5, **options).notes[0]
    with pytest.raises(sb.InputError, match="the heavy-ball method diverged"):
        sb.simulate(problem, N=5000, beta=1.5, **options)


@pytest.mark.parametrize(
    ("more", "words", "message"),
    [
        ("", ["method=adma"], "did you mean 'adam'"),
        ("", ["method=adam", "beta=1"], "uses 'beta'"),
        ("", ["iterate=mean"], "last, average, or weights"),
        ("", ["sampling=shufle"], "did you mean 'shuffle'"),
        ("", ["sampling=shuffle"], "needs a problem from data"),
        ("", ["epochs=2"], "need a problem from data"),
        ("", ["epochs=2", "N=5"], "give one of them"),
        ('[method]\nname = "adam"\nvalues = { beta = 1 }', [], "Adam has no value 'beta'"),
        ('[method]\nname = "adam"\nstate = { m = 1 }', [], "update is missing"),
        ('[method]\nupdate = "x_next = x"\nvalues = { epsilon = 1 }', ["epsilon=2"], "rename the value"),
        ('[method]\nupdate = "x_next = x - rate*g"', [], "unknown name 'rate'"),
    ],
)
def test_a_bad_choice_is_named_before_anything_runs(cli, study, more, words, message):
    outcome = cli("plan", study(more), *words)
    assert outcome.status == 2 and message in outcome.err and outcome.err.count("\n") == 1


def test_the_moreau_measure_takes_its_lambda_with_any_method():
    problem = sb.Problem.from_formula("sum((x - 0.5)^2)/2", dimension=2, set=sb.Box(-1, 1))
    study = sb.Study("projected-sgd", problem, {"step": 0.1, "N": 1, "trials": 1, "method": "adam"})
    done = sb.simulate(study, measures=["moreau"], lambda_=0.25)
    assert done.measures["moreau"].values.item() == pytest.approx(0.5 / 1.25**2)


def test_without_an_optimum_verify_shows_the_objective_at_the_weighted_iterate():
    slope = sb.Problem.from_formula("x1", dimension=1, start=[0])
    results = sb.verify(slope, algorithm="mirror-descent", step=1, N=3, iterate="k", trials=2)
    (mean,) = (each for each in results.charts[0].series if each.role == "mean")
    assert mean.y[-1] == pytest.approx((1 * 0 + 2 * -1 + 3 * -2) / 6)


@pytest.mark.parametrize(("domain", "title"), [(None, "SGD"), (sb.Ball(2), "projected SGD")])
def test_sgd_is_called_projected_only_where_there_is_a_set(domain, title):
    problem = sb.Problem.from_formula("x1^2", dimension=1, start=[1], set=domain)
    assert sb.verify(problem, step=0.1, N=3, trials=2).method.title == title
