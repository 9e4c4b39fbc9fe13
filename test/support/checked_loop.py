"""The planner's loop and the guard around a simulated robot, on a clock that the test controls and without ROS."""

import math
from typing import NamedTuple

import numpy as np

from pmda_ros import Controller
from pmda_ros.bench.rigs.reading_faults import Driver, JointReading
from pmda_ros.estimation.clocks import Clock, SimulatedClock
from pmda_ros.estimation.readings import Sender
from pmda_ros.estimation.state import RobotState
from pmda_ros.runtime.control_loop import Budget, ControlLoop, LoopSettings
from pmda_ros.runtime.supervisor import Mode, Status
from pmda_ros.safety.guard import Guard
from pmda_ros.safety.guarded_command import GuardedCommand, signature
from pmda_ros.sim.plant import Plant, PlantSettings

PERIOD = 0.01
EPOCH = 1.7e9
ROBOTS = {
    "position": {},
    "velocity": {"robot.command": "velocity"},
    "effort": {"robot.command": "effort", "robot.gravity_compensated": False},
    "compensated effort": {"robot.command": "effort", "robot.gravity_compensated": True},
}


class SteppedClock(Clock):
    seconds = 100.0

    def steady(self):
        return self.seconds

    def wall(self):
        return EPOCH + self.seconds


class SteppedSimulatedClock(SimulatedClock, SteppedClock):
    pass


class Sent(NamedTuple):
    time: float
    ctrl: np.ndarray
    is_motion: bool


class Rig:
    """A plant, its driver, and the state that a node would assemble from it."""

    def __init__(self, task, timeout=0.1, velocities=True, joints=True, clock=None, skew=0.0, start=None, **plant):
        self.task, self.plant, self.clock = task, Plant(task, PlantSettings(**plant)), clock or SteppedClock()
        self.driver, self.state = Driver(), RobotState(task.robot, self.clock, timeout)
        self.states = [self.state]
        self.silent = self.stuck = self.deaf = False  # a stuck robot stands still, and a deaf one keeps its command
        self.rival = None  # the positions that a second publisher sends
        self.sent, self.speeds = [], []
        self._velocities, self._joints, self._skew, self._count = velocities, joints, skew, 1000
        if start:
            start(self)
        self.observe()

    @property
    def qpos(self):
        return self.plant.data.qpos.copy()

    @property
    def speed(self):
        return np.abs(self.plant.data.qvel).max()

    def observe(self):
        if isinstance(self.clock, SimulatedClock):
            self.clock.tick(1 + self.plant.time)
        true, names, stamp = self.plant.measure(), list(self.plant.joints), self.clock.stamp() - self._skew
        reading = self.driver.report(JointReading(stamp, true.positions, true.velocities))
        velocities, self._count = reading.velocities.tolist() if self._velocities else [], self._count + 1
        for state in self.states:
            if self._joints and not self.silent and (not true.joints_lost or state.missing()):
                state.update(names, reading.positions.tolist(), velocities, reading.stamp, Sender(None, self._count))
            if self.rival is not None:
                state.update(names, list(self.rival), [], stamp, Sender(None, self._count - 1000))
            for body, motion in zip(self.task.robot.bodies, true.bodies, strict=True):
                if motion:
                    state.update_body(body, motion, state.arrival(stamp, state.timeout))

    def receive(self, command):
        if command:
            self.sent.append(Sent(self.clock.seconds, command.ctrl, command.ahead is not None))
            if not self.deaf:
                self.plant.take_ctrl(command.ctrl)

    def advance(self, seconds=PERIOD):
        before = self.qpos
        self.plant.advance(seconds)
        if self.stuck:
            self.plant.data.qpos[:], self.plant.data.qvel[:] = before, 0.0
        self.clock.seconds += seconds
        self.speeds.append(self.speed)
        self.observe()


class Loop:
    """A route too: straight to the rig, or by way of a guard that has a state of its own."""

    def __init__(self, rig, steps=600, guarded=False, await_start=False, following_timeout=0.6, seed=0):
        task, self.rig, self.guard, self._ticks = rig.task, rig, None, 0
        if guarded:
            rig.states.append(RobotState(task.robot, rig.clock, rig.state.timeout))
            rig.advance()
            self.guard = Guard(task.robot, rig.states[1], PERIOD, rig.receive, engaged=False)
            self.guard.tick()
        self.controller, self.statuses = Controller(task, seed=seed, threads=1), []
        budget, settings = Budget(0.85 * task.spec.period, steps), LoopSettings(PERIOD, following_timeout, await_start)
        self.planner = ControlLoop(task, self.controller, rig.state, budget, settings, self, self.statuses.append)

    @property
    def reason(self):
        """Why the robot is stopped; empty if it is not."""
        return self.planner.status.reason if self.planner.status.mode is Mode.STOPPED else ""

    def run(self, seconds, until=lambda: False):
        """Return the seconds that passed."""
        every, rig = round(self.rig.task.spec.period / PERIOD), self.rig
        for tick in range(round(seconds / PERIOD)):
            if until():
                return tick * PERIOD
            self.planner.command()
            if self._ticks % every == 0:
                self.planner.replan(lambda _: rig.clock.seconds + every * PERIOD)
            if self.guard:
                self.guard.tick()
            self._ticks += 1
            rig.advance()
        return seconds

    def run_until_stopped(self, seconds):
        """Return the seconds that it took, or infinity."""
        took = self.run(seconds, until=lambda: self.reason)
        return took if self.reason else math.inf

    def send(self, command):
        if not self.guard:
            self.rig.receive(command)
            return
        order = GuardedCommand.of(command, self._token, 1, self.rig.state, 1)
        self.guard.take(signature(self.rig.task.actuators), order.pack())

    def hindrance(self):
        tripped = self.guard and self.guard.token != self._token
        return Status(Mode.STOPPED, f"the guard is stopped: {self.guard.reason}") if tripped else None

    def arm(self):
        self._token = self.guard and self.guard.token

    def is_open(self):
        return True

    def take_over(self):
        return None
