"""`pmda bench` lists its experiments, and each runs. The figures themselves depend on the computer."""

import re

import pytest

from pmda_ros.cli.commands.bench import EXPERIMENTS
from pmda_ros.cli.main import main

pytestmark = pytest.mark.slow

OVER_ROS = {"stops", "soak", "standing", "realtime"}


def test_the_list_names_every_experiment(capsys):
    assert main(["bench", "--list"]) == 0
    assert set(EXPERIMENTS) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.ros] * (name in OVER_ROS)) for name in EXPERIMENTS]
)
def test_a_quick_run_prints_finite_figures(capsys, tmp_path, name):
    if name in OVER_ROS:
        pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")
    assert main(["bench", name, "--quick", "--output", str(tmp_path)]) == 0
    output = capsys.readouterr().out
    assert re.search(r"\d\.\d", output)
    assert '"hardware"' in (tmp_path / f"{name}-quick/rows.jsonl").read_text()
    assert re.search(r"\d\.\d", (tmp_path / f"{name}-quick/tables.txt").read_text())
    assert not re.search(r"\b(nan|inf)\b", output)
