"""The clocks that plans are indexed by. Deadlines and watchdogs always use the steady clock."""

import math
import time
from typing import NamedTuple

LONGEST_EXTRAPOLATION = 0.025  # seconds that simulated time is assumed to run on after a tick


class Clock:
    """Real time. It is the steady clock, so that setting the computer's time does not shift a plan."""

    resets = 0  # how often time has started afresh
    awaited = False  # a message has come from a time that this clock has yet to hear of

    def steady(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def now(self) -> float:
        return self.steady()

    def stamp(self) -> float:
        """Return the present as messages are stamped."""
        return self.wall()

    def uptime(self) -> float:
        """Return seconds that pass only while this clock runs."""
        return self.steady()

    def time_of(self, stamp: float, tolerance: float) -> float:
        """Return when a message that just arrived was measured. A zero or skewed stamp counts as now."""
        age = self.stamp() - stamp
        return self.now() - (age if 0 <= age <= tolerance else 0.0)


class Tick(NamedTuple):
    time: float
    arrived: float  # steady clock


NO_TICK = Tick(0.0, -math.inf)


class SimulatedClock(Clock):
    """A simulator's time, which arrives in ticks and may pause or jump back."""

    def __init__(self) -> None:
        self._tick = NO_TICK
        self._uptime = 0.0

    def tick(self, simulated: float) -> None:
        advance = simulated - self._tick.time
        if advance == 0:
            return
        self._tick = Tick(simulated, self.steady())
        if advance < 0 or self.awaited:
            self.resets += 1
            self.awaited = False
        else:
            self._uptime += min(advance, LONGEST_EXTRAPOLATION)

    def now(self) -> float:
        tick = self._tick
        return tick.time + min(self.steady() - tick.arrived, LONGEST_EXTRAPOLATION)

    def stamp(self) -> float:
        return self.now()

    def uptime(self) -> float:
        return self._uptime

    def time_of(self, stamp: float, tolerance: float) -> float:
        # A state may overtake the tick that was sent with it.
        now = self.now()
        if abs(now - stamp) <= tolerance:
            return stamp
        self.awaited = self._tick is NO_TICK
        return now
