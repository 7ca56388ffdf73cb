"""What a log's columns mean: which hold the metric, and which of the optimiser's steps each row follows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files.log_options import LogOptions
from sgdbounds_verify.files.table import DataTable, key, listed

RUNS = ("run", "runid", "runname", "seed", "trial", "replicate")
COUNTERS = (r".*global(step|iter)s?", r"steps?|iter(ations?)?", r"[ktni]|it", r"(train|trainer)?epochs?")
"""Patterns for the `key` of a column that counts steps, the most trusted first."""

_EPOCH = COUNTERS[-1]
_TAGS = "tag|metric|key|split|phase"
_NO_METRIC = "|".join(
    (*COUNTERS[:2], _EPOCH, *RUNS, "(wall|run)?time|timestamp|index|lr|learningrate|stepsize")
)


def heading(name: str) -> tuple[str, str]:
    """The run and the metric in a heading such as 'sweep-3 - loss' or 'seed 3'."""
    if re.fullmatch(rf"({'|'.join(RUNS)})\d+", key(name)):
        return name, "value"
    run, _, metric = name.rpartition(" - ")
    return run, metric


def columns_of(table: DataTable, pattern: str) -> list[int]:
    """The columns whose metric's `key` fits the pattern."""
    return [at for at, name in enumerate(table.names) if re.fullmatch(pattern, key(heading(name)[1]))]


def run_tables(table: DataTable, columns: list[int]) -> Iterator[DataTable]:
    """For each of a metric's columns, a table of it (first), the rest of its run, and what all runs share."""
    owned = defaultdict(list)
    for column, name in enumerate(table.names):
        owned[heading(name)[0]].append(column)
    for column in columns:
        others = {*owned[""], *owned[heading(table.names[column])[0]]} - {column}
        yield table.select([column, *sorted(others)])


def metric_columns(table: DataTable, options: LogOptions) -> tuple[str, list[int], np.ndarray | None]:
    """The metric's name, its columns (one for each run of a wide table), and its rows if tags mark them."""
    letters = [] if columns_of(table, "|".join(COUNTERS[:2])) else columns_of(table, COUNTERS[2])
    metrics: dict[str, list[int]] = {}
    for column, (_, name) in enumerate(map(heading, table.names)):
        counts = column in letters or key(name) == key(options.step_column or "")
        aside = re.fullmatch(_NO_METRIC, key(name)) or name.upper().endswith(("__MIN", "__MAX"))
        if not (counts or aside or table.is_unnamed(column)) and table.is_numeric(column):
            metrics.setdefault(name, []).append(column)
    tags, wanted = columns_of(table, _TAGS), options.value_column
    if tags and len(metrics) == 1 and not table.is_numeric(tags[0]):
        ((name, columns),) = metrics.items()
        names, codes = table.labels(tags[0])
        tag = _choose(table, names, None if key(wanted or "") == key(name) else wanted, options.value)
        return tag, columns, codes == names.index(tag)
    if wanted is not None and table.matches(wanted):
        column = table.find(wanted, "value")
        return heading(table.names[column])[1], [column], None
    name = _choose(table, list(metrics), wanted, options.value)
    return name, metrics[name], None


def _choose(table: DataTable, names: Sequence[str], wanted: str | None, kind: str | None) -> str:
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    if len(found := [name for name in names if key(name) == key(wanted or kind or "") != ""]) == 1:
        return found[0]
    problem = "the value's column is not clear" if wanted is None else f"nothing is logged as {quote(wanted)}"
    raise InputError(
        f"{table.source}: {problem}; set [logs] value_column to one of {listed(names or table.names)}"
    )


def refuse_group(table: DataTable) -> None:
    """Stop if a run's table holds the mean of several runs, which a band or a deviation gives away."""
    name = table.names[0]
    band = [
        table.numbers(at) for at, each in enumerate(table.names) if each in (f"{name}__MIN", f"{name}__MAX")
    ]
    pattern, is_mean = re.subn("mean|avg", "(std|sd|sem)", key(name))
    spread = is_mean and columns_of(table, pattern)
    if spread or name.startswith("Group: ") or (len(band) == 2 and (band[0] < band[1]).any()):
        raise InputError(f"{table.source}: {quote(name)} is the mean of a group, not a run; export each run")


def refuse_mixture(table: DataTable, logged: np.ndarray) -> None:
    """Stop if the `logged` rows bear different tags, as those of training and of validation do."""
    for column in columns_of(table, _TAGS):
        if not table.is_numeric(column) and len(tags := dict.fromkeys(table.columns[column][logged])) > 1:
            raise InputError(
                f"{table.source}: {quote(table.names[0])} is logged for each {quote(table.names[column])} of "
                f"{listed(tags)}; keep the rows of one"
            )


def optimiser_steps(
    table: DataTable, logged: np.ndarray, options: LogOptions, epoch_length: int | None
) -> np.ndarray:
    """How many updates came before each `logged` row of a run's table. `epoch_length` is the study's."""
    counter = _counter(table, options)
    name, counts = heading(table.names[counter])[1], table.numbers(counter, logged)
    epochs = columns_of(table, _EPOCH)
    # Keras writes its epochs to TensorBoard as steps.
    in_epochs = "epoch" in key(name) or bool(options.steps_per_epoch and options.step_column and not epochs)
    if not (length := (options.steps_per_epoch or epoch_length) if in_epochs else 1):
        raise InputError(
            f"{table.source}: {quote(name)} counts epochs, not steps; set [logs] steps_per_epoch"
        )
    valid = (counts >= 0) & (counts <= 2**53 / length) & (in_epochs | (counts == np.floor(counts)))
    if (bad := np.flatnonzero(logged & ~valid)).size:
        found = (
            "the step is missing" if np.isnan(counts[bad[0]]) else f"{counts[bad[0]]:g} is no count of steps"
        )
        raise table.error(bad[0], counter, f"{found}; remove the row, or set [logs] step_column")
    if options.count_from is not None:
        from_zero = options.count_from == 0
    elif in_epochs or _counts_calls(table, counter):
        from_zero = _is_index(table, counter)
    elif key(name) == "step" and any(_is_index(table, each) for each in epochs):
        # Lightning logs steps 0, 1, 2 or 49, 99, 149 beside its epochs; other loops log 50, 100, 150.
        whole = counts[logged].astype(np.int64)
        from_zero = whole.min() == 0 or np.gcd.reduce(whole) == 1 < np.gcd.reduce(whole + 1)
    else:
        from_zero = key(name) == "trainerglobalstep"
    if from_zero and options.count_from is None:
        table.notes.append(
            f"{table.source}: {quote(name)} counts from 0, so 1 is added; count_from = 1 adds none."
        )
    if in_epochs:
        table.notes.append(f"{table.source}: {quote(name)} counts epochs of {length:,} steps.")
    return np.rint((counts + from_zero) * length)


def _counter(table: DataTable, options: LogOptions) -> int:
    """The column that counts a run's steps or epochs."""
    if (wanted := options.step_column) is not None:
        own = f"{heading(table.names[0])[0]} - {wanted}"
        return table.find(own if own in table.names else wanted, "step")
    calls = [column for column in columns_of(table, "step") if _counts_calls(table, column)]
    for pattern in COUNTERS:
        if found := [column for column in columns_of(table, pattern) if column not in calls]:
            break
    if calls and not found:
        name = quote(table.names[calls[0]])
        raise InputError(
            f"{table.source}: {name} counts calls to wandb.log; log a global_step, or set [logs] step_column "
            f"to {name} if it is the optimiser's step"
        )
    if found and all(np.array_equal(table.columns[found[0]], table.columns[other]) for other in found[1:]):
        return found[0]
    names = listed([table.names[column] for column in found] or table.names)
    raise InputError(
        f"{table.source}: the step's column is not clear; set [logs] step_column to one of {names}"
    )


def _counts_calls(table: DataTable, column: int) -> bool:
    """Whether this is the counter that Weights & Biases adds: `_step`, or `Step` in a chart's download."""
    name = table.names[column]
    return heading(name)[1] == "_step" or (name == "Step" and " - " in table.names[0])


def _is_index(table: DataTable, column: int) -> bool:
    """Whether a column holds whole numbers, from 0."""
    values = table.numbers(column)[~table.blank(column)]
    return bool((values == 0).any() and (values == np.floor(values)).all())
