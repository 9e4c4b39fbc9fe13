"""`pmda run`, `pmda sim` and `pmda check` on a packing task."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import mujoco
import numpy as np

from pmda_ros.cli.commands.packing_sim import simulate_packing
from pmda_ros.cli.options import RunOptions, refuse
from pmda_ros.cli.output import COMPILING, print_report, progress_bars
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.packer import Packer, PackingPlan
from pmda_ros.packing.record import PackingRun, PlanStats, Recorder
from pmda_ros.packing.simulator import PackingSimulator
from pmda_ros.packing.task import PackingTask
from pmda_ros.search.engine.parallel import thread_count
from pmda_ros.sim.episode import LATE_SECONDS, PlanRow, plan_statistics
from pmda_ros.viz.floor_plan import floor_figure
from pmda_ros.viz.packing_viewer import packing_images, shown_frames, trip_paths
from pmda_ros.viz.plot import save_figure
from pmda_ros.viz.video import write_video
from pmda_ros.viz.view import PacedViewer, Viewer


def run_packing(task: PackingTask, options: RunOptions, over_ros: bool, as_json: bool) -> int:
    refuse(options, ["steps"], "counts physics steps, and packing searches without any; use --simulations")
    refuse(options, ["seconds"], "does not apply to packing, which ends with its last box; --deadline limits a plan")
    run: PackingRun | None = None
    if over_ros:
        run = simulate_packing(task, options)
        placements = run.placements
        result = _summary(task, options, run.planner, placements, run.plans, task.count_placed(run.poses), run.reason)
        result |= {"worst_error": run.worst_error, "contacts": run.contacts, "seconds": float(np.ptp(run.times))}
        result["success"] &= not run.contacts
    else:
        refuse(options, [] if options.view else ["speed"], "needs --view, or `pmda sim`")
        planner, plan = _plan_once(task, options)
        placements = plan.placements
        result = _summary(task, options, planner, placements, [PlanStats.of(plan)], plan.packed, plan.reason)
    headline = f"{task.name} with {result['planner']}: {result['packed']} of {len(task.boxes)} boxes packed"
    if as_json:
        print(json.dumps(result), flush=True)
    else:
        print_report(headline, result["success"], _rows(result))
    if options.plot:
        title = "; ".join(filter(None, [headline, result["reason"]]))
        save_figure(options.plot, lambda: floor_figure(task, placements, title))
    if not run and (options.video or options.view):
        run = _carry_out(task, placements, options).finish(result["planner"], result["reason"])
    if run and options.video:
        with progress_bars() as progress:
            images = progress.track(packing_images(task, run), len(shown_frames(run)), description="Drawing the video")
            write_video(options.video, images)
    return 0 if result["success"] else 1


def check_packing(task: PackingTask, options: RunOptions) -> int:
    PackingSimulator(task)  # refuses a carrier that cannot be driven
    planner, plan = _plan_once(task, options)
    (length, breadth), (depth, width) = np.ptp(task.bounds, axis=0), 2 * task.carrier_half_size
    budget = f"{task.spec.deadline:g} s on {thread_count(None)} thread(s)"
    rows = [
        ("floor", f"{length:.1f} by {breadth:.1f} m, with {len(task.walls)} obstacles"),
        ("boxes", f"{len(task.boxes)}, from {task.box_names[0]} to {task.box_names[-1]}; {plan.first} placed already"),
        ("carrier", f"{width:.2f} m wide and {depth:.2f} m deep; holds a box {task.hold_distance:.2f} m ahead"),
        ("search per plan", f"{plan.simulations} simulations of {planner} in {budget}"),
        ("trial plan", f"packs {plan.packed} of {len(task.boxes)}"),
    ]
    print_report(f"{task.path} is valid", True, rows + [("advice", plan.reason)] * bool(plan.reason))
    return 0


def _plan_once(task: PackingTask, options: RunOptions) -> tuple[str, PackingPlan]:
    with progress_bars() as progress:
        bar = progress.add_task(COMPILING, total=None)
        with Packer(task, options.planner, options.seed, options.threads) as packer:
            progress.update(bar, description="Planning")
            return packer.planner, packer.plan(None, options.deadline, options.simulations)


def _carry_out(task: PackingTask, placements: Sequence[Placement], options: RunOptions) -> Recorder:
    """Make the trips under physics, with no new plan between them."""
    simulator, shown = PackingSimulator(task), mujoco.MjData(task.model)
    recorder = Recorder(simulator)
    with ExitStack() as stack:
        viewer = stack.enter_context((PacedViewer if options.speed else Viewer)(task.model)) if options.view else None
        for placement in stack.enter_context(progress_bars()).track(placements, description="Carrying"):
            simulator.begin_trip(placement.box, placement.path)
            paths = trip_paths(task, placement)
            while simulator.busy:
                simulator.step()
                recorder.sample()
                if viewer:
                    shown.qpos[:], shown.time = simulator.data.qpos, simulator.data.time / (options.speed or 1)
                    viewer = viewer if viewer.show(shown, paths) else None
            recorder.placements.append(placement)
    return recorder


def _summary(
    task: PackingTask,
    options: RunOptions,
    planner: str,
    placements: Sequence[Placement],
    plans: Sequence[PlanStats],
    packed: int,
    reason: str,
) -> dict[str, Any]:
    deadline = np.inf if options.simulations else options.deadline or task.spec.deadline
    rows = [PlanRow(p.elapsed, p.simulations, p.steps, p.elapsed > deadline + LATE_SECONDS) for p in plans]
    reward = float(sum(placement.reward for placement in placements))
    return {
        "task": task.name,
        "planner": planner,
        "success": packed == len(task.boxes),
        "mean_cost": 0.0 - reward / len(task.boxes),
        **plan_statistics(np.array(rows, float)),
        "packed": packed,
        "reward": reward,
        "reason": reason,
        "carrier_size": (2 * task.carrier_half_size[::-1]).tolist(),
        "hold_distance": task.hold_distance,
        "boxes": [
            {
                "name": task.box_names[box],
                "size": (2 * task.half_sizes[box, ::-1]).tolist(),
                "pose": pose.tolist(),
                "path": path.tolist(),
            }
            for box, pose, path, _ in placements
        ],
    }


def _rows(result: dict[str, Any]) -> list[tuple[str, str]]:
    metres = sum(np.linalg.norm(np.diff(box["path"], axis=0)[:, :2], axis=1).sum() for box in result["boxes"])
    rows = [("why no more", result["reason"])] if result["reason"] else []
    rows.append(("reward", f"{result['reward']:.3f}, for {metres:.1f} m of carrying"))
    if "contacts" in result:
        rows.append(("worst error", f"{1e3 * result['worst_error']:.1f} mm from the planned place"))
        rows.append(("contacts", "; ".join(result["contacts"]) or "none"))
    return [
        *rows,
        ("plans", f"{result['plans']}, {result['deadline_misses']} late"),
        ("per plan", f"{result['simulations_per_plan']:.0f} simulations in {result['plan_ms_p50'] / 1e3:.2f} s"),
    ]
