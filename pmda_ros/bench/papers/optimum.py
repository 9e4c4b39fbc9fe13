"""The most that any controller can expect on MountainCar, by dynamic programming on a grid.

The bound is that of a controller which sees the true state and whose actions are carried out exactly. Such a
controller could add both kinds of noise itself, so no real one does better.
"""

import numpy as np
from scipy import ndimage

from pmda_ros.bench.papers.classic import CAR_LEFT, CAR_RIGHT, CAR_TOP_SPEED, CLASSIC, drive_car
from pmda_ros.bench.papers.episode import World
from pmda_ros.bench.papers.problem import DISCOUNT, EPISODE_STEPS
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Vector

PUSHES = (-1.0, 0.0, 1.0)  # a step is linear in the push and almost free, so finer ones gain nothing
CORNERS = np.array([[CAR_LEFT - 0.05, -1.05 * CAR_TOP_SPEED], [CAR_RIGHT, 1.05 * CAR_TOP_SPEED]])  # with room for noise


@compiled
def _drive_all(states: Matrix, push: float, results: Matrix) -> None:
    for i in range(len(states)):
        results[0, i], results[1, i], results[2, i], results[3, i] = drive_car(states[i, 0], states[i, 1], push)


class CarValues:
    """`noise` is the dynamics noise of position and speed; the grid has `points` along each."""

    def __init__(self, noise: Vector, points: int, pushes: tuple[float, ...] = PUSHES) -> None:
        self._pushes, self._spacing = pushes, (CORNERS[1] - CORNERS[0]) / (points - 1)
        states = np.ascontiguousarray(CORNERS[0] + self._spacing * np.indices((points, points)).reshape(2, -1).T)
        results = np.zeros((len(pushes), 4, len(states)))
        for push, result in zip(pushes, results, strict=True):
            _drive_all(states, push, result)
        places, rewards, arrived = results[:, :2].transpose(0, 2, 1).reshape(-1, 2), results[:, 2], results[:, 3]
        self._by_push = np.zeros((len(pushes), points, points))
        for _ in range(EPISODE_STEPS):
            later = self._interpolate(self._by_push.max(axis=0), places).reshape(rewards.shape)
            returns = (rewards + DISCOUNT * (1 - arrived) * later).reshape(self._by_push.shape)
            # The noise strikes after the push is chosen and before the car moves.
            self._by_push = ndimage.gaussian_filter(returns, (0, *noise / self._spacing), mode="nearest")

    def expected_returns(self, starts: Matrix) -> Vector:
        return self._interpolate(self._by_push.max(axis=0), starts)

    def best_push(self, state: Vector) -> float:
        return self._pushes[np.argmax([self._interpolate(values, state[None]) for values in self._by_push])]

    def _interpolate(self, values: Matrix, places: Matrix) -> Vector:
        return ndimage.map_coordinates(values, ((places - CORNERS[0]) / self._spacing).T, order=1, mode="nearest")


def follow(values: CarValues, seed: int) -> float:
    """Return what the best pushes earn in an episode as the planners meet it, with every kind of noise."""
    world, total = World(CLASSIC["MountainCar"], seed), 0.0
    for step in range(EPISODE_STEPS):
        reward, ended = world.step(np.array([values.best_push(world.observe())]))
        total += DISCOUNT**step * reward
        if ended:
            break
    return total
