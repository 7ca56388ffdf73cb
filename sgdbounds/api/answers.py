"""The calculator's records as users get them: with notebook display, and with `.write` for a plan."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api.question import Question, versions
from sgdbounds_bounds import planning, plans
from sgdbounds_bounds.claims import claim
from sgdbounds_bounds.formulas.expressions import abbreviations
from sgdbounds_bounds.formulas.printing import latex
from sgdbounds_reports import DEFAULT_FORMATS

if TYPE_CHECKING:
    import pandas

    from sgdbounds.api.results import Results


def members(record: Any) -> dict[str, Any]:
    """A dataclass's fields, one level deep."""
    return {each.name: getattr(record, each.name) for each in fields(record)}


def case_latex(case: claim.Case) -> str:
    """A statement with its conditions and abbreviations, as one display."""
    lines = [latex(case.statement)]
    for lead, formulas in (
        ("if", [latex(condition.relation) for condition in case.conditions]),
        ("where", [f"{node.latex} = {latex(node.definition)}" for node in abbreviations(*case.expressions)]),
    ):
        lines += [rf"\text{{{'and' if index else lead} }} {each}" for index, each in enumerate(formulas)]
    return "\\begin{align*}\n& " + " \\\\\n& ".join(lines) + "\n\\end{align*}"


class Claim(claim.Claim):
    """A claim of the catalogue. `bound` is a SymPy expression."""

    def _repr_latex_(self) -> str:
        return case_latex(self.form().cases[0])

    def __repr__(self) -> str:
        return f"<Claim {self.id}: {self.title}>"


class Evaluation(planning.Evaluation):
    """A constant or a bound. `value` is a decimal string, rounded up; `float()` converts it."""

    def __float__(self) -> float:
        return float(self.value or "nan")


@dataclass(frozen=True, repr=False)
class Plan(plans.Plan):
    """The iterations that each claim needs, best first. `best` is None if no claim reaches the target."""

    asked: Question | None = None
    command: str | None = None

    @property
    def record(self) -> plans.Plan:
        """The plan alone, as a result stores it."""
        return plans.Plan(**{each.name: getattr(self, each.name) for each in fields(plans.Plan)})

    @property
    def results(self) -> "Results":
        from sgdbounds.api.results import Results
        from sgdbounds_verify.judging.statements import constant_records

        if self.asked is None:
            return Results(
                kind="plan", title=self.question, plan=self.record, versions=versions(), command=self.command
            )
        answered = {candidate.claim for candidate in self.candidates if candidate.status == "ok"}
        setting, claims = self.asked.setting, [each for each in self.asked.claims if each.id in answered]
        cases = [case for each in claims for case in each.form().cases if not setting.failed_facts(case)]
        provenance = self.asked.provenance("plan")
        provenance["command"] = self.command
        return Results(
            kind="plan",
            title=self.asked.study.title or self.question,
            constants=constant_records(setting, cases),
            plan=self.record,
            notes=self.asked.notes,
            **provenance,
        )

    def write(
        self,
        out: str | PathLike[str],
        formats: Sequence[str] = DEFAULT_FORMATS,
        templates: str | PathLike[str] | None = None,
    ) -> list[Path]:
        """Write the plan as a report."""
        return self.results.write(out, formats, templates)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each claim and each simulated count. A sweep gives those of each of its values instead."""
        from sgdbounds.api import frames

        return frames.of_plan(self)

    def _repr_html_(self) -> str:
        from sgdbounds_reports import notebook

        return notebook.plan_html(self.record)

    def __repr__(self) -> str:
        best = self.best
        if best is None:
            return f"<Plan for {self.question!r}: no count>"
        step, doubt = f" at step {best.step}" if best.step else "", "" if best.guarantee else ", no guarantee"
        return f"<Plan for {self.question!r}: {best.iterations} iterations{step} by {best.claim}{doubt}>"
