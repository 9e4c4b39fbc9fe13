"""Mistakes in the use of a Controller or a Plan, and models that cannot be simulated, are named."""

import math

import numpy as np
import pytest
from task_files import UNSTABLE, write_task

from pmda_ros import Controller, InputError, PlanningError, load_task
from pmda_ros.cli.main import main
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.sim.plant import Plant, PlantSettings


@pytest.fixture(scope="module")
def arm():
    return load_task("arm_reach")


@pytest.fixture(scope="module")
def plan(arm):
    with Controller(arm, threads=1) as controller:
        return controller.plan(arm.start(0), steps=300)


@pytest.mark.parametrize("command", ["run --steps 2000 --threads 1", "check"])
def test_an_unstable_model_gives_one_message_whose_advice_works(tmp_path, capfd, command):
    name, *options = command.split()
    assert main([name, str(write_task(tmp_path, UNSTABLE)), *options]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "became unstable" in line
    assert 'integrator="implicitfast"' in line
    mended = UNSTABLE.replace("<worldbody>", '<option integrator="implicitfast"/><worldbody>')
    assert main([name, str(write_task(tmp_path, mended, seconds=0.2)), *options]) == 0


@pytest.mark.parametrize("field", ["qpos", "qvel", "qfrc_applied"])
def test_the_simulator_notices_each_way_to_blow_up(tmp_path, field):
    plant = Plant(load_task(write_task(tmp_path)), PlantSettings())
    plant.command([0.0])
    getattr(plant.data, field)[0] = 1e20
    with pytest.raises(InputError, match=r"unstable after 0.000 s.* a timestep below 0.01"):
        plant.advance(0.1)


@pytest.mark.parametrize(("threads", "noise"), [(1, {}), (2, {}), (1, {"ctrl": 0.1})])
def test_too_few_steps_are_named_once(tmp_path, caplog, threads, noise):
    task = load_task(write_task(tmp_path, noise=noise))
    with Controller(task, "predictive_sampling", threads=threads) as controller:
        replays = controller.plan(task.start(0), steps=1).steps
        controller.plan(task.start(0), steps=1)
        assert controller.plan(task.start(0), steps=2 * replays).simulations >= 2 * threads
    (message,) = caplog.messages
    assert "steps: 1 is too few" in message
    assert f"at least {2 * replays}," in message


def test_commands_say_that_the_steps_are_too_few(tmp_path, caplog, capfd):
    path = write_task(tmp_path, seconds=0.1, success={"reach": 0.1})
    steps = str(horizon_steps(load_task(path)))
    assert main(["run", str(path), "--steps", steps]) == 1
    assert caplog.text.count(f"steps: {steps} is too few") == 1
    assert main(["tune", str(path), "--steps", steps]) == 2
    assert f"--steps: {steps} is too few" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("ctrls", "cause"),
    [
        (np.zeros((4, 1)), r"float64 of shape \(4, 1\)"),
        (np.zeros((4, 7)), r"float64 of shape \(4, 7\)"),
        (np.zeros(6), r"float64 of shape \(6,\)"),
        (np.zeros((4, 6), np.int64), "int64"),
        ([[0.0] * 6], "list"),
        (np.broadcast_to(np.zeros(6), (4, 6)), "a read-only one"),
    ],
)
def test_a_plan_is_sampled_only_into_an_array_that_fits(plan, ctrls, cause):
    with pytest.raises(InputError, match=rf"of shape \(samples, 6\), not {cause}"):
        plan.sample(ctrls, 0.0, 0.01)


def test_a_plan_has_no_action_at_a_time_that_is_not_a_number(plan):
    with pytest.raises(InputError, match="not at nan"):
        plan.action(math.nan)
    with pytest.raises(InputError, match="every inf"):
        plan.sample(np.zeros((2, 6)), 0.0, math.inf)
    assert plan.action(math.inf).tolist() == plan.action(plan.end + 1).tolist()


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_state_that_is_not_finite_is_named_by_its_field(arm, value):
    with Controller(arm, threads=1) as controller:
        data = arm.start(0)
        data.time = value
        with pytest.raises(InputError, match=r"data\.time"):
            controller.plan(data, steps=300)
        for field in ("qpos", "qvel", "qfrc_applied"):
            data = arm.start(0)
            assert np.isfinite(controller.plan(data, steps=300).action(0.1)).all()
            getattr(data, field)[1] = value
            with pytest.raises(PlanningError, match=rf"not finite, in data\.{field}"):
                controller.plan(data, steps=300)
