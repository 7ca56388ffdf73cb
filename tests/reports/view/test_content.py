"""What the reports say."""

import pytest

from reports import records
from sgdbounds_reports import notebook
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.document import document
from sgdbounds_reports.view.model import Entry, Headline
from sgdbounds_reports.view.spans import Code, plain
from sgdbounds_reports.writer import write
from sgdbounds_verify.results import Rate, Results


def markdown(results, folder):
    write(results, folder, ["md"])
    return (folder / "report.md").read_text(encoding="utf-8")


def cards(results):
    (headline,) = (block for block in document(results).sections[0].blocks if isinstance(block, Headline))
    return {card.label: plain(card.value) for card in headline.cards}


def table(results, name):
    (found,) = (each for each in document(results).tables if each.name == name)
    return {plain(group.heading): [list(map(plain, row)) for row in group.rows] for group in found.groups}


def test_a_verification_opens_with_the_answer():
    results = records.verification()
    names = [section.name for section in document(results).sections]
    assert names == ["answer", "rates", "iterations", "problem", "claims", "reproduce", "references"]
    assert cards(results) == {
        "Guaranteed": "1,312,345 iterations",
        "Observed": "0.00317",
        "Verdicts": "2 consistent",
    }


def test_without_a_target_the_guarantee_is_the_tightest_bound_rounded_up():
    findings = [records.finding("smd.thm3.6", bound="5", tightness=0.001), records.finding()]
    assert cards(records.verification(plan=None, findings=findings))["Guaranteed"] == "at most 0.0992"


def test_rates_along_a_run_and_over_the_horizon_stand_apart():
    horizon = Rate(
        over="horizon", window=(1000, 10**6), exponent="-1/5", log_power="1/2", observed_slope=-0.5
    )
    findings = [records.finding(), records.finding("psgd.cor7.tail", form="repaired", rates=[horizon])]
    assert table(records.verification(findings=findings), "rates") == {
        "Mean gap, along steps 100 to 5,000": [
            ["smd.sharp.mean★", "-2/5", "-0.43", "-0.61", "[-0.66, -0.57]"]
        ],
        "Mean gap, across runs of 1,000 to 1,000,000 steps": [
            ["psgd.cor7.tail†", r"-1/5, with \log^{1/2} N", "–", "-0.50", "–"]
        ],
    }


@pytest.mark.parametrize(
    "doubt",
    [
        {"origin": "estimated"},
        {"origin": "contradicted"},
        {"form": "user", "standing": "unproved"},
        {"form": "printed", "standing": "refuted"},
    ],
)
@pytest.mark.parametrize("planned", [True, False])
def test_what_is_no_guarantee_is_never_called_one(tmp_path, doubt, planned):
    best = records.candidate(guarantee=False, **{key: doubt[key] for key in doubt.keys() - {"standing"}})
    plan = records.plan(best, candidates=[best]) if planned else None
    write(
        records.verification(plan=plan, findings=[records.finding(**doubt)]), tmp_path, ["md", "html", "tex"]
    )
    for path in (*tmp_path.glob("report.*"), *tmp_path.glob("fragments/*")):
        assert "guaranteed" not in path.read_text(encoding="utf-8").lower(), path.name
    assert "sgdBound" not in (tmp_path / "fragments/macros.tex").read_text()


def test_runs_that_exceed_one_proved_bound_leave_no_guarantee(tmp_path):
    exceeded = records.finding("smd.sharp.tail", verdict="exceeded", origin="given", reason="G is too small")
    withdrawn = records.candidate(guarantee=False, notes=["no guarantee: the runs lie above a proved bound"])
    findings = [exceeded, records.finding(origin="given")]
    assert cards(records.verification(findings=findings, plan=None)) == {"Verdicts": "1 exceeded"}
    results = records.verification(findings=findings, plan=records.plan(withdrawn, candidates=[withdrawn]))
    assert cards(results) == {"No guarantee": "1,312,345 iterations", "Verdicts": "1 exceeded"}
    assert list(table(results, "iterations")) == ["No guarantee"]
    assert "G is too small" in markdown(results, tmp_path).partition("## Predicted")[0]


def test_a_rounded_count_says_so(tmp_path):
    results = records.verification(plan=records.plan(records.candidate(iterations="5801" + "0" * 21)))
    assert cards(results)["Guaranteed"] == "about 5.81e24 iterations"
    answer, _, rest = markdown(results, tmp_path).partition("## Predicted")
    assert "5801" + "0" * 21 in answer
    assert "A rounded count is proved only" in rest
    macros = {each.name: plain(each.value) for each in document(results).macros}
    assert (macros["GuaranteedIterations"], macros["ExactIterations"]) == ("about 5.81e24", "5801" + "0" * 21)


def test_a_users_refuted_claim_leaves_the_guarantees_standing():
    mine = records.finding("mine", form="user", standing="unproved", verdict="refuted")
    assert "Guaranteed" in cards(records.verification(findings=[mine, records.finding()]))


@pytest.mark.parametrize("form", ["sharper", "repaired", "printed"])
def test_each_fragment_says_when_a_result_is_our_own(form):
    best = records.candidate(form=form)
    view = document(
        records.verification(
            plan=records.plan(best, candidates=[best]),
            findings=[records.finding(form=form)],
            charts=[records.chart()],
        )
    )
    notes = [plain(each.notes) for each in view.tables if each.name != "constants"]
    texts = [*notes, plain(view.figures[0].caption)]
    assert ["not peer reviewed" in text for text in texts] == [form != "printed"] * 4


def test_a_plan_keeps_observed_counts_apart_and_rounds_each_to_its_safe_side():
    counts = table(records.swept_plan(), "iterations")
    assert [row[1] for row in counts["Guaranteed"]] == ["1,312,345", "about 1.24e157"]
    observed = counts["Observed"]
    assert [row[1] for row in observed] == ["12,842", "not reached in 1.99e21"]


def test_a_note_that_claims_share_is_given_once():
    candidates = [records.candidate(name, notes=["by Markov's inequality"]) for name in ("smd.a", "smd.b")]
    results = Results(kind="plan", title="A plan", plan=records.plan(candidates=candidates))
    assert [row[-1] for row in table(results, "iterations")["Guaranteed"]] == ["(a)", "(a)"]
    assert plain(document(results).tables[0].notes[0]) == "(a) By Markov's inequality."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the step is 1/(k + 1)^2, so", ("The step is ", Code("1/(k + 1)^2"), ", so.")),
        ("nu is missing", ("nu is missing.",)),
        ("a = 2 is given", ("a = 2 is given.",)),
        ("smd.cor2 needs R_sup", ("smd.cor2 needs ", Code("R_sup"), ".")),
    ],
)
def test_prose_marks_formulas_and_changes_no_name(text, expected):
    spans = wording.prose(text)
    assert plain(spans) == plain(expected)
    assert [span for span in spans if isinstance(span, Code)] == [s for s in expected if isinstance(s, Code)]


def test_a_sweep_gives_a_table_and_a_figure():
    results = records.swept_plan()
    assert [row[2] for row in table(results, "sweep")[""]] == ["13,100", "1,310,000", "131,000,000", "–"]
    ((series,),) = (figure.chart.series for figure in document(results).figures)
    assert (series.x, series.y) == ([0.001, 0.01, 0.1], [131e6, 131e4, 131e2])


def test_an_audit_shows_its_errata_and_its_weak_checks(tmp_path):
    results = records.audit(12)
    assert cards(results) == {"Checked": "13 claims", "Refuted": "1 claim", "Unexpected": "0 findings"}
    assert [row[0] for row in table(results, "weak-checks")[""]] == [
        "smd.eq9",
        "psgd.lemma10",
        "psgd.eq11",
    ]
    text = markdown(results, tmp_path)
    errata = text[text.index("## Errata") : text.index("## Strength")]
    assert "`lambda=0.1`" in errata
    assert results.findings[-2].replay in errata
    assert "Jensen" in errata


@pytest.mark.parametrize(("standing", "verdict"), [("proved", "refuted"), ("refuted", "consistent")])
def test_an_audit_puts_first_what_contradicts_the_catalogue(standing, verdict):
    odd = records.finding("smd.eq3", form="printed", standing=standing, verdict=verdict)
    results = Results(kind="audit", title="Audit", findings=[records.finding(), odd])
    assert cards(results)["Unexpected"] == "0 findings"  # A search may miss a counterexample.
    results = results.model_copy(update={"findings": [odd.model_copy(update={"unexpected": True})]})
    assert cards(results)["Unexpected"] == "1 finding"
    (entry,) = document(results).sections[1].blocks
    assert isinstance(entry, Entry)
    assert plain(entry.name).startswith("smd.eq3")


def test_the_tightness_figure_takes_each_claims_tightest_check():
    findings = [
        records.finding(claim, form="printed", tightness=tightness)
        for claim, tightness in (("smd.eq2", 0.1), ("smd.eq3", 0.5), ("smd.eq2", 0.9), ("smd.eq4", None))
    ]
    (figure,) = document(Results(kind="audit", title="Audit", findings=findings)).figures
    assert figure.row_labels == ("smd.eq2", "smd.eq3")
    assert figure.chart.series[0].x == [0.9, 0.5]


def test_a_comparison_without_a_verdict_says_why(tmp_path):
    reason = "a mini-batch loss is not the objective"
    finding = records.finding(verdict="inapplicable", bound=None, observed=None, rates=[], reason=reason)
    text = markdown(Results(kind="compare", title="Logs", findings=[finding]), tmp_path)
    assert "inapplicable; a mini-batch loss is not the objective." in text
    assert "Guaranteed" not in text


@pytest.mark.parametrize("kind", ["verify", "audit", "compare", "plan"])
def test_an_empty_result_is_drawn(tmp_path, kind):
    assert markdown(Results(kind=kind, title="Nothing"), tmp_path).startswith("# Nothing\n")


def test_a_notebook_shows_formulas_tables_and_figures():
    cell = notebook.html(records.awkward())
    assert all(tag in cell for tag in ("<mfrac>", "<table>", '<img src="data:image/svg+xml'))
    assert "<b>" not in cell
    assert "1,312,345" in notebook.plan_html(records.plan())
