"""Settings files: ROS parameter files that override keys of a task, as `pmda tune` writes them."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pmda_ros.document import Document
from pmda_ros.errors import InputError

EVERY_NODE, PARAMETERS = "/**", "ros__parameters"


def settings_text(planner: str, overrides: Mapping[str, Any], comments: Iterable[str]) -> str:
    from pmda_ros.ros.processes import as_parameters

    # Dotted keys, since YAML cannot hold the node's `planner` both as a name and as a section.
    parameters = {"planner": planner, **as_parameters(overrides)}
    text, yaml = io.StringIO(), YAML()
    yaml.width = 2**20
    text.writelines(f"# {' '.join(comment.split())}\n" for comment in comments)
    yaml.dump({EVERY_NODE: {PARAMETERS: parameters}}, text)
    return text.getvalue()


def read_settings(path: Path) -> dict[str, Any]:
    """Return the file's overrides of a task, by dotted key."""
    from pmda_ros.ros.common.settings import from_parameter

    nodes = list(Document(path).values.values())
    if len(nodes) != 1 or not isinstance(nodes[0], dict) or not isinstance(nodes[0].get(PARAMETERS), dict):
        raise InputError(f"{path}: should be a ROS parameter file with one section, as `pmda tune` writes it")
    flat = _flattened(nodes[0][PARAMETERS])
    return {"planner.name" if key == "planner" else key: from_parameter(value) for key, value in flat}


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
