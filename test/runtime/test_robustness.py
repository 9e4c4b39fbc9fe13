"""The plant's faults all at once, through the node's own state and command history, but in lock-step."""

import pytest

from pmda_ros import Controller, load_task
from pmda_ros.commands.command import CommandHistory
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.state import RobotState
from pmda_ros.sim.plant import Plant, PlantSettings

pytestmark = pytest.mark.slow

TICK = 0.01
ROUGH = {"position_noise": 0.001, "message_loss": 0.05, "seconds": 5}
TRACKED = {"robot.bodies": {"person": {"pose": "person", "timeout": 0.5}}}


class SteppedClock(SimulatedClock):
    moment = 0.0

    def now(self):
        return self.moment


def episode(name, overrides, seed, steps=2500, velocities=True, **settings):
    task = load_task(name, overrides)
    plant, clock = Plant(task, PlantSettings(seed=seed, **settings)), SteppedClock()
    state, history, data = RobotState(task.robot, clock, 1.0), CommandHistory(TICK), task.start(None)
    observers = [BodyObserver(task.robot, body, state, Frames(task.robot, state, None)) for body in task.robot.bodies]
    lag, ticks, tick, plan, coming = task.spec.robot.lag, round(task.spec.period / TICK), 0, None, None
    with Controller(task, seed=seed, threads=1) as controller:
        while not plant.finished:
            clock.moment, seen = plant.time, plant.measure()
            clock.tick(plant.time)
            if not seen.joints_lost:
                state.update(list(plant.joints), seen.positions, seen.velocities if velocities else [], seen.time)
            for observer, motion in zip(observers, seen.bodies, strict=True):
                if motion:
                    twist = None if observer is observers[-1] and "robot.bodies" in overrides else motion.twist
                    turned = twist and type(twist)(*(motion.pose.inverse().rotate(part) for part in twist))
                    observer.take(seen.time, task.spec.robot.world_frame, motion.pose, turned)
            if tick % ticks == 0:
                plan = coming
            if plan:
                ctrl = plan.action(plant.time + lag + TICK / 2)
                plant.take_ctrl(ctrl)
                history.add(plant.time + lag, ctrl)
            if tick % ticks == 0 and not state.missing():
                state.write(data)
                delay = plant.time + lag + task.spec.period - data.time
                known = {"sent": history.snapshot(), "mocap_velocity": state.mocap_velocities()}
                coming = controller.plan(data, steps=steps, delay=delay, **known)
            plant.advance(TICK)
            tick += 1
    return plant.recorder.finish("pmda")


@pytest.mark.parametrize(("command", "mass_scale"), [("position", 1.2), ("effort", 1.2), ("effort", 0.8)])
def test_the_arm_arrives_despite_delay_noise_loss_and_wrong_masses(command, mass_scale):
    overrides = {"robot.command": command, "robot.lag": 0.04}
    assert episode("arm_reach", overrides, 0, mass_scale=mass_scale, **ROUGH).success


def test_the_arm_arrives_at_a_third_of_its_speed():
    assert episode("arm_reach", {}, 0, execution_speed=0.3, seconds=8).success


def test_the_base_avoids_a_person_who_is_seen_five_times_a_second():
    crossing = {"mover": "person", "mover_start": [1.9, 2.5, 0], "mover_velocity": [0, -1, 0], "body_rate": 5}
    assert episode("mobile_base", TRACKED, 0, steps=4000, seconds=10, **crossing).success
