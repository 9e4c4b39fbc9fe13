"""Making sense of one source's messages: when each was measured, who sent it, and how fast its joint moves."""

import math
from typing import NamedTuple

SMOOTHING = 0.015  # seconds: the time constant of the velocity filter's three poles
CONTEST_SECONDS = 1.5  # that a joint counts as contested after the last sign of a second publisher
PATIENCE = 0.5  # of the timeout: how long a reading is preferred to an older one, or to another publisher's


class Arrival(NamedTuple):
    time: float  # when it was measured, on the plans' clock
    arrived: float  # steady clock
    uptime: float  # of the plans' clock, on arrival
    resets: int  # of the plans' clock, on arrival
    stamp: float  # on the sender's clock; it may be zero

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


NEVER = Arrival(-math.inf, -math.inf, -math.inf, -1, 0.0)


class Sender(NamedTuple):
    """What the middleware tells of a message's publisher; either may be None."""

    identity: object
    number: int | None  # counts up with each of the publisher's messages


ANONYMOUS = Sender(None, None)


class Claim:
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


class JointMotion(NamedTuple):
    position: float
    velocity: float


class JointTracker:
    """Unwraps a joint's position, and estimates its velocity where none is given.

    The estimate is a critically damped alpha-beta-gamma filter, which has no lag at a steady acceleration.
    """

    def __init__(self, continuous: bool, timeout: float) -> None:
        self._continuous, self._timeout = continuous, timeout
        self._last = NEVER
        self._wraps = False
        self._position = self._smooth = self._velocity = self._acceleration = 0.0

    def take(self, position: float, velocity: float, arrival: Arrival) -> JointMotion:
        last, self._last = self._last, arrival
        unbroken = arrival.follows(last, self._timeout)
        if arrival.resets != last.resets:
            self._wraps = False
        # In a gap, a joint that has never wrapped may truly have turned that far.
        if self._continuous and (unbroken or self._wraps) and abs(position) <= math.tau + 0.1:
            turns = round((self._position - position) / math.tau)
            position, self._wraps = position + turns * math.tau, self._wraps or bool(turns)
        self._position = position
        if math.isfinite(velocity):
            self._smooth, self._velocity, self._acceleration = position, velocity, 0.0
        elif not unbroken:
            self._smooth, self._velocity, self._acceleration = position, 0.0, 0.0
        elif (step := arrival.since(last)) > 0:
            self._filter(position, step)
        return JointMotion(position, self._velocity)

    def _filter(self, position: float, step: float) -> None:
        kept = math.exp(-step / SMOOTHING)
        error = position - self._smooth - step * (self._velocity + step * self._acceleration / 2)
        self._smooth = position - kept**3 * error
        self._velocity += step * self._acceleration + 1.5 * (1 - kept) ** 2 * (1 + kept) * error / step
        self._acceleration += (1 - kept) ** 3 * error / step**2
