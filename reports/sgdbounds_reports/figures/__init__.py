"""Charts as pictures and as the data behind them."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence

from sgdbounds_reports.view.model import Figure


def pictures(figures: Sequence[Figure], extensions: Sequence[str]) -> dict[str, bytes]:
    """Each figure's files, by their paths in the output folder.

    matplotlib keeps one table of settings for the whole process. Where another thread could see ours or change
    them, the figures are drawn in a process of their own.
    """
    if not figures or not extensions:
        return {}
    if threading.active_count() == 1:
        from sgdbounds_reports.figures.drawing import draw_all  # matplotlib takes half a second to import

        return draw_all(figures, extensions)
    drawn = subprocess.run(
        [sys.executable, "-P", "-m", "sgdbounds_reports.figures.drawing"],
        input=pickle.dumps((figures, extensions)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdout=subprocess.PIPE,
        check=True,
    )
    return dict(pickle.loads(drawn.stdout))
