"""Task files that tests write for themselves."""

import json

SLIDER = """
<mujoco>
  <option timestep="0.01" integrator="implicitfast" gravity="0 0 0"/>
  <worldbody>
    <body name="cart"><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><motor joint="x" gear="5" ctrlrange="-1 1"/></actuator>
</mujoco>
"""
# Contacts, a free joint, an actuator with a state of its own and a mocap body: all that a saved state must carry.
PUSHER = """
<mujoco>
  <option timestep="0.005"/>
  <worldbody>
    <geom type="plane" size="2 2 0.1"/>
    <body name="goal" mocap="true" pos="0.5 0 0.1"/>
    <body pos="0 0 0.1"><joint name="x" type="slide" axis="1 0 0" damping="2"/><geom size="0.05" mass="1"/></body>
    <body name="ball" pos="0.16 0.01 0.1"><freejoint/><geom size="0.1" mass="0.2"/></body>
  </worldbody>
  <actuator><general joint="x" gear="8" dyntype="filterexact" dynprm="0.05" ctrlrange="-1 1"/></actuator>
</mujoco>
"""
# A well-damped servo under Euler's method: the robot is unstable, and the implicit planning model is not.
UNSTABLE = """
<mujoco>
  <worldbody>
    <body><joint name="x" axis="0 0 1" range="-90 90"/><geom type="capsule" fromto="0 0 0 .1 0 0" size=".01"/></body>
  </worldbody>
  <actuator><position joint="x" kp="50" kv="5" ctrlrange="-1.5 1.5"/></actuator>
</mujoco>
"""
PUSH = {"push": {"position": "ball", "target": {"position": "goal"}}, "effort": {"ctrl": "all", "weight": 0.01}}


def write_task(folder, xml=SLIDER, **keys):
    (folder / "model.xml").write_text(xml)
    path = folder / "task.yaml"
    path.write_text(json.dumps({"model": "model.xml", "costs": {"reach": {"qpos": "x", "target": 1}}} | keys, indent=1))
    return path
