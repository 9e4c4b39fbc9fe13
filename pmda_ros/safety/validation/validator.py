"""The command validator, which every motion command passes. It trusts neither the search nor the costs.

What needs the dynamics is worked out once per plan, by playing the plan on the model from the measured state for
longer than a stop would take. Each command then costs a few comparisons.
"""

import math

import mujoco
import numpy as np

from pmda_ros.commands.trajectory import POINT_TIMES
from pmda_ros.mpc.plan import Plan, SentCommands
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.names import joint_names
from pmda_ros.safety.stop import stopping_seconds
from pmda_ros.safety.validation.braking_tail import BrakingTail
from pmda_ros.safety.validation.contact_check import DEEPER, ContactCheck, UnsafeCommandError
from pmda_ros.tasks.task import Task

STOPPING_RESERVE = 1.5  # factor on the time to stop
PLANS_COVERED = 2  # periods for which one look ahead holds
PLANNED_OVERSPEED, MEASURED_OVERSPEED = 1.25, 1.5  # of a joint's speed limit


class NoRoomToBrakeError(UnsafeCommandError):
    """The plan is sound, but a stop would leave its way and touch something. One that begins now does not."""


class CommandValidator:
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
        self._stopping = STOPPING_RESERVE * stopping_seconds(task.robot, command_period) + braking.max()
        self._covered = PLANS_COVERED * max(task.spec.period, command_period)
        self._plan: Plan | None = None
        self._cleared_until = -math.inf
        self._contacts, self._tail = ContactCheck(task), BrakingTail(task)
        # A trajectory brakes from its last point. Other commands do from the last one that is sent.
        later = [self._covered, *([self._covered + POINT_TIMES[-1]] if (kinds == "position").all() else [])]
        step = task.planning_model.opt.timestep
        self._tail_times = step * np.ceil(np.array(later if self._tail.needed else []) / step - 1e-6)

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
        simulation, step = self._contacts.simulation, self._task.planning_model.opt.timestep
        end = moment + step * math.ceil((self._covered + self._stopping) / step)
        self._contacts.start(measured, compensation, mocap_velocity)
        self._contacts.play(moment, sent, plan)
        tails = []
        for later in self._tail_times[moment + self._tail_times < plan.end]:
            self._contacts.play(moment + later, None, plan)
            tails.append(self._tail.objection(plan, simulation.data, compensation))
        self._contacts.play(min(end, plan.end), None, plan)
        if not math.isfinite(simulation.data.qpos.sum()):
            raise UnsafeCommandError("the model diverges under the plan")
        if len(self._joints):
            states = simulation.states
            self._check_joints(states[:, self._places], np.abs(states[:, simulation.model.nq + self._dofs]))
        if objection := next(filter(None, tails), ""):
            raise NoRoomToBrakeError(f"in a stop, {objection}")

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
