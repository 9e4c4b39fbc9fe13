"""The task file's keys."""

import inspect
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from pmda_ros.physics.planning_model import SolverSettings
from pmda_ros.robot.schema import ModelFile, RobotFile
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.table import Names, Numbers, Positive, Table, as_list
from pmda_ros.tasks.signals.clearance import resolve_clearance
from pmda_ros.tasks.signals.fields import resolve_ctrl, resolve_position, resolve_qpos, resolve_qvel, resolve_sensor
from pmda_ros.tasks.signals.function import resolve_function
from pmda_ros.tasks.signals.orientation import resolve_orientation

NORMS = ("quadratic", "l2", "smooth_l2", "at_least", "at_most")


class Signal(Table):
    """A field that is annotated with a function is a kind of signal, which that function resolves."""

    OTHER_KINDS: ClassVar[tuple[str, ...]] = ()

    qpos: Annotated[Names | None, resolve_qpos] = Field(
        None, description="Joint positions: a name, a list of names or `all`."
    )
    qvel: Annotated[Names | None, resolve_qvel] = Field(None, description="Joint velocities, likewise.")
    ctrl: Annotated[Names | None, resolve_ctrl] = Field(
        None, description="Controls, by the actuator's or its joint's name, or `all`."
    )
    position: Annotated[str | None, resolve_position] = Field(
        None, description="World position of a site, else a body, else a geom."
    )
    orientation: Annotated[str | None, resolve_orientation] = Field(
        None, description="Its orientation. The target is `[w, x, y, z]` or `[roll, pitch, yaw]`; the error is in rad."
    )
    sensor: Annotated[Names | None, resolve_sensor] = Field(None, description="The readings of MuJoCo sensors.")
    clearance: Annotated[tuple[Names, Names] | None, resolve_clearance] = Field(
        None,
        description="The least distance between two sides, `[a, b]`. A side is a geom, a body with all that it "
        "carries, or a list of those.",
    )
    function: Annotated[str | None, resolve_function] = Field(
        None, description="`file.py:name` or `module:name` of `(qpos, qvel, ctrl, sensordata, params) -> float`."
    )
    params: Numbers = Field([], description="The function's `params`.")
    index: Annotated[list[int], BeforeValidator(as_list), Field(min_length=1)] | None = Field(
        None, description="The components to keep, counted from 0."
    )

    @model_validator(mode="after")
    def _one_signal(self) -> Self:
        kinds = (*SIGNALS, *self.OTHER_KINDS)
        given = [kind for kind in kinds if getattr(self, kind) is not None]
        if len(given) != 1:
            raise ValueError(f"needs exactly one of {', '.join(kinds)}; it has {' and '.join(given) or 'none'}")
        if self.params and self.function is None:
            raise ValueError("only a function takes params")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in (*SIGNALS, *self.OTHER_KINDS) if getattr(self, kind) is not None)


SIGNALS = {
    name: each for name, field in Signal.model_fields.items() for each in field.metadata if inspect.isfunction(each)
}


class Target(Signal):
    OTHER_KINDS = ("keyframe",)

    keyframe: str | None = Field(None, description="The value that the term's own signal has in this keyframe.")


def _form_of_target(target: Any) -> str:
    return "<signal>" if isinstance(target, dict | Target) else "<numbers>"


class Term(Signal):
    target: Annotated[
        Annotated[Numbers, Tag("<numbers>")] | Annotated[Target, Tag("<signal>")], Discriminator(_form_of_target)
    ] = Field([0.0], description="A number, a list, another signal, or `{keyframe: NAME}`.")
    weight: float = Field(1.0, ge=0, le=1e12, description="Multiplies the norm.")
    norm: Literal["quadratic", "l2", "smooth_l2", "at_least", "at_most"] = Field(
        "quadratic",
        description="`quadratic` is the sum of squares; `at_least` and `at_most` sum the shortfall or excess.",
    )
    smoothing: float = Field(0.05, gt=0, description="`smooth_l2` is sqrt(error² + smoothing²) - smoothing.")


class Noise(Table):
    ctrl: float = Field(0.0, ge=0, le=1, description="Standard deviation of each control, in half-ranges.")
    qvel: float = Field(0.0, ge=0, le=100, description="Standard deviation that each velocity gains in a second.")


class PlannedFile(ModelFile):
    """What every kind of task file has."""

    planner: PlannerSettings = Field(PlannerSettings(), description="A planner's name, or its name and settings.")

    @field_validator("planner", mode="before")
    @classmethod
    def _name_alone(cls, planner: Any) -> Any:
        return {"name": planner} if isinstance(planner, str) else planner


class TaskFile(RobotFile, PlannedFile):
    costs: dict[str, Term] = Field(
        min_length=1, max_length=256, description="Named terms; a step costs the sum of weight × norm(signal - target)."
    )
    period: float = Field(0.02, ge=0.0005, le=10, validate_default=True, description="Seconds between plans.")
    knots: int = Field(4, ge=1, le=64, description="Segments of the horizon; each is one level of the tree.")
    terminal: float = Field(0.0, ge=0, le=60, description="The last step's cost counts for this many more seconds.")
    steering: float = Field(
        1.0,
        ge=0,
        le=2,
        description="How firmly rollouts pull torque-driven joints towards the last plan; 0 not at all.",
    )
    compensation: float = Field(
        0.25, ge=0, le=1, description="The share of each joint's effort that may go to making up for a wrong model."
    )
    solver: SolverSettings = Field(SolverSettings(), description="Options of the planning model.")
    goal: str | None = Field(None, description="The term whose target `~/goal` sets.")
    success: dict[str, Positive] = Field(
        {}, description="By term: the distance to its target to stay below at the end."
    )
    success_seconds: float = Field(0.5, ge=0, description="How long that end is.")
    seconds: float = Field(6.0, gt=0, le=86400, description="The length of `pmda run` and `pmda sim`.")
    noise: Noise = Field(Noise(), description="Uncertainty of the dynamics, to plan for.")

    @field_validator("period")
    @classmethod
    def _within_horizon(cls, period: float, info: Any) -> float:
        if period > info.data.get("horizon", period):
            raise ValueError(f"{period:g} s should not exceed the horizon")
        return period
