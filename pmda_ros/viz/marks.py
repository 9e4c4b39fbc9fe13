"""Shapes drawn over a MuJoCo scene, in the viewer and in videos alike."""

from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import Vector

Colour = tuple[float, float, float, float]
LINE, ROD, BALL = mujoco.mjtGeom.mjGEOM_LINE, mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_SPHERE
MOST_MARKS = 1024  # all that the browser viewer takes
UPRIGHT = np.eye(3).ravel()


class Mark(NamedTuple):
    shape: mujoco.mjtGeom
    size: float  # a radius in metres; for a line, its width in pixels
    colour: Colour
    start: Vector
    end: Vector | None = None  # of a line or rod

    def write(self, geom: mujoco.MjvGeom) -> mujoco.MjvGeom:
        colour = np.array(self.colour, np.float32)
        mujoco.mjv_initGeom(geom, self.shape, np.full(3, self.size), self.start, UPRIGHT, colour)
        if self.end is not None:
            mujoco.mjv_connector(geom, self.shape, self.size, self.start, self.end)
        geom.category, geom.emission = mujoco.mjtCatBit.mjCAT_DECOR, 0.4
        return geom
