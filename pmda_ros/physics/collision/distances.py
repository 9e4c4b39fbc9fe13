"""Distances between geoms, from compiled code. Bounds spare most pairs the exact test."""

import math

import mujoco
import numpy as np

from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import IntMatrix, Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import mj_geomDistance

FAR = 1e3  # metres
NEAR = 20.0  # margins


class Distances(Record):
    model: int
    data: int
    centre: Matrix  # mjData's geom_xpos
    frame: Matrix  # and geom_xmat
    bound: Matrix  # by geom: a rounded box around it (three half-sizes, radius), then a sphere's radius

    forbidden: IntMatrix  # (pairs, 2): geoms that may not touch
    margin: Vector  # (pairs,)
    movers: Ints  # the geoms of those pairs that are not fixed
    seen: Matrix  # by geom: its centre and frame at the last look
    travel: Vector  # by geom: no point of it has moved further than this in all
    clear_until: Vector  # (pairs,): the sum of both geoms' travel up to which the margin must hold

    near: Ints  # the pairs that the last look had to measure
    near_count: int
    gap: Vector  # (pairs,): what it found for those; outside the margin, a lower bound
    was_clear_until: Vector  # (pairs,): and their `clear_until` before it


def new_distances(model: mujoco.MjModel, data: mujoco.MjData, forbidden: IntMatrix, margin: Vector) -> Distances:
    geoms = np.unique(forbidden)
    bodies = model.geom_bodyid[geoms]
    moves = (model.body_weldid[bodies] > 0) | (model.body_mocapid[model.body_rootid[bodies]] >= 0)
    return Distances(
        model=model._address,
        data=data._address,
        centre=data.geom_xpos,
        frame=data.geom_xmat,
        bound=_bounds(model),
        forbidden=forbidden,
        margin=margin,
        movers=geoms[moves],
        seen=np.zeros((model.ngeom, 12)),
        travel=np.zeros(model.ngeom),
        **{name: np.zeros(len(forbidden)) for name in ("clear_until", "near", "gap", "was_clear_until")},
    )


def _bounds(model: mujoco.MjModel) -> Matrix:
    """Return by geom the half-sizes and radius of a rounded box around it, and a sphere's radius (0 for a plane)."""
    boxes = np.abs(model.geom_aabb[:, :3]) + model.geom_aabb[:, 3:]
    bounds = np.column_stack([boxes, np.zeros(model.ngeom), model.geom_rbound])
    for kind, long in (("SPHERE", 0), ("CAPSULE", 1)):
        rounded = model.geom_type == getattr(mujoco.mjtGeom, f"mjGEOM_{kind}")
        radius, half_length, _ = model.geom_size[rounded].T
        bounds[rounded, :2], bounds[rounded, 2], bounds[rounded, 3] = 0.0, long * half_length, radius
    return bounds


@inlined
def _reach(distances: Distances, geom: int, x: float, y: float, z: float) -> float:
    """Return how far at most the geom extends from its centre along a unit vector."""
    bound, frame = distances.bound[geom], distances.frame[geom]
    reach = bound[3]
    for axis in range(3):
        reach += bound[axis] * abs(frame[axis] * x + frame[3 + axis] * y + frame[6 + axis] * z)
    return float(reach)


@inlined
def _lower_bound(distances: Distances, first: int, second: int) -> float:
    if distances.bound[second, 4] == 0.0:
        first, second = second, first
    here, there = distances.centre[first], distances.centre[second]
    x, y, z = there[0] - here[0], there[1] - here[1], there[2] - here[2]
    if distances.bound[first, 4] == 0.0:  # a plane
        up = distances.frame[first]
        return float(x * up[2] + y * up[5] + z * up[8]) - _reach(distances, second, up[2], up[5], up[8])
    apart = math.sqrt(x * x + y * y + z * z)
    inverse = 1.0 / (apart + 1e-300)
    x, y, z = x * inverse, y * inverse, z * inverse
    return apart - _reach(distances, first, x, y, z) - _reach(distances, second, x, y, z)


@compiled
def geom_distance(distances: Distances, first: int, second: int, enough: float) -> float:
    """Return the signed distance between two geoms, or `enough` if it is greater."""
    if _lower_bound(distances, first, second) > enough:
        return enough
    return mj_geomDistance(distances.model, distances.data, first, second, enough, 0)


@compiled
def nearest_pair(distances: Distances) -> int:
    """Return the forbidden pair whose gap is the fewest margins, or -1 if none is near."""
    nearest, least = -1, NEAR
    for pair in range(len(distances.forbidden)):
        enough = least * distances.margin[pair]
        gap = geom_distance(distances, distances.forbidden[pair, 0], distances.forbidden[pair, 1], enough)
        if gap < enough:
            nearest, least = pair, gap / distances.margin[pair]
    return nearest


@compiled
def depth_in_margin(distances: Distances, pair: int) -> float:
    """Return how far a forbidden pair is inside its margin, in margins; outside, it is negative."""
    return float(
        1.0
        - geom_distance(distances, distances.forbidden[pair, 0], distances.forbidden[pair, 1], FAR)
        / distances.margin[pair]
    )


@compiled
def margin_violation(distances: Distances) -> float:
    """Return the sum of squares of how far forbidden pairs are inside their margins, in margins.

    A pair is looked at again only once its geoms have moved far enough to have used up its last known room.
    """
    travel, forbidden, clear_until = distances.travel, distances.forbidden, distances.clear_until
    for geom in distances.movers:
        seen, centre, frame, bound = (
            distances.seen[geom],
            distances.centre[geom],
            distances.frame[geom],
            distances.bound[geom],
        )
        moved = 0.0
        for i in range(3):
            moved += abs(centre[i] - seen[i])
            seen[i] = centre[i]
        for axis in range(3):
            if bound[axis] > 0.0:
                for i in range(axis, 9, 3):
                    moved += bound[axis] * abs(frame[i] - seen[3 + i])
                    seen[3 + i] = frame[i]
        travel[geom] += min(FAR, moved)  # also for NaN
    violation, count = 0.0, 0
    for pair in range(len(forbidden)):
        first, second = forbidden[pair, 0], forbidden[pair, 1]
        travelled = travel[first] + travel[second]
        if travelled >= clear_until[pair]:
            margin, gap = distances.margin[pair], _lower_bound(distances, first, second)
            if not gap > margin:
                gap = mj_geomDistance(distances.model, distances.data, first, second, 4.0 * margin, 0)
                violation += max(1.0 - gap / margin, 0.0) ** 2
            distances.near[count], distances.gap[pair], distances.was_clear_until[pair] = pair, gap, clear_until[pair]
            clear_until[pair] = travelled + min(FAR, gap) - margin  # a jump back adds no more than FAR to the travel
            count += 1
    distances.near_count = count
    return violation
