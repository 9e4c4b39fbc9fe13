"""When the robot may move."""

import math
import time

import pytest

from pmda_ros import load_task
from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.state import RobotState
from pmda_ros.runtime.periodic import Periodic
from pmda_ros.runtime.supervisor import AWAITING_START, Mode, Status, Supervisor


class Gate:
    """A route that stays stopped until it is armed, as the guard does."""

    stopped = None

    def hindrance(self):
        return self.stopped

    def arm(self):
        self.stopped = None


@pytest.fixture
def state():
    return RobotState(load_task("cartpole").robot, SimulatedClock(), timeout=10)


def publish(state, slider=0.0):
    state.update(["slider", "hinge"], [slider, 0.0], [0.0, 0.0], stamp=0)


def watched(supervisor):
    supervisor.watch()
    return supervisor.status


def test_bad_state_is_waited_out_before_the_first_command_and_latches_after_it(state):
    supervisor = Supervisor(state, Gate(), False, print)
    assert watched(supervisor) == Status(Mode.WAITING, "no state yet for slider, hinge")
    for supervisor.commanded, mode in ((False, Mode.WAITING), (True, Mode.STOPPED)):
        publish(state, math.nan)
        assert watched(supervisor).mode is mode
        assert ("not finite for slider" in supervisor.resume()) == supervisor.commanded
        publish(state)
        supervisor.watch()
        assert supervisor.may_plan != supervisor.commanded
    assert not supervisor.resume()
    assert supervisor.may_plan


def test_one_resume_clears_the_route_and_an_earlier_start_does_not_count(state):
    publish(state)
    supervisor = Supervisor(state, gate := Gate(), True, print)
    assert watched(supervisor) == AWAITING_START
    assert not supervisor.start()
    supervisor.watch()
    assert supervisor.may_plan
    gate.stopped = Status(Mode.STOPPED, "the guard is stopped")
    assert watched(supervisor) == gate.stopped
    assert "~/resume" in supervisor.start()
    assert not supervisor.resume()
    assert watched(supervisor) == AWAITING_START


def test_state_that_comes_before_the_simulated_clock_moves_nothing(state):
    supervisor = Supervisor(state, Gate(), False, print)
    state.update(["slider", "hinge"], [0.0, 0.0], [0.0, 0.0], stamp=60)
    assert watched(supervisor) == Status(Mode.WAITING, "no state yet for the simulated clock")
    state.clock.tick(60.0)
    assert watched(supervisor) == Status(Mode.WAITING, "no state yet for slider, hinge")
    publish(state)
    supervisor.watch()
    assert supervisor.may_plan


def test_a_reset_simulator_needs_no_resume_or_start(state):
    state.clock.tick(5.0)
    publish(state)
    supervisor = Supervisor(state, Gate(), True, print)
    supervisor.start()
    supervisor.commanded = True
    state.clock.tick(0.0)
    assert watched(supervisor).mode is Mode.WAITING
    publish(state)
    supervisor.watch()
    assert supervisor.may_plan


def test_turns_that_are_left_out_count_as_late():
    periodic = Periodic("slow", time.monotonic(), 0.001, lambda: time.sleep(0.02))
    periodic.start()
    while periodic.turns < 50:
        time.sleep(0.01)
    periodic.end()
    assert periodic.turns / 2 < periodic.late_turns <= periodic.turns
