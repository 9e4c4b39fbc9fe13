"""Steps per second against `mujoco.rollout` and by threads, and how late plans return."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np
from rich.table import Table

from pmda_ros.bench.realtime_rollout import Reference
from pmda_ros.bench.row_file import Row
from pmda_ros.bench.session import Session
from pmda_ros.control.controller import DEADLINE_SHARE, Controller
from pmda_ros.control.lockstep import run_episode
from pmda_ros.control.plan import Plan
from pmda_ros.tasks.task import load_task

TASKS = ("cartpole", "arm_reach")
TREES = ("pmda", "voot")
THREADS = (1, 2)
SEED = 100
SECONDS, QUICK_SECONDS = 2.0, 0.04
SAMPLE = ("steps", "seconds", "reference_steps", "reference_seconds")


class TimedController(Controller):
    """Times its calls from outside, so that nothing before or after a plan's own clock readings is missed."""

    plan_seconds = 0.0

    def plan(self, *arguments: Any, **options: Any) -> Plan:
        began = time.monotonic()
        plan = super().plan(*arguments, **options)
        self.plan_seconds = time.monotonic() - began
        return plan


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
