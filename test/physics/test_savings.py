"""What makes a search cheaper: the offers of `pmda check`, and the reach of a soft servo."""

import numpy as np
import pytest

from pmda_ros.mpc.rollout.parameterisation import parameterise
from pmda_ros.physics import savings
from pmda_ros.tasks.task import load_task

MODEL = """<mujoco><option timestep="0.001"/><worldbody><body>
<joint name="x" type="slide" axis="1 0 0" damping="4"/><geom size="0.1" mass="1"/></body></worldbody>
<actuator><position joint="x" kp="10" ctrlrange="-{end} {end}"/></actuator></mujoco>"""


def slider(folder, end=1, **overrides):
    (folder / "slider.xml").write_text(MODEL.format(end=end))
    (folder / "task.yaml").write_text("model: slider.xml\nhorizon: 1\ncosts: {place: {qpos: x, target: 0.5}}")
    return load_task(folder / "task.yaml", overrides)


def offers(task):
    spec = task.spec
    found = savings.savings(task.model, task.planning_model, task.actuators, task.start(None), 1.0, spec.period)
    return [saving.setting for saving in found]


def test_a_coarser_step_is_offered_while_it_fits_the_period(tmp_path, monkeypatch):
    monkeypatch.setattr(savings, "LEAST_GAIN", 0.0)  # so that no timing decides
    assert offers(slider(tmp_path, timestep=0.005)) == ["timestep=0.01", "solver.algorithm=pgs"]
    assert offers(slider(tmp_path, timestep=0.02, **{"solver.algorithm": "pgs"})) == ["solver.algorithm=newton"]


def test_a_servo_reaches_as_far_however_wide_its_range(tmp_path):
    metres = [end * parameterise(slider(tmp_path, end)).reach[0] for end in (0.5, 10, 1000)]
    assert metres[0] == 0.5
    assert metres[1] == pytest.approx(metres[2])
    assert np.clip(metres[1], 0.5, 2) == metres[1]
