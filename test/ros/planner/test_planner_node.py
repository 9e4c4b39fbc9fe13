"""The planner node as a process, with the probe as its robot."""

import math
import signal

import pytest
from ros_harness import open_probe, pmda

from pmda_ros import load_task
from pmda_ros.estimation.state import measured_joints
from pmda_ros.ros.planner.markers import read_paths
from pmda_ros.runtime.supervisor import AWAITING_START
from pmda_ros.search.registry import PLANNER_NAMES

pytestmark = pytest.mark.ros

VELOCITY = {"robot.command": "velocity"}  # its stop is plain to see, although the probe's arm never moves


@pytest.fixture
def probe(tmp_path):
    with open_probe(tmp_path) as probe:
        yield probe


@pytest.fixture(scope="module")
def pose():
    task = load_task("arm_reach")
    return dict(zip(measured_joints(task.model), task.start(None).qpos.tolist(), strict=True))


def start_moving(probe, pose, **parameters):
    probe.pose = pose
    process = probe.start_planner("arm_reach", **VELOCITY, **parameters)
    wait_for_motion(probe)
    return process


def is_stop(command):
    return not any(command)


def wait_for_motion(probe):
    probe.wait_for_report(mode="running")
    probe.wait_for(lambda: probe.commands and not is_stop(probe.commands[-1]))


def assert_stays_stopped(probe):
    probe.wait_for(lambda: is_stop(probe.commands[-1]))
    assert all(is_stop(command) for command in probe.more(probe.commands, 30))


def test_live_changes_leave_no_gap_and_bad_ones_are_refused(probe, pose):
    start_moving(probe, pose, planner="pmda")
    first_command, first_report = len(probe.commands), len(probe.reports)

    assert probe.set_parameter("planner", "voot").successful
    probe.wait_for_report(planner="voot")
    refusal = probe.set_parameter("planner", "vot")
    assert not refusal.successful
    assert all(name in refusal.reason for name in PLANNER_NAMES)
    assert probe.set_parameter("deadline", "5e-03").successful
    assert not probe.set_parameter("deadline", 50).successful
    assert not probe.set_parameter("threads", 2).successful
    assert not probe.set_parameter("costs.reach.target", [1.0, 2.0]).successful
    assert not probe.set_parameter("costs.reach.weight", "heavy").successful
    assert probe.set_parameter("costs.reach.target", [0.3, 0.3, 0.5]).successful
    assert probe.set_parameter("costs.reach.weight", 0).successful
    report = probe.wait_for_report(**{"planner": "voot", "deadline_ms": "5.0", "cost.reach": "0"})

    assert int(probe.more(probe.reports, 3)[-1]["plans"]) > int(report["plans"])
    assert {report["mode"] for report in probe.reports[first_report:]} == {"running"}
    assert not any(is_stop(command) for command in probe.commands[first_command:])


def test_stale_state_stops_until_resumed(probe, pose):
    start_moving(probe, pose)
    probe.pose = {name: position for name, position in pose.items() if name != "elbow_joint"}
    assert probe.wait_for_report(mode="stopped")["reason"] == "stale state for elbow_joint"
    refusal = probe.trigger("pmda_planner/resume")
    assert (refusal.success, refusal.message) == (False, "stale state for elbow_joint")
    probe.pose = pose
    assert_stays_stopped(probe)

    assert probe.trigger("pmda_planner/resume").success
    wait_for_motion(probe)
    assert probe.trigger("pmda_planner/stop").success
    assert_stays_stopped(probe)


def test_the_robot_awaits_a_start_or_a_new_goal(probe, pose):
    probe.pose = pose
    probe.start_planner("arm_reach", await_start=True, **VELOCITY)
    probe.wait_for_report(reason=AWAITING_START.reason)
    probe.more(probe.commands, 20)
    assert all(is_stop(command) for command in probe.commands)
    assert probe.trigger("pmda_planner/start").success
    wait_for_motion(probe)

    assert probe.trigger("pmda_planner/stop").success
    probe.send_goal("base_link", (0.3, 0.3, 0.5))
    probe.wait_for_report(goal="[0.3, 0.3, 0.5]")
    assert not probe.trigger("pmda_planner/start").success
    assert probe.trigger("pmda_planner/resume").success
    probe.wait_for_report(reason=AWAITING_START.reason)
    assert_stays_stopped(probe)
    probe.send_goal("base_link", (0.3, -0.3, 0.5))
    wait_for_motion(probe)
    report = probe.reports[-1]
    assert int(report["commands"]) > int(report["late_commands"])
    assert {f"state_age_ms.{name}" for name in pose} <= report.keys()


def test_a_dry_run_plans_towards_the_goal_without_a_publisher(probe, pose):
    probe.pose, markers = pose, probe.watch_markers()
    probe.start_planner("arm_reach", dry_run=True, guarded=True, await_start=True, following_timeout=0.2)

    def drawn_end():
        best = read_paths(markers[-1]).best if markers else []
        return best[-1] if len(best) else [9, 9, 9]

    probe.wait_for(lambda: math.dist(drawn_end(), [0.45, 0.38, 0.2]) < 0.3)
    assert {report["mode"] for report in probe.more(probe.reports, 5)} == {"running"}
    topics = dict(probe.node.get_publisher_names_and_types_by_node("pmda_planner", "/sim"))
    assert not [topic for topic in topics if "commands" in topic or "guard" in topic]


def test_deactivation_brakes_an_effort_arm_and_leaves_it_its_weight(probe):
    robot = {"robot.command": "effort", "robot.gravity_compensated": True, "robot.speed_scale": 0.2}
    probe.start("simulator", task="arm_reach", **robot)
    probe.start_planner("arm_reach", use_sim_time=True, await_start=True, **robot)
    probe.wait_for_report(reason=AWAITING_START.reason)
    probe.more(probe.states, 1)
    assert probe.trigger("pmda_planner/start").success
    probe.wait_for(lambda: any(max(map(abs, state.velocity)) > 0.3 for state in probe.states))
    assert probe.transition("deactivate")
    probe.drain()
    assert probe.commands[-1] == pytest.approx([0] * 6, abs=1e-9)
    assert max(map(abs, probe.states[-1].velocity)) < 0.03


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_the_last_command_before_a_signal_ends_the_node_is_the_stop(probe, pose, number):
    process = start_moving(probe, pose)
    process.send_signal(number)
    probe.wait_for(lambda: process.poll() is not None)
    probe.drain()
    assert process.returncode == 0
    assert is_stop(probe.commands[-1])


def test_lifecycle_in_the_controllers_joint_order(probe, pose):
    probe.pose = {"gripper": 0.0, **pose}
    backwards = dict(reversed(pose.items()))
    probe.start_planner("arm_reach", autostart=False, command_joints=list(backwards))
    for _ in range(2):
        probe.drain()
        sent = len(probe.commands)
        assert probe.transition("configure")
        assert not probe.trigger("pmda_planner/resume").success
        probe.drain()
        assert len(probe.commands) == sent

        assert probe.transition("activate")
        probe.wait_for(lambda sent=sent: len(probe.commands) > sent)
        assert probe.commands[sent] == pytest.approx(list(backwards.values()), abs=0.1)
        assert probe.transition("deactivate")
        assert probe.transition("cleanup")


def test_a_stop_outlasts_deactivation(probe, pose):
    start_moving(probe, pose)
    assert probe.trigger("pmda_planner/stop").success
    assert probe.transition("deactivate")
    assert probe.transition("activate")
    probe.wait_for_report(reason=AWAITING_START.reason)
    assert_stays_stopped(probe)
    assert probe.trigger("pmda_planner/start").success
    wait_for_motion(probe)


def test_a_second_planner_refuses_and_names_the_first(probe, pose):
    first = start_moving(probe, pose)
    probe.start_planner("arm_reach", **VELOCITY)
    assert f"(process {first.pid} on" in probe.wait_for_report(mode="stopped")["reason"]
    first.terminate()
    probe.wait_for(lambda: first.poll() is not None)
    probe.drain()
    sent = len(probe.commands)
    probe.drain()
    assert all(map(is_stop, probe.commands[sent - 1 :]))


def test_a_cost_that_is_never_finite_is_a_fault(probe, pose, tmp_path):
    (tmp_path / "costs.py").write_text(
        "def broken(qpos, qvel, ctrl, sensordata, params):\n    return params[0] ** 0.5\n"
    )
    term = f'{{"function": "{tmp_path}/costs.py:broken", "params": [-1]}}'
    probe.pose = pose
    probe.start_planner("arm_reach", **{"costs.broken": term}, **VELOCITY)
    assert probe.wait_for_report(mode="stopped")["reason"].startswith("planner fault")
    assert all(is_stop(command) for command in probe.more(probe.commands, 10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-p task:=missing.yaml", "missing.yaml"),
        ("-p task:=cartpole -p command_joints:=[] -p state_timeot:=1", "state_timeout"),
        ("-p task:=cartpole -p deadline:=-1", "deadline"),
    ],
)
def test_bad_input_gives_one_message(probe, arguments, cause):
    result = pmda("node", "--ros-args", *arguments.split(), env=probe.environment)
    assert result.returncode == 2
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1
