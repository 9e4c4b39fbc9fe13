"""Which geoms belong to a name, and which pairs of them can touch."""

import mujoco
import numpy as np

from pmda_ros.native.record import IntMatrix, Ints, Vector
from pmda_ros.physics.names import find


def subtree(model: mujoco.MjModel, body: int) -> Ints:
    inside = np.arange(model.nbody) == body
    for child in range(body + 1, model.nbody):
        inside[child] = inside[model.body_parentid[child]]
    return np.flatnonzero(inside)


def geoms_of(model: mujoco.MjModel, name: str) -> set[int]:
    """Return a geom, or the colliding geoms of a body and all that it carries; of the world, only its own."""
    kind, index = find(model, name, "geom", "body")
    if kind == "geom":
        return {index}
    owned = np.isin(model.geom_bodyid, subtree(model, index) if index else [0])
    colliding = owned & ((model.geom_contype | model.geom_conaffinity) != 0)
    return set(np.flatnonzero(colliding if colliding.any() else owned).tolist())


def colliding_pairs(model: mujoco.MjModel) -> IntMatrix:
    """Return the (pairs, 2) geoms that MuJoCo would test, less those of links that a joint holds together."""
    solid = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
    first, second = (solid[side] for side in np.triu_indices(len(solid), 1))
    kinds, affinities = model.geom_contype, model.geom_conaffinity
    keep = ((kinds[first] & affinities[second]) | (kinds[second] & affinities[first])) != 0
    bodies = np.sort([model.geom_bodyid[first], model.geom_bodyid[second]], axis=0)
    welds = model.body_weldid[bodies]
    moves = model.body_dofnum[welds] > 0
    keep &= (welds[0] != welds[1]) & moves.any(axis=0)
    for inner, outer in ((0, 1), (1, 0)):
        parent = model.body_parentid[welds[outer]]
        # A base that is fixed to the world is its first link's parent; the floor and other fixtures are not.
        joined = np.where(welds[inner] > 0, model.body_weldid[parent] == welds[inner], parent == bodies[inner])
        keep &= ~(joined & (bodies[inner] > 0))
    keep &= ~np.isin((bodies[0] << 16) + bodies[1], model.exclude_signature)
    explicit = np.column_stack([model.pair_geom1, model.pair_geom2])
    return np.unique(np.sort(np.vstack([np.column_stack([first, second])[keep], explicit])), axis=0).astype(np.int64)


def touching(model: mujoco.MjModel, qpos: Vector, pairs: IntMatrix, margin: float = 0.001) -> IntMatrix:
    """Return those of the pairs that are less than `margin` metres apart in a pose."""
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    distances = np.array([mujoco.mj_geomDistance(model, data, *pair, 2 * margin, None) for pair in pairs.tolist()])
    return pairs[distances < margin]
