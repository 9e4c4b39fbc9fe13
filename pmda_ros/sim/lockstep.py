"""The closed loop without ROS: the simulation waits for each plan."""

import math
from collections.abc import Callable

import mujoco

from pmda_ros.mpc.controller import DEADLINE_SHARE, Controller
from pmda_ros.mpc.plan import Plan
from pmda_ros.physics.stability import step_stably
from pmda_ros.sim.episode import FRAME_SECONDS, LATE_SECONDS, Episode, Paths, PlanRow, Recorder


def run_episode(
    controller: Controller,
    seed: int,
    seconds: float | None = None,
    deadline: float | None = None,
    steps: int | None = None,
    watch: Callable[[mujoco.MjData, Plan], None] | None = None,
    show: Callable[[mujoco.MjData, Paths], bool] | None = None,
    record_paths: bool = False,
) -> Episode:
    """Run the controller's task from the seed's start.

    `watch` is called with each new plan. `show` follows every physics step, and ends the run by returning False.
    """
    task = controller.task
    model, period = task.model, task.spec.period
    if deadline is None and steps is None:
        deadline = DEADLINE_SHARE * period
    data, recorder = task.start(seed), Recorder(task, controller.objective)
    controller.reset()
    recorder.sample(data)
    half_step, due, frame = model.opt.timestep / 2, 0.0, 0
    while data.time < (seconds or task.spec.seconds) - half_step or not due:
        plan = controller.plan(data, deadline, steps)
        missed = deadline is not None and plan.elapsed > deadline + LATE_SECONDS
        recorder.add_plan(PlanRow(plan.elapsed, plan.simulations, plan.steps, missed))
        if watch:
            watch(data, plan)
        due = max(due + period, data.time + 2 * half_step)
        paths = Paths(
            plan.path, controller.explored() if show or record_paths else [], controller.objective.goal_point()
        )
        if record_paths and frame * FRAME_SECONDS < due - half_step:  # only those that a video will show
            recorder.add_paths(data.time, paths)
            frame = math.ceil((due - half_step) / FRAME_SECONDS)
        while data.time < due - half_step:
            data.ctrl[:] = plan.action(data.time + half_step)
            step_stably(model, data)
            recorder.sample(data)
            if show and not show(data, paths):
                return recorder.finish(controller.planner)
    return recorder.finish(controller.planner)
