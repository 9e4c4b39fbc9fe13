"""The comparison with judo. Only the last test needs judo's environment."""

import mujoco
import numpy as np
import pytest

from pmda_ros.bench.judo import environment as judo_environment
from pmda_ros.bench.judo.contest import JudoContest
from pmda_ros.bench.judo.plant import closed_loop

SLIDER = """<mujoco><option timestep="0.04"/>
<worldbody><body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body></worldbody>
<actuator><motor joint="x"/></actuator></mujoco>"""


def test_the_loop_plans_once_in_each_period_and_applies_the_newest_plan():
    times = []

    def plan(data):
        times.append(data.time)
        return lambda _: [len(times)]

    rows = np.array(closed_loop(mujoco.MjModel.from_xml_string(SLIDER), [0.0, 2.0], 0.28, 0.05, plan)["rows"])
    assert times == pytest.approx([0, 0.08, 0.12, 0.16, 0.2])
    assert rows[:, 2].tolist() == [1, 1, 2, 3, 4, 5, 5]
    np.testing.assert_allclose(rows[:, 1], 2 + 0.04 * np.cumsum(rows[:, 2]))


@pytest.mark.skipif(not judo_environment.is_installed(), reason="`pmda bench judo` has not installed judo here")
def test_judo_acts_the_same_on_one_thread_as_on_its_pool():
    with judo_environment.peer() as ask:
        contest = JudoContest(ask, "cylinder_push", range(1), 0.3)
        pooled, single = (contest.judo_episode("cylinder_push", "cem", on, 0) for on in (True, False))
    assert pooled["cost"] == pytest.approx(single["cost"], rel=1e-9)
