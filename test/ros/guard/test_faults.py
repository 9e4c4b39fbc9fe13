"""Faults on real processes and topics: the stop reaches the controller, and no motion command follows it."""

import os
import re
import signal
from pathlib import Path

import mujoco
import numpy as np
import psutil
import pytest
from ros_harness import open_probe, pmda

from pmda_ros.bench.rigs.fault_injection import FAULTS, open_injector
from pmda_ros.bench.rigs.guard_rig import AT_REST
from pmda_ros.ros.common.settings import read_guard_parameters
from pmda_ros.ros.transport import udp_settings

pytestmark = pytest.mark.ros

PATIENT = {"state_timeout": 0.3}  # keeps a busy computer from causing a stop
FAST_DDS, LOCAL = "rmw_fastrtps_cpp", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
REASONS = {
    "state goes silent": "stale state for shoulder_pan_joint",
    "one publisher of two goes silent": "stale state for wrist_1_joint",
    "NaN in the state": "shoulder_pan_joint",
    "zeros in the state": "reads zero",
    "state in degrees": "degrees",
    "state in 0 to 2π": "2π",
    "last state repeated": "stale state",
    "last state repeated with new stamps": "stopped",  # while its velocities are doubted, the arm seems to halt
    "state 0.4 s late": "stopped",  # under the patient timeout, the tracking monitor may be first
    "cost function returns NaN": "planner fault",
    "robot ignores commands for 5 s": "follow",
    "SIGSTOP, then SIGCONT": "stopped",
    "Ctrl-C": "the planner fell silent",
    "SIGTERM": "the planner fell silent",
    "SIGKILL": "the planner fell silent",
    "SIGKILL of the guard": "stopped",  # the planner may first notice that the arm does not follow
    "SIGSTOP of the guard, then SIGCONT": "stopped",
}


def assert_stopped(outcome):
    assert outcome.reason.startswith("stopped")
    assert outcome.late_motions == 0
    assert outcome.at_rest


@pytest.fixture(scope="class")
def arm(tmp_path_factory):
    with open_injector(tmp_path_factory.mktemp("arm"), "position", **PATIENT) as injector:
        yield injector


class TestPositionArm:
    @pytest.mark.parametrize("fault", FAULTS)
    def test_a_fault_stops_the_arm_until_it_is_resumed(self, arm, fault):
        outcome = arm.run(fault)
        assert_stopped(outcome)
        assert REASONS[fault] in outcome.reason
        assert arm.commands[-1].values == pytest.approx(arm.plant.data.qpos, abs=0.01)
        if fault.startswith("robot ignores"):
            assert outcome.travel < 0.01  # it does not leap to old setpoints when it obeys again

    def test_neither_node_uses_shared_memory_or_leaves_loopback(self, arm):
        """Few kills block a writer or leave the successor deaf, so this looks for the cause."""

        def queues(pid):
            return re.findall(r"/dev/shm/fast\w*_port\d+", Path(f"/proc/{pid}/maps").read_text())

        arm.get_moving()
        if not queues(os.getpid()):
            pytest.skip("the middleware does not use Fast DDS's shared memory here")
        for node in (arm.guard, arm.planner):
            assert not queues(node.pid)
            assert {each.laddr.ip for each in psutil.Process(node.pid).net_connections("udp")} == {"127.0.0.1"}


@pytest.mark.parametrize("quantity", ["velocity", "effort"])
def test_the_planner_stops_the_robot_while_the_guard_is_frozen_or_dead(tmp_path, quantity):
    with open_injector(tmp_path, quantity, **PATIENT) as arm:
        for number in (signal.SIGSTOP, signal.SIGKILL):
            arm.get_moving()
            arm.guard.send_signal(number)
            try:
                arm.wait_for_report(mode="stopped")
                arm.more(arm.commands, 20)
                arm.wait_for(lambda: arm.speed() < AT_REST)
            finally:
                arm.guard.send_signal(signal.SIGCONT)
        assert not arm.trigger("pmda_planner/resume").success

        # With the planner gone too, a guard that has no state cannot know the weight to carry.
        if quantity == "effort":
            arm.planner.kill()
            arm.silent, arm.ignoring = {0, 1}, True
            arm.start_guard()
            arm.wait_for(lambda: "emergency stop" in arm.guard_report["message"])
            arm.silent = set()
            arm.wait_for(lambda: arm.guard_report["message"] == "stopped: it was restarted")


def test_a_broken_cost_function_does_not_keep_the_guard_away():
    parameters = {"task": "arm_reach", "costs.own.function": "missing.py:cost", "robot.speed_scale": 0.3}
    _, robot = read_guard_parameters(parameters)
    assert robot.spec.speed_scale == 0.3


def test_the_users_own_transport_settings_stand():
    own = {"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA", "FASTRTPS_DEFAULT_PROFILES_FILE": "own.xml"}
    assert udp_settings({}, FAST_DDS) == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    assert udp_settings(own | LOCAL, FAST_DDS) == {}


def test_only_our_own_profile_takes_the_place_of_localhost(tmp_path, monkeypatch):
    assert LOCAL.keys() <= udp_settings(LOCAL, FAST_DDS).keys()
    assert not LOCAL.keys() & udp_settings(LOCAL, "rmw_cyclonedds_cpp").keys()
    assert not LOCAL.keys() & udp_settings(LOCAL | {"ROS_STATIC_PEERS": "127.0.0.1"}, FAST_DDS).keys()
    monkeypatch.chdir(tmp_path)
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    assert not LOCAL.keys() & udp_settings(LOCAL, FAST_DDS).keys()


def test_an_effort_arm_is_never_left_pushing(tmp_path, monkeypatch):
    # ros2_control cannot be assumed here, so this ros2 only writes down what it is asked.
    asked, ros2 = tmp_path / "asked", tmp_path / "ros2"
    ros2.write_text(f'#!/bin/sh\necho "$@" >> {asked}\n')
    ros2.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    holding = {"robot.holding_controller": "hold", "controller": "probe"}
    switch = "control switch_controllers --deactivate probe --activate hold --strict -c /sim/controller_manager"
    with open_injector(tmp_path, "effort", **PATIENT, **holding) as arm:

        def assert_carries_only_its_weight():
            at_rest = arm.task.start(None)
            at_rest.qpos[:] = arm.plant.data.qpos
            mujoco.mj_forward(arm.task.model, at_rest)
            assert arm.commands[-1].values == pytest.approx(at_rest.qfrc_bias - at_rest.qfrc_passive, abs=1.0)

        assert_stopped(arm.run("SIGSTOP, then SIGCONT"))
        assert_carries_only_its_weight()
        assert switch not in asked.read_text()

        # With the planner gone too, only the guard's mark tells its successor that a torque is being held.
        arm.get_moving()
        for process in (arm.planner, arm.guard):
            process.kill()
            process.wait()
        arm.ignoring = True  # or the held torque would fling it about in the meantime
        arm.wait_for(lambda: switch in asked.read_text())
        arm.start_guard()
        assert "restarted" in arm.wait_for_guard("stopped")
        arm.more(arm.commands, 10)
        assert_carries_only_its_weight()

        arm.ignoring = False
        arm.get_moving()
        arm.guard.send_signal(signal.SIGTERM)
        arm.wait_for(lambda: arm.guard.poll() is not None and asked.read_text().count(switch) == 2)
        arm.wait_for_report(mode="stopped")
        assert arm.guard.returncode == 0
        assert_carries_only_its_weight()
        assert not list(tmp_path.glob("pmda-guard-*"))


def test_a_paused_or_reset_simulator_resumes_by_itself(tmp_path):
    shared = {"task": "arm_reach", "use_sim_time": True, **PATIENT}
    with open_probe(tmp_path) as probe:
        simulator = probe.start("simulator", task="arm_reach")
        probe.start("guard", **shared)
        probe.wait_for_guard("stopped")
        probe.drain()
        assert not probe.commands
        probe.start("planner", autostart=True, guarded=True, **shared)

        def wait_for_motion():
            probe.wait_for_report(mode="running")
            probe.wait_for(lambda: np.abs(probe.more(probe.states, 1)[-1].velocity).max() > 0.2)

        wait_for_motion()
        simulator.send_signal(signal.SIGSTOP)
        try:
            probe.wait_for_report(mode="waiting")
            assert np.ptp(probe.more(probe.commands, 30)[10:], axis=0).max() < 1e-3
        finally:
            simulator.send_signal(signal.SIGCONT)
        wait_for_motion()
        assert probe.trigger("pmda_simulator/reset").success
        probe.wait_for_report(goal_reached="True")
        assert "stopped" not in {report.get("mode") for report in probe.reports}


def test_an_effort_robot_without_a_fallback_is_refused(tmp_path):
    with open_probe(tmp_path) as probe:
        result = pmda("guard", "--ros-args", "-p", "task:=cartpole", env=probe.environment)
    assert result.returncode == 2
    assert "robot.holding_controller or robot.drive_watchdog" in result.stderr
