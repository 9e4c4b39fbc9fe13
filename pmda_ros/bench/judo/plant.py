"""The closed loop of `pmda bench judo`. judo's environment runs this file too, so it imports nothing of ours."""

import math
import time
from collections.abc import Callable
from typing import Any

import mujoco

Policy = Callable[[float], Any]


def closed_loop(
    model: mujoco.MjModel, start: list[float], seconds: float, period: float, plan: Callable[[mujoco.MjData], Policy]
) -> dict[str, Any]:
    """Return each step's qpos, qvel and ctrl in one row, and the mean CPU time of `plan` over all threads.

    The plant waits for each plan, which is made at the first step of its period.
    """
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = start[: model.nq], start[model.nq :]
    mujoco.mj_forward(model, data)
    rows, plans, spent = [], 0, 0.0
    for _ in range(round(seconds / model.opt.timestep)):
        if math.floor(data.time / period + 1e-6) >= plans:
            began = time.process_time()
            policy = plan(data)
            spent += time.process_time() - began
            plans += 1
        data.ctrl[:] = policy(data.time)
        mujoco.mj_step(model, data)
        rows.append([*data.qpos, *data.qvel, *data.ctrl])
    return {"rows": rows, "cpu": spent / plans}
