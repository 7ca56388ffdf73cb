import ast
import re
from pathlib import Path

import pytest

import sgdbounds as sb
from sgdbounds_bounds.papers import catalog

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("claim", ["psgd.thm4.mean", "psgd.cor7.mean"])
@pytest.mark.parametrize(("radius", "form"), [({}, "printed"), ({"radius": 1000}, "sharper")])
def test_the_markov_term_at_a_fixed_radius_is_not_credited_to_the_paper(claim, radius, form):
    values = {"D": 2, "r": 1, "u": 1, "ell": 1, "sigma": 1, "step": "1e-6", **radius}
    best = sb.plan(claim=claim, epsilon=1, **values).best
    assert (best.form, bool(best.credit)) == (form, form == "sharper")
    assert sb.evaluate(claim, N=10**7, **values).form == form


def test_only_papers_and_experiments_name_a_shipped_claim_other_than_as_an_example():
    prefixes = "|".join({prefix for paper in catalog.SHIPPED for prefix in paper.prefixes})
    folders = ("sgdbounds", "bounds", "verify", "reports")
    naming = {
        path.relative_to(ROOT)
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.search(rf"\b({prefixes})\b", node.value.partition("such as")[0])
    }
    assert naming
    assert [path for path in naming if not {"papers", "experiments"} & set(path.parts)] == []
