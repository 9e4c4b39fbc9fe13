"""The record of one packing run."""

import dataclasses
import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.packer import PackingPlan
from pmda_ros.packing.simulator import PackingSimulator

FRAME_SECONDS = 0.04
MOST_FRAMES = 4000  # a longer run is sampled less often


class PlanStats(NamedTuple):
    first: int  # boxes that were placed already
    packed: int  # those, and the boxes that this plan places
    simulations: int
    steps: int
    search_seconds: float
    elapsed: float

    @classmethod
    def of(cls, plan: PackingPlan) -> Self:
        counts = (plan.first, plan.packed, plan.simulations, plan.steps)
        return cls._make([*map(int, counts), plan.search_seconds, plan.elapsed])


@dataclasses.dataclass
class PackingRun:
    task: str
    planner: str
    placements: list[Placement]  # as planned, of the trips that were carried out
    poses: Matrix  # (boxes, 3): where every box ended
    contacts: list[str]  # forbidden ones
    plans: list[PlanStats]
    reason: str  # why boxes are left; empty if none are
    times: Vector  # (frames,) simulated seconds; spells in which nothing moves have no frames
    qpos: Matrix  # (frames, nq), fit for the task's model

    @property
    def worst_error(self) -> float:
        """Return the metres from its planned place of the box that ended furthest from it."""
        return max((float(np.hypot(*(self.poses[each.box] - each.pose)[:2])) for each in self.placements), default=0.0)

    def save(self, path: str | Path) -> None:
        values = {name: value for name, value in vars(self).items() if name not in ("times", "qpos")}
        # The file appears whole, since its reader may be waiting for it.
        partial = Path(f"{path}.part")
        with partial.open("wb") as file:
            np.savez(file, times=self.times, qpos=self.qpos, rest=json.dumps(values, default=lambda x: x.tolist()))
        partial.replace(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with np.load(path) as arrays:
            values = json.loads(str(arrays["rest"])) | {"times": arrays["times"], "qpos": arrays["qpos"]}
        values["placements"] = [
            Placement(box, np.array(pose), np.array(route), reward) for box, pose, route, reward in values["placements"]
        ]
        values["poses"], values["plans"] = np.array(values["poses"]), [PlanStats(*row) for row in values["plans"]]
        return cls(**values)


class Recorder:
    """Call `sample` after each step of the simulator, and add to `placements` and `plans`."""

    def __init__(self, simulator: PackingSimulator) -> None:
        self.placements: list[Placement] = []
        self.plans: list[PlanStats] = []
        self._simulator, self._period, self._due = simulator, FRAME_SECONDS, 0.0
        self._frames = [self._frame()]

    def sample(self) -> None:
        if (now := self._simulator.data.time) < self._due:
            return
        self._due = now + self._period - 1e-6
        if not self._simulator.still:
            self._frames.append(self._frame())
        if len(self._frames) >= MOST_FRAMES:
            self._frames, self._period = self._frames[::2], 2 * self._period

    def finish(self, planner: str, reason: str) -> PackingRun:
        simulator = self._simulator
        times, qpos = map(np.array, zip(*self._frames, self._frame(), strict=True))
        return PackingRun(
            simulator.task.name,
            planner,
            self.placements,
            simulator.box_poses(),
            simulator.contacts,
            self.plans,
            reason,
            times,
            qpos,
        )

    def _frame(self) -> tuple[float, Vector]:
        return self._simulator.data.time, self._simulator.data.qpos.astype(np.float32)
