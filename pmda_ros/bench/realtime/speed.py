"""Steps per second against `mujoco.rollout` and by threads, and how late plans return."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.mpc.controller import DEADLINE_SHARE, Controller
from pmda_ros.mpc.plan import Plan
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.task import load_task

TASKS = ("cartpole", "arm_reach")
TREES = ("pmda", "voot")
THREADS = (1, 2)
SEED = 100
SECONDS, QUICK_SECONDS = 1.5, 0.04
SAMPLE = ("steps", "seconds", "reference_steps", "reference_seconds")
FULL_PHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS


class TimedController(Controller):
    """Times its calls from outside, so that nothing before or after a plan's own clock readings is missed."""

    plan_seconds = 0.0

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


def speed_row(task: str, planner: str, threads: int, duration: float) -> Row:
    """Alternate the search and the reference plan by plan, so that both meet the same states and the same load."""
    loaded, samples = load_task(task), []
    reference, controller = Reference(loaded.planning_model, threads), TimedController(loaded, planner, SEED, threads)

    def record(data: mujoco.MjData, plan: Plan) -> None:
        samples.append((plan.steps, controller.plan_seconds, *reference.replay(data, plan)))

    with controller, reference.pool:
        run_episode(controller, SEED, duration, watch=record)
    return {"deadline": DEADLINE_SHARE * loaded.spec.period, **dict(zip(SAMPLE, np.transpose(samples), strict=True))}


def tables(session: Session) -> Iterator[Table]:
    case = ("task", "planner", "threads")
    speed = Table(*case, "search", "times one thread", "times mujoco.rollout", title="Physics steps per second")
    speed.caption = "Same planning model, states and threads. The search also computes costs, but runs without "
    speed.caption += "MuJoCo's stage timers, which the Python bindings switch on."
    lateness = Table(*case, "plans", "p50", "p99", "max", title="Return after the deadline, ms")
    duration = QUICK_SECONDS if session.quick else SECONDS
    jobs = [dict(zip(case, each, strict=True), duration=duration) for each in itertools.product(TASKS, TREES, THREADS)]
    rates = {}
    for row in session.timed_rows(speed_row, jobs, "speed"):
        steps, seconds, reference_steps, reference_seconds = (np.sum(row[field]) for field in SAMPLE)
        rates[row["threads"]] = own = steps / seconds
        ratios = (own / rates[1], own / (reference_steps / reference_seconds))
        overrun, names = 1e3 * (np.array(row["seconds"]) - row["deadline"]), [str(row[key]) for key in case]
        speed.add_row(*names, f"{own:,.0f}", *(f"{ratio:.2f}" for ratio in ratios))
        lateness.add_row(*names, str(len(overrun)), *(f"{late:.3f}" for late in np.percentile(overrun, (50, 99, 100))))
    yield from (speed, lateness)
