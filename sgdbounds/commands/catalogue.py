"""The commands `list` and `show`, which print the catalogue."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import options, terminal
from sgdbounds.commands.options import AsPrinted, Json, Words
from sgdbounds_bounds.errors import InputError

if TYPE_CHECKING:
    from sgdbounds_bounds.claims.claim import Case, Claim


def _entry(claim: "Claim") -> dict[str, Any]:
    forms = [{"form": form.name, "standing": form.standing} for form in claim.forms]
    return {"id": claim.id, "title": claim.title, "source": claim.source, "kind": claim.kind, "forms": forms}


def _standings(claim: "Claim") -> str:
    return ", ".join(f"{form.name}: {form.standing}" for form in claim.forms)


def list_claims(
    prefix: Annotated[str | None, Argument(help="Only the ids that start so, such as psgd.")] = None,
    as_json: Json = False,
) -> None:
    """The catalogue of claims."""
    claims = sgdbounds.claims(prefix)
    if as_json:
        terminal.print_json({"claims": [_entry(claim) for claim in claims]})
    else:
        terminal.table(
            [[claim.id, claim.kind, _standings(claim), claim.title] for claim in claims], indent=""
        )


def show(
    claim_id: Annotated[
        str, Argument(metavar="ID", help="A claim from sgdbounds list, or a method such as adam.")
    ],
    words: Words = None,
    as_latex: Annotated[bool, Option("--latex", help="Print its LaTeX alone.")] = False,
    as_printed: AsPrinted = False,
    as_json: Json = False,
) -> None:
    """One claim: statement, hypotheses, source, standing and erratum. Or one method's formulas."""
    from sgdbounds.api.question import ask
    from sgdbounds_bounds.claims.claim import OURS
    from sgdbounds_bounds.claims.named_methods import METHODS
    from sgdbounds_bounds.claims.substitution import cases_with_values
    from sgdbounds_bounds.papers.catalog import paper_of

    if claim_id.lower() in METHODS:
        _show_method(claim_id, words, as_latex, as_json)
        return
    question = ask(*options.study_and_values(words), claim_id, as_printed) if words else None
    claim = question.claim(claim_id) if question else sgdbounds.claim(claim_id)
    form = claim.form(as_printed)
    cases = cases_with_values(form.cases, question.setting) if question else list(form.cases)
    paper = paper_of(claim.id)
    erratum = f"{claim.erratum}. {paper.errata[claim.erratum]}" if paper and claim.erratum else None
    if as_json:
        shown = [_described(case) | {"latex": case.latex} for case in cases]
        details = {"form": form.name, "standing": form.standing, "note": claim.note, "erratum": erratum}
        terminal.print_json(_entry(claim) | details | {"cases": shown, "key": _key(cases)})
    elif as_latex:
        warning = ["% Refuted as printed: no guarantee"] if form.standing == "refuted" else []
        print("\n".join(warning + [(f"% {c.label}\n" if c.label else "") + c.latex for c in cases]))
    else:
        cited = f" of {paper.citation}" if paper and paper.citation and claim.source != OURS else ""
        print(f"{claim.id}: {claim.title}\nSource: {claim.source}{cited}\nStanding: {_standings(claim)}")
        if form.standing == "refuted":
            print("Shown as printed. This form is refuted, and is no guarantee.")
        elif form.name == "repaired":
            print("Shown repaired. The repair is this project's own, and is not peer reviewed.")
        _print_cases(cases)
        if key := _key(cases):
            print("\nKey:")
            terminal.table(list(key.items()))
        for paragraph in filter(None, (claim.note, erratum and f"Erratum {erratum}")):
            print("\n" + paragraph)


def _show_method(name: str, words: list[str] | None, as_latex: bool, as_json: bool) -> None:
    """As a study's [method], to be copied and changed."""
    import json

    from sgdbounds.api.methods import with_values
    from sgdbounds_bounds.claims.named_methods import method_named

    files, values = options.split(words)
    if files or as_latex:
        raise InputError(
            "a method is shown with NAME=VALUE and --json only; a report of verify has its LaTeX"
        )
    method = with_values(method_named(name), values)
    tables = {"values": method.values, "state": method.state}
    if as_json:
        terminal.print_json({"name": method.name, "title": method.title, "update": method.update, **tables})
        return
    print(f"# {method.title}\n[method]")
    for key, table in tables.items():
        if table:
            print(
                f"{key} = {{ {', '.join(f'{each} = {json.dumps(value)}' for each, value in table.items())} }}"
            )
    print(f'update = """\n{method.update}\n"""')


def _described(case: "Case") -> dict[str, Any]:
    from sgdbounds_bounds.formulas.expressions import abbreviations
    from sgdbounds_bounds.formulas.printing import text

    conditions = [f"{text(condition.relation)}  ({condition.words})" for condition in case.conditions]
    step = [] if case.step is None else [f"step = {text(case.step)}"]
    return {
        "label": case.label,
        "statement": text(case.statement),
        "hypotheses": [*(fact.words for fact in case.facts), *step, *conditions],
        "where": [f"{node.name} = {text(node.definition)}" for node in abbreviations(*case.expressions)],
    }


def _key(cases: "list[Case]") -> dict[str, str]:
    from sgdbounds_bounds.formulas.expressions import abbreviations
    from sgdbounds_bounds.papers.glossary import glossary

    expressions = [expression for case in cases for expression in case.expressions]
    return glossary([*expressions, *(node.definition for node in abbreviations(*expressions))])


def _print_cases(cases: "list[Case]") -> None:
    """An abbreviation is spelt out again only where a case changes it."""
    known: set[str] = set()
    for described in map(_described, cases):
        print(f"\n{described['label']}:" if described["label"] else "")
        print("  " + described["statement"])
        new = [line for line in described["where"] if line not in known]
        known = set(described["where"])
        for lead, lines in (("if", described["hypotheses"]), ("where", new)):
            for index, line in enumerate(lines):
                print(f"    {'' if index else lead:5} {line}")
