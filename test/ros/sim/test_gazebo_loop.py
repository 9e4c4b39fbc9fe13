"""Against real Gazebo, where `gz` is on the PATH."""

import os
import select
import shutil
import signal
import subprocess
import sys
import time

import mujoco
import numpy as np
import pytest
from ros_harness import open_probe
from std_msgs.msg import Float64
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.bench.rigs.probe import PATIENCE
from pmda_ros.ros.common.topics import from_stamp

pytestmark = [pytest.mark.ros, pytest.mark.skipif(not shutil.which("gz"), reason="needs Gazebo's gz on the PATH")]

# Each kind of actuator, a passive joint with a spring, an offset zero, armature, gravcomp and a mesh.
ROBOT = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <asset><mesh name="wedge" vertex="0 0 0  0.3 0 0  0 0.2 0  0 0 0.1"/></asset>
  <worldbody>
    <body pos="0 0 1">
      <joint name="x" type="slide" axis="1 0 0" damping="2"/><geom type="mesh" mesh="wedge" mass="1"/>
      <body pos="0 0.5 0" euler="0.2 0 0">
        <joint name="swing" axis="0 1 0" pos="0 0 0.1" ref="0.2" damping="0.02" stiffness="0.1" springref="0.5"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.5" size="0.02" mass="0.3"/>
      </body>
    </body>
    <body pos="0 2 1" gravcomp="1">
      <joint name="servo" axis="0 1 0" armature="0.3"/><geom size="0.1" pos="0.3 0 0" mass="2"/>
    </body>
    <body pos="0 4 1"><joint name="wheel"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator>
    <motor joint="x" gear="5" ctrlrange="-1 1"/>
    <position joint="servo" gear="2" kp="5" kv="0.5" ctrlrange="-4 4"/>
    <velocity joint="wheel" kv="5" ctrlrange="-4 4"/>
  </actuator>
</mujoco>
"""


def read_until(pipe, words):
    """Return all that was read. A buffered read would keep from `communicate` what came with the last line."""
    text, give_up = b"", time.monotonic() + PATIENCE
    while words not in text:
        ready = select.select([pipe], [], [], max(give_up - time.monotonic(), 0))[0]
        more = os.read(pipe.fileno(), 4096) if ready else b""
        assert more, text.decode()
        text += more
    return text


def test_the_robot_waits_for_its_first_command_and_then_moves_as_in_mujoco(tmp_path):
    path = write_task(tmp_path, ROBOT, start={"qpos": {"swing": [1.0], "servo": [-0.4]}})
    task, commands = load_task(path), {"x": 1.5, "servo": 0.6, "wheel": -2.0}
    data = task.start(0)
    with open_probe(tmp_path) as probe:
        probe.start("gazebo_simulator", task=str(path))
        for state in probe.more(probe.states, 30):
            assert list(state.position) == pytest.approx(data.qpos)
        publishers = {probe.node.create_publisher(Float64, f"commands/{name}", 1): name for name in commands}
        probe.wait_for(lambda: all(each.get_subscription_count() == 2 for each in publishers))
        probe.node.create_timer(
            0.02, lambda: [each.publish(Float64(data=commands[publishers[each]])) for each in publishers]
        )
        probe.wait_for(lambda: from_stamp(probe.states[-1].header.stamp) > 1.5)
    data.ctrl[:] = np.array(list(commands.values())) / task.actuators.unit
    for state in probe.states:
        while data.time < from_stamp(state.header.stamp) - 1e-6:
            mujoco.mj_step(task.model, data)
        assert list(state.position) == pytest.approx(data.qpos, abs=0.01)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(ending):
    command = [sys.executable, "-m", "pmda_ros", "sim", "cartpole", "--gazebo", "--seconds", "1000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as parent:
        try:
            output = read_until(parent.stderr, b"running cartpole")
        finally:
            parent.send_signal(ending)
        # Gazebo, the bridge and the nodes share the pipe, so it closes only when all have ended.
        assert b"Traceback" not in output + parent.communicate(timeout=PATIENCE)[1]


def test_the_launch_file_runs_and_ends_cleanly_on_ctrl_c(tmp_path):
    pytest.importorskip("launch_ros", reason="launch_ros comes only with a full ROS 2 install")
    if not shutil.which("ros2") or subprocess.run(["ros2", "pkg", "prefix", "pmda_ros"], check=False).returncode:
        pytest.skip("needs a sourced colcon workspace with pmda_ros")
    command = ["ros2", "launch", "pmda_ros", "gazebo.launch.py", "task:=arm_reach", "planner:=voot"]
    wanted, log = {"mode": "running", "planner": "voot", "goal_reached": "True"}, tmp_path / "launch.log"
    with (
        open_probe(tmp_path) as probe,
        log.open("w") as file,  # a pipe that nobody reads would fill, and hold up the launch
        subprocess.Popen(command, env=probe.environment, stdout=file, process_group=0) as launch,
    ):
        try:
            probe.wait_for(lambda: any(wanted.items() <= report.items() for report in probe.reports))
        finally:
            os.killpg(launch.pid, signal.SIGINT)
        launch.wait(PATIENCE)
    output = log.read_text()
    assert output.count("process has finished cleanly") == 2
    assert "Traceback" not in output
