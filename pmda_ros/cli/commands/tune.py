"""`pmda tune`: search a planner's settings for a task, check them on fresh seeds, and write a settings file."""

import argparse
import itertools
import math
from pathlib import Path
from typing import Any

from pydantic import Field

from pmda_ros.bench.tuning.search import Settings, Trial, best_trial, run_trials
from pmda_ros.bench.tuning.tasks import FRESH_SEEDS, TUNING_SEEDS, Comparison, Judge, compare
from pmda_ros.cli.any_task import load_any_task
from pmda_ros.cli.options import RunOptions, refuse, run_options
from pmda_ros.cli.output import print_report
from pmda_ros.cli.session_options import open_session
from pmda_ros.cli.settings_file import settings_text
from pmda_ros.errors import InputError, PlanningError, require_extra
from pmda_ros.mpc.controller import too_few_steps
from pmda_ros.packing.task import PackingTask
from pmda_ros.table import Table, validate
from pmda_ros.tasks.task import Task
from pmda_ros.viz.files import check_output

FORMAT = 1


class Effort(Table):
    trials: int = Field(ge=2, le=10_000)
    seed: int = Field(lt=2**32)


def main(arguments: argparse.Namespace) -> int:
    require_extra("tune", "optuna")
    options = run_options(arguments)
    effort = validate(Effort, {"trials": arguments.trials, "seed": options.seed}, lambda place: f"--{place[0]}")
    task = load_any_task(options.task, options.overrides)
    budget = _budget(task, options)
    planner = task.spec.planner.named(options.planner, "paper" if isinstance(task, PackingTask) else "warm")
    output = Path(arguments.output or f"{task.name}-{planner.name}.yaml")
    _check_output(output, task, arguments.force)
    # The task's own planner settings are spelt out, so that a stored row and the file say all that was in force.
    own = task.spec.planner.model_dump(exclude_unset=True, exclude={"name"})
    overrides = {key: value for key, value in options.overrides.items() if key not in ("planner", "planner.name")}
    overrides |= {f"planner.{key}": value for key, value in own.items()}
    source = str(task.path.resolve()) if Path(options.task).name == task.path.name else options.task

    with open_session(arguments, f"tune-{task.name}-{planner.name}") as session:
        judge = Judge(session, task, {"task": source, "overrides": overrides, "planner": planner.name, **budget})
        numbers = itertools.count(1)

        def costs(batch: list[Settings]) -> list[float]:
            *_, last = (next(numbers) for _ in batch)
            return judge.runs(batch, TUNING_SEEDS, f"up to trial {last} of {effort.trials}")[0].mean(1).tolist()

        trials = run_trials(planner.name, costs, effort.trials, effort.seed, str(planner.variant))
        winner = best_trial(trials)
        if winner.cost == math.inf:
            raise PlanningError("no trial gave a valid plan; `pmda check` may say why")
        comparison, rows = _check(judge, trials[0], winner)

    kept = {f"planner.{key}": value for key, value in winner.settings.items()} if comparison.keep else {}
    headline = f"{task.name} with {planner.name}, {effort.trials} trials: {comparison.words}"
    rows.append(("budget", ", ".join(f"{key} {value:g}" for key, value in budget.items()) or "the task's"))
    rows.append(("written", f"the {'winner' if kept else 'defaults'}, to {output}"))
    print_report(headline, comparison.keep, rows)
    comments = [f"Settings from `pmda tune`, format {FORMAT}.", headline, *map(": ".join, rows)]
    try:
        with output.open("w" if arguments.force else "x", encoding="utf-8") as file:
            file.write(settings_text(planner.name, overrides | kept, comments))
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from None
    return 0


def _budget(task: Task | PackingTask, options: RunOptions) -> dict[str, Any]:
    if options.node or options.sim:
        raise InputError("--set node.KEY and sim.KEY are for `pmda sim`; `pmda tune` starts no nodes")
    if isinstance(task, PackingTask):
        refuse(options, ["steps", "seconds"], "does not apply to packing; use --simulations or --deadline")
    else:
        refuse(options, ["simulations"], f"is for packing, and {task.name} is a control task")
        if options.steps and (shortfall := too_few_steps(task, options.steps, threads=1)):
            raise InputError(f"--{shortfall}")
    return options.model_dump(include={"steps", "simulations", "deadline", "seconds"}, exclude_none=True)


def _check_output(output: Path, task: Task | PackingTask, force: bool) -> None:
    check_output(output, [".yaml", ".yml"], "ruamel.yaml")
    if output.exists() and output.samefile(task.path):
        raise InputError(f"{output} is the task itself; choose another file with -o")
    if output.exists() and not force:
        raise InputError(f"{output} exists; choose another file with -o, or replace it with --force")


def _check(judge: Judge, defaults: Trial, winner: Trial) -> tuple[Comparison, list[tuple[str, str]]]:
    """The winner was picked for its luck too, so only other seeds can tell its worth."""
    tuned_on, fresh = (f"seeds {seeds[0]} to {seeds[-1]}" for seeds in (TUNING_SEEDS, FRESH_SEEDS))
    rows = [(f"tuning, {tuned_on}", f"mean cost {defaults.cost:.4g} with the defaults, {winner.cost:.4g} at best")]
    if not winner.settings:
        return Comparison(False, "no trial beat the defaults"), rows
    costs, successes = judge.runs([{}, winner.settings], FRESH_SEEDS, "fresh seeds")
    rows.append(("winner", " ".join(f"{key}={value}" for key, value in winner.settings.items())))
    for name, cost, success in zip(("defaults", "winner"), costs, successes, strict=True):
        rows.append((f"{name}, {fresh}", f"mean cost {cost.mean():.4g}, achieved {success.sum()} of {len(success)}"))
    comparison = compare(costs[0], costs[1], *successes.sum(1))
    return comparison._replace(words=f"on fresh seeds {comparison.words}"), rows
