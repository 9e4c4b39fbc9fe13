"""`pmda reference`: every setting, as Markdown, from the tables that declare them."""

import argparse
import json
import types
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from pmda_ros.document import MOST_BYTES, MOST_NESTING, MOST_VALUES
from pmda_ros.packing.schema import PackingFile
from pmda_ros.packing.task import MOST_BOXES, MOST_POINTS, MOST_WALLS
from pmda_ros.physics.loading.nesting import MOST_DEPTH
from pmda_ros.physics.planning_model import MOST_STEPS
from pmda_ros.ros.common.settings import GazeboSettings, PlannerNodeSettings, SimulatorSettings
from pmda_ros.ros.packing.settings import PackingPlannerSettings, PackingSimulatorSettings
from pmda_ros.search.tree.nodes import MOST_TREE_BYTES
from pmda_ros.table import Table, nested_table
from pmda_ros.tasks.schema import PlannedFile, TaskFile, Term

NODES: dict[str, type[Table]] = {
    "Planner node": PlannerNodeSettings,
    "Simulator node": SimulatorSettings,
    "Gazebo node": GazeboSettings,
    "Packing planner node": PackingPlannerSettings,
    "Packing simulator node": PackingSimulatorSettings,
}
TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "text"}
BOUNDS = {"gt": "> {:g}", "ge": "≥ {:g}", "lt": "< {:g}", "le": "≤ {:g}", "max_length": "at most {} items"}
INTRODUCTION = f"""\
# Reference

Every key of a task file, and every parameter of the nodes. [Task files](task-file.md) shows how they fit together.
One value can stand for a list of one. This page is generated: `pmda reference > docs/reference.md`.

## Limits

Input past a limit is refused before any search starts.

| What | Limit |
| --- | --- |
| Size of a task file | {MOST_BYTES // 2**10} KB, and {MOST_VALUES} values with aliases expanded |
| Nesting | {MOST_NESTING} levels |
| Depth of a model | {MOST_DEPTH} links or bodies in one chain, and {MOST_DEPTH} levels of tags |
| Horizon | the range of `horizon` below, and {MOST_STEPS} steps of the planning model |
| Memory of a tree | {MOST_TREE_BYTES // 2**20} MB per thread |
| Packing | {MOST_BOXES} boxes, {MOST_WALLS} obstacles, and {MOST_POINTS} points of the path search |
"""


def main(_: argparse.Namespace) -> int:
    print(reference(), end="")
    return 0


def reference() -> str:
    parts = [INTRODUCTION, *_sections("## Task file", TaskFile)]
    parts += _sections("## Packing task file\n\n`model` and `planner` as above, and:", PackingFile, known=PlannedFile)
    for title, table in NODES.items():
        parts += _sections(f"## {title}", table)
    return "\n".join(parts)


def _sections(heading: str, table: type[Table], path: str = "", known: type[Table] = Table) -> Iterator[str]:
    """Yield a table, and then those within it. The keys that it shares with `known` are not repeated."""
    fields = {name: field for name, field in table.model_fields.items() if name not in known.model_fields}
    rows = [("Key", "Type", "Default", "Meaning"), ("---",) * 4]
    rows += [(f"`{name}`", _values(field), _default(field), field.description or "") for name, field in fields.items()]
    yield f"{heading}\n\n" + "".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |\n" for row in rows)
    for name, field in fields.items():
        if inner := nested_table(field.annotation):
            place = f"{path}{name}.NAME" if get_origin(field.annotation) is dict else f"{path}{name}"
            if table is Term:
                yield from _sections(f"### `{place}`\n\nA signal's keys as above, or:", inner, f"{place}.", Term)
            else:
                yield from _sections(f"### `{place}`", inner, f"{place}.")


def _values(field: FieldInfo) -> str:
    return _type_name(field.annotation) + _bounds(field.metadata)


def _bounds(constraints: list[Any]) -> str:
    given = [
        (text, getattr(each, name)) for name, text in BOUNDS.items() for each in constraints if hasattr(each, name)
    ]
    return "".join(f", {text.format(value)}" for text, value in given)


def _type_name(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type_name(arguments[0])
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (Union, types.UnionType):
        return " or ".join(dict.fromkeys(_type_name(each) for each in arguments if each is not types.NoneType))
    if origin is dict:
        return f"{{name: {_type_name(arguments[1])}}}"
    if origin is list:
        return f"[{_type_name(arguments[0])}, …]"
    if origin is tuple:
        return f"[{', '.join(map(_type_name, arguments))}]"
    return "section" if issubclass(annotation, Table) else TYPE_NAMES.get(annotation, "text")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, Table) or field.default in (None, "", [], {}):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"
