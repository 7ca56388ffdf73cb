"""The command `example`, which hands out the shipped examples."""

import tomllib
from pathlib import Path
from typing import Annotated

from typer import Argument

from sgdbounds.commands import terminal
from sgdbounds.commands.options import Json
from sgdbounds_bounds.errors import InputError, quote, suggest

FOLDER = Path(__file__).parent.parent / "examples"


def example(
    name: Annotated[str | None, Argument(help="The study to copy here, with its data.")] = None,
    as_json: Json = False,
) -> None:
    """List the shipped studies, or copy one."""
    studies = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.toml"))}
    if name is None:
        rows = [[stem, study.get("algorithm", "sgd"), study["title"]] for stem, study in studies.items()]
        if as_json:
            terminal.print_json(
                {"examples": [dict(zip(("name", "algorithm", "title"), r, strict=True)) for r in rows]}
            )
        else:
            terminal.table(rows, indent="")
        return
    name = name.removesuffix(".toml")
    if name not in studies:
        raise InputError(f"no example {quote(name)}; {suggest(name, studies)}")
    page = [f"{name}.tex"] * (FOLDER / f"{name}.tex").exists()
    files = [f"{name}.toml", *page, *filter(None, [studies[name].get("problem", {}).get("data")])]
    contents = {Path(file): (FOLDER / file).read_bytes() for file in files}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} is here already and differs from the example; move it, or change folder"
            )
    for path, content in contents.items():
        path.write_bytes(content)
    if as_json:
        terminal.print_json({"files": files})
    else:
        print(f"Copied {', '.join(files)}. Next: sgdbounds verify {files[0]}")
