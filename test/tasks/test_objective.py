"""One objective, which the controller and whatever judges it share."""

import pytest

from pmda_ros import Controller, InputError, load_task
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.objective import Objective


def test_a_change_reaches_every_reader_but_not_the_task():
    task = load_task("arm_reach")
    data, objective = task.start(None), Objective(task)
    evaluator, here = CostEvaluator(task, objective), data.site("tool").xpos.tolist()
    with Controller(task, threads=1, objective=objective) as controller:
        far = controller.plan(data, steps=500).cost
        objective.set_parameters({"costs.reach.target": here})
        controller.reset()
        assert controller.plan(data, steps=500).cost < 0.01 * far
    assert evaluator.read(data).reached
    assert objective.goal_point().tolist() == objective.parameters()["costs.reach.target"] == here
    assert not CostEvaluator(task).read(data).reached


def test_parameters_are_set_all_or_none():
    objective = Objective(load_task("arm_reach"))
    before = objective.parameters()
    with pytest.raises(InputError, match="target"):
        objective.set_parameters({"costs.reach.weight": 7.0, "costs.reach.target": [1.0, 2.0]})
    assert (objective.parameters(), objective.changes) == (before, {})
