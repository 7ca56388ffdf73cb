"""The manual's commands and examples run, and its links and generated page are current.

A block whose first line is `# name.ext`, or `% name.tex`, is a file that later commands use. A command may
end in `# slow`, to be left out, or in `# exits N` or `# refuted` for a status other than 0. Any other
`text` block directly after a command is a part of its output, in which `...` marks a cut.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import sgdbounds as sb

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def expected_status(line):
    stated = re.search(r"# exits (\d)", line)
    return int(stated[1]) if stated else int("# refuted" in line)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & {kind for kind, _ in blocks(page)}],
    ids=lambda p: p.name,
)
def test_a_pages_examples_run(cli, page):
    shutil.copytree(Path(sb.__file__).parent / "examples", ".", dirs_exist_ok=True)
    names, printed = {}, None
    for kind, body in blocks(page):
        before, printed = printed, None
        if file := re.match(r"[#%] ([\w-]+\.\w+)\n", body):
            Path(file[1]).write_text(body[file.end() :], "utf-8")
        elif kind == "python":
            Path("example.py").write_text(body, "utf-8")
            names = runpy.run_path("example.py", names)
        elif kind == "sh":
            for line in body.replace("\\\n", " ").splitlines():
                if line.startswith("sgdbounds ") and "# slow" not in line:
                    outcome = cli(*shlex.split(line, comments=True)[1:])
                    assert outcome.status == expected_status(line), f"{line}\n{outcome.err}"
                    # A simulated count depends on the clock where its budget binds.
                    printed = None if "--observe" in line else " ".join(outcome.out.split())
        elif kind == "text" and before is not None:
            parts = (" ".join(part.split()) for part in re.split(r"\.\.\.|\n", body))
            assert [part for part in parts if part not in before] == [], before


def test_the_study_in_the_reference_verifies(tmp_path):
    study = "\n".join(body for kind, body in blocks(ROOT / "docs" / "studies.md") if kind == "toml")
    (tmp_path / "study.toml").write_text(study, "utf-8")
    shutil.copy(Path(sb.__file__).parent / "examples" / "tumours.csv", tmp_path)
    verdicts = {finding.claim: finding.verdict for finding in sb.verify(tmp_path / "study.toml").findings}
    assert (verdicts["mean"], verdicts["one-step"]) == ("consistent", "consistent")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_catalogue_page_is_current():
    written = runpy.run_path(str(ROOT / "docs" / "write_catalogue.py"))["page"]()
    assert (ROOT / "docs" / "catalogue.md").read_text("utf-8") == written + "\n"
