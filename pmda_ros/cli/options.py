"""The options that `pmda run` and `pmda sim` share."""

import argparse
from pathlib import Path
from typing import Any

from pydantic import Field

from pmda_ros.cli.settings_file import read_settings
from pmda_ros.document import parse_yaml
from pmda_ros.errors import InputError
from pmda_ros.search.registry import CONTROL_PLANNERS, PlannerSettings
from pmda_ros.table import Table, validate


class RunOptions(Table):
    task: str
    planner: str | None = Field(None, description=f"one of {', '.join(CONTROL_PLANNERS)} (default: the task's)")
    seed: int = Field(0, ge=0, lt=2**63, description="seeds the start and the search")
    seconds: float | None = Field(None, gt=0, le=86400, description="length of the run (default: the task's)")
    threads: int | None = Field(None, ge=1, le=256, description="search threads (default: all cores but one)")
    deadline: float | None = Field(None, gt=0, le=3600, description="seconds per plan (default: as the task says)")
    steps: int | None = Field(None, ge=1, lt=2**62, description="physics steps per plan, in place of a deadline")
    simulations: int | None = Field(None, ge=1, lt=2**62, description="packing: simulations, in place of a deadline")
    speed: float = Field(
        1.0, ge=0, le=1000, description="packing, with `sim` or --view: times real time; 0 is as fast as possible"
    )
    view: bool = Field(False, description="watch the run and the search, in a window or else in a browser")
    video: Path | None = Field(None, description="write a video of the run and the search: .mp4 or .gif")
    plot: Path | None = Field(
        None, description="plot costs, commands and timing, or a packed floor: .png, .svg or .pdf"
    )
    overrides: dict[str, Any] = Field({})
    node: dict[str, Any] = Field({})
    sim: dict[str, Any] = Field({})


FLAGS = [name for name, field in RunOptions.model_fields.items() if field.description]
BUDGETS = ("deadline", "steps", "simulations")
FORMS: dict[str, Any] = {"view": {"action": "store_true"}, "video": {"metavar": "FILE"}, "plot": {"metavar": "FILE"}}


def refuse(options: RunOptions, names: list[str], why: str) -> None:
    """Refuse the first of these options that was given."""
    for name in names:
        if name in options.model_fields_set:
            raise InputError(f"--{name} {why}")


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="a shipped task's name or the path of a task file")
    parser.add_argument("--settings", type=Path, metavar="FILE", help="load what `pmda tune` wrote; --set overrides it")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a key of the task file, such as costs.reach.weight=5 or planner.variant=paper; "
        "for `sim` also node.KEY and sim.KEY",
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    budget = parser.add_mutually_exclusive_group()
    for name in FLAGS:
        group = budget if name in BUDGETS else parser
        group.add_argument(f"--{name}", help=RunOptions.model_fields[name].description, **FORMS.get(name, {}))
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_tune_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    budget = parser.add_mutually_exclusive_group()
    for name in ("planner", "seconds", *BUDGETS):
        group = budget if name in BUDGETS else parser
        group.add_argument(f"--{name}", help=RunOptions.model_fields[name].description)
    parser.add_argument("--trials", default=40, metavar="N", help="settings to try, the defaults first (default: 40)")
    parser.add_argument("--seed", help="seeds the choice of settings")
    parser.add_argument("-o", "--output", metavar="FILE", help="the settings file (default: TASK-PLANNER.yaml)")
    parser.add_argument("--force", action="store_true", help="replace the settings file if it exists")


def run_options(arguments: argparse.Namespace) -> RunOptions:
    sections: dict[str, dict[str, Any]] = {"overrides": {}, "node": {}, "sim": {}}
    if arguments.settings:
        sections["overrides"] = read_settings(arguments.settings)
    for setting in arguments.set:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not key:
            raise InputError(f"--set needs KEY=VALUE, not {setting!r}")
        value = parse_yaml(text, f"--set {key}")
        section, _, rest = key.partition(".")
        if section in ("node", "sim"):
            sections[section][rest] = value
        elif key == "command_interface":
            sections["node"][key] = value
        else:
            sections["overrides"][f"planner.{key}" if key in PlannerSettings.model_fields else key] = value
    given = {name: value for name in FLAGS if (value := getattr(arguments, name, None)) is not None}
    if "planner" in given:
        validate(PlannerSettings, {"name": given["planner"]}, lambda _: "--planner")
    return validate(RunOptions, {"task": arguments.task, **given, **sections}, lambda place: f"--{place[0]}")
