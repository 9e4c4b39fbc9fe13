"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import pmda_ros

PACKAGE = Path(pmda_ros.__file__).parent
# A part imports only from itself and from lower layers.
LAYERS = {
    "errors": 0,
    "table": 1,
    "native": 1,
    "physics": 2,
    "search": 2,
    "tasks": 3,
    "voo": 3,
    "control": 4,
    "packing": 5,
    "papers": 5,
    "gazebo": 5,
    "pictures": 6,
    "ros": 7,
    "bench": 8,
    "cli": 9,
}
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
    """Return (part of the package, file name, the imported name's components)."""
    sources = [(source.relative_to(PACKAGE).parts[0].removesuffix(".py"), source) for source in PACKAGE.rglob("*.py")]
    return [(part, source.name, name) for part, source in sources for name in imported_by(source)]


def test_a_part_imports_only_from_lower_layers(imports):
    own = [(part, file, name[1]) for part, file, name in imports if name[0] == "pmda_ros" and part not in ENTRY_POINTS]
    assert own
    assert not [(part, file, used) for part, file, used in own if used != part and LAYERS[used] >= LAYERS[part]]


def test_only_the_ros_part_imports_ros(imports):
    assert {part for part, _, name in imports if name[0] == "rclpy" or name[0].endswith(("_msgs", "_srvs"))} == {"ros"}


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
