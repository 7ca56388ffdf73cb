"""What `check` found, as a stored result. A check that writes no report never imports this."""

from sgdbounds.api.results import Results
from sgdbounds_verify import inequalities, results
from sgdbounds_verify.inequalities.language.typesetting import typeset


def of_check(found: inequalities.CheckResult, command: str | None) -> Results:
    best = results.BestConstant(**vars(found.best)) if found.best else None
    record = results.CheckRecord(verdict=found.verdict, links=list(map(_record, found.links)), best=best)
    title = f"The best {best.name}" if best else "A chain of steps" if found.links[1:] else "An inequality"
    return Results(kind="check", title=title, check=record, command=command)


def _record(link: inequalities.Link) -> results.LinkRecord:
    lines, notes, example = [], list(link.notes), None
    for part in link.certificate:
        lines += [results.ProofLineRecord(text=f"Where {part.case}:")] * bool(part.case)
        for x in part.lines:
            latex = {"latex": typeset(x.inequality), "multiplier_latex": typeset(x.multiplier)}
            lines.append(
                results.ProofLineRecord(text=x.inequality, multiplier=x.multiplier, reason=x.reason, **latex)
            )
        notes += [note for note in part.notes if note not in notes]
    if link.point and link.verdict is results.Verdict.REFUTED:
        example = results.Counterexample(
            values=link.point.values, left=link.point.left, right=link.point.right
        )
    elif link.point:
        at = ", ".join(f"{name} = {value}" for name, value in link.point.values.items())
        notes.append(f"The tightest point, with a margin of {link.point.margin}: {at or 'no variables'}")
    said = {
        name: getattr(link, name)
        for name in ("name", "statement", "verdict", "latex", "reading", "method", "replay")
    }
    certificate = results.CertificateRecord(lines=lines) if lines else None
    return results.LinkRecord(**said, notes=notes, certificate=certificate, counterexample=example)
