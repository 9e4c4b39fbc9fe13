"""Does a second thread control better at the same deadline, where search is scarce?"""

from collections.abc import Iterator

import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.intervals import CONFIDENCE, margin
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.mpc.controller import Controller
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.task import load_task

DEADLINES = {"walker": 0.002, "ant": 0.004}  # seconds: about a tenth of the usual
SEEDS, QUICK_SEEDS = range(100, 120), range(100, 102)
SECONDS, QUICK_SECONDS = 2.5, 0.08


def threads_row(task: str, deadline: float, seeds: list[int], duration: float) -> Row:
    """One and two threads take turns, so that both meet the same load."""
    loaded = load_task(task)

    def episode(seed: int, threads: int) -> tuple[float, float]:
        with Controller(loaded, seed=seed, threads=threads) as controller:
            summary = run_episode(controller, seed, duration, deadline).summary()
        return summary["mean_cost"], summary["steps_per_plan"]

    costs, steps = np.transpose([[episode(seed, threads) for threads in (1, 2)] for seed in seeds])
    return {"costs": costs, "steps": steps}


def tables(session: Session) -> Iterator[Table]:
    seeds, duration = (QUICK_SEEDS, QUICK_SECONDS) if session.quick else (SEEDS, SECONDS)
    columns = ("task", "deadline, ms", "steps, two over one", "cost, one", "cost, two", "change", "seeds where lower")
    table = Table(*columns, title="One thread and two at the same deadline")
    table.caption = f"Mean cost over {duration:g} s. The change is paired by seed, with its {CONFIDENCE:.0%} interval."
    shared = {"seeds": list(seeds), "duration": duration}
    jobs = [{"task": task, "deadline": deadline, **shared} for task, deadline in DEADLINES.items()]
    for row in session.timed_rows(threads_row, jobs, "threads"):
        (one, two), steps = np.array(row["costs"]), np.mean(row["steps"], axis=1)
        change = two - one
        table.add_row(
            row["task"],
            f"{1e3 * row['deadline']:g}",
            f"{steps[1] / steps[0]:.2f}",
            *(f"{costs.mean():.3f}" for costs in (one, two)),
            f"{change.mean():+.3f} ± {margin(change):.3f}",
            f"{(change < 0).sum()} of {len(change)}",
        )
    yield table
