"""Charts as pictures and as the data behind them."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_reports.view.model import Figure


def pictures(figures: Sequence[Figure], extensions: Sequence[str]) -> dict[str, bytes]:
    """Each figure's `svg` or `pdf` files, by their paths in the output folder.

    Typst runs in a process of its own. Its pool of threads would stay behind in ours, and hang any later fork.
    """
    if not figures or not extensions:
        return {}
    from sgdbounds_reports.figures.drawing import layout  # it needs NumPy

    layouts = {f"figures/{each.name}": json.dumps(layout(each), default=vars) for each in figures}
    done = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("typesetting.py")), *extensions],
        input=json.dumps(layouts).encode(),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        capture_output=True,
    )
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise InputError(f"Typst, which sets the figures, stopped with {quote(why, 160)}")
    return dict(pickle.loads(done.stdout))
