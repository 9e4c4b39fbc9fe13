"""Which geoms belong to a name, and which pairs of them can touch."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from pmda_ros.errors import InputError
from pmda_ros.native.record import IntMatrix, Ints, Vector
from pmda_ros.physics.couplings import followers, moving_joints
from pmda_ros.physics.names import find

IN_TOUCH = 0.001  # m


def subtree(model: mujoco.MjModel, body: int) -> Ints:
    inside = np.arange(model.nbody) == body
    for child in range(body + 1, model.nbody):
        inside[child] = inside[model.body_parentid[child]]
    return np.flatnonzero(inside)


def geoms_of(model: mujoco.MjModel, name: str, visual: bool = False) -> set[int]:
    """Return a geom, or the colliding geoms of a body and all that it carries; of the world, only its own.

    The others count too if `visual`, or if none collides.
    """
    kind, index = find(model, name, "geom", "body")
    if kind == "geom":
        return {index}
    owned = np.isin(model.geom_bodyid, subtree(model, index) if index else [0])
    colliding = owned & ((model.geom_contype | model.geom_conaffinity) != 0)
    return set(np.flatnonzero(colliding if colliding.any() and not visual else owned).tolist())


def colliding_pairs(model: mujoco.MjModel, also: NDArray[np.bool_] | bool = False) -> IntMatrix:
    """Return the (pairs, 2) geoms that MuJoCo would test, less those of links that a joint holds together.

    The geoms that `also` marks are taken to collide with everything.
    """
    kinds, affinities = (np.where(also, -1, bits) for bits in (model.geom_contype, model.geom_conaffinity))
    solid = np.flatnonzero(kinds | affinities)
    first, second = (solid[side] for side in np.triu_indices(len(solid), 1))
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


def touching(model: mujoco.MjModel, qpos: Vector, pairs: IntMatrix, margin: float | Vector = IN_TOUCH) -> IntMatrix:
    """Return those of the pairs that are less than `margin` metres apart in a pose. Each may have its own."""
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    enough = 2 * np.max(margin, initial=0.0)
    distances = np.array([mujoco.mj_geomDistance(model, data, *pair, enough, None) for pair in pairs.tolist()])
    return pairs[distances < margin]


def are_neighbours(model: mujoco.MjModel, first: int, second: int) -> bool:
    """Are the links at most two joints apart? One, for a fixed link: it may be the table."""
    chains = moving_joints(model, first), moving_joints(model, second)
    return len((chains[0] ^ chains[1]) - followers(model)) <= (2 if all(chains) else 1)


def pairs_between(
    model: mujoco.MjModel, first_names: list[str], second_names: list[str], visual: bool = False
) -> list[tuple[int, int]]:
    first, second = (
        set().union(*(geoms_of(model, name, visual) for name in side)) for side in (first_names, second_names)
    )
    # Where one side carries the other, as a base carries its gripper, the shared geoms are the smaller side's.
    if len(first) > len(second):
        first -= second
    elif first != second:
        second -= first
    pairs = sorted({(min(a, b), max(a, b)) for a in first for b in second if a != b})
    if not pairs:
        raise InputError(f"{' + '.join(first_names)} and {' + '.join(second_names)} have no separate geoms")
    return pairs
