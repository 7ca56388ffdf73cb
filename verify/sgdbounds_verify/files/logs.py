"""Runs from training logs, as TensorBoard, Weights & Biases, Lightning, Keras and Hugging Face write them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files import log_columns
from sgdbounds_verify.files.delimited import read_table
from sgdbounds_verify.files.log_options import LogOptions
from sgdbounds_verify.files.table import DataTable, frame_table, key, listed, listed_rows, text_column
from sgdbounds_verify.files.text import read_text

_BLANKS = ("na", "n/a", "none", "null")
_CHANCE_VALUES = 10
"""Runs with fewer distinct values may agree by chance."""


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """One run's finite values, at rising steps from 1. `diverged` says that others were not finite."""

    name: str
    steps: np.ndarray
    values: np.ndarray
    diverged: bool


@dataclass(frozen=True, eq=False)
class Logs:
    """The runs of one `metric`. `diverged` names those that failed, even before their first finite value."""

    runs: list[LoggedRun]
    metric: str
    diverged: list[str]
    notes: list[str]

    def describe(self) -> str:
        count, last = len(self.runs), max(run.steps[-1] for run in self.runs)
        return f"{count:,} run{'s' * (count > 1)} of {quote(self.metric)}, up to step {last:,.0f}"


def as_list(sources: Any) -> list[Any]:
    """One log or several, as a list."""
    single = isinstance(sources, str | Mapping) or hasattr(sources, "columns")
    return list(sources) if isinstance(sources, Iterable) and not single else [sources]


def read_logs(sources: Sequence[Any], options: LogOptions, epoch_length: int | None = None) -> Logs:
    """The runs in files or data frames. `epoch_length` is the steps in an epoch, if the study has data."""
    paths = [Path(each).resolve() for each in sources if isinstance(each, str | PathLike)]
    if not sources or len(set(paths)) < len(paths):
        raise InputError("give at least one log, and each only once: runs count as independent")
    runs, notes = list[LoggedRun](), list[str]()
    metrics: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        table = _table(source, "the data frame" if len(sources) == 1 else f"data frame {number}", options)
        metric, columns, tagged = log_columns.metric_columns(table, options)
        for part in log_columns.run_tables(table, columns):
            # Weights & Biases writes NaN in its files, but frames and their files show NaN as a blank.
            exact = isinstance(source, str | PathLike) and " - " in part.names[0]
            runs += _runs(part, tagged, exact, options, epoch_length)
        metrics.setdefault(key(metric), metric)
        notes += dict.fromkeys(table.notes)
    if len(metrics) > 1:
        raise InputError(f"the logs hold different quantities ({listed(metrics.values())}); give logs of one")
    if not (finite := [run for run in runs if len(run.steps)]):
        raise InputError(f"the logs hold no finite value of {quote(metric)} after the first update")
    return Logs(_without_copies(finite, notes), metric, [run.name for run in runs if run.diverged], notes)


def _without_copies(runs: list[LoggedRun], notes: list[str]) -> list[LoggedRun]:
    """The distinct runs: copies of one would confirm a bound as though they were many."""
    originals: dict[bytes, LoggedRun] = {}
    kept = []
    for run in runs:
        first = originals.setdefault(run.values.tobytes(), run)
        if first is run or len(np.unique(run.values)) < _CHANCE_VALUES:
            kept.append(run)
        else:
            notes.append(f"{run.name} is left out, as a copy of {first.name}.")
    return kept


def _table(source: Any, frame_name: str, options: LogOptions) -> DataTable:
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        return frame_table(source, frame_name)
    if not isinstance(source, str | PathLike):
        raise InputError(f"a log is a path or a data frame, not a {type(source).__name__}")
    if Path(source).suffix.lower() in (".json", ".jsonl"):
        return _json_table(Path(source))
    pattern = "|".join(log_columns.COUNTERS) if options.step_column is None else key(options.step_column)
    return read_table(source, "log", lambda name: bool(re.fullmatch(pattern, key(name))), _BLANKS)


def _json_table(path: Path) -> DataTable:
    """A list of records, one record to a line, or the log_history of Hugging Face's trainer_state.json."""
    text = read_text(path, "log", 200)
    try:
        by_line = path.suffix.lower() == ".jsonl"
        records = json.loads(f"[{','.join(filter(str.strip, text.splitlines()))}]" if by_line else text)
        records = records["log_history"] if isinstance(records, dict) else records
        names = list(dict.fromkeys(name for record in records for name in record.keys()))  # noqa: SIM118
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} holds no list of JSON records, and is no trainer_state.json") from None
    columns = [text_column((record.get(name) for record in records), _BLANKS) for name in names]
    return DataTable(str(path), names, columns, np.arange(1, len(records) + 1))


def _runs(
    table: DataTable, tagged: np.ndarray | None, exact: bool, options: LogOptions, epoch_length: int | None
) -> Iterator[LoggedRun]:
    """The runs in the first column. `tagged` marks the metric's rows; `exact` says that no blank is a NaN."""
    log_columns.refuse_group(table)
    values, blanks = table.numbers(0, tagged), np.array([table.blank(at) for at in range(len(table.names))])
    if tagged is not None or key(table.names[0]) == "value":
        # A row of a long table is written for its value alone, so a blank there is a NaN.
        logged = due = np.ones(len(values), dtype=bool) if tagged is None else tagged
    else:
        logged = ~blanks[0]
        # A row that fills a column which the metric's rows never do is another kind of record.
        due = blanks[blanks[:, logged].all(axis=1) & logged.any()].all(axis=0)
        if not logged.all():
            rows = listed_rows(table.rows[~logged])
            table.notes.append(
                f"{table.source}: {rows} left out of {quote(table.names[0])}, as empty or NaN."
            )
    log_columns.refuse_mixture(table, logged)
    steps = log_columns.optimiser_steps(table, logged, options, epoch_length) if logged.any() else values
    table.refuse_summaries([steps, values])
    for label, members in _groups(table, due):
        name = " ".join(filter(None, (table.source, label, log_columns.heading(table.names[0])[0])))
        run = _run(table, name, members[logged[members]], steps, values)
        # A run has also failed if it ends in more blanks than ever lay between its values.
        spacing = np.diff(np.flatnonzero(np.r_[True, logged[members], True]))
        yield replace(run, diverged=True) if spacing[-1] > spacing[:-1].max(initial=0) and not exact else run


def _groups(table: DataTable, among: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Each run's name and rows, in a long table."""
    rows = np.flatnonzero(among)
    columns = log_columns.columns_of(table, "|".join(log_columns.RUNS))
    labelled = [table.labels(column) for column in columns if not table.blank(column).all()]
    if not labelled:
        return [("", rows)]
    rows = rows[np.lexsort([codes[rows] for _, codes in labelled])]
    changes = np.any([np.diff(codes[rows]) for _, codes in labelled], axis=0)
    return [
        ("run " + quote(" ".join(names[codes[members[0]]] for names, codes in labelled), 40), members)
        for members in np.split(rows, np.flatnonzero(changes) + 1)
    ]


def _run(table: DataTable, name: str, rows: np.ndarray, steps: np.ndarray, values: np.ndarray) -> LoggedRun:
    def keeping(kept: np.ndarray, why: str) -> np.ndarray:
        if not kept.all():
            table.notes.append(f"{name}: {listed_rows(table.rows[rows[~kept]])} left out, as {why}.")
        return rows[kept]

    diverged = not np.isfinite(values[rows]).all()
    if not (np.diff(steps[rows]) > 0).all():
        ordered = rows[np.argsort(steps[rows], kind="stable")]
        starts = ordered[steps[ordered] == steps[ordered[0]]]
        if (np.diff(steps[ordered]) > 0).all():
            table.notes.append(f"{name}: the steps are out of order, and were sorted.")
            rows = ordered
        elif len(starts) == len(rows):
            raise InputError(f"{name}: every row has the same step; log the step with each value")
        elif len(starts) > 1:
            raise InputError(
                f"{name}, row {table.rows[starts[1]]}: the steps start afresh; tell the runs apart in a column "
                "named run, or count the steps straight through the epochs"
            )
        else:
            later = np.append(np.minimum.accumulate(steps[rows][::-1])[::-1][1:], np.inf)
            rows = keeping(
                steps[rows] < later,
                "repeated after a restart (if these are separate runs, add a column named run)",
            )
    rows = keeping(np.isfinite(values[rows]), "not finite (NaN or infinite)")
    rows = keeping(steps[rows] > 0, "step 0 (if it follows the first update, set count_from = 0)")
    return LoggedRun(name, steps[rows], values[rows], diverged)
