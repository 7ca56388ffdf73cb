"""Files of named steps: `name: inequality` on each line, and `where ...` for their domain."""

import re
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files.text import read_text
from sgdbounds_verify.inequalities.language.clauses import blamed
from sgdbounds_verify.inequalities.language.reader import sides
from sgdbounds_verify.inequalities.records import Step


def parse_steps(text: str, source: str = "steps") -> list[Step]:
    """A `where` line holds for every step. A step that starts with a comparison continues the one before."""
    shared, steps, last_side = [], [], ""
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.partition("#")[0].strip()
        if match := re.match(r"[Ww]here\b:?", line):
            shared.append(line[match.end() :].strip())
        elif line:
            body, _, own = line.partition(" where ")
            name, _, inequality = body.rpartition(":")
            with blamed(f"{source}, line {number}:", line):
                chain = _continued(inequality, last_side)
            inequality = " ".join([chain[0][0], *(f"{sign} {right}" for _, sign, right in chain)])
            steps.append((name.strip() or f"line {number}", inequality, own.strip()))
            last_side = chain[-1][2]
    if not steps:
        raise InputError(f"{source} holds no steps; write one on each line, as NAME: LEFT <= RIGHT")
    return [
        Step(name, inequality, "; ".join(filter(None, [*shared, own]))) for name, inequality, own in steps
    ]


def _continued(inequality: str, last_side: str) -> list[tuple[str, str, str]]:
    """The links of a step. One that starts with `<x, y>` stands alone; one that starts with `< x` does not."""
    try:
        return sides(inequality)
    except InputError:
        if not (last_side and inequality.lstrip().startswith(tuple("<>=≤≥"))):
            raise
    return sides(f"{last_side} {inequality}")


def read_steps(path: str | Path) -> list[Step]:
    return parse_steps(read_text(path, "steps file", 1), quote(path))
