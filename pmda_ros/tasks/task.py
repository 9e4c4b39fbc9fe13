"""A task: a robot and its costs, read from a task file."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco

from pmda_ros.document import Document
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.physics.collision.out_of_reach import drop_unreachable_geoms
from pmda_ros.physics.planning_model import coarsest_good_model, exactly_solved, planning_model
from pmda_ros.robot.robot import Robot
from pmda_ros.robot.schema import RobotFile
from pmda_ros.table import dotted, validate
from pmda_ros.tasks.costs.terms import CostTerms
from pmda_ros.tasks.schema import SIGNALS, TaskFile
from pmda_ros.tasks.shipped import find_task

FEW_TREES = 2  # with no more, looking for islands costs more than solving them apart saves


class Task:
    def __init__(self, document: Document) -> None:
        _check_kind(document)
        _check_added_terms(document)
        self.path, self.name = document.path, document.path.stem
        self.spec = spec = validate(TaskFile, document.values, document.locate)
        self.robot = robot = Robot(spec, document)
        self.model, self.actuators, self.limits, self.start = robot.model, robot.actuators, robot.limits, robot.start
        self.costs = CostTerms(spec.costs, self.model, self.actuators, document)
        for key, name in [("goal", spec.goal), *(("success", name) for name in spec.success)]:
            if name is not None and name not in spec.costs:
                with document.blame(key):
                    raise unknown_name("cost term", name, spec.costs)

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


def _check_kind(document: Document) -> None:
    if "boxes" in document.values and "costs" not in document.values:
        raise InputError(
            f"{document.path} is a packing task: use `pmda run`, `pmda sim`, the node `packing_planner`, "
            "or load_packing in Python"
        )


def _check_added_terms(document: Document) -> None:
    """An override that names no signal is meant for a term of the file."""
    terms, written = document.values.get("costs"), document.written_keys("costs")
    for name, term in terms.items() if isinstance(terms, dict) else ():
        if name not in written and not (isinstance(term, dict) and term.keys() & SIGNALS.keys()):
            raise InputError(f"setting {dotted(['costs', name])}: {unknown_name('cost term', name, written)}")


def load_robot(task: str | Path, overrides: Mapping[str, Any] | None = None) -> Robot:
    """Load only the robot of a task file, so that no cost function has to compile, or can fail."""
    document = Document(find_task(task), overrides)
    _check_kind(document)
    unused = TaskFile.model_fields.keys() - RobotFile.model_fields.keys()
    values = {key: value for key, value in document.values.items() if key not in unused}
    return Robot(validate(RobotFile, values, document.locate), document)


def load_task(task: str | Path, overrides: Mapping[str, Any] | None = None) -> Task:
    """Load a shipped task or a task file. `overrides` replaces values by dotted key, as in `costs.reach.weight`."""
    return Task(Document(find_task(task), overrides))
