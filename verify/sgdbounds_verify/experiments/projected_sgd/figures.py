"""The paper's two figures, drawn anew, and a chart of Example 1's point."""

from dataclasses import replace
from functools import partial

import numpy as np

from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_bounds.schedules.windows import break_points
from sgdbounds_verify.experiments.framework import AuditContext, Illustration
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.limits import EXAMPLE_STEPS, example_runs
from sgdbounds_verify.experiments.projected_sgd.processes import RunWindow, windows
from sgdbounds_verify.judging.charts import line_of
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.results import Chart, Series

_HILL = s.WindowedScenario(s.on_interval(-1, 1, 0, 0, -1), "0.02", 250, 32, Gaussian(1), substeps=4)
_SETTLING = s.WindowedScenario(s.on_interval(-1, 1, 0.98, -1), "0.0001", 500, 2, s.EXAMPLE_NOISE)
_over_time = partial(Chart, x_label="time (the sum of the steps)", x_scale="linear", y_scale="linear")


def _times(run: list[RunWindow]) -> list[np.ndarray]:
    """The times of each window's iterates, with both ends."""
    starts = np.cumsum([0, *(window.steps.sum() for window in run[:-1])])
    return [start + np.append(0, window.steps.cumsum()) for start, window in zip(starts, run, strict=True)]


def _paths(run: list[RunWindow], trials: list[int]) -> list[Series]:
    """Two trials, their restarted flows with a gap at each restart, and the break points."""
    times = _times(run)
    paths = np.concatenate([window.algorithm.x[:, 0] for window in run])
    drawn = [
        line_of(f"run {i}", "curve", np.hstack(times), paths[:, trial]) for i, trial in enumerate(trials, 1)
    ]
    pieces = [(time, window, trial) for trial in trials for time, window in zip(times, run, strict=True)]
    flow_times = np.hstack([np.append(time, time[-1]) for time, _, _ in pieces])
    flows = np.hstack([np.append(window.flow.x[:, 0, trial], np.nan) for _, window, trial in pieces])
    starts = [(time[0], window.start[0, trial]) for time, window, trial in pieces]
    return [
        *drawn,
        line_of("restarted flow", "mean", flow_times, flows),
        line_of("break points", "points", *zip(*starts, strict=True)),
    ]


def _parting(context: AuditContext) -> Chart:
    run = list(windows(_HILL, _HILL.trials_in(replace(context, effort=1))))
    middle = run[len(run) // 2].start[0]
    caption = (
        f"After the paper's Figure 1, left: {_HILL.description}. These are the two of {_HILL.trials} runs that "
        "part fastest. No one flow follows both, so the flow restarts at each break point."
    )
    drawn = _paths(run, [int(middle.argmax()), int(middle.argmin())])
    title = "Runs from one start drift apart"
    return _over_time(name="psgd-figure-1-left", title=title, caption=caption, y_label="x", series=drawn)


def _settling(context: AuditContext) -> Chart:
    run = list(windows(_SETTLING, _SETTLING.trials_in(replace(context, effort=1))))
    caption = (
        f"After the paper's Figure 1, right: {_SETTLING.description}. The runs settle within a few steps' "
        "length of the minimiser, and keep leaving it."
    )
    title, drawn = "Short steps follow the flow", _paths(run, [0, 1])
    return _over_time(name="psgd-figure-1-right", title=title, caption=caption, y_label="x", series=drawn)


def _partition(name: str, step: str, count: int, context: AuditContext) -> Chart:
    schedule = Schedule(parse_step(step))
    times = np.append(0, schedule.floats(1, count, count)[0].cumsum())
    breaks = break_points(schedule, count)
    drawn = [
        line_of("iterates", "curve", times, range(count + 1)),
        line_of("break points", "points", times[breaks], breaks),
    ]
    caption = (
        f"After the paper's Figure 2. Its {len(breaks) - 1} windows, each of time at most 1, break after "
        f"{', '.join(map(str, breaks))} steps."
    )
    name, title = f"psgd-figure-2-{name}", f"The windows of {count} steps of {step}"
    return _over_time(name=name, title=title, caption=caption, y_label="steps taken", series=drawn)


def _example(context: AuditContext) -> Chart:
    runs = context.shared(example_runs)
    labels = {
        "normal-cone": "normal cone, which equals tangent cone",
        "gradient-mapping": "gradient mapping",
        "moreau": "Moreau envelope",
        "goldstein": "Goldstein",
    }
    drawn = [
        line_of(label, "curve", EXAMPLE_STEPS, runs[name].mean(axis=1)) for name, label in labels.items()
    ]
    return Chart(
        name="psgd-example-1",
        title="Example 1: the classical measures stay above 1/2",
        caption="Means of the squared measures over runs of N steps of N^(-2/3) from 0. The "
        "Goldstein radius is the root of the step, and the Moreau envelope has lambda = 1/2. The paper does not "
        "claim that the Moreau measure stays large, and it does not.",
        x_label="steps N",
        y_label="mean squared measure",
        series=[*drawn, line_of("1/2", "mean", EXAMPLE_STEPS, np.full(len(EXAMPLE_STEPS), 0.5))],
    )


ILLUSTRATIONS = (
    Illustration("psgd.lemma2.mean", _parting),
    Illustration("psgd.example1", _settling),
    Illustration("psgd.example1", _example),
    Illustration("psgd.section3", partial(_partition, "constant", *s.FIGURE_2[0])),
    Illustration("psgd.section3", partial(_partition, "diminishing", *s.FIGURE_2[1])),
)
