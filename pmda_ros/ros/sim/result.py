"""What the result of a simulated run takes from the planner, and how it is given."""

import json
from collections.abc import Callable
from contextlib import suppress

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from pmda_ros.errors import InputError
from pmda_ros.ros.common.settings import PLANNER_NODE, from_parameter
from pmda_ros.ros.common.topics import LATCHED_QOS, OBJECTIVE_TOPIC, OUTPUT_QOS
from pmda_ros.sim.episode import Episode, PlanRow
from pmda_ros.tasks.objective import Objective


class PlannerWatch:
    """Keeps an objective equal to the planner's, and hands on the plans that it reports."""

    def __init__(self, node: Node, objective: Objective, take_plan: Callable[[PlanRow], None]) -> None:
        self.planner, self._objective, self._take_plan = "unknown", objective, take_plan
        node.create_subscription(DiagnosticArray, "diagnostics", self._take_diagnostics, OUTPUT_QOS)
        node.create_subscription(ParameterEvent, f"{PLANNER_NODE}/{OBJECTIVE_TOPIC}", self._take_objective, LATCHED_QOS)

    def _take_objective(self, message: ParameterEvent) -> None:
        values = {each.name: parameter_value_to_python(each.value) for each in message.changed_parameters}
        self._objective.set_parameters({name: from_parameter(value) for name, value in values.items()})

    def _take_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            with suppress(KeyError, TypeError, ValueError):  # not an active planner's report
                self.planner, plans = values["planner"], [PlanRow(*row) for row in json.loads(values["recent_plans"])]
                for row in plans:
                    self._take_plan(row)


def report_result(node: Node, episode: Episode, seconds: float, result_file: str) -> None:
    node.get_logger().info(f"the task was {'achieved' if episode.success else 'not achieved'} after {seconds:g} s")
    if result_file:
        try:
            episode.save(result_file)
        except OSError as error:
            raise InputError(f"parameter result_file: {error}") from None
