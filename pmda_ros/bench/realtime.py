"""Is the search fit for real time? Its speed against `mujoco.rollout`, its punctuality and its start-up."""

import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import mujoco
import mujoco.rollout
import numpy as np
from rich.table import Table

from pmda_ros.bench.row_file import Row
from pmda_ros.bench.session import Session
from pmda_ros.control.controller import DEADLINE_SHARE, Controller
from pmda_ros.control.lockstep import run_episode
from pmda_ros.control.plan import Plan
from pmda_ros.control.planner import Outcome
from pmda_ros.native.record import Vector
from pmda_ros.tasks.task import Task, load_task

TASKS = ("cartpole", "arm_reach")
TREES = ("pmda", "voot")
THREADS = (1, 2)
EPISODES = 1
QUICK_SECONDS = 0.1
FULL_PHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS

FIRST_PLAN = """
from pmda_ros import Controller, load_task
task = load_task("{task}")
Controller(task).plan(task.start(0))
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")), end="", flush=True)
"""


class Sample(NamedTuple):
    """One plan, and the reference rollouts that followed it."""

    search_steps: int
    search_seconds: float
    plan_seconds: float
    reference_steps: int
    reference_seconds: float


class TimedController(Controller):
    """Times its calls from outside, so that nothing before or after a plan's own clock readings is missed."""

    def __init__(self, task: Task, planner: str, threads: int) -> None:
        super().__init__(task, planner, threads=threads)
        self.search_seconds = self.plan_seconds = 0.0
        search = self._planner.search

        def timed_search(*arguments: Any, **options: Any) -> Outcome:
            began = time.monotonic()
            outcome = search(*arguments, **options)
            self.search_seconds = time.monotonic() - began
            return outcome

        self._planner.search = timed_search  # type: ignore[method-assign]

    def plan(self, *arguments: Any, **options: Any) -> Plan:
        began = time.monotonic()
        plan = super().plan(*arguments, **options)
        self.plan_seconds = time.monotonic() - began
        return plan


class Reference:
    """`mujoco.rollout` at its best: a standing pool, outputs allocated beforehand, no checks and no costs."""

    def __init__(self, model: mujoco.MjModel, threads: int) -> None:
        self._model, self._datas = model, [mujoco.MjData(model) for _ in range(threads)]
        self.pool = mujoco.rollout.Rollout(nthread=threads if threads > 1 else 0)  # 0 is the calling thread

    def replay(self, data: mujoco.MjData, plan: Plan) -> tuple[int, float]:
        """Roll the plan out from its state for about as many steps as its search took. Return steps and seconds."""
        model, threads = self._model, len(self._datas)
        ctrls = plan.schedules[0].rows[1:, model.nu : 2 * model.nu]
        length = len(ctrls)
        count = threads * math.ceil(plan.steps / length / threads)
        start = np.zeros(mujoco.mj_stateSize(model, FULL_PHYSICS))
        mujoco.mj_getState(model, data, start, FULL_PHYSICS)
        inputs = ([model] * count, self._datas, np.tile(start, (count, 1)), np.tile(ctrls, (count, 1, 1)))
        states = np.full((count, length, len(start)), np.nan)
        began = time.monotonic()
        self.pool.rollout(*inputs, nstep=length, state=states, skip_checks=True)
        seconds = time.monotonic() - began
        # After a warning it stops stepping and repeats the state, which would pass for speed.
        if not np.allclose(states[:, -1, 0], data.time + length * model.opt.timestep):
            raise RuntimeError("mujoco.rollout stopped before the horizon")
        return count * length, seconds


def closed_loop_samples(task: Task, planner: str, threads: int, quick: bool) -> list[Sample]:
    """Alternate the search and the reference plan by plan, so that both meet the same states and the same load."""
    samples = []
    reference, controller = Reference(task.planning_model, threads), TimedController(task, planner, threads)

    def record(data: mujoco.MjData, plan: Plan) -> None:
        timings = (controller.search_seconds, controller.plan_seconds)
        samples.append(Sample(plan.steps, *timings, *reference.replay(data, plan)))

    with controller, reference.pool:
        for seed in range(1 if quick else EPISODES):
            run_episode(controller, seed, QUICK_SECONDS if quick else None, watch=record)
    return samples


def first_plan(task: str, environment: Mapping[str, str]) -> tuple[float, float]:
    """Return the seconds from launching Python to having a plan, and the peak resident megabytes."""
    command = [sys.executable, "-c", FIRST_PLAN.format(task=task)]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **environment}) as child:
        report = child.stdout.readline() if child.stdout else ""
        seconds = time.monotonic() - began
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return seconds, int(report.split()[1]) / 1024


def closed_loop_row(task: str, planner: str, threads: int, quick: bool) -> Row:
    loaded = load_task(task)
    samples = closed_loop_samples(loaded, planner, threads, quick)
    return {
        "deadline": DEADLINE_SHARE * loaded.spec.period,
        **dict(zip(Sample._fields, np.transpose(samples), strict=True)),
    }


def closed_loop_tables(session: Session) -> Iterator[Table]:
    case = ("task", "planner", "threads")
    speed = Table(*case, "search", "mujoco.rollout", "ratio", title="Physics steps per second")
    speed.caption = "Same planning model, states and threads. The search also computes costs, but runs without "
    speed.caption += "MuJoCo's stage timers, which the Python bindings switch on."
    lateness = Table(*case, "plans", "p50", "p99", "max", title="Return after the deadline, ms")
    added = Table(*case, "p50", "p99", title="Controller.plan beyond its search, ms")
    cases = itertools.product(TASKS, TREES, THREADS)
    jobs = [dict(zip(case, values, strict=True), quick=session.quick) for values in cases]
    for row in session.timed_rows(closed_loop_row, jobs, "closed loops"):
        samples = (np.array(row[field]) for field in Sample._fields)
        search_steps, search_seconds, plan_seconds, reference_steps, reference_seconds = samples
        own, reference = search_steps.sum() / search_seconds.sum(), reference_steps.sum() / reference_seconds.sum()
        overrun = plan_seconds - row["deadline"]
        names = [str(row[key]) for key in case]
        speed.add_row(*names, f"{own:,.0f}", f"{reference:,.0f}", f"{own / reference:.2f}")
        lateness.add_row(*names, str(len(overrun)), *_milliseconds(overrun, 50, 99, 100))
        added.add_row(*names, *_milliseconds(plan_seconds - search_seconds, 50, 99))
    yield from (speed, lateness, added)


def _milliseconds(seconds: Vector, *percentiles: float) -> list[str]:
    return [f"{1e3 * value:.3f}" for value in np.percentile(seconds, percentiles)]


def start_up_row(quick: bool) -> Row:
    """Time all starts as one job, since the warm ones use the cache that the cold one filled."""
    with tempfile.TemporaryDirectory() as empty:
        # Compiled code does not depend on the task, so one cold start serves all. A quick run uses the usual cache.
        starts = [(TASKS[0], "warm")] if quick else [(TASKS[0], "cold"), *((task, "warm") for task in TASKS)]
        environment = {} if quick else {"PMDA_CACHE_DIR": empty}
        return {"starts": [(task, cache, *first_plan(task, environment)) for task, cache in starts]}


def run(session: Session) -> Iterator[Table]:
    yield from closed_loop_tables(session)
    table = Table("task", "cache", "seconds", "peak MB", title="From launch to the first plan")
    (row,) = session.timed_rows(start_up_row, [{"quick": session.quick}], "start-up")
    for task, cache, seconds, megabytes in row["starts"]:
        table.add_row(task, cache, f"{seconds:.1f}", f"{megabytes:.0f}")
    yield table
