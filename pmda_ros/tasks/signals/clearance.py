"""The signal `clearance`: the least distance between two sets of geoms."""

import mujoco
import numpy as np

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import IntMatrix
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.distances import FAR, Distances, geom_distance
from pmda_ros.physics.collision.geom_pairs import pairs_between
from pmda_ros.tasks.signals.source import Binding, Derivation, Source, derived


class Clearance(Derivation):
    distances: Distances
    pairs: IntMatrix  # (pairs, 2): geoms
    enough: float  # a greater distance need not be measured


@Callback
def _measure(clearance: Clearance) -> None:
    least, pairs = clearance.enough, clearance.pairs
    for pair in range(len(pairs)):
        least = min(least, geom_distance(clearance.distances, pairs[pair, 0], pairs[pair, 1], max(least, 0.0)))
    clearance.values[0] = least


def resolve_clearance(sides: tuple[list[str], list[str]], model: mujoco.MjModel, _: Actuators) -> Source:
    pairs, compute = pairs_between(model, *sides), _measure.address

    def derive(binding: Binding) -> Clearance:
        target = binding.target
        enough = max(target[0], 0.0) if binding.norm == "at_least" and isinstance(target, np.ndarray) else FAR
        return Clearance(compute=compute, distances=binding.distances, pairs=pairs, enough=enough)

    return derived(1, derive)
