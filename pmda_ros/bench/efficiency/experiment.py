"""How many physics steps does the default planner need to match the best tuned sampler at 128 rollouts?"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.stats
from rich.table import Table

from pmda_ros.bench.runner.intervals import CONFIDENCE, margin
from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.tuning.search import Settings, run_trials
from pmda_ros.bench.tuning.tasks import Judge
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.tasks.task import load_task

# Seconds of each run: enough to arrive, since afterwards every planner costs next to nothing.
TASKS = {
    "push": 4.0,
    "arm_reach": 2.5,
    "mobile_base": 6.0,
    "quadrotor": 3.0,
    "walker": 4.0,
    "ant": 3.0,
    "humanoid": 3.0,
}
SAMPLERS = ("mppi", "cem", "predictive_sampling")
DEFAULT = PlannerSettings().name
FIRST_SEED = 200
RESAMPLES = 2000


class Size(NamedTuple):
    """Each sampler is tuned at `tuning_rollouts`; the finalists of all three then compete at `reference`."""

    tasks: dict[str, float]
    rollouts: tuple[int, ...]
    reference: int
    seeds: int
    trials: int
    tuning_rollouts: int
    tuning_seeds: int
    finalists: int  # per sampler
    final_seeds: int
    sampler_curve: bool = True
    beyond: tuple[int, ...] = ()  # budgets that only extend the curves, on fewer seeds
    beyond_seeds: int = 4

    @property
    def final_range(self) -> range:
        return range(self.tuning_seeds, self.tuning_seeds + self.final_seeds)


FULL = Size(
    TASKS,
    rollouts=(8, 16, 32, 64, 128),
    reference=128,
    seeds=20,
    trials=20,
    tuning_rollouts=128,
    tuning_seeds=1,
    finalists=3,
    final_seeds=4,
    beyond=(256, 512),
)
QUICK = Size({"arm_reach": 0.2}, (2, 4), 4, 2, 2, 2, 1, 1, 1, beyond=(8,), beyond_seeds=2)


class Curves(NamedTuple):
    sampler: str
    settings: Settings
    theirs: dict[int, Vector]  # by rollouts: each seed's cost
    ours: dict[int, Vector]


def needed_rollouts(rollouts: tuple[int, ...], costs: Vector, target: float) -> float:
    """Return the budget from which on the costs are at most the target, interpolated between the measured ones.

    It is the least budget if even that is enough, and twice the greatest if none is.
    """
    above = np.flatnonzero(~(costs <= target))
    if not len(above):
        return float(rollouts[0])
    last = above[-1]
    if last == len(rollouts) - 1:
        return 2.0 * rollouts[-1]
    share = (costs[last] - target) / (costs[last] - costs[last + 1]) if np.isfinite(costs[last]) else 1.0
    return float(rollouts[last] * (rollouts[last + 1] / rollouts[last]) ** share)


def best_sampler(costs: Callable[[str, list[Settings], int, range], Matrix], size: Size) -> tuple[float, str, Settings]:
    """Return its cost, name and settings. `costs` takes a sampler, a batch of settings, rollouts and seeds."""

    def finalists(sampler: str) -> list[tuple[float, str, Settings]]:
        trials = run_trials(
            sampler,
            lambda batch: costs(sampler, batch, size.tuning_rollouts, range(size.tuning_seeds)).mean(1).tolist(),
            size.trials,
        )
        batch = [trial.settings for trial in sorted(trials, key=lambda trial: trial.cost)[: size.finalists]]
        means = costs(sampler, batch, size.reference, size.final_range)
        return [(mean, sampler, settings) for mean, settings in zip(means.mean(1), batch, strict=True)]

    return min((each for sampler in SAMPLERS for each in finalists(sampler)), key=lambda each: each[0])


def _curves(session: Session, name: str, size: Size) -> Curves:
    task = load_task(name)

    def costs(planner: str, batch: list[Settings], rollouts: int, seeds: range) -> Matrix:
        budget = {"steps": rollouts * horizon_steps(task), "seconds": size.tasks[name]}
        judge = Judge(session, task, {"task": name, "overrides": {}, "planner": planner, **budget})
        return judge.runs(batch, seeds, f"{name}: {planner}, {rollouts} rollouts")[0]

    def curve(planner: str, settings: Settings, budgets: tuple[int, ...]) -> dict[int, Vector]:
        counts = {each: size.beyond_seeds if each in size.beyond else size.seeds for each in budgets}
        return {
            each: costs(planner, [settings], each, range(FIRST_SEED, FIRST_SEED + count))[0]
            for each, count in counts.items()
        }

    _, sampler, settings = best_sampler(costs, size)
    budgets = size.rollouts + size.beyond
    theirs = curve(sampler, settings, budgets if size.sampler_curve else (size.reference,))
    return Curves(sampler, settings, theirs, curve(DEFAULT, {}, budgets))


def _savings(curves: Curves, size: Size) -> Vector:
    """Return the sampler's steps over ours: first as measured, then for resampled seeds."""
    draws = [np.arange(size.seeds), *np.random.default_rng(0).integers(size.seeds, size=(RESAMPLES, size.seeds))]
    theirs, ours = curves.theirs[size.reference], np.array([curves.ours[each] for each in size.rollouts])
    needed = [needed_rollouts(size.rollouts, ours[:, draw].mean(1), theirs[draw].mean()) for draw in draws]
    return size.reference / np.array(needed)


def _cost(costs: Vector) -> str:
    return f"{costs.mean():.3f} ± {margin(costs):.3f}"


def _saving(savings: Vector) -> str:
    low, high = np.quantile(savings[1:], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return f"{savings[0]:.1f} ({low:.1f} to {high:.1f})"


def _draw(panel: Any, name: str, curves: Curves, size: Size) -> None:
    for label, curve in ((DEFAULT, curves.ours), (curves.sampler, curves.theirs)):
        means, margins = zip(*((costs.mean(), margin(costs)) for costs in curve.values()), strict=True)
        panel.errorbar(list(curve), means, margins, marker="o", capsize=2, label=label)
    panel.axhline(curves.theirs[size.reference].mean(), color="grey", linewidth=0.5)
    panel.set_xscale("log", base=2)
    panel.set(title=name, xlabel="steps per plan, in rollouts", ylabel="mean cost")
    panel.legend()


def compare(session: Session, size: Size) -> Iterator[Table]:
    results = {name: _curves(session, name, size) for name in size.tasks}
    savings = {name: _savings(curves, size) for name, curves in results.items()}
    table = Table("task", "best sampler", "its settings", f"its cost at {size.reference}", "its steps over ours")
    table.title = f"{DEFAULT} with its defaults, {size.seeds} seeds from {FIRST_SEED}, {CONFIDENCE:.0%} intervals"
    table.caption = f"A ratio is at most {size.reference / size.rollouts[0]:g}; "
    table.caption += (
        f"{size.reference / size.rollouts[-1] / 2:g} means that no budget up to {size.rollouts[-1]} reached the cost."
    )
    for name, curves in results.items():
        settings = ", ".join(f"{key} {value}" for key, value in curves.settings.items()) or "defaults"
        table.add_row(name, curves.sampler, settings, _cost(curves.theirs[size.reference]), _saving(savings[name]))
    table.add_row("geometric mean", "", "", "", _saving(scipy.stats.gmean(list(savings.values()))))
    yield table
    budgets = size.rollouts + size.beyond
    table = Table("task", "planner", *map(str, budgets), title="Mean cost by rollouts per plan")
    table.caption = f"Beyond {size.rollouts[-1]}, on the first {size.beyond_seeds} seeds." if size.beyond else None
    for name, curves in results.items():
        for planner, curve in ((DEFAULT, curves.ours), (curves.sampler, curves.theirs)):
            table.add_row(name, planner, *(_cost(curve[each]) if each in curve else "" for each in budgets))
    yield table
    with session.figure("efficiency", 2, 4) as panels:
        for panel in panels.flat[len(results) :]:
            panel.remove()
        for panel, (name, curves) in zip(panels.flat, results.items(), strict=False):
            _draw(panel, name, curves, size)


def run(session: Session) -> Iterator[Table]:
    return compare(session, QUICK if session.quick else FULL)
