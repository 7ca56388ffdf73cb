"""Claims and constants as the records that a stored result holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Case, Claim, Form
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.printing import latex
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.remarks import to_decimal
from sgdbounds_verify.results import (
    ConstantRecord,
    Finding,
    MeasureRecord,
    MethodRecord,
    PaperRecord,
    Statement,
    Verdict,
)


def context(algorithm: Algorithm | None, claims: Sequence[Claim]) -> dict[str, Any]:
    """The fields of a stored result that describe the method, the measures and the papers of these claims."""
    papers = {claim: catalog.paper_of(claim.id) for claim in claims}
    measures = [algorithm.measure if algorithm else None, *(claim.measure for claim in claims)]
    return {
        "method": algorithm and _method_record(algorithm.method),
        "measures": [_measure_record(each) for each in dict.fromkeys(measures) if each is not None],
        "papers": [
            PaperRecord(subject=paper.title, cited=paper in papers.values(), **asdict(paper.citation))
            for paper in catalog.papers()
            if paper.citation is not None
        ],
        "errata": {
            c.erratum: paper.errata.get(c.erratum, "") for c, paper in papers.items() if paper and c.erratum
        },
    }


def _method_record(method: Method) -> MethodRecord:
    if method.is_mirror_step:  # A report describes this step by the problem's set and mirror map.
        return MethodRecord(title=method.title)
    values, state = ({name: str(x) for name, x in part.items()} for part in (method.values, method.state))
    return MethodRecord(
        title=method.title, name=method.name, update=method.update, values=values, state=state
    )


def _measure_record(measure: Measure) -> MeasureRecord:
    return MeasureRecord(
        name=measure.name,
        label=measure.label,
        definition=measure.meaning,
        latex=measure.meaning_latex,
        iterate=measure.place,
    )


@lru_cache(maxsize=64)
def statement(case: Case) -> Statement:
    return Statement(
        latex=latex(case.statement),
        definitions_latex=case.definitions_latex,
        conditions_latex=[latex(relation) for relation in case.relations],
        facts=[fact.words for fact in case.facts],
    )


def names(claim: Claim) -> dict[str, str]:
    """What a reader calls the claim and its paper."""
    paper = catalog.paper_of(claim.id)
    return {"label": claim.label, "paper": paper.title if paper else ""}


def finding(claim: Claim, form: Form, case: Case | None, verdict: Verdict, **details: object) -> Finding:
    """A finding that names its claim. `details` are further fields of `Finding`."""
    identity: Mapping[str, object] = {
        "claim": claim.id,
        "form": (form.part_with(case) if case else form).name,
        **names(claim),
        "measure": claim.measure.name if claim.measure else "",
        "title": claim.title,
        "source": claim.source,
        "standing": form.standing,
        "erratum": claim.erratum,
        "case": "" if case is None else case.label,
        "statement": statement(case or form.cases[0]),
    }
    return Finding.model_validate({**identity, "verdict": verdict, **details})


def constant_records(setting: Setting, cases: Iterable[Case]) -> list[ConstantRecord]:
    """The problem's constants that these cases use."""
    used = set().union(*(case.names for case in cases))
    return [
        ConstantRecord(
            name=name,
            latex=parameter.latex,
            value=to_decimal(constant.value, up=parameter.rounds == "up"),
            origin=constant.origin,
            meaning=parameter.meaning,
            how=constant.how,
            rounds=parameter.rounds,
            default=constant.default,
        )
        for name, parameter in setting.algorithm.parameters.items()
        if name in used and parameter.role == "problem" and (constant := setting.constants.get(name))
    ]
