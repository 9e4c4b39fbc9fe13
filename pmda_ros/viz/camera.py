"""Rendering a model without a display."""

import copy
import importlib
import os
from collections.abc import Iterable
from typing import Any, Self

import mujoco
import numpy as np
from numpy.typing import NDArray

from pmda_ros.errors import InputError
from pmda_ros.native.record import Matrix
from pmda_ros.viz.marks import MOST_MARKS, Mark

Image = NDArray[np.uint8]  # (height, width, 3), top row first
SIZE = (640, 480)
MOST_SCENE_GEOMS = 10_000
MARGIN = 1.2  # around points that the model's own view would miss


def open_gl(size: tuple[int, int] = SIZE) -> Any:
    """Return a current OpenGL context: of the kind that MUJOCO_GL names, or else EGL, which needs no display."""
    chosen = os.environ.get("MUJOCO_GL")
    try:
        context = (mujoco if chosen else importlib.import_module("mujoco.egl")).GLContext(*size)
        context.make_current()
    except Exception as error:  # PyOpenGL reports a missing library in many ways
        raise InputError(
            f"a video needs OpenGL, and {chosen or 'egl'} is not available ({error}). On Debian or Ubuntu, install "
            "libegl1, libopengl0 and libgl1-mesa-dri; or install libosmesa6 and set MUJOCO_GL=osmesa"
        ) from None
    return context


def home_view(model: mujoco.MjModel, view: mujoco.MjvCamera) -> mujoco.MjvCamera:
    """Set and return `view` as the model's <visual> and <statistic> elements ask."""
    mujoco.mjv_defaultFreeCamera(model, view)
    if model.vis.global_.cameraid >= 0:
        view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.vis.global_.cameraid
    return view


class Camera:
    """Takes pictures of a model's states, from `view`."""

    def __init__(self, model: mujoco.MjModel, size: tuple[int, int] = SIZE) -> None:
        self._model = model = copy.copy(model)
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        self.view = home_view(model, mujoco.MjvCamera())
        self._scene = mujoco.MjvScene(model, MOST_SCENE_GEOMS + MOST_MARKS)
        self._options, self._frame = mujoco.MjvOption(), mujoco.MjrRect(0, 0, *size)
        self._gl = open_gl(size)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def include(self, points: Matrix) -> None:
        """Step back if any of the points (n, 3) lie beyond the model's extent, as a robot that travels does."""
        centre, extent = self._model.stat.center, self._model.stat.extent
        if np.linalg.norm(points - centre, axis=1).max(initial=0.0) > extent:
            low, high = points.min(axis=0), points.max(axis=0)
            self.view.lookat[:] = (low + high) / 2
            self.view.distance += MARGIN * np.linalg.norm(high - low)

    def picture(self, data: mujoco.MjData, marks: Iterable[Mark] = ()) -> Image:
        """`data` must hold the positions of the geoms, as after mj_forward."""
        scene = self._scene
        mujoco.mjv_updateScene(self._model, data, self._options, None, self.view, mujoco.mjtCatBit.mjCAT_ALL, scene)
        for slot, mark in zip(range(scene.ngeom, scene.maxgeom), marks, strict=False):
            mark.write(scene.geoms[slot])
            scene.ngeom += 1
        image = np.empty((self._frame.height, self._frame.width, 3), np.uint8)
        self._gl.make_current()
        mujoco.mjr_render(self._frame, scene, self._context)
        mujoco.mjr_readPixels(image, None, self._frame, self._context)
        return image[::-1]
