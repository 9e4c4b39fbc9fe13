"""The one signal of judo's tasks that no term gives."""

import math


def behind(qpos, qvel, ctrl, sensordata, params):
    """Return one coordinate of the point that lies some way beyond the pushed cylinder, seen from the origin."""
    axis, way = int(params[0]), params[1]
    distance = math.sqrt(qpos[2] ** 2 + qpos[3] ** 2)
    return qpos[2 + axis] * (1 + way / max(distance, 1e-12))
