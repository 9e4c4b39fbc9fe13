"""The launch files under the real ros2 launch, after colcon build."""

import os
import shutil
import signal
import subprocess

import pytest
from ros_harness import open_probe

pytestmark = pytest.mark.ros


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        ("sim.launch.py task:=cartpole planner:=voot", {"mode": "running", "planner": "voot"}),
        ("packing.launch.py planner:=pmda simulations:=50 speed:=0", {"planner": "pmda", "plan.first": "2"}),
    ],
)
def test_a_launch_file_runs_and_ends_cleanly_on_ctrl_c(tmp_path, arguments, report):
    pytest.importorskip("launch_ros", reason="launch_ros comes only with a full ROS 2 install")
    if not shutil.which("ros2") or subprocess.run(["ros2", "pkg", "prefix", "pmda_ros"], check=False).returncode:
        pytest.skip("needs a sourced colcon workspace with pmda_ros")
    command = ["ros2", "launch", "pmda_ros", *arguments.split()]
    with (
        open_probe(tmp_path) as probe,
        subprocess.Popen(command, env=probe.environment, stdout=subprocess.PIPE, text=True, process_group=0) as launch,
    ):
        try:
            probe.wait_for_report(**report)
        finally:
            os.killpg(launch.pid, signal.SIGINT)
        output = launch.communicate(timeout=60)[0]
    assert launch.returncode == 0
    assert output.count("process has finished cleanly") == 2
    assert "Traceback" not in output
