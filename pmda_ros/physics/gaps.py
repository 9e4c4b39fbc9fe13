"""Distances between geoms, from compiled code. Bounds spare most pairs the exact test."""

import math

import mujoco
import numpy as np

from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import IntMatrix, Ints, Matrix, Record, Vector
from pmda_ros.physics.library import mj_geomDistance

FAR = 1e3  # metres
NEAR = 20.0  # margins


class Gaps(Record):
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


def new_gaps(model: mujoco.MjModel, data: mujoco.MjData, forbidden: IntMatrix, margin: Vector) -> Gaps:
    geoms = np.unique(forbidden)
    bodies = model.geom_bodyid[geoms]
    moves = (model.body_weldid[bodies] > 0) | (model.body_mocapid[model.body_rootid[bodies]] >= 0)
    return Gaps(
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
def _reach(gaps: Gaps, geom: int, x: float, y: float, z: float) -> float:
    """Return how far at most the geom extends from its centre along a unit vector."""
    bound, frame = gaps.bound[geom], gaps.frame[geom]
    reach = bound[3]
    for axis in range(3):
        reach += bound[axis] * abs(frame[axis] * x + frame[3 + axis] * y + frame[6 + axis] * z)
    return float(reach)


@inlined
def _lower_bound(gaps: Gaps, first: int, second: int) -> float:
    if gaps.bound[second, 4] == 0.0:
        first, second = second, first
    here, there = gaps.centre[first], gaps.centre[second]
    x, y, z = there[0] - here[0], there[1] - here[1], there[2] - here[2]
    if gaps.bound[first, 4] == 0.0:  # a plane
        up = gaps.frame[first]
        return float(x * up[2] + y * up[5] + z * up[8]) - _reach(gaps, second, up[2], up[5], up[8])
    apart = math.sqrt(x * x + y * y + z * z)
    inverse = 1.0 / (apart + 1e-300)
    x, y, z = x * inverse, y * inverse, z * inverse
    return apart - _reach(gaps, first, x, y, z) - _reach(gaps, second, x, y, z)


@compiled
def geom_gap(gaps: Gaps, first: int, second: int, enough: float) -> float:
    """Return the signed distance between two geoms, or `enough` if it is greater."""
    if _lower_bound(gaps, first, second) > enough:
        return enough
    return mj_geomDistance(gaps.model, gaps.data, first, second, enough, 0)


@compiled
def nearest_pair(gaps: Gaps) -> int:
    """Return the forbidden pair whose gap is the fewest margins, or -1 if none is near."""
    nearest, least = -1, NEAR
    for pair in range(len(gaps.forbidden)):
        enough = least * gaps.margin[pair]
        gap = geom_gap(gaps, gaps.forbidden[pair, 0], gaps.forbidden[pair, 1], enough)
        if gap < enough:
            nearest, least = pair, gap / gaps.margin[pair]
    return nearest


@compiled
def depth_in_margin(gaps: Gaps, pair: int) -> float:
    """Return how far a forbidden pair is inside its margin, in margins; outside, it is negative."""
    return float(1.0 - geom_gap(gaps, gaps.forbidden[pair, 0], gaps.forbidden[pair, 1], FAR) / gaps.margin[pair])


@compiled
def margin_violation(gaps: Gaps) -> float:
    """Return the sum of squares of how far forbidden pairs are inside their margins, in margins.

    A pair is looked at again only once its geoms have moved far enough to have used up its last known room.
    """
    travel, forbidden, clear_until = gaps.travel, gaps.forbidden, gaps.clear_until
    for geom in gaps.movers:
        seen, centre, frame, bound = gaps.seen[geom], gaps.centre[geom], gaps.frame[geom], gaps.bound[geom]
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
            margin, gap = gaps.margin[pair], _lower_bound(gaps, first, second)
            if not gap > margin:
                gap = mj_geomDistance(gaps.model, gaps.data, first, second, 4.0 * margin, 0)
                violation += max(1.0 - gap / margin, 0.0) ** 2
            gaps.near[count], gaps.gap[pair], gaps.was_clear_until[pair] = pair, gap, clear_until[pair]
            clear_until[pair] = travelled + min(FAR, gap) - margin  # a jump back adds no more than FAR to the travel
            count += 1
    gaps.near_count = count
    return violation
