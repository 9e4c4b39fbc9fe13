"""Nodes as child processes."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pmda_ros.ros import executables
from pmda_ros.ros.common.settings import SIMULATION_NAMESPACE, to_parameter

GLOBAL_TOPICS = ("clock", "diagnostics", "tf", "tf_static")  # a simulation must not share them with a real robot
REMAPPINGS = [f"__ns:=/{SIMULATION_NAMESPACE}", *(f"/{topic}:={topic}" for topic in GLOBAL_TOPICS)]
LOG_FORMAT = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "{name}: {message}"}
LONGEST_EXIT = 5.0


def as_parameters(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: to_parameter(value) for name, value in values.items()}


@contextmanager
def start_node(
    executable: str, parameters: Mapping[str, Any], folder: Path, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a node in the simulation's namespace. It ends with the block, or with this process if that is killed."""
    parameter_file = folder / f"{executable}.yaml"
    parameter_file.write_text(json.dumps({"/**": {"ros__parameters": parameters}}, ensure_ascii=False), "utf-8")
    command = [sys.executable, "-m", executables.__name__, executable, "--ros-args", "--disable-external-lib-logs"]
    command += ["--params-file", str(parameter_file), *(part for rule in REMAPPINGS for part in ("-r", rule))]
    # In a session of its own, a node does not get the terminal's Ctrl-C, so the planner always ends first.
    with subprocess.Popen(
        command, env={**LOG_FORMAT, **environment}, stdin=subprocess.PIPE, stdout=2, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(LONGEST_EXIT)
            except subprocess.TimeoutExpired:
                process.kill()
