"""A packing scene under MuJoCo's physics, with a carrier that makes trips."""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.footprints import body_pose, corners, solid_geoms
from pmda_ros.packing.rig import CARRIER, TIMESTEP, Drive, rigged_model
from pmda_ros.packing.task import LIFT, PackingTask
from pmda_ros.packing.timed_path import TimedPath
from pmda_ros.packing.watch import box_in_the_way, moved_boxes, separation
from pmda_ros.physics.names import names_of
from pmda_ros.physics.stability import has_blown_up

LIFT_STEPS = 40
SETTLE_STEPS = 20
LOOK_STEPS = 5  # between two looks at the way back, after a cancellation
AT_START = 0.03  # metres
UNMOVED = 0.002  # metres
SHOVE_SPEED = 0.6  # m/s without friction
SHOVE_GAIN = 40.0  # 1/s
SHOVE_PATIENCE = 10.0  # seconds per metre, for a box that is stuck
LONGEST_SHOVE = 10.0  # metres


class PackingSimulator:
    """The one thing done by fiat is the hand-over: a trip's box appears in front of the carrier, at the start."""

    def __init__(self, task: PackingTask) -> None:
        self.task, self.model = task, rigged_model(task)
        model = self.model
        self.data = mujoco.MjData(model)
        mujoco.mj_forward(model, self.data)
        self.contacts: list[str] = []  # of the carrier or its load with a wall or a box, each pair once per trip
        self.delivered: list[int] = []  # boxes that were set down at the end of their path
        self.blocked_by: int | None = None  # the box that keeps a cancelled trip from returning
        self.home = True  # the carrier has no more driving to do, though it may still be lowering a box
        self._radius = task.hold_distance + float(np.hypot(*task.half_sizes.T).max())
        self._drive = Drive(self.data, task.carrier, self._radius)
        self._timed_path = TimedPath(task.start[None], self._radius)
        self._addresses = model.jnt_qposadr[model.body_jntadr[task.boxes]]
        self._owners = model.body_rootid[model.geom_bodyid]
        self._obstacle = (model.geom_conaffinity & CARRIER) != 0
        self._moving = self._owners == task.carrier
        self._touched: set[tuple[int, ...]] = set()
        self._trip: Iterator[None] | None = None
        self._shoves: dict[int, Iterator[None]] = {}
        self._load: int | None = None
        self._cancelled = False
        self._expected = self.box_poses()  # where the trip's path takes the boxes to be

    @property
    def busy(self) -> bool:
        return self._trip is not None

    @property
    def still(self) -> bool:
        """Whether the carrier is idle or blocked, and every box at rest."""
        awake = self.data.tree_asleep[self.model.body_treeid[self.task.boxes]] < 0
        blocked = self.blocked_by is not None and not self._timed_path.speed
        return not self._shoves and (blocked or not (self.busy or awake.any()))

    def box_poses(self) -> Matrix:
        positions, axes = self.data.xpos[self.task.boxes], self.data.xmat[self.task.boxes]
        return np.column_stack([positions[:, :2], np.arctan2(axes[:, 3], axes[:, 0])])

    def carrier_pose(self) -> Vector:
        return body_pose(self.data, self.task.carrier)

    def carrier_velocity(self) -> Vector:
        return self._drive.velocity()

    def begin_trip(self, box: int, path: Matrix) -> None:
        """Take a box along the carrier's poses, set it down, and come back the same way, in the steps to come."""
        path = np.array(path, float)
        if self.busy:
            raise InputError("the carrier is on a trip already")
        if not 0 <= box < len(self.task.boxes):
            raise InputError("there is no box left to carry")
        if path.ndim != 2 or path.shape[1] != 3 or not len(path) or not np.isfinite(path).all():
            raise InputError("a path should be rows of finite (x, y, yaw)")
        if (distance := separation(path[0], self.task.start, self._radius)) > AT_START:
            raise InputError(f"the path begins {distance:.2f} m from the carrier's start")
        self._cancelled, self.home, self._touched = False, False, set()
        self._trip = self._make_trip(box, np.vstack([self.task.start, path]))

    def cancel(self) -> None:
        """Brake, and return to the start with any load, as soon as the way back is clear."""
        self._cancelled = True

    def shove(self, box: int, offset: Vector) -> None:
        """Push a box by about (x, y) metres in the steps to come, with a force at floor level."""
        if not (distance := math.hypot(*offset)) <= LONGEST_SHOVE:
            raise InputError(f"a shove should be at most {LONGEST_SHOVE:g} m long")
        if distance:
            self._shoves[box] = self._push(box, np.array(offset) / distance, distance)

    def step(self) -> None:
        if self._trip and next(self._trip, True):
            self._trip = None
        self._shoves = {box: push for box, push in self._shoves.items() if not next(push, True)}
        self._drive.follow(self._timed_path.pose, self._timed_path.velocity, self._timed_path.acceleration)
        # In this order, poses and contacts are those of the new state.
        mujoco.mj_step2(self.model, self.data)
        mujoco.mj_step1(self.model, self.data)
        if has_blown_up(self.data):
            raise InputError("the simulated scene became unstable; look for shapes that overlap, or extreme masses")
        if self.data.ncon:
            self._note_contacts()

    def _make_trip(self, box: int, path: Matrix) -> Iterator[None]:
        self._hand_over(box)
        self._expected = self.box_poses()
        yield from self._lift(box, 0.0, LIFT)
        out = self._timed_path = TimedPath(path, self._radius)
        while not (out.finished or self._cancelled) or out.speed:
            out.advance(TIMESTEP, self._cancelled)
            yield
        out.advance(TIMESTEP, True)
        yield from [None] * SETTLE_STEPS
        if not self._cancelled:
            yield from self._set_down(box)
            self.delivered.append(box)
            self._expected[box] = self.box_poses()[box]
        yield from self._return(out.behind())
        if self._load is not None:
            yield from self._set_down(box)

    def _return(self, path: Matrix) -> Iterator[None]:
        back, steps = TimedPath(path, self._radius), 0
        self._timed_path = back
        while not back.finished:
            if self._cancelled and steps % LOOK_STEPS == 0:
                poses = self.box_poses()
                moved = moved_boxes(self.task, self._expected, poses, UNMOVED)
                self.blocked_by = box_in_the_way(self.task, poses, moved, back.ahead(), self._load)
            back.advance(TIMESTEP, self.blocked_by is not None)
            steps += 1
            yield
        back.advance(TIMESTEP, True)
        self.blocked_by, self.home = None, True
        yield from [None] * SETTLE_STEPS

    def _hand_over(self, box: int) -> None:
        model, data, body, at = self.model, self.data, self.task.boxes[box], self._addresses[box]
        x, y, yaw = self.task.held_at(self.carrier_pose())
        data.qpos[at : at + 7] = x, y, model.qpos0[at + 2], math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        data.qvel[model.body_dofadr[body] :][:6] = 0
        self._grip(box, 0.0)
        self._set_load(box, True)

    def _set_load(self, box: int, held: bool) -> None:
        body = self.task.boxes[box]
        self._load = box if held else None
        self.data.eq_active[box - len(self.task.boxes)] = self._moving[self._owners == body] = held
        mujoco.mj_forward(self.model, self.data)
        self._drive.weigh([self.task.carrier, body] if held else [self.task.carrier])

    def _grip(self, box: int, lift: float) -> None:
        height = self.model.qpos0[self._addresses[box] + 2] + lift - self.data.xpos[self.task.carrier, 2]
        # A weld's data: its anchor on the box, the box's pose in the carrier's frame, and the scale of torques.
        self.model.eq_data[box - len(self.task.boxes), :11] = 0, 0, 0, self.task.hold_distance, 0, height, 1, 0, 0, 0, 1

    def _lift(self, box: int, first: float, last: float) -> Iterator[None]:
        for lift in np.linspace(first, last, LIFT_STEPS):
            self._grip(box, lift)
            yield

    def _set_down(self, box: int) -> Iterator[None]:
        yield from self._lift(box, LIFT, 0.0)
        self._set_load(box, False)
        yield from [None] * SETTLE_STEPS

    def _push(self, box: int, direction: Vector, distance: float) -> Iterator[None]:
        model, data, body = self.model, self.data, self.task.boxes[box]
        origin, velocity = data.xpos[body, :2].copy(), data.qvel[model.body_dofadr[body] :][:2]
        floor = corners(data, solid_geoms(model, body))[:, 2].min()
        for _ in range(math.ceil((1 + SHOVE_PATIENCE * distance) / TIMESTEP)):
            if (data.xpos[body, :2] - origin) @ direction >= distance:
                break
            force = [*model.body_subtreemass[body] * SHOVE_GAIN * (SHOVE_SPEED * direction - velocity), 0]
            data.xfrc_applied[body] = *force, *np.cross([0, 0, floor - data.xipos[body, 2]], force)
            yield
        data.xfrc_applied[body] = 0

    def _note_contacts(self) -> None:
        pairs = self.data.contact.geom
        forbidden = self._moving[pairs] & (self._obstacle & ~self._moving)[pairs[:, ::-1]]
        if not forbidden.any():
            return
        for pair in pairs[forbidden.any(1) & (self.data.contact.dist < 0)]:
            # A wall is known by its geom, and anything that moves by its body.
            key = tuple(sorted(int(self._owners[geom] or -1 - geom) for geom in pair))
            if key not in self._touched:
                self._touched.add(key)
                bodies, geoms = names_of(self.model, "body"), names_of(self.model, "geom")
                names = (bodies[part] if part > 0 else geoms[-1 - part] or "a wall" for part in reversed(key))
                self.contacts.append(f"{' and '.join(names)} at {self.data.time:.2f} s")
