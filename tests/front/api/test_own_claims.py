from pathlib import Path

import pytest

import sgdbounds as sb
from sgdbounds.commands import main
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.judging.user_claims import read_claims
from sgdbounds_verify.workflows.search.space import problem_space

STUDY = """
algorithm = "mirror-descent"
[problem]
dimension = 3
objective = "sum(abs(x - c))"
values = {{ c = [0.5, -1, 2] }}
set = {{ kind = "ball", radius = 1 }}
noise = {{ kind = "gaussian", scale = 1 }}
[run]
step = "0.5*k^-0.6"
N = 300
trials = 400
[target]
epsilon = 0.5
confidence = 0.95
[[claims]]
id = "mine"
statement = "{}"
"""
MEAN = "(R_1 + nu^2*sum(step^2)/2)/sum(step)"
DESCENT = "norm(x_next - x_star)^2 <= norm(x - x_star)^2 - 2*step*dot(g, x - x_star)"


@pytest.fixture
def study(tmp_path):
    def write(statement):
        (tmp_path / "study.toml").write_text(STUDY.format(statement))
        return tmp_path / "study.toml"

    return write


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (f"E[gap] <= {MEAN}", "consistent"),
        (f"E[gap] <= {MEAN}/100", "refuted"),
        (f"P[gap > {MEAN}/delta] <= delta", "vacuous"),
        (f"P[2*{MEAN} < gap] <= delta", "consistent"),
        (f"P[gap >= epsilon] <= {MEAN}/epsilon/1000", "refuted"),
        (f"{DESCENT} + step^2*norm(g)^2", "consistent"),
        (DESCENT, "refuted"),
        ("f - f_star <= dot(gradient, x - x_star) + 1e-6", "consistent"),
        ("f_next <= f", "refuted"),
    ],
)
def test_verdicts(cli, study, statement, verdict):
    outcome = cli("verify", study(statement), "--json", "--format", "md")
    mine = outcome.json["findings"][-1]
    assert (mine["claim"], mine["form"], mine["standing"], mine["verdict"]) == (
        "mine",
        "user",
        "unproved",
        verdict,
    )
    assert outcome.status == (verdict == "refuted")
    assert (mine["replay"] is not None) == (verdict == "refuted")


def test_a_claim_of_ones_own_is_inverted_but_never_the_best(study):
    answer = sb.plan(study("E[gap] <= 10/N"), confidence=None)
    mine = next(candidate for candidate in answer.candidates if candidate.claim == "mine")
    assert (mine.iterations, mine.guarantee) == (20, False)
    assert answer.best.claim == "smd.sharp.mean"
    assert answer.best.iterations > 20


@pytest.mark.parametrize(
    "statement",
    [
        "gap <= 1",
        "E[gap] >= 1",
        "E[gap] <= step",
        "E[gap] <= Gee",
        "1 <= 2",
        "E[gap]",
        "E[gap] <= epsilon",
        "P[gap >= epsilon] <= delta",
        "P[gap >= epsilon] <= 10/N",
    ],
)
def test_a_claim_that_cannot_be_checked_is_refused(study, statement):
    with pytest.raises(sb.InputError, match="mine"):
        sb.load_study(study(statement))


def test_the_search_breaks_a_false_claim_that_the_study_itself_does_not(cli, study):
    path = study("E[gap] <= " + MEAN.replace("nu", "G"))
    assert sb.verify(path).findings[-1].verdict != "refuted"
    outcome = cli("audit", "mine", "--search", "--study", path, "--seed", 1, "--json", "--format", "md")
    assert (outcome.status, outcome.json["findings"][0]["verdict"]) == (1, "refuted")
    assert {"objective", "step", "N"} <= outcome.json["findings"][0]["witness"].keys()


def own_study(problem, *statements, algorithm="mirror-descent"):
    claims = [{"id": f"mine{index}", "statement": each} for index, each in enumerate(statements)]
    return sb.Study(algorithm, problem, claims=claims)


def own_verdicts(study, **values):
    findings = sb.verify(study, **{"step": 0.1, "N": 300} | values).findings
    return [finding.verdict for finding in findings if finding.form == "user"]


def bowl(objective="sum((x - 0.3)^2)/2", **options):
    return sb.Problem.from_formula(objective, dimension=2, set=sb.Ball(1), **options)


@pytest.mark.parametrize(
    ("objective", "growth"),
    [("sum((x - 0.3)^2)/2", "norm(x - x_star)^2/2"), ("sum((x - 0.3)^4)", "sum((x - x_star)^4)")],
)
def test_the_error_in_the_minimiser_refutes_no_true_claim(objective, growth):
    problem = bowl(objective, start=[1, 0], noise=sb.Gaussian(0.5))
    true, false = own_verdicts(own_study(problem, f"{growth} <= f - f_star", f"1.5*{growth} <= f - f_star"))
    assert true in ("consistent", "inconclusive")
    assert false == "refuted"


def test_a_given_optimum_that_is_too_low_refutes_no_true_claim():
    study = own_study(bowl(optimum=-1), f"E[gap] <= {MEAN}", "f - f_star <= dot(gradient, x - x_star)")
    assert own_verdicts(study) == ["exceeded", "exceeded"]


@pytest.mark.parametrize("step", ["auto", "1/sqrt(N)"])
def test_a_bound_that_names_no_step_is_followed_over_the_horizon(step):
    mine = sb.verify(own_study(bowl(), "E[gap] <= 100/N"), step=step, N=1000).findings[-1]
    assert (mine.verdict, mine.rates[-1].over) == ("consistent", "horizon")
    assert mine.rates[-1].bound_slope == pytest.approx(-1)


def test_the_ranges_of_the_stationarity_measures():
    options = {"dimension": 10, "values": {"c": [1, -1] * 5}, "set": sb.Simplex(), "mirror": "entropy"}
    # G is 1 in the largest coordinate, while the squared Euclidean length is 10.
    entropy = own_study(
        sb.Problem.from_formula("dot(c, x)", **options), "E[normal_cone] <= 2", "E[normal_cone] <= 11"
    )
    assert own_verdicts(entropy, step=0.001) == ["refuted", "vacuous"]
    envelope = own_study(bowl(noise=sb.Gaussian(0.5)), "E[moreau] <= 0.5", algorithm="projected-sgd")
    assert own_verdicts(envelope) == ["consistent"]


def test_the_search_keeps_the_hypotheses_of_the_study():
    def choices(problem, statement, algorithm="mirror-descent", where=""):
        named = catalog.algorithm(algorithm)
        (claim,) = read_claims(named, [{"id": "mine", "statement": statement, "where": where}])
        return problem_space(claim.form().cases[0], named, problem).choices

    plain = choices(bowl(), f"E[gap] <= {MEAN}")
    assert (set(plain["bias_ratio"]), set(plain["set"])) == ({0}, {"ball", "box"})
    assert max(choices(bowl(bias=0.1), f"E[gap] <= {MEAN}")["bias_ratio"]) > 0
    convex = choices(bowl(noise=sb.Gaussian(1)), "E[gap] <= 1", "sgd", "smooth")
    assert "ar1" not in convex["noise"]
    assert not any(word in formula for formula in convex["objective"] for word in ("abs", "max", "cos", "-c"))
    assert choices(sb.Problem.from_formula("x1^2", dimension=1), "E[gap] <= 1", "sgd")["set"] == (None,)


def test_the_search_breaks_a_false_claim_about_projected_sgd():
    study = own_study(bowl(), "E[goldstein] <= osc/sum(step)/100", algorithm="projected-sgd")
    assert sb.audit("mine0", search=True, study=study).findings[0].verdict == "refuted"


@pytest.mark.parametrize(("G", "verdict"), [(2, "refuted"), (0.01, "exceeded")])
def test_a_given_constant_is_blamed_only_if_it_is_known_to_be_false(G, verdict):
    study = own_study(bowl(), "E[gap] <= G/N^2/100", "norm(gradient) <= G/100")
    assert own_verdicts(study, G=G) == [verdict, verdict]


def test_show_prints_a_studys_own_claim(capsys):
    study = Path(sb.__file__).parent / "examples" / "strongly-convex.toml"
    assert main(["show", "thm1", str(study)]) == 0
    assert "user: unproved" in capsys.readouterr().out


def test_a_sweep_over_the_algorithm_answers_as_each_alone(tmp_path):
    keys = {"D": 2, "nu": 1.5, "R_1": 0.5, "epsilon": 0.1}
    names = ["sgd", "mirror-descent"]
    rows = sb.plan(sweep={"algorithm": names}, **keys).sweep.rows
    assert [row.best for row in rows] == [sb.plan(algorithm=name, **keys).best for name in names]
    assert rows[0].best != rows[1].best
    # Only the second row has a count, and that is an answer.
    typed = [f"{name}={value}" for name, value in keys.items()]
    assert (
        main(["plan", *typed, "--sweep", "method=adam,projected", "--format", "md", "--out", str(tmp_path)])
        == 0
    )
