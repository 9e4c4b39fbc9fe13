"""Users' cost functions."""

import numpy as np
import pytest
from cost_scene import MODEL, random_states
from task_files import write_task

from pmda_ros import Controller, InputError, load_task
from pmda_ros.tasks.costs.evaluator import CostEvaluator

HEAD = "def cost(qpos, qvel, ctrl, sensordata, params):\n"
WITH_HELPERS = f"""
import numba
import numpy as np

GOAL = np.array([1.0, 2.0, 3.0])

@numba.njit(cache=True)
def twice(x):
    return 2 * x

def away(point):
    return twice(np.linalg.norm(point - GOAL))

{HEAD}    return params[0] * away(qpos[2:5]) + np.dot(qvel, qvel)
"""


def load(folder, source, reference="own.py:cost", **others):
    (folder / "own.py").write_text(source)
    return load_task(
        write_task(folder, MODEL, costs={"own": {"function": reference, "params": 3, "norm": "l2"}} | others)
    )


def test_a_module_with_helpers_and_numpy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    task = load(tmp_path, WITH_HELPERS, "own:cost")
    evaluator = CostEvaluator(task)
    for data in random_states(task.model):
        expected = 6 * np.linalg.norm(data.qpos[2:5] - [1, 2, 3]) + data.qvel @ data.qvel
        assert evaluator.read(data).costs[0] == pytest.approx(expected)
    assert not task.costs.reads_sensors


def test_an_edit_takes_effect_at_the_next_start(tmp_path):
    for value in (1, 2):
        task = load(tmp_path, f"def helper():\n    return {value}\n{HEAD}    return helper()\n")
        assert CostEvaluator(task).read(task.start(0)).costs[0] == value


def test_terms_share_one_compilation_but_not_params(tmp_path, capsys):
    again = {"function": "./own.py:cost", "params": 5, "norm": "l2"}
    task = load(tmp_path, f"print('run')\n{HEAD}    return params[0] + sensordata[0]\n", again=again)
    evaluator = CostEvaluator(task)
    assert capsys.readouterr().out == "run\n"
    assert task.costs._functions.address("own.py:cost") == task.costs._functions.address("./own.py:cost")
    assert evaluator.read(task.start(0)).costs.tolist() == [3, 5]
    assert task.costs.reads_sensors


def test_plans_avoid_states_in_which_it_raises(tmp_path):
    task = load(tmp_path, f"{HEAD}    if qpos[0] > 0.3:\n        raise ValueError('far')\n    return 1 - qpos[0]\n")
    with Controller(task, threads=1) as controller:
        assert 0.7 <= controller.plan(task.start(0), steps=3000).cost < 0.8  # it starts at 0.2


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (f"{HEAD}    return (1 +\n", 2, "SyntaxError"),
        ("\nimport absent_module\n", 2, "absent_module"),
        ("\nraise SystemExit(0)\n", 2, "SystemExit"),
        ("\ndef cost(qpos):\n    return 0\n", 2, "should take (qpos, qvel, ctrl, sensordata, params)"),
        (f"{HEAD}    x = 1\n    return qpoz[x]\n", 3, "unknown name 'qpoz'; valid names, nearest first: qpos"),
        (f"import numpy as np\n{HEAD}    return np.sine(qpos[0])\n", 3, "nearest first: sin"),
        (f"def helper(x):\n    return y\n{HEAD}    return helper(1)\n", 2, "unknown name 'y'"),
        (f"def helper(x):\n    return x.nothing\n{HEAD}    return helper(qpos)\n", 2, "nothing"),
        (f"{HEAD}    x = 1\n    return qpos * x\n", 3, "should return one number"),
        (f"{HEAD}    qpos[0] = 1\n    return 0\n", 2, "read-only"),
        (f"{HEAD}    x = 1\n    return params[x]\n", 3, "params 1"),
    ],
    ids=lambda value: "" if "\n" in str(value) else None,
)
def test_a_faulty_function_is_shown_with_its_line(tmp_path, source, line, cause):
    with pytest.raises(InputError, match=rf"^.*task.yaml:\d+: costs.own.function: .*own.py:{line}: .*\Z") as refusal:
        load(tmp_path, source)
    assert cause in str(refusal.value)


def test_a_misspelt_function(tmp_path):
    with pytest.raises(InputError, match="nearest first: cost"):
        load(tmp_path, WITH_HELPERS, "own.py:cots")
