"""A robot without a task."""

import pytest
from task_files import SLIDER

from pmda_ros import InputError
from pmda_ros.tasks.task import load_robot


@pytest.fixture
def file(tmp_path):
    (tmp_path / "model.xml").write_text(SLIDER)
    (tmp_path / "robot.yaml").write_text("model: model.xml\nrobot: {max_velocity: 2, speed_scale: 0.5}\n")
    return tmp_path / "robot.yaml"


@pytest.mark.parametrize("overrides", [{}, {"costs.own.function": "missing.py:cost", "goal": "absent"}])
def test_it_loads_whatever_the_costs_are(file, overrides):
    assert load_robot(file, overrides).limits.velocity.tolist() == [1.0]


def test_a_misspelt_section_is_still_refused(file):
    with pytest.raises(InputError, match="unknown key 'robt'"):
        load_robot(file, {"robt.max_velocity": 1})
