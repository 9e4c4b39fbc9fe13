"""How many boxes do the trees pack, how do simple rules compare, and how does the search grow with the hall?"""

import math
import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.runner.workers import process_pool
from pmda_ros.packing.floor.problem import packing_problem
from pmda_ros.packing.floor.trips import Trips
from pmda_ros.packing.packer import Packer, PackingPlan
from pmda_ros.packing.task import PackingTask, load_packing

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


def _figures(plan: PackingPlan) -> Row:
    return {name: getattr(plan, name) for name in ("packed", "searched", "reward", "search_seconds", "elapsed")}


def plan_row(task: str, planner: str, seed: int, deadline: float | None = None, simulations: int | None = None) -> Row:
    return _figures(plan_once(load_packing(task), planner, seed, deadline, simulations))


def greedy_row(task: str, seed: int) -> Row:
    return {"packed": greedy(load_packing(task), seed)}


def hall_row(boxes: int, simulations: int) -> Row:
    with process_pool(1) as pool:  # a fresh process for each, since peak memory never falls
        return pool.submit(_measure_hall, boxes, simulations).result()


def _measure_hall(boxes: int, simulations: int) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        plan = plan_once(load_packing(write_hall(Path(folder), boxes)), "voot", FIRST_SEED, simulations=simulations)
    return _figures(plan) | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def _rooms(session: Session, seeds: range, simulations: int) -> Table:
    boxes = len(load_packing("packing").boxes)
    columns = ("planner", "all packed", "by the tree alone", "mean reward", "median search, s")
    table = Table(*columns, title=f"packing: {simulations} simulations, {len(seeds)} seeds, one thread")
    for planner in ("voot", "pmda"):
        jobs = [{"task": "packing", "planner": planner, "seed": seed, "simulations": simulations} for seed in seeds]
        rows = session.timed_rows(plan_row, jobs, planner)
        whole = (sum(row[count] == boxes for row in rows) for count in ("packed", "searched"))
        reward, seconds = np.mean([row["reward"] for row in rows]), np.median([row["search_seconds"] for row in rows])
        table.add_row(planner, *map(str, whole), f"{reward:.2f}", f"{seconds:.2f}")
    return table


def _tight(session: Session, seeds: range, deadline: float) -> Table:
    jobs = [{"task": "packing_tight", "seed": seed} for seed in seeds]
    methods = {
        label: session.timed_rows(plan_row, [job | {"planner": planner, "deadline": deadline} for job in jobs], label)
        for label, planner in (("voot", "voot"), ("random search", RANDOM_SEARCH))
    } | {"greedy, nearest first": session.timed_rows(greedy_row, jobs, "greedy")}
    table = Table("method", "mean boxes", "least", "most", title=f"packing_tight: {deadline:g} s, {len(seeds)} seeds")
    for label, rows in methods.items():
        packed = [row["packed"] for row in rows]
        table.add_row(label, f"{np.mean(packed):.1f}", str(min(packed)), str(max(packed)))
    return table


def _halls(session: Session, sizes: tuple[int, ...], simulations: int) -> Table:
    columns = ("boxes", "packed", "search, s", "paths and check, s", "peak memory, MB")
    table = Table(*columns, title=f"Halls: voot, {simulations} simulations")
    for row in session.timed_rows(hall_row, [{"boxes": boxes, "simulations": simulations} for boxes in sizes], "halls"):
        seconds = (f"{each:.2f}" for each in (row["search_seconds"], row["elapsed"] - row["search_seconds"]))
        table.add_row(str(row["boxes"]), str(row["packed"]), *seconds, f"{row['megabytes']:.0f}")
    return table


def run(session: Session) -> Iterator[Table]:
    quick = session.quick
    yield _rooms(session, range(FIRST_SEED, FIRST_SEED + (2 if quick else 50)), 100 if quick else 3000)
    yield _tight(session, range(FIRST_SEED, FIRST_SEED + (2 if quick else 20)), 0.1 if quick else 3.0)
    yield _halls(session, (20,) if quick else (20, 50, 100, 200), 100 if quick else 3000)
