"""A joint's velocity: the driver's for as long as the positions bear it out, else an estimate."""

import math

SMOOTHING = 0.015  # seconds: the time constant of the estimate's three poles
COMPARISON = 0.05  # seconds over which the two velocities are averaged, and for which they must then differ
FIRST_CHECK = 0.25  # seconds after a gap, in which a velocity that is wrong from the start shows
AGREEMENT = 0.3  # seconds of motion in which they agree, before the driver is believed again
LEAST_SPEED = 0.1  # rad/s or m/s of difference that noise explains
TOLERATED_SHARE = 0.5  # of the speed, that a driver's own filter or an impact explains
STUCK_SHARE = 0.1  # likewise for a report that has not changed throughout the comparison


class VelocityFilter:
    """The estimate is a critically damped alpha-beta-gamma filter, which has no lag at a steady acceleration."""

    def __init__(self, top_speed: float) -> None:
        self.estimate = 0.0
        self.reported = math.nan
        self.contradicted = self.varies = False  # the second says that the last two reports differ
        self.unexplained = 0.0  # all the way that the positions went and the driver's velocities did not
        self._top_speed = top_speed
        self._position = self._smooth = self._acceleration = 0.0
        self._difference = self._speed = self._evidence = self._watched = self._steady = 0.0

    @property
    def unchecked(self) -> bool:
        return self.believed and abs(self.reported) > LEAST_SPEED and self._watched < FIRST_CHECK

    @property
    def believed(self) -> bool:
        unlikeliness = min(abs(self.reported), abs(self.reported - self.estimate))
        return not self.contradicted and unlikeliness <= self._top_speed  # false for NaN

    @property
    def velocity(self) -> float:
        return self.reported if self.believed else self.estimate

    @property
    def confirmed(self) -> float:
        """The part of the velocity that both fields show, so that no one wrong field can make it up."""
        velocity, estimate = self.velocity, self.estimate
        return min(velocity, estimate, key=abs) if velocity * estimate > 0 else 0.0

    def restart(self, position: float, reported: float) -> None:
        """Take the first reading after a gap."""
        self.reported, self._position, self._smooth = reported, position, position
        self.estimate = reported if abs(reported) <= self._top_speed and not self.contradicted else 0.0
        self._acceleration = self._difference = self._speed = self._watched = 0.0

    def update(self, position: float, reported: float, step: float) -> None:
        told = (self.reported + reported) / 2
        self.varies, self.reported = reported != self.reported, reported
        self._watched += step
        kept = math.exp(-step / SMOOTHING)
        error = position - self._smooth - step * (self.estimate + step * self._acceleration / 2)
        self._smooth = position - kept**3 * error
        self.estimate += step * self._acceleration + 1.5 * (1 - kept) ** 2 * (1 + kept) * error / step
        self._acceleration += (1 - kept) ** 3 * error / step**2
        if math.isfinite(reported):
            self._compare(step)
        self.unexplained += position - self._position - (step * told if abs(told) <= self._top_speed else 0.0)
        self._position = position

    def _compare(self, step: float) -> None:
        share, most = min(step / COMPARISON, 1.0), self._top_speed
        reported = min(max(self.reported, self.estimate - most), self.estimate + most)
        self._difference += share * (reported - self.estimate - self._difference)
        self._speed += share * (max(abs(reported), abs(self.estimate)) - self._speed)
        self._steady = 0.0 if self.varies else self._steady + step
        stuck = self._steady > COMPARISON
        differ = abs(self._difference) > LEAST_SPEED + (STUCK_SHARE if stuck else TOLERATED_SHARE) * self._speed
        for_a_change = not (differ or stuck) and abs(reported) > LEAST_SPEED if self.contradicted else differ
        self._evidence = self._evidence + step if for_a_change else 0.0
        if self._evidence >= (AGREEMENT if self.contradicted else COMPARISON):
            self.contradicted, self._evidence = not self.contradicted, 0.0
