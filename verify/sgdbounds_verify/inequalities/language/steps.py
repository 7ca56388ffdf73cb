"""Files of steps: `name: inequality` on each line with `where ...` for their domain, or a LaTeX manuscript."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
_DELIMITER = re.compile(
    r"\\(begin|end)\{(equation|\w*align|gather|multline|eqnarray)\*?\}|(?<!\\)\\[][]|\$\$"
)
_OTHER_DISPLAY = re.compile(
    r"\\begin\{(equation|\w*align|gather|multline|\w*eqnarray|dmath|dgroup|empheq)[^}]*\}|\\(input|include)\b"
)
_REMARK = re.compile(r"(?s)(?:&\s*&|\\q?quad)[\s,]*(?=\\forall|\\text\w*\{|\(\\(?:eq)?ref)(?P<remark>.*)")
_REASON = re.compile(r"(?i)\\text\w*\{([\s(]*(by|since|using|from|because)\b|\s*\((?!for|if|when))|\(")
_CONDITION = re.compile(r"\\forall|\\text\w*\{[\s(,]*(for|if|when|whenever|where)\b")
_COMMENT = re.compile(r"(?i)(?<!\\)((?:\\\\)*)%+[^\S\n]*(?:where\b:?(.*)|.*)")
_PLAIN = re.compile(r"(?im)^\s*where\b|^[^$\n]*[<>≤≥][^$\n]*$")
_UNPRINTED = re.compile(
    r"(?s)\\iffalse\b.*?\\(?:fi|else)\b|\\begin\{(comment|verbatim)\}.*?\\end\{\1\}|\\end\{document\}.*"
)
_ASSUMING = re.compile(
    r"(?is)\\begin\{(as[sm]|defin|hypoth|cond)\w*\*?\}(?!.*\\end\{\1)"
    r"|\b(assum(e|ing)|suppose|provided|define|requires?|suffices|such that|subject to)\b"
    r"(?!.*((?<!\.\w)\.\s|\b(then|have|get|obtain|so|hence|thus|follows)\b))"
    r"|\b(if|when(ever)?|let|where|given|set|choose|conditions?|^assumption[\s\d]*)[\s:]*$"
)
"""The words before a step, or its name, that make it an assumption or a definition."""


class _Line(NamedTuple):
    """A step as its file has it. Without an inequality, `where` is for all steps."""

    number: int
    name: str = ""
    inequality: str = ""
    where: str = ""
    assumed: bool = False


def read_steps(path: str | Path) -> list[Step]:
    """The steps of a text file or of a .tex file. One that starts with a comparison continues the one before."""
    from sgdbounds_verify.files.text import read_text  # Slow to import, and most checks read no file.

    text, source = "\n".join(read_text(path, "steps file", 1).splitlines()), quote(path)
    with blamed("the file", str(path)):
        is_tex = Path(path).suffix.lower() == ".tex"
        if not is_tex and _DISPLAY.search(text) and _PLAIN.search(_COMMENT.sub("", _DISPLAY.sub("", text))):
            raise InputError("it mixes displays with plain lines; write every step in one way")
        lines = list((_of_manuscript if is_tex or _DISPLAY.search(text) else _of_text)(text))
        shared = _shared(lines)
    steps, last_side = [], ""
    for number, name, inequality, where, assumed in (line for line in lines if line.inequality):
        with blamed(f"{source}, line {number}:", inequality):
            inequality = _continued(inequality, last_side)
            chain = Chain(inequality)
        last_side, where = chain.typed(chain.links[-1][2]), "; ".join(filter(None, [*shared, where]))
        steps.append(Step(name or f"line {number}", inequality, where, assumed))
    if not steps:
        raise InputError(f"{source} holds no steps; write one on each line, as NAME: LEFT <= RIGHT")
    return steps


def _shared(lines: list[_Line]) -> list[str]:
    """The conditions on all steps. One among the steps may be meant for its neighbour, so it is refused."""
    shared = [line for line in lines if line.where and not line.inequality]
    steps = [line.number for line in lines if line.inequality]
    if len(steps) > 1 and any(line.number <= steps[-1] for line in shared):
        for line in (line for line in shared if line.number >= steps[0]):
            raise InputError(
                f"line {line.number} would hold for all steps; move it above the first, or into its own step"
            )
    return [line.where for line in shared]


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
        if re.search(_RELATION, name) or ":=" in body:
            raise InputError(f"line {number} has a condition or a definition; state it after 'where'")
        assumed = bool(_ASSUMING.search(name))
        yield _Line(number, name.strip(), inequality.strip(), "".join(where).strip(), assumed)


def _of_manuscript(whole: str) -> Iterator[_Line]:
    """Each row of each display is a step. A comment `% where ...` gives the domain."""
    text = _COMMENT.sub(lambda comment: comment[0 if comment[2] else 1], whole)  # Only `% where` is kept.
    text = _UNPRINTED.sub(lambda part: "\n" * part[0].count("\n"), text)
    macros, body = definitions(_COMMENT.sub(r"\1", text))
    shorthands = {name: (n, x.replace("\n", " ")) for name, (n, x) in macros.items() if _DELIMITER.search(x)}
    body = expanded(body, shorthands, layout={}) if shorthands else body  # such as \be for \begin{equation}
    if re.search(r"(?im)%\s*where\b.*(,|\band) *\n *%(?!\s*where)", whole):
        raise InputError("a '% where' comment runs on to the next line; start that with '% where' too")
    for number, line in enumerate(text.split("\n"), 1):
        if comment := _COMMENT.search(line):
            yield _Line(number, where=" ".join(expanded(comment[2] or "", macros).split()))
    if left := _OTHER_DISPLAY.search(_DISPLAY.sub("", body).split(r"\begin{document}")[-1]):
        raise InputError(f"{left[0]} is not closed, or not supported; use align or equation, in one file")
    for display in _DISPLAY.finditer(body):
        assumed = bool(_ASSUMING.search(body[max(display.start() - 1000, 0) : display.start()]))
        rows = _rows(display, body.count("\n", 0, display.start()) + 1, macros)
        yield from (row._replace(assumed=assumed) for row in rows)


def _rows(display: re.Match[str], number: int, macros: Macros) -> Iterator[_Line]:
    """The rows of a display, each joined with those over which its formula runs on."""
    inside = re.sub(r"\\(begin|end)\{(aligned|split|gathered)\}", " ", display[display.lastindex or 0])
    rows: list[_Line] = []
    for row in re.split(r"\\\\\*?(?:\[[-\d. ]+[a-z]{2}\])?", inside):
        found = re.search(r"\\(label|tag)\*?\{([^{}]*)\}", row)
        label = (f"({found[2]})" if found[1] == "tag" else found[2]) if found else ""
        at, number = number + row[: len(row) - len(row.lstrip())].count("\n"), number + row.count("\n")
        formula, where = _without_remark(expanded(row, macros))
        is_blank = not formula.strip("& ")
        if is_blank and not (rows and where):
            continue
        if rows and (is_blank or _runs_on(rows[-1].inequality, formula)):
            at, name, start, given, _ = rows.pop()
            label, formula, where = name or label, f"{start} {formula}", f"{given}; {where}".strip("; ")
        rows.append(_Line(at, label, formula, where))
    yield from (row._replace(inequality=f"${row.inequality.strip('& ,.;')}$") for row in rows)


def _runs_on(before: str, row: str) -> bool:
    """A row starts a step only if both it and the row before hold a comparison, and no + or - joins them."""
    if not re.search(_RELATION, before) or re.search(rf"({_OPERATION}|{_RELATION})[&\s]*$", before):
        return True
    if before.endswith((",", ".", ";")):
        return False
    return not re.search(_RELATION, row) or bool(re.match(rf"(?!-)([&{{}}\s]|\\q?quad)*{_OPERATION}", row))


def _without_remark(row: str) -> tuple[str, str]:
    """A row's formula, and the condition after it, if any. A reason, such as "(by convexity)", claims nothing."""
    if not (found := _REMARK.search(row)):
        return " ".join(row.split()), ""
    formula, remark = (" ".join(part.split()) for part in (row[: found.start()], found["remark"]))
    if _REASON.match(remark):
        reason, where = _without_remark(remark)
        if re.search(rf"(,\s*\\q?quad|&).*{_RELATION}", reason):
            raise InputError(f"a comparison follows the reason in {quote(remark)}; give it a row of its own")
        return formula, where
    if not _CONDITION.match(remark):
        raise InputError(f"{quote(remark)} is not a condition; start one with 'for' or 'if'")
    remark = re.sub(r"\{\s*\((.*)\)\s*\}\W*$", r"{\1}", remark)  # \text{(for x > 0)}
    return formula, re.sub(r"\b(if|when|whenever)\b", "where", remark)
