"""The topics between the packing planner and a carrier, and the planner's report."""

import json
import math
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs import msg
from nav_msgs.msg import Path
from std_msgs.msg import Header

from pmda_ros.errors import InputError
from pmda_ros.estimation.poses import Pose
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.dispatch import Dispatcher, Mode
from pmda_ros.packing.record import PlanStats
from pmda_ros.ros.common.geometry import write_pose

BOXES_TOPIC, ODOM_TOPIC, PLACEMENTS_TOPIC, PATH_TOPIC = "boxes", "odom", "placements", "path"
UPRIGHT = math.cos(math.radians(20))
LEVELS = {Mode.WAITING: DiagnosticStatus.WARN, Mode.CANCELLED: DiagnosticStatus.WARN, Mode.ENDED: DiagnosticStatus.WARN}


def spatial(pose: Vector) -> Pose:
    """Return an (x, y, yaw) as a pose at height zero."""
    return Pose(np.array([pose[0], pose[1], 0.0]), np.array([math.cos(pose[2] / 2), 0, 0, math.sin(pose[2] / 2)]))


def planar(pose: Pose, name: str) -> Vector:
    w, x, y, z = pose.quaternion.tolist()
    if 1 - 2 * (x * x + y * y) < UPRIGHT:
        raise InputError(f"{name} is not upright")
    return np.array([*pose.position[:2], math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))])


def pose_message(pose: Pose) -> msg.Pose:
    message = msg.Pose()
    write_pose(message, pose)
    return message


def path_message(header: Header, path: Matrix) -> Path:
    return Path(header=header, poses=[msg.PoseStamped(header=header, pose=pose_message(spatial(at))) for at in path])


class PackingReport(NamedTuple):
    mode: Mode
    reason: str
    planner: str
    plans: int
    last_plan: PlanStats | None
    trip_reward: float  # of the last plan's first trip


def write_report(dispatcher: Dispatcher, planner: str) -> DiagnosticStatus:
    mode, reason = dispatcher.mode, dispatcher.reason
    values: dict[str, object] = {"mode": mode.value, "reason": reason, "planner": planner, "plans": dispatcher.plans}
    values |= {"discarded_plans": dispatcher.discarded, "cancelled_trips": dispatcher.cancellations}
    if plan := dispatcher.plan:
        values |= {f"plan.{name}": value for name, value in PlanStats.of(plan)._asdict().items()}
        values |= {"plan.ends_because": plan.reason, "plan.reward": float(plan.reward)}
        values["plan.trip_reward"] = float(plan.placements[0].reward) if plan.placements else 0.0
    return DiagnosticStatus(
        level=LEVELS.get(mode, DiagnosticStatus.OK),
        message=f"{mode.value}: {reason}" if reason else mode.value,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )


def read_report(status: DiagnosticStatus) -> PackingReport | None:
    """Return None unless this is a packing planner's report."""
    values = {pair.key: pair.value for pair in status.values}
    try:
        plans, reward = int(values["plans"]), float(values.get("plan.trip_reward", 0))
        last = PlanStats(*(json.loads(values[f"plan.{name}"]) for name in PlanStats._fields)) if plans else None
        return PackingReport(Mode(values["mode"]), values["reason"], values["planner"], plans, last, reward)
    except (KeyError, ValueError):
        return None
