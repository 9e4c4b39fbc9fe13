"""The keys of a task file that describe the robot."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pmda_ros.physics.planning_model import MOST_STEPS
from pmda_ros.table import Names, Numbers, Positive, Table

PerJoint = Positive | dict[str, Positive] | None


class Start(Table):
    keyframe: str | None = Field(None, description="A keyframe of the model. Default: its first, if it has any.")
    qpos: dict[str, Numbers] = Field({}, description="Positions by joint name.")
    spread: float = Field(0.0, ge=0, le=10, description="Each seed moves every hinge and slide by up to this much.")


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


class RobotSection(Table):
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


class ModelFile(Table):
    model: str = Field(description="The model file, relative to the task file.")


class RobotFile(ModelFile):
    xacro_args: dict[str, str | bool | int | float] = Field({}, description="The arguments of a xacro model, by name.")
    horizon: float = Field(1.0, ge=0.001, le=60, description="Seconds that a plan looks ahead.")
    timestep: float | None = Field(
        None,
        ge=1e-5,
        description="The planning model's step. Default: about horizon / 50, less if that predicts badly.",
    )
    allow_contact: bool | list[tuple[Names, Names]] = Field(
        True,
        description="`false`, or the only pairs `[a, b]` that may touch. Any other contact fails the run. "
        "On hardware the default is `false`.",
    )
    contact_margin: float = Field(0.02, gt=0, le=10, description="Metres that plans keep from a forbidden contact.")
    start: Start = Field(Start(), description="Where simulated runs start.")
    robot: RobotSection = Field(RobotSection(), description="How the robot is commanded, and its limits.")

    @field_validator("timestep")
    @classmethod
    def _fits_horizon(cls, timestep: float | None, info: Any) -> float | None:
        if timestep and not 1 <= info.data.get("horizon", timestep) / timestep <= MOST_STEPS:
            raise ValueError(f"should divide the horizon into 1 to {MOST_STEPS} steps")
        return timestep
