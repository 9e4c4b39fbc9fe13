"""The last check on a motion command. It trusts neither the search nor the costs.

What needs the dynamics is worked out once per plan, by playing the plan on the model from the measured state for
longer than a stop would take. Each command then costs a few comparisons.
"""

import math
from collections.abc import Callable

import mujoco
import numpy as np

from pmda_ros.control.forecast import TOUCH, Forecast
from pmda_ros.control.plan import Plan
from pmda_ros.control.stop import stopping_seconds
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.names import joint_names, names_of
from pmda_ros.tasks.task import Task

STOPPING_RESERVE = 1.5  # factor on the time to stop
PLANS_COVERED = 2  # periods for which one look ahead holds
LONGEST_SLEW = 0.1  # seconds; a longer gap between two commands permits no larger a step
PLANNED_OVERSPEED, MEASURED_OVERSPEED = 1.25, 1.5  # of a joint's speed limit
DEEPER = 1e-3  # metres or rad by which the robot has to make matters worse to be at fault


class UnsafeCommandError(Exception):
    """The command must not be sent; the message says why."""


class LastCheck:
    """For one thread at a time."""

    def __init__(self, task: Task, command_period: float) -> None:
        model, actuators, limits = task.model, task.actuators, task.limits
        self._task, kinds, unit = task, np.array(actuators.kind), np.abs(actuators.unit)
        rates = np.select([kinds == "position", kinds == "velocity"], [limits.velocity, limits.acceleration], math.inf)
        self._rate = np.minimum(rates, limits.command_rate) / unit
        self._previous: tuple[float, Vector] | None = None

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
        self._forecast, self._standing = Forecast(task, limits.forbidden), mujoco.MjData(model)
        roots = model.body_rootid[model.jnt_bodyid[actuators.joint[actuators.joint >= 0]]]
        own = np.isin(model.body_rootid, roots)
        self._own_geoms = own[model.geom_bodyid]
        self._own_qpos = np.repeat(own[model.jnt_bodyid], np.diff([*model.jnt_qposadr, model.nq]))

    def note(self, ctrl: Vector, moment: float) -> None:
        """Take note of any command that is sent, and of when it acts."""
        self._previous = moment, ctrl

    def forget(self) -> None:
        self._previous = self._plan = None

    def bounded(self, ctrl: Vector, moment: float) -> Vector:
        """Return the ctrl within its range, and within its rate from the last one sent."""
        if not math.isfinite(ctrl.sum()):
            raise UnsafeCommandError("the plan is not finite")
        if self._previous:
            since, previous = self._previous
            step = self._rate * min(max(moment - since, 1e-9), LONGEST_SLEW)
            ctrl = np.minimum(np.maximum(ctrl, previous - step), previous + step)
        return np.asarray(np.minimum(np.maximum(ctrl, self._task.limits.low), self._task.limits.high))

    def covers(self, plan: Plan, moment: float) -> bool:
        """Tell whether the last look ahead still leaves time to stop, if this plan is played at that moment."""
        return plan is self._plan and moment <= self._cleared_until

    def look_ahead(
        self,
        plan: Plan,
        moment: float,
        measured: mujoco.MjData,
        sent: Callable[[float], Vector | None],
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
        sent: Callable[[float], Vector | None],
        compensation: Vector | float,
        mocap_velocity: Matrix | None,
    ) -> None:
        forecast, step = self._forecast, self._task.planning_model.opt.timestep
        began_touching = set(self._touching()) if forecast.start(measured, compensation, mocap_velocity) else set()
        excused: set[tuple[int, int]] = set()
        end = moment + step * math.ceil((self._covered + self._stopping) / step)
        for until, known in ((moment, sent), (min(end, plan.end), None)):
            for _ in forecast.touches(until, step, known, plan):
                touching = {pair: gap for pair, gap in self._touching().items() if pair not in excused}
                self._check_contacts(touching, measured)
                excused |= touching.keys() - began_touching  # it ran into the robot, and may go on through
        if not math.isfinite(forecast.data.qpos.sum()):
            raise UnsafeCommandError("the model diverges under the plan")
        if len(self._joints):
            states = forecast.states
            self._check_joints(states[:, self._places], np.abs(states[:, forecast.model.nq + self._dofs]))

    def _touching(self) -> dict[tuple[int, int], float]:
        gaps = self._forecast.gaps
        near = gaps.forbidden[gaps.travel[gaps.forbidden].sum(axis=1) >= gaps.clear_until].tolist()
        return {(first, second): self._gap(self._forecast.data, first, second) for first, second in near}

    def _gap(self, data: mujoco.MjData, first: int, second: int) -> float:
        return float(mujoco.mj_geomDistance(data.model, data, first, second, 1.0, None))

    def _check_contacts(self, touching: dict[tuple[int, int], float], measured: mujoco.MjData) -> None:
        """A contact is the plan's fault if it would be slighter had the robot stood where it was measured."""
        standing, data = self._standing, self._forecast.data
        standing.mocap_pos, standing.mocap_quat = data.mocap_pos, data.mocap_quat
        for (first, second), gap in touching.items():
            # Two other things may meet because the robot pushes one of them.
            stands = self._own_qpos | (not self._own_geoms[[first, second]].any())
            standing.qpos = np.where(stands, measured.qpos, data.qpos)
            mujoco.mj_kinematics(standing.model, standing)
            unmoved = self._gap(standing, first, second)
            if gap < unmoved - (DEEPER if unmoved < TOUCH else 0.0):
                names = names_of(standing.model, "geom")
                raise UnsafeCommandError(f"{names[first]} and {names[second]} would touch")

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
