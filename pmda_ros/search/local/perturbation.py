"""Perturbations of the nominal actions: how far a new action strays, and how later actions follow.

The best radius differs by orders of magnitude between tasks and between phases of one task. So one radius adapts
itself to keep a quarter of its perturbations successful. Alone it would settle into the nearest local minimum, so wide
ones of a fixed size are mixed in. The more a search can rely on its local optimiser, the wider they are.
"""

import math

import numpy as np

from pmda_ros.native.basics import clip
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Record
from pmda_ros.native.stream import Stream, below, normal, uniform

BUMP, LASTING, DOUBLET, SCATTER = range(4)  # shapes: what the later actions do

# Radii are in half-widths of the action box.
FIRST_RADIUS = 0.15
WIDE_RADIUS = 0.3
LEAST_UNADAPTED_RADIUS = 0.02
MOST_RADIUS = 1.5
SPREAD, WIDE_SPREAD = 0.7, 0.9  # of the logarithm of one perturbation's radius
SUCCESS_RATE = 0.25
ADAPTATION = 0.1

# Without a local optimiser, and with one.
WIDE_SHARE = 0.5, 0.8
LEAST_RADIUS = 1e-3, 0.05

MORE_RADIUS, MORE_SCATTER = 0.25, 0.3  # what full confidence in it adds
LEAST_STRICTNESS, STRICTNESS_SPREAD = 0.5, 0.45
MILD_DOUBT = 0.3  # beyond it, pruning gets stricter
WIDE_FEEDBACK_SHARE = 0.3  # feedback keeps a rollout from going astray, but also from going far


class Perturbation(Record):
    offset: Matrix  # (depth, action size): the one in flight, in half-widths of the action box
    depth: int  # of its first changed action
    active: bool
    queued: bool  # `offset` holds the one to try next
    mirrored: bool
    wide: bool
    adapts: bool  # false under noise, where one rollout cannot tell a success; radii are then log-uniform
    radius: float  # the adapted one
    strictness: float  # the power of `drop_margin` by which it is pruned

    refined: bool  # the Problem has a local optimiser, which sets the next two
    confidence: float  # in it, from 0 to 1
    doubt: float
    alpha: float  # the line-search step and the share of its policy that the one in flight has
    feedback: float


def new_perturbation(depth: int, action_size: int, adapts: bool, refined: bool) -> Perturbation:
    offset = np.zeros((depth, action_size))
    return Perturbation(offset=offset, adapts=adapts, radius=FIRST_RADIUS, refined=refined, strictness=1.0)


@compiled
def goes_wide(perturbation: Perturbation, stream: Stream) -> bool:
    return uniform(stream) < WIDE_SHARE[int(perturbation.refined)]


@compiled
def begin_perturbation(perturbation: Perturbation, stream: Stream, depth: int, wide: bool) -> float:
    """Start a perturbation at `depth` and return its radius. The planner then writes `offset[depth]`."""
    perturbation.depth, perturbation.wide, perturbation.active, perturbation.mirrored = depth, wide, True, False
    if perturbation.refined:
        perturbation.feedback = perturbation.confidence if not wide or uniform(stream) < WIDE_FEEDBACK_SHARE else 0.0
        strictness = LEAST_STRICTNESS + math.log10(1.0 + (perturbation.doubt / MILD_DOUBT) ** 2)
        perturbation.alpha, perturbation.strictness = (
            0.0,
            strictness + STRICTNESS_SPREAD * (2.0 * uniform(stream) - 1.0),
        )
    if not perturbation.adapts:
        return math.pow(LEAST_UNADAPTED_RADIUS, uniform(stream))
    if wide:
        usual = max(WIDE_RADIUS + MORE_RADIUS * perturbation.confidence, perturbation.radius)
        return min(usual * math.exp(WIDE_SPREAD * normal(stream)), MOST_RADIUS)
    return perturbation.radius * math.exp(SPREAD * normal(stream))


@compiled
def extend_perturbation(perturbation: Perturbation, stream: Stream, radius: float) -> None:
    """Fill in the later offsets."""
    first, shape = perturbation.offset[perturbation.depth], below(stream, 4)
    if perturbation.refined and uniform(stream) < MORE_SCATTER * perturbation.confidence:
        shape = SCATTER
    for depth in range(perturbation.depth + 1, len(perturbation.offset)):
        follows = 1.0 if shape == LASTING else -1.0 if shape == DOUBLET and depth == perturbation.depth + 1 else 0.0
        for axis in range(len(first)):
            perturbation.offset[depth, axis] = radius * normal(stream) if shape == SCATTER else follows * first[axis]


@compiled
def adapt_radius(perturbation: Perturbation, helped: bool) -> None:
    """Adapt the radius, and queue the mirror image of a perturbation that failed."""
    if not perturbation.wide:
        adapted = perturbation.radius * math.exp(ADAPTATION * (helped - SUCCESS_RATE))
        perturbation.radius = clip(adapted, LEAST_RADIUS[int(perturbation.refined)], 1.0)
    perturbation.active, perturbation.queued, perturbation.mirrored = False, not (helped or perturbation.mirrored), True
    for depth in range(perturbation.depth, len(perturbation.offset)):
        for axis in range(perturbation.offset.shape[1]):
            perturbation.offset[depth, axis] *= -1.0


@compiled
def widen(perturbation: Perturbation) -> None:
    """Reach further: everything near the nominal actions fails."""
    perturbation.radius = min(2.0 * perturbation.radius, 1.0)
