"""The compiled cost terms against NumPy."""

import numpy as np
import pytest
from cost_scene import MODEL, random_states
from scipy.spatial.transform import Rotation
from task_files import write_task

from pmda_ros import Controller, InputError, load_task
from pmda_ros.tasks.costs.evaluator import CostEvaluator

FUNCTION = (
    "def wobble(qpos, qvel, ctrl, sensordata, params):\n    return params[0] * qpos[0] * qvel[1] + sensordata[0]\n"
)


def tip(data):
    return np.array([data.qpos[0] + 0.3 * np.cos(data.qpos[1]), 0.3 * np.sin(data.qpos[1]), 0.5])


def gap(data):
    return np.linalg.norm(data.qpos[2:5] - [data.qpos[0], 0, 0]) - 0.3


def turn_between(first, second):
    return 2 * np.arccos(abs(np.dot(first, second)))


def yawed(angle):
    return [np.cos(angle / 2), 0, 0, np.sin(angle / 2)]


def attitude(data):
    return Rotation.from_quat(np.roll(data.qpos[5:], -1))


def chord(first, second):
    return min(((first - sign * np.array(second)) ** 2).sum() for sign in (1, -1))


TILTED = Rotation.from_euler("xyz", [0.3, -0.8, 2.0])  # about fixed axes, as in URDF
CASES = {
    "quadratic": ({"qpos": "x", "target": 0.5, "weight": 3}, lambda d: 3 * (d.qpos[0] - 0.5) ** 2),
    "on_the_circle": ({"qpos": "spin", "target": 3}, lambda d: np.angle(np.exp(1j * (d.qpos[1] - 3))) ** 2),
    "all": ({"qvel": "all"}, lambda d: d.qvel @ d.qvel),
    "names": ({"qvel": ["spin", "x"], "target": [1, 2]}, lambda d: (d.qvel[1] - 1) ** 2 + (d.qvel[0] - 2) ** 2),
    "ctrl": ({"ctrl": "turn"}, lambda d: d.ctrl[1] ** 2),
    "l2": ({"position": "tip", "target": [1, 2, 3], "norm": "l2"}, lambda d: np.linalg.norm(tip(d) - [1, 2, 3])),
    "smooth_l2": (
        {"position": "tip", "norm": "smooth_l2", "smoothing": 0.2},
        lambda d: np.hypot(np.linalg.norm(tip(d)), 0.2) - 0.2,
    ),
    "at_least": ({"qvel": "all", "target": 0.5, "norm": "at_least"}, lambda d: np.maximum(0.5 - d.qvel, 0).sum()),
    "at_most": ({"qvel": "all", "target": 0.5, "norm": "at_most"}, lambda d: np.maximum(d.qvel - 0.5, 0).sum()),
    "signal_as_target": (
        {"position": "tip", "index": [0, 2], "target": {"position": "ball"}},
        lambda d: ((tip(d) - d.qpos[2:5])[[0, 2]] ** 2).sum(),
    ),
    "orientation": ({"orientation": "ball", "target": [0, 0, 1]}, lambda d: turn_between(d.qpos[5:], yawed(1)) ** 2),
    "two_orientations": (
        {"orientation": "ball", "target": {"orientation": "tip"}, "norm": "l2"},
        lambda d: turn_between(d.qpos[5:], yawed(d.qpos[1])),
    ),
    "sensor": ({"sensor": "tacho", "target": 1}, lambda d: (d.qvel[1] - 1) ** 2),
    "clearance": ({"clearance": ["hub", "shell"], "target": 2, "norm": "at_least"}, lambda d: max(2 - gap(d), 0)),
    "exact_clearance": ({"clearance": ["ball", "hub"], "target": 1}, lambda d: (gap(d) - 1) ** 2),
    "clearance_as_target": (
        {"qpos": "x", "target": {"clearance": ["hub", "ball"]}},
        lambda d: (d.qpos[0] - gap(d)) ** 2,
    ),
    "roll_pitch_yaw": (
        {"orientation": "ball", "target": [0.3, -0.8, 2.0]},
        lambda d: (TILTED.inv() * attitude(d)).magnitude() ** 2,
    ),
    "long_negative_quaternion": (
        {"orientation": "shell", "target": list(-3 * np.roll(TILTED.as_quat(), 1))},
        lambda d: (TILTED.inv() * attitude(d)).magnitude() ** 2,
    ),
    "axes_of_the_target": (
        {"orientation": "ball", "target": [0.3, -0.8, 2.0], "index": [0, 1]},
        lambda d: ((TILTED.inv() * attitude(d)).as_rotvec()[:2] ** 2).sum(),
    ),
    "level": ({"orientation": "ball"}, lambda d: attitude(d).magnitude() ** 2),
    "free_joint": ({"qpos": "free"}, lambda d: d.qpos[2:5] @ d.qpos[2:5] + chord(d.qpos[5:], [1, 0, 0, 0])),
    "quaternion_sensor": ({"sensor": "attitude", "target": [0, 0, -2, 0]}, lambda d: chord(d.qpos[5:], [0, 0, 1, 0])),
    "angle_sensor": ({"sensor": "encoder"}, lambda d: np.angle(np.exp(1j * d.qpos[1])) ** 2),
    "index_of_a_whole_target": ({"position": "tip", "index": 1, "target": [7, 8, 9]}, lambda d: (tip(d)[1] - 8) ** 2),
    "two_indices": (
        {"position": "tip", "index": [1, 0], "target": {"qvel": "all", "index": [4, 2]}},
        lambda d: ((tip(d)[[1, 0]] - d.qvel[[4, 2]]) ** 2).sum(),
    ),
    "one_signal_for_all": ({"ctrl": "all", "target": {"qpos": "x"}}, lambda d: ((d.ctrl - d.qpos[0]) ** 2).sum()),
    "keyframe": (
        {"qpos": ["free", "x"], "target": {"keyframe": "home"}},
        lambda d: ((d.qpos[[2, 3, 4, 0]] - [1, 2, 3, 0.2]) ** 2).sum() + chord(d.qpos[5:], [0, 1, 0, 0]),
    ),
    "keyframe_position": (
        {"position": "tip", "index": 1, "target": {"keyframe": "home"}},
        lambda d: (tip(d)[1] - 0.3 * np.sin(1)) ** 2,
    ),
    "keyframe_orientation": (
        {"orientation": "ball", "target": {"keyframe": "home"}},
        lambda d: turn_between(d.qpos[5:], [0, 1, 0, 0]) ** 2,
    ),
    "function_as_target": (
        {"qpos": "x", "target": {"function": "own.py:wobble", "params": 0}},
        lambda d: (d.qpos[0] - d.qvel[1]) ** 2,
    ),
    "function": (
        {"function": "own.py:wobble", "params": [0.5]},
        lambda d: (0.5 * d.qpos[0] * d.qvel[1] + d.qvel[1]) ** 2,
    ),
}


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("costs")
    (folder / "own.py").write_text(FUNCTION)
    return load_task(write_task(folder, MODEL, costs={name: term for name, (term, _) in CASES.items()}))


@pytest.mark.parametrize("name", CASES)
def test_a_term_agrees_with_numpy(task, name):
    evaluator, (_, oracle) = CostEvaluator(task), CASES[name]
    for data in random_states(task.model):
        assert evaluator.read(data).costs[evaluator.names.index(name)] == pytest.approx(oracle(data), abs=1e-7)


@pytest.mark.parametrize(
    "target",
    [np.array([1, 2, 3]), (1, 2, 3), np.float32([1, 2, 3]), [np.int64(1), np.float32(2), 3], np.arange(1, 4.0)],
)
def test_a_target_from_python(task, target):
    evaluator, data = CostEvaluator(task), next(random_states(task.model))
    evaluator.objective.set_cost("l2", weight=np.float32(2), target=target)
    assert evaluator.read(data).costs[evaluator.names.index("l2")] == pytest.approx(
        2 * np.linalg.norm(tip(data) - [1, 2, 3])
    )


@pytest.mark.parametrize(
    "change",
    [
        {"name": "quadrati", "weight": 1},
        {"name": "quadratic", "weight": -1, "target": 9},
        {"name": "quadratic", "weight": 9, "target": [1, 2]},
        {"name": "quadratic", "target": np.array([np.nan])},
        {"name": "quadratic", "target": np.zeros((2, 2))},
        {"name": "quadratic", "target": {"position": "nowhere"}},
        {"name": "quadratic", "target": {"function": "own.py:other"}},
        {"name": "quadratic", "target": {"function": "own.py:wobble"}},
        {"name": "level", "target": [0, 0, 0, 0]},
    ],
)
def test_a_refused_change_loses_nothing(task, change):
    evaluator, data = CostEvaluator(task), next(random_states(task.model))
    evaluator.objective.set_cost("signal_as_target", weight=5)
    before = evaluator.read(data).costs
    with pytest.raises(InputError, match=change["name"]):
        evaluator.objective.set_cost(**change)
    evaluator.objective.set_cost("signal_as_target", weight=5)
    assert evaluator.read(data).costs.tolist() == before.tolist()


def test_a_sensor_that_plans_would_not_compute_is_refused(tmp_path):
    with Controller(load_task(write_task(tmp_path, MODEL)), threads=1) as controller:
        controller.set_cost("reach", target={"qvel": "spin"})
        with pytest.raises(InputError, match="needs a restart"):
            controller.set_cost("reach", target={"sensor": "tacho"})


def test_a_weight_and_a_target_can_change(task):
    evaluator, data = CostEvaluator(task), next(random_states(task.model))
    evaluator.objective.set_cost("quadratic", weight=7, target=-1)
    assert evaluator.read(data).costs[0] == pytest.approx(7 * (data.qpos[0] + 1) ** 2)
