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


def write_task(folder, xml=SLIDER, **keys):
    (folder / "model.xml").write_text(xml)
    path = folder / "task.yaml"
    path.write_text(json.dumps({"model": "model.xml", "costs": {"reach": {"qpos": "x", "target": 1}}} | keys, indent=1))
    return path
