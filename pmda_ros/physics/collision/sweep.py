"""Continuous collision detection: how near forbidden pairs come between two poses of an mjData.

Within a step every joint and mocap body moves at a constant rate. Most pairs are cleared by how far their geoms have
travelled; the rest by conservative advancement, which measures the gap wherever it could first have been used up.
"""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import mj_comPos, mj_geomDistance, mj_kinematics
from pmda_ros.physics.collision.distances import FAR, Distances, margin_violation
from pmda_ros.physics.state_calls import mj_differentiatePos, mj_integratePos

TOUCH = 1e-4  # m: a smaller gap is a contact, and no gap is resolved more finely
MOST_SAMPLES = 128  # of one pair in one step
RUNAWAY = 10.0  # m in one step; nothing is proved of such a pair, so it counts as touching
ANGULAR, LINEAR = 0, 3  # the halves of a twist


class Sweep(Record):
    """Bound to the mjData of its Distances."""

    distances: Distances
    qpos: Vector  # mjData's, as are the next three
    mocap_pos: Vector
    cdof: Matrix
    subtree_com: Matrix

    parent: Ints  # by dof: the one before it in its chain, or -1
    root: Ints  # by dof: its tree's root body
    turns: Ints  # by dof: 1 for a rotation, 0 for a translation
    link: Vector  # by dof: the distance from its parent's anchor to its own, at qpos0
    place: Ints  # by dof: a slide's place in qpos
    qpos0: Vector
    last_dof: Ints  # by geom: the end of its chain, or -1
    mocap: Ints  # by geom: the mocap body that carries it, or -1
    radius: Vector  # by geom: no point that its rotation moves is further from its centre; infinite for a plane
    lever: Vector  # by geom: nor from the anchor of its last dof

    qpos_before: Vector  # where the step began
    mocap_before: Vector
    travel_before: Vector
    change: Vector  # by dof: over the step
    shift: Vector  # likewise of mocap_pos
    turn: Vector  # (dofs + 1,): the sum of a chain's rotations up to a dof; the last entry, for -1, stays 0
    bend: Vector  # likewise: a bound on its anchor's acceleration, in m per step²
    qpos_after: Vector  # scratch
    mocap_after: Vector
    twist: Vector
    segment: Vector

    closest: Vector  # results for the pairs in `distances.near`: the least gap found, if that is within the margin,
    when: Vector  # and the share of the step at which it was
    dips: float  # what those gaps add to the margin violation at the step's end
    intrusion: float  # sum of squares of the share of each margin's inner half that the step used up; more at speed


class Linkage(NamedTuple):
    """What a Sweep needs of a model's pose at qpos0."""

    last_dof: Ints  # by geom
    link: Vector  # by dof
    offset: Vector  # by geom: of its centre from the anchor of its last dof


def linkage_of(model: mujoco.MjModel) -> Linkage:
    weld, rest = model.body_weldid[model.geom_bodyid], mujoco.MjData(model)
    last_dof = np.where(model.body_dofnum[weld] > 0, model.body_dofadr[weld] + model.body_dofnum[weld] - 1, -1)
    mujoco.mj_kinematics(model, rest)
    anchors = np.vstack([rest.xanchor[model.dof_jntid], np.zeros(3)])
    link = np.linalg.norm(anchors[:-1] - anchors[model.dof_parentid], axis=1)
    return Linkage(last_dof, link, np.linalg.norm(rest.geom_xpos - anchors[last_dof], axis=1))


def new_sweep(
    model: mujoco.MjModel, data: mujoco.MjData, distances: Distances, linkage: Linkage | None = None
) -> Sweep:
    """Within a deadline, pass the `linkage`: working it out takes a new mjData."""
    last_dof, link, offset = linkage or linkage_of(model)
    joint, kinds = model.dof_jntid, mujoco.mjtJoint
    nth = np.arange(model.nv) - model.jnt_dofadr[joint]
    slides = (model.jnt_type[joint] == kinds.mjJNT_SLIDE) | ((model.jnt_type[joint] == kinds.mjJNT_FREE) & (nth < 3))
    radius = np.where(distances.bound[:, 4] > 0, np.linalg.norm(distances.bound[:, :3], axis=1), math.inf)
    return Sweep(
        distances=distances,
        mocap_pos=data.mocap_pos.reshape(-1),
        **{name: getattr(data, name) for name in ("qpos", "cdof", "subtree_com")},
        parent=model.dof_parentid,
        root=model.body_rootid[model.dof_bodyid],
        turns=~slides,
        link=link,
        place=model.jnt_qposadr[joint] + nth,
        qpos0=model.qpos0,
        last_dof=last_dof,
        mocap=model.body_mocapid[model.body_rootid[model.geom_bodyid]],
        radius=radius,
        lever=np.where(last_dof >= 0, offset + radius, 0.0),
        **{name: data.qpos.copy() for name in ("qpos_before", "qpos_after")},
        **{name: np.zeros(3 * model.nmocap) for name in ("mocap_before", "mocap_after", "shift")},
        **{name: np.zeros(model.nv + 1) for name in ("turn", "bend")},
        **{name: np.zeros(6) for name in ("twist", "segment")},
        **{name: np.zeros(len(distances.forbidden)) for name in ("closest", "when")},
        travel_before=np.zeros(model.ngeom),
        change=np.zeros(model.nv),
    )


@inlined
def _length(x: float, y: float, z: float) -> float:
    return math.sqrt(x * x + y * y + z * z)


@inlined
def _add_arcs(sweep: Sweep) -> None:
    """The test follows chords. A point leaves its chord by an eighth of its acceleration at most, and comes back."""
    turn, bend, travel = sweep.turn, sweep.bend, sweep.distances.travel
    for dof in range(len(sweep.change)):
        parent, change = sweep.parent[dof], abs(sweep.change[dof])
        carried = turn[parent]
        turn[dof], bend[dof] = carried, bend[parent] + carried * carried * sweep.link[dof]
        if sweep.turns[dof]:
            turn[dof] += change
        else:
            extension = abs(sweep.qpos[sweep.place[dof]] - sweep.qpos0[sweep.place[dof]]) + change
            bend[dof] += carried * (carried * extension + 2.0 * change)
    for geom in sweep.distances.movers:
        dof = sweep.last_dof[geom]
        sweep.travel_before[geom] = travel[geom]
        travel[geom] += min(FAR, 0.25 * (bend[dof] + turn[dof] * turn[dof] * sweep.lever[geom]))  # also for NaN


@compiled
def _relative_twist(sweep: Sweep, geom: int, other: int) -> float:
    """Leave a geom's motion against the other in `twist`, at its centre and per step, as it is in the present pose.

    Return by how much the speed of any of its points can differ from that elsewhere in the step.
    """
    twist, centre = sweep.twist, sweep.distances.centre[geom]
    own, others = sweep.mocap[geom], sweep.mocap[other]
    for axis in range(3):
        twist[ANGULAR + axis] = 0.0
        twist[LINEAR + axis] = sweep.shift[3 * own + axis] if own >= 0 else 0.0
        twist[LINEAR + axis] -= sweep.shift[3 * others + axis] if others >= 0 else 0.0
    turn, speeds = 0.0, _length(twist[LINEAR], twist[LINEAR + 1], twist[LINEAR + 2])
    own, others = sweep.last_dof[geom], sweep.last_dof[other]
    while own != others:  # the dofs that carry both change no gap
        if own > others:
            dof, change, own = own, sweep.change[own], sweep.parent[own]
        else:
            dof, change, others = others, -sweep.change[others], sweep.parent[others]
        screw, origin, square = sweep.cdof[dof], sweep.subtree_com[sweep.root[dof]], 0.0
        for axis in range(3):
            j, k = (axis + 1) % 3, (axis + 2) % 3
            linear = screw[LINEAR + axis] + screw[j] * (centre[k] - origin[k]) - screw[k] * (centre[j] - origin[j])
            twist[ANGULAR + axis] += change * screw[axis]
            twist[LINEAR + axis] += change * linear
            square += linear * linear
        turn += abs(change) * sweep.turns[dof]
        speeds += abs(change) * (math.sqrt(square) + sweep.turns[dof] * sweep.radius[geom])
    return 2.0 * turn * speeds


@inlined
def _opening_speed(sweep: Sweep, geom: int, gap: float) -> float:
    """Return how fast at most `twist` takes a point of the geom away along `segment`, which ends on the geom."""
    twist, segment = sweep.twist, sweep.segment
    x, y, z = (segment[3] - segment[0]) / gap, (segment[4] - segment[1]) / gap, (segment[5] - segment[2]) / gap
    tilt = _length(twist[1] * z - twist[2] * y, twist[2] * x - twist[0] * z, twist[0] * y - twist[1] * x)
    return float(twist[LINEAR] * x + twist[LINEAR + 1] * y + twist[LINEAR + 2] * z + tilt * sweep.radius[geom])


@compiled
def _go_back_to(sweep: Sweep, share: float) -> None:
    """Pose the mjData at a share of the step. At 1 it is again exactly as the step left it."""
    distances = sweep.distances
    copy(sweep.qpos, sweep.qpos_after)
    if share < 1.0:
        mj_integratePos(distances.model, sweep.qpos.ctypes.data, sweep.change.ctypes.data, share - 1.0)
    for axis in range(len(sweep.shift)):
        sweep.mocap_pos[axis] = sweep.mocap_after[axis] + (share - 1.0) * sweep.shift[axis]
    mj_kinematics(distances.model, distances.data)
    mj_comPos(distances.model, distances.data)


@inlined
def _next_level(least: float) -> float:
    """Return the gap below which it is worth looking, when this is the least so far."""
    return least - max(0.5 * abs(least), TOUCH)


@compiled
def _advance(sweep: Sweep, pair: int, before: float, least: float) -> None:
    """Go back from the step's end, as far each time as is sure to be clear, until the gap at its start covers the rest.

    The plane that separates two convex geoms does so for as long as nothing can have crossed it.
    """
    distances, twist = sweep.distances, sweep.twist
    geom, other = distances.forbidden[pair, 0], distances.forbidden[pair, 1]
    if sweep.radius[geom] > sweep.radius[other]:
        geom, other = other, geom
    doubt = _relative_twist(sweep, geom, other)
    speed = doubt + _length(twist[LINEAR], twist[LINEAR + 1], twist[LINEAR + 2])
    speed += _length(twist[0], twist[1], twist[2]) * sweep.radius[geom]
    share, level = 1.0, _next_level(least)
    if before + distances.gap[pair] - speed >= 2.0 * level:
        return
    if not speed < RUNAWAY:
        sweep.closest[pair] = min(sweep.closest[pair], 0.0)
        return
    copy(sweep.qpos_after, sweep.qpos)
    copy(sweep.mocap_after, sweep.mocap_pos)
    while True:
        enough = max(2.0 * level - before + speed * share, distances.margin[pair])
        gap = mj_geomDistance(distances.model, distances.data, other, geom, enough, sweep.segment.ctypes.data)
        if gap >= enough:
            break
        if gap < least and share < 1.0:
            sweep.closest[pair], sweep.when[pair], least, level = gap, share, gap, _next_level(gap)
        opening = min(speed, _opening_speed(sweep, geom, gap) + doubt) if gap > TOUCH else speed
        earlier = share - max(1.0 / MOST_SAMPLES, (gap - level) / max(opening, 1e-12))
        if speed * earlier <= before - level:
            break
        share = earlier
        _go_back_to(sweep, share)
        doubt = _relative_twist(sweep, geom, other)
    if share < 1.0:
        _go_back_to(sweep, 1.0)


@compiled
def begin_sweep(sweep: Sweep) -> None:
    """Start from the mjData's pose, to which it has jumped. Its position stage must be current."""
    distances = sweep.distances
    margin_violation(distances)
    for pair in distances.near[: distances.near_count]:
        sweep.closest[pair], sweep.when[pair] = distances.gap[pair], 1.0
    copy(sweep.qpos_before, sweep.qpos)
    copy(sweep.mocap_before, sweep.mocap_pos)


@compiled
def sweep_step(sweep: Sweep) -> float:
    """Cover the motion since the last call, and return the margin violation at its end.

    Within a margin, the true least gap is short of `closest` by half of it at most, or by TOUCH.
    """
    distances = sweep.distances
    mj_differentiatePos(
        distances.model, sweep.change.ctypes.data, 1.0, sweep.qpos_before.ctypes.data, sweep.qpos.ctypes.data
    )
    for axis in range(len(sweep.shift)):
        sweep.shift[axis] = sweep.mocap_pos[axis] - sweep.mocap_before[axis]
    _add_arcs(sweep)
    violation, dips, intrusion = margin_violation(distances), 0.0, 0.0
    for pair in distances.near[: distances.near_count]:
        first, second, margin, after = (
            distances.forbidden[pair, 0],
            distances.forbidden[pair, 1],
            distances.margin[pair],
            distances.gap[pair],
        )
        began = sweep.travel_before[first] + sweep.travel_before[second]
        before = distances.was_clear_until[pair] + margin - began
        least, moved = min(before, after, margin), distances.travel[first] + distances.travel[second] - began
        sweep.closest[pair], sweep.when[pair] = after, 1.0
        # A pair that slides along in contact would take every sample, to show nothing new.
        if before + after - moved < 2.0 * _next_level(least) and max(before, after) >= TOUCH:
            _advance(sweep, pair, before, least)
        closest = sweep.closest[pair]
        if closest < margin:
            dips += (1.0 - closest / margin) ** 2 - max(1.0 - after / margin, 0.0) ** 2
            used_up = min(max(min(before, 0.5 * margin) - closest, 0.0) / (0.5 * margin), 1.0)
            # It grows with speed, or a search that is in trouble would gain nothing by braking.
            intrusion += used_up**2 * (1.0 + moved / margin)
    sweep.dips, sweep.intrusion = dips, intrusion
    copy(sweep.qpos_before, sweep.qpos)
    copy(sweep.mocap_before, sweep.mocap_pos)
    return violation


@compiled
def least_distance(sweep: Sweep) -> float:
    """Return the least gap that the last call found; one that is outside its margin may be understated."""
    least = FAR
    for pair in sweep.distances.near[: sweep.distances.near_count]:
        least = min(least, sweep.closest[pair])
    return least
