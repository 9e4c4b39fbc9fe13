"""The shortcuts that spare geom pairs the exact test never change a result."""

import itertools

import mujoco
import numpy as np
import pytest
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.physics.collision.distances import margin_violation, new_distances
from pmda_ros.tasks.costs.evaluator import CostEvaluator

SHAPES = {
    "sphere": 'size="0.1"',
    "capsule": 'size="0.04 0.25"',
    "cylinder": 'size="0.15 0.05"',
    "ellipsoid": 'size="0.05 0.1 0.25"',
    "box": 'size="0.25 0.03 0.1"',
    "mesh": 'mesh="spike"',
}
GROUNDS = {"plane": 'size="1 1 1"'}  # no height field: MuJoCo's distance to one depends on how far it looks
PAIRS = [*itertools.combinations_with_replacement(SHAPES, 2), *itertools.product(GROUNDS, SHAPES)]
MARGIN = 0.05


def scene(first, second):
    geom = f'<geom name="a" type="{first}" {(SHAPES | GROUNDS)[first]} pos="0.05 0 0" euler="10 20 0"/>'
    return f"""
    <mujoco>
      <asset>
        <mesh name="spike" vertex="0 0 0  0.1 0 0  0 0.1 0  0.05 0 0.4"/>
      </asset>
      <worldbody>
        {geom if first in GROUNDS else f'<body><joint type="ball"/>{geom}</body>'}
        <body><freejoint/><geom name="b" type="{second}" {SHAPES[second]}/><site name="jet"/></body>
      </worldbody>
      <actuator><motor site="jet" gear="1 0 0 0 0 0" ctrlrange="-1 1"/></actuator>
    </mujoco>"""


def wander(model, data, steps):
    """Small moves, with a jump now and then as between two rollouts."""
    random = np.random.default_rng(0)
    for step in range(steps):
        if step % 25 == 0:
            data.qpos[:] = random.normal(scale=0.2, size=model.nq)
            mujoco.mj_normalizeQuat(model, data.qpos)
            velocity = random.normal(scale=0.1, size=model.nv)
            velocity[-6:-3] *= 0.1 * random.integers(2)
        mujoco.mj_integratePos(model, data.qpos, velocity, 1.0)
        mujoco.mj_kinematics(model, data)
        yield


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_no_violation_is_hidden(first, second):
    model = mujoco.MjModel.from_xml_string(scene(first, second))
    data = mujoco.MjData(model)
    gaps = new_distances(model, data, np.array([[0, 1]]), np.array([MARGIN]))
    violations = 0
    for _ in wander(model, data, 1000):
        exact = mujoco.mj_geomDistance(model, data, 0, 1, 4 * MARGIN, None)
        assert margin_violation(gaps) == pytest.approx(max(1 - exact / MARGIN, 0) ** 2, abs=1e-3)
        violations += exact < MARGIN
    assert 0 < violations < 1000


@pytest.mark.parametrize("first", [*SHAPES, *GROUNDS])
def test_a_clearance_is_the_least_of_its_pairs(tmp_path, first):
    xml = scene(first, "box").replace("<worldbody>", '<worldbody><geom name="c" size="0.15" pos="0 0.2 0"/>')
    term = {"clearance": ["b", ["a", "c"]], "target": 0.1, "norm": "at_least"}
    task = load_task(write_task(tmp_path, xml, costs={"clear": term}))
    model, data, evaluator = task.model, mujoco.MjData(task.model), CostEvaluator(task)
    for _ in wander(model, data, 300):
        least = min(mujoco.mj_geomDistance(model, data, other, 2, 0.1, None) for other in (0, 1))
        assert evaluator.read(data).costs[0] == pytest.approx(0.1 - least, abs=1e-4)
