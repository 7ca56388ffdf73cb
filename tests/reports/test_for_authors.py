"""What an author takes into a paper, and the kinds of result that a report can show."""

from pathlib import Path

import pytest

import sgdbounds as sb
from reports import records
from reports.programs import latex_faults
from sgdbounds_bounds.formulas.printing import latex
from sgdbounds_reports.view.document import document
from sgdbounds_reports.view.spans import plain
from sgdbounds_reports.writer import write


def drawn(results, **options):
    (figure,) = document(results, **options).figures
    return [series.label for series in figure.chart.series]


def test_a_figure_draws_four_bounds_and_never_drops_a_broken_or_an_own_one():
    findings = [
        records.finding(f"c{n}", label=f"Theorem {n}", form="printed", bound=str(n)) for n in range(1, 7)
    ]
    findings += [
        records.finding("broken", label="Lemma 7", form="printed", bound="50", verdict="exceeded"),
        records.finding("own", label="Theorem 8", form="user", standing="unproved", bound="60"),
    ]
    chart = records.chart(series=[records.power_law(each.claim, "bound", 1, -1) for each in findings])
    results = records.verification(findings=findings, charts=[chart], plan=None)
    assert drawn(results) == ["Theorem 1", "Theorem 2", "Lemma 7", "Theorem 8‡"]
    assert "4 of the 8 bounds" in plain(document(results).figures[0].caption)
    assert len(drawn(results, bounds=8)) == 8


def test_the_columns_of_a_row_agree():
    finding = records.finding(bound="1.25", observed=0.001, tightness=0.5)
    view = document(records.verification(findings=[finding]))
    (table,) = (each for each in view.tables if each.name == "verdicts")
    row = {column.heading: plain(cell) for column, cell in zip(table.columns, table.rows[0], strict=True)}
    assert (row["Bound"], row["Observed"], row["Tightness"]) == ("1.25", "0.001", "0.0008")
    assert [plain(each.value) for each in view.macros if each.name == "Tightness"] == ["0.0008"]


def test_claims_that_are_out_for_one_reason_share_a_line(cli):
    out = cli("plan", "--claim", "smd", "D=2", "G=1", "nu=1.5", "R_1=0.5", "step=0.01", "epsilon=0.1").out
    (line,) = (line for line in out.splitlines() if "Theorem 3.6 (smd.thm3.6)" in line)
    assert "smd.sharp.tail" in line


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        (
            records.certified_plan,
            [
                "**Certified: 400 iterations.**",
                "wrong with probability at most 1×10⁻⁹",
                "95% interval 11,000 to 15,000",
                "| 400 | 27.3 | 6,400 |",
                "between 0.25 and 0.250001; the gap at the start is 0.444; the constraint is not active",
                "consistent (approximate)",
                "near N = 250,000",
            ],
        ),
        (
            records.checked_proof,
            ["`c = 0.5`", "Refuted at `0.4996`", "`1/2` times", "`a=1`, `b=1`", "for all real"],
        ),
    ],
)
def test_certified_counts_and_checked_proofs_are_drawn(tmp_path, results, expected):
    write(results(), tmp_path, ["md", "html", "tex"])
    report = (tmp_path / "report.md").read_text("utf-8")
    assert [part for part in expected if part not in report] == []
    assert latex_faults(tmp_path) == []


def test_frames_keep_every_digit_of_a_count():
    frame = sb.plan(bound="1/N", sweep={"epsilon": [0.1, 3e-40]}).to_frame()
    assert (list(frame.epsilon), list(frame.iterations)) == ([0.1, 3e-40], [10, 10**40 // 3 + 1])
    stored = sb.load_results(Path(__file__).parents[1] / "stored/format-2/results.json")
    row = stored.to_frame().set_index("claim").loc["smd.thm3.6"]
    assert (row.label, row.verdict, row.steps, row.bound) == ("Theorem 3.6", "vacuous", 200, 21.910031227)
    frame = sb.plan(claim="smd", D=2, nu=1.5, R_1=0.5, step=0.01, epsilon=0.1).to_frame()
    assert (frame.kind[0], frame.iterations[0]) == ("guaranteed", 564)  # 0.5/(0.01 N) + 0.01125 <= 0.1
    assert frame.iterations[2:].isna().all()  # smd.average.mean gives the same count


def test_an_inner_product_is_typeset_as_one(cli):
    statement = "2*dot(g, x - x_star) <= dot(x, x) + sum(abs(x)) + 100"
    Path("s.toml").write_text(
        f'algorithm = "mirror-descent"\n[constants]\nD = 2\n[[claims]]\nid = "a"\nstatement = "{statement}"'
    )
    (claim,) = sb.load_study("s.toml").claims
    shown = latex(claim.form().cases[0].statement)
    assert r"2 \left\langle g_{k}, x_{k} - x^\star\right\rangle" in shown
    assert (shown.count(r"\langle"), shown.count("sum")) == (2, 1)


STUDY = """
algorithm = "mirror-descent"
[problem]
objective = "sum(x^2)"
dimension = 2
set = { kind = "ball", radius = 1 }
start = [0.6, 0.8]
noise = { kind = "gaussian", scale = 1 }
[run]
step = "0.5/sqrt(k)"
N = 100
trials = 300
[target]
epsilon = 0.125
[[claims]]
id = "thm1"
title = "Theorem 1"
statement = "E[gap] <= 5/sqrt(N)"
[[claims]]
id = "false"
statement = "E[gap] <= 0.0001/N"
"""


def test_a_report_on_ones_own_claim_is_about_that_claim_alone(cli):
    Path("s.toml").write_text(STUDY)
    outcome = cli("verify", "s.toml", "--claim", "thm1", "--format", "md,tex", "--json")
    assert (outcome.status, outcome.json["command"]) == (0, "sgdbounds verify s.toml --claim thm1")
    assert [each["claim"] for each in outcome.json["findings"] + outcome.json["plan"]["candidates"]] == [
        "thm1"
    ] * 2
    fragments = {path.stem: path.read_text() for path in Path("report/fragments").glob("*.tex")}
    for name, value in (("Claim", "Theorem 1"), ("Bound", r"\ensuremath{0.5}"), ("Iterations", "1{,}600")):
        assert value in fragments["macros"].partition(rf"\sgd{name}}}")[2].splitlines()[0]
    assert "Theorem 1" in fragments["table-verdicts"]
    assert r"\begin{table}" in fragments["table-verdicts"]
    unwanted = ("user", "your", "unproved", "ddagger", "thm1", "smd", "guaranteed")
    assert [word for word in unwanted if word in "".join(fragments.values()).lower()] == []
    report = Path("report/report.md").read_text("utf-8")
    assert "step-weighted average of the iterates" in report.partition("## Predicted")[0]
    assert "does not prove it" in report


def test_a_refuted_claim_gets_no_macro_for_its_bound_and_an_unknown_one_is_named(cli):
    Path("s.toml").write_text(STUDY)
    macros = {each.name: plain(each.value) for each in document(sb.verify("s.toml", claim="false")).macros}
    assert (macros["Verdict"], "Bound" in macros, "Iterations" in macros) == ("refuted", False, False)
    assert [each.claim for each in sb.verify("s.toml", claim="smd.thm3.6").findings] == ["smd.thm3.6"]
    assert "did you mean 'thm1'" in cli("verify", "s.toml", "--claim", "thm2").err


def test_a_lone_approximate_verdict_fits_one_column(tmp_path):
    finding = records.finding(bound="0.0509", observed=0.0252, observed_upper=0.0254, approximate=True)
    write(records.verification(findings=[finding], charts=[], plan=None), tmp_path, ["tex"])
    table = (tmp_path / "fragments/table-verdicts.tex").read_text()
    assert r"\begin{table}" in table
    assert "Verdict: consistent (approximate)." in table
