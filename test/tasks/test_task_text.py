"""A task file means the same however an editor saved it."""

import pytest
from task_files import SLIDER

from pmda_ros import load_task

TEXT = """\
model: modèle à moi.xml
horizon: 1
costs:
  reach: &near
    qpos: x
    target: 1e-3  # métres
  again: {<<: *near, weight: 2E+1}
robot:
  # lag: 0.1
"""
SAVED = {
    "plain": TEXT.encode(),
    "byte_order_mark": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "utf_16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "no_break_spaces": TEXT.replace(": ", ":\xa0").replace("  ", "\xa0\xa0").encode(),
    "tab_indents": TEXT.replace("  ", "\t").encode(),
    "tabs_within_lines": TEXT.replace(": ", ":\t").replace("\n", "\t\n\t\n").encode(),
}


def saved(tmp_path, content):
    folder = tmp_path / "mes tâches"
    folder.mkdir()
    (folder / "modèle à moi.xml").write_text(SLIDER)
    (folder / "tâche 1.yaml").write_bytes(content)
    return folder / "tâche 1.yaml"


@pytest.mark.parametrize("form", SAVED)
def test_the_same_values_are_read(tmp_path, form):
    spec = load_task(saved(tmp_path, SAVED[form])).spec
    assert (spec.horizon, spec.robot.lag) == (1.0, 0.0)
    assert [(term.target, term.weight) for term in spec.costs.values()] == [([0.001], 1.0), ([0.001], 20.0)]


def test_overrides_change_add_and_remove_terms(tmp_path):
    overrides = {"costs.again.target": 2, "costs.calm.qvel": "all", "costs.reach": None, "robot.lag": 0.1}
    spec = load_task(saved(tmp_path, SAVED["plain"]), overrides).spec
    assert {name: term.target for name, term in spec.costs.items()} == {"again": [2.0], "calm": [0.0]}
    assert spec.robot.lag == 0.1
