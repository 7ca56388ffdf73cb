"""Files of steps: `name: inequality` on each line with `where ...` for their domain, or a LaTeX manuscript."""

import re
from collections.abc import Iterator
from pathlib import Path

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.language.clauses import blamed
from sgdbounds_verify.inequalities.language.latex import is_latex
from sgdbounds_verify.inequalities.language.macros import Macros, definitions, expanded
from sgdbounds_verify.inequalities.language.reader import Chain
from sgdbounds_verify.inequalities.records import Step

_RELATION = r"(?:[<>=≤≥]|\\(?:[lg]eq?(?:slant)?|[lg]t)(?![a-zA-Z]))"
_OPERATION = r"(?:[-+/]|\\times|\\cdot(?!s))"
_DISPLAY = re.compile(
    r"\\begin\{(?P<kind>(?:equation|align|flalign|gather|multline|eqnarray|displaymath)\*?)\}(.*?)\\end\{(?P=kind)\}"
    r"|(?<!\\)\\\[(.*?)\\\]|\$\$(.*?)\$\$",
    re.DOTALL,
)
_OTHER_DISPLAY = re.compile(r"\\begin\{(equation|\w*align|gather|multline|\w*eqnarray)[^}]*\}")
_REMARK = re.compile(r"(?s)(?:&\s*&|\\q?quad)[\s,]*(?=\\forall|\\text\w*\{|\(\\(?:eq)?ref)(?P<remark>.*)")
_REASON = re.compile(r"(?i)\\text\w*\{[\s(]*(by|since|using|from|because)\b|\\text\w*\{\s*\([^$]*\)\}\W*$|\(")

_Line = tuple[int, str, str, str]
"""A line's number, and a step's name, inequality and own domain. Without an inequality, the domain is for all."""


def read_steps(path: str | Path) -> list[Step]:
    """The steps of a text file or of a .tex file. One that starts with a comparison continues the one before."""
    from sgdbounds_verify.files.text import read_text  # Slow to import, and most checks read no file.

    text, source = read_text(path, "steps file", 1), quote(path)
    with blamed("the file", str(path)):
        is_manuscript = Path(path).suffix.lower() == ".tex" or _DISPLAY.search(text)
        lines = list((_of_manuscript if is_manuscript else _of_text)("\n".join(text.splitlines())))
    shared = [where for _, _, inequality, where in lines if not inequality]
    steps, last_side = [], ""
    for number, name, inequality, where in (line for line in lines if line[2]):
        with blamed(f"{source}, line {number}:", inequality):
            inequality = _continued(inequality, last_side)
            chain = Chain(inequality)
        last_side = chain.typed(chain.links[-1][2])
        steps.append(Step(name or f"line {number}", inequality, "; ".join(filter(None, [*shared, where]))))
    if not steps:
        raise InputError(f"{source} holds no steps; write one on each line, as NAME: LEFT <= RIGHT")
    return steps


def _continued(inequality: str, last_side: str) -> str:
    """A step that starts with `<x, y>` stands alone; one that starts with `< x` does not."""
    is_inner_product = re.match(r"<[^=<>]*,[^=<>]*> ?[^\w ]", inequality)
    if is_inner_product or not (last_side and re.match(rf"[${{\s]*{_RELATION}", inequality)):
        return inequality
    dollar = "$" * (is_latex(inequality) and "$" not in inequality)
    return f"{last_side} {dollar}{inequality}{dollar}"


def _of_text(text: str) -> Iterator[_Line]:
    for number, raw in enumerate(text.split("\n"), 1):
        line = " ".join(raw.partition("#")[0].split())
        body, *where = re.split(r"(?i)(?:^| )where\b:?", line, maxsplit=1)
        name, _, inequality = body.rpartition(":")
        if name and not inequality.strip():
            raise InputError(f"line {number} is no step; write NAME: LEFT <= RIGHT")
        yield number, name.strip(), inequality.strip(), "".join(where).strip()


def _of_manuscript(text: str) -> Iterator[_Line]:
    """Each row of each display is a step. A comment `% where ...` gives the domain."""
    domains = re.findall(r"(?im)^\s*%+\s*where\b:?(.*)", text)
    macros, body = definitions(re.sub(r"(?<!\\)((?:\\\\)*)%.*", r"\1", text))
    yield from ((0, "", "", " ".join(expanded(where, macros).split())) for where in domains)
    if left := _OTHER_DISPLAY.search(_DISPLAY.sub("", body)):
        raise InputError(f"{left[0]} is not closed, or not supported; use align or equation")
    for display in _DISPLAY.finditer(body):
        yield from _rows(display, body.count("\n", 0, display.start()) + 1, macros)


def _rows(display: re.Match[str], number: int, macros: Macros) -> Iterator[_Line]:
    """The rows of a display, each joined with those over which its formula runs on."""
    inside = re.sub(r"\\(begin|end)\{(aligned|split|gathered)\}", " ", display[display.lastindex or 0])
    rows: list[_Line] = []
    for row in re.split(r"\\\\\*?(?:\[[-\d. ]+[a-z]{2}\])?", inside):
        found = re.search(r"\\(label|tag)\*?\{([^{}]*)\}", row)
        label = (f"({found[2]})" if found[1] == "tag" else found[2]) if found else ""
        at, number = number + row[: len(row) - len(row.lstrip())].count("\n"), number + row.count("\n")
        formula, where = _without_remark(expanded(row, macros))
        if not formula.strip("& "):
            continue
        if rows and _runs_on(rows[-1][2], formula):
            at, name, start, given = rows.pop()
            label, formula, where = name or label, f"{start} {formula}", f"{given}; {where}".strip("; ")
        rows.append((at, label, formula, where))
    yield from ((at, name, f"${formula.strip('& ,.;')}$", where) for at, name, formula, where in rows)


def _runs_on(before: str, row: str) -> bool:
    """A row starts a step only if both it and the row before hold a comparison, and no + or - joins them."""
    if not re.search(_RELATION, before) or re.search(rf"({_OPERATION}|{_RELATION})[&\s]*$", before):
        return True
    if before.endswith((",", ".", ";")):
        return False
    return not re.search(_RELATION, row) or bool(re.match(rf"(?!-)([&{{}}\s]|\\q?quad)*{_OPERATION}", row))


def _without_remark(row: str) -> tuple[str, str]:
    """A row's formula, and the condition after it, if any. A reason, such as "(by convexity)", claims nothing."""
    where = ""
    if found := _REMARK.search(row):
        row, remark = row[: found.start()], " ".join(found["remark"].split())
        where = "" if _REASON.match(remark) else re.sub(r"\b(if|when|whenever)\b", "where", remark)
    return " ".join(row.split()), where
