"""Threads for compiled code, on which a MuJoCo error is a status and not the end of the process."""

import ctypes
import time
import weakref
from collections.abc import Sequence

import mujoco
import numpy as np

from pmda_ros.native.jit import Callback, by_address, compiled, external
from pmda_ros.native.record import CInt, IntMatrix, Ints, Record
from pmda_ros.physics.capi import library


class _BatchConfig(ctypes.Structure):
    _fields_ = (("nthread", ctypes.c_int), ("persistent", ctypes.c_bool))


_pointer, _int = ctypes.c_void_p, ctypes.c_int
library.mjb_makeBatch.argtypes = (_pointer, _int, _pointer, _pointer, _int)
library.mjb_makeBatch.restype = _pointer
library.mjb_apply.argtypes = (_pointer, _pointer, _int, _pointer, _pointer, _int)
library.mjb_error.argtypes = (_pointer, _int)
library.mjb_error.restype = ctypes.c_char_p
library.mjb_deleteBatch.argtypes = (_pointer,)
TIMER = _pointer.in_dll(library, "mjcb_time")
THREAD_CLOCK = time.CLOCK_THREAD_CPUTIME_ID


class Jobs(Record):
    function: int
    arguments: Ints  # (threads,)
    timed: bool
    clocks: IntMatrix  # by thread: room for a timespec, then the nanoseconds of CPU time in its jobs


@external
def clock_gettime(clock: CInt, timespec: int) -> CInt:
    raise NotImplementedError


@compiled
def _thread_nanoseconds(timespec: Ints) -> int:
    clock_gettime(THREAD_CLOCK, timespec.ctypes.data)
    return int(timespec[0] * 10**9 + timespec[1])


@by_address
def _call_job(address: int, argument: int) -> None: ...


@Callback
def _run_job(_model: int, _data: int, index: CInt, jobs: Jobs) -> None:
    clock = jobs.clocks[index]
    began = _thread_nanoseconds(clock) if jobs.timed else 0
    _call_job(jobs.function, jobs.arguments[index])
    if jobs.timed:
        clock[2] += _thread_nanoseconds(clock) - began


@Callback
def _no_time() -> float:
    return 0.0


class Workers:
    """Runs one Callback on several records at once, the caller's thread included, without the GIL.

    Only mjb_apply traps MuJoCo's errors. The batch is a thread pool and nothing more: jobs bring their own mjData.
    """

    def __init__(self, function: Callback, records: Sequence[Record], timed: bool = False) -> None:
        self.last_error = ""
        self._records = records
        self._jobs = Jobs(
            function=function.address,
            arguments=np.array([record.address for record in records]),
            timed=timed,
            clocks=np.zeros((len(records), 3)),
        )
        self._no_time = _no_time.address
        empty = mujoco.MjModel.from_xml_string('<mujoco><size memory="16K"/></mujoco>')
        config = _BatchConfig(len(records), False)
        self._batch = library.mjb_makeBatch(empty._address, len(records), ctypes.byref(config), None, 0)
        if not self._batch:
            raise MemoryError(f"MuJoCo could not start {len(records)} threads")
        self.close = weakref.finalize(self, library.mjb_deleteBatch, self._batch)
        self.close.atexit = False  # a daemon thread may still be searching
        # Converted once, since ctypes would do it at every call.
        self._call = (_pointer(self._batch), None, _int(0), _pointer(_run_job.address), _pointer(self._jobs.address), 0)

    @property
    def cpu_seconds(self) -> float:
        """Spent inside the jobs so far, by all threads, if they are `timed`."""
        return 1e-9 * int(self._jobs.clocks[:, 2].sum())

    def run(self) -> bool:
        """Return whether every job ran to its end. An error ends only the job that it occurred in."""
        if not self.close.alive:
            raise RuntimeError("the planner is closed")
        # The Python bindings have MuJoCo time each stage of a step, which is a third of a small model's step.
        timer, TIMER.value = TIMER.value, self._no_time
        try:
            if not library.mjb_apply(*self._call):
                return True
        finally:
            if timer != self._no_time:  # else another search is running, and will put it back
                TIMER.value = timer
        self.last_error = max(library.mjb_error(self._batch, job) for job in range(len(self._records))).decode()
        return False
