"""A program that sets figures with Typst. It reads their layouts, and writes their files in the formats named."""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

import typst

if __name__ == "__main__":
    # With Typst's own fonts alone, a figure is the same on every machine.
    page = typst.Compiler(Path(__file__).with_name("figure.typ"), ignore_system_fonts=True)
    extensions: list[Any] = sys.argv[1:]
    files = {
        # pdflatex warns of a picture in a later version of PDF than its own.
        f"{name}.{extension}": page.compile(
            format=extension, sys_inputs={"figure": layout}, pdf_standards="1.4"
        )
        for name, layout in json.load(sys.stdin.buffer).items()
        for extension in extensions
    }
    sys.stdout.buffer.write(pickle.dumps(files))
