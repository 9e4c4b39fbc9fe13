"""Paths for the loaded carrier: A* on a lattice of positions and headings, from the goal back to the start.

The distances in the empty rooms guide it, so a free path costs little more than its own points. Searching from the
goal keeps a failure cheap too, since what is walled in is usually small.
"""

import math

import numpy as np

from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.packing.floor.clearance import Floor, gap, measured, shortest_turn, sweeps_clear

HEADINGS = 16
TURN = math.tau / HEADINGS
MOVES = (*((east, north, 0) for east in (-1, 0, 1) for north in (-1, 0, 1) if east or north), (0, 0, 1), (0, 0, -1))
GREED = 1.5  # a path is at most this much longer than the lattice's shortest
APPROACHES = 3  # straight last stretches that are tried, from none upwards
APPROACH_STEP = 0.4  # metres
MOST_WAYPOINTS = 20_000


class Lattice(Record):
    floor: Floor
    spacing: float
    left: float
    bottom: float
    columns: int
    rows: int
    headings: Matrix  # (HEADINGS, 3): yaw, cos, sin
    home: int  # the start's node
    from_home: Vector  # by node, in the empty rooms
    query: int
    seen: Ints  # by node: the query that its row is of; negative once it is expanded
    known: Matrix  # rows: gap, length to the goal, next node (or -1 - the approach)
    queued: int
    queue: Matrix  # a binary heap of (estimate, node)
    waypoints: Matrix  # rows of (x, y, yaw, gap)


def new_lattice(floor: Floor, bounds: Matrix, home: Vector, spacing: float) -> Lattice:
    """`home` is the pivot's pose at the start, which becomes a node."""
    before = np.floor((home[:2] - bounds[0]) / spacing).astype(int)
    columns, rows = before + np.floor((bounds[1] - home[:2]) / spacing).astype(int) + 1
    nodes, yaws = columns * rows * HEADINGS, home[2] + TURN * np.arange(HEADINGS)
    return Lattice(
        floor=floor,
        spacing=spacing,
        left=home[0] - before[0] * spacing,
        bottom=home[1] - before[1] * spacing,
        columns=columns,
        rows=rows,
        headings=np.column_stack([yaws, np.cos(yaws), np.sin(yaws)]),
        home=(before[1] * columns + before[0]) * HEADINGS,
        from_home=np.zeros(nodes),
        seen=np.zeros(nodes, np.int64),
        known=np.zeros((nodes, 3)),
        queue=np.zeros((2 * nodes, 2)),
        waypoints=np.zeros((MOST_WAYPOINTS, 4)),
    )


@compiled
def _push(lattice: Lattice, estimate: float, node: int) -> None:
    queue, place = lattice.queue, lattice.queued
    if place == len(queue):
        return
    lattice.queued += 1
    while place and queue[(place - 1) >> 1, 0] > estimate:
        above = (place - 1) >> 1
        queue[place, 0], queue[place, 1], place = queue[above, 0], queue[above, 1], above
    queue[place, 0], queue[place, 1] = estimate, node


@compiled
def _pop(lattice: Lattice) -> int:
    lattice.queued -= 1
    queue, last, place = lattice.queue, lattice.queued, 0
    node = int(queue[0, 1])
    while 2 * place + 1 < last:
        below = 2 * place + 1
        below += queue[below + 1, 0] < queue[below, 0]
        if queue[below, 0] >= queue[last, 0]:
            break
        queue[place, 0], queue[place, 1], place = queue[below, 0], queue[below, 1], below
    queue[place, 0], queue[place, 1] = queue[last, 0], queue[last, 1]
    return node


@inlined
def _pose(lattice: Lattice, node: int) -> tuple[float, float, float, float]:
    row, column = divmod(node // HEADINGS, lattice.columns)
    x, y = lattice.left + column * lattice.spacing, lattice.bottom + row * lattice.spacing
    return x, y, lattice.headings[node % HEADINGS, 0], lattice.known[node, 0]


@compiled
def carrier_travel(floor: Floor, first: tuple[float, ...], second: tuple[float, ...]) -> float:
    """Return about how far the carrier's centre goes in a straight move of the pivot."""
    swing = floor.arm * shortest_turn(first[2], second[2])
    return math.sqrt((second[0] - first[0]) ** 2 + (second[1] - first[1]) ** 2 + swing**2)


@inlined
def _reach(
    lattice: Lattice, source: tuple[float, ...], length: float, parent: int, column: int, row: int, heading: int
) -> None:
    """Queue a node, if the move to it from `source` is clear and shortens its way."""
    if not (0 <= column < lattice.columns and 0 <= row < lattice.rows):
        return
    node, known = (row * lattice.columns + column) * HEADINGS + heading, lattice.known
    if lattice.seen[node] == -lattice.query or lattice.from_home[node] == math.inf:
        return
    x, y = lattice.left + column * lattice.spacing, lattice.bottom + row * lattice.spacing
    if lattice.seen[node] != lattice.query:
        known[node, 0] = gap(lattice.floor, x, y, lattice.headings[heading, 1], lattice.headings[heading, 2])
        known[node, 1] = math.inf
        lattice.seen[node] = lattice.query if known[node, 0] >= lattice.floor.margin else -lattice.query
    target = (x, y, lattice.headings[heading, 0], known[node, 0])
    length += carrier_travel(lattice.floor, source, target)
    if length < known[node, 1] - 1e-9 and sweeps_clear(lattice.floor, source, target):
        known[node, 1], known[node, 2] = length, parent
        _push(lattice, length + GREED * lattice.from_home[node], node)


@compiled
def _spread(lattice: Lattice, until: int) -> float:
    """Expand the queue until a node is reached, and return its length."""
    while lattice.queued:
        node = _pop(lattice)
        if node == until:
            return float(lattice.known[node, 1])
        if lattice.seen[node] != -lattice.query:
            lattice.seen[node] = -lattice.query
            source, length = _pose(lattice, node), lattice.known[node, 1]
            row, column = divmod(node // HEADINGS, lattice.columns)
            for east, north, turn in MOVES:
                _reach(lattice, source, length, node, column + east, row + north, (node + turn) % HEADINGS)
    return math.inf


@compiled
def _join(lattice: Lattice, pose: tuple[float, ...], length: float, parent: int) -> None:
    column = math.floor((pose[0] - lattice.left) / lattice.spacing)
    row = math.floor((pose[1] - lattice.bottom) / lattice.spacing)
    heading = math.floor((pose[2] - lattice.headings[0, 0]) / TURN)
    for corner in range(8):
        east, north, turn = corner & 1, corner >> 1 & 1, corner >> 2
        _reach(lattice, pose, length, parent, column + east, row + north, (heading + turn) % HEADINGS)


@compiled
def survey(lattice: Lattice) -> None:
    """Fill `from_home`, which must be all zero, for the floor as it is now."""
    lattice.query, lattice.queued = lattice.query + 1, 0
    x, y, yaw, _ = _pose(lattice, lattice.home)
    _join(lattice, measured(lattice.floor, x, y, yaw), 0.0, -1)
    _spread(lattice, -1)
    for node in range(len(lattice.seen)):
        lattice.from_home[node] = lattice.known[node, 1] if abs(lattice.seen[node]) == lattice.query else math.inf


@compiled
def _backed_out(floor: Floor, goal: tuple[float, ...], approach: int) -> tuple[float, float, float, float]:
    distance = approach * APPROACH_STEP
    return measured(floor, goal[0] - distance * math.cos(goal[2]), goal[1] - distance * math.sin(goal[2]), goal[2])


@compiled
def find_route(lattice: Lattice, goal: tuple[float, ...]) -> float:
    """Return the length of the carrier's path to the pivot's (x, y, yaw, gap), or inf if there is none."""
    lattice.query, lattice.queued = lattice.query + 1, 0
    x, y, yaw, _ = _pose(lattice, lattice.home)
    if measured(lattice.floor, x, y, yaw)[3] < lattice.floor.margin:
        return math.inf
    last = _backed_out(lattice.floor, goal, 0)
    for approach in range(APPROACHES):
        pose = _backed_out(lattice.floor, goal, approach)
        if not sweeps_clear(lattice.floor, last, pose):
            break
        _join(lattice, pose, approach * APPROACH_STEP, -1 - approach)
        last = pose
    return _spread(lattice, lattice.home)


@inlined
def _row(rows: Matrix, index: int) -> tuple[float, float, float, float]:
    return rows[index, 0], rows[index, 1], rows[index, 2], rows[index, 3]


@inlined
def _append(rows: Matrix, count: int, pose: tuple[float, ...]) -> int:
    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = pose[0], pose[1], pose[2], pose[3]
    return count + 1


@compiled
def trace_route(lattice: Lattice, goal: tuple[float, ...]) -> int:
    """Write the route just found into `waypoints`, start first, cutting corners where that is clear. Count them."""
    rows, count, node = lattice.waypoints, 0, lattice.home
    while node >= 0:
        if count + APPROACHES >= len(rows):
            return 0
        count, node = _append(rows, count, _pose(lattice, node)), int(lattice.known[node, 2])
    for approach in range(-1 - node, -1, -1):
        count = _append(rows, count, _backed_out(lattice.floor, goal, approach))
    kept = reached = 0
    while reached < count - 1:
        ahead = count - 1
        while ahead > reached + 1 and not sweeps_clear(lattice.floor, _row(rows, kept), _row(rows, ahead)):
            ahead -= 1
        # Half a turn can go either way: keep the way that was tested.
        yaw = rows[kept, 2] + shortest_turn(rows[kept, 2], rows[ahead, 2])
        _append(rows, kept + 1, (rows[ahead, 0], rows[ahead, 1], yaw, rows[ahead, 3]))
        kept, reached = kept + 1, ahead
    return kept + 1
