import json
import subprocess
import sys
from pathlib import Path

import mpmath
import pytest
import sympy

import sgdbounds as sb

SMD = ["D=2", "G=1", "nu=1.5", "R_1=0.5", "step=0.5/k^0.6", "epsilon=0.1", "confidence=0.95"]
PSGD = ["D=2", "r=1", "u=1", "ell=1", "n=10", "sigma_hat=0.3"]
EXAMPLES = sorted(path.stem for path in (Path(sb.__file__).parent / "examples").glob("*.toml"))


def test_plan_prints_json_alone_with_whole_counts(cli):
    outcome = cli("plan", "--claim", "smd", *SMD, "--json")
    counts = {each["claim"]: each["iterations"] for each in outcome.json["candidates"]}
    assert (outcome.status, outcome.err) == (0, "")
    assert (counts["smd.thm3.6"], counts["smd.cor2"]) == ("53393673", None)
    assert outcome.json["best"]["claim"] == "smd.sharp.tail"


def test_plan_tells_the_algorithm_from_the_names(cli):
    assert "53,393,673" in cli("plan", *SMD, "sigma_R=1").out


def test_plan_exits_1_when_no_claim_reaches_the_target(cli):
    outcome = cli("plan", "--bound", "5/N + 0.05", "epsilon=0.05")
    assert outcome.status == 1
    assert "unreachable" in outcome.out


def test_a_sweep_gives_a_table_and_a_plot(cli):
    outcome = cli(
        "plan", "--bound", "1/sqrt(N)", "--sweep", "epsilon=0.001:0.1:3", "--format", "md", "--json"
    )
    rows = outcome.json["sweep"]["rows"]
    assert [(row["value"], row["best"]["iterations"]) for row in rows] == [
        ("0.001", "1000000"),
        ("0.01", "10000"),
        ("0.1", "100"),
    ]
    assert list(Path("report/figures").glob("*.svg"))


def test_eval_rounds_up_to_twelve_digits(cli):
    value = cli("eval", "psgd.c1", *PSGD, "--json").json["value"]
    with mpmath.workdps(40):
        excess = mpmath.mpf(value) - mpmath.e * mpmath.sqrt(10) * 3 / 10
    assert 0 <= excess < 1e-11


def test_eval_outside_a_hypothesis_gives_no_number(cli):
    outcome = cli("eval", "psgd.cor7.mean", *PSGD, "step=0.6", "N=100", "--json")
    assert (outcome.status, outcome.json["status"], outcome.json["value"]) == (1, "inapplicable", None)
    assert "1/2" in outcome.json["reason"]


def test_a_refuted_form_must_be_asked_for_and_is_no_guarantee(cli):
    words = ["eval", "psgd.cor7.tail", *PSGD, "step=1e-12", "N=1e15", "confidence=0.95", "--json"]
    repaired, printed = cli(*words).json, cli(*words, "--as-printed").json
    assert (repaired["form"], repaired["guarantee"]) == ("repaired", True)
    assert (printed["form"], printed["guarantee"]) == ("printed", False)


def test_every_listed_claim_can_be_shown(cli):
    claims = cli("list", "--json").json["claims"]
    assert len({claim["id"] for claim in claims}) == len(claims)
    for claim in claims:
        assert claim["title"] in cli("show", claim["id"]).out
        assert r"\begin{align*}" in cli("show", claim["id"], "--latex", "--as-printed").out
    standings = {claim["id"]: [form["standing"] for form in claim["forms"]] for claim in claims}
    assert standings["smd.thm3.10"] == ["refuted", "proved"]


def test_show_puts_values_in_and_leaves_the_rest(cli):
    assert "c5 = 11*sigma_hat^2*exp(2)" in cli("show", "psgd.c5", "n=10", "ell=1").out
    assert "there must be noise" not in cli("show", "smd.thm3.10", "nu1=0").out
    assert "alpha = 0.01" in cli("show", "psgd.cor7.mean", "step=0.01").out


def test_show_gives_the_step_that_a_claim_assumes(cli):
    cli("example", "strongly-convex")
    assert "step = 1/(k*mu)" in cli("show", "thm1", "strongly-convex.toml").out
    assert r"\alpha_k = \frac{1}{k \mu}" in cli("show", "thm1", "strongly-convex.toml", "--latex").out


def test_a_claims_bound_is_an_ordinary_sympy_expression():
    bound = sb.claim("psgd.c4").bound
    assert bound.subs(dict.fromkeys(bound.free_symbols, 2)) == 16 * sympy.exp(4)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_verifies_with_nothing_refuted(cli, name):
    assert cli("example", name).status == 0
    outcome = cli("verify", f"{name}.toml", "--json", "--format", "md")
    verdicts = {finding["verdict"] for finding in outcome.json["findings"]}
    assert outcome.status == 0
    assert "consistent" in verdicts
    assert verdicts <= {"consistent", "vacuous", "inapplicable"}
    assert outcome.json["plan"] is None or outcome.json["plan"]["best"]["guarantee"]
    assert json.loads(Path("report/results.json").read_text("utf-8")) == outcome.json


def test_example_keeps_a_file_that_the_user_changed(cli):
    Path("engel.toml").write_text("mine")
    assert cli("example", "engel").status == 2
    assert Path("engel.toml").read_text() == "mine"
    assert not Path("engel.csv").exists()


def test_simulate_is_the_same_for_any_number_of_workers(cli):
    cli("example", "double-well")
    words = ["simulate", "double-well.toml", "step=0.01", "N=500", "trials=300", "--json"]
    one, three = (cli(*words, "--workers", workers).json for workers in (1, 3))
    assert one["checkpoints"][-1] == 500
    assert one["measures"] == three["measures"] != cli(*words, "seed=1").json["measures"]
    assert one["seconds"].keys() == {"compile", "run"}


def test_report_draws_a_stored_result_again(cli):
    cli("example", "engel")
    cli("verify", "engel.toml", "N=200", "trials=64", "--format", "md")
    assert cli("report", "report/results.json", "--out", "again", "--format", "md").status == 0
    assert Path("again/report.md").read_bytes() == Path("report/report.md").read_bytes()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["plan", "--claim", "smd", "D=2", "step=0.1", "epsilon=0.1"], "nu"),
        (["plan", *SMD[1:], "D=-2"], "D is '-2'"),
        (["plan", *SMD, "R_supp=1"], "did you mean 'R_sup'"),
        (["plan", *SMD, "D=3"], "twice"),
        (["plan", "--claim", "smd", *SMD, "kappa1=1"], "--as-printed"),
        (["plan", "--claim", "smd", *SMD, "nu2=1"], "Lemma 3.8"),
        (["plan", *SMD, "ell=1"], "'ell'"),
        (["plan", *SMD, "claim=smd"], "'claim'"),
        (["plan", *SMD[:-1], "confidence=95"], "0.95"),
        (["plan", *SMD[:4], "step=1/2k", "epsilon=1"], "ambiguous"),
        (["plan", *SMD[:4], "step=__import__('os')", "epsilon=1"], "step"),
        (["plan", *SMD[:5], "N=100"], "eval"),
        (["plan", *SMD, "lr=0.1"], "step=0.1"),
        (["plan", *SMD, "momentum=0.9"], "method=heavy-ball"),
        (["plan", "--claim", "smd.sharp.me", *SMD], "smd.sharp.mean"),
        (["plan", "--nonsense"], "--nonsense"),
        (["eval", "psgd.c2", "D=2", "r=3", "u=1", "ell=1"], "D/2"),
        (["eval", "smd.eq3"], "audit"),
        (["show", "smd.sharp"], "several"),
        (["verify", "absent.toml"], "absent.toml"),
        (["verify", "N=5"], "study"),
        (["example", "engle"], "engel"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(cli, words, named):
    outcome = cli(*words)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert named in outcome.err
    assert not list(Path().iterdir())


def run_python(code, folder):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def test_planning_needs_no_compiler_and_survives_a_users_modules_of_the_same_names(tmp_path):
    for name in ("bounds", "verify", "reports"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported the wrong module')")
    code = (
        "import sys, sgdbounds as sb\n"
        "plan = sb.plan(claim='smd', D=2, nu=1.5, R_1=0.5, step='auto', epsilon=0.1, confidence=0.95)\n"
        "plan.write('out', ['md'])\n"
        "print('llvmlite' in sys.modules, callable(sb.verify), callable(sb.plan))"
    )
    assert run_python(code, tmp_path).split() == ["False", "True", "True"]


def test_help_imports_nothing_heavy(tmp_path):
    code = "import sys\nfrom sgdbounds.commands import main\nmain(['--help'])\nprint(sorted(sys.modules))"
    loaded = run_python(code, tmp_path).splitlines()[-1]
    assert not [name for name in ("sympy", "numpy", "pydantic", "flint") if f"'{name}'" in loaded]


@pytest.mark.parametrize(
    ("words", "value"),
    [
        (["smd.assumption1", "nu=1"], None),
        (["smd.assumption1", "zeroth-order.toml"], "true"),
        (["smd.assumption4", "zeroth-order.toml"], None),
    ],
)
def test_eval_decides_assumptions(cli, words, value):
    cli("example", "zeroth-order")
    assert cli("eval", *words, "--json").json["value"] == value


def test_a_typed_half_of_the_target_asks_for_the_other_half(cli):
    cli("example", "engel")
    words = ["eval", "smd.sharp.tail", "engel.toml", "--json"]
    accuracy = cli(*words, "confidence=0.9").json
    probability = cli(*words, f"epsilon={accuracy['value']}").json
    assert (accuracy["quantity"], probability["quantity"]) == ("accuracy", "probability")
    assert float(probability["value"]) == pytest.approx(0.1, rel=1e-8)


def test_none_removes_a_studys_value(cli):
    cli("example", "engel")
    assert cli("plan", "engel.toml", "confidence=none", "--json").json["best"]["claim"] == "smd.average.mean"


def test_the_limit_on_trials_binds_a_simulation_and_not_a_plan(cli):
    cli("example", "engel")
    assert cli("plan", "engel.toml", "trials=1e12", "--claim", "smd.sharp.tail").status == 0
    assert "trials" in cli("simulate", "engel.toml", "trials=1e12").err


def test_none_in_a_sweep_leaves_the_key_out(cli):
    keys = ["algorithm=mirror-descent", "D=2", "nu=1.5", "R_1=0.5", "epsilon=0.1", "--json"]
    rows = cli("plan", *keys, "--sweep", "confidence=none,0.9", "--format", "md").json["sweep"]["rows"]
    alone = [cli("plan", *keys, *more).json["best"] for more in ([], ["confidence=0.9"])]
    assert [(row["value"], row["best"]) for row in rows] == list(zip(("none", "0.9"), alone, strict=True))
    assert alone[0] != alone[1]
