"""A task: a model, its costs and its limits, read from a task file."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.out_of_reach import drop_unreachable_geoms
from pmda_ros.physics.couplings import follow_leaders
from pmda_ros.physics.loading.drives import Drives
from pmda_ros.physics.loading.model_file import load_model
from pmda_ros.physics.loading.packages import resolve_path
from pmda_ros.physics.names import find, is_scalar_joint, joint_span
from pmda_ros.physics.planning_model import STEPS_PER_HORIZON, coarsest_good_model, exactly_solved, planning_model
from pmda_ros.robot.bodies import observed_bodies
from pmda_ros.robot.limits import Limits
from pmda_ros.table import validate
from pmda_ros.tasks.costs.terms import CostTerms
from pmda_ros.tasks.schema import TaskFile
from pmda_ros.tasks.shipped import find_task

FEW_TREES = 2  # with no more, looking for islands costs more than solving them apart saves


class Task:
    def __init__(self, document: Document) -> None:
        if "boxes" in document.values and "costs" not in document.values:
            raise InputError(
                f"{document.path} is a packing task: use `pmda run`, `pmda sim`, the node `packing_planner`, "
                "or load_packing in Python"
            )
        self._document = document
        self.path, self.name = document.path, document.path.stem
        self.spec = spec = validate(TaskFile, document.values, document.locate)
        with document.blame("model"):
            self.model = self.load_model(resolve_path(spec.model, self.path.parent))
        self.actuators = Actuators(self.model)
        self.bodies = observed_bodies(spec.robot, self.model, document)
        self.costs = CostTerms(spec.costs, self.model, self.actuators, document)
        for key, name in [("goal", spec.goal), *(("success", name) for name in spec.success)]:
            if name is not None and name not in spec.costs:
                with document.blame(key):
                    raise unknown_name("cost term", name, spec.costs)
        try:
            self.limits = Limits(spec, self.model, self.actuators, self.start(None), document)
        except mujoco.FatalError as error:
            raise InputError(f"{document.locate(['model'])}: MuJoCo cannot simulate the start: {error}") from None

    def load_model(self, path: Path) -> mujoco.MjModel:
        """Load a model file, with the actuators that this task's `robot` section asks for."""
        spec, robot = self.spec, self.spec.robot
        step = spec.timestep or spec.horizon / STEPS_PER_HORIZON
        arguments = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in spec.xacro_args.items()
        }
        return load_model(path, Drives(robot.command, robot.joints, robot.gravity_compensated, step), arguments)

    def start(self, seed: int | None, model: mujoco.MjModel | None = None) -> mujoco.MjData:
        """Return the state in which a simulated run starts, holding still; without a seed, the nominal one."""
        model, start = model or self.model, self.spec.start
        data = mujoco.MjData(model)
        if start.keyframe or model.nkey:
            with self._document.blame("start", "keyframe"):
                mujoco.mj_resetDataKeyframe(
                    model, data, find(model, start.keyframe, "keyframe")[1] if start.keyframe else 0
                )
            data.time = 0.0
        for name, position in start.qpos.items():
            with self._document.blame("start", "qpos", name):
                span = joint_span(model, find(model, name, "joint")[1], "qpos")
                if len(position) != len(span):
                    raise InputError(f"should have {len(span)} numbers, not {len(position)}")
            data.qpos[span] = position
        if seed is not None and start.spread:
            shifts = np.random.default_rng(seed).uniform(-start.spread, start.spread, model.njnt)
            for joint in (joint for joint in range(model.njnt) if is_scalar_joint(model, joint)):
                ends = model.jnt_range[joint] if model.jnt_limited[joint] else (-np.inf, np.inf)
                address = model.jnt_qposadr[joint]
                data.qpos[address] = np.clip(data.qpos[address] + shifts[joint], *ends)
        follow_leaders(model, data.qpos, keep=[find(model, name, "joint")[1] for name in start.qpos])
        mujoco.mj_normalizeQuat(model, data.qpos)
        data.ctrl[:] = self.actuators.hold(data, sag=True)
        if not data.act.any():  # else the keyframe says
            self.actuators.settle(data)
        mujoco.mj_forward(model, data)
        return data

    @functools.cached_property
    def planning_model(self) -> mujoco.MjModel:
        spec = self.spec
        if spec.timestep:
            model = planning_model(self.model, spec.timestep, spec.solver)
        else:
            touches = not self.limits.forbids_all
            model = coarsest_good_model(
                self.model, self.actuators, self.start(None), spec.horizon, spec.period, spec.solver, touches
            )
        self.limits.remove_end_stops(model)
        if self.limits.forbids_all:
            # The cost keeps every pair apart, so MuJoCo need not test them a second time.
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        else:
            drop_unreachable_geoms(model)
        if model.ntree <= FEW_TREES:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
        if not self.costs.reads_sensors:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        return model

    @functools.cached_property
    def exact_planning_model(self) -> mujoco.MjModel:
        return exactly_solved(self.planning_model)


def load_task(task: str | Path, overrides: Mapping[str, Any] | None = None) -> Task:
    """Load a shipped task or a task file. `overrides` replaces values by dotted key, as in `costs.reach.weight`."""
    return Task(Document(find_task(task), overrides))
