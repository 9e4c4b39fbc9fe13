"""The real-time loop's checks around a simulated robot, in lock-step and without ROS."""

import math
from typing import NamedTuple

from pmda_ros import Controller
from pmda_ros.control.clocks import SimulatedClock
from pmda_ros.control.commands import CommandHistory
from pmda_ros.control.following import Following
from pmda_ros.control.last_check import LastCheck, UnsafeCommandError
from pmda_ros.control.plant import Plant, PlantSettings
from pmda_ros.control.state import RobotState

PERIOD = 0.01


class SteppedClock(SimulatedClock):
    def now(self):
        return self._tick.time


class Rig:
    """A plant, and the state that the node would assemble from it."""

    def __init__(self, task, timeout=10, velocities=True, **plant):
        self._velocities = velocities
        self.task, self.plant, self.clock = task, Plant(task, PlantSettings(**plant)), SteppedClock()
        self.state = RobotState(task, self.clock, timeout)
        self.observe()

    def observe(self):
        reading, state = self.plant.measure(), self.state
        self.clock.tick(self.plant.time)
        if not reading.joints_lost or state.missing():
            velocities = reading.velocities if self._velocities else []
            state.update(list(self.plant.joints), reading.positions, velocities, self.plant.time)
        for body, motion in zip(self.task.bodies, reading.bodies, strict=True):
            if motion:
                state.update_body(body, motion, state.arrival(self.plant.time, state.timeout))

    def send(self, ctrl):
        self.plant.take_ctrl(ctrl)
        self.plant.advance(PERIOD)
        self.observe()


class Outcome(NamedTuple):
    time: float
    reason: str


def run_checked(rig, seconds, steps=1500, stuck_after=math.inf, deaf_after=math.inf):
    """Return the first stop. A stuck robot stands still, and a deaf one keeps its last command."""
    task, data, history = rig.task, rig.task.start(None), CommandHistory(PERIOD)
    check, following, lag = LastCheck(task, PERIOD), Following(task, 0.6), task.spec.robot.lag
    every, plan, coming = round(task.spec.period / PERIOD), None, None
    with Controller(task, seed=0, threads=1) as controller:
        for tick in range(round(seconds / PERIOD)):
            now = rig.plant.time
            try:
                if tick % every == 0:
                    rig.state.write(data)
                    plan, sent, mocap = coming, history.snapshot(), rig.state.mocap_velocities()
                    delay = now - data.time + lag + task.spec.period
                    coming = controller.plan(data, steps=steps, delay=delay, sent=sent, mocap_velocity=mocap)
                    check.look_ahead(coming, coming.start, data, sent, controller.compensation, mocap)
                    if fault := following.fault(data, sent, controller.compensation):
                        return Outcome(now, fault)
                ctrl = check.bounded((plan or coming).mean_action(now + lag, PERIOD), now + lag)
            except UnsafeCommandError as refusal:
                return Outcome(now, str(refusal))
            check.note(ctrl, now + lag)
            history.add(now + lag, ctrl)
            if now < deaf_after:
                rig.plant.take_ctrl(ctrl)
            before = rig.plant.data.qpos.copy()
            rig.plant.advance(PERIOD)
            if now >= stuck_after:
                rig.plant.data.qpos[:], rig.plant.data.qvel[:] = before, 0.0
            rig.observe()
    return Outcome(seconds, "")
