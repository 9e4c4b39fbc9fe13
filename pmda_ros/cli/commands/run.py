"""`pmda run` and `pmda sim`: a closed loop and its result."""

import argparse
import json
from contextlib import ExitStack

import numpy as np

from pmda_ros.cli.any_task import load_any_task
from pmda_ros.cli.commands.gazebo import simulate_in_gazebo
from pmda_ros.cli.commands.packing import run_packing
from pmda_ros.cli.commands.sim import simulate
from pmda_ros.cli.options import RunOptions, refuse, run_options
from pmda_ros.cli.output import COMPILING, print_report, progress_bars
from pmda_ros.errors import InputError
from pmda_ros.mpc.controller import Controller
from pmda_ros.packing.task import PackingTask
from pmda_ros.sim.episode import FRAME_SECONDS, Episode
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.task import Task
from pmda_ros.viz.plot import check_plot, write_plot
from pmda_ros.viz.video import check_video, episode_images, write_video
from pmda_ros.viz.view import PacedViewer


def main(arguments: argparse.Namespace) -> int:
    options = run_options(arguments)
    task = load_any_task(options.task, options.overrides)
    if options.plot:
        check_plot(options.plot)
    if options.video:
        check_video(options.video)
    over_ros = arguments.command == "sim"
    if (options.node or options.sim) and not over_ros:
        raise InputError("--set node.KEY and sim.KEY are for `pmda sim`; `pmda run` starts no nodes")
    in_gazebo = over_ros and arguments.gazebo
    if isinstance(task, PackingTask):
        if in_gazebo:
            raise InputError(f"--gazebo is for control tasks, and {task.name} is a packing task")
        return run_packing(task, options, over_ros, arguments.json)
    refuse(options, ["simulations", "speed"], f"is for packing, and {task.name} is a control task")
    close_loop = simulate_in_gazebo if in_gazebo else simulate if over_ros else _run_in_lockstep
    episode = close_loop(task, options)
    if arguments.json:
        print(json.dumps(episode.summary()))
    else:
        _print_result(task, episode)
    if options.plot:
        write_plot(options.plot, task, episode)
    if options.video:
        with progress_bars() as progress:
            frames = np.ptp(episode.times) / FRAME_SECONDS + 1
            images = progress.track(episode_images(task.model, episode), frames, description="Drawing the video")
            write_video(options.video, images)
    return 0 if episode.success else 1


def _run_in_lockstep(task: Task, options: RunOptions) -> Episode:
    with ExitStack() as stack:
        with progress_bars() as progress:
            progress.add_task(COMPILING, total=None)
            controller = stack.enter_context(Controller(task, options.planner, options.seed, options.threads))
        viewer = stack.enter_context(PacedViewer(task.model)) if options.view else None
        progress = stack.enter_context(progress_bars())
        bar = progress.add_task("Running", total=options.seconds or task.spec.seconds)
        return run_episode(
            controller,
            options.seed,
            options.seconds,
            options.deadline,
            options.steps,
            watch=lambda data, _: progress.update(bar, completed=data.time),
            show=viewer.show if viewer else None,
            record_paths=options.video is not None,
        )


def _print_result(task: Task, episode: Episode) -> None:
    result = episode.summary()
    rows = [("mean cost", f"{result['mean_cost']:.4g}")]
    for term, tolerance in task.spec.success.items():
        wanted = f"below {tolerance:g} for the last {task.spec.success_seconds:g} s"
        rows.append((term, f"{result['final_distance'][term]:.3g} from its target (wanted: {wanted})"))
    if task.spec.allow_contact is not True:
        rows.append(("forbidden contact", "yes" if episode.touched else "none"))
    rows += [
        ("plans", f"{result['plans']} in {result['seconds']:.1f} s, {result['deadline_misses']} late"),
        ("per plan", f"{result['simulations_per_plan']:.0f} simulations, {result['steps_per_plan']:.0f} physics steps"),
        ("plan time", f"{result['plan_ms_p50']:.2f} ms median, {result['plan_ms_p99']:.2f} ms at the 99th percentile"),
    ]
    headline = "task not achieved" if not episode.success else "success" if task.spec.success else "finished"
    print_report(f"{episode.task} with {episode.planner}: {headline}", episode.success, rows)
