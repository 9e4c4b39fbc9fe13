"""The acrobot task's own signals, from the model's sensors."""

import math


def energy(qpos, qvel, ctrl, sensordata, params):
    """Return the potential plus the kinetic energy."""
    return sensordata[9] + sensordata[10]


def imbalance(qpos, qvel, ctrl, sensordata, params):
    """Return a funnel around the states that can be caught, where momentum about the bar cancels the lean."""
    bar_height, mass = params[0], params[1]
    x, z = sensordata[0], sensordata[2] - bar_height
    momentum = sensordata[7] + mass * (z * sensordata[3] - x * sensordata[5])
    lean = math.atan2(x, z)
    toppling = lean + 0.25 * momentum
    return math.log(1 + (toppling / 0.1) ** 2 + (lean / 0.5) ** 2)
