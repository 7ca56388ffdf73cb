"""Claims and constants as the records that a stored result holds."""

from collections.abc import Iterable, Mapping

import sympy

from sgdbounds_bounds.arithmetic.decimals import round_down, round_up
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.claims.claim import Case, Claim, Form
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.claims.symbols import PARAMETERS
from sgdbounds_bounds.formulas.expressions import abbreviations
from sgdbounds_bounds.formulas.printing import latex
from sgdbounds_verify.results import ConstantRecord, Finding, Statement, Verdict


def statement(case: Case, numbers_latex: str | None = None) -> Statement:
    return Statement(
        latex=latex(case.statement),
        definitions_latex=[f"{n.latex} = {latex(n.definition)}" for n in abbreviations(*case.expressions)],
        conditions_latex=[latex(condition.relation) for condition in case.conditions],
        facts=[fact.value for fact in case.facts],
        numbers_latex=numbers_latex,
    )


def finding(claim: Claim, form: Form, case: Case | None, verdict: Verdict, **details: object) -> Finding:
    """A finding that names its claim. `details` are further fields of `Finding`."""
    identity: Mapping[str, object] = {
        "claim": claim.id,
        "form": form.name,
        "title": claim.title,
        "source": claim.source,
        "standing": form.standing,
        "erratum": claim.erratum,
        "case": "" if case is None else case.label,
        "statement": statement(case or form.cases[0]),
    }
    return Finding.model_validate({**identity, "verdict": verdict, **details})


def decimal(value: sympy.Expr, *, up: bool = True) -> str:
    with precision():
        return (round_up if up else round_down)(value if value.is_Rational else enclose(value))


def constant_records(setting: Setting, cases: Iterable[Case]) -> list[ConstantRecord]:
    """The problem's constants that these cases use."""
    used = set().union(*(case.names for case in cases))
    return [
        ConstantRecord(
            name=name,
            latex=parameter.latex,
            value=decimal(constant.value, up=name not in ("r", "sigma_R")),
            origin=constant.origin,
            meaning=parameter.meaning,
            how=constant.how,
        )
        for name, parameter in PARAMETERS.items()
        if name in used and parameter.role == "problem" and (constant := setting.constants.get(name))
    ]
