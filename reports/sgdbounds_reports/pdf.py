"""PDF through pdflatex."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote

MISSING = (
    "a PDF needs pdflatex, which is not on the PATH: install TeX Live or MiKTeX (on Debian and Ubuntu, "
    "texlive-latex-base and texlive-latex-recommended). report.tex and the other formats were written"
)
_SECONDS = 120
_COMMAND = ("pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex")


def is_available() -> bool:
    return shutil.which(_COMMAND[0]) is not None


def compile_report(files: dict[str, bytes]) -> bytes:
    """report.pdf from report.tex and its figures. TeX's working files never reach the user's folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for relative, content in files.items():
            (folder / relative).parent.mkdir(exist_ok=True)
            (folder / relative).write_bytes(content)
        if "Rerun" in _run(folder):
            _run(folder)
        return (folder / "report.pdf").read_bytes()


def _run(folder: Path) -> str:
    try:
        run = subprocess.run(
            _COMMAND,
            cwd=folder,
            # TeX may then read and write nothing outside this folder and its own installation.
            env=os.environ | {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"pdflatex did not finish in {_SECONDS} s; use --format tex") from None
    log = run.stdout.decode(errors="replace")
    if run.returncode or not (folder / "report.pdf").exists():
        error = re.search("^! ?(.*)", log, re.MULTILINE)
        raise InputError(
            f"pdflatex stopped with {quote(error[1] if error else 'no output', 160)}; "
            "use --format tex and compile report.tex to see why"
        )
    return log
