"""Moving pictures of a packing: the live view of its trips, and their video."""

from collections.abc import Iterator

import mujoco
import numpy as np

from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.record import PackingRun
from pmda_ros.packing.task import PackingTask
from pmda_ros.sim.episode import FRAME_SECONDS, Paths
from pmda_ros.viz.camera import Camera, Image
from pmda_ros.viz.paths import path_marks

TRIP_SECONDS, MOST_SECONDS, LAST_SECONDS = 1.5, 60.0, 1.0  # of video


def trip_paths(task: PackingTask, placement: Placement) -> Paths:
    """Return a trip's path as the viewer and the camera draw it."""
    path = placement.path
    return Paths(np.column_stack([path[:, :2], np.full(len(path), task.model.body_pos[task.carrier, 2])]), [], None)


def packing_images(task: PackingTask, run: PackingRun) -> Iterator[Image]:
    """Yield a run's pictures, sped up, each with the path of the trip under way."""
    model, data = task.model, mujoco.MjData(task.model)
    addresses = model.jnt_qposadr[model.body_jntadr[task.boxes]]
    with Camera(model) as camera:
        for qpos in run.qpos[shown_frames(run)]:
            data.qpos[:] = qpos
            mujoco.mj_fwdKinematics(model, data)
            away = np.hypot(qpos[addresses] - run.qpos[0, addresses], qpos[addresses + 1] - run.qpos[0, addresses + 1])
            begun = [placement for placement in run.placements if away[placement.box] > task.spec.margin]
            yield camera.picture(data, path_marks(trip_paths(task, begun[-1]), model.stat.extent) if begun else [])


def shown_frames(run: PackingRun) -> list[int]:
    """Return evenly spaced frames, and then the last one for a while."""
    count, last = int(min(TRIP_SECONDS * len(run.placements), MOST_SECONDS) / FRAME_SECONDS), len(run.qpos) - 1
    return [*np.linspace(0, last, count).round().astype(int), *[last] * int(LAST_SECONDS / FRAME_SECONDS)]
