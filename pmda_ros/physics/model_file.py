"""Reading a robot model from its file."""

import logging
from pathlib import Path

import mujoco

from pmda_ros.errors import InputError


def route_warnings() -> None:
    """Send MuJoCo's warnings to `logging`, unless the program handles them; by default they land in a file."""
    if mujoco.get_mju_user_warning() is None:
        mujoco.set_mju_user_warning(logging.getLogger("pmda_ros.mujoco").info)


def load_model(path: str | Path) -> mujoco.MjModel:
    route_warnings()
    if not Path(path).is_file():
        raise InputError(f"the model file {path} does not exist")
    try:
        return mujoco.MjModel.from_xml_path(str(path))
    except ValueError as error:
        raise InputError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}") from None
