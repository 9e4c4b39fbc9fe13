"""A model with every kind of signal, and states of it."""

import mujoco
import numpy as np

MODEL = """
<mujoco>
  <worldbody>
    <body name="cart"><joint name="x" type="slide" axis="1 0 0"/><geom name="hub" size="0.1"/>
      <body name="rotor" pos="0 0 0.5"><joint name="spin" axis="0 0 1"/><geom size="0.05"/>
        <site name="tip" pos="0.3 0 0"/>
      </body>
    </body>
    <body name="ball" pos="1 0 0"><freejoint name="free"/><geom name="shell" size="0.2"/></body>
  </worldbody>
  <actuator><motor joint="x" ctrlrange="-9 9"/><motor name="turn" joint="spin" ctrlrange="-9 9"/></actuator>
  <sensor>
    <jointvel name="tacho" joint="spin"/><jointpos name="encoder" joint="spin"/>
    <framequat name="attitude" objtype="xbody" objname="ball"/>
  </sensor>
  <keyframe><key name="home" qpos="0.2 1 1 2 3 0 1 0 0" ctrl="3 4"/></keyframe>
</mujoco>
"""


def random_states(model):
    random, data = np.random.default_rng(0), mujoco.MjData(model)
    for _ in range(30):
        for field in (data.qpos, data.qvel, data.ctrl):
            field[:] = random.normal(size=len(field))
        data.qpos[1] *= 10
        mujoco.mj_normalizeQuat(model, data.qpos)
        yield data
