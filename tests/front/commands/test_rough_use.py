"""Wrong types, awkward terminals and slips of the hand."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import sgdbounds as sb

TYPED = {"D": 2, "nu": 1.5, "R_1": 0.5, "epsilon": 0.1}
RUN = {"algorithm": "mirror-descent", "step": 0.01, "N": 200, "trials": 64}
BOUND = ["plan", "--bound", "γ/N", "γ=1", "epsilon=0.1"]


def problem():
    return sb.Problem.from_formula("sum((x - 1)^2)", dimension=2, set=sb.Ball(1), noise=sb.Gaussian(1))


def small_plan():
    return sb.plan(bound="1/N", epsilon=0.1)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: sb.claim(None), "id"),
        (lambda: sb.claims(3), "id"),
        (lambda: sb.evaluate(3), "id"),
        (lambda: sb.audit(3), "id"),
        (lambda: sb.audit("smd.eq3", seed=-1), "seed"),
        (lambda: sb.plan(claim=["smd.thm3.6"], **TYPED), "id"),
        (lambda: sb.plan(claim="psgd.c2", D=2), "no bound at N"),
        (lambda: sb.plan(claim="smd.thm36", **TYPED), "did you mean 'smd.thm3.6'"),
        (lambda: sb.plan(bound=3, epsilon=1), "bound"),
        (lambda: sb.plan(algorithm=np.array([1, 2]), **TYPED), "algorithm"),
        (lambda: sb.plan(sweep=[0.1], **TYPED), "sweep"),
        (lambda: sb.plan(sweep={"N": [10, 20]}, **TYPED), "does not depend on N"),
        (lambda: sb.plan(step=lambda k: 1 / k, **TYPED), "formula in k"),
        (lambda: sb.load_study(None), "path"),
        (lambda: sb.load_results(3), "path"),
        (lambda: sb.simulate(None, **RUN), "give a study"),
        (lambda: sb.simulate(problem(), measures=3, **RUN), "measure"),
        (lambda: sb.simulate(problem(), checkpoints=[1.5], **RUN), "checkpoint"),
        (lambda: sb.simulate(problem(), checkpoints=[10**30], **RUN), "checkpoint"),
        (lambda: sb.verify(problem(), title=3, **RUN), "title"),
        (lambda: small_plan().write(3), "out"),
        (lambda: small_plan().write("out", None), "format"),
        (lambda: small_plan().write("out", []), "format"),
    ],
)
def test_a_wrong_argument_is_named(call, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sb.InputError, match=named):
        call()
    assert not list(tmp_path.iterdir())


def test_a_claim_stands_for_its_id_and_numpy_numbers_for_their_decimals():
    values = {"D": np.int64(2), "nu": np.float32(1.5), "R_1": 0.5, "epsilon": np.float32(0.1)}
    plan = sb.plan(claim=sb.claim("smd.sharp.mean"), **values)
    assert plan.best == sb.plan(claim="smd.sharp.mean", **TYPED).best
    assert f"{plan.best.iterations} iterations" in repr(plan)


def test_observing_needs_no_step():
    plan = sb.plan(problem(), algorithm="mirror-descent", epsilon=0.5, observe=True, seconds=0.5)
    assert plan.observed[0].step == plan.best.step


def test_a_run_past_the_limits_is_refused_before_it_is_planned(monkeypatch):
    monkeypatch.delattr("sgdbounds.api.simulate.plan_for")
    with pytest.raises(sb.InputError, match="trials"):
        sb.verify(problem(), **RUN | {"trials": 10**12, "epsilon": 0.1})


def test_a_run_above_a_proved_bound_withdraws_every_guarantee(tmp_path):
    values = RUN | {"N": 2000, "epsilon": 0.5, "R_1": 0.001, "step": 0.001, "trials": 500}
    results = sb.verify(problem(), **values)
    assert "exceeded" in {each.verdict for each in results.findings}
    assert not any(each.guarantee for each in results.plan.candidates)
    results.write(tmp_path, "md,tex")
    assert "guaranteed" not in (tmp_path / "report.md").read_text("utf-8").lower()
    assert "sgdBound" not in (tmp_path / "fragments/macros.tex").read_text("utf-8")


def test_a_long_count_is_printed_in_full_or_called_rounded(cli):
    assert f" {10**24:,}" in cli("plan", "--bound", "1/N", "epsilon=1e-24").out
    shown = cli("plan", "--bound", "1/N", "epsilon=3e-40").out
    assert "about 3.34e39" in shown
    assert f"exact value:\n{10**40 // 3 + 1}" in shown


def test_a_format_alone_writes_the_plan_with_the_command_that_repeats_it(cli, tmp_path):
    first = cli(*BOUND, "--format", "md", "--json").json
    command = json.loads((tmp_path / "report/results.json").read_bytes())["command"]
    assert command == "sgdbounds plan --bound 'γ/N' 'γ=1' epsilon=0.1"
    assert first["best"]["iterations"] == "10"


def test_an_exponent_that_no_decimal_holds_is_refused(cli, tmp_path):
    (tmp_path / "s.toml").write_text('algorithm = "mirror-descent"\n[constants]\nD = 1e-' + "9" * 30)
    outcome = cli("plan", "s.toml")
    assert (outcome.status, "past the limit" in outcome.err) == (2, True)


def test_the_users_claims_are_listed_apart(cli, tmp_path):
    study = 'algorithm = "mirror-descent"\n[constants]\nD = 2\nnu = 1\nR_1 = 1\n'
    (tmp_path / "s.toml").write_text(study + '[[claims]]\nid = "mine"\nstatement = "E[gap] <= 1/N"')
    shown = cli("plan", "s.toml", "epsilon=0.1", "step=0.1").out
    assert shown.index("smd.sharp.mean") < shown.index("mine") < shown.index("unproved here")


def program(words, folder, stdout, **environment):
    command = [sys.executable, "-m", "sgdbounds", *words]
    return subprocess.run(
        command, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | environment, check=False
    )


def test_a_terminal_without_greek_gets_escapes(tmp_path):
    done = program([*BOUND, "--out", "γ"], tmp_path, subprocess.PIPE, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"Wrote \u03b3" in done.stdout


def test_a_reader_that_leaves_costs_neither_the_report_nor_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = program([*BOUND, "--out", "kept"], tmp_path, writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "kept/report.md").is_file()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes and signals")
@pytest.mark.parametrize("blocking", [True, False])
def test_a_full_pipe_and_a_stop_and_continue_cut_nothing(blocking):
    script = (
        "import sys; from sgdbounds.commands.terminal import forgiving;"
        "sys.stdout = forgiving(sys.stdout); print('x' * 10**6)"
    )
    reader, writer = os.pipe()
    os.set_blocking(writer, blocking)
    with (
        subprocess.Popen([sys.executable, "-c", script], stdout=writer) as child,
        os.fdopen(reader, "rb") as pipe,
    ):
        os.close(writer)
        first = pipe.read(1)
        child.send_signal(signal.SIGSTOP)
        os.waitpid(child.pid, os.WUNTRACED)
        child.send_signal(signal.SIGCONT)
        assert len(first + pipe.read()) == 10**6 + 1
    assert child.returncode == 0
