"""The launch files under the real ros2 launch, after colcon build."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from ros_harness import open_probe

from pmda_ros import load_task

pytestmark = pytest.mark.ros


@pytest.fixture
def probe(tmp_path):
    pytest.importorskip("launch_ros", reason="launch_ros comes only with a full ROS 2 install")
    if not shutil.which("ros2") or subprocess.run(["ros2", "pkg", "prefix", "pmda_ros"], check=False).returncode:
        pytest.skip("needs a sourced colcon workspace with pmda_ros")
    with open_probe(tmp_path) as probe:
        yield probe


@contextmanager
def launched(probe, arguments, nodes=2):
    """Yield a function that returns the output so far. The block ends with Ctrl-C, which must end the nodes cleanly."""
    command, log = ["ros2", "launch", "pmda_ros", *arguments.split()], Path(probe.environment["TMPDIR"], "launch.log")
    environment = probe.environment | {"PYTHONUNBUFFERED": "1"}
    with log.open("w") as file, subprocess.Popen(command, env=environment, stdout=file, process_group=0) as launch:
        try:
            yield log.read_text
        finally:
            os.killpg(launch.pid, signal.SIGINT)
    output = log.read_text()
    assert launch.returncode == 0
    assert output.count("process has finished cleanly") == nodes
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        ("sim.launch.py task:=cartpole planner:=voot", {"mode": "running", "planner": "voot"}),
        ("packing.launch.py planner:=pmda simulations:=50 speed:=0", {"planner": "pmda", "plan.first": "2"}),
    ],
)
def test_a_launch_file_runs_and_ends_cleanly_on_ctrl_c(probe, arguments, report):
    with launched(probe, arguments):
        probe.wait_for(lambda: any(report.items() <= each.items() for each in probe.reports))


@pytest.fixture
def hardware(probe, tmp_path):
    """Start a simulated arm, and return the launch arguments that treat it as a real one."""
    stated = {"robot.command": "position", "robot.joints": load_task("arm_reach").actuators.names, "state_timeout": 1}
    (tmp_path / "node.yaml").write_text(json.dumps({"/**": {"ros__parameters": stated}}))
    probe.start("simulator", task="arm_reach")
    return f"hardware.launch.py config:={tmp_path} task:=arm_reach namespace:=sim"


def speed(probe):
    return np.abs(probe.more(probe.states, 1)[-1].velocity).max()


def test_hardware_moves_only_when_started_and_its_guard_comes_back_stopped(probe, hardware):
    with launched(probe, hardware) as output:
        probe.wait_for_guard("stopped")
        assert probe.transition("configure")
        probe.drain()
        assert not probe.commands

        assert probe.transition("activate")
        probe.wait_for_guard("relaying")
        assert max(speed(probe) for _ in range(50)) < 0.01
        still = len(probe.states)
        assert probe.trigger("pmda_planner/start").success
        probe.wait_for(lambda: any(np.abs(state.velocity).max() > 0.2 for state in probe.states[still:]))

        os.kill(int(re.findall(r"guard-\d+\]: process started with pid \[(\d+)", output())[0]), signal.SIGKILL)
        probe.wait_for_report(mode="stopped")
        assert "restarted" in probe.wait_for_guard("stopped")
        probe.wait_for(lambda: speed(probe) < 0.01)
        assert max(speed(probe) for _ in range(50)) < 0.01
        assert probe.trigger("pmda_planner/resume").success
        probe.wait_for_guard("relaying")


def test_a_dry_run_plans_and_commands_nothing(probe, hardware):
    with launched(probe, f"{hardware} dry_run:=true", nodes=1):
        assert probe.transition("configure")
        assert probe.transition("activate")
        assert probe.trigger("pmda_planner/start").success
        probe.wait_for(lambda: probe.reports and int(probe.reports[-1].get("plans", 0)) > 10)
    assert not probe.commands


def test_a_shipped_config_waits_for_its_controller(probe):
    with launched(probe, "hardware.launch.py config:=ur5e namespace:=sim"):
        assert "scaled_joint_trajectory_controller" in probe.wait_for_guard("waiting")
        assert probe.transition("configure")


def test_a_config_that_is_refused_ends_the_launch_with_its_message(probe):
    command = ["ros2", "launch", "pmda_ros", "hardware.launch.py", "config:=effort_arm", "namespace:=sim"]
    result = subprocess.run(command, env=probe.environment, capture_output=True, text=True, timeout=240, check=False)
    assert "must state robot.gravity_compensated" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "topic"),
    [
        ("sim.launch.py task:=arm_reach", "/sim/tf"),
        ("packing.launch.py", "/sim/tf"),
        ("hardware.launch.py config:=diff_base namespace:=sim", "/sim/tf"),
        ("hardware.launch.py config:=diff_base namespace:=sim tf:=/tf", "/tf"),
    ],
)
def test_transforms_are_read_within_the_namespace_unless_told(probe, arguments, topic):
    pytest.importorskip("tf2_ros", reason="tf2 comes only with a full ROS 2 install")

    def heard():
        return {name for name, _ in probe.node.get_topic_names_and_types() if name.endswith(("/tf", "/tf_static"))}

    with launched(probe, arguments):
        # Both nodes are up, and so will take Ctrl-C cleanly.
        probe.wait_for(
            lambda: len(heard()) >= 2 and probe.reports and ("hardware" not in arguments or probe.guard_report)
        )
        assert heard() == {topic, f"{topic}_static"}
