"""Frames from the real tf2, over /tf and /tf_static, on a clock that the test sets."""

import math

import pytest
from ros_harness import open_probe

pytest.importorskip("tf2_ros", reason="tf2 comes only with a full ROS 2 install")

import rclpy
from geometry_msgs.msg import TransformStamped
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from pmda_ros.errors import InputError
from pmda_ros.ros.common.geometry import tf_lookup
from pmda_ros.ros.common.topics import to_stamp

pytestmark = pytest.mark.ros
NOW = 5000.0
STATIC = None


class Tree:
    def __init__(self, probe):
        self._probe, self._sent = probe, 0
        simulated = [Parameter("use_sim_time", value=True)]
        self.node = rclpy.create_node(
            "user", namespace="one", context=probe.node.context, parameter_overrides=simulated
        )
        probe.node.executor.add_node(self.node)
        self.set_clock(NOW)
        self.lookup = tf_lookup(self.node)
        kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._moving, self._static = (
            probe.node.create_publisher(TFMessage, name, kept) for name in ("/tf", "/tf_static")
        )

    def set_clock(self, seconds):
        self.node.get_clock().set_ros_time_override(Time(seconds=seconds))

    def send(self, parent, child, stamp, x=1.0):
        """Return once it has been taken, which a new frame in the same message shows."""
        self._sent += 1
        receipt = f"receipt{self._sent}"
        links = [
            link(parent, child, stamp or 0, x),
            link("receipts", receipt, self.node.get_clock().now().nanoseconds / 1e9, 0.0),
        ]
        publisher = self._static if stamp is STATIC else self._moving
        self._probe.wait_for(lambda: publisher.publish(TFMessage(transforms=links)) or self.lookup("receipts", receipt))

    def x_of(self, frame, world="map"):
        return self.lookup(world, frame).position[0]


def link(parent, child, stamp, x):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp, message.transform.translation.x = parent, to_stamp(stamp), x
    return message


@pytest.fixture
def tree(tmp_path):
    with open_probe(tmp_path) as probe:
        tree = Tree(probe)
        yield tree
        tree.node.destroy_node()


def test_static_fresh_and_slightly_early_links_are_chained(tree):
    for stamp in (NOW - 0.5, NOW + 1):  # as a localiser dates them
        tree.send("map", "odom", stamp, 1.0)
    tree.send("odom", "base", NOW, 2.0)
    tree.send("base", "camera", STATIC, 4.0)
    tree.send("map", "elsewhere", 0.0)  # a bad link that is not on the way
    assert tree.x_of("camera") == pytest.approx(7)
    assert tree.x_of("map", "camera") == pytest.approx(-7)
    assert tree.lookup("map", "unheard_of") is None


@pytest.mark.parametrize(
    ("stamp", "cause"), [(NOW + 3600, "is stamped 3600 s ahead"), (0.0, "is stamped zero"), (NOW - 30, "is 30.0 s old")]
)
def test_a_link_with_a_bad_stamp_is_named_until_a_good_one_comes(tree, stamp, cause):
    tree.send("map", "odom", stamp, 100.0)
    tree.send("odom", "base", NOW, 2.0)
    for frame in ("odom", "base"):
        with pytest.raises(InputError, match=f"from 'odom' to 'map' {cause}"):
            tree.x_of(frame)
    tree.send("map", "odom", NOW, 1.0)
    assert tree.x_of("base") == pytest.approx(3)


def test_a_frame_that_is_known_but_not_connected_is_refused_as_such(tree):
    tree.send("tripod", "camera", STATIC)
    with pytest.raises(InputError, match="knows 'camera', but not the model's world 'map'"):
        tree.x_of("camera")
    tree.send("map", "odom", NOW)
    with pytest.raises(InputError, match=r"cannot connect 'camera' to 'map'.*'tripod' and 'map'"):
        tree.x_of("camera")


def test_fresh_stamps_on_values_that_tf2_drops_do_not_keep_an_old_value_alive(tree):
    tree.send("map", "odom", NOW - 5)
    tree.send("map", "odom", NOW, math.nan)
    with pytest.raises(InputError, match=r"5\.0 s old"):
        tree.x_of("odom")


def test_after_the_clock_is_set_back_new_transforms_count(tree):
    tree.send("map", "odom", NOW, 100.0)
    tree.send("odom", "dock", STATIC, 2.0)
    tree.set_clock(10)
    tree.send("map", "odom", 10, 1.0)
    assert tree.x_of("dock") == pytest.approx(3)


def test_the_world_is_the_one_with_the_nodes_namespace(tree):
    tree.send("map", "odom", NOW, 100.0)
    tree.send("map", "one/odom", NOW, 1.0)
    assert tree.x_of("map", "odom") == pytest.approx(-1)


def test_a_simulation_does_not_read_a_real_robots_transforms(tmp_path):
    with open_probe(tmp_path) as probe:
        probe.start("planner", task="arm_reach")

        def heard():
            return {name for name, _ in probe.node.get_topic_names_and_types() if name.endswith(("/tf", "/tf_static"))}

        probe.wait_for(lambda: len(heard()) >= 2)
        assert heard() == {"/sim/tf", "/sim/tf_static"}
