"""The nodes' executor, and with it the private parts of rclpy that it uses."""

import threading

import pytest
from ros_harness import open_probe

# isort: split
import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from rclpy.waitable import NumberOfEntities, Waitable
from std_msgs.msg import Float64

from pmda_ros.ros.common.executor import Executor
from pmda_ros.ros.common.rclpy_internals import given_parameters

pytestmark = pytest.mark.ros


class Inbox(Waitable):
    """Waits as an action server does, by entities of its own. The wheels have no action type to make one with."""

    def __init__(self, node, received):
        super().__init__(ReentrantCallbackGroup())
        self.subscription, self.received = node.create_subscription(Float64, "inbox", print, 10), received
        self.handle, self.index = self.subscription.handle, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def get_num_entities(self):
        return NumberOfEntities(num_subs=1)

    def add_to_wait_set(self, wait_set):
        self.index = wait_set.add_subscription(self.handle)

    def is_ready(self, wait_set):
        return wait_set.is_ready("subscription", self.index)

    def take_data(self):
        return self.handle.take_message(Float64, False)

    async def execute(self, taken):
        self.received.append(taken[0].data)


@pytest.fixture
def probe(tmp_path):
    with open_probe(tmp_path) as probe:
        yield probe


@pytest.mark.parametrize("by_waitable", [False, True])
def test_it_wakes_for_a_message_or_a_waitable_without_a_timer(probe, by_waitable):
    node, other = (rclpy.create_node(name, context=probe.node.context) for name in ("spun", "unspun"))
    received, publisher = [], other.create_publisher(Float64, "inbox", 10)
    if by_waitable:
        node.add_waitable(Inbox(other, received))
    else:
        node.create_subscription(Float64, "inbox", lambda message: received.append(message.data), 10)
    executor = Executor(node)
    executor.add_node(node)

    def spin():
        while not received:
            executor.spin_once()

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    probe.wait_for(lambda: not thread.is_alive() or publisher.publish(Float64(data=2.5)))
    assert received == [2.5]


def test_undeclared_parameters_are_listed(probe):
    node = rclpy.create_node("given", context=probe.node.context, parameter_overrides=[Parameter("a.b", value=3)])
    assert given_parameters(node)["a.b"] == 3
