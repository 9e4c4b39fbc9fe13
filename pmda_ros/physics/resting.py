"""The contacts that a model has without moving, such as its wheels on the floor."""

from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import IntMatrix, Ints
from pmda_ros.physics.geom_pairs import touching
from pmda_ros.physics.names import names_of
from pmda_ros.physics.planning_model import copy_state

SETTLING_SECONDS = 0.5  # for what starts a little above its floor
LOOKS = 10
MOST_STEPS = 1000  # between two looks


class RestingContact(NamedTuple):
    sides: tuple[str, str]  # as `allow_contact` takes them
    loose: bool  # one side is a whole body that nothing holds up or drives, such as a wheeled base or a box


def resting_contacts(
    model: mujoco.MjModel, start: mujoco.MjData, driven: Ints, pairs: IntMatrix
) -> list[RestingContact]:
    """Return what touches, among the pairs, while the controls of `start` are held. `driven` are joints."""
    roots = model.body_rootid[model.geom_bodyid]
    loose = np.isin(roots, np.delete(model.jnt_bodyid, driven[driven >= 0]))
    found = [touching(model, start.qpos, pairs)]
    landing = pairs[loose[pairs].any(axis=1) & (roots[pairs[:, 0]] != roots[pairs[:, 1]])]
    data = mujoco.MjData(model)
    copy_state(start, model, data)
    for _ in range(LOOKS if len(landing) else 0):
        mujoco.mj_step(model, data, min(max(round(SETTLING_SECONDS / LOOKS / model.opt.timestep), 1), MOST_STEPS))
        found.append(touching(model, data.qpos, landing))
    geoms, bodies, contacts = names_of(model, "geom"), names_of(model, "body"), set()
    for pair in np.vstack(found):
        whole = loose[pair] & (roots[pair[0]] != roots[pair[1]])
        # A geom's name comes first in a task file, so a body that shares one is spelt out.
        first, second = (
            bodies[roots[geom]] if is_whole and bodies[roots[geom]] not in geoms else geoms[geom]
            for geom, is_whole in zip(pair, whole, strict=True)
        )
        contacts.add(RestingContact((first, second), bool(whole.any())))
    return sorted(contacts)
