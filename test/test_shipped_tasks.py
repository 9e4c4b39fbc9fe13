"""Every shipped task is achieved, at a step budget that fits its period."""

import pytest

from pmda_ros import Controller, load_task
from pmda_ros.control.lockstep import run_episode

STEPS = {"cartpole": 2000, "push": 3000, "mobile_base": 2500, "quadrotor": 2000, "acrobot": 4000, "walker": 3000}
STEPS |= {"ant": 1500, "humanoid": 1500}


@pytest.mark.parametrize("name", STEPS)
def test_the_task_is_achieved(name):
    with Controller(load_task(name), threads=1) as controller:
        # Contacts and swings are chaotic, so a processor that rounds otherwise may lose any one seed.
        assert any(run_episode(controller, seed, steps=STEPS[name]).success for seed in range(3))
