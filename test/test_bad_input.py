"""Bad input gives one message that names the cause, and exit status 2."""

import mujoco
import pytest
from task_files import SLIDER, write_task

from pmda_ros import Controller, InputError, load_task
from pmda_ros.cli.main import main


@pytest.fixture
def refusal(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def message(*arguments):
        assert main(list(map(str, arguments))) == 2
        output, errors = capfd.readouterr()
        assert not output
        assert len(errors.splitlines()) == 1
        assert not (tmp_path / "MUJOCO_LOG.TXT").exists()
        return errors

    return message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model": "absent.xml"}, "absent.xml does not exist"),
        ({"xml": "<mujoco><worldbody>"}, "model.xml"),
        ({"xml": ""}, "model.xml"),
        ({"xml": SLIDER.replace('joint="x"', 'joint="elbow"')}, "elbow"),
        ({"xml": SLIDER.replace("<worldbody>", '<include file="part.xml"/><worldbody>')}, "part.xml"),
        ({"xml": "<mujoco/>"}, "no actuators"),
        ({"costs": None}, "costs: is required"),
        ({"horizn": 1}, "'horizn'; valid names, nearest first: horizon"),
        ({"horizon": -1}, "horizon"),
        ({"horizon": "long"}, "horizon"),
        ({"horizon": 0.1, "period": 0.2}, "period"),
        ({"horizon": 0.01}, "horizon"),
        ({"costs": {"reach": {"qpos": "z"}}}, "unknown joint 'z'"),
        ({"costs": {"reach": {"weight": 1}}}, "costs.reach: needs exactly one of"),
        ({"costs": {"reach": {"position": "cart", "target": [1, 2]}}}, "should have 3 numbers"),
        ({"costs": {"reach": {"qpos": "x", "norm": "l3"}}}, "costs.reach.norm"),
        ({"costs": {"reach": {"qpos": "x", "index": 4}}}, "index"),
        ({"costs": {"reach": {"function": "absent.py:f"}}}, "absent.py does not exist"),
        ({"success": {"grasp": 0.1}}, "'grasp'"),
        ({"planner": "best"}, "voot"),
        ({"start": {"keyframe": "home"}}, "'home'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_or_task(refusal, tmp_path, keys, cause):
    message = refusal("run", write_task(tmp_path, **keys))
    assert "task.yaml" in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "should hold keys and values"),
        (b"- a\n- b\n", "should hold keys and values"),
        (b"model: a.xml\ncosts: {a: [}\n", "task.yaml:2"),
        (b"model: a.xml\nmodel: b.xml\n", "duplicate key"),
        (b"\x80\x81\x00", "not readable"),
    ],
)
def test_a_file_that_is_no_task(refusal, tmp_path, content, cause):
    (tmp_path / "task.yaml").write_bytes(content)
    assert cause in refusal("run", tmp_path / "task.yaml")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run cartpol", "cartpole"),
        ("run absent.yaml", "absent.yaml"),
        ("run cartpole --planner vot", "nearest first: voot"),
        ("run cartpole --seed -1", "--seed"),
        ("run cartpole --steps 0", "--steps"),
        ("run cartpole --threads many", "--threads"),
        ("run cartpole --deadline nan", "--deadline"),
        ("run cartpole --set horizon", "KEY=VALUE"),
        ("run cartpole --set costs.upright.weight=-1", "costs.upright.weight"),
        ("run cartpole --set planner.omega=2", "planner.omega"),
        ("run cartpole --set planner.tree_nodes=10000000", "planner.tree_nodes"),
        ("run cartpole --set sim.latency=0.1", "pmda sim"),
        ("bench realtim", "nearest first: realtime"),
        ("bench", "--list"),
    ],
)
def test_a_bad_option(refusal, command, cause):
    assert cause in refusal(*command.split())


@pytest.mark.parametrize(("options", "cause"), [("--fast", "--fast"), ("--steps 9 --deadline 1", "not allowed with")])
def test_a_bad_command_line(capsys, options, cause):
    with pytest.raises(SystemExit) as stop:
        main(["run", "cartpole", *options.split()])
    assert stop.value.code == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("name", "value"), [("deadline", -1), ("deadline", float("nan")), ("steps", 0), ("delay", -1)])
def test_a_bad_argument_to_plan(name, value):
    task = load_task("cartpole")
    with Controller(task, threads=1) as controller, pytest.raises(InputError, match=name):
        controller.plan(task.start(0), **{name: value})


def test_the_state_of_another_model():
    with (
        Controller(load_task("cartpole"), threads=1) as controller,
        pytest.raises(InputError, match="not of the model"),
    ):
        controller.plan(mujoco.MjData(mujoco.MjModel.from_xml_string(SLIDER)))
