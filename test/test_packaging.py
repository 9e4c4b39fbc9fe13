"""The wheel, built from the source archive and installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
NOT_SOURCES = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "dist", "install", "log", "results")


def run(*arguments, **options):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packaging")
    shutil.copytree(ROOT, folder / "source", ignore=NOT_SOURCES)
    run("-m", "build", "--outdir", folder, folder / "source", cwd=folder)
    wheel = next(folder.glob("*.whl"))
    run("-m", "pip", "install", "--no-deps", "--no-index", "--ignore-installed", "--prefix", folder / "prefix", wheel)
    return folder / "prefix"


def test_the_installed_package_is_complete_and_finds_its_own_tasks(prefix):
    share = prefix / "share/pmda_ros"
    for folder in ("config", "launch", "models"):
        for path in (ROOT / folder).rglob("*.*"):
            assert "__pycache__" in path.parts or (share / path.relative_to(ROOT)).exists()
    assert (prefix / "share/ament_index/resource_index/packages/pmda_ros").exists()
    assert {path.name for path in (prefix / "bin").iterdir()} >= {"pmda", "planner", "simulator", "guard"}

    library = next(prefix.glob("lib*/*/site-packages"))
    modules = {path.relative_to(ROOT) for path in ROOT.glob("pmda_ros/**/*.py")}
    assert {path.relative_to(library) for path in library.rglob("*.py")} == modules
    code = "import json, pmda_ros; print(json.dumps(str(pmda_ros.load_task('arm_reach').path)))"
    found = json.loads(run("-c", code, cwd=prefix, env={**os.environ, "PYTHONPATH": str(library)}))
    assert Path(found).is_relative_to(share)


def test_without_rclpy_the_ros_commands_say_what_to_install():
    code = "import sys; sys.modules['rclpy'] = None; from pmda_ros.cli.main import main; sys.exit(main())"
    for arguments in (["sim", "cartpole"], ["node"]):
        result = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=False)
        assert result.returncode == 2
        assert "'ros' extra" in result.stderr


def test_libraries_whose_private_parts_are_used_have_an_upper_bound(prefix):
    (installed,) = distributions(path=[str(next(prefix.glob("lib*/*/site-packages")))])
    bounds = {each.name: each.specifier for each in map(Requirement, installed.requires)}
    for name in ("mujoco", "numba", "xacro"):
        major, minor, *_ = version(name).split(".")
        assert version(name) in bounds[name]
        assert f"{major}.{int(minor) + 10}" not in bounds[name]


def test_with_ros_sourced_make_keeps_the_systems_numpy_and_needs_no_scripts_of_tools(tmp_path):
    for name in ("Makefile", "setup.py", "package.xml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    # A venv with nothing but pip and python, as when the system has the tools. Both write down what they are asked.
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name in ("pip", "python"):
        (tmp_path / ".venv/bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >> asked\n')
        (tmp_path / ".venv/bin" / name).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run(
        ["make", "test", f"PYTHON={sys.executable}", "ROS_DISTRO=jazzy"], cwd=tmp_path, env=environment, check=True
    )
    install, *tools = (line.split() for line in (tmp_path / "asked").read_text().splitlines())
    constraints = (tmp_path / install[install.index("--constraint") + 1]).read_text().split()
    assert {f"{name}=={version(name)}" for name in ("numpy", "pytest")} <= set(constraints)
    assert install[-1] == ".[test]"
    assert {tool[2] for tool in tools} == {"ruff", "pytest"}
