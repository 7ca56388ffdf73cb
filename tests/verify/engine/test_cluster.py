"""Runs on a real Dask scheduler and two worker processes, all on loopback."""

import socket
import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster

from sgdbounds_bounds.claims.symbols import Algorithm
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine import pools, simulation
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problems.sets import Ball

OPTIONS = {"dimension": 3, "set": Ball(1), "noise": Gaussian(1)}
FORMULA = Problem.from_formula("sum(abs(x - 1))", bias="0.1/k", **OPTIONS)
RUN = Run(Algorithm.MIRROR_DESCENT, parse_step("0.5/sqrt(k)"), N=20_000, trials=1000, seed=4)


@pytest.fixture
def scheduler():
    quiet = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with LocalCluster(n_workers=0, host="127.0.0.1", processes=True, **quiet) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def workers(scheduler, tmp_path):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--no-nanny", "--no-dashboard"]
    command += [
        "--nthreads=1",
        "--host=127.0.0.1",
        "--dashboard-address=127.0.0.1:0",
        f"--local-directory={tmp_path}",
    ]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def assert_as_here(problem, run, execution):
    there, here = (simulate(problem, run, ["objective"], execution=each) for each in (execution, Execution()))
    assert there.trials == run.trials
    assert np.array_equal(there.values["objective"], here.values["objective"])


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(scheduler, workers, monkeypatch):
    X = np.random.default_rng(0).normal(size=(40, 3))
    data = Problem.from_data(X, X[:, 0], loss="absolute", batch=4, set=Ball(1))
    function = Problem.from_function(lambda x: x @ x, lambda x: 2 * x, **OPTIONS)
    for problem in (data, function):
        assert_as_here(problem, Run(RUN.algorithm, RUN.step, 20, 100), Execution(scheduler=scheduler))

    killed_at = []

    def kill_one(done, total):
        if done > total / 4 and not killed_at:
            killed_at.append(done / total)
            workers[0].kill()

    monkeypatch.setattr(simulation, "_BATCH_SECONDS", 0)
    assert_as_here(FORMULA, RUN, Execution(scheduler=scheduler, progress=kill_one))
    assert killed_at[0] < 0.6
    assert workers[0].wait() != 0


def test_a_scheduler_without_workers_is_an_error(scheduler, monkeypatch):
    monkeypatch.setattr(pools, "WORKER_SECONDS", 0.2)
    with pytest.raises(InputError, match="has no workers"):
        simulate(FORMULA, RUN, ["objective"], execution=Execution(scheduler=scheduler))


def test_a_scheduler_that_cannot_be_reached_is_an_error(monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at '{address}'"):
            simulate(FORMULA, RUN, ["objective"], execution=Execution(scheduler=address))


@pytest.mark.parametrize("address", ["bogus://127.0.0.1:1", "127.0.0.1:port", "tcp://127.0.0.1"])
def test_a_malformed_address_is_an_error(address):
    with pytest.raises(InputError, match="check the address"):
        simulate(FORMULA, RUN, ["objective"], execution=Execution(scheduler=address))
