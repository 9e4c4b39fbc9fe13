"""The CPU time that `Controller.plan` takes beyond its compiled search."""

import time
from collections.abc import Iterator

import mujoco
import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.commands.command import CommandHistory
from pmda_ros.mpc.controller import Controller
from pmda_ros.native.record import Matrix
from pmda_ros.tasks.task import Task, load_task

TASKS = ("cartpole", "arm_reach", "acrobot", "push", "mobile_base", "quadrotor", "walker", "ant", "humanoid")
SEED = 100
PLANS, QUICK_PLANS = 60, 4
DEADLINE = 0.005  # long enough for the search to take over the processor's caches
COMMAND_PERIOD = 0.01


def added_seconds(task: Task, delayed: bool, plans: int) -> Matrix:
    """Return for each plan of a closed loop the time outside the search, and the part of it spent on prediction."""
    data, history, period, rows = task.start(SEED), CommandHistory(COMMAND_PERIOD), task.spec.period, []
    with Controller(task, seed=SEED, threads=1) as controller:
        for index in range(plans + 1):
            delay, sent = (period, history.snapshot()) if delayed else (0.0, None)
            before, began = controller.cpu_seconds, time.thread_time()
            plan = controller.plan(data, DEADLINE, delay=delay, sent=sent)
            seconds = time.thread_time() - began
            search, prediction = np.subtract(controller.cpu_seconds, before)
            rows.append((seconds - search, prediction))
            while (began := data.time) < (index + 1) * period - 1e-9:
                data.ctrl = ctrl = plan.action(began + COMMAND_PERIOD / 2)
                history.add(began, ctrl)
                while data.time < began + COMMAND_PERIOD - 1e-9:
                    mujoco.mj_step(task.model, data)
    return np.array(rows[1:])  # the first also works out how to hold the pose


def added_row(task: str, plans: int) -> Row:
    loaded = load_task(task)
    return {"plain": added_seconds(loaded, False, plans), "delayed": added_seconds(loaded, True, plans)}


def tables(session: Session) -> Iterator[Table]:
    columns = ("task", "plain", "p95", "with delay and sent", "p95", "of that, prediction's physics", "the rest")
    table = Table(*columns, title="Controller.plan beyond its search, µs of CPU")
    table.caption = "Medians, unless marked. The delay is one period, across which MuJoCo is stepped."
    tasks, plans = (TASKS[:2], QUICK_PLANS) if session.quick else (TASKS, PLANS)
    for row in session.timed_rows(added_row, [{"task": task, "plans": plans} for task in tasks], "plan"):
        (plain, _), (delayed, physics) = np.transpose(row["plain"]), np.transpose(row["delayed"])
        spreads = np.percentile([plain, delayed], (50, 95), axis=1).T.ravel()
        figures = (*spreads, np.median(physics), np.median(delayed - physics))
        table.add_row(row["task"], *(f"{1e6 * figure:.0f}" for figure in figures))
    yield table
