"""The executor of the planner and the guard, and taking messages from within a callback."""

import time
from collections.abc import Iterable
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Task

from pmda_ros.ros.common.rclpy_internals import Taker, WaitSet


def wait_and_take(subscriptions: Iterable[Subscription], seconds: float) -> None:
    """Sleep, then hand each subscription's callback what has arrived. Only for the executor's own thread."""
    time.sleep(seconds)
    for subscription in subscriptions:
        taker = Taker(subscription)
        for _ in range(subscription.qos_profile.depth):
            if not taker.take():
                break


class Executor(SingleThreadedExecutor):
    """Takes one node's messages by a wait set that it keeps, and leaves all else, such as actions, to rclpy's.

    That one holds the GIL for each message ten times as long as it takes to read a JointState. The node needs a steady
    timer, at which events get their turn. The callbacks of messages may not make or destroy entities.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(context=node.context)
        self._spun, self._entities = node, tuple[list[Any], ...]()
        self._waiting_tasks: list[Task] = []
        self._follow_node()

    def create_task(self, *arguments: Any, **options: Any) -> Task:
        self._waiting_tasks.append(task := super().create_task(*arguments, **options))
        return task

    def spin_once(self, timeout_sec: float | None = None) -> None:
        if timeout_sec is not None or self._waiting_tasks:
            super().spin_once(timeout_sec)
        elif self._waits.take_messages():
            super().spin_once(0)
        else:
            return
        self._waiting_tasks = [task for task in self._waiting_tasks if not task.done()]
        self._follow_node()

    def _follow_node(self) -> None:
        node = self._spun
        waitables = (each for each in node.waitables if not isinstance(each, EventHandler))
        entities = tuple(map(list, (node.subscriptions, node.timers, node.clients, node.services, waitables)))
        if entities != self._entities:
            self._entities, self._waits = entities, WaitSet(node, entities)
