"""What does it cost to write a cost as a function rather than as terms?"""

import itertools
import time
from collections.abc import Iterator

import mujoco
import numpy as np
from rich.table import Table

from pmda_ros.bench.efficiency import cost_examples
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.mpc.controller import Controller
from pmda_ros.mpc.plan import Plan
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.task import Task, load_task

PLANNERS = ("pmda", "voot")
SEEDS = 3
STEPS = 2000  # per plan
SECONDS, QUICK_SECONDS = 4.0, 0.06


def both_forms(name: str) -> list[Task]:
    """Return the task with its cost as terms, and with the same cost as one function."""
    function = {"own": {"function": f"{cost_examples.__name__}:{name}", "norm": "l2"}}
    return [
        load_task(name, {"costs": costs, "goal": None, "success": {}})
        for costs in (cost_examples.TERMS[name], function)
    ]


def step_seconds(forms: list[Task], planner: str, seeds: range, seconds: float) -> list[float]:
    """Return the seconds per physics step of each form. They take turns on the same states, so under the same load."""
    spent = np.zeros((2, 2))  # by form: seconds, steps
    evaluators, turns = [CostEvaluator(task) for task in forms], itertools.cycle([(0, 1), (1, 0)])
    with (
        Controller(forms[0], planner, threads=1) as driver,
        Controller(forms[0], planner, threads=1) as by_terms,
        Controller(forms[1], planner, threads=1) as by_function,
    ):

        def compare(data: mujoco.MjData, _: Plan) -> None:
            terms, function = (evaluator.read(data).costs.sum() for evaluator in evaluators)
            if not np.isclose(terms, function):
                raise RuntimeError("the function and the terms are not the same cost")
            for form in next(turns):
                began = time.monotonic()
                steps = (by_terms, by_function)[form].plan(data, steps=STEPS).steps
                spent[form] += time.monotonic() - began, steps

        for seed in seeds:
            run_episode(driver, seed, seconds, steps=STEPS, watch=compare)
    return (spent[:, 0] / spent[:, 1]).tolist()


def mean_cost(task: Task, planner: str, seeds: range, seconds: float) -> float:
    with Controller(task, planner, threads=1) as controller:
        episodes = [run_episode(controller, seed, seconds, steps=STEPS) for seed in seeds]
    return float(np.mean([episode.summary()["mean_cost"] for episode in episodes]))


def comparison_row(model: str, planner: str, seeds: int, seconds: float) -> Row:
    """Each figure is a pair: by terms, and by function."""
    forms = both_forms(model)
    return {
        "microseconds": [1e6 * each for each in step_seconds(forms, planner, range(seeds), seconds)],
        "costs": [mean_cost(task, planner, range(seeds), seconds) for task in forms],
    }


def run(session: Session) -> Iterator[Table]:
    size = {"seeds": 1, "seconds": QUICK_SECONDS} if session.quick else {"seeds": SEEDS, "seconds": SECONDS}
    columns = ("model", "planner", "terms", "function", "ratio")
    speed = Table(*columns, title="Microseconds of planning per physics step")
    quality = Table(*columns, title=f"Mean cost in closed loop, {STEPS} steps per plan")
    quality.caption = "Terms show the search each component of the error; a function shows it one number."
    jobs = [{"model": model, "planner": planner, **size} for model in cost_examples.TERMS for planner in PLANNERS]
    for row in session.timed_rows(comparison_row, jobs, "terms and functions"):
        for table, (terms, function) in ((speed, row["microseconds"]), (quality, row["costs"])):
            table.add_row(row["model"], row["planner"], f"{terms:.3f}", f"{function:.3f}", f"{function / terms:.2f}")
    yield from (speed, quality)
