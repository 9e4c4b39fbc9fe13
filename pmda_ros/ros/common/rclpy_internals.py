"""Every use of rclpy's private parts. setup.py and package.xml bound its version."""

import inspect
from collections.abc import Sequence
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.waitable import NumberOfEntities


def given_parameters(node: Node) -> dict[str, Any]:
    """Return the parameters that the node was started with, declared or not."""
    # rclpy's only public way to list these is to declare them all unchecked.
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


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


class WaitSet:
    """Unlike the one of rclpy's executor, it is kept from one wait to the next."""

    def __init__(self, node: Node, entities: Sequence[list[Any]]) -> None:
        subscriptions, timers, clients, services, self._waitables = entities
        own = NumberOfEntities(len(subscriptions), 0, len(timers), len(clients), len(services))
        total = sum((waitable.get_num_entities() for waitable in self._waitables), own)
        kinds = ("subscriptions", "guard_conditions", "timers", "clients", "services", "events")
        sizes = (getattr(total, f"num_{kind}") for kind in kinds)
        self._waits = waits = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        adders = (waits.add_subscription, waits.add_timer, waits.add_client, waits.add_service)
        self._additions = [(add, each.handle) for add, kind in zip(adders, entities, strict=False) for each in kind]
        self._takers = [Taker(subscription) for subscription in subscriptions]
        self._others = [kind for kind, some in (("timer", timers), ("client", clients), ("service", services)) if some]

    def take_messages(self) -> bool:
        """Wait until anything is ready. Return whether there was more than messages."""
        waits = self._waits
        waits.clear_entities()
        for add, handle in self._additions:
            add(handle)
        for waitable in self._waitables:
            waitable.add_to_wait_set(waits)
        waits.wait(-1)
        for index, taker in enumerate(self._takers):
            if waits.is_ready("subscription", index):
                taker.take()
        return any(map(waits.get_ready_entities, self._others)) or any(each.is_ready(waits) for each in self._waitables)
