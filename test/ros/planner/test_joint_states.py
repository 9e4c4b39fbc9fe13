"""The planner on untidy JointState, over real topics."""

import json
import math
import time

import numpy as np
import pytest
from ros_harness import JointState, open_probe, pmda, qos_profile_sensor_data

from pmda_ros import load_task
from pmda_ros.sim.plant import Plant, PlantSettings

pytestmark = pytest.mark.ros


class UntidyDriver:
    """Two best-effort publishers with zero stamps, shuffled and padded; one has no velocities and the other NaN."""

    def __init__(self, probe, task):
        self.plant, self.withheld = Plant(task, PlantSettings(seconds=1000)), None
        self._probe, self._random, self._time = probe, np.random.default_rng(0), time.monotonic()
        self._publishers = [self.new_publisher(), self.new_publisher()]
        probe.node.create_timer(0.01, self._publish)

    def new_publisher(self):
        return self._probe.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)

    def restart(self):
        self._probe.node.destroy_publisher(self._publishers[0])
        self._publishers[0] = self.new_publisher()

    def _publish(self):
        before, self._time = self._time, time.monotonic()
        self.plant.advance(self._time - before)
        if self._probe.commands:
            self.plant.command(self._probe.commands[-1])
        joints = list(zip(self.plant.joints, self.plant.measure().positions.tolist(), strict=True))
        for half, publisher in enumerate(self._publishers):
            entries = [entry for entry in joints[half::2] if entry[0] != self.withheld] + [("gripper", math.nan)]
            self._random.shuffle(entries)
            names, positions = zip(*entries, strict=True)
            publisher.publish(JointState(name=names, position=positions, velocity=[math.nan] * len(names) * half))


def test_untidy_state_reaches_the_goal_and_its_faults_are_named(tmp_path, capfd):
    with open_probe(tmp_path) as probe:
        driver = UntidyDriver(probe, load_task("arm_reach"))
        plant, (first, *_, last) = driver.plant, driver.plant.joints
        driver.withheld = last
        probe.start_planner("arm_reach", state_timeout=3)
        probe.wait_for(lambda: probe.reports and probe.reports[-1].get("reason", "").endswith(f"for {last}"))
        assert last in capfd.readouterr().err
        assert not probe.commands

        driver.withheld = None
        probe.wait_for(lambda: plant.data.time > 1 and plant.recorder.finish("pmda").success)  # the task's own 1 cm
        assert plant.data.time < 20

        driver.restart()
        assert {report["mode"] for report in probe.more(probe.reports, 25)} == {"running"}

        pose, rival = plant.data.qpos.copy(), driver.new_publisher()
        timer = probe.node.create_timer(0.05, lambda: rival.publish(JointState(name=[first], position=[-1.0])))
        assert f"two publishers claim {first}" in probe.wait_for_report(mode="stopped")["reason"]
        probe.more(probe.reports, 3)
        assert probe.commands[-1] == pytest.approx(pose, abs=0.05)

        timer.cancel()
        probe.more(probe.reports, 20)
        assert probe.trigger("pmda_planner/resume").success
        probe.wait_for_report(mode="running")


def test_a_base_arrives_on_twists_with_lost_messages_and_a_slow_tracker():
    settings = ["robot.command=twist", "node.command_interface=twist", "node.state_timeout=1", "sim.message_loss=0.05"]
    settings += ["robot.bodies={person: {pose: person, timeout: 2}}", "sim.body_rate=5", "sim.mover=person"]
    settings += ["sim.mover_velocity=[0, 1, 0]", "costs.arrive.target=[0.5, 0]"]
    result = pmda("sim", "mobile_base", "--json", "--seconds", "3", *(f"--set={each}" for each in settings))
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["success"]
