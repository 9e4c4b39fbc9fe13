"""Tuning: the search, its comparison, and the settings file in the commands and the node."""

import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros import load_task
from pmda_ros.bench.tuning.search import run_trials, tune
from pmda_ros.bench.tuning.spaces import SPACES, search_space
from pmda_ros.bench.tuning.tasks import compare, task_digest
from pmda_ros.cli.main import main
from pmda_ros.cli.settings_file import read_settings, settings_text
from pmda_ros.search.registry import PLANNER_NAMES, PlannerSettings
from pmda_ros.tasks.shipped import share_directory

pytestmark = pytest.mark.slow

SMALL = ["--steps", "200", "--seconds", "0.2"]
TUNE = ["tune", "cartpole", "--planner", "predictive_sampling", "--trials", "4", "--workers", "1", *SMALL]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bowl(chosen):
    return math.log(chosen.get("sigma", 0.2) / 0.03) ** 2


def test_the_search_finds_a_known_optimum_and_repeats_itself():
    best = tune("cem", bowl, 40, seed=1)
    assert best["sigma"] == pytest.approx(0.03, rel=0.3)
    assert tune("cem", bowl, 40, seed=1) == best != tune("cem", bowl, 40, seed=2)


def test_the_defaults_win_ties_and_failures_lose():
    assert tune("voot", lambda _: 1.0, 6) == {}
    assert tune("voot", lambda chosen: math.nan if chosen else 5.0, 6) == {}
    assert tune("voot", lambda chosen: 5.0 if chosen else math.nan, 6) != {}


@pytest.mark.parametrize("variant", ["warm", "paper"])
@pytest.mark.parametrize("planner", PLANNER_NAMES)
def test_every_planner_gets_the_same_number_of_valid_trials(planner, variant):
    trials = run_trials(planner, lambda batch: [0.0] * len(batch), 6, variant=variant)
    assert [bool(trial.settings) for trial in trials] == [False] + 5 * [True]
    ends = [{key: span[end] for key, span in search_space(planner, variant).items()} for end in (0, 1)]
    for chosen in [*ends, *(trial.settings for trial in trials)]:
        PlannerSettings(name=planner, **chosen)
    assert set(SPACES) == set(PLANNER_NAMES)


@pytest.mark.parametrize(
    ("tuned", "successes", "keep", "words"),
    [
        ([1.0, 2.1, 2.9], 3, True, "by 1 ± 0.25 (95% interval)"),  # t = 4.303, standard error 0.1 / sqrt(3)
        ([0.0, 4.0, 4.0], 3, True, "may be chance"),
        ([2.0, 3.0, 4.1], 3, False, "no better than the defaults"),
        ([1.0, 1.0, math.inf], 3, False, "no better than the defaults"),
        ([1.0, 2.0, 3.0], 2, False, "less often than the defaults"),
    ],
)
def test_the_verdict(tuned, successes, keep, words):
    comparison = compare(np.array([2.0, 3.0, 4.0]), np.array(tuned), 3, successes)
    assert comparison.keep == keep
    assert comparison.words.endswith(words)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(value=st.floats(1e-9, 1e9) | st.integers(0, 10**6) | st.booleans() | st.lists(st.floats(-9, 9), max_size=3))
def test_a_settings_file_gives_back_its_values(tmp_path_factory, value):
    file = tmp_path_factory.mktemp("settings") / "tuned.yaml"
    file.write_text(settings_text("voot", {"a.b": value}, ["two\nlines"]))
    assert read_settings(file) == {"planner.name": "voot", "a.b": value}


def test_run_repeats_a_tuned_cost_and_tuning_resumes(tmp_path, capsys):
    command = [*TUNE, "--set", "sigma=0.0001", "--set", "horizon=0.8", "-o", "tuned.yaml"]
    assert main(command) == 0
    text, rows = (tmp_path / "tuned.yaml").read_text(), next(tmp_path.glob("results/*/rows.jsonl"))
    sigma = read_settings(tmp_path / "tuned.yaml")["planner.sigma"]
    assert sigma > 0.0001
    lines = [json.loads(line) for line in rows.read_text().splitlines()[:-1]]
    (cost,) = (
        line["result"]["cost"]
        for line in lines
        if (job := line["key"]["job"])["seed"] == 100 and job["settings"].get("sigma") == sigma
    )
    capsys.readouterr()
    main(["run", "cartpole", "--settings", "tuned.yaml", "--seed", "100", "--threads", "1", "--json", *SMALL])
    assert json.loads(capsys.readouterr().out)["mean_cost"] == cost

    assert main(command) == 2
    assert "--force" in capsys.readouterr().err
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:7]))
    assert main([*command, "--force"]) == 0
    assert (tmp_path / "tuned.yaml").read_text() == text
    assert rows.read_text().count('"result"') == len(lines)


def test_a_packing_task_is_tuned(tmp_path, capsys):
    assert main(["tune", "packing_tight", "--trials", "2", "--simulations", "5", "--workers", "1"]) == 0
    capsys.readouterr()
    main(["run", "packing", "--settings", "packing_tight-voot.yaml", "--simulations", "5", "--json"])
    assert json.loads(capsys.readouterr().out)["packed"]
    assert "planner.repeats" in read_settings(tmp_path / "packing_tight-voot.yaml")


def test_an_edit_to_a_model_or_a_cost_function_changes_the_digest(tmp_path):
    for folder in ("config", "models"):
        shutil.copytree(share_directory() / folder, tmp_path / folder)
    digests = [task_digest(load_task("config/tasks/acrobot.yaml"))]
    for file, old, new in (
        ("config/tasks/acrobot_costs.py", "return ", "return 2 * "),
        ("models/acrobot.xml", "<worldbody>", '<worldbody><site name="mark"/>'),
    ):
        (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
        digests.append(task_digest(load_task("config/tasks/acrobot.yaml")))
    assert len(set(digests)) == 3


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("tune cartpole --trials 1", "--trials"),
        ("tune cartpole --workers 0", "--workers"),
        ("tune cartpole --simulations 5", "is for packing"),
        ("tune packing --steps 5", "does not apply"),
        ("tune cartpole -o nowhere/tuned.yaml", "cannot be written"),
        ("run cartpole --settings missing.yaml", "cannot read"),
        (f"run cartpole --settings {share_directory()}/config/tasks/push.yaml", "ROS parameter file"),
    ],
)
def test_bad_input_is_refused(capsys, command, words):
    assert main(command.split(maxsplit=3)) == 2
    assert words in capsys.readouterr().err


@pytest.mark.ros
def test_the_node_loads_a_tuned_file(tmp_path):
    from ros_harness import open_probe, pmda

    assert main([*TUNE, "--set", "sigma=0.0001", "--set", "costs.upright.weight=7", "-o", "tuned.yaml"]) == 0
    arguments = ["node", "--ros-args", "--disable-external-lib-logs", "-r", "__ns:=/sim", "-p", "task:=cartpole"]
    arguments += ["-p", "autostart:=true", "--params-file", "tuned.yaml"]
    with open_probe(tmp_path) as probe:
        probe.pose = {"slider": 0.0, "hinge": 3.0}
        with subprocess.Popen([sys.executable, "-m", "pmda_ros", *arguments], env=probe.environment) as node:
            try:
                probe.wait_for_report(mode="running", planner="predictive_sampling")
                assert probe.get_parameter("costs.upright.weight") == 7
            finally:
                node.terminate()
        # The node shows no planner.KEY, but its refusal proves that it reads them.
        file = tmp_path / "tuned.yaml"
        file.write_text(file.read_text().replace("planner.sigma: ", "planner.sigma: -"))
        refusal = pmda(*arguments, env=probe.environment)
    assert refusal.returncode == 2
    assert "planner.sigma: should be greater than 0" in refusal.stderr
