import ast
import re
from pathlib import Path

from sgdbounds_bounds.papers import catalog

ROOT = Path(__file__).parents[3]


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
