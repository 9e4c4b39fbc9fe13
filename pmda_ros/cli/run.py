"""`pmda run` and `pmda sim`: a closed loop and its result."""

import argparse
import json
from contextlib import ExitStack

import numpy as np
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from pmda_ros.cli.options import RunOptions, run_options
from pmda_ros.cli.sim import simulate
from pmda_ros.control.controller import Controller
from pmda_ros.control.episode import FRAME_SECONDS, Episode
from pmda_ros.control.lockstep import run_episode
from pmda_ros.errors import InputError
from pmda_ros.pictures.plot import check_plot, write_plot
from pmda_ros.pictures.video import check_video, episode_images, write_video
from pmda_ros.pictures.view import PacedViewer
from pmda_ros.tasks.task import Task, load_task


def main(arguments: argparse.Namespace) -> int:
    options = run_options(arguments)
    task = load_task(options.task, options.overrides)
    if options.plot:
        check_plot(options.plot)
    if options.video:
        check_video(options.video)
    episode = simulate(task, options) if arguments.command == "sim" else _run_in_lockstep(task, options)
    if arguments.json:
        print(json.dumps(episode.summary()))
    else:
        _print_result(task, episode)
    if options.plot:
        write_plot(options.plot, task, episode)
    if options.video:
        with _progress() as progress:
            frames = np.ptp(episode.times) / FRAME_SECONDS + 1
            images = progress.track(episode_images(task.model, episode), frames, description="Drawing the video")
            write_video(options.video, images)
    return 0 if episode.success else 1


def _progress() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)


def _run_in_lockstep(task: Task, options: RunOptions) -> Episode:
    if options.node or options.sim:
        raise InputError("--set node.KEY and sim.KEY are for `pmda sim`; `pmda run` starts no nodes")
    with ExitStack() as stack:
        with _progress() as progress:
            progress.add_task("Compiling (only the first time)", total=None)
            controller = stack.enter_context(Controller(task, options.planner, options.seed, options.threads))
        viewer = stack.enter_context(PacedViewer(task.model)) if options.view else None
        progress = stack.enter_context(_progress())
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
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*map(Text, row))
    verdict = "task not achieved" if not episode.success else "success" if task.spec.success else "finished"
    style = "bold green" if episode.success else "bold red"
    Console().print(Text(f"{episode.task} with {episode.planner}: {verdict}", style), table)
