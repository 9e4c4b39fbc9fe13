"""The reference page is what the tables say, and the manual's task file works."""

import re
from pathlib import Path

import pytest

from pmda_ros import load_task
from pmda_ros.cli.main import main
from pmda_ros.tasks.costs.evaluator import CostEvaluator

ROOT = Path(__file__).parents[2]


def test_the_page_is_current(capsys):
    assert main(["reference"]) == 0
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert capsys.readouterr().out == page, "run: pmda reference > docs/reference.md"
    assert not re.findall(r"^.*\|  \|$", page, re.MULTILINE), "a setting has no description"


def test_the_example_of_the_manual(tmp_path):
    page = (ROOT / "docs" / "task-file.md").read_text("utf-8")
    task_file, function = (re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("yaml", "python"))
    (tmp_path / "task.yaml").write_text(task_file)
    (tmp_path / "my_costs.py").write_text(function)
    task = load_task(tmp_path / "task.yaml", {"model": str(ROOT / "models" / "arm_reach.xml")})
    evaluator, data = CostEvaluator(task), task.start(0)
    data.qvel[:2] = 2, 1
    assert evaluator.read(data).costs[evaluator.names.index("custom")] == pytest.approx(0.5 * (2 - 1) ** 2)
