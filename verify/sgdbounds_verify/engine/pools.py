"""Where batches run: threads here, or the workers of a Dask cluster."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import sgdbounds_bounds
import sgdbounds_verify
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.engine.batches import Batch, Job, run_batch

CONNECT_SECONDS = 5
WORKER_SECONDS = 30


@dataclass(frozen=True)
class Pool:
    """Workers that run batches of one job.

    `submit(first, count, report)` starts a batch. `watch` raises if no worker is left to finish them.
    """

    workers: int
    submit: Callable[..., Future]
    watch: Callable[[], None] = lambda: None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(job: Job, workers: int | None) -> Iterator[Pool]:
    # A user's Python function holds the interpreter's lock, and need not be safe in threads.
    count = (workers or available_cores()) if job.executable.compiled else 1
    stop = threading.Event()
    with ThreadPoolExecutor(count) as executor:
        try:
            yield Pool(count, partial(executor.submit, partial(run_batch, job, stop)))
        finally:
            stop.set()


@cache
def fingerprint() -> str:
    """A digest of the code that a batch runs. Two copies may differ although their version numbers agree."""
    folders = [Path(package.__path__[0]) for package in (sgdbounds_bounds, sgdbounds_verify)]
    texts = sorted(path.read_text("utf-8") for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def _lacking(who: str) -> InputError:
    return InputError(
        f"{who} lacks this version of sgdbounds; install the same one on the scheduler and on every worker"
    )


def _remote_batch(expected: str, *arguments: Any) -> Batch | None:
    """Every batch looks for itself, since a worker may join at any time."""
    if fingerprint() != expected:
        raise _lacking("a Dask worker")
    return run_batch(*arguments)


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the scheduler at {quote(address)} has no workers, or has lost them all; start one with dask worker"
        ) from None


def _require_version(client: Any, address: str) -> None:
    try:
        found = client.run_on_scheduler(fingerprint)
    except (ImportError, AttributeError):
        found = None
    if found != fingerprint():
        raise _lacking(f"the Dask scheduler at {quote(address)}")
    _require_workers(client, address)
    for worker, found in client.run(fingerprint, on_error="return").items():
        if found != fingerprint() and not isinstance(found, OSError):  # one that has just died does no harm
            raise _lacking(f"the Dask worker at {quote(worker)}")


@contextmanager
def cluster(job: Job, address: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with pip install 'sgdbounds[cluster]'") from None
    try:
        # The client would take long over a malformed address, and then fail to close.
        distributed.comm.get_address_host_port(distributed.comm.normalize_address(address))
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, NotImplementedError):
        raise InputError(
            f"no Dask scheduler answers at {quote(address)}; check the address, such as tcp://host:8786, "
            "or leave it out to run here"
        ) from None
    with client:
        stop, executor = distributed.Event(client=client), client.get_executor(pure=False)

        def submit(first: int, count: int, report: Any) -> Future:
            """A batch on a cluster cannot report before it finishes."""
            return executor.submit(_remote_batch, fingerprint(), held, stop, first, count)

        try:
            _require_version(client, address)
            # As a task's result the job is sent once, and is made again if the worker that holds it dies.
            held = client.submit(copy, job, pure=False)
            yield Pool(
                max(1, sum(client.nthreads().values())), submit, partial(_require_workers, client, address)
            )
        except ImportError as error:
            raise InputError(
                f"a Dask worker lacks the module {quote(error.name)}; install it there"
            ) from None
        except (distributed.KilledWorker, distributed.client.ClosedClientError, CancelledError, OSError):
            raise InputError(f"the cluster at {quote(address)} failed in mid-run; see its logs") from None
        finally:
            if client.status == "running" and client.scheduler is not None:
                with suppress(OSError):
                    stop.set()
