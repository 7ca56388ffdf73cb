"""`check`, with a result that can be written as a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sympy

from sgdbounds.api import arguments
from sgdbounds_verify import inequalities
from sgdbounds_verify.inequalities.budget import Progress
from sgdbounds_verify.inequalities.checker import Where

if TYPE_CHECKING:
    from sgdbounds.api.results import Results


@dataclass(frozen=True)
class CheckResult(inequalities.CheckResult):
    """What `check` returns. `command` repeats it, if it was given as text or as a file."""

    command: str | None = None

    @property
    def results(self) -> "Results":
        from sgdbounds.api.check_results import of_check

        return of_check(self, self.command)

    def write(self, out: str | PathLike[str], *formats: Any, **options: Any) -> list[Path]:
        """Write each step with its reading and its proof or counterexample, as `Results.write` does."""
        return self.results.write(out, *formats, **options)


def check(
    inequality: str | PathLike[str] | sympy.Basic | Sequence[inequalities.Step],
    where: Where = None,
    *,
    seconds: float | None = None,
    work: int | None = None,
    best: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> CheckResult:
    """Prove or refute an inequality, a chain, or the steps in the file at a `Path`, wherever `where` allows.

    `seconds` is the CPU time for each link. `work` is a number of steps in its place, for a verdict that is the
    same on every machine. `best` names a constant whose tightest value is wanted.
    """
    claim = inequalities.read_steps(Path(inequality)) if isinstance(inequality, PathLike) else inequality
    found = inequalities.check(
        claim, where, seconds=seconds, work=work, best=best, seed=seed, progress=progress
    )
    domains = where if isinstance(where, list | tuple) else [where] * (where is not None)
    command = None
    if isinstance(inequality, str | PathLike) and all(isinstance(domain, str) for domain in domains):
        words = (word for domain in domains if domain for word in ("--where", domain))
        command = arguments.command(
            "check", fspath(inequality), *words, seconds=seconds, best=best, seed=seed or None
        )
    return CheckResult(**vars(found), command=command)
