"""Messages that a node refuses."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pmda_ros.errors import InputError

LOG_PERIOD = 5.0  # seconds


class Refusals:
    """Why the last message of each input was refused, until one is accepted."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self.reasons: dict[str, str] = {}
        self._log = log
        self._logged: dict[str, float] = {}

    @contextmanager
    def watching(self, subject: str, streamed: bool = False) -> Iterator[None]:
        """An InputError in the block refuses a message. The log of a stream of them is thinned."""
        try:
            yield
        except InputError as error:
            self.reasons[subject], now = str(error), time.monotonic()
            if not streamed or now - self._logged.get(subject, -math.inf) > LOG_PERIOD:
                self._logged[subject] = now
                self._log(f"refused a message for {subject}: {error}")
        else:
            self.reasons.pop(subject, None)
