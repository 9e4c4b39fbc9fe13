"""Making sense of one source's messages: when each was measured, and who sent it."""

import enum
import math
from typing import NamedTuple

LONGEST_DELAY = 10.0  # seconds; a stamp that is further behind comes from another clock
CLOCK_DRIFT = 1e-3  # seconds per second; twice what NTP slews by
CONTEST_SECONDS = 1.5  # that a joint counts as contested after the last sign of a second publisher
PATIENCE = 0.5  # of the timeout: how long a reading is preferred to an older one, or to another publisher's


class Arrival(NamedTuple):
    time: float  # when it was measured, on the plans' clock
    arrived: float  # steady clock
    uptime: float  # of the plans' clock, on arrival
    resets: int  # of the plans' clock, on arrival
    stamp: float  # on the sender's clock; it may be zero
    age: float  # of the stamp, by this computer's clock

    def follows(self, earlier: "Arrival", timeout: float) -> bool:
        """Tell whether the stream has been unbroken since."""
        return self.resets == earlier.resets and self.time - earlier.time <= timeout

    def since(self, earlier: "Arrival") -> float:
        """Return the seconds between two measurements. Even skewed stamps give them better than arrivals do."""
        stamped, elapsed = self.stamp - earlier.stamp, max(self.time - earlier.time, 0.0)
        return stamped if earlier.stamp and 0 < stamped < elapsed + 1.0 else elapsed

    def is_overtaken_by(self, other: "Arrival", timeout: float) -> bool:
        """Tell a message that is out of order from one whose sender's clock was set back."""
        recent = self.resets == other.resets and self.arrived - other.arrived < PATIENCE * timeout
        return recent and bool(self.stamp) and 0 < other.stamp - self.stamp < timeout


NEVER = Arrival(-math.inf, -math.inf, -math.inf, -1, 0.0, 0.0)


class Sender(NamedTuple):
    """What the middleware tells of a message's publisher; either may be None."""

    identity: object
    number: int | None  # counts up with each of the publisher's messages


ANONYMOUS = Sender(None, None)


class PublisherArbiter:
    """Keeps a joint with one publisher for as long as that one speaks, so that a stop holds the true position."""

    def __init__(self, timeout: float) -> None:
        self.contested_until = -math.inf  # steady clock
        self._patience = PATIENCE * timeout
        self._holder: Sender | None = None
        self._heard = self._handed_over = -math.inf
        self._challenged = False

    def admits(self, sender: Sender, now: float) -> bool:
        holder = self._holder
        if sender is holder and sender.number is not None:
            return False  # one message names the joint twice
        if holder is None or (
            sender.identity == holder.identity
            and (sender.number is None or holder.number is None or sender.number > holder.number)
        ):
            contested = self._challenged  # a driver that restarts is never heard under its old count again
        elif now - self._heard < self._patience:
            self._challenged = True
            return False
        else:
            contested, self._handed_over = now - self._handed_over < CONTEST_SECONDS, now
        if contested:
            self.contested_until = now + CONTEST_SECONDS
        self._holder, self._heard, self._challenged = sender, now, False
        return True


class Lateness(enum.IntEnum):
    """Why stamps have been behind this computer's clock from the start. Only the answer to a command tells."""

    UNKNOWN = 0
    CLOCK_OFFSET = 1
    DELAY = 2


class StampGate:
    """Refuses a source's readings once their stamps have fallen behind, as when the last one is repeated."""

    def __init__(self, timeout: float) -> None:
        self.offset = 0.0  # the least by which stamps are behind the clock: the clocks' difference, and the transport
        self._timeout = timeout
        self._last, self._last_age = NEVER, 0.0

    def objection(self, arrival: Arrival, lateness: Lateness) -> str:
        if not arrival.stamp:
            return ""
        last, age = self._last, arrival.age
        clock_was_set = abs(age - self._last_age) > LONGEST_DELAY and arrival.stamp != last.stamp
        agree_again = abs(age) <= self._timeout < abs(self.offset)
        if arrival.resets != last.resets or clock_was_set or agree_again:
            self.offset = age
        else:
            self.offset = min(age, self.offset + CLOCK_DRIFT * (arrival.arrived - last.arrived))
        self._last, self._last_age = arrival, age
        behind = age if lateness is Lateness.DELAY and age <= LONGEST_DELAY else age - self.offset
        if behind <= self._timeout:
            return ""
        if arrival.stamp == last.stamp:
            return "its stamp does not advance, so the driver is repeating its last reading"
        return "its stamps are behind the clock, by a delay or a clock that is off; a simulator needs use_sim_time"
