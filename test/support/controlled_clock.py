"""Run as a script: plans on a clock that only work moves, and prints the results as JSON.

It needs a process of its own, since compiled code is bound to its clock as it loads.
"""

import ctypes
import json
import os
import time

import llvmlite.binding
import mujoco

from pmda_ros import Controller, Packer, load_packing, load_task
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.search.registry import PLANNER_NAMES
from pmda_ros.sim.lockstep import run_episode

STEP_SECONDS = 20e-6  # what one physics step costs
READING_SECONDS = 200e-6  # packing takes no physics steps, so there each look at the clock costs this
DEADLINE, PACKING_DEADLINE, PLANS = 0.012, 0.5, 5
RUNAWAY_SECONDS = 10.0  # far more than all the deadlines together


class Clock:
    def __init__(self):
        self.now = self.per_reading = 0.0
        gettime = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_int64))(self._gettime)
        step = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: self._advance(STEP_SECONDS))
        self._callbacks = gettime, step
        llvmlite.binding.add_symbol("clock_gettime", ctypes.cast(gettime, ctypes.c_void_p).value)
        mujoco.set_mjcb_control(step)
        time.monotonic = self._read

    def _advance(self, seconds):
        self.now += seconds
        if self.now > RUNAWAY_SECONDS:
            os.write(2, b"a search ran on, far past its deadline\n")
            os._exit(1)

    def _read(self):
        self._advance(self.per_reading)
        return self.now

    def _gettime(self, _, timespec):
        timespec[0], timespec[1] = divmod(round(1e9 * self._read()), 10**9)
        return 0


def durations(clock, task, planner, threads=1, **options):
    data, seconds = task.start(0), []
    with Controller(task, planner, threads=threads) as controller:
        for _ in range(PLANS):
            began = clock.now
            controller.plan(data, **{"deadline": DEADLINE} | options)
            seconds.append(clock.now - began)
            data.time += task.spec.period
    return seconds


def misses(task, deadline):
    with Controller(task, threads=1) as controller:
        return run_episode(controller, 0, PLANS * task.spec.period, deadline).summary()["deadline_misses"]


def main():
    cartpole, arm = load_task("cartpole"), load_task("arm_reach")
    replaying = load_task("cartpole", {"planner.choice": "visits"})
    rollout = STEP_SECONDS * horizon_steps(cartpole)
    clock = Clock()
    cases = {name: durations(clock, cartpole, name) for name in PLANNER_NAMES}
    cases["arm"] = durations(clock, arm, "pmda")
    cases["delayed"] = durations(clock, arm, "pmda", delay=0.06)
    cases["replaying"] = durations(clock, replaying, "pw")
    results = {
        "cases": cases,
        "rollout": rollout,
        "two_threads": durations(clock, cartpole, "pmda", threads=2),
        "by_default": [seconds / cartpole.spec.period for seconds in durations(clock, cartpole, None, deadline=None)],
        "misses_with_time": misses(cartpole, DEADLINE),
        "misses_without": misses(load_task("cartpole", {"timestep": 0.005}), 1e-6),
    }
    with Packer(load_packing("packing"), threads=1) as packer:
        clock.per_reading, began = READING_SECONDS, clock.now
        packer.plan(deadline=PACKING_DEADLINE)
        results["packing"] = clock.now - began
    print(json.dumps(results))


if __name__ == "__main__":
    main()
