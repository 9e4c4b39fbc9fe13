"""The plot of an episode: cost by term, commands and timing."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Matrix
from pmda_ros.sim.episode import Episode
from pmda_ros.tasks.task import Task
from pmda_ros.viz.files import check_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNITS = {"position": ("rad", "m"), "velocity": ("rad/s", "m/s"), "effort": ("N m", "N")}  # of a hinge, of a slide
# Names are the user's own, and stay text.
PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
LEGEND_ROWS = 8
DASHES = ("-", "--", ":", "-.")  # for when the ten colours run out


def check_plot(path: Path) -> None:
    check_output(path, [".png", ".svg", ".pdf"], "matplotlib")


def write_plot(path: Path, task: Task, episode: Episode) -> None:
    save_figure(path, lambda: episode_figure(task, episode))


def save_figure(path: Path, draw: Callable[[], "Figure"]) -> None:
    import matplotlib

    with matplotlib.rc_context(PLAIN_TEXT):
        try:
            draw().savefig(path, dpi=110)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def episode_figure(task: Task, episode: Episode) -> "Figure":
    from matplotlib.figure import Figure

    quantities = np.array([_quantity(task, control) for control in range(task.model.nu)])
    panels = list(dict.fromkeys(quantities.tolist()))
    figure = Figure(figsize=(9, 2.2 * (len(panels) + 2) + 0.4), layout="constrained")
    figure.suptitle(f"{episode.task} with {episode.planner}")
    costs, *commands, timing = figure.subplots(len(panels) + 2)
    _curves(costs, "cost per step", episode.times, episode.costs, episode.terms)
    in_joint_units, names = episode.ctrl * task.actuators.unit, np.array(task.actuators.names)
    for axes, quantity in zip(commands, panels, strict=True):
        chosen = quantities == quantity
        _curves(axes, quantity, episode.times, in_joint_units[:, chosen], names[chosen].tolist())
        axes.sharex(costs)
    commands[-1].set_xlabel("time (s)")
    _timing(timing, episode, task.spec.period)
    figure.align_ylabels()
    return figure


def _quantity(task: Task, control: int) -> str:
    kind, joint = task.actuators.kind[control], task.actuators.joint[control]
    if kind not in UNITS or joint < 0:
        return "command" if kind not in UNITS else f"{kind} command"
    return f"{kind} command ({UNITS[kind][int(task.model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE)]})"


def _curves(axes: "Axes", label: str, times: Matrix, columns: Matrix, names: list[str]) -> None:
    for index, column in enumerate(columns.T):
        axes.plot(times, column, linewidth=1.1, linestyle=DASHES[index // 10 % len(DASHES)])
    _finish(axes, label, names)


def _timing(axes: "Axes", episode: Episode, period: float) -> None:
    milliseconds, late = 1e3 * episode.plans[:, 0], episode.plans[:, 3] > 0
    numbers = np.arange(1, len(milliseconds) + 1)
    axes.plot(numbers[~late], milliseconds[~late], ".", markersize=3)
    axes.plot(numbers[late], milliseconds[late], "x", markersize=4, color="tab:red")
    axes.axhline(1e3 * period, color="gray", linestyle="--", linewidth=1)
    axes.set(xlabel="plan", ylim=(0, 1.1 * milliseconds.max(initial=1e3 * period)))
    _finish(axes, "plan time (ms)", ["plan", f"late ({late.sum()})", "period"])


def _finish(axes: "Axes", label: str, names: list[str]) -> None:
    axes.set_ylabel(label)
    axes.grid(alpha=0.3)
    columns = min(-(-len(names) // LEGEND_ROWS), 3)
    shown = slice(columns * LEGEND_ROWS)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    axes.legend(axes.lines[shown], names[shown], ncols=columns, fontsize="small", frameon=False, **place)
