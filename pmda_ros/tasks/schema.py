"""The task file's keys."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from pmda_ros.physics.planning_model import MOST_STEPS, SolverSettings
from pmda_ros.search.settings import PlannerSettings
from pmda_ros.table import Table


def _as_list(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
Numbers = Annotated[list[Annotated[float, Field(ge=-1e12, le=1e12)]], BeforeValidator(_as_list)]
Positive = Annotated[float, Field(gt=0)]
PerJoint = Positive | dict[str, Positive] | None

SIGNALS = ("qpos", "qvel", "ctrl", "position", "orientation", "sensor", "clearance", "function")
NORMS = ("quadratic", "l2", "smooth_l2", "at_least", "at_most")


class Signal(Table):
    KINDS: ClassVar[tuple[str, ...]] = SIGNALS

    qpos: Names | None = Field(None, description="Joint positions: a name, a list of names or `all`.")
    qvel: Names | None = Field(None, description="Joint velocities, likewise.")
    ctrl: Names | None = Field(None, description="Controls, by the actuator's or its joint's name, or `all`.")
    position: str | None = Field(None, description="World position of a site, else a body, else a geom.")
    orientation: str | None = Field(
        None, description="Its orientation. The target is `[w, x, y, z]` or `[roll, pitch, yaw]`; the error is in rad."
    )
    sensor: Names | None = Field(None, description="The readings of MuJoCo sensors.")
    clearance: tuple[Names, Names] | None = Field(
        None,
        description="The least distance between two sides, `[a, b]`. A side is a geom, a body with all that it "
        "carries, or a list of those.",
    )
    function: str | None = Field(
        None, description="`file.py:name` or `module:name` of `(qpos, qvel, ctrl, sensordata, params) -> float`."
    )
    params: Numbers = Field([], description="The function's `params`.")
    index: Annotated[list[int], BeforeValidator(_as_list), Field(min_length=1)] | None = Field(
        None, description="The components to keep, counted from 0."
    )

    @model_validator(mode="after")
    def _one_signal(self) -> Self:
        given = [kind for kind in self.KINDS if getattr(self, kind) is not None]
        if len(given) != 1:
            raise ValueError(f"needs exactly one of {', '.join(self.KINDS)}; it has {' and '.join(given) or 'none'}")
        if self.params and self.function is None:
            raise ValueError("only a function takes params")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in self.KINDS if getattr(self, kind) is not None)


class Target(Signal):
    KINDS = (*SIGNALS, "keyframe")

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


class Start(Table):
    keyframe: str | None = Field(None, description="A keyframe of the model. Default: its first, if it has any.")
    qpos: dict[str, Numbers] = Field({}, description="Positions by joint name.")
    spread: float = Field(0.0, ge=0, le=10, description="Each seed moves every hinge and slide by up to this much.")


class Noise(Table):
    ctrl: float = Field(0.0, ge=0, le=1, description="Standard deviation of each control, in half-ranges.")
    qvel: float = Field(0.0, ge=0, le=100, description="Standard deviation that each velocity gains in a second.")


class BodySource(Table):
    odometry: str | None = Field(None, description="The topic of the body's nav_msgs/Odometry.")
    pose: str | None = Field(None, description="Or that of its PoseStamped; the velocity is then estimated.")
    velocity_frame: Literal["body", "world", "mixed"] = Field(
        "body",
        description="The axes of the odometry's twist: the child frame's, the header frame's, or `mixed`: "
        "the header frame's for linear velocity and the child frame's for angular.",
    )
    child_frame: str | None = Field(
        None, description="The odometry's `child_frame_id`, if ROS names the body otherwise."
    )
    timeout: float | None = Field(
        None, gt=0, le=10, description="Seconds without a message before the robot stops. Default: `state_timeout`."
    )

    @model_validator(mode="after")
    def _one_topic(self) -> Self:
        if (self.odometry is None) == (self.pose is None):
            raise ValueError("needs exactly one of odometry and pose")
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", self.topic, re.ASCII):
            raise ValueError(f"{self.topic!r} is not the name of a ROS topic")
        return self

    @property
    def topic(self) -> str:
        return self.odometry or self.pose or ""


class Robot(Table):
    command: Literal["position", "velocity", "effort", "twist"] | None = Field(
        None, description="The quantity that the controller takes. Default: that of the model's actuators."
    )
    joints: Names | None = Field(None, description="The controller's order. Default: that of the model's actuators.")
    gravity_compensated: bool | None = Field(None, description="Effort only: does the robot add gravity torque itself?")
    holding_controller: str | None = Field(
        None, pattern=r"^\w+$", description="The ros2_control controller to switch to when the guard ends."
    )
    drive_watchdog: Positive | None = Field(
        None, description="Your statement that the drives stop by themselves after this many seconds without a command."
    )
    world_frame: str = Field("world", description="The ROS frame that is the model's world.")
    bodies: dict[str, BodySource] = Field(
        {},
        description="Observed free, ball-jointed or mocap bodies. Default for the first two: odometry on `BODY/odom`.",
    )
    lag: float = Field(0.0, ge=0, le=2, description="Seconds from command to effect.")
    speed_scale: float = Field(1.0, gt=0, le=1, description="The share of the velocity and acceleration limits to use.")
    speed_slider: str | None = Field(
        None,
        pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$",
        description="Trajectories only: the topic of a Float64 with the controller's speed scaling, in percent.",
    )
    max_velocity: PerJoint = Field(
        None,
        description="rad/s or m/s: one number, or numbers by joint name. Hardware needs it where the model has none.",
    )
    max_acceleration: PerJoint = Field(None, description="rad/s² or m/s², likewise.")
    max_effort: PerJoint = Field(None, description="N·m or N, likewise.")
    max_command_rate: PerJoint = Field(None, description="How fast a command may change, in its unit per second.")


class PlannedFile(Table):
    """What every kind of task file has."""

    model: str = Field(description="The model file, relative to the task file.")
    planner: PlannerSettings = Field(PlannerSettings(), description="A planner's name, or its name and settings.")

    @field_validator("planner", mode="before")
    @classmethod
    def _name_alone(cls, planner: Any) -> Any:
        return {"name": planner} if isinstance(planner, str) else planner


class TaskFile(PlannedFile):
    xacro_args: dict[str, str | bool | int | float] = Field({}, description="The arguments of a xacro model, by name.")
    costs: dict[str, Term] = Field(
        min_length=1, max_length=256, description="Named terms; a step costs the sum of weight × norm(signal - target)."
    )
    horizon: float = Field(1.0, ge=0.001, le=60, description="Seconds that a plan looks ahead.")
    period: float = Field(0.02, ge=0.0005, le=10, validate_default=True, description="Seconds between plans.")
    knots: int = Field(4, ge=1, le=64, description="Stretches of the horizon; each is one level of the tree.")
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
    timestep: float | None = Field(
        None,
        ge=1e-5,
        description="The planning model's step. Default: about horizon / 50, less if that predicts badly.",
    )
    solver: SolverSettings = Field(SolverSettings(), description="Options of the planning model.")
    goal: str | None = Field(None, description="The term whose target `~/goal` sets.")
    success: dict[str, Positive] = Field(
        {}, description="By term: the distance to its target to stay below at the end."
    )
    success_seconds: float = Field(0.5, ge=0, description="How long that end is.")
    allow_contact: bool | list[tuple[Names, Names]] = Field(
        True,
        description="`false`, or the only pairs `[a, b]` that may touch. Any other contact fails the run. "
        "On hardware the default is `false`.",
    )
    contact_margin: float = Field(0.02, gt=0, le=10, description="Metres that plans keep from a forbidden contact.")
    seconds: float = Field(6.0, gt=0, le=86400, description="The length of `pmda run` and `pmda sim`.")
    start: Start = Field(Start(), description="Where simulated runs start.")
    noise: Noise = Field(Noise(), description="Uncertainty of the dynamics, to plan for.")
    robot: Robot = Field(Robot(), description="How the robot is commanded, and its limits.")

    @field_validator("period")
    @classmethod
    def _within_horizon(cls, period: float, info: Any) -> float:
        if period > info.data.get("horizon", period):
            raise ValueError(f"{period:g} s should not exceed the horizon")
        return period

    @field_validator("timestep")
    @classmethod
    def _fits_horizon(cls, timestep: float | None, info: Any) -> float | None:
        if timestep and not 1 <= info.data.get("horizon", timestep) / timestep <= MOST_STEPS:
            raise ValueError(f"should divide the horizon into 1 to {MOST_STEPS} steps")
        return timestep
