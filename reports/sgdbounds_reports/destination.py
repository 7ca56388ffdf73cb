"""The output folder, with a list of file hashes that tells the files we wrote from the user's."""

import hashlib
import json
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote

MANIFEST = ".sgdbounds-files.json"
RESULTS = "results.json"

# Anyone may edit the list, so it is believed only about names that we could have written.
_OUR_NAMES = re.compile(r"results\.json|report\.[a-z]+|(figures|fragments)/[a-z0-9-]+\.[a-z]+")


def check(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder that cannot be written, or in which one of these names is not ours to replace."""
    try:
        _check(out, names, _ours(out))
    except OSError as error:
        raise _unwritable(out, error) from None


def replace(out: Path, files: dict[str, bytes]) -> None:
    """Put the files in the folder and remove our stale ones: all of it or, on any failure, none of it."""
    try:
        ours = _ours(out)
        changed = {name: content for name, content in files.items() if not _holds(out / name, content)}
        _check(out, changed, ours)
        # While the result is the same, its other formats are not stale, unless a rewrite was left unfinished.
        kept = {} if RESULTS in changed or not ours.items() <= _listed(out).items() else ours
        listed = kept | {name: _fingerprint(content) for name, content in files.items()}
        # Meanwhile the list owns to both versions of each file, so that even a killed process leaves a folder
        # that the next run accepts.
        both = {name: f"{ours.get(name, '-')} {listed.get(name, '-')}" for name in ours | listed}
        stale = [(name, None) for name in ours.keys() - listed.keys()]
        with _signals_deferred():
            _apply(
                out, [(MANIFEST, _manifest(both)), *changed.items(), *stale, (MANIFEST, _manifest(listed))]
            )
    except OSError as error:
        raise _unwritable(out, error) from None


def _unwritable(out: Path, error: OSError) -> InputError:
    return InputError(f"cannot write to {quote(out)}: {error.strerror}; choose another folder with --out")


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _manifest(fingerprints: dict[str, str]) -> bytes:
    return json.dumps(fingerprints, indent=1, sort_keys=True).encode()


def _listed(out: Path) -> dict[str, object]:
    try:
        return dict(json.loads((out / MANIFEST).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


def _ours(out: Path) -> dict[str, str]:
    """The files that we wrote and that nobody has changed since, with their fingerprints."""
    return {
        name: found
        for name, fingerprints in _listed(out).items()
        if _OUR_NAMES.fullmatch(str(name))
        and (out / name).is_file()
        and (found := _fingerprint((out / name).read_bytes())) in str(fingerprints).split()
    }


def _check(out: Path, names: Iterable[str], ours: dict[str, str]) -> None:
    paths = {name: out / name for name in names}
    for folder in sorted({out, *(path.parent for path in paths.values())}):
        nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
        if not nearest.is_dir():
            raise InputError(
                f"{quote(nearest)} is not a folder; move it, or choose another folder with --out"
            )
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{quote(nearest)} cannot be written to; choose another folder with --out")
    for name, path in paths.items():
        if os.path.lexists(path) and name not in ours:
            raise InputError(
                f"{name} in {quote(out)} was not written by sgdbounds, or has been edited since; "
                "move it, or choose another folder with --out"
            )


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C, SIGTERM and SIGHUP take effect after the block. Only the main thread may arrange that."""
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                if (
                    number
                    and signal.getsignal(number) is not None
                    and threading.current_thread() is threading.main_thread()
                ):
                    previous = signal.signal(number, lambda caught, _: received.append(caught))
                    handlers.callback(signal.signal, number, previous)
            yield
    finally:
        for caught in received:
            signal.raise_signal(caught)


def _apply(out: Path, changes: list[tuple[str, bytes | None]]) -> None:
    """Write each file in turn, or remove it if its content is None. No file is ever missing or half written."""
    out.mkdir(parents=True, exist_ok=True)
    # Staged inside the folder, since a rename is atomic only within one file system.
    with tempfile.TemporaryDirectory(dir=out, prefix=".sgdbounds-") as staging:
        steps = []
        for index, (name, content) in enumerate(changes):
            old, new = Path(staging, f"old-{index}"), Path(staging, f"new-{index}")
            if (out / name).exists():
                shutil.copy2(out / name, old)
            if content is not None:
                new.write_bytes(content)
            steps.append((out / name, old, new))
        with ExitStack() as undo:
            for path, old, new in steps:
                undo.callback(_put, old, path)
                _put(new, path)
            undo.pop_all()


def _put(staged: Path, path: Path) -> None:
    """Move a staged file into place. Where none was staged, the place is left empty."""
    if staged.exists():
        path.parent.mkdir(exist_ok=True)
        staged.replace(path)
    else:
        path.unlink(missing_ok=True)
