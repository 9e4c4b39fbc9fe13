"""The real-time loop's threads, without ROS."""

import threading
import time
from contextlib import ExitStack

import pytest

from pmda_ros import Controller, load_task
from pmda_ros.estimation.clocks import Clock
from pmda_ros.estimation.state import RobotState
from pmda_ros.runtime.control_loop import Budget, ControlLoop, LoopSettings
from pmda_ros.runtime.supervisor import Mode
from pmda_ros.runtime.threads import LoopThreads

LAG = 0.04


class Recorder:
    """A route that keeps what it is sent. The cart-pole hangs still."""

    def __init__(self):
        self.commands, self.calls, self.may_search = [], [], threading.Event()
        self.may_search.set()

    def send(self, command):
        self.commands.append(command)

    def is_open(self):
        return True

    def hindrance(self):
        return None

    def take_over(self):
        return None

    def arm(self):
        pass


@pytest.fixture
def start():
    def start(age=0.0, following_timeout=3600):
        task, route = load_task("cartpole", {"robot.lag": LAG, "horizon": 0.5}), Recorder()
        controller = resources.enter_context(Controller(task, threads=1))
        search = controller.plan

        def plan(data, *arguments):
            began, measured = time.monotonic(), data.time
            route.may_search.wait()
            result = search(data, *arguments)
            route.calls.append((began, measured, result.start, time.monotonic()))
            return result

        controller.plan, state = plan, RobotState(task.robot, Clock(), timeout=10)
        state.update(["slider", "hinge"], [0.0, 3.0], [0.0, 0.0], stamp=time.time() - age)
        loop = ControlLoop(task, controller, state, Budget(0.005), LoopSettings(0.01, following_timeout), route, print)
        resources.callback(LoopThreads(loop, task.spec.period, 0.01).close)
        resources.callback(route.may_search.set)
        return loop, route, state

    with ExitStack() as resources:
        yield start


def wait_for(condition, meanwhile=lambda: None):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        meanwhile()
        time.sleep(0.005)


def assert_stopped(loop, route, reason):
    wait_for(lambda: loop.status.mode is Mode.STOPPED)
    assert reason in loop.status.reason
    sent = len(route.commands)
    wait_for(lambda: len(route.commands) > sent + 10)
    assert all(command.ahead is None for command in route.commands[sent:])


def test_the_prediction_spans_an_old_stamp_lost_messages_and_the_lag(start):
    _, route, _ = start(age=0.2)
    wait_for(lambda: len(route.calls) >= 5)
    assert len({measured for _, measured, _, _ in route.calls}) == 1
    for began, measured, takes_over, ended in route.calls:
        assert began - measured > 0.199
        assert takes_over <= ended + LAG + 0.02
    assert max(takes_over - began for began, _, takes_over, _ in route.calls) >= LAG + 0.005


@pytest.mark.parametrize(
    ("deadline", "behind", "left"),
    [(0.017, 0.0002, 0.017), (0.017, 0.003, 0.0145), (0.017, 0.019, 0.0085), (0.005, 0.003, 0.005), (0.03, 0.01, 0.03)],
)
def test_a_search_that_begins_late_ends_in_time_for_the_next(deadline, behind, left):
    assert Budget(deadline).shortened(behind, period=0.02).deadline == pytest.approx(left)


def test_a_plan_that_runs_out_is_followed_by_the_stop(start):
    loop, route, _ = start()
    wait_for(lambda: route.commands)
    route.may_search.clear()
    wait_for(lambda: loop.status.mode is Mode.STOPPED)
    route.may_search.set()
    assert_stopped(loop, route, "the plan ran out")


def test_a_robot_that_never_moves_is_stopped(start):
    loop, route, state = start(following_timeout=0.6)
    wait_for(lambda: loop.status.mode is Mode.STOPPED, lambda: state.update(["slider", "hinge"], [0, 3], [0, 0], 0))
    assert_stopped(loop, route, "not following")
