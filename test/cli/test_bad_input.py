"""Bad input gives one message that names the cause, and exit status 2."""

import mujoco
import pytest
from cost_scene import MODEL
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
        ({"costs": None}, "costs: should hold keys and values"),
        ({"costs": {}}, "costs: should not be empty"),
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
    ("line", "cause"),
    [
        ("  a: {qpos: x, wieght: 1}", "costs.a.wieght: unknown key 'wieght'; valid names, nearest first: weight"),
        ("  target: {qpos: x, nrom: l2}", "nearest first: norm"),
        ("  a: {qpos: X}", "costs.a.qpos: unknown joint 'X'; valid names, nearest first: x"),
        ("  a: {position: tpi}", "nearest first: tip"),
        ("  a: {sensor: tahco}", "nearest first: tacho"),
        ("  a: {qpos: x, norm: smoothl2}", "nearest first: smooth_l2"),
        (
            "  a: {qpos: x, target: {keyfram: home}}",
            "costs.a.target.keyfram: unknown key 'keyfram'; valid names, nearest first: keyframe",
        ),
        ("  a: {qpos: x, target: {keyframe: hom}}", "nearest first: home"),
        ("  a: {qpos: x, target: {qpos: x, qvel: x}}", "costs.a.target: needs exactly one"),
        ("  a: {qpos: x, target: [1, 2]}", "costs.a.target: should have 1 number, not 2"),
        ("  a: {qpos: x, target: .nan}", "finite"),
        ("  a: {qpos: x, target: [true]}", "true or false"),
        ("  a: {qpos: x, target: }", "should be a number, not empty"),
        ("  a: {qpos: x, target:1}", "unknown key 'target:1'"),
        ("  a: {qpos: x, weight: 0,5}", "unknown key '5'"),
        ("  a: {clearance: [hub]}", "costs.a.clearance: has too few items"),
        ("  a:", "costs.a: should hold keys and values"),
        ("  7: {qpos: y}", "costs.7.qpos"),
        ("  reach: {qpos: x}", 'duplicate key "reach"'),
        ("horizon: -1", "horizon: should be greater"),
        ("horizon: 1e9", "less than or equal to 60"),
        ("horizon: &on true", "true or false"),
        ("success: {reach: true}", "true or false"),
        ('"a\\nb": 1', "unknown key"),
    ],
)
def test_a_mistake_is_shown_with_its_line(refusal, tmp_path, line, cause):
    path = write_task(tmp_path, MODEL)
    path.write_text(f"model: model.xml\ncosts:\n  reach: {{qpos: x}}\n{line}\nseconds: 1\n")
    message = refusal("run", path)
    assert message.startswith(f"pmda: {path}:4: ")
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "should hold keys and values"),
        (b"- a\n- b\n", "should hold keys and values"),
        (b"model: a.xml\ncosts: {a: [}\n", "task.yaml:2"),
        (b"model: a.xml\nmodel: b.xml\n", "duplicate key"),
        (b"model: a.xml\n# caf\xe9\n", "task.yaml:2: not readable as UTF-8"),
        (b"model: a.xml\n", "costs: is required"),
        (b"costs:\n  a:\n\tqpos: x\n", "task.yaml:3: indented with a tab"),
        (b"costs: {a: {qpos: x}\n\nmodel: a.xml\n", "from line 1"),
        (b"a: !!bool maybe\n", "not readable"),
        pytest.param(b"#" * 70_000, "64 KB", id="large"),
        pytest.param(b"a: " + b"[" * 60_000, "deeper than 12", id="deep"),
        pytest.param(b"a: &a [*a]\n", "over 10000 values", id="endless"),
        pytest.param(
            b"a0: &a0 [1]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (i + 1, i + 1, i, i) for i in range(60)),
            "over 10000 values",
            id="aliases",
        ),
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
        ("run cartpole --set costs.uprigt.weight=1", "unknown cost term 'uprigt'; valid names, nearest first: upright"),
        ("run cartpole --set costs.calm.target=[1,2,3]", "setting costs.calm.target: should have 2 numbers"),
        ("run ~nobody_has_this_name/task.yaml", "does not exist"),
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
