"""Visual geoms that stand in for the collision shapes that a link lacks, where contact is forbidden.

They are only kept apart from other things. MuJoCo still finds no contact for them, so no motion and no mass changes.
"""

import logging

import mujoco
import numpy as np
from numpy.typing import NDArray

from pmda_ros.errors import InputError
from pmda_ros.native.record import IntMatrix, Vector
from pmda_ros.physics.collision.geom_pairs import are_neighbours, colliding_pairs, subtree, touching
from pmda_ros.physics.couplings import random_poses
from pmda_ros.physics.names import names_of

FIXED_VISUALS = "fixed_visuals"  # a numeric that says that those are things, as in a URDF, and not markers
POSES_TRIED = 64
SHORT_LINK = 0.1  # m; a shorter one may be no more than a flange or the middle of a wrist
LIGHT_LINK = 0.05  # kg; a lighter one that carries others may only join two joints

logger = logging.getLogger(__name__)


def watched_pairs(model: mujoco.MjModel, start: Vector) -> IntMatrix:
    """Return the (pairs, 2) geoms that can touch: MuJoCo's, and those with a stand-in that do not overlap by design."""
    physical, stand_ins = colliding_pairs(model), _stand_ins(model)
    if not stand_ins.any():
        return physical
    known = set(map(tuple, physical.tolist()))
    added = np.array([pair for pair in colliding_pairs(model, stand_ins).tolist() if tuple(pair) not in known], int)
    added = added.reshape(-1, 2)
    by_design = _overlapping_by_design(model, start, added)
    added = added[np.array([tuple(links) not in by_design for links in model.geom_bodyid[added].tolist()], bool)]
    return np.unique(np.vstack([physical, added]), axis=0)


def _stand_ins(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """Return by geom whether it is one. A geom that only explicit pairs name is, as it passes through all else."""
    bodies, solid = model.geom_bodyid, (model.geom_contype | model.geom_conaffinity) != 0
    paired = np.isin(np.arange(model.ngeom), [model.pair_geom1, model.pair_geom2])
    counts = model.body_dofnum[model.body_weldid[bodies]] > 0
    counts |= mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, FIXED_VISUALS) >= 0
    return np.asarray((paired & ~solid) | (counts & ~np.isin(bodies, bodies[solid | paired])))


def _overlapping_by_design(model: mujoco.MjModel, start: Vector, pairs: IntMatrix) -> set[tuple[int, ...]]:
    """Return pairs of bodies, by the rule for a URDF's collision shapes. What a free body stands on is not one."""
    roots = model.body_rootid[model.geom_bodyid[pairs]]
    always = touching(model, start, pairs[(roots[:, 0] == roots[:, 1]) | (model.body_dofnum[roots] < 6).all(axis=1)])
    near = {tuple(links) for links in model.geom_bodyid[always].tolist() if are_neighbours(model, *links)}
    for pose in random_poses(model, POSES_TRIED if len(always) else 0):
        always = touching(model, pose, always)
    others, names = set(map(tuple, model.geom_bodyid[always].tolist())) - near, names_of(model, "body")
    for first, second in sorted(others):
        logger.warning(
            "links %s and %s overlap in every pose tried, and are not kept apart", names[first], names[second]
        )
    return near | others


def require_shapes(model: mujoco.MjModel) -> None:
    """Refuse a moving link of some length that has no shape at all, if the model has anything for it to hit."""
    data, welds = mujoco.MjData(model), model.body_weldid
    mujoco.mj_kinematics(model, data)
    for link in np.flatnonzero(model.body_jntnum).tolist() if model.ngeom else []:
        parts, carried = welds == link, subtree(model, link)
        if parts[model.geom_bodyid].any():
            continue
        if model.body_mass[parts].sum() < LIGHT_LINK and np.isin(model.geom_bodyid, carried).any():
            continue
        ends = np.vstack(
            [data.xipos[parts], data.xpos[parts[model.body_parentid]], data.site_xpos[parts[model.site_bodyid]]]
        )
        if np.linalg.norm(ends - data.xanchor[model.body_jntadr[link]], axis=1).max() > SHORT_LINK:
            raise InputError(
                f"link {names_of(model, 'body')[link]!r} has neither a collision shape nor a visual one that can be "
                "read, so it cannot be kept from contact; give it one, or set allow_contact: true"
            )
