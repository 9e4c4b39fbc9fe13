"""Writing SDF elements."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np


def add(parent: Element, tag: str, children: dict[str, Any] | None = None, **attributes: str) -> Element:
    """Add an element. A child's value is text, a flag, numbers, or a table of its own children."""
    element = SubElement(parent, tag, attributes)
    for name, value in (children or {}).items():
        if isinstance(value, dict):
            add(element, name, value)
        elif isinstance(value, str | bool):
            SubElement(element, name).text = value if isinstance(value, str) else str(value).lower()
        else:
            SubElement(element, name).text = " ".join(f"{number:.15g}" for number in np.ravel(value))
    return element


def add_pose(parent: Element, position: np.ndarray, quaternion: np.ndarray) -> None:
    """The quaternion is MuJoCo's, with w first."""
    numbers = [*position, *np.roll(quaternion, -1)]
    SubElement(parent, "pose", rotation_format="quat_xyzw").text = " ".join(f"{number:.15g}" for number in numbers)


def add_system(parent: Element, name: str, settings: dict[str, Any] | None = None) -> None:
    """Load one of Gazebo's own systems, named as in `joint-controller`."""
    class_name = name.title().replace("-", "")
    add(parent, "plugin", settings, filename=f"gz-sim-{name}-system", name=f"gz::sim::systems::{class_name}")
