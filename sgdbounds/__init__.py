"""Convergence guarantees for stochastic optimisation: certified counts, Monte Carlo checks and reports.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that start-up stays short.
"""

import re
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

_IMPORTS = re.findall(
    r"^from (\S+) import (\w+) as", Path(__file__).with_suffix(".pyi").read_text("utf-8"), re.M
)
_HOMES = {name: module for module, name in _IMPORTS}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sgdbounds' has no attribute {name!r}")
    return getattr(__import__(_HOMES[name], fromlist=[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
