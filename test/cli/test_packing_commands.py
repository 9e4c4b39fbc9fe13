"""`pmda run` and `pmda check` on packing tasks, and their pictures."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from packing_scenes import Oracle, block, room, scene, write_packing
from test_run_command import KEYS

from pmda_ros import load_packing
from pmda_ros.cli.main import main
from pmda_ros.packing.floor.trips import Placement

pytestmark = pytest.mark.slow

SEALED = scene(room() + block("door", 2, 0, 0.05, 1))
MANUAL = Path(__file__).parents[2] / "docs" / "packing.md"


def run(path, *options):
    return main(["run", str(path), "--simulations", "100", *map(str, options)])


def test_json_holds_a_plan_that_can_be_checked_from_outside(tmp_path, capfd):
    path = write_packing(tmp_path, scene(boxes=[(0.15, 0.25)] * 4, carrier=(0.2, 0.3)), hold_distance=0.5)
    assert run(path, "--json", "--planner", "pmda") == 0
    result = json.loads(capfd.readouterr().out)
    assert result.keys() >= KEYS
    expected = {"planner": "pmda", "success": True, "packed": 4, "reason": "", "plans": 1, "simulations_per_plan": 100}
    assert result.items() >= (expected | {"carrier_size": pytest.approx([0.6, 0.4]), "hold_distance": 0.5}).items()
    assert [box["name"] for box in result["boxes"]] == ["box1", "box2", "box3", "box4"]
    assert all(box["size"] == pytest.approx([0.5, 0.3]) for box in result["boxes"])
    trips = [Placement(n, box["pose"], np.array(box["path"]), 0) for n, box in enumerate(result["boxes"])]
    reward = sum(1 / np.hypot(*np.diff(trip.path[:, :2].T)).sum() for trip in trips)
    assert (result["reward"], result["mean_cost"]) == pytest.approx((reward, -reward / 4))
    task = load_packing(path)
    assert not Oracle(task).plan_contacts(task.first_poses, trips)


def test_a_partial_plan_exits_with_1_and_still_has_pictures(tmp_path, capfd):
    plot, video = tmp_path / "floor.svg", tmp_path / "trips.gif"
    assert run(write_packing(tmp_path, SEALED), "--plot", plot, "--video", video) == 1
    output = capfd.readouterr().out
    assert "0 of 4 boxes packed" in output
    assert "no path leads to a free place for box1" in output
    assert "no path leads" in plot.read_text()
    assert video.read_bytes().startswith(b"GIF")


def test_the_plot_numbers_the_boxes_and_the_video_shows_them_arrive(tmp_path):
    plot, video = tmp_path / "floor.svg", tmp_path / "trips.mp4"
    xml = scene(boxes=[(0.2, 0.2)]).replace("<worldbody>", '<statistic center="3 0 0" extent="6"/><worldbody>')
    assert (
        run(write_packing(tmp_path, xml.replace("density", 'rgba="0 1 0 1" density')), "--plot", plot, "--video", video)
        == 0
    )
    texts = [text.text for text in ElementTree.parse(plot).findall(".//{*}text")]
    assert {"start", "1", "room with voot: 1 of 1 boxes packed"} <= set(texts)
    _, *frames = imageio_ffmpeg.read_frames(str(video))
    first, last = (np.frombuffer(frames[n], np.uint8).reshape(-1, 3).astype(int) for n in (0, -1))
    assert 25 < len(frames) < 100
    assert np.sum(first[:, 1] - first[:, 0] > 50) == 0 < np.sum(last[:, 1] - last[:, 0] > 50)


@pytest.mark.parametrize(("xml", "words"), [(scene(), "packs 4 of 4"), (SEALED, "no path leads")], ids=["open", "shut"])
def test_check_tries_a_plan(tmp_path, capfd, xml, words):
    assert main(["check", str(write_packing(tmp_path, xml, deadline=0.3))]) == 0
    assert words in capfd.readouterr().out


def test_the_examples_of_the_manual(tmp_path, monkeypatch, capfd):
    page = MANUAL.read_text("utf-8")
    model, task_file, script = (
        re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("xml", "yaml", "python")
    )
    monkeypatch.chdir(tmp_path)
    Path("store.xml").write_text(model)
    Path("store.yaml").write_text(task_file)
    exec(script, {})
    assert re.findall(r"^\w+", capfd.readouterr().out, re.MULTILINE) == ["crate1", "crate2", "1"]
