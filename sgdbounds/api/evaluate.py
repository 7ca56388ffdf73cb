"""`eval`: a constant, a bound after N steps, or whether an assumption holds."""

from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments
from sgdbounds.api.question import ask
from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.claim import Kind
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import canonical

if TYPE_CHECKING:
    from sgdbounds.api.study import Source


class Evaluation(planning.Evaluation):
    """A constant or a bound. `value` is a decimal string, rounded up; `float()` converts it."""

    def __float__(self) -> float:
        return float(self.value or "nan")


def evaluate(
    id: str, study: "Source | None" = None, *, as_printed: bool = False, **values: Any
) -> Evaluation:
    """A constant, a bound at N, or whether an assumption holds."""
    id = arguments.claim_id(id)
    # A typed accuracy asks for the confidence, and the other way round, whatever the study's target is.
    typed = {canonical(name) for name in values}
    if ("epsilon" in typed) != bool(typed & {"confidence", "delta"}):
        values = {"confidence" if "epsilon" in typed else "epsilon": None, **values}
    question = ask(study, values, id, as_printed)
    chosen = question.claim(id)
    if chosen.kind is Kind.ASSUMPTION:
        from sgdbounds_bounds.papers.assumptions import DECIDERS, decide

        if id in DECIDERS:
            return Evaluation(**vars(decide(id, question.setting)))
    if chosen.kind not in (Kind.CONSTANT, Kind.GUARANTEE):
        raise InputError(f"{id} is neither a constant nor a bound at N; test it with: sgdbounds audit {id}")
    return Evaluation(**vars(planning.evaluate(chosen, question.setting, as_printed)))
