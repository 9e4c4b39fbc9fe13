"""The last check on a motion command. It trusts neither the search nor the costs.

What needs the dynamics is worked out once per plan, by playing the plan on the model from the measured state for
longer than a stop would take. Each command then costs a few comparisons.
"""

import math

import mujoco
import numpy as np

from pmda_ros.control.forecast import Forecast, Touch
from pmda_ros.control.plan import Plan, SentCommands
from pmda_ros.control.stop import stopping_seconds
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.names import joint_names, names_of
from pmda_ros.physics.sweep import TOUCH
from pmda_ros.tasks.task import Task

STOPPING_RESERVE = 1.5  # factor on the time to stop
PLANS_COVERED = 2  # periods for which one look ahead holds
PLANNED_OVERSPEED, MEASURED_OVERSPEED = 1.25, 1.5  # of a joint's speed limit
DEEPER = 1e-3  # metres or rad by which the robot has to make matters worse to be at fault


class UnsafeCommandError(Exception):
    """The command must not be sent; the message says why."""


class ContactCheck:
    """Plays commands on the model, and refuses a forbidden contact that they would cause. For one thread at a time."""

    def __init__(self, task: Task) -> None:
        model, joints = task.model, task.actuators.joint
        self.forecast, self._standing = Forecast(task, task.limits.forbidden), mujoco.MjData(model)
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
        self._began_touching = {touch.pair for touch in self.forecast.start(measured, compensation, mocap_velocity)}
        self._excused = set()

    def play(self, until: float, sent: SentCommands | None, plan: Plan | None = None) -> None:
        """Play on as `Forecast.touches` does, or raise UnsafeCommandError."""
        for touches in self.forecast.touches(until, self._step, sent, plan):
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


class LastCheck:
    """For one thread at a time."""

    def __init__(self, task: Task, command_period: float) -> None:
        model, actuators, limits = task.model, task.actuators, task.limits
        self._task, kinds, unit = task, np.array(actuators.kind), np.abs(actuators.unit)

        # A setpoint's range and rate keep a position servo within its limits. Other joints have to be watched, if
        # they are a machine's: the rest may lean on their stops.
        machine = np.isfinite(np.minimum(limits.velocity, limits.acceleration))
        watched = machine & (kinds != "position") & (actuators.joint >= 0)
        self._joints, self._speed = actuators.joint[watched], limits.velocity[watched]
        self._places, self._dofs = model.jnt_qposadr[self._joints], model.jnt_dofadr[self._joints]
        self._travel = np.where(model.jnt_limited[:, None], model.jnt_range, [-math.inf, math.inf])[self._joints].T

        top_speed = np.where(kinds == "velocity", np.maximum(limits.high, -limits.low) * unit, limits.velocity)
        braking = np.where(np.isfinite(top_speed), top_speed, 0.0) / limits.acceleration / 2
        self._stopping = STOPPING_RESERVE * stopping_seconds(task, command_period) + braking.max()
        self._covered = PLANS_COVERED * max(task.spec.period, command_period)
        self._plan: Plan | None = None
        self._cleared_until = -math.inf
        self._contacts = ContactCheck(task)

    def covers(self, plan: Plan, moment: float) -> bool:
        """Tell whether the last look ahead still leaves time to stop, if this plan is played at that moment."""
        return plan is self._plan and moment <= self._cleared_until

    def look_ahead(
        self,
        plan: Plan,
        moment: float,
        measured: mujoco.MjData,
        sent: SentCommands,
        compensation: Vector | float = 0.0,
        mocap_velocity: Matrix | None = None,
    ) -> None:
        """Clear the plan for playing from `moment` on, or raise UnsafeCommandError."""
        self._plan = None
        if len(self._joints) or len(self._task.limits.forbidden):
            self._play(plan, moment, measured, sent, compensation, mocap_velocity)
        self._plan, self._cleared_until = plan, moment + self._covered

    def _play(
        self,
        plan: Plan,
        moment: float,
        measured: mujoco.MjData,
        sent: SentCommands,
        compensation: Vector | float,
        mocap_velocity: Matrix | None,
    ) -> None:
        forecast, step = self._contacts.forecast, self._task.planning_model.opt.timestep
        end = moment + step * math.ceil((self._covered + self._stopping) / step)
        self._contacts.start(measured, compensation, mocap_velocity)
        self._contacts.play(moment, sent, plan)
        self._contacts.play(min(end, plan.end), None, plan)
        if not math.isfinite(forecast.data.qpos.sum()):
            raise UnsafeCommandError("the model diverges under the plan")
        if len(self._joints):
            states = forecast.states
            self._check_joints(states[:, self._places], np.abs(states[:, forecast.model.nq + self._dofs]))

    def _check_joints(self, positions: Matrix, speeds: Matrix) -> None:
        """The first row is measured. A joint that is beyond a limit may come back."""
        low, high = self._travel
        too_far = (positions < np.minimum(low, positions[0] - DEEPER)) | (
            positions > np.maximum(high, positions[0] + DEEPER)
        )
        too_fast = speeds[-1] > PLANNED_OVERSPEED * self._speed
        too_fast |= speeds.max(axis=0) > MEASURED_OVERSPEED * self._speed
        for broken, limit in ((too_far.any(axis=0), "the end of its travel"), (too_fast, "its speed limit")):
            if broken.any():
                raise UnsafeCommandError(
                    f"{joint_names(self._task.model)[self._joints[broken.argmax()]]} would pass {limit}"
                )
