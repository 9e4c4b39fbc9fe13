"""Local moves for the warm planners: how far a new action strays from the best plan, and how later actions follow.

The best radius differs by orders of magnitude between tasks and between phases of one task. So each aspect of a
move is a small bandit, which favours the options that lately gained the most per step simulated.
"""

import numpy as np

from pmda_ros.native.basics import fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.native.stream import Stream, below, normal, uniform

RADIUS, SHAPE, SUBSET = range(3)  # the aspects
RADII = 10  # halvings of the largest radius
BUMP, LASTING, DOUBLET, SCATTER = range(4)  # shapes: what the later actions do
ALL_AXES, SOME_AXES, ONE_AXIS = range(3)
OPTION_COUNTS = (RADII, 4, 3)

MEMORY = 300.0  # moves
EXPLORATION = 0.2


class Moves(Record):
    offset: Matrix  # (depth, action size): the move in flight, in half-widths of the action box
    depth: int  # of its first changed action
    active: bool
    queued: bool  # `offset` holds a follow-up, to be tried next
    mirrored: bool
    chosen: Ints  # (aspects,)
    gain: Matrix  # (aspects, options): fading sums
    effort: Matrix
    usual_gain: float
    tune: Vector


def new_moves(depth: int, action_size: int) -> Moves:
    import os

    shape = (len(OPTION_COUNTS), max(OPTION_COUNTS))
    return Moves(
        offset=np.zeros((depth, action_size)),
        chosen=np.zeros(len(OPTION_COUNTS), np.int64),
        gain=np.zeros(shape),
        effort=np.zeros(shape),
        tune=np.array(eval(os.environ.get("TUNE", "[300,0.2,1,1,0.5,0,0,0,0,0]")), float),
    )


@compiled
def _pick(moves: Moves, stream: Stream, aspect: int) -> int:
    count, gain, effort = OPTION_COUNTS[aspect], moves.gain[aspect], moves.effort[aspect]
    total = 0.0
    for option in range(count):
        total += gain[option] / (effort[option] + 1.0)
    if total <= 0.0 or uniform(stream) < moves.tune[1]:
        return below(stream, count)
    total *= uniform(stream)
    for option in range(count):
        total -= gain[option] / (effort[option] + 1.0)
        if total <= 0.0:
            return option
    return count - 1


@compiled
def begin_move(moves: Moves, stream: Stream, depth: int) -> float:
    """Start a move at `depth` and return its radius. The planner then writes `offset[depth]`."""
    for aspect in range(len(OPTION_COUNTS)):
        moves.chosen[aspect] = _pick(moves, stream, aspect)
    moves.depth, moves.active, moves.mirrored = depth, True, False
    return 0.5 ** float(moves.chosen[RADIUS])


@compiled
def thin_move(moves: Moves, stream: Stream) -> None:
    """Leave some axes of the first offset unchanged: near an optimum few directions still help."""
    first, subset = moves.offset[moves.depth], moves.chosen[SUBSET]
    kept = below(stream, len(first))
    for axis in range(len(first)):
        if axis != kept and (subset == ONE_AXIS or (subset == SOME_AXES and uniform(stream) > 0.3)):
            first[axis] = 0.0


@compiled
def extend_move(moves: Moves, stream: Stream) -> None:
    """Fill in the later offsets from the first."""
    first, shape = moves.offset[moves.depth], moves.chosen[SHAPE]
    for depth in range(moves.depth + 1, len(moves.offset)):
        later = moves.offset[depth]
        fill(later, 0.0)
        for axis in range(len(first)):
            if shape == LASTING:
                later[axis] = first[axis]
            elif shape == DOUBLET and depth == moves.depth + 1:
                later[axis] = -first[axis]
            elif shape == SCATTER:
                later[axis] = first[axis] * normal(stream)


@compiled
def judge_move(moves: Moves, gain: float, effort: float) -> None:
    """Learn from a finished move, and queue its mirror image if it failed or more of the same if it helped."""
    if gain > 0.0:
        moves.usual_gain = gain if moves.usual_gain == 0.0 else 0.9 * moves.usual_gain + 0.1 * gain
    credit = (gain / moves.usual_gain) ** moves.tune[4] if gain > 0.0 else 0.0
    fade = 1.0 - 1.0 / moves.tune[0]
    for aspect in range(len(OPTION_COUNTS)):
        for option in range(OPTION_COUNTS[aspect]):
            moves.gain[aspect, option] *= fade
            moves.effort[aspect, option] *= fade
        moves.gain[aspect, moves.chosen[aspect]] += credit
        moves.effort[aspect, moves.chosen[aspect]] += effort
    moves.active = False
    moves.queued = (gain > 0.0 and moves.tune[2] > 0) or (gain <= 0.0 and not moves.mirrored and moves.tune[3] > 0)
    moves.mirrored = True
    for depth in range(moves.depth, len(moves.offset)):
        for axis in range(moves.offset.shape[1]):
            moves.offset[depth, axis] *= moves.tune[2] if gain > 0.0 else -1.0
