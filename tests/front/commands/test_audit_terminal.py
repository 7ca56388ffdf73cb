"""What `show` and `audit` print."""

import pytest

from sgdbounds.commands import summaries
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.glossary import glossary
from sgdbounds_verify.results import Finding, Results


def test_show_writes_a_step_as_the_paper_does_and_explains_its_names(cli):
    lines = [" ".join(line.split()) for line in cli("show", "smd.eq3").out.splitlines()]
    assert "next_divergence - step*push - divergence <= step^2*answer_norm^2/(2*sigma_R)" in lines
    assert "next_divergence D_R(x*, x_{k+1})" in lines
    assert "push <g~_k, x* - x_k>" in lines
    assert "D_R the mirror map's Bregman divergence" in lines


def test_every_measured_name_has_a_meaning_in_plain_text():
    for case in (case for claim in catalog.everything() for form in claim.forms for case in form.cases):
        key = glossary(case.expressions)
        names = {symbol.name for each in case.expressions for symbol in each.atoms(Observable)}
        assert set(filter(str.isidentifier, names)) <= set(key)
        for name, meaning in key.items():
            assert meaning.isascii()
            assert meaning != name
            assert not any(word in meaning for word in ("\\", "frac", "math", "angle")), meaning
            assert meaning.count("(") == meaning.count(")"), meaning


def test_the_audit_of_one_claim_prints_its_witness(cli):
    out = cli("audit", "smd.lemma3.8", "--format", "md").out
    assert out.splitlines()[2].startswith("Verdicts: 1 refuted, 1 consistent.")
    assert "1.105170918" in out.partition("Witness against smd.lemma3.8 (printed)")[2]


@pytest.mark.parametrize("verdict", ["refuted", "inconclusive", "vacuous"])
def test_a_long_audit_leads_with_the_counts_and_lists_only_what_needs_attention(capsys, verdict):
    findings = [Finding(claim=f"fine{number}", form="printed", verdict="consistent") for number in range(30)]
    findings += [Finding(claim="odd", form="printed", verdict=verdict)]
    findings += [Finding(claim="loose", form="printed", verdict="consistent", weak=True)]
    summaries.print_audit(Results(kind="audit", title="", findings=findings))
    out = capsys.readouterr().out
    assert out.startswith(f"Verdicts: 31 consistent, 1 {verdict}.")
    assert ("odd" in out, "loose" in out, "fine" in out) == (True, True, False)


def test_a_true_claim_with_an_erratum_says_so(capsys):
    reason = "it holds; true, but does not follow"
    finding = Finding(claim="smd.cor2", form="printed", verdict="consistent", erratum="E3", reason=reason)
    for copies in (1, 30):
        summaries.print_audit(Results(kind="audit", title="", findings=[finding] * copies))
        assert "true, but does not follow" in capsys.readouterr().out
