"""A MuJoCo error or a diverged rollout costs that rollout, never the process, and is never the plan."""

import copy

import mujoco
import numpy as np
import pytest
from small_problems import FEW_PLANNERS
from task_files import write_task

from pmda_ros import Controller, PlanningError, load_task
from pmda_ros.search.registry import PLANNER_NAMES

# The target lies beyond a wall at 0.3. With no steering, the passive bob keeps the motor's ctrl as the search's input.
WALLED = """
<mujoco>
  <size memory="{memory}"/>
  <option timestep="0.01" integrator="implicitfast" gravity="0 0 0"/>
  <worldbody>
    <geom type="plane" pos="0.4 0 0" zaxis="-1 0 0" size="1 1 1" {wall}/>
    <body><joint name="x" type="slide" axis="1 0 0"/>{geoms}
      <body><joint axis="1 0 0"/><geom size="0.01" mass="0.01" contype="0" conaffinity="0"/></body>
    </body>
  </worldbody>
  <actuator><motor joint="x" gear="5" ctrlrange="-1 1"/></actuator>
</mujoco>
"""
WALL_AT = 0.3


def walled(memory="1M", wall="", spheres=1):
    return WALLED.format(memory=memory, wall=wall, geoms=f'<geom size="0.1" mass="{1 / spheres}"/>' * spheres)


def outcome_of_ramming(model):
    data = mujoco.MjData(model)
    data.ctrl[:] = 1
    try:
        mujoco.mj_step(model, data, 100)
    except mujoco.FatalError:
        return "error"
    return "warning" if data.warning.number.any() else "fine"


def task_that_fails_at_the_wall(folder, failure):
    """How much memory gives which failure depends on MuJoCo's version, so look for it."""
    for kilobytes in range(8, 200):
        task = load_task(write_task(folder, walled(f"{kilobytes}K", spheres=20), timestep=0.01, steering=0))
        if outcome_of_ramming(task.planning_model) == failure:
            return task
    raise AssertionError(f"no arena size gives a MuJoCo {failure}")


@pytest.fixture(scope="module", params=["error", "warning", "blow_up", "cost"])
def task(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "blow_up":
        # Beyond the wall's place lies a spring far too stiff for the step.
        spring = (
            f'<tendon><fixed stiffness="1e12" springlength="-9 {WALL_AT}"><joint joint="x" coef="1"/></fixed></tendon>'
        )
        xml = walled(wall='contype="0" conaffinity="0"').replace("<actuator>", f"{spring}<actuator>")
        return load_task(write_task(folder, xml, timestep=0.01, steering=0))
    if request.param == "cost":
        (folder / "own.py").write_text(
            f"def reach(qpos, qvel, ctrl, sensordata, params):\n    return qpos[0 if qpos[0] < {WALL_AT} else 99] - 1\n"
        )
        xml = walled(wall='contype="0" conaffinity="0"')
        return load_task(
            write_task(folder, xml, timestep=0.01, steering=0, costs={"reach": {"function": "own.py:reach"}})
        )
    return task_that_fails_at_the_wall(folder, request.param)


@pytest.fixture(autouse=True)
def _no_log_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.glob("MUJOCO_LOG.TXT"))


@pytest.mark.parametrize("name", PLANNER_NAMES)
@pytest.mark.parametrize("threads", [1, 2])
def test_the_plan_goes_up_to_the_failure_and_no_further(task, name, threads, capfd):
    data = task.start(None)
    with Controller(task, name, threads=threads) as controller:
        for _ in range(4):
            plan = controller.plan(data, steps=5000)
            # The last step's forces act on no state of the plan, so it alone may cross.
            assert plan.path[:-1, 0].max() <= WALL_AT
    assert plan.path[:, 0].max() > 0.5 * WALL_AT
    assert plan.cost < 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", FEW_PLANNERS)
@pytest.mark.parametrize("delay", [0.0, 0.02])
def test_a_state_from_which_all_rollouts_fail_is_reported_and_forgotten(task, name, delay):
    sound = task.start(None)
    doomed = copy.copy(sound)
    doomed.qpos[0] = WALL_AT + 0.05
    with Controller(task, name, threads=1) as controller:
        with pytest.raises(PlanningError):
            controller.plan(doomed, steps=500, delay=delay)
        assert controller.plan(sound, steps=3000, delay=delay).cost < 1


@pytest.mark.parametrize("first", [True, False], ids=["first_plan", "later_plan"])
@pytest.mark.parametrize("delay", [0.0, 0.02])
def test_a_state_that_is_not_finite_is_reported_and_forgotten(first, delay):
    task = load_task("cartpole")
    broken = task.start(0)
    broken.qpos[1] = np.nan
    with Controller(task, threads=1) as controller:
        if not first:
            controller.plan(task.start(0), steps=200)
        with pytest.raises(PlanningError):
            controller.plan(broken, steps=200, delay=delay)
        assert np.isfinite(controller.plan(task.start(0), steps=200, delay=delay).action(0.1)).all()
