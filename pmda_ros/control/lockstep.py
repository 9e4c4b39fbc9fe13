"""The closed loop without ROS: the simulation waits for each plan."""

from collections.abc import Callable

import mujoco

from pmda_ros.control.controller import DEADLINE_SHARE, Controller
from pmda_ros.control.episode import LATE_SECONDS, Episode, PlanRow, Recorder
from pmda_ros.control.plan import Plan


def run_episode(
    controller: Controller,
    seed: int,
    seconds: float | None = None,
    deadline: float | None = None,
    steps: int | None = None,
    watch: Callable[[mujoco.MjData, Plan], None] | None = None,
) -> Episode:
    """Run the controller's task from the seed's start. `watch` is called with each new plan."""
    task = controller.task
    model, period = task.model, task.spec.period
    if deadline is None and steps is None:
        deadline = DEADLINE_SHARE * period
    data, recorder = task.start(seed), Recorder(task)
    controller.reset()
    recorder.sample(data)
    half_step, due = model.opt.timestep / 2, 0.0
    while data.time < (seconds or task.spec.seconds) - half_step or not due:
        plan = controller.plan(data, deadline, steps)
        missed = deadline is not None and plan.elapsed > deadline + LATE_SECONDS
        recorder.add_plan(PlanRow(plan.elapsed, plan.simulations, plan.steps, missed))
        if watch:
            watch(data, plan)
        due = max(due + period, data.time + 2 * half_step)
        while data.time < due - half_step:
            data.ctrl[:] = plan.action(data.time + half_step)
            mujoco.mj_step(model, data)
            recorder.sample(data)
    return recorder.finish(controller.planner)
