"""The output folder, stored results and users' templates."""

import errno
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reports import records
from sgdbounds_bounds.errors import InputError
from sgdbounds_reports.writer import check_destination, read, write

FIRST, SECOND = records.verification(), records.verification(title="Second", plan=None)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_stored_result_is_drawn_again_byte_for_byte(tmp_path):
    results = records.verification(charts=[records.chart(), records.chart()], later_key=[1])
    paths = write(results, tmp_path / "first", ["md", "tex", "html"])
    before = contents(tmp_path / "first")
    assert set(before) == {
        ".sgdbounds-files.json",
        *(path.relative_to(tmp_path / "first").as_posix() for path in paths),
    }
    assert {"figures/gap.svg", "figures/gap-2.pdf", "figures/gap.csv", "fragments/table-rates.tex"} < set(
        before
    )
    stored = read(tmp_path / "first/results.json")
    assert stored == results
    for name in ("first", "elsewhere"):
        write(stored, tmp_path / name, ["md", "tex", "html"])
        assert contents(tmp_path / name) == before


def test_a_result_that_was_copied_alone_is_drawn_beside_itself(tmp_path):
    stored = json.dumps(FIRST.model_dump(mode="json"))
    (tmp_path / "results.json").write_text(stored)
    write(read(tmp_path), tmp_path, ["md"])
    assert (tmp_path / "results.json").read_text() == stored
    assert (tmp_path / "report.md").exists()


def test_stale_files_go_and_the_users_stay(tmp_path):
    write(FIRST, tmp_path, ["md", "tex"])
    (tmp_path / "fragments/mine.tex").write_text("mine")
    (tmp_path / "fragments/macros.tex").write_text("edited")
    write(SECOND, tmp_path, ["md"])
    left = {"results.json", "report.md", "fragments/mine.tex", "fragments/macros.tex"}
    assert set(contents(tmp_path)) == {".sgdbounds-files.json", *left}


def test_another_format_of_the_same_result_is_added(tmp_path):
    write(FIRST, tmp_path, ["md"])
    write(FIRST, tmp_path, ["html"])
    assert sorted(path.name for path in tmp_path.glob("report.*")) == ["report.html", "report.md"]
    write(SECOND, tmp_path, ["html"])
    assert not (tmp_path / "report.md").exists()


@pytest.mark.parametrize("name", ["report.md", "results.json"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, name, edited):
    if edited:
        write(FIRST, tmp_path, ["md"])
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} in .* was not written by sgdbounds"):
        check_destination(tmp_path, ["md"])
    with pytest.raises(InputError, match=f"{name} in .* was not written by sgdbounds"):
        write(SECOND, tmp_path, ["md"])
    assert contents(tmp_path) == before


def test_the_list_of_files_reaches_nothing_outside_the_folder(tmp_path):
    write(FIRST, tmp_path / "out", ["md"])
    manifest = tmp_path / "out/.sgdbounds-files.json"
    listed = json.loads(manifest.read_text())
    shutil.copy(tmp_path / "out/report.md", tmp_path / "copy.md")
    manifest.write_text(json.dumps(listed | {"../copy.md": listed["report.md"]}))
    write(SECOND, tmp_path / "out", ["md"])
    assert (tmp_path / "copy.md").exists()


@pytest.mark.parametrize("failing", [1, 2, 3, 4])
def test_a_failure_halfway_leaves_the_old_files_whole(tmp_path, monkeypatch, failing):
    write(FIRST, tmp_path, ["md"])
    before = contents(tmp_path)
    rename, calls = Path.replace, []

    def full_disk(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write(SECOND, tmp_path, ["md"])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_after_any_rename_takes_effect_once_the_new_result_is_whole(tmp_path, monkeypatch, number):
    write(SECOND, tmp_path / "expected", ["md"])
    write(FIRST, tmp_path / "out", ["md", "tex"])
    rename, seen = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda *paths: (rename(*paths), signal.raise_signal(number)))
    previous = signal.signal(number, lambda *_: seen.append(contents(tmp_path / "out")))
    try:
        write(SECOND, tmp_path / "out", ["md"])
    finally:
        signal.signal(number, previous)
    assert seen[0] == contents(tmp_path / "expected")


def test_a_process_killed_after_any_rename_leaves_a_result_and_a_usable_folder(tmp_path, monkeypatch):
    write(FIRST, tmp_path / "out", ["md", "tex"])
    rename, copies = Path.replace, []

    def rename_and_copy(source, target):
        rename(source, target)
        left = shutil.ignore_patterns("old-*", "new-*")
        copies.append(shutil.copytree(tmp_path / "out", tmp_path / str(len(copies)), ignore=left))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", rename_and_copy)
        write(SECOND, tmp_path / "out", ["md"])
    assert len(copies) == 4
    for folder in copies:
        assert read(folder) in (FIRST, SECOND)
        write(SECOND, folder, ["md"])
        assert contents(folder) == contents(tmp_path / "out")


def test_drawing_a_copy_does_not_replace_the_result_beside_it(cli):
    write(SECOND, Path("out"), ["md"])
    Path("out/earlier.json").write_text(FIRST.model_dump_json())
    assert cli("report", "out/earlier.json").status == 2
    assert read(Path("out")) == SECOND


def test_a_bad_destination_is_refused_early_and_a_good_one_is_not_created(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is not a folder"):
        check_destination(tmp_path / "file/out", ["md"])
    with pytest.raises(InputError, match="did you mean 'html'"):
        check_destination(tmp_path / "out", ["htm"])
    check_destination(tmp_path / "out/deeper", ["md", "pdf"])
    assert not (tmp_path / "out").exists()


def test_without_pdflatex_the_tex_is_still_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="texlive-latex-recommended"):
        write(FIRST, tmp_path, ["pdf"])
    assert [path.name for path in tmp_path.glob("report.*")] == ["report.tex"]


@pytest.mark.parametrize(
    ("source", "message"),
    [("raise ImportError('a broken wheel')", "a broken wheel"), ("import os; os._exit(9)", "status 9")],
)
def test_the_result_is_stored_though_typst_fails(tmp_path, monkeypatch, capfd, source, message):
    (tmp_path / "typst.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=message):
        write(results := records.verification(charts=[records.chart()]), tmp_path / "out")
    assert read(tmp_path / "out") == results
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "is not JSON"),
        (b"\x89PNG\xff", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"[1]", "has no format number"),
        (b'{"format": 3, "kind": "new"}', "format 3.*upgrade sgdbounds"),
        (b'{"format": 1, "kind": "verify", "title": "", "findings": [{}]}', "damaged at 'findings.0.claim'"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_gets_one_line(tmp_path, content, message):
    if content is not None:
        (tmp_path / "results.json").write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        read(tmp_path / "results.json")
    assert "\n" not in str(raised.value)


def test_a_users_template_extends_the_built_in_one_and_is_escaped_too(tmp_path):
    (tmp_path / "report.html.j2").write_text(
        '{% extends "built-in/report.html.j2" %}'
        "{% block title %}<h1>Lab: {{ results.title }}</h1>{% endblock %}"
    )
    (tmp_path / "style.css").write_text("p { color: teal }")
    write(records.verification(title="a < b"), tmp_path / "out", ["html"], tmp_path)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("<h1>Lab: a &lt; b</h1>", "color: teal", "1,312,345"))


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("report.md.j2", "\n{% if %}", "'report.md.j2' is broken on line 2"),
        ("report.md.j2", "{{ document.titel }}", "no attribute 'titel'"),
        ("report.md.j2", "{{ 1 / 0 }}", "division by zero"),
        ("report.md.j2", "{{ document.sections[0] }}", "Section is not text"),
        ("report.md", "", "did you mean 'report.md.j2'"),
    ],
)
def test_a_broken_template_is_named_and_the_result_is_not_lost(tmp_path, name, source, message):
    (tmp_path / name).write_text(source)
    with pytest.raises(InputError, match=message):
        write(FIRST, tmp_path / "out", ["md"], tmp_path)
    assert name == "report.md" or read(tmp_path / "out") == FIRST
    assert not (tmp_path / "out/report.md").exists()


def test_drawing_imports_neither_the_compiler_nor_sympy_nor_typst(tmp_path):
    (tmp_path / "results.json").write_text(records.swept_plan().model_dump_json(), encoding="utf-8")
    script = (
        "import pathlib, sys; from sgdbounds_reports.writer import read, write; here = pathlib.Path();"
        "write(read(here), here); print([name for name in sys.argv[1:] if name in sys.modules])"
    )
    modules = ["llvmlite", "sympy", "scipy", "typst", "jinja2"]
    output = subprocess.check_output([sys.executable, "-c", script, *modules], cwd=tmp_path, text=True)
    assert output == "['jinja2']\n"
