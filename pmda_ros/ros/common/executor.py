"""Taking messages without the executor: from within a callback, where it cannot, and where it costs too much."""

import inspect
import time
from collections.abc import Iterable
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Task


class Taker:
    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription
        self._arguments = len(inspect.signature(subscription.callback).parameters)  # the message, and perhaps its info

    def take(self) -> bool:
        """Hand the callback one message, if one has arrived."""
        subscription = self._subscription
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is not None:
            subscription.callback(*taken[: self._arguments])
        return taken is not None


def wait_and_take(subscriptions: Iterable[Subscription], seconds: float) -> None:
    """Sleep, then hand each subscription's callback what has arrived. Only for the executor's own thread."""
    time.sleep(seconds)
    for subscription in subscriptions:
        taker = Taker(subscription)
        for _ in range(subscription.qos_profile.depth):
            if not taker.take():
                break


class Executor(SingleThreadedExecutor):
    """Takes one node's messages by a wait set that it keeps, and leaves all else to rclpy's executor.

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
        if timeout_sec is not None or self._waiting_tasks or self._take_messages():
            super().spin_once(timeout_sec or 0)
            self._waiting_tasks = [task for task in self._waiting_tasks if not task.done()]
            self._follow_node()

    def _take_messages(self) -> bool:
        """Wait until anything is ready. Return whether there was more than messages."""
        waits, (subscriptions, timers, clients, services) = self._waits, self._entities
        waits.clear_entities()
        for add, handle in self._additions:
            add(handle)
        waits.wait(-1)
        for index in range(len(subscriptions)):
            if waits.is_ready("subscription", index):
                self._takers[index].take()
        others = (("timer", timers), ("client", clients), ("service", services))
        return any(entities and waits.get_ready_entities(kind) for kind, entities in others)

    def _follow_node(self) -> None:
        node = self._spun
        entities = tuple(map(list, (node.subscriptions, node.timers, node.clients, node.services)))
        if entities == self._entities:
            return
        subscriptions, timers, clients, services = self._entities = entities
        sizes = (len(subscriptions), 0, len(timers), len(clients), len(services), 0)  # no guard conditions or events
        self._waits = waits = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        adders = (waits.add_subscription, waits.add_timer, waits.add_client, waits.add_service)
        self._additions = [(add, each.handle) for add, kind in zip(adders, entities, strict=True) for each in kind]
        self._takers = [Taker(subscription) for subscription in subscriptions]
