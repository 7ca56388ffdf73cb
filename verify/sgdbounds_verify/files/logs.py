"""Training logs, as TensorBoard, Weights & Biases, Lightning and pandas write them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_verify.files.table import Table, frame_table, key, listed, listed_rows, read_table

_STEPS = ("step", "steps", "globalstep", "trainerglobalstep", "iteration", "iterations", "iter")
_LETTERS = ("k", "t", "n", "i", "it")
_RUNS = ("run", "runid", "runname", "seed", "trial", "replicate")
_TAGS = ("tag", "metric", "key", "split", "phase")
_BOOKKEEPING = (
    "walltime",
    "timestamp",
    "runtime",
    "time",
    "epoch",
    "index",
    "lr",
    "learningrate",
    "stepsize",
)
_BAND = re.compile(r".*__(MIN|MAX)")
_NUMBERED_RUN = re.compile(rf"({'|'.join(_RUNS)})\d+")
_CHOICES = {"iterate": ("average", "last"), "value": ("objective", "gap", "batch-loss")}
_CHANCE_VALUES = 10
"""Runs with fewer distinct values may agree by chance."""


@dataclass(frozen=True)
class LogOptions:
    """A study's [logs]. `iterate` and `value` say what was logged, which no file can tell."""

    step_column: str | None = None
    value_column: str | None = None
    iterate: str | None = None
    value: str | None = None

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> "LogOptions":
        known = [each.name for each in fields(cls)]
        for name, value in options.items():
            if name not in known:
                raise InputError(f"[logs] has no {quote(name)}; {suggest(name, known)}")
            if name in _CHOICES and value not in (None, *_CHOICES[name]):
                raise InputError(f"[logs] {name} is {quote(value)}; {suggest(str(value), _CHOICES[name])}")
        return cls(**{name: str(value) for name, value in options.items() if value is not None})


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """Finite values at rising steps, from 1. `diverged` says that others were not finite."""

    name: str
    steps: np.ndarray
    values: np.ndarray
    diverged: bool


@dataclass(frozen=True, eq=False)
class Logs:
    """`metric` is the logged quantity's name, and `notes` says what was left out."""

    runs: list[LoggedRun]
    metric: str
    notes: list[str]

    @property
    def diverged(self) -> list[str]:
        return [run.name for run in self.runs if run.diverged]

    def describe(self) -> str:
        count, last = len(self.runs), max(run.steps[-1] for run in self.runs)
        return f"{count:,} run{'s' * (count > 1)} of {quote(self.metric)}, up to step {last:,.0f}"


def as_list(sources: Any) -> list[Any]:
    """One log or several."""
    single = (
        isinstance(sources, str | Mapping) or hasattr(sources, "columns") or not isinstance(sources, Iterable)
    )
    return [sources] if single else list(sources)


def read_logs(sources: Sequence[Any], options: LogOptions) -> Logs:
    """Each source is the path of a CSV file, or a data frame."""
    paths = [Path(each).resolve() for each in sources if isinstance(each, str | PathLike)]
    if not sources or len(set(paths)) < len(paths):
        raise InputError("give at least one log, and each only once: runs count as independent")
    runs, notes = [], []
    metrics: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        table = _table(source, "the data frame" if len(sources) == 1 else f"data frame {number}", options)
        for cells in table.columns:
            if cells.dtype.kind != "f" and (missing := cells == "NA").any():  # R writes an empty cell so.
                cells[missing] = ""
        step = _step_column(table, options)
        metric, columns, among = _metric(table, step, options)
        runs += list(_runs(table, step, columns, among))
        metrics.setdefault(key(metric), metric)
        notes += table.notes
    if len(metrics) > 1:
        raise InputError(f"the logs hold different quantities ({listed(metrics.values())}); give logs of one")
    if not runs:
        raise InputError(f"the logs hold no finite {quote(metric)} at any step from 1; check value_column")
    return Logs(_without_copies(runs, notes), metric, notes)


def _without_copies(runs: list[LoggedRun], notes: list[str]) -> list[LoggedRun]:
    """Runs of one seed would confirm a bound as though they were many."""
    originals: dict[bytes, LoggedRun] = {}
    kept = []
    for run in runs:
        first = originals.setdefault(run.values.tobytes(), run)
        if first is run or len(np.unique(run.values)) < _CHANCE_VALUES:
            kept.append(run)
        else:
            notes.append(f"{run.name} is left out, as a copy of {first.name}.")
    return kept


def _table(source: Any, frame_name: str, options: LogOptions) -> Table:
    if isinstance(source, str | PathLike):
        names = (*_STEPS, *_LETTERS) if options.step_column is None else (key(options.step_column),)
        return read_table(source, "log", lambda name: key(name) in names)
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        return frame_table(source, frame_name)
    raise InputError(f"a log is a path or a data frame, not a {type(source).__name__}")


def _named(table: Table, keys: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(table.names) if key(name) in keys]


def _step_column(table: Table, options: LogOptions) -> int:
    if options.step_column is not None:
        return table.find(options.step_column, "step")
    found = _named(table, _STEPS) or _named(table, _LETTERS)
    if found and all(np.array_equal(table.columns[found[0]], table.columns[other]) for other in found[1:]):
        return found[0]
    candidates = listed([table.names[column] for column in found] or table.names)
    raise InputError(
        f"{table.source}: the step's column is not clear; set [logs] step_column to one of {candidates}"
    )


def _metric(table: Table, step: int, options: LogOptions) -> tuple[str, list[int], np.ndarray]:
    """The quantity's name, its columns (one for each run of a wide table), and the rows that hold it."""
    everywhere, tags = np.ones(len(table.rows), dtype=bool), _named(table, _TAGS)
    metrics, wanted = _metrics(table, step), options.value_column
    if tags and len(metrics) == 1 and not table.is_numeric(tags[0]):
        ((name, columns),) = metrics.items()
        names, codes = _labels(table, tags[0])
        tag = _choose(table, names, None if key(wanted or "") == key(name) else wanted, options.value)
        return tag, columns, codes == names.index(tag)
    if wanted is not None and table.matches(wanted):
        column = table.find(wanted, "value")
        return _split(table.names[column])[1], [column], everywhere
    name = _choose(table, list(metrics), wanted, options.value)
    return name, metrics[name], everywhere


def _split(name: str) -> tuple[str, str]:
    """The run and the metric in a heading such as 'sweep-3 - loss' or 'seed 3'."""
    if _NUMBERED_RUN.fullmatch(key(name)):
        return name, "value"
    run, _, metric = name.rpartition(" - ")
    return run, metric


def _metrics(table: Table, step: int) -> dict[str, list[int]]:
    metrics: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        metric = _split(name)[1]
        aside = key(metric) in (*_STEPS, *_RUNS, *_BOOKKEEPING) or _BAND.fullmatch(metric.upper())
        if column != step and not (aside or table.is_unnamed(column)) and table.is_numeric(column):
            metrics.setdefault(metric, []).append(column)
    return metrics


def _choose(table: Table, names: list[str], wanted: str | None, kind: str | None) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    found = (
        [wanted]
        if wanted in names
        else [name for name in names if key(name) == key(wanted or kind or "?") != ""]
    )
    if len(found) == 1:
        return found[0]
    problem = "the value's column is not clear" if wanted is None else f"nothing is logged as {quote(wanted)}"
    raise InputError(
        f"{table.source}: {problem}; set [logs] value_column to one of {listed(names or table.names)}"
    )


def _runs(table: Table, step: int, columns: list[int], among: np.ndarray) -> Iterator[LoggedRun]:
    steps = np.full(len(among), np.nan)
    steps[among] = table.numbers(step, among)
    groups = _groups(table, among)
    for column in columns:
        values = np.full(len(among), np.nan)
        values[among] = table.numbers(column, among)
        filled = ~table.blank(column)
        table.refuse_unlabelled_total([steps, values])
        if (empty := among & ~filled).any():
            rows = listed_rows(table.rows[empty])
            table.notes.append(
                f"{table.source}: {rows} left out of {quote(table.names[column])}, as empty or NaN."
            )
        for label, members in groups:
            rows = members[filled[members]]
            _require_steps(table, step, steps, rows)
            name = " ".join(filter(None, (table.source, label, _split(table.names[column])[0])))
            run = _run(table, name, rows, steps, values)
            if len(run.steps):
                yield run
            elif run.diverged:
                raise table.error(rows[0], column, "this run has no finite value; remove it")


def _groups(table: Table, among: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Each run's name and rows, in a long table."""
    rows = np.flatnonzero(among)
    labelled = [_labels(table, column) for column in _named(table, _RUNS) if not table.blank(column).all()]
    if not labelled:
        return [("", rows)]
    rows = rows[np.lexsort([codes[rows] for _, codes in labelled])]
    changes = np.any([np.diff(codes[rows]) for _, codes in labelled], axis=0)
    return [
        ("run " + quote(" ".join(names[codes[members[0]]] for names, codes in labelled), 40), members)
        for members in np.split(rows, np.flatnonzero(changes) + 1)
    ]


def _labels(table: Table, column: int) -> tuple[list[str], np.ndarray]:
    """A column's distinct names, and which of them each row has."""
    if (blank := table.blank(column)).any():
        raise table.error(int(blank.argmax()), column, "the cell is empty; fill it in, or remove the row")
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(cell, len(seen)) for cell in table.columns[column].tolist()])
    names = [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in seen]
    # An accent may be stored with its letter or after it.
    composed: dict[str, int] = {}
    merged = [composed.setdefault(unicodedata.normalize("NFKC", name), len(composed)) for name in names]
    names, codes = list(composed), np.array(merged)[codes]
    spellings: dict[str, str] = {}
    for code, name in enumerate(names):
        other = spellings.setdefault(name.casefold().rstrip("."), name)
        if other != name:
            problem = (
                f"{quote(name)} differs from {quote(other)} only in spelling; make them alike, or unlike"
            )
            raise table.error(int(np.argmax(codes == code)), column, problem)
    return names, codes


def _require_steps(table: Table, column: int, steps: np.ndarray, rows: np.ndarray) -> None:
    whole = (steps[rows] >= 0) & (steps[rows] <= 2**53) & (steps[rows] == np.floor(steps[rows]))
    if not whole.all():
        row = rows[np.argmin(whole)]
        found = "the step is missing" if np.isnan(steps[row]) else f"{steps[row]:g} is no count of steps"
        raise table.error(row, column, f"{found}; remove the row, or set [logs] step_column")


def _refuse_mixed_runs(table: Table, rows: np.ndarray, steps: np.ndarray) -> None:
    """Steps that start afresh for each value of a column, such as method or epoch, are not a restart."""
    starts = rows[steps == steps.min()]
    if not 1 < len(starts) <= len(rows) / 2:
        return
    for column, cells in enumerate(table.columns):
        labels = set(cells[starts].tolist())
        if len(labels) == len(starts) and labels.issuperset(cells[rows].tolist()):
            problem = (
                "the steps start afresh for each of its values; keep the rows of one, name the column run "
                "if they are runs of this study, or count the steps straight through"
            )
            raise table.error(starts[1], column, problem)


def _run(table: Table, name: str, rows: np.ndarray, steps: np.ndarray, values: np.ndarray) -> LoggedRun:
    def keeping(kept: np.ndarray, why: str) -> np.ndarray:
        if not kept.all():
            table.notes.append(f"{name}: {listed_rows(table.rows[rows[~kept]])} left out, as {why}.")
        return rows[kept]

    if not (np.diff(steps[rows]) > 0).all():
        ordered = rows[np.argsort(steps[rows], kind="stable")]
        if (np.diff(steps[ordered]) > 0).all():
            table.notes.append(f"{name}: the steps are out of order, and were sorted.")
            rows = ordered
        else:
            _refuse_mixed_runs(table, rows, steps[rows])
            later = np.append(np.minimum.accumulate(steps[rows][::-1])[::-1][1:], np.inf)
            why = "repeated after a restart (if these are separate runs, add a column named run)"
            rows = keeping(steps[rows] < later, why)
    count = len(rows)
    rows = keeping(np.isfinite(values[rows]), "not finite (NaN or infinite)")
    diverged = len(rows) < count
    rows = keeping(steps[rows] > 0, "step 0, which comes before the first step")
    return LoggedRun(name, steps[rows], values[rows], diverged)
