"""Distances between two poses, against MuJoCo's distance at many poses on the way."""

import itertools

import mujoco
import numpy as np
import pytest

from pmda_ros.physics.collision.distances import new_distances
from pmda_ros.physics.collision.sweep import TOUCH, begin_sweep, least_distance, new_sweep, sweep_step

SHAPES = {
    "sphere": 'type="sphere" size="0.004"',
    "capsule": 'type="capsule" size="0.002 0.2"',
    "cylinder": 'type="cylinder" size="0.15 0.001"',
    "box": 'type="box" size="0.2 0.001 0.1"',
    "mesh": 'type="mesh" mesh="blade"',
}
CARRIERS = {
    "free": "<body><freejoint/>{}</body>",
    "mocap": '<body mocap="true">{}</body>',
    "arm": """<body pos="0.3 0 0"><joint type="ball"/>{mass}
      <body pos="-0.2 0 0"><joint type="slide" axis="1 0 0"/><joint axis="0 1 1" pos="0.1 0 0"/>{mass}
        <body pos="-0.1 0 0">{}</body></body></body>""",
}
MASS = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>'
MARGIN, SAMPLES, MOVES = 0.02, 200, 150


def swept(first, second, margin):
    xml = f"""<mujoco><asset><mesh name="blade" vertex="-0.1 0 0.1  0.1 0 0.1  0 0.005 0.1  0 0 -0.2"/></asset>
      <worldbody>{first}{second}</worldbody></mujoco>"""
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    return model, data, new_sweep(model, data, new_distances(model, data, np.array([[0, 1]]), np.array([margin])))


def place(model, data, qpos, mocap_pos):
    data.qpos[:], data.mocap_pos[:] = qpos, mocap_pos
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)


def gaps_on_the_way(model, data, change, shift):
    """Leave the mjData at the end of the move."""
    qpos, mocap_pos, gaps = data.qpos.copy(), data.mocap_pos.copy(), []
    for share in np.linspace(0, 1, SAMPLES):
        moved = qpos.copy()
        mujoco.mj_integratePos(model, moved, change, share)
        place(model, data, moved, mocap_pos + share * shift)
        gaps.append(mujoco.mj_geomDistance(model, data, 0, 1, 1.0, None))
    return np.array(gaps)


@pytest.mark.parametrize(
    ("shapes", "carriers"),
    list(
        zip(
            list(itertools.combinations_with_replacement(SHAPES, 2))[2:],  # random moves would miss anything smaller
            itertools.cycle([("arm", "free"), ("mocap", "arm"), ("free", "mocap"), ("arm", "arm")]),
        )
    ),
    ids="-".join,
)
def test_no_approach_on_the_way_is_missed_or_made_up(shapes, carriers):
    bodies = [CARRIERS[c].format(f"<geom {SHAPES[s]}/>", mass=MASS) for c, s in zip(carriers, shapes, strict=True)]
    model, data, sweep = swept(*bodies, MARGIN)
    random, hidden = np.random.default_rng(0), 0
    for move in range(MOVES):
        if move % 3 == 0:
            qpos = model.qpos0.copy()
            mujoco.mj_integratePos(model, qpos, random.normal(scale=0.07, size=model.nv), 1.0)
            place(model, data, qpos, random.normal(scale=0.07, size=(model.nmocap, 3)))
            begin_sweep(sweep)
        change, shift = random.normal(scale=0.08, size=model.nv), random.normal(scale=0.08, size=(model.nmocap, 3))
        gaps, end = gaps_on_the_way(model, data, change, shift), (data.qpos.copy(), data.geom_xpos.copy())
        sweep_step(sweep)
        assert np.array_equal(data.qpos, end[0])
        assert np.array_equal(data.geom_xpos, end[1])
        if min(gaps[0], gaps[-1]) < TOUCH:
            continue
        found, least = min(least_distance(sweep), gaps[0], MARGIN), min(gaps.min(), MARGIN)
        between_samples = np.abs(np.diff(gaps)).max()
        assert least - between_samples <= found <= 2 * max(least, 0) + between_samples
        assert found < TOUCH or least > -0.001
        hidden += least < 0.25 * min(gaps[0], gaps[-1], MARGIN)
    assert hidden > 0


def test_a_swing_whose_chord_is_clear_meets_what_lies_on_its_arc():
    arm = '<body><joint axis="0 1 0"/><geom size="0.01" pos="0 0 -1"/></body>'
    model, data, sweep = swept('<geom type="plane" size="1 1 1" pos="0 0 -1"/>', arm, TOUCH)
    place(model, data, -0.6, 0)
    begin_sweep(sweep)
    place(model, data, 0.6, 0)
    sweep_step(sweep)
    assert least_distance(sweep) < 0


@pytest.mark.parametrize("away", [1e5, np.inf, np.nan])
def test_a_pair_is_watched_again_after_a_diverged_rollout(away):
    ball = '<body><joint type="slide"/><geom size="0.1"/></body>'
    model, data, sweep = swept('<geom size="0.1"/>', ball, MARGIN)
    for position, look in ((1, begin_sweep), (away, sweep_step), (0.5, begin_sweep), (-0.5, sweep_step)):
        place(model, data, position, 0)
        look(sweep)
    assert least_distance(sweep) < 0
