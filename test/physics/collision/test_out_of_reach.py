"""The planning model leaves out only geoms that can never touch."""

import copy

import mujoco
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros.physics.collision.out_of_reach import drop_unreachable_geoms

AXES = st.sampled_from(["1 0 0", "0 1 0", "0 0 1", "0 0 -1", "1 0 0.2"])
JOINTS = st.lists(st.tuples(st.sampled_from(["slide", "hinge"]), AXES), min_size=1, max_size=2)
FLOORS = st.sampled_from(['type="plane"', 'type="box"', 'type="plane" euler="20 0 0"', 'type="box" margin="0.3"'])


def mechanism(joints, floor='type="box"', height=0.4, mocap="false"):
    chain = "".join(
        f'<body pos="0.1 0 0"><joint type="{kind}" axis="{axis}"/><geom type="box" size="0.2 0.1 0.05"/>'
        for kind, axis in joints
    )
    return mujoco.MjModel.from_xml_string(f"""<mujoco><worldbody>
      <body mocap="{mocap}"><geom name="floor" size="2 2 0.1" {floor}/></body>
      <body pos="0 0 {height}">{chain}{"</body>" * len(joints)}</body>
    </worldbody></mujoco>""")


def keeps_floor(model):
    drop_unreachable_geoms(model)
    return bool(model.geom("floor").contype[0])


def test_the_floor_goes_only_if_the_mechanism_stays_above_it():
    planar = [("slide", "1 0 0"), ("hinge", "0 0 1")]
    assert not keeps_floor(mechanism(planar))
    assert not keeps_floor(mechanism(planar, 'type="plane"'))
    assert keeps_floor(mechanism(planar, height=0.14))
    assert keeps_floor(mechanism(planar, mocap="true"))
    assert keeps_floor(mechanism([("hinge", "0 1 0")]))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(JOINTS, FLOORS, st.floats(-0.3, 0.6))
def test_no_contact_is_lost(joints, floor, height):
    model = mechanism(joints, floor, height)
    cheap = copy.copy(model)
    drop_unreachable_geoms(cheap)
    for qpos in np.random.default_rng(0).uniform(-2, 2, (10, model.nq)):
        counts = []
        for each in (model, cheap):
            data = mujoco.MjData(each)
            data.qpos[:] = qpos
            mujoco.mj_fwdPosition(each, data)
            counts.append(data.ncon)
        assert counts[0] == counts[1]
