"""At ten times the budget, horizon or action size, does time grow with the physics, and memory with the tree?"""

import json
import math
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.mpc.controller import Controller
from pmda_ros.mpc.plan import Plan
from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.physics.capi import mj_step1, mj_step2
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.physics.workers import Workers
from pmda_ros.search.tree.nodes import bytes_per_node
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.task import Task, load_task

TREES = ("pmda", "voot")
SEED = 100
PLANS, QUICK_PLANS = 25, 1
TIMESTEP = 0.02
REPLAYS = 32  # of each plan, to time the physics
USUAL = {"rollouts": 64, "horizon": 1.0, "knots": 4, "links": 3}
TENFOLD = {
    "usual": (),
    "budget": ("rollouts",),
    "horizon": ("horizon",),
    "horizon and knots": ("horizon", "knots"),
    "action size": ("links",),
}


class Replay(Record):
    model: int
    data: int
    ctrl: Vector
    ctrls: Matrix


@Callback
def _replay(replay: Replay) -> None:
    for step in range(len(replay.ctrls)):
        mj_step1(replay.model, replay.data)
        copy(replay.ctrl, replay.ctrls[step])
        mj_step2(replay.model, replay.data)


def chain_task(links: int, horizon: float, knots: int) -> Task:
    """A hanging chain with a motor at each joint, which is to hold its tip out to one side."""
    spec, length = mujoco.MjSpec(), 1 / links
    body = spec.worldbody
    for link in range(links):
        body = body.add_body(pos=[0, 0, -length if link else 0])
        joint = body.add_joint(name=f"joint{link}", axis=[0, 1, 0], damping=0.1 * links, armature=0.01 * links)
        shape = {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "fromto": [0, 0, 0, 0, 0, -length], "size": [0.01, 0, 0]}
        body.add_geom(**shape, mass=length, contype=0, conaffinity=0)
        spec.add_actuator(name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT, ctrlrange=[-5, 5])
    body.add_site(name="tip", pos=[0, 0, -length])
    costs = {
        "reach": {"position": "tip", "target": [0.5, 0, -0.6], "weight": 10},
        "calm": {"qvel": "all", "weight": 0.01},
        "effort": {"ctrl": "all", "weight": 0.01},
    }
    values = {"model": "chain.xml", "horizon": horizon, "knots": knots, "timestep": TIMESTEP, "costs": costs}
    with tempfile.TemporaryDirectory(prefix="pmda-") as folder:
        Path(folder, "chain.xml").write_text(spec.to_xml())
        Path(folder, "chain.yaml").write_text(json.dumps(values))
        return load_task(Path(folder, "chain.yaml"))


def memory(task: Task, planner: str, steps: int) -> Row:
    """Return the bytes that a controller holds at most while it plans, and those of its tree."""
    data = task.start(SEED)
    tracemalloc.start()
    try:
        with Controller(task, planner, SEED, threads=1) as controller:
            controller.plan(data, steps=steps)
            _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    search = controller._planner.searches[0]
    node_bytes = bytes_per_node(len(search.problem.start), len(search.problem.low))
    return {"bytes": peak, "tree_bytes": len(search.tree.value) * node_bytes}


def scaling_row(planner: str, tenfold: str, plans: int) -> Row:
    size: dict[str, Any] = {name: value * (10 if name in TENFOLD[tenfold] else 1) for name, value in USUAL.items()}
    task = chain_task(size["links"], size["horizon"], size["knots"])
    steps = size["rollouts"] * math.ceil(size["horizon"] / TIMESTEP)
    model, counts = task.planning_model, []
    scratch = mujoco.MjData(model)
    replay = Replay(model=model._address, data=scratch._address, ctrl=scratch.ctrl)
    bare = Workers(_replay, [replay], timed=True)

    def record(data: mujoco.MjData, plan: Plan) -> None:
        replay.ctrls = plan.schedules[0].rows[1:, model.nu : 2 * model.nu]
        for _ in range(REPLAYS):
            copy_state(data, model, scratch)
            if not bare.run():
                raise RuntimeError(bare.last_error)
        counts.append((plan.simulations, plan.steps, REPLAYS * len(replay.ctrls)))

    with Controller(task, planner, SEED, threads=1) as controller:
        run_episode(controller, SEED, plans * task.spec.period, steps=steps, watch=record)
    simulations, searched, replayed = np.sum(counts, axis=0)
    physics = bare.cpu_seconds * searched / replayed
    times = {"seconds": controller.cpu_seconds[0] / simulations, "physics_seconds": physics / simulations}
    return times | memory(task, planner, steps)


def run(session: Session) -> Iterator[Table]:
    planners, plans = (TREES[:1], QUICK_PLANS) if session.quick else (TREES, PLANS)
    jobs = [{"planner": planner, "tenfold": tenfold, "plans": plans} for planner in planners for tenfold in TENFOLD]
    case = ("planner", "ten times the")
    times = Table(*case, "µs", "growth", "physics, µs", "growth", "over physics", title="Time per simulation")
    times.caption = "A chain with {links} motors, {horizon:g} s, {knots} knots and the steps of {rollouts} rollouts. "
    times.caption = times.caption.format(**USUAL) + "The physics is as many bare MuJoCo steps along the plans."
    sizes = Table(*case, "kB", "growth", "tree, kB", "growth", "over tree", title="Memory of a controller")
    sizes.caption = "All that Python and NumPy allocate, which includes the search's memory but not MuJoCo's."
    figures = ((times, 1e6, ("seconds", "physics_seconds")), (sizes, 1e-3, ("bytes", "tree_bytes")))
    rows = session.timed_rows(scaling_row, jobs, "scaling")
    usual = {row["planner"]: row for row in rows if not TENFOLD[row["tenfold"]]}
    for row in rows:
        for table, unit, (own, floor) in figures:
            base = usual[row["planner"]]
            cells = [cell for key in (own, floor) for cell in (f"{unit * row[key]:.0f}", f"{row[key] / base[key]:.2f}")]
            table.add_row(row["planner"], row["tenfold"], *cells, f"{row[own] / row[floor]:.2f}")
    yield from (times, sizes)
