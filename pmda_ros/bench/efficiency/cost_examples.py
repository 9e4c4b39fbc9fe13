"""Costs written twice: as terms, and as a user's function."""

import math
from typing import Any

from pmda_ros.native.record import Vector

POSE = 0.4  # rad, for every joint of the arm

# By the shipped task that lends its model. The function of the same name computes the sum of the terms.
TERMS: dict[str, dict[str, Any]] = {
    "cartpole": {
        "upright": {"qpos": "hinge", "weight": 5, "norm": "smooth_l2", "smoothing": 0.5},
        "centred": {"qpos": "slider"},
        "calm": {"qvel": "all", "weight": 0.05},
        "effort": {"ctrl": "all", "weight": 0.1},
    },
    "arm_reach": {"pose": {"qpos": "all", "target": POSE}, "calm": {"qvel": "all", "weight": 0.1}},
}


def cartpole(qpos: Vector, qvel: Vector, ctrl: Vector, sensordata: Vector, params: Vector) -> float:
    angle = (qpos[1] + math.pi) % math.tau - math.pi
    upright = math.sqrt(angle**2 + 0.25) - 0.5
    return 5 * upright + qpos[0] ** 2 + 0.05 * (qvel[0] ** 2 + qvel[1] ** 2) + 0.1 * ctrl[0] ** 2


def arm_reach(qpos: Vector, qvel: Vector, ctrl: Vector, sensordata: Vector, params: Vector) -> float:
    """In NumPy's style, which allocates arrays at every step."""
    return ((qpos - POSE) ** 2).sum() + 0.1 * (qvel**2).sum()
