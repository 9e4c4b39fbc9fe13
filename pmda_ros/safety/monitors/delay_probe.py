"""Tells late readings from a clock offset, which stamps cannot: late ones answer the first commands late."""

import numpy as np

from pmda_ros.estimation.readings import Lateness
from pmda_ros.native.record import Vector

LEAST_DEMAND = 2.0  # in the least demands that the tracking monitor counts
LEAST_ANSWER = 0.2  # of the expected way
LONGEST_WAIT = 2  # windows; an arm on motors would soon pass its speed limit unseen


class DelayProbe:
    """Takes the windows of one motion, from its start."""

    def __init__(self, window: float) -> None:
        self._window, self._waited, self._answered = window, 0, False

    def take(self, expected: Vector, measured: Vector) -> None:
        """Both ways are what the commands added to the velocity that the window began with."""
        if not self._answered and (self._waited or np.abs(expected).max() > LEAST_DEMAND):
            self._waited += 1
            self._answered = bool(expected @ measured > LEAST_ANSWER * (expected @ expected))

    def result(self, possible_delay: float) -> Lateness:
        if not self._answered:
            return Lateness.DELAY if self._waited >= LONGEST_WAIT else Lateness.UNKNOWN
        sooner = self._waited == 1 or possible_delay > (self._waited + 1) * self._window
        return Lateness.CLOCK_OFFSET if sooner else Lateness.UNKNOWN
