"""Taking messages from within a callback, where the executor cannot."""

import inspect
import time
from collections.abc import Iterable

from rclpy.subscription import Subscription


def wait_and_take(subscriptions: Iterable[Subscription], seconds: float) -> None:
    """Sleep, then hand each subscription's callback what has arrived. Only for the executor's own thread."""
    time.sleep(seconds)
    for subscription in subscriptions:
        arguments = len(inspect.signature(subscription.callback).parameters)  # the message, and perhaps its info
        for _ in range(subscription.qos_profile.depth):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                break
            subscription.callback(*taken[:arguments])
