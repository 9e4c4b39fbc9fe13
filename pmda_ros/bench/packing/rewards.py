"""VOOT's box-packing experiment: reward and boxes against simulations, for four trees."""

import itertools
from collections.abc import Iterator

import numpy as np
from rich.table import Table

from pmda_ros.bench.packing.rivals import FIRST_SEED, plan_once
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.packing.task import load_packing

PLANNERS = ("voot", "doot", "pw", "pmda")
BUDGETS, SEEDS = (30, 100, 300, 1000, 3000), 10
QUICK_BUDGETS, QUICK_SEEDS = (10, 30), 2
AUTHORS_REWARD = {"reward": "exponential"}


def packing_row(planner: str, simulations: int, seed: int) -> Row:
    """Count only the tree's own boxes: a plan adds a few more by a simple rule."""
    task = load_packing("packing", AUTHORS_REWARD)
    plan = plan_once(task, planner, seed, simulations=simulations)
    placements = plan.placements[: plan.searched]
    reward = sum(placement.reward for placement in placements)
    return {"reward": reward, "boxes": len(placements), "whole": len(placements) == len(task.boxes)}


def run(session: Session) -> Iterator[Table]:
    budgets, count = (QUICK_BUDGETS, QUICK_SEEDS) if session.quick else (BUDGETS, SEEDS)
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    cases = itertools.product(PLANNERS, budgets, seeds)
    jobs = [{"planner": planner, "simulations": budget, "seed": seed} for planner, budget, seed in cases]
    rows = session.rows(packing_row, jobs, "packing")
    rewards, boxes, whole = (
        np.reshape([row[key] for row in rows], (len(PLANNERS), len(budgets), count))
        for key in ("reward", "boxes", "whole")
    )
    table = Table("planner", "simulations", "reward", "boxes", "all packed")
    table.title = f"packing with the reward exp(-0.1 d), seeds {seeds[0]} to {seeds[-1]}"
    table.caption = "Mean ± standard deviation. Every planner has its defaults."
    for cell in np.ndindex(rewards.shape[:2]):
        figures = (f"{values[cell].mean():.2f} ± {values[cell].std(ddof=1):.2f}" for values in (rewards, boxes))
        table.add_row(PLANNERS[cell[0]], str(budgets[cell[1]]), *figures, f"{whole[cell].sum()} of {count}")
    yield table
    with session.figure("packing", columns=2) as panels:
        for axes, label, values in zip(panels, ("reward", "boxes"), (rewards, boxes), strict=True):
            for planner, by_budget in zip(PLANNERS, values, strict=True):
                axes.plot(budgets, by_budget.mean(1), "o-", label=planner)
                axes.fill_between(budgets, by_budget.min(1), by_budget.max(1), alpha=0.15)
            axes.set(xscale="log", xlabel="simulations", ylabel=f"{label}: mean and range")
        panels[0].legend()
