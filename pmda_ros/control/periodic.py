"""Work that is repeated on a grid of the steady clock."""

import math
import threading
import time
from collections.abc import Callable


class Periodic:
    """A thread that calls `work` once a period. Turns that it is too late for are left out, and count as late."""

    def __init__(self, name: str, origin: float, period: float, work: Callable[[], None]) -> None:
        self.turns = self.late_turns = 0  # late: done a period or more after it was due
        self._origin, self._period, self._work = origin, period, work
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        self._ending.set()
        self._thread.join()

    def next_turn(self, moment: float) -> float:
        return self._origin + math.ceil((moment - self._origin) / self._period) * self._period

    def _repeat(self) -> None:
        due = self._origin
        while not self._ending.wait(due - time.monotonic()):
            following = self.next_turn(max(due + self._period / 2, time.monotonic()))
            self._work()
            turns = round((following - due) / self._period)
            self.turns += turns
            self.late_turns += min(int((time.monotonic() - due) / self._period), turns)
            due = following
