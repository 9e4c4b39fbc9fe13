"""The keys of a packing task's file."""

from typing import Literal

from pydantic import Field

from pmda_ros.table import Names
from pmda_ros.tasks.schema import PlannedFile


class PackingFile(PlannedFile):
    boxes: Names = Field(
        description="The free bodies to pack, in order. A pattern such as `box*` stands for its matches, in the "
        "model's order."
    )
    carrier: str = Field("carrier", description="The body that carries them. Every trip starts at its place.")
    region: str = Field("region", description="The box-shaped site that boxes must end within.")
    regions: dict[str, str] = Field({}, description="Other sites, by the name or pattern of the boxes that go there.")
    hold_distance: float | None = Field(
        None,
        gt=0,
        le=10,
        description="Metres from the carrier's centre to that of the box in front of it. Default: the deepest box "
        "is two margins away.",
    )
    margin: float = Field(0.04, ge=0.005, le=1, description="Metres that the loaded carrier keeps from everything.")
    resolution: float = Field(0.2, ge=0.02, le=2, description="Metres between the points of the path search.")
    reward: Literal["inverse", "exponential"] = Field(
        "inverse", description="For a box whose path is d metres long: 1/d, at most 2, or exp(-0.1 d)."
    )
    r_min: float = Field(-2.0, le=0, description="The reward of an action that cannot be carried out.")
    discount: float = Field(0.99, gt=0, le=1, description="Per action.")
    boxes_per_action: int = Field(3, ge=1, le=16, description="Boxes that one level of the tree places.")
    deadline: float = Field(3.0, gt=0, le=3600, description="Seconds per plan.")
    world_frame: str = Field("world", description="The ROS frame that is the model's world.")
