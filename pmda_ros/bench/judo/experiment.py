"""Closed-loop cost against CPU time per plan, beside judo's controller on two of judo's tasks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from rich.table import Table

from pmda_ros.bench.judo import environment as judo_environment
from pmda_ros.bench.judo.contest import Contest, JudoContest
from pmda_ros.bench.runner.intervals import CONFIDENCE, margin
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.errors import require_extra
from pmda_ros.native.record import Vector
from pmda_ros.tasks.task import load_task

SECONDS = {"cartpole": 10.0, "cylinder_push": 6.0}
SEEDS = range(100, 120)
OPTIMISERS, PLANNERS = ("ps", "cem", "mppi"), ("pmda", "voot")
SHARE = 0.1  # of the CPU time of judo's best optimiser
OTHER_BUDGETS = (1, 4)  # times that share of its steps
AIM = 0.98  # of the share, since timings vary


class Result(NamedTuple):
    planner: str
    steps: int  # per plan
    cpu: float  # seconds per plan
    costs: Vector  # by seed


def _result(rows: list[Row]) -> Result:
    cpu, costs = float(np.mean([row["cpu"] for row in rows])), np.array([row["cost"] for row in rows])
    return Result(rows[0]["planner"], rows[0]["steps"], cpu, costs)


def _ours(session: Session, contest: Contest, task: str, planner: str, steps: int) -> Result:
    jobs = [{"task": task, "planner": planner, "steps": steps, "seed": seed} for seed in contest.starts]
    return _result(session.timed_rows(contest.our_episode, jobs, f"{task}: {planner}, {steps} steps"))


def _theirs(session: Session, contest: JudoContest, task: str, optimiser: str, threaded: bool, seeds: range) -> Result:
    jobs = [{"task": task, "planner": optimiser, "threaded": threaded, "seed": seed} for seed in seeds]
    return _result(session.timed_rows(contest.judo_episode, jobs, f"{task}: judo's {optimiser}"))


def _within(session: Session, contest: Contest, task: str, planner: str, cpu: float, steps: int) -> list[Result]:
    """Return results at several budgets; the first takes at most `cpu` per plan. Only times choose it, never costs."""
    small, large = (_ours(session, contest, task, planner, steps * factor) for factor in OTHER_BUDGETS)
    per_step = (large.cpu - small.cpu) / (large.steps - small.steps)
    result = small
    while True:
        steps = max(1, int(result.steps + (AIM * cpu - result.cpu) / per_step))
        result = _ours(session, contest, task, planner, steps)
        if result.cpu <= cpu or steps == 1:
            return [result, small, large]


def _best(results: list[Result]) -> Result:
    return min(results, key=lambda result: result.costs.mean())


def _cells(result: Result) -> list[str]:
    return [str(result.steps), f"{1e3 * result.cpu:.3f}", f"{result.costs.mean():.3f} ± {margin(result.costs):.3f}"]


def _table(task: str, theirs: list[Result], ours: list[list[Result]], threaded_cpu: float) -> Table:
    best = _best(theirs)
    table = Table(
        *("Planner", "Steps", "CPU, ms", "Mean cost", "CPU / best", "Cost - best"),
        title=f"{task}, per plan: {len(best.costs)} seeds of {SECONDS[task]:g} s, with {CONFIDENCE:.0%} intervals",
        caption=f"judo {judo_environment.JUDO_VERSION} runs on one thread and draws nothing. With its pool of "
        f"threads, its best ({best.planner}) takes {threaded_cpu:.2f} times the CPU time.",
    )
    for prefix, results in [("judo ", theirs), *(("", sorted(each, key=lambda r: r.steps)) for each in ours)]:
        for result in results:
            excess = result.costs - best.costs
            against = f"{result.cpu / best.cpu:.3f}", f"{excess.mean():+.3f} ± {margin(excess):.3f}"
            table.add_row(prefix + result.planner, *_cells(result), *(() if result is best else against))
        table.add_section()
    return table


def _draw(panel: Any, task: str, theirs: list[Result], ours: list[list[Result]]) -> None:
    def curve(results: list[Result], **style: Any) -> None:
        points = sorted((1e3 * each.cpu, each.costs.mean(), margin(each.costs)) for each in results)
        panel.errorbar(*zip(*points, strict=True), capsize=2, elinewidth=0.8, **style)

    for results in ours:
        curve(results, marker="o", label=results[0].planner)
    for result, marker in zip(theirs, "s^D", strict=True):
        curve([result], marker=marker, color="0.35", linestyle="", label=f"judo {result.planner}")
    best = _best(theirs)
    panel.axhline(best.costs.mean(), color="0.35", linestyle=":", linewidth=1)
    panel.axvline(1e3 * SHARE * best.cpu, color="0.35", linestyle="--", linewidth=1, label="a tenth of judo's CPU")
    panel.set(title=task, xscale="log", xlabel="CPU time per plan, ms", ylabel="mean cost", ylim=(0, None))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")


def _our_side_only(session: Session) -> Table:
    task = load_task("cartpole")
    contest = Contest(task, {seed: [*task.start(seed).qpos, *task.start(seed).qvel] for seed in SEEDS[:3]}, 1.0)
    table = Table("Planner", "Steps", "CPU, ms", "Mean cost", title="Our own cartpole, per plan")
    table.caption = "A quick run leaves judo out, so that it installs nothing."
    for planner in PLANNERS:
        table.add_row(planner, *_cells(_ours(session, contest, "our cartpole", planner, 200)))
    return table


def run(session: Session) -> Iterator[Table]:
    if session.quick:
        yield _our_side_only(session)
        return
    require_extra("bench", "matplotlib")
    if not judo_environment.is_installed():
        judo_environment.install()
    with judo_environment.peer() as ask, session.figure("judo", columns=len(SECONDS)) as panels:
        for panel, (task, seconds) in zip(panels, SECONDS.items(), strict=True):
            contest = JudoContest(ask, task, SEEDS, seconds)
            theirs = [_theirs(session, contest, task, optimiser, False, SEEDS) for optimiser in OPTIMISERS]
            best = _best(theirs)
            threaded, single = (_theirs(session, contest, task, best.planner, on, SEEDS[:2]) for on in (True, False))
            cpu = SHARE * best.cpu * min(1.0, threaded.cpu / single.cpu)
            ours = [_within(session, contest, task, planner, cpu, round(SHARE * best.steps)) for planner in PLANNERS]
            _draw(panel, task, theirs, ours)
            yield _table(task, theirs, ours, threaded.cpu / single.cpu)
        panels[0].legend(fontsize="small", ncols=2, loc="lower center")
