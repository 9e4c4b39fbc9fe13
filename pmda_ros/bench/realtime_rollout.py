"""The physics alone, as the yardstick for a search's speed."""

import math
import time

import mujoco
import mujoco.rollout
import numpy as np

from pmda_ros.control.plan import Plan

FULL_PHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS


class Reference:
    """`mujoco.rollout` at its best: a standing pool, outputs allocated beforehand, no checks and no costs."""

    def __init__(self, model: mujoco.MjModel, threads: int) -> None:
        self._model, self._datas = model, [mujoco.MjData(model) for _ in range(threads)]
        self.pool = mujoco.rollout.Rollout(nthread=threads if threads > 1 else 0)  # 0 is the calling thread

    def replay(self, data: mujoco.MjData, plan: Plan) -> tuple[int, float]:
        """Roll the plan out from its state for about as many steps as its search took. Return steps and seconds."""
        model, threads = self._model, len(self._datas)
        ctrls = plan.schedules[0].rows[1:, model.nu : 2 * model.nu]
        length = len(ctrls)
        count = threads * math.ceil(plan.steps / length / threads)
        start = np.zeros(mujoco.mj_stateSize(model, FULL_PHYSICS))
        mujoco.mj_getState(model, data, start, FULL_PHYSICS)
        inputs = ([model] * count, self._datas, np.tile(start, (count, 1)), np.tile(ctrls, (count, 1, 1)))
        states = np.full((count, length, len(start)), np.nan)
        began = time.monotonic()
        self.pool.rollout(*inputs, nstep=length, state=states, skip_checks=True)
        seconds = time.monotonic() - began
        # After a warning it stops stepping and repeats the state, which would pass for speed.
        if not np.allclose(states[:, -1, 0], data.time + length * model.opt.timestep):
            raise RuntimeError("mujoco.rollout stopped before the horizon")
        return count * length, seconds
