"""Plans and results as pandas data frames."""

from typing import TYPE_CHECKING, Any

from sgdbounds_bounds.arithmetic.display import is_decimal
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.plans import Candidate, ObservedCount, Plan
from sgdbounds_verify.results import Results

if TYPE_CHECKING:
    import pandas

_COUNT = "claim label kind status iterations epochs gradient_evaluations step reached risk reason"
_FINDING = "claim label form verdict quantity steps bound observed observed_upper tightness trials reason"
_LINK = "name statement verdict reading method"
_WHOLE = ("iterations", "gradient_evaluations", "steps", "trials")


def of_plan(plan: Plan) -> "pandas.DataFrame":
    if plan.sweep is None:
        return _frame([*map(_count, plan.candidates), *map(_count, plan.observed)], _COUNT.split())
    name, are_numbers = plan.sweep.name, all(is_decimal(row.value) for row in plan.sweep.rows)
    rows = [
        _count(each) | {name: float(row.value) if are_numbers else row.value}
        for row in plan.sweep.rows
        for each in (row.best, *row.observed)
    ]
    return _frame(rows, list(dict.fromkeys([name, *_COUNT.split()])))


def of_results(results: Results) -> "pandas.DataFrame":
    if results.check:
        return _frame([each.model_dump(mode="json") for each in results.check.links], _LINK.split())
    if results.kind == "plan" and results.plan:
        return of_plan(results.plan)
    return _frame([each.model_dump(mode="json") for each in results.findings], _FINDING.split())


def _count(record: Candidate | ObservedCount | None) -> dict[str, Any]:
    from sgdbounds_reports.view.plans import kind

    if record is None:
        return {}
    return vars(record) | {"kind": None if record.iterations is None else kind(record).lower()}


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame() needs pandas; install it with: pip install pandas") from None

    def column(name: str) -> "pandas.Series":
        cells = [row.get(name) for row in rows]
        if name in _WHOLE:
            # A count is proved only at its exact value, which a column of floats would round.
            counts = [None if cell is None else int(cell) for cell in cells]
            return pandas.Series(
                counts, dtype="Int64" if max(filter(None, counts), default=0) < 2**63 else object
            )
        if name in ("bound", "epochs"):
            return pandas.Series(
                [float(cell) if cell and is_decimal(cell) else None for cell in cells], dtype=float
            )
        return pandas.Series(cells)

    return pandas.DataFrame({name: column(name) for name in columns})
