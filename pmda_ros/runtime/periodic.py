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
        self._due = origin
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        self._ending.set()
        self._thread.join()

    def next_turn(self, moment: float) -> float:
        return self._origin + math.ceil((moment - self._origin) / self._period) * self._period

    def behind(self) -> float:
        """Return the seconds since the present turn was due. For `work` to call."""
        return time.monotonic() - self._due

    def _repeat(self) -> None:
        while not self._ending.wait(-self.behind()):
            following = self.next_turn(max(self._due + self._period / 2, time.monotonic()))
            self._work()
            turns = round((following - self._due) / self._period)
            self.turns += turns
            self.late_turns += min(int(self.behind() / self._period), turns)
            self._due = following
