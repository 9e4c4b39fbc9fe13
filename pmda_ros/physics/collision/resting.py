"""The contacts that a model has without moving, such as its wheels on the floor."""

from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import IntMatrix, Ints, Vector
from pmda_ros.physics.collision.geom_pairs import IN_TOUCH, subtree, touching
from pmda_ros.physics.names import names_of
from pmda_ros.physics.planning_model import copy_state

SETTLING_SECONDS = 0.5  # for what starts a little above its floor
LOOKS = 10
MOST_STEPS = 1000  # between two looks
ROCKING = 0.01  # m; what is this near to the support of its body, as a skid is, touches it now and then


class RestingContact(NamedTuple):
    sides: tuple[str, str]  # as `allow_contact` takes them
    loose: bool  # one side is part of a body that nothing holds up or drives, such as a wheeled base or a box


def resting_contacts(
    model: mujoco.MjModel, start: mujoco.MjData, driven: Ints, pairs: IntMatrix
) -> list[RestingContact]:
    """Return what touches, among the pairs, while the controls of `start` are held. `driven` are joints."""
    roots = model.body_rootid[model.geom_bodyid]
    loose = np.isin(roots, np.delete(model.jnt_bodyid, driven[driven >= 0]))
    found = [_within(model, start.qpos, pairs, IN_TOUCH)]
    landing = pairs[loose[pairs].any(axis=1) & (roots[pairs[:, 0]] != roots[pairs[:, 1]])]
    data = mujoco.MjData(model)
    copy_state(start, model, data)
    for _ in range(LOOKS if len(landing) else 0):
        mujoco.mj_step(model, data, min(max(round(SETTLING_SECONDS / LOOKS / model.opt.timestep), 1), MOST_STEPS))
        found.append(_within(model, data.qpos, landing, IN_TOUCH))
    things = np.where(loose, -roots, np.arange(model.ngeom))  # a loose body as a whole, or one other geom
    resting = set(map(frozenset, things[np.vstack(found)].tolist()))
    supported = landing[np.array([frozenset(pair) in resting for pair in things[landing].tolist()], bool)]
    found.append(_within(model, data.qpos, supported, ROCKING))
    contacts = set()
    for pair in np.vstack(found):
        whole = loose[pair] & (roots[pair[0]] != roots[pair[1]])
        first, second = (_side(model, geom, is_whole) for geom, is_whole in zip(pair, whole, strict=True))
        contacts.add(RestingContact((first, second), bool(whole.any())))
    return sorted(contacts)


def _within(model: mujoco.MjModel, qpos: Vector, pairs: IntMatrix, room: float) -> IntMatrix:
    """A geom with a `margin` is borne that far from its support."""
    return touching(model, qpos, pairs, room + model.geom_margin[pairs].sum(axis=1))


def _side(model: mujoco.MjModel, geom: int, widely: bool) -> str:
    """Name a geom, or `widely` its link, as any face of a box may come to lie on the floor.

    A body's name stands for all that it carries, so a base's would let its arm press into the floor too.
    """
    geoms, link = names_of(model, "geom"), model.body_weldid[model.geom_bodyid[geom]]
    name, carries = names_of(model, "body")[link], (model.body_weldid[subtree(model, link)] != link).any()
    return name if widely and not carries and name not in geoms else geoms[geom]  # a geom's name hides a body's
