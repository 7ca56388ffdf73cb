"""Files of named steps: `name: inequality` on each line, and `where ...` for their domain."""

import re
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files.text import read_text
from sgdbounds_verify.inequalities.language.sides import sides_and_signs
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
            sides = sides_and_signs(inequality)
            if len(sides) < 3 or not (sides[0] or last_side):
                raise InputError(
                    f"{source}, line {number}: {quote(line)} is no step; write NAME: LEFT <= RIGHT"
                )
            inequality = " ".join([sides[0] or last_side, *sides[1:]])
            steps.append((name.strip() or f"line {number}", inequality, own.strip()))
            last_side = sides[-1]
    if not steps:
        raise InputError(f"{source} holds no steps; write one on each line, as NAME: LEFT <= RIGHT")
    return [
        Step(name, inequality, "; ".join(filter(None, [*shared, own]))) for name, inequality, own in steps
    ]


def read_steps(path: str | Path) -> list[Step]:
    return parse_steps(read_text(path, "steps file", 1), quote(path))
