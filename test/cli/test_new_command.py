"""`pmda new`, and the tutorial that begins with it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from task_files import SLIDER

from pmda_ros import load_task
from pmda_ros.cli.main import main

ROOT = Path(__file__).parents[2]
ARM = ROOT / "models/desk_arm/urdf/desk_arm.urdf.xacro"


@pytest.fixture(autouse=True)
def slider(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("slider.xml").write_text(SLIDER)


@pytest.mark.parametrize("model", ["slider.xml", ROOT / "models/arm_reach.xml", ROOT / "models/quadrotor.xml"])
def test_the_new_task_works(model):
    assert main(["new", str(model), "-o", "task.yaml"]) == 0
    assert main(["run", "task.yaml", "--steps", "1500", "--seconds", "2"]) == 0


def test_it_finds_the_tool_and_keeps_xacro_arguments():
    assert main(["new", str(ARM), "--xacro-arg", "forearm:=0.4"]) == 0
    task = load_task("desk_arm.yaml")
    assert task.spec.costs["reach"].position == "tool0"
    assert task.model.body("tool0").pos[2] == 0.4


@pytest.mark.parametrize("model", [ARM, ROOT / "models/quadrotor.xml"])
def test_the_commented_keys_are_valid(model):
    main(["new", str(model), "-o", "task.yaml"])
    text = Path("task.yaml").read_text().replace("BODY", "drone")
    Path("task.yaml").write_text(re.sub(r"(?m)^( *)# (?= *\w+:)", r"\1", text))
    spec = load_task("task.yaml").spec
    assert spec.goal == "reach"
    assert spec.robot.command == ("position" if model == ARM else None)


def test_odd_names_and_other_folders_survive():
    Path("é #1").mkdir()
    Path("é #1/a: b.xml").write_text(SLIDER.replace('"cart"', '"no: {1}"'))
    Path("tasks").mkdir()
    assert main(["new", "é #1/a: b.xml", "-o", "tasks/task.yaml"]) == 0
    assert load_task("tasks/task.yaml").spec.costs["reach"].position == "no: {1}"


def test_it_overwrites_only_when_asked_and_never_the_model(capsys):
    Path("slider.yaml").write_text("mine")
    assert main(["new", "slider.xml"]) == 2
    assert "--force" in capsys.readouterr().err
    assert main(["new", "missing.xml", "-o", "slider.yaml", "--force"]) == 2
    assert Path("slider.yaml").read_text() == "mine"
    assert main(["new", "slider.xml", "-o", "slider.xml", "--force"]) == 2
    assert main(["new", "slider.xml", "-o", "nowhere/task.yaml"]) == 2
    assert main(["new", "slider.xml", "--force"]) == 0
    assert load_task("slider.yaml").model.nu == 1


@pytest.mark.ros
def test_the_tutorials_commands_run():
    Path("models").symlink_to(ROOT / "models")
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/your-robot.md").read_text(encoding="utf-8"))
    script = f'pmda() {{ "{sys.executable}" -m pmda_ros "$@"; }}\n{"".join(blocks)}'
    result = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(": success") == len(re.findall(r"(?m)^pmda (run|sim)", script)) > 0
