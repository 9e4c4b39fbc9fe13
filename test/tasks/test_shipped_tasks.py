"""Every shipped task is achieved, at a step budget that fits its period."""

import pytest

from pmda_ros import Controller, load_task
from pmda_ros.sim.lockstep import run_episode

pytestmark = pytest.mark.slow

STEPS = {"cartpole": 2000, "push": 3000, "mobile_base": 2500, "quadrotor": 2000, "acrobot": 4000, "walker": 3000}
STEPS |= {"ant": 1500, "humanoid": 1500}
# Contacts and swings are chaotic, so a processor that rounds otherwise may lose one seed. It must then win three more.
CHAOTIC = {"push", "acrobot", "walker", "ant", "humanoid"}
LEAST_METRES = {"ant": 3.0}  # its own criterion asks only that it stays up


@pytest.mark.parametrize("name", STEPS)
def test_the_task_is_achieved(name):
    def achieved(seed):
        episode = run_episode(controller, seed, steps=STEPS[name])
        return episode.success and (name not in LEAST_METRES or episode.qpos[-1, 0] > LEAST_METRES[name])

    with Controller(load_task(name), threads=1) as controller:
        assert achieved(0) or (name in CHAOTIC and all(map(achieved, (1, 2, 3))))
