"""Whether commands would cause a forbidden contact."""

import mujoco
import numpy as np

from pmda_ros.mpc.plan import Plan, SentCommands
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.collision.sweep import TOUCH
from pmda_ros.physics.names import names_of
from pmda_ros.safety.validation.forward_simulation import ForwardSimulation, Touch
from pmda_ros.tasks.task import Task

DEEPER = 1e-3  # metres or rad by which the robot has to make matters worse to be at fault


class UnsafeCommandError(Exception):
    """The command must not be sent; the message says why."""


class ContactCheck:
    """Plays commands on the model, and refuses a forbidden contact that they would cause. For one thread at a time."""

    def __init__(self, task: Task) -> None:
        model, joints = task.model, task.actuators.joint
        self.simulation, self._standing = ForwardSimulation(task, task.limits.forbidden), mujoco.MjData(model)
        self._step = task.planning_model.opt.timestep
        own = np.isin(model.body_rootid, model.body_rootid[model.jnt_bodyid[joints[joints >= 0]]])
        self._own_geoms = own[model.geom_bodyid]
        self._own_qpos = np.repeat(own[model.jnt_bodyid], np.diff([*model.jnt_qposadr, model.nq]))
        self._measured_qpos = model.qpos0.copy()
        self._began_touching: set[tuple[int, int]] = set()
        self._excused: set[tuple[int, int]] = set()

    def start(
        self, measured: mujoco.MjData, compensation: Vector | float = 0.0, mocap_velocity: Matrix | None = None
    ) -> None:
        self._measured_qpos[:], self._standing.mocap_quat = measured.qpos, measured.mocap_quat
        self._began_touching = {touch.pair for touch in self.simulation.start(measured, compensation, mocap_velocity)}
        self._excused = set()

    def play(self, until: float, sent: SentCommands | None, plan: Plan | None = None) -> None:
        """Play on as `ForwardSimulation.touches` does, or raise UnsafeCommandError."""
        for touches in self.simulation.touches(until, self._step, sent, plan):
            for touch in touches:
                if touch.pair not in self._excused and self._is_caused(touch):
                    first, second = (names_of(self._standing.model, "geom")[geom] for geom in touch.pair)
                    raise UnsafeCommandError(f"{first} and {second} would touch")
                if touch.pair not in self._began_touching:  # it ran into the robot, and may go on through
                    self._excused.add(touch.pair)

    def _is_caused(self, touch: Touch) -> bool:
        """A contact is the commands' fault if it would be slighter had the robot stood where it was measured."""
        standing, (first, second) = self._standing, touch.pair
        # Two other things may meet because the robot pushes one of them.
        stands = self._own_qpos | (not self._own_geoms[[first, second]].any())
        standing.qpos, standing.mocap_pos = np.where(stands, self._measured_qpos, touch.qpos), touch.mocap_pos
        mujoco.mj_kinematics(standing.model, standing)
        unmoved = mujoco.mj_geomDistance(standing.model, standing, first, second, 1.0, None)
        return bool(touch.gap < unmoved - (DEEPER if unmoved < TOUCH else 0.0))
