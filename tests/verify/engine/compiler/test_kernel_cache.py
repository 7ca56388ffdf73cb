"""Whatever state the cache folder is in, it changes only the time."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from llvmlite import binding

from sgdbounds_bounds.claims.measure import objective
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_verify.engine.compiler import cache, linker
from sgdbounds_verify.engine.dynamics import Dynamics
from sgdbounds_verify.engine.executables import Executable
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Simplex

SHUFFLED = replace(MIRROR_STEP, sampling="shuffle")
PROGRAM = """
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Ball
stepper = Stepper(Problem.from_formula("sum(sin(x + 1e7))", dimension=2, set=Ball(1), noise=Gaussian(1)), 3)
stepper.advance([0.1] * 9)
print(stepper.x.tolist())
"""


def outputs(folder, processes=1, **variables):
    environment = os.environ | {"SGDBOUNDS_CACHE": str(folder)} | variables
    command = [sys.executable, "-W", "error", "-c", PROGRAM]
    running = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(processes)]
    printed = {process.communicate(timeout=120)[0] for process in running}
    assert [process.returncode for process in running] == [0] * processes
    return printed


def test_processes_share_reuse_and_repair_one_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SGDBOUNDS_CACHE", str(tmp_path))
    first = outputs(tmp_path, processes=2)
    written = {stored: stored.stat().st_ino for stored in (tmp_path / "kernels").iterdir()}
    assert len(first) == 1 and len(written) == 1
    assert outputs(tmp_path) == first
    assert {stored: stored.stat().st_ino for stored in written} == written

    for stored in written:
        stored.write_bytes(stored.read_bytes()[:200] + bytes(1800) + stored.read_bytes()[2000:])
    assert outputs(tmp_path) == first
    assert all(cache.read(stored.name) for stored in written)


def test_another_processor_gets_its_own_kernel_and_the_same_path(tmp_path):
    (here,), (plain,) = outputs(tmp_path), outputs(tmp_path, SGDBOUNDS_CPU="generic")
    assert len(list((tmp_path / "kernels").iterdir())) == 2
    np.testing.assert_allclose(json.loads(plain), json.loads(here), rtol=1e-6)


@pytest.mark.parametrize("triple", ["arm64-apple-darwin", "aarch64-unknown-linux-gnu"])
def test_a_kernel_compiles_for_arm(triple):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine()
    X = np.eye(3, 20)
    problem = Problem.from_data(X, [0, 1, 1], loss="logistic", batch=9, set=Simplex(), mirror="entropy")
    kernel = Executable(
        Dynamics(problem, problem.noise, biased=False, measures=(objective("last"),), method=SHUFFLED)
    ).kernel
    assert b"advance" in linker.object_code(kernel.source, machine)


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:-1], lambda whole: whole[:-1] + b"?"]
)
def test_a_damaged_entry_is_not_served(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("SGDBOUNDS_CACHE", str(tmp_path))
    cache.write("entry", b"machine code")
    assert cache.read("entry") == b"machine code"
    stored = cache.folder() / "entry"
    stored.write_bytes(damage(stored.read_bytes()))
    assert cache.read("entry") is None


def test_a_folder_that_cannot_be_written_is_passed_over(tmp_path, monkeypatch):
    # A file in the folder's place stops even an administrator, whom permissions would not.
    (tmp_path / "kernels").touch()
    monkeypatch.setenv("SGDBOUNDS_CACHE", str(tmp_path))
    cache.write("entry", b"machine code")
    assert cache.read("entry") is None
