"""Commands in the messages that controllers take."""

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from pmda_ros.control.commands import Command, CommandMap
from pmda_ros.ros.topics import COMMAND_TOPIC, LONGEST_FLUSH, OUTPUT_QOS, to_doubles


class ArrayOutput:
    """Commands as forward_command_controller takes them: values without names."""

    def __init__(self, node: Node, commands: CommandMap) -> None:
        self._node, self._commands = node, commands
        self._publisher = node.create_publisher(Float64MultiArray, COMMAND_TOPIC, OUTPUT_QOS)
        self._message = Float64MultiArray()

    def send(self, command: Command) -> None:
        self._message.data = to_doubles(self._commands.to_command(command.ctrl))
        self._publisher.publish(self._message)

    def close(self) -> None:
        self._publisher.wait_for_all_acked(LONGEST_FLUSH)  # the last message is the stop
        self._node.destroy_publisher(self._publisher)


COMMAND_OUTPUTS = {"array": ArrayOutput}
