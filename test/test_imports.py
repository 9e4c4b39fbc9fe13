"""Imports point one way."""

import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pmda_ros

PACKAGE = Path(pmda_ros.__file__).parent
# A part imports only from itself and from those before it.
LAYERS = [
    *("errors", "table", "document", "native", "physics", "search", "voo", "robot", "tasks", "mpc", "estimation"),
    *("commands", "safety", "sim", "runtime", "control", "packing", "viz", "ros", "bench", "cli"),
]
ENTRY_POINTS = {"__init__", "__main__"}


def imported_by(source):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{source}: the cache's digest follows absolute imports only"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """Return (the file within the package, the imported name's components)."""
    return [(source.relative_to(PACKAGE), name) for source in PACKAGE.rglob("*.py") for name in imported_by(source)]


def test_a_part_imports_only_from_lower_layers(imports):
    own = [(file, file.parts[0].removesuffix(".py"), name[1]) for file, name in imports if name[0] == "pmda_ros"]
    own = [(file, part, used) for file, part, used in own if part not in ENTRY_POINTS]
    assert own
    assert not [(file, used) for file, part, used in own if LAYERS.index(used) > LAYERS.index(part)]


def test_only_the_nodes_and_the_rigs_import_ros(imports):
    files = [file for file, name in imports if name[0] == "rclpy" or name[0].endswith(("_msgs", "_srvs"))]
    assert {str(file.parent) for file in files if file.parts[0] != "ros"} == {"bench/rigs"}


@pytest.mark.parametrize(
    ("private", "module"),
    [
        (r"numba\.(core|np|cpython)", "native/numba_internals.py"),
        (r"rclpy\.impl", "ros/common/rclpy_internals.py"),
        ("xacro", "physics/loading/xacro_expansion.py"),
    ],
)
def test_one_module_uses_the_private_parts_of_a_library(imports, private, module):
    assert {str(file) for file, name in imports if re.match(private, ".".join(name))} == {module}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("pmda_ros.search.registry, pmda_ros.search.engine.loop", {"mujoco", "ruamel", "rclpy"}),
        ("pmda_ros.cli.commands.run, pmda_ros.cli.commands.bench", {"rclpy"}),
        ("pmda_ros", {"mujoco", "numba", "rclpy"}),
    ],
)
def test_an_import_does_not_bring_in(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not unwanted & set(loaded)


def test_the_released_names_of_moved_modules_still_import():
    assert importlib.import_module("pmda_ros.control.plant").Plant.__module__ == "pmda_ros.sim.plant"
    assert callable(importlib.import_module("pmda_ros.bench.tuning").tune)
