"""SIGINT and SIGTERM, taken so that a node can still send its stop command."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class ExitRequest:
    """A signal sets `made`, and the main loop ends between two callbacks."""

    def __init__(self) -> None:
        self.made = False
        self._at_once = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._take)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Let a signal raise KeyboardInterrupt in slow work that moves nothing, such as compiling."""
        self._at_once = True
        try:
            if self.made:
                raise KeyboardInterrupt
            yield
        finally:
            self._at_once = False

    def _take(self, *_: object) -> None:
        repeated, self.made = self.made, True
        if self._at_once and not repeated:
            raise KeyboardInterrupt
