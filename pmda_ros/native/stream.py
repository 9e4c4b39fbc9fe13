"""Random streams with explicit state (SplitMix64), so that each worker's draws follow from its seed alone."""

import math

import numpy as np

from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Record


class Stream(Record):
    counter: int


def new_stream(*seeds: int) -> Stream:
    return Stream(counter=np.random.SeedSequence(seeds).generate_state(1, np.uint64)[0] >> np.uint64(1))


@compiled
def uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    bits = np.uint64(stream.counter) + np.uint64(0x9E3779B97F4A7C15)
    stream.counter = bits  # type: ignore[assignment]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@compiled
def normal(stream: Stream) -> float:
    """Draw from N(0, 1), by the polar method."""
    while True:
        x, y = 2.0 * uniform(stream) - 1.0, 2.0 * uniform(stream) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            return x * math.sqrt(-2.0 * math.log(square) / square)


@compiled
def below(stream: Stream, count: int) -> int:
    """Draw from 0 .. count - 1."""
    return int(uniform(stream) * count)
