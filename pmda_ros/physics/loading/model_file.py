"""Reading a robot model from MJCF, URDF or xacro."""

import logging
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from pmda_ros.errors import InputError
from pmda_ros.physics.loading.drives import Drives, compile_driven
from pmda_ros.physics.loading.nesting import DEEP_TAGS, check_bodies, check_links, check_tags
from pmda_ros.physics.loading.urdf import urdf_spec
from pmda_ros.physics.loading.xacro_expansion import expand_xacro

logger = logging.getLogger("pmda_ros.mujoco")


def route_warnings() -> None:
    """Send MuJoCo's warnings to `logging`, unless the program handles them; by default they land in a file."""
    if mujoco.get_mju_user_warning() is None:
        mujoco.set_mju_user_warning(logger.info)


def load_model(
    path: str | Path, drives: Drives | None = None, xacro_args: Mapping[str, str] | None = None
) -> mujoco.MjModel:
    """Load a model, with actuators that take what the robot takes."""
    return _load(path, xacro_args or {}, lambda spec: compile_driven(spec, drives or Drives()))


def load_scene(path: str | Path, edit: Callable[[mujoco.MjSpec], None] = lambda _: None) -> mujoco.MjModel:
    """Load a model as it is, or as `edit` leaves it."""

    def compile_edited(spec: mujoco.MjSpec) -> mujoco.MjModel:
        edit(spec)
        return spec.compile()

    return _load(path, {}, compile_edited)


def _load(
    path: str | Path, xacro_args: Mapping[str, str], build: Callable[[mujoco.MjSpec], mujoco.MjModel]
) -> mujoco.MjModel:
    route_warnings()
    path = Path(path).absolute()
    if not path.is_file():
        raise InputError(f"the model file {path} does not exist")
    try:
        with warnings.catch_warnings(record=True) as remarks:  # such as on attributes that MuJoCo will drop
            model = build(_read(path, xacro_args))
    except InputError:
        raise
    except (ValueError, OSError, ElementTree.ParseError, mujoco.FatalError) as error:
        raise InputError(f"cannot load {path}: {' '.join(str(error).split())}") from None
    for remark in remarks:
        logger.info("%s: %s", path, remark.message)
    return model


def _read(path: Path, xacro_args: Mapping[str, str]) -> mujoco.MjSpec:
    text = path.read_bytes()
    # MJCF is told by its first tag alone: many such files have comments that only MuJoCo's parser forgives.
    if re.match(rb"[^<]*<mujoco\b", re.sub(rb"(?s)<!--.*?-->|<\?.*?\?>", b"", text)):
        if path.suffix != ".xml":
            raise InputError(f"MuJoCo reads MJCF only from files that end in .xml; rename {path}")
        return _read_mjcf(path)
    robot = ElementTree.fromstring(text)
    check_tags(robot)
    if any("xacro" in element.tag for element in robot.iter()) or path.suffix == ".xacro":
        robot = _read_xacro(path, xacro_args)
    if robot.tag != "robot":
        raise InputError(f"{path} should start with <mujoco> or <robot>, not <{robot.tag}>")
    check_links(robot)
    return urdf_spec(robot, path.parent)


def _read_xacro(path: Path, xacro_args: Mapping[str, str]) -> ElementTree.Element:
    try:
        robot = expand_xacro(path, xacro_args)
    except InputError as error:
        if "maximum recursion depth" in str(error):  # xacro passes on only the words of a RecursionError
            raise ValueError(f"{DEEP_TAGS}, or a macro or an include calls itself too often") from None
        raise
    check_tags(robot)
    return robot


def _read_mjcf(path: Path) -> mujoco.MjSpec:
    try:
        spec = mujoco.MjSpec.from_file(str(path))
    except ValueError as error:
        if "XML_ELEMENT_DEPTH_EXCEEDED" in str(error):  # its parser's own limit, which is higher
            raise ValueError(DEEP_TAGS) from None
        raise
    check_bodies(spec)
    return spec
