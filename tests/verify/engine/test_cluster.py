"""Runs on a real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster

import sgdbounds as sb
import sgdbounds_verify
from sgdbounds_bounds.claims.measure import objective
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_bounds.claims.named_methods import METHODS
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine import pools
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problems.sets import Ball

OPTIONS = {"dimension": 3, "set": Ball(1), "noise": Gaussian(1)}
FORMULA = Problem.from_formula("sum(abs(x - 1))", bias="0.1/k", **OPTIONS)
RUN = Run(MIRROR_STEP, parse_step("0.5/sqrt(k)"), N=20_000, trials=1000, seed=4)


@pytest.fixture
def scheduler():
    quiet = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with LocalCluster(n_workers=0, host="127.0.0.1", processes=True, **quiet) as cluster:
        yield cluster.scheduler_address


@contextmanager
def dask(program, *words, folder):
    """A scheduler or a worker in a process of its own. Packages in the folder hide the installed ones."""
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *words]
    command += ["--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(scheduler, folder):
    return dask(
        "worker", scheduler, "--no-nanny", "--nthreads=1", f"--local-directory={folder}", folder=folder
    )


@pytest.fixture
def workers(scheduler, tmp_path):
    with worker(scheduler, tmp_path) as first, worker(scheduler, tmp_path) as second:
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield first, second


def assert_as_here(problem, run, execution):
    there, here = (
        simulate(problem, run, [objective("average")], execution=each) for each in (execution, Execution())
    )
    assert there.trials == run.trials
    assert np.array_equal(there.values["objective"], here.values["objective"])


def test_a_cluster_gives_the_local_result_until_its_last_worker_is_killed(scheduler, workers, monkeypatch):
    X = np.random.default_rng(0).normal(size=(40, 3))
    data = Problem.from_data(X, X[:, 0], loss="absolute", batch=4, set=Ball(1))
    function = Problem.from_function(lambda x: x @ x, lambda x: 2 * x, **OPTIONS)
    for problem, method in ((data, replace(METHODS["adam"], sampling="shuffle")), (function, RUN.method)):
        assert_as_here(problem, Run(method, RUN.step, 20, 100), Execution(scheduler=scheduler))
    target = {"epsilon": 0.05, "confidence": 0.9, "method": "heavy-ball", "observe": True, "seconds": 200}
    there, here = (sb.plan(data, scheduler=each, **target).observed for each in (scheduler, None))
    assert there == here
    assert here[0].certified

    killed_at = []

    def kill_one(done, total):
        if done > total / 4 and not killed_at:
            killed_at.append(done / total)
            workers[0].kill()

    assert_as_here(FORMULA, RUN, Execution(scheduler=scheduler, progress=kill_one, batch_seconds=0))
    assert killed_at[0] < 0.6
    assert workers[0].wait() != 0

    monkeypatch.setattr(pools, "WORKER_SECONDS", 0.2)
    with pytest.raises(InputError, match="has lost them all"):
        simulate(
            FORMULA,
            replace(RUN, N=10**7),  # far too long to end before the worker does
            [objective("average")],
            execution=Execution(None, scheduler, lambda *_: workers[1].kill()),
        )


def test_a_worker_with_other_code_is_an_error(scheduler, tmp_path):
    copy = shutil.copytree(sgdbounds_verify.__path__[0], tmp_path / "sgdbounds_verify")
    with (copy / "engine" / "batches.py").open("a") as module:
        module.write("CHUNK_SECONDS = 1\n")
    with worker(scheduler, tmp_path), pytest.raises(InputError, match=r"worker at .* lacks this version"):
        simulate(FORMULA, RUN, [objective("average")], execution=Execution(scheduler=scheduler))


def test_a_scheduler_without_the_package_is_an_error(tmp_path):
    (tmp_path / "sgdbounds_verify.py").touch()
    card = tmp_path / "scheduler.json"
    with dask("scheduler", "--port=0", f"--scheduler-file={card}", folder=tmp_path) as process:
        while process.poll() is None and not (card.exists() and card.read_text().endswith("}")):
            time.sleep(0.05)
        execution = Execution(scheduler=json.loads(card.read_text())["address"])
        with pytest.raises(InputError, match=r"scheduler at .* lacks this version"):
            simulate(FORMULA, RUN, [objective("average")], execution=execution)


def test_a_scheduler_without_workers_is_an_error(scheduler, monkeypatch):
    monkeypatch.setattr(pools, "WORKER_SECONDS", 0.2)
    with pytest.raises(InputError, match="has no workers"):
        simulate(FORMULA, RUN, [objective("average")], execution=Execution(scheduler=scheduler))


def test_a_scheduler_that_cannot_be_reached_is_an_error(monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at '{address}'"):
            simulate(FORMULA, RUN, [objective("average")], execution=Execution(scheduler=address))


@pytest.mark.parametrize("address", ["bogus://127.0.0.1:1", "127.0.0.1:port", "tcp://127.0.0.1"])
def test_a_malformed_address_is_an_error(address):
    with pytest.raises(InputError, match="check the address"):
        simulate(FORMULA, RUN, [objective("average")], execution=Execution(scheduler=address))
