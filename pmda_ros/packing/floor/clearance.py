"""The planar collision test: how far the loaded carrier is from the walls and the boxes.

Its poses are those of the pivot, halfway between carrier and box, about which the pair turns in the least room.
"""

import math

import numpy as np

from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.numba_internals import trailing_zeros
from pmda_ros.native.record import IntMatrix, Matrix, Record, Vector

FAR = 0.3  # metres beyond the margin; a larger gap is not measured
CELL = 0.5  # metres
KEPT_SHARE = 0.75  # of the margin: what is certain between two tested poses


class Floor(Record):
    margin: float
    arm: float  # from the pivot to the centre of the carrier, and of the box
    carrier_depth: float  # half sizes
    carrier_width: float
    radius: float  # about the pivot, of the carrier with any box
    obstacles: Matrix  # rows: x, y, cos, sin, half depth, half width, yaw; the boxes come first
    carried: int  # this obstacle stands at its goal, where only the returning carrier must miss it
    load_depth: float
    load_width: float
    left: float
    bottom: float
    columns: int
    rows: int
    near: IntMatrix  # (cells, words): a bit for each obstacle that a pivot in the cell may come near
    reach: float  # how near


def new_floor(boxes: Matrix, walls: Matrix, bounds: Matrix, carrier: Vector, hold: float, margin: float) -> Floor:
    """Return a floor with its walls, given as rectangles. The boxes, given as half sizes, are still nowhere."""
    obstacles = np.full((len(boxes) + len(walls), 7), math.nan)
    obstacles[:, 4:6] = np.vstack([boxes, walls[:, 3:]])
    radius = np.linalg.norm(np.vstack([boxes, carrier]) + np.array([hold / 2, 0]), axis=1).max()
    columns, rows = np.ceil((bounds[1] - bounds[0]) / CELL).astype(int) + 1
    floor = Floor(
        margin=margin,
        arm=hold / 2,
        radius=radius,
        reach=radius + margin + FAR,
        carried=-1,
        carrier_depth=carrier[0],
        carrier_width=carrier[1],
        obstacles=obstacles,
        left=bounds[0, 0],
        bottom=bounds[0, 1],
        columns=columns,
        rows=rows,
        near=np.zeros((columns * rows, len(obstacles) // 64 + 1), np.int64),
    )
    for index, (x, y, yaw) in enumerate(walls[:, :3], len(boxes)):
        put(floor, index, x, y, yaw)
    return floor


@inlined
def _outside(obstacle: Vector, x: float, y: float) -> float:
    """Return the square of a point's distance from an obstacle."""
    dx, dy = x - obstacle[0], y - obstacle[1]
    along = max(abs(dx * obstacle[2] + dy * obstacle[3]) - obstacle[4], 0.0)
    across = max(abs(dy * obstacle[2] - dx * obstacle[3]) - obstacle[5], 0.0)
    return along * along + across * across


@compiled
def _register(floor: Floor, index: int) -> None:
    """Flip the obstacle's bit in each cell within reach of it."""
    obstacle, reach = floor.obstacles[index], floor.reach + CELL * math.sqrt(0.5)
    if not math.isfinite(obstacle[0] + obstacle[1] + obstacle[2]):
        return
    span = (reach + math.hypot(obstacle[4], obstacle[5])) / CELL
    x, y = (obstacle[0] - floor.left) / CELL, (obstacle[1] - floor.bottom) / CELL
    if min(x, y) < -span or x - span > floor.columns or y - span > floor.rows:
        return
    for row in range(int(max(y - span, 0.0)), int(min(y + span + 1, floor.rows))):
        for column in range(int(max(x - span, 0.0)), int(min(x + span + 1, floor.columns))):
            if _outside(obstacle, floor.left + (column + 0.5) * CELL, floor.bottom + (row + 0.5) * CELL) < reach**2:
                floor.near[row * floor.columns + column, index >> 6] ^= 1 << (index & 63)


@compiled
def put(floor: Floor, index: int, x: float, y: float, yaw: float) -> None:
    """Move an obstacle; NaN takes it away."""
    obstacle = floor.obstacles[index]
    if obstacle[0] != x or obstacle[1] != y or obstacle[6] != yaw:
        _register(floor, index)
        obstacle[0], obstacle[1], obstacle[2], obstacle[3], obstacle[6] = x, y, math.cos(yaw), math.sin(yaw), yaw
        _register(floor, index)


@inlined
def _separation(obstacle: Vector, x: float, y: float, cos: float, sin: float, depth: float, width: float) -> float:
    """Return the widest gap between two rectangles along any of their axes, which is at most their distance."""
    dx, dy = obstacle[0] - x, obstacle[1] - y
    aligned, crossed = abs(cos * obstacle[2] + sin * obstacle[3]), abs(cos * obstacle[3] - sin * obstacle[2])
    return float(
        max(
            abs(dx * cos + dy * sin) - depth - aligned * obstacle[4] - crossed * obstacle[5],
            abs(dy * cos - dx * sin) - width - crossed * obstacle[4] - aligned * obstacle[5],
            abs(dx * obstacle[2] + dy * obstacle[3]) - obstacle[4] - aligned * depth - crossed * width,
            abs(dy * obstacle[2] - dx * obstacle[3]) - obstacle[5] - crossed * depth - aligned * width,
        )
    )


@compiled
def gap(floor: Floor, x: float, y: float, cos: float, sin: float) -> float:
    """Return at most the loaded carrier's distance from everything; below the margin it is not exact."""
    column, row = (x - floor.left) / CELL, (y - floor.bottom) / CELL
    if not (0.0 <= column < floor.columns and 0.0 <= row < floor.rows):
        return 0.0
    least, dx, dy = floor.reach - floor.radius, floor.arm * cos, floor.arm * sin
    cell = int(row) * floor.columns + int(column)
    for word in range(floor.near.shape[1]):
        bits = floor.near[cell, word]
        while bits:
            index = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            other = floor.obstacles[index]
            least = min(least, _separation(other, x - dx, y - dy, cos, sin, floor.carrier_depth, floor.carrier_width))
            if index != floor.carried:
                least = min(least, _separation(other, x + dx, y + dy, cos, sin, floor.load_depth, floor.load_width))
            if least < floor.margin:
                return least
    return least


@inlined
def shortest_turn(first: float, second: float) -> float:
    return second - first - math.tau * math.floor((second - first) / math.tau + 0.5)


@compiled
def sweeps_clear(floor: Floor, first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    """Is the whole straight move between two (x, y, yaw, gap) clear?

    No point of the pair moves further than `travel`, so each gap vouches for a stretch of the move.
    """
    if min(first[3], second[3]) < floor.margin:
        return False
    dx, dy, turn = second[0] - first[0], second[1] - first[1], shortest_turn(first[2], second[2])
    travel, kept = math.sqrt(dx * dx + dy * dy) + floor.radius * abs(turn), KEPT_SHARE * floor.margin
    done = first[3] - kept
    while done + second[3] - kept < travel:
        share = done / travel
        yaw = first[2] + share * turn
        here = gap(floor, first[0] + share * dx, first[1] + share * dy, math.cos(yaw), math.sin(yaw))
        if here < floor.margin:
            return False
        done += here - kept
    return True


@compiled
def measured(floor: Floor, x: float, y: float, yaw: float) -> tuple[float, float, float, float]:
    return x, y, yaw, gap(floor, x, y, math.cos(yaw), math.sin(yaw))
