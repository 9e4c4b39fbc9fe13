"""A packing scene as it is observed, and its plan, as markers."""

import mujoco
import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from pmda_ros.estimation.poses import IDENTITY, Pose
from pmda_ros.packing.dispatch import Dispatcher, Mode
from pmda_ros.packing.task import PackingTask
from pmda_ros.ros.common.geometry import write_pose
from pmda_ros.ros.common.shapes import shapes_of
from pmda_ros.ros.common.topics import OUTPUT_QOS
from pmda_ros.ros.packing.topics import spatial
from pmda_ros.ros.planner.markers import MARKER_TOPIC, TYPES, draw_points, new_marker
from pmda_ros.viz.paths import BEST, GOAL

LINE_WIDTH = 0.03  # metres


class PackingMarkers:
    def __init__(self, node: Node, task: PackingTask) -> None:
        self._publisher = node.create_publisher(MarkerArray, f"~/{MARKER_TOPIC}", OUTPUT_QOS)
        model, data, frame = task.model, mujoco.MjData(task.model), task.spec.world_frame
        mujoco.mj_kinematics(model, data)
        # Rows are the boxes, and then the carrier.
        rows = {body: row for row, body in enumerate([*task.boxes.tolist(), task.carrier])}
        first_poses = np.vstack([task.first_poses, task.start])
        self._shapes = []
        for number, shape in enumerate(shapes_of(model)):
            row = rows.get(int(model.body_rootid[shape.body]))
            owner = IDENTITY if row is None else spatial(first_poses[row])
            pose = owner.inverse().times(Pose.of_body(data, shape.body).times(shape.pose))
            marker = new_marker(frame, "model", TYPES[shape.kind], shape.size, shape.colour, number)
            write_pose(marker.pose, pose)
            self._shapes.append((row, pose, marker))
        self._path = new_marker(frame, "path", Marker.LINE_STRIP, [LINE_WIDTH, 0, 0], BEST)
        self._places = [
            new_marker(frame, "placements", Marker.CUBE, [*2 * size, LINE_WIDTH], GOAL, box)
            for box, size in enumerate(task.half_sizes)
        ]

    def publish(self, dispatcher: Dispatcher) -> None:
        if not self._publisher.get_subscription_count():
            return
        poses = np.vstack([dispatcher.boxes.value, dispatcher.carrier.value])
        for row, pose, marker in self._shapes:
            if row is not None:
                marker.action = Marker.DELETE if np.isnan(poses[row, 0]) else Marker.ADD
                write_pose(marker.pose, spatial(np.nan_to_num(poses[row])).times(pose))
        placements = dispatcher.plan.placements if dispatcher.plan else []
        for marker in self._places:
            marker.action = Marker.DELETE
        for placement in placements:
            self._places[placement.box].action = Marker.ADD
            write_pose(self._places[placement.box].pose, spatial(placement.pose))
        draw_points(
            self._path, placements[0].path * [1, 1, 0] if dispatcher.mode is Mode.CARRYING else np.empty((0, 3))
        )
        self._publisher.publish(MarkerArray(markers=[self._path, *self._places, *(each for *_, each in self._shapes)]))
