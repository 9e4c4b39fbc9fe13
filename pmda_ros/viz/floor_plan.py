"""A packing as seen from above: walls, regions, numbered boxes and the carrier's paths."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.packing.floor.footprints import turned
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.task import PackingTask

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OUTLINE = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
LONGEST_SIDE, FRAME = 6.0, 1.2  # inches: of the floor, and around it
TITLE_COLUMNS = 60


def floor_figure(task: PackingTask, placements: Sequence[Placement], title: str) -> "Figure":
    """Boxes are numbered in the task's order, and each shares a colour with its path."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axes.set_title(textwrap.fill(title, TITLE_COLUMNS), fontsize="medium")
    for region in np.unique(task.regions, axis=0):
        _rectangle(axes, region[:3], region[3:], facecolor="#4db36618", edgecolor="#4db366", linestyle="--")
    for wall in task.walls:
        _rectangle(axes, wall[:3], wall[3:], color="0.25", zorder=3)
    _rectangle(axes, task.start, task.carrier_half_size, facecolor="white", edgecolor="0.25", zorder=2.5)
    colours = colormaps["turbo"](np.linspace(0.1, 0.9, len(task.boxes)))
    for box, _, path, _ in placements:
        axes.plot(path[:, 0], path[:, 1], color=colours[box], linewidth=0.9, marker="o", markevery=[-1], markersize=3)
    poses = {placement.box: placement.pose for placement in placements}
    poses |= dict(enumerate(task.first_poses[: min(poses, default=task.count_placed(task.first_poses))]))
    for box, pose in poses.items():
        _rectangle(axes, pose, task.half_sizes[box], facecolor=(colours[box] + 1) / 2, edgecolor="0.25", zorder=4)
    extent = np.array([np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())])
    scale = LONGEST_SIDE / extent.max()  # inches per metre
    figure.set_size_inches(*np.maximum(scale * extent + FRAME, [5.5, 2.5]))
    centred: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 5}
    axes.text(
        task.start[0], task.start[1], "start", fontsize=_type_size(task.carrier_half_size, 0.7 * scale), **centred
    )
    for box, pose in poses.items():
        axes.text(pose[0], pose[1], str(box + 1), fontsize=_type_size(task.half_sizes[box], scale), **centred)
    return figure


def _type_size(half_size: Vector, inches_per_metre: float) -> float:
    return float(np.clip(72 * inches_per_metre * half_size.min(), 3, 11))


def _rectangle(axes: "Axes", pose: Vector, half_size: Vector, **style: Any) -> None:
    axes.fill(*(turned(OUTLINE * half_size, pose[2]) + pose[:2]).T, linewidth=0.7, **style)
