"""What plans must keep to: the limits of each control, of the joints, and the contacts that are forbidden."""

import math

import mujoco
import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import unknown_name
from pmda_ros.native.record import IntMatrix, Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.geom_pairs import pairs_between
from pmda_ros.physics.collision.stand_ins import require_shapes, watched_pairs
from pmda_ros.physics.collision.sweep import linkage_of
from pmda_ros.physics.couplings import start_pose
from pmda_ros.physics.loading.drives import GUESSED_SPEED
from pmda_ros.physics.names import is_scalar_joint, joint_names, names_of
from pmda_ros.robot.schema import RobotFile

RAMP_SECONDS = 0.2  # to full speed, where no acceleration limit is stated
SOFT_SPEED_SHARE = 0.9  # penalties begin this far into a velocity limit
SOFT_RANGE_SHARE = 0.02  # and this share of a joint's range before its end
MOST_INSET = 0.02  # rad or m


class Limits:
    """Arrays are by control, in the joints' own units, and infinite where there is no limit."""

    def __init__(
        self, spec: RobotFile, model: mujoco.MjModel, actuators: Actuators, start: mujoco.MjData, document: Document
    ) -> None:
        self._spec, self._model, self._document = spec, model, document
        self._names = joint_names(model)
        self._valid = self._names + actuators.names
        self.velocity = np.array([self._speed(name) for name in actuators.names])
        self.acceleration, self.effort, self.command_rate = (
            np.array([self._stated(key, name) for name in actuators.names]) * share
            for key, share in (("max_acceleration", spec.robot.speed_scale), ("max_effort", 1), ("max_command_rate", 1))
        )
        self.speed_stated = np.isfinite([self._stated("max_velocity", name) for name in actuators.names])
        self.low, self.high = self._ctrl_range(actuators)
        inset = np.minimum(SOFT_RANGE_SHARE * np.diff(model.jnt_range), MOST_INSET)
        ends = model.jnt_range + inset * [1, -1]
        self.travel = np.where(model.jnt_limited[:, None], ends, [-math.inf, math.inf])  # (joints, 2)
        self.soft = self._soft_limits()
        self._kept_in_range = actuators.joint[
            (actuators.joint >= 0) & np.isfinite(np.minimum(self.velocity, self.acceleration))
        ]
        pairs = np.zeros((0, 2), np.int64)
        if spec.allow_contact is not True:
            with document.blame("allow_contact"):
                require_shapes(model)
            # The model's own pose: what only the task's start puts in touch is no overlap by design.
            pairs = watched_pairs(model, start_pose(model))
        self.forbidden = self._forbidden(pairs)
        self.forbids_all = spec.allow_contact is not True and len(self.forbidden) == len(pairs)
        self.margin = np.array([self._margin(start, *pair) for pair in self.forbidden])
        self.linkage = linkage_of(model)

    def rated_speed(self, joint: str) -> float:
        """Return a joint's speed limit before `speed_scale`."""
        return self._stated("max_velocity", joint)

    def remove_end_stops(self, model: mujoco.MjModel) -> None:
        """Costs and checks keep these joints in range. A modelled stop would throw back one that starts beyond it."""
        model.jnt_range[self._kept_in_range] = -mujoco.mjMAXVAL, mujoco.mjMAXVAL

    def _stated(self, key: str, name: str) -> float:
        """Return the task file's limit, else the model's `<numeric name="max_velocity/JOINT">`."""
        stated = getattr(self._spec.robot, key)
        if isinstance(stated, dict):
            with self._document.blame("robot", key):
                for unknown in stated.keys() - self._valid:
                    raise unknown_name("joint", unknown, self._valid)
            stated = stated.get(name)
        return float(stated or self._numeric(f"{key}/{name}"))

    def _numeric(self, name: str) -> float:
        numeric = mujoco.mj_name2id(self._model, mujoco.mjtObj.mjOBJ_NUMERIC, name)
        value = float(self._model.numeric(numeric).data[0]) if numeric >= 0 else 0.0
        return value if value > 0 else math.inf  # exporters write 0 or -1 for no limit

    def _speed(self, name: str) -> float:
        stated = self._stated("max_velocity", name)
        return self._spec.robot.speed_scale * (
            stated if stated < math.inf else self._numeric(f"{GUESSED_SPEED}/{name}")
        )

    def _ctrl_range(self, actuators: Actuators) -> tuple[Vector, Vector]:
        low, high, model = actuators.low.copy(), actuators.high.copy(), self._model
        for control, (kind, joint, unit) in enumerate(
            zip(actuators.kind, actuators.joint, actuators.unit, strict=True)
        ):
            bound = {"velocity": self.velocity, "effort": self.effort}.get(kind)
            ends = np.array([-1, 1]) * (math.inf if bound is None else bound[control])
            if kind == "velocity" and math.isinf(self.velocity[control]):  # its range is then its only speed limit
                ends = np.array([low[control], high[control]]) * unit * self._spec.robot.speed_scale
            if kind == "position" and joint >= 0 and model.jnt_limited[joint]:
                ends = model.jnt_range[joint]
            low[control], high[control] = np.clip([low[control], high[control]], *np.sort(ends / unit))
        return low, high

    def _soft_limits(self) -> list[tuple[str, int, float, float, float]]:
        """Return (field, index, low, high, unit of excess) for joints with a speed or acceleration limit.

        Those are a machine's joints, which must not hit their stops either. Other joints, such as a simulated
        walker's, may lean on them.
        """
        model, rows = self._model, []
        for joint, name in enumerate(self._names):
            speed = self._speed(name)
            if min(speed, self._stated("max_acceleration", name)) == math.inf or not is_scalar_joint(model, joint):
                continue
            if speed < math.inf:
                soft = SOFT_SPEED_SHARE * speed
                rows.append(("qvel", int(model.jnt_dofadr[joint]), -soft, soft, speed - soft))
            if model.jnt_limited[joint]:
                low, high = self.travel[joint]
                rows.append(("qpos", int(model.jnt_qposadr[joint]), low, high, low - model.jnt_range[joint, 0]))
        return rows

    def _forbidden(self, pairs: IntMatrix) -> IntMatrix:
        allowed: set[tuple[int, int]] = set()
        if isinstance(self._spec.allow_contact, list):
            with self._document.blame("allow_contact"):
                allowed.update(
                    pair
                    for sides in self._spec.allow_contact
                    for pair in pairs_between(self._model, *sides, visual=True)
                )
        return pairs[[tuple(pair) not in allowed for pair in pairs.tolist()]] if allowed else pairs

    def _margin(self, start: mujoco.MjData, first: int, second: int) -> float:
        """Parts of one robot that are built close together get a smaller margin, or they would always be penalised."""
        model, margin = self._model, self._spec.contact_margin
        roots = model.body_rootid[model.geom_bodyid[[first, second]]]
        if roots[0] != roots[1]:
            return margin
        return float(np.clip(0.5 * mujoco.mj_geomDistance(model, start, first, second, 2 * margin, None), 1e-3, margin))

    def touching(self, data: mujoco.MjData) -> str:
        """Name the forbidden pairs that overlap in `data`, whose positions must be current; empty if none do."""
        names = names_of(self._model, "geom")
        return ", ".join(
            f"{names[first]} and {names[second]}"
            for first, second in self.forbidden
            if mujoco.mj_geomDistance(self._model, data, first, second, 0.0, None) < 0
        )
