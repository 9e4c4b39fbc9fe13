"""Gazebo's Python bindings, which lie beside `gz` if it comes from conda-forge."""

import importlib
import shutil
import sys
from pathlib import Path
from types import ModuleType

from pmda_ros.errors import InputError


def load(name: str) -> ModuleType:
    """Import a module of the package `gz`."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    prefix = Path(shutil.which("gz") or "gz").resolve().parents[1]
    sys.path.insert(0, str(prefix / f"lib/python{version}/site-packages"))  # first, for its own protobuf
    try:
        return importlib.import_module(f"gz.{name}")
    except ImportError as error:
        raise InputError(
            f"Gazebo needs ros_gz_bridge, or else the bindings of gz-transport 15 for Python {version} ({error})"
        ) from None
    finally:
        sys.path.pop(0)
