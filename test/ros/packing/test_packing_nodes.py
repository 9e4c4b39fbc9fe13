"""The packing nodes, on real topics."""

import json
import signal

import numpy as np
import pytest
from packing_probe import PackingProbe
from packing_scenes import Oracle, packing, room, scene, site, write_packing
from ros_harness import open_probe, pmda
from visualization_msgs.msg import MarkerArray

from pmda_ros.packing.record import PackingRun

pytestmark = pytest.mark.ros
SMALL = (0.2, 0.2)


@pytest.fixture
def probe(tmp_path):
    with open_probe(tmp_path) as probe:
        yield probe


def finished(probe, simulator, file):
    probe.wait_for(lambda: simulator.poll() is not None)
    run = PackingRun.load(file)
    assert (run.reason, run.contacts) == ("", [])
    return run


def test_pmda_sim_packs_a_room(tmp_path):
    task = write_packing(tmp_path, scene(boxes=[SMALL] * 3))
    done = pmda("sim", str(task), "--speed", "0", "--simulations", "100", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["packed"], len(result["boxes"]), result["plans"], result["contacts"]) == (3, 3, 3, [])
    assert result["worst_error"] < 0.03
    lengths = [np.linalg.norm(np.diff(box["path"], axis=0)[:, :2], axis=1).sum() for box in result["boxes"]]
    assert result["reward"] == pytest.approx(sum(1 / length for length in lengths))


def test_the_next_plan_accounts_for_a_box_pushed_onto_a_planned_place(probe, tmp_path):
    task, seen = packing(tmp_path, scene(site(4, 0, 1.5, 1.5), [SMALL] * 2)), PackingProbe(probe)
    simulator = seen.simulate(task.path, tmp_path / "run.npz", 10, deadline=0.7)
    probe.wait_for(lambda: seen.placements and seen.paths)
    seen.reported(mode="planning", plans="1")
    (_, taken), path = seen.placements[0], seen.paths[0]
    seen.shove(0, taken)
    run = finished(probe, simulator, tmp_path / "run.npz")
    last = run.placements[1]
    assert np.hypot(*(run.poses[0] - taken)[:2]) < 0.1 < np.hypot(*(run.poses[0] - task.held_at(path[-1]))[:2])
    assert np.hypot(*(run.poses[1] - last.pose)[:2]) < 0.03
    assert not Oracle(task).contacts(run.poses, 1, last.path)


def test_a_box_pushed_into_a_trip_cancels_it_and_the_load_comes_back(probe, tmp_path):
    xml = scene(site(14, 0, 1, 0.6), [SMALL] * 2).replace('pos="-46 0 0.2"', 'pos="11 1 0.2"')
    task, seen = packing(tmp_path, xml), PackingProbe(probe)
    simulator = seen.simulate(task.path, tmp_path / "run.npz", 12, simulations=50)
    probe.wait_for(lambda: seen.paths)
    seen.shove(1, seen.paths[0][np.argmin(np.abs(seen.paths[0][:, 0] - 11))])
    seen.reported(mode="cancelled", reason="box2 is in the way")
    probe.wait_for(lambda: len(seen.paths) >= 3)
    assert not len(seen.paths[1])
    assert not Oracle(task).contacts(seen.boxes.copy(), 0, seen.paths[2])
    run = finished(probe, simulator, tmp_path / "run.npz")
    assert [placement.box for placement in run.placements] == [0, 1]
    assert run.worst_error < 0.03


def test_a_path_is_sent_once_and_only_for_sound_observations(probe, tmp_path):
    task, seen, markers = packing(tmp_path), PackingProbe(probe), []
    probe.node.create_subscription(MarkerArray, "packing_planner/markers", markers.append, 1)
    planner = seen.start_planner(task.path, deadline=2.0, state_timeout=3)
    seen.play(task, frame="map")

    def refused(cause):
        probe.wait_for(lambda: probe.reports and cause in probe.reports[-1].get("refused.boxes", ""))

    def drawn_path():
        return markers and next(marker for marker in markers[-1].markers if marker.ns == "path").points

    refused("'map'")
    seen.frame, seen.age = "world", 60.0
    refused("old")
    seen.age, seen.speed, seen.boxes = 0.0, 0.3, seen.boxes[:3]
    refused("3 poses, for 4 boxes")
    seen.boxes = task.first_poses.copy()
    probe.wait_for_report(reason="the carrier is not at rest at the start")
    assert not seen.paths

    assert "unknown planner" in seen.set_parameter("planner", "vot").reason
    assert not seen.set_parameter("seed", 3).successful
    seen.speed = 0.0
    seen.reported(mode="planning")
    seen.boxes[3] = 1.2, 0.4, 0.0
    assert seen.set_parameter("deadline", 0.5).successful  # only the first search had to last until the box moved
    probe.wait_for_report(mode="carrying", discarded_plans="1")
    assert seen.set_parameter("planner", "pmda").successful
    probe.wait_for_report(planner="pmda")
    probe.wait_for(lambda: seen.paths and seen.placements)
    (path,) = seen.paths
    assert not Oracle(task).contacts(seen.boxes, 0, path)
    assert seen.placements[0][0, :2] == pytest.approx(task.held_at(path[-1])[:2])
    probe.wait_for(drawn_path)
    assert np.array([[point.x, point.y] for point in drawn_path()]) == pytest.approx(path[:, :2])

    seen.age = 60.0
    probe.wait_for(lambda: len(seen.paths) >= 2)
    seen.age = 0.0
    probe.wait_for(lambda: len(seen.paths) >= 3)
    planner.send_signal(signal.SIGINT)
    probe.wait_for(lambda: len(seen.paths) >= 4 and planner.poll() is not None)
    assert planner.returncode == 0
    assert [len(path) > 0 for path in seen.paths] == [True, False, True, False]


def test_a_sealed_room_ends_the_run_with_the_reason(tmp_path):
    task = write_packing(tmp_path, scene(room(door=0.1)))
    done = pmda("sim", str(task), "--simulations", "20", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["packed"], result["reason"]) == (1, 0, "no path leads to a free place for box1")
