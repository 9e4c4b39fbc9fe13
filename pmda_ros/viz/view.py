"""The live viewer. It runs in a process of its own, so that drawing never holds up a control loop.

That process gets the model, and answers once it has started. After that, each empty message asks for one state.
"""

import contextlib
import math
import os
import subprocess
import sys
import time
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Self

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector
from pmda_ros.viz.marks import Mark
from pmda_ros.viz.paths import Paths, path_marks

SHOWN_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
SHORTEST_FRAME = 0.015  # seconds
LONGEST_CATCH_UP = 0.05  # the wait for a plan is made up for; a longer one slows the run
LONGEST_WAIT = 30.0  # for somebody to watch
LONGEST_EXIT = 5.0
NICENESS = 10  # the planner comes first


def join_run() -> tuple[Connection, mujoco.MjModel]:
    """In the viewer's process: return its end of the pipe, and the model."""
    os.nice(NICENESS)
    pipe = Connection(int(sys.argv[1]))
    return pipe, pipe.recv()


def take_state(model: mujoco.MjModel, data: mujoco.MjData, state: Vector, paths: Paths | None) -> list[Mark]:
    """In the viewer's process: pose `data` as a message says, and return what to draw over it."""
    mujoco.mj_setState(model, data, state, SHOWN_STATE)
    mujoco.mj_fwdKinematics(model, data)
    return path_marks(paths, model.stat.extent) if paths else []


class Viewer:
    """MuJoCo's viewer: a window, or without a display, a page on loopback. Nothing done in it reaches the robot.

    Entering waits for the first picture to be drawn, or `patience` seconds if no browser comes.
    """

    def __init__(self, model: mujoco.MjModel, patience: float = LONGEST_WAIT) -> None:
        self._model, self._patience = model, patience
        self._due, self._open = -math.inf, True

    def __enter__(self) -> Self:
        in_browser = not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
        self._pipe, far_end = Pipe()
        with far_end:
            module = f"pmda_ros.viz.{'browser' if in_browser else 'window'}"
            command = [sys.executable, "-m", module, str(far_end.fileno())]
            # Standard output is kept for the result. In its own session, the viewer leaves Ctrl-C to this process.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[far_end.fileno()], start_new_session=True
            )
        try:
            self._pipe.send(self._model)
            self._pipe.recv_bytes()
            if in_browser:
                print(f"Waiting up to {self._patience:g} s for a browser to open that page", file=sys.stderr)
            self._pipe.poll(self._patience)
        except (EOFError, ConnectionError):
            self.__exit__()
            hint = "" if in_browser else "; to watch in a browser, unset DISPLAY and WAYLAND_DISPLAY"
            raise InputError(f"the viewer could not start{hint}") from None
        except KeyboardInterrupt:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(LONGEST_EXIT)
        self._process.kill()
        self._process.wait()

    def show(self, data: mujoco.MjData, paths: Paths | None = None) -> bool:
        """Hand over a state if the viewer is ready for one; never waits. Return False once it has been closed."""
        now = time.monotonic()
        if self._open and now >= self._due and self._pipe.poll():
            self._due = now + SHORTEST_FRAME
            state = np.empty(mujoco.mj_stateSize(self._model, SHOWN_STATE))
            mujoco.mj_getState(self._model, data, state, SHOWN_STATE)
            try:
                self._pipe.recv_bytes()
                self._pipe.send((state, paths))
            except (EOFError, ConnectionError):
                self._open = False
        return self._open


class PacedViewer(Viewer):
    """For a simulation that could run faster than real time: `show` waits until the state is due."""

    _zero = -math.inf  # the steady time at which data.time was 0

    def show(self, data: mujoco.MjData, paths: Paths | None = None) -> bool:
        now = time.monotonic()
        self._zero = max(self._zero, now - data.time - LONGEST_CATCH_UP)
        time.sleep(max(self._zero + data.time - now, 0.0))
        return super().show(data, paths)
