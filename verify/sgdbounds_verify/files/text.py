"""A user's file as text, in whichever of the usual encodings it was saved."""

import io
from os import PathLike
from pathlib import Path
from typing import TextIO

import chardet

from sgdbounds_bounds.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def open_text(path: str | PathLike[str], what: str, megabytes: int) -> TextIO:
    """The file's text, with its line ends as they are. `what` names the file in errors."""
    limit, data = megabytes * 10**6, b""
    try:
        if (size := Path(path).stat().st_size) <= limit:
            with Path(path).open("rb") as file:
                # A pipe tells no size beforehand.
                data = file.read() if Path(path).is_file() else file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the {what} {path}: {cause}; check its path") from None
    if max(size, len(data)) > limit:
        raise InputError(f"the {what} {path} is larger than the limit of {megabytes:,} MB; use a part of it")
    found = chardet.detect(data, max_bytes=10**7, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if found["encoding"] is None:
        raise InputError(f"the {what} {path} is not plain text in UTF-8, UTF-16 or Windows-1252; save it so")
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"], errors="backslashreplace", newline="")


def read_text(path: str | PathLike[str], what: str, megabytes: int = 10) -> str:
    with open_text(path, what, megabytes) as file:
        return file.read()
