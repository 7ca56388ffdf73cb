"""Prints docs/catalogue.md from the claim records: python docs/write_catalogue.py > docs/catalogue.md"""

from itertools import groupby

import sgdbounds as sb
from sgdbounds_bounds.claims.claim import OURS, Kind
from sgdbounds_bounds.papers import catalog

INTRODUCTION = """# Catalogue

This page is generated from the claim records by `docs/write_catalogue.py`. `sgdbounds show ID` prints any
claim whole, with all its cases, and `sgdbounds audit ID` tests it and says how tight it is. A ★ marks a result
or a repair of this project's own, which is not peer reviewed."""


def standing(claim: sb.Claim) -> str:
    if len(claim.forms) > 1:
        erratum = f" ({claim.erratum})" if claim.erratum else ""
        return f"**refuted** as printed{erratum}; repaired ★"
    if claim.kind in (Kind.DEFINITION, Kind.ASSUMPTION, Kind.CONSTANT):
        return ""
    see = f" (but see {claim.erratum})" if claim.erratum else ""
    return claim.forms[0].standing + see + (" ★" if claim.source == OURS else "")


def guarantee(claim: sb.Claim) -> list[str]:
    cases = claim.form().cases
    source = "" if claim.source == OURS else f" {claim.source}."
    lines = [f"### `{claim.id}`", f"{claim.title}.{source} Standing: {standing(claim)}. {claim.note}".strip()]
    lines += [
        f"```math\n{cases[0].latex}\n```",
        "Hypotheses: " + "; ".join(f.words for f in cases[0].facts) + ".",
    ]
    if len(cases) > 1:
        lines.append(
            "Cases, of which the first is shown: " + "; ".join(c.label or "general" for c in cases) + "."
        )
    return lines


def page() -> str:
    blocks = [INTRODUCTION]
    for title, group in groupby(catalog.papers(), lambda paper: paper.title):
        papers = list(group)
        claims = [claim for paper in papers for claim in (*paper.claims, *paper.lemmas)]
        blocks += [f"## {title}", f"{papers[0].citation or 'This project: [the proofs](proofs-general.md)'}."]
        rows = [["Id", "Source", "Kind", "Says", "Standing"], ["---"] * 5]
        for claim in claims:
            source = "★" if claim.source == OURS else claim.source
            rows.append(
                [f"`{claim.id}`", source, claim.kind, claim.title.replace("|", r"\|"), standing(claim)]
            )
        blocks.append("\n".join("| " + " | ".join(row) + " |" for row in rows))
        blocks += [block for claim in claims if claim.kind is Kind.GUARANTEE for block in guarantee(claim)]
    return "\n\n".join(blocks)


if __name__ == "__main__":
    print(page())
