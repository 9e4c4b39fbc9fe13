"""How many boxes do the trees pack, how do simple rules compare, and how does the search grow with the hall?"""

import math
import multiprocessing
import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from rich.table import Table

from pmda_ros.packing.packer import Packer, PackingPlan
from pmda_ros.packing.problem import packing_problem
from pmda_ros.packing.task import PackingTask, load_packing
from pmda_ros.packing.trips import Trips

FIRST_SEED = 100
FLOOR_PER_BOX = 3.4  # m², as in the three rooms
# With no earlier plan to stay near, this planner's rollouts are uniformly random, with the trees' cheap test.
RANDOM_SEARCH = "predictive_sampling"


def plan_once(
    task: PackingTask, planner: str, seed: int, deadline: float | None = None, simulations: int | None = None
) -> PackingPlan:
    with Packer(task, planner, seed, threads=1) as packer:
        return packer.plan(None, deadline, simulations)


def greedy(task: PackingTask, seed: int) -> int:
    """Put each box at the nearest free place that can be reached, and count the boxes."""
    trips, poses, random = Trips(packing_problem(task)), task.first_poses.copy(), np.random.default_rng(seed)
    for box in range(len(poses)):
        places = sorted(trips.free_places(poses, box, random), key=lambda place: math.dist(place[:2], task.start[:2]))
        if not (placement := next(filter(None, (trips.carry(poses, box, place) for place in places)), None)):
            return box
        poses[box] = placement.pose
    return len(poses)


def write_hall(folder: Path, boxes: int) -> Path:
    """Write a task with a square hall that has one door, and a store outside it."""
    half = math.sqrt(boxes * FLOOR_PER_BOX) / 2
    jamb = (half - 0.75) / 2
    walls = [(-half, side * half, half, 0.05) for side in (-1, 1)] + [(-2 * half, 0, 0.05, half)]
    walls += [(0, side * (half - jamb), 0.05, jamb) for side in (-1, 1)]
    parts = [f'<geom pos="{x} {y} 0.4" size="{depth} {width} 0.4"/>' for x, y, depth, width in walls]
    for box, (depth, width) in enumerate(np.random.default_rng(0).uniform([0.25, 0.2], [0.3, 0.25], (boxes, 2))):
        place = f"{4 + box % 15} {box // 15} 0.2"
        parts.append(f'<body name="box{box}" pos="{place}"><freejoint/><geom size="{depth} {width} 0.2"/></body>')
    (folder / "hall.xml").write_text(f"""
        <mujoco><default><geom type="box"/></default><worldbody>
          <geom type="plane" size="0 0 1"/><site name="region" type="box" pos="{-half} 0 0" size="{half} {half} 0.01"/>
          <body name="carrier" pos="0.7 0 0.17" euler="0 0 180">
            <joint type="slide" axis="-1 0 0"/><joint type="slide" axis="0 -1 0"/><joint/>
            <geom size="0.335 0.335 0.15"/>
          </body>{"".join(parts)}
        </worldbody></mujoco>""")
    (folder / "hall.yaml").write_text("model: hall.xml\nboxes: box*\n")
    return folder / "hall.yaml"


def _hall_row(boxes: int, simulations: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        plan = plan_once(load_packing(write_hall(Path(folder), boxes)), "voot", FIRST_SEED, simulations=simulations)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = (plan.search_seconds, plan.elapsed - plan.search_seconds)
    return [str(boxes), str(plan.packed), *(f"{each:.2f}" for each in seconds), f"{megabytes:.0f}"]


def _rooms(seeds: range, simulations: int) -> Table:
    task = load_packing("packing")
    columns = ("planner", "all packed", "by the tree alone", "mean reward", "median search, s")
    table = Table(*columns, title=f"packing: {simulations} simulations, {len(seeds)} seeds, one thread")
    for planner in ("voot", "pmda"):
        plans = [plan_once(task, planner, seed, simulations=simulations) for seed in seeds]
        whole = (sum(getattr(plan, count) == len(task.boxes) for plan in plans) for count in ("packed", "searched"))
        reward, seconds = np.mean([plan.reward for plan in plans]), np.median([plan.search_seconds for plan in plans])
        table.add_row(planner, *map(str, whole), f"{reward:.2f}", f"{seconds:.2f}")
    return table


def _tight(seeds: range, deadline: float) -> Table:
    task = load_packing("packing_tight")
    counts = {
        label: [plan_once(task, planner, seed, deadline).packed for seed in seeds]
        for label, planner in (("voot", "voot"), ("random search", RANDOM_SEARCH))
    } | {"greedy, nearest first": [greedy(task, seed) for seed in seeds]}
    table = Table("method", "mean boxes", "least", "most", title=f"packing_tight: {deadline:g} s, {len(seeds)} seeds")
    for label, packed in counts.items():
        table.add_row(label, f"{np.mean(packed):.1f}", str(min(packed)), str(max(packed)))
    return table


def _halls(sizes: tuple[int, ...], simulations: int) -> Table:
    columns = ("boxes", "packed", "search, s", "paths and check, s", "peak memory, MB")
    table = Table(*columns, title=f"Halls: voot, {simulations} simulations")
    # A fresh process for each, since peak memory never falls.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for boxes in sizes:
            table.add_row(*pool.submit(_hall_row, boxes, simulations).result())
    return table


def run(quick: bool) -> Iterator[Table]:
    yield _rooms(range(FIRST_SEED, FIRST_SEED + (2 if quick else 50)), 100 if quick else 3000)
    yield _tight(range(FIRST_SEED, FIRST_SEED + (2 if quick else 20)), 0.1 if quick else 3.0)
    yield _halls((20,) if quick else (20, 50, 100, 200), 100 if quick else 3000)
