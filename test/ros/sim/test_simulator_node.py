"""Both nodes together, as separate processes."""

import functools
import itertools
import json
import math
import signal
import subprocess
import sys

import pytest
from ros_harness import DEPTH, PATIENCE, open_probe, pmda
from sensor_msgs.msg import JointState
from task_files import UNSTABLE, write_task

from pmda_ros.ros.common.geometry import read_vector
from pmda_ros.ros.planner.markers import read_paths
from pmda_ros.sim.episode import Episode

pytestmark = pytest.mark.ros


def test_the_loop_closes_over_ros():
    result = pmda("sim", "arm_reach", "--planner", "voot", "--json", "--set", "node.state_timeout=1")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["success"], summary["planner"]) == (0, True, "voot")
    assert summary["plans"] > 0
    assert summary["steps_per_plan"] > summary["simulations_per_plan"] > 0


def test_bad_input_is_named_once():
    result = pmda("sim", "cartpole", "--set", "sim.plant_model=absent.xml")
    assert result.returncode == 2
    assert result.stderr.count("absent.xml") == len(result.stderr.splitlines()) == 1


def test_an_unstable_model_is_named_once(tmp_path):
    task = write_task(tmp_path, UNSTABLE)
    result = pmda("sim", str(task), "--set", "node.state_timeout=1")
    assert (result.returncode, result.stderr.count("became unstable")) == (2, 1)
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_the_nodes_end_with_their_parent(ending, status):
    command = [sys.executable, "-m", "pmda_ros", "sim", "cartpole", "--seconds", "1000", "--steps", "10"]
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as parent:  # noqa: PLW1509
        said = list(itertools.takewhile(lambda line: "running cartpole" not in line, parent.stderr))
        parent.send_signal(ending)
        # The nodes share the pipe, so it closes only when both have ended.
        assert "Traceback" not in parent.communicate(timeout=60)[1]
    assert parent.returncode == status
    assert sum("steps: 10 is too few" in line for line in said) == 1


def test_a_paused_or_reset_simulator_resumes_by_itself(tmp_path):
    with open_probe(tmp_path) as probe:
        simulator = probe.start("simulator", task="cartpole")
        states = []  # all of them: the probe's own list skips some if it falls behind, and a reset is brief
        probe.node.create_subscription(JointState, "joint_states", states.append, DEPTH)
        held = probe.more(states, 10)
        assert held[0].position == held[-1].position
        assert held[0].header.stamp != held[-1].header.stamp

        probe.start_planner("cartpole", use_sim_time=True, state_timeout=0.5)
        probe.wait_for_report(mode="running")
        probe.wait_for(lambda: states[-1].position != held[0].position)

        simulator.send_signal(signal.SIGSTOP)
        probe.wait_for_report(mode="waiting", reason="the clock is paused")
        probe.wait_for(lambda: probe.commands[-20:] == [[0.0]] * 20)
        simulator.send_signal(signal.SIGCONT)
        probe.wait_for_report(mode="running")

        before_reset = len(states)
        assert probe.trigger("pmda_simulator/reset").success
        probe.wait_for(lambda: any(state.position == held[0].position for state in states[before_reset:]))
        probe.wait_for(lambda: states[-1].position != held[0].position)
        probe.wait_for_report(mode="running")
        assert "stopped" not in {report.get("mode") for report in probe.reports}


def test_a_free_body_follows_goals_and_is_drawn(tmp_path):
    with open_probe(tmp_path) as probe:
        shared = {"costs.arrive.target": [0.0, 0.0, 0.5], "robot.world_frame": "map"}
        probe.start("simulator", task="quadrotor", **shared)
        probe.start_planner("quadrotor", use_sim_time=True, **shared)
        probe.wait_for_report(mode="running", goal_reached="True")

        probe.send_goal("odom", [9.0, 9.0, 9.0])
        probe.wait_for(lambda: "unknown frame 'odom'" in probe.reports[-1].get("refused.goal", ""))
        assert list(probe.get_parameter("costs.arrive.target")) == [0, 0, 0.5]

        goal = [-0.3, 0.2, 0.9]
        probe.send_goal("map", goal)
        assert "refused.goal" not in probe.wait_for_report(goal=str(goal), goal_reached="True")
        assert list(probe.get_parameter("costs.arrive.target")) == goal

        messages = probe.watch_markers()
        probe.wait_for(lambda: messages and read_paths(messages[-1]).explored)
        paths, markers = read_paths(messages[-1]), messages[-1].markers
        assert paths.goal.tolist() == goal
        assert paths.best[-1] == pytest.approx(goal, abs=0.3)
        assert {marker.header.frame_id for marker in markers} == {"map"}
        _, hull = (marker for marker in markers if marker.ns == "model" and marker.type == marker.CUBE)
        assert read_vector(hull.pose.position) == pytest.approx(goal, abs=0.3)


def test_a_run_is_judged_by_a_goal_that_was_sent_before_the_simulator_started(tmp_path):
    goal, result = [-0.3, 0.2, 0.9], tmp_path / "result.npz"
    with open_probe(tmp_path) as probe:
        probe.start_planner("quadrotor", use_sim_time=True)
        assert probe.set_parameter("costs.arrive.target", goal).successful
        simulator = probe.start("simulator", task="quadrotor", seconds=4, result_file=str(result))
        simulator.wait(PATIENCE)
    episode = Episode.load(result)
    distance = episode.distances[-1, episode.terms.index("arrive")]
    assert distance == pytest.approx(math.dist(episode.qpos[-1, :3], goal), abs=0.02)


def test_bodies_arrive_on_the_topics_that_the_task_names_within_the_simulation(tmp_path):
    sources = {"person": {"pose": "/tracker"}, "base": {"odometry": "odom", "velocity_frame": "mixed"}}
    with open_probe(tmp_path) as probe:
        bodies = {"robot.bodies": json.dumps(sources)}
        probe.start("simulator", task="mobile_base", **bodies)
        probe.start_planner("mobile_base", use_sim_time=True, **bodies)
        assert probe.wait_for_report(mode="running").keys() >= {"state_age_ms.person", "state_age_ms.base"}
        probe.wait_for(lambda: probe.node.count_publishers("/sim/tracker") and probe.node.count_publishers("/sim/odom"))
        assert "/tracker" not in dict(probe.node.get_topic_names_and_types())
