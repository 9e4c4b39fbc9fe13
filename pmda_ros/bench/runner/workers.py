"""Where jobs run: in a pool of processes, or on a Dask cluster."""

import fcntl
import functools
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from pmda_ros.bench.runner.provenance import code_digest, hardware, versions
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.errors import InputError, require_extra
from pmda_ros.native.cache import cache_root
from pmda_ros.native.numba_internals import event

CONNECT_SECONDS = 10

Job = Callable[..., Row]


def run_job(function: Job, job: Row) -> Row:
    began = time.monotonic()
    result = function(**job)
    return {"result": result, "seconds": time.monotonic() - began, "versions": versions(), "hardware": hardware()}


def run_in_worker(function: Job, job: Row, code: str | None) -> Row:
    """`code` is the digest that this worker's installation must have."""
    if code and code != code_digest(function):
        raise InputError(f"a worker has other source code or libraries than this computer; it has {versions()}")
    _take_turns_to_compile()
    return run_job(function, job)


class _CompilerTurns(event.Listener):
    """Widens Numba's compiler lock to all who share the cache: one compiles, and the others then load its work."""

    def __init__(self) -> None:
        self._thread = threading.local()

    def on_start(self, _: Any) -> None:
        held = vars(self._thread)
        held["depth"] = held.get("depth", 0) + 1
        if held["depth"] == 1:
            with suppress(OSError):  # a cache that cannot be written has nothing to share
                cache_root().mkdir(parents=True, exist_ok=True)
                held["file"] = (cache_root() / "compiling.lock").open("a")
                fcntl.flock(held["file"], fcntl.LOCK_EX)

    def on_end(self, _: Any) -> None:
        held = vars(self._thread)
        held["depth"] = max(held.get("depth", 0) - 1, 0)
        if not held["depth"] and "file" in held:
            held.pop("file").close()


_TURNS = _CompilerTurns()


@functools.cache
def _take_turns_to_compile() -> None:
    event.register("numba:compiler_lock", _TURNS)


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Its workers end with the block, even in mid-job, or with this process if that is killed."""
    lifeline, held = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("spawn")
    with lifeline, ProcessPoolExecutor(workers, context, _start_worker, (lifeline,)) as pool, held:
        yield pool


def _start_worker(lifeline: Connection) -> None:
    def end_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    require_extra("bench", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
