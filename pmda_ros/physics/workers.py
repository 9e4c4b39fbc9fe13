"""Threads for compiled code, on which a MuJoCo error is a status and not the end of the process."""

import ctypes
import weakref
from collections.abc import Sequence

import mujoco
import numpy as np

from pmda_ros.native.jit import Callback, by_address
from pmda_ros.native.record import CInt, Ints, Record
from pmda_ros.physics.library import library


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


class Jobs(Record):
    function: int
    arguments: Ints  # (threads,)


@by_address
def _call_job(address: int, argument: int) -> None: ...


@Callback
def _run_job(_model: int, _data: int, index: CInt, jobs: Jobs) -> None:
    _call_job(jobs.function, jobs.arguments[index])


@Callback
def _no_time() -> float:
    return 0.0


class Workers:
    """Runs one Callback on several records at once, the caller's thread included, without the GIL.

    Only mjb_apply traps MuJoCo's errors. The batch is a thread pool and nothing more: jobs bring their own mjData.
    """

    def __init__(self, function: Callback, records: Sequence[Record]) -> None:
        self.last_error = ""
        self._records = records
        self._jobs = Jobs(function=function.address, arguments=np.array([record.address for record in records]))
        self._entry, self._no_time = _run_job.address, _no_time.address
        empty = mujoco.MjModel.from_xml_string('<mujoco><size memory="16K"/></mujoco>')
        config = _BatchConfig(len(records), False)
        self._batch = library.mjb_makeBatch(empty._address, len(records), ctypes.byref(config), None, 0)
        if not self._batch:
            raise MemoryError(f"MuJoCo could not start {len(records)} threads")
        self.close = weakref.finalize(self, library.mjb_deleteBatch, self._batch)
        self.close.atexit = False  # a daemon thread may still be searching

    def run(self) -> bool:
        """Return whether every job ran to its end. An error ends only the job that it occurred in."""
        if not self.close.alive:
            raise RuntimeError("the planner is closed")
        # The Python bindings have MuJoCo time each stage of a step, which is a third of a small model's step.
        timer, TIMER.value = TIMER.value, self._no_time
        try:
            if not library.mjb_apply(self._batch, None, 0, self._entry, self._jobs.address, 0):
                return True
        finally:
            if timer != self._no_time:  # else another search is running, and will put it back
                TIMER.value = timer
        self.last_error = max(library.mjb_error(self._batch, job) for job in range(len(self._records))).decode()
        return False
