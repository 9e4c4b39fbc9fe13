"""Mocap bodies in a prediction: each keeps its present velocity."""

import mujoco

from pmda_ros.native.jit import inlined
from pmda_ros.native.record import Matrix, Record, Vector


class MovingBodies(Record):
    position: Vector  # (3 * nmocap,): mjData's
    velocity: Vector


def moving_bodies(data: mujoco.MjData, velocity: Matrix) -> MovingBodies:
    """The caller keeps `velocity` (nmocap, 3) current, in place."""
    return MovingBodies(position=data.mocap_pos.reshape(-1), velocity=velocity.reshape(-1))


@inlined
def extrapolate(bodies: MovingBodies, seconds: float) -> None:
    for axis in range(len(bodies.position)):
        bodies.position[axis] += seconds * bodies.velocity[axis]
