"""Gazebo's Python bindings, which lie beside `gz` if it comes from conda-forge."""

import importlib
import shutil
import sys
from pathlib import Path
from types import ModuleType

from pmda_ros.errors import InputError

# gz-transport 14 talks to 15, and conda-forge has it for more versions of Python. Each has its own gz-msgs.
PACKAGES = (("gz.transport", "gz.msgs"), ("gz.transport14", "gz.msgs11"))


def load() -> tuple[ModuleType, str]:
    """Return gz-transport, and the name of the package that has its messages."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    prefix = Path(shutil.which("gz") or "gz").resolve().parents[1]
    sys.path.insert(0, str(prefix / f"lib/python{version}/site-packages"))  # first, for its own protobuf
    errors = []
    try:
        for transport, messages in PACKAGES:
            try:
                module = importlib.import_module(transport)
                importlib.import_module(f"{messages}.empty_pb2")  # loads that protobuf
                return module, messages
            except ImportError as error:
                errors.append(str(error))
    finally:
        sys.path.pop(0)
    raise InputError(
        f"Gazebo needs ros_gz_bridge, or else the bindings of gz-transport 14 or 15 for Python {version} ({errors[0]})"
    )
