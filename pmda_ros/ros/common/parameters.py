"""Declares a table of settings as ROS parameters."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from pmda_ros.table import Table


def declare_table(node: Node, settings: Table, resolved: Mapping[str, Any], live: Collection[str] = ()) -> None:
    """Declare every setting. `resolved` has the values that stand for defaults; only `live` ones may change."""
    for name, field in type(settings).model_fields.items():
        value = resolved.get(name, getattr(settings, name))
        declare(node, name, value, description=field.description, read_only=name not in live, **_range(field, value))


def declare(node: Node, name: str, value: Any, **descriptor: Any) -> None:
    # Dynamic typing lets 1 stand for 1.0; the table checks the types.
    node.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True, **descriptor), ignore_override=True)


def _range(field: FieldInfo, value: Any) -> dict[str, Any]:
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "gt", "le") if hasattr(rule, key)}
    if not bounds:
        return {}
    low, high = bounds.get("ge", bounds.get("gt")), bounds.get("le")
    if isinstance(value, int):
        return {"integer_range": [IntegerRange(from_value=low, to_value=high or 2**63 - 1)]}
    return {"floating_point_range": [FloatingPointRange(from_value=float(low or 0), to_value=float(high or "inf"))]}
