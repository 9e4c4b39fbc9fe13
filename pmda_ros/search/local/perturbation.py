"""Local moves for the warm planners: how far a new action strays from the best plan, and how later actions follow.

The best radius differs by orders of magnitude between tasks and between phases of one task. So one radius adapts
itself to keep a quarter of its moves successful. Alone it would settle into the nearest valley, so wide moves of a
fixed size are mixed in. The more a search can leave the valley's floor to its guide, the bolder its moves are.
"""

import math

import numpy as np

from pmda_ros.mpc.ilqr.schedule import Guide
from pmda_ros.native.basics import clip, fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Record
from pmda_ros.native.stream import Stream, below, normal, uniform

BUMP, LASTING, DOUBLET, SCATTER = range(4)  # shapes: what the later actions do

# Radii are in half-widths of the action box.
FIRST_RADIUS = 0.15
WIDE_RADIUS = 0.3
LEAST_UNADAPTED_RADIUS = 0.02
MOST_RADIUS = 1.5
SPREAD, WIDE_SPREAD = 0.7, 0.9  # of the logarithm of one move's radius
SUCCESS_RATE = 0.25
ADAPTATION = 0.1

# Without a guide, and with one.
WIDE_SHARE = 0.5, 0.8
LEAST_RADIUS = 1e-3, 0.05

MORE_RADIUS, MORE_SCATTER = 0.25, 0.3  # what full confidence in the guide adds
LEAST_STRICTNESS, STRICTNESS_SPREAD = 0.5, 0.45
MILD_DOUBT = 0.3  # beyond it, guided moves get stricter
WIDE_FEEDBACK_SHARE = 0.3  # the guide's feedback keeps a move from going astray, but also from going far


class Moves(Record):
    offset: Matrix  # (depth, action size): the move in flight, in half-widths of the action box
    depth: int  # of its first changed action
    active: bool
    queued: bool  # `offset` holds the move to try next
    mirrored: bool
    wide: bool
    adapts: bool  # false under noise, where one rollout cannot tell a success; radii are then log-uniform
    radius: float  # the adapted one
    guide: Guide
    lead: float  # of the move in flight, as in Problem
    feedback: float
    strictness: float  # the power of `drop_margin` by which it is dropped


def new_moves(depth: int, action_size: int, adapts: bool, guide: Guide) -> Moves:
    return Moves(offset=np.zeros((depth, action_size)), adapts=adapts, radius=FIRST_RADIUS, guide=guide, strictness=1.0)


@compiled
def goes_wide(moves: Moves, stream: Stream) -> bool:
    return uniform(stream) < WIDE_SHARE[int(moves.guide.enabled)]


@compiled
def begin_suggested_move(moves: Moves, lead: float) -> None:
    """Start a move that the Problem makes, by following this share of its suggestion."""
    moves.active, moves.queued, moves.lead, moves.feedback = True, False, lead, 1.0
    moves.strictness = -math.log10(moves.guide.confidence)
    for depth in range(len(moves.offset)):
        fill(moves.offset[depth], 0.0)


@compiled
def begin_move(moves: Moves, stream: Stream, depth: int, wide: bool) -> float:
    """Start a move at `depth` and return its radius. The planner then writes `offset[depth]`."""
    moves.depth, moves.wide, moves.active, moves.mirrored = depth, wide, True, False
    if moves.guide.enabled:
        moves.feedback = moves.guide.confidence if not wide or uniform(stream) < WIDE_FEEDBACK_SHARE else 0.0
        strictness = LEAST_STRICTNESS + math.log10(1.0 + (moves.guide.doubt / MILD_DOUBT) ** 2)
        moves.lead, moves.strictness = 0.0, strictness + STRICTNESS_SPREAD * (2.0 * uniform(stream) - 1.0)
    if not moves.adapts:
        return math.pow(LEAST_UNADAPTED_RADIUS, uniform(stream))
    if wide:
        usual = max(WIDE_RADIUS + MORE_RADIUS * moves.guide.confidence, moves.radius)
        return min(usual * math.exp(WIDE_SPREAD * normal(stream)), MOST_RADIUS)
    return moves.radius * math.exp(SPREAD * normal(stream))


@compiled
def extend_move(moves: Moves, stream: Stream, radius: float) -> None:
    """Fill in the later offsets."""
    first, shape = moves.offset[moves.depth], below(stream, 4)
    if moves.guide.enabled and uniform(stream) < MORE_SCATTER * moves.guide.confidence:
        shape = SCATTER
    for depth in range(moves.depth + 1, len(moves.offset)):
        follows = 1.0 if shape == LASTING else -1.0 if shape == DOUBLET and depth == moves.depth + 1 else 0.0
        for axis in range(len(first)):
            moves.offset[depth, axis] = radius * normal(stream) if shape == SCATTER else follows * first[axis]


@compiled
def judge_move(moves: Moves, helped: bool) -> None:
    """Adapt the radius, and queue the mirror image of a move that failed."""
    if not moves.wide:
        adapted = moves.radius * math.exp(ADAPTATION * (helped - SUCCESS_RATE))
        moves.radius = clip(adapted, LEAST_RADIUS[int(moves.guide.enabled)], 1.0)
    moves.active, moves.queued, moves.mirrored = False, not (helped or moves.mirrored), True
    for depth in range(moves.depth, len(moves.offset)):
        for axis in range(moves.offset.shape[1]):
            moves.offset[depth, axis] *= -1.0


@compiled
def widen(moves: Moves) -> None:
    """Reach further: everything near the centre fails."""
    moves.radius = min(2.0 * moves.radius, 1.0)
