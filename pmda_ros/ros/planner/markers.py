"""The planner's paths, its goal and the model as markers, and how to read the paths back."""

import itertools
from collections.abc import Iterable

import mujoco
import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from pmda_ros.estimation.poses import IDENTITY, Pose
from pmda_ros.estimation.state import RobotState
from pmda_ros.mpc.rollout.setup import drawn_point
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.ros.common.geometry import read_vector, write_pose
from pmda_ros.ros.common.shapes import shapes_of
from pmda_ros.ros.common.topics import OUTPUT_QOS
from pmda_ros.runtime.control_loop import ControlLoop
from pmda_ros.sim.episode import Paths
from pmda_ros.tasks.task import Task
from pmda_ros.viz.paths import BEST, BEST_RADIUS, EXPLORED, GOAL, GOAL_RADIUS

MARKER_TOPIC = "markers"
MOST_EXPLORED_LINES = 300  # each point is a Python object, made while the command loop waits for the interpreter
TYPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "cylinder": Marker.CYLINDER}


class MarkerOutput:
    """The stamps are zero, so that RViz draws the markers whichever clock it follows."""

    def __init__(self, node: Node, task: Task, state: RobotState) -> None:
        self._node, self._task, self._state, self._data = node, task, state, task.start(None)
        self._publisher = node.create_publisher(MarkerArray, f"~/{MARKER_TOPIC}", OUTPUT_QOS)
        extent = task.model.stat.extent
        self._best = self._marker("best", Marker.LINE_STRIP, [2 * BEST_RADIUS * extent, 0, 0], BEST)
        self._explored = self._marker("explored", Marker.LINE_LIST, [BEST_RADIUS * extent / 2, 0, 0], EXPLORED)
        self._goal = self._marker("goal", Marker.SPHERE, [2 * GOAL_RADIUS * extent] * 3, GOAL)
        self._shapes = [
            (shape, self._marker("model", TYPES[shape.kind], shape.size, shape.colour, number))
            for number, shape in enumerate(shapes_of(task.model))
        ]

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def publish(self, loop: ControlLoop | None, goal: Vector | None) -> None:
        """Draw the newest paths, unless nobody listens."""
        if not self._publisher.get_subscription_count():
            return
        data = self._data
        self._state.write(data)
        mujoco.mj_kinematics(self._task.model, data)
        for shape, marker in self._shapes:
            write_pose(marker.pose, Pose.of_body(data, shape.body).times(shape.pose))
        best, explored = loop.paths() if loop else (np.empty((0, 3)), [])
        draw_points(self._best, best)
        draw_points(self._explored, _line_ends(explored))
        self._goal.action = Marker.DELETE if goal is None else Marker.ADD
        if goal is not None:
            # Along an axis that the goal leaves free, it is drawn level with the robot.
            field, index = drawn_point(self._task)
            centre = np.where(np.isnan(goal), getattr(data, field)[index], goal)
            write_pose(self._goal.pose, Pose(centre, IDENTITY.quaternion))
        markers = [self._best, self._explored, self._goal, *(marker for _, marker in self._shapes)]
        self._publisher.publish(MarkerArray(markers=markers))

    def _marker(self, name: str, kind: int, size: Iterable[float], colour: Iterable[float], number: int = 0) -> Marker:
        return new_marker(self._task.spec.robot.world_frame, name, kind, size, colour, number)


def new_marker(
    frame: str, name: str, kind: int, size: Iterable[float], colour: Iterable[float], number: int = 0
) -> Marker:
    (x, y, z), (r, g, b, a) = map(float, size), map(float, colour)
    marker = Marker(ns=name, id=number, type=kind, scale=Vector3(x=x, y=y, z=z), color=ColorRGBA(r=r, g=g, b=b, a=a))
    marker.header.frame_id = frame
    return marker


def draw_points(marker: Marker, points: Matrix) -> None:
    marker.action = Marker.ADD if len(points) > 1 else Marker.DELETE
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]


def _line_ends(paths: list[Matrix]) -> Matrix:
    """Return the two ends of each line along the paths, the newest lines if there are too many."""
    lines = np.array([ends for path in paths for ends in itertools.pairwise(path.tolist())]).reshape(-1, 2, 3)
    return lines[np.isfinite(lines).all(axis=(1, 2))][-MOST_EXPLORED_LINES:].reshape(-1, 3)


def read_paths(message: MarkerArray) -> Paths:
    drawn = {marker.ns: marker for marker in message.markers if marker.action == Marker.ADD}
    best, ends = (
        np.reshape([read_vector(point) for point in drawn[name].points] if name in drawn else [], (-1, 3))
        for name in ("best", "explored")
    )
    goal = read_vector(drawn["goal"].pose.position) if "goal" in drawn else None
    return Paths(best, list(ends.reshape(-1, 2, 3)), goal)
