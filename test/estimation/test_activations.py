"""The estimate of `act`, against that of a simulated robot."""

import math

import mujoco
import numpy as np
import pytest
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.estimation.activations import Activations

LIFT = """
<mujoco>
  <option timestep="0.002" integrator="implicitfast"/>
  <worldbody>
    <body><joint name="x" type="slide" axis="0 0 1" damping="20"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator>{}</actuator>
</mujoco>
"""
INTEGRATOR = '<intvelocity joint="x" kp="200" kv="10" ctrlrange="-1 1" actrange="-9 9"/>'
FILTER = '<general joint="x" dyntype="{}" dynprm="0.1" gainprm="30" ctrlrange="-1 1"/>'


def follow(folder, actuator, obeyed, sent):
    """Return the true and the estimated `act` at each plan, for a ctrl that the robot obeys and one that was sent."""
    task = load_task(write_task(folder, LIFT.format(actuator)))
    true, measured, activations, rows = task.start(None), mujoco.MjData(task.model), Activations(task), []
    for step in range(1500):
        if step % 10 == 0:
            measured.time, measured.qpos[:], measured.qvel[:] = true.time, true.qpos, true.qvel
            activations.write(measured, lambda time: np.array([sent(time)]) if time > 0 else None)
            rows.append((true.act[0], measured.act[0]))
        true.ctrl[:] = obeyed(true.time + 0.001)
        mujoco.mj_step(task.model, true)
    return np.transpose(rows)


def swing(time):
    return 0.5 * math.sin(4 * time)


@pytest.mark.parametrize("dynamics", ["filter", "filterexact"])
def test_a_filter_is_carried_forward_exactly(tmp_path, dynamics):
    true, estimated = follow(tmp_path, FILTER.format(dynamics), swing, swing)
    assert np.ptp(true) > 0.5
    assert estimated == pytest.approx(true, abs=1e-9)


def test_an_integrator_follows_its_commands(tmp_path):
    true, estimated = follow(tmp_path, INTEGRATOR, swing, swing)
    assert np.ptp(true) > 0.2
    assert estimated[50:] == pytest.approx(true[50:], abs=0.01)


def test_an_integrator_does_not_drift_from_a_robot_that_missed_commands(tmp_path):
    true, estimated = follow(tmp_path, INTEGRATOR, lambda _: 0.0, lambda time: float(time < 0.5))
    assert estimated[-1] == pytest.approx(true[-1], abs=0.001)
