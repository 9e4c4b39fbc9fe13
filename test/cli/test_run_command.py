"""`pmda run`: its result, its exit status and its repeatability."""

import json
import subprocess
import sys

import pytest
from task_files import write_task

from pmda_ros.cli.main import main

TIMINGS = {"plan_ms_p50", "plan_ms_p99"}
KEYS = TIMINGS | {
    "task",
    "planner",
    "success",
    "mean_cost",
    "plans",
    "deadline_misses",
    "simulations_per_plan",
    "steps_per_plan",
}
SHORT_RUN = ["run", "cartpole", "--json", "--steps", "600", "--seconds", "0.4"]


def untimed(output):
    return {key: value for key, value in json.loads(output).items() if key not in TIMINGS}


def test_json_is_one_object_with_the_promised_keys(capfd):
    status = main([*SHORT_RUN, "--planner", "voot"])
    result = json.loads(capfd.readouterr().out)
    assert result.keys() >= KEYS
    assert (result["task"], result["planner"], result["plans"]) == ("cartpole", "voot", 20)
    assert 0 < result["steps_per_plan"] <= 600
    assert (result["success"], status) == (False, 1)  # too short to swing up


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_seed_gives_one_result_in_any_process(capfd, tmp_path, threads):
    def here(seed):
        main([*SHORT_RUN, "--threads", threads, "--seed", seed])
        return untimed(capfd.readouterr().out)

    command = [sys.executable, "-m", "pmda_ros", *SHORT_RUN, "--threads", threads, "--seed", "3"]
    elsewhere = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert untimed(elsewhere.stdout) == here("3") != here("4")
    assert not elsewhere.stderr
    assert not list(tmp_path.iterdir())


def test_an_achieved_task_exits_with_zero(capfd, tmp_path):
    path = write_task(tmp_path, success={"reach": 0.05}, seconds=3)
    assert main(["run", str(path), "--steps", "1000", "--threads", "1"]) == 0
    assert "task with pmda: success" in capfd.readouterr().out
