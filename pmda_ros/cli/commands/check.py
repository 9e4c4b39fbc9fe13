"""`pmda check`: is a task valid, and how much search fits in its period on this machine?"""

import argparse
from collections import Counter

import numpy as np

from pmda_ros.cli.any_task import load_any_task
from pmda_ros.cli.commands.packing import check_packing
from pmda_ros.cli.options import run_options
from pmda_ros.cli.output import COMPILING, print_report, progress_bars
from pmda_ros.mpc.controller import DEADLINE_SHARE, Controller
from pmda_ros.mpc.rollout.parameterisation import supplied_limits
from pmda_ros.packing.task import PackingTask
from pmda_ros.physics.planning_model import PROBE_STEPS, TOLERATED_ERROR, prediction_error
from pmda_ros.physics.savings import savings
from pmda_ros.search.engine.parallel import thread_count
from pmda_ros.sim.episode import Episode
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.task import Task

TRIAL_PLANS = 25
ROLLOUTS_PER_CONTROL = 4  # fewer than this rarely give good control


def main(arguments: argparse.Namespace) -> int:
    options = run_options(arguments)
    task = load_any_task(options.task, options.overrides)
    if isinstance(task, PackingTask):
        return check_packing(task, options)
    with progress_bars() as progress:
        progress.add_task(COMPILING, total=None)
        controller = Controller(task)
    with controller:
        episode = run_episode(controller, 0, TRIAL_PLANS * task.spec.period)
    print_report(f"{task.path} is valid", True, [*_about_task(task, episode), *_about_search(task, episode)])
    return 0


def _about_task(task: Task, episode: Episode) -> list[tuple[str, str]]:
    model, spec = task.model, task.spec
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(task.actuators.kind).items())
    costs = ", ".join(f"{name} {cost:.3g}" for name, cost in zip(episode.terms, episode.costs[0], strict=True))
    contacts = "allowed" if spec.allow_contact is True else f"{len(task.limits.forbidden)} pairs of geoms forbidden"
    rows = [
        ("model", f"{model.nv} degrees of freedom; controls: {kinds}"),
        ("command order", ", ".join(spec.robot.joints or task.actuators.names)),
        ("costs at the start", costs),
        ("contacts", contacts),
    ]
    for key, limits in supplied_limits(task).items():
        if limits:
            values = ", ".join(f"{name} {value:.3g}" for name, value in limits.items())
            rows.append(("supplied limit", f"robot.{key} is not stated, so plans keep to: {values}"))
    if touching := task.limits.touching(task.start(0)):
        rows.append(("advice", f"it starts in forbidden contact ({touching}); list such pairs in allow_contact"))
    return rows


def _about_search(task: Task, episode: Episode) -> list[tuple[str, str]]:
    spec, cheap, result = task.spec, task.planning_model, episode.summary()
    timestep = cheap.opt.timestep
    steps = int(np.ceil(spec.horizon / timestep - 1e-6))
    rollouts = result["steps_per_plan"] / steps
    error = prediction_error(task.model, cheap, task.actuators, task.start(None), PROBE_STEPS * timestep)
    budget = f"{1e3 * DEADLINE_SHARE * spec.period:.3g} ms on {thread_count(None)} thread(s)"
    rows = [
        ("planning model", f"{steps} steps of {1e3 * timestep:.3g} ms; its motion differs by {error:.0%}"),
        ("search per plan", f"{result['steps_per_plan']:.0f} steps, as many as {rollouts:.0f} rollouts, in {budget}"),
    ]
    if error > TOLERATED_ERROR:
        rows.append(("advice", "the planning model predicts poorly: lower `timestep`"))
    if rollouts < ROLLOUTS_PER_CONTROL * task.model.nu:
        rows.append(("advice", "that is little search: raise `period` or `timestep`, or simplify collision shapes"))
    for setting, gain, error in savings(task.model, cheap, task.actuators, task.start(None), spec.horizon, spec.period):
        offer = f"--set {setting}: rollouts {gain:.1f} times cheaper; near the start, motion differs by {error:.0%}"
        rows.append(("worth trying", offer))
    return rows
