"""The end of a simulated run."""

from rclpy.node import Node

from pmda_ros.errors import InputError
from pmda_ros.sim.episode import Episode


def report_result(node: Node, episode: Episode, seconds: float, result_file: str) -> None:
    node.get_logger().info(f"the task was {'achieved' if episode.success else 'not achieved'} after {seconds:g} s")
    if result_file:
        try:
            episode.save(result_file)
        except OSError as error:
            raise InputError(f"parameter result_file: {error}") from None
