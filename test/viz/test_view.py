"""The live viewer: in a browser, and in a window on a virtual display."""

import http.client
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from pmda_ros import load_task
from pmda_ros.sim.episode import Paths
from pmda_ros.viz.view import Viewer

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 640, 480
PATIENCE = 60  # seconds
LISTENING, LOOPBACK = "0A", "0100007F"


@pytest.fixture
def task(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return load_task("arm_reach")


@pytest.fixture
def screen(task, tmp_path, monkeypatch):
    """Start a display, and yield a function that returns its blue, green and red."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    options = f"-displayfd 1 -nolisten tcp -screen 0 {WIDTH}x{HEIGHT}x24 -fbdir"
    with subprocess.Popen(["Xvfb", *options.split(), tmp_path], stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        dump = tmp_path / "Xvfb_screen0"
        yield lambda: np.fromfile(dump, np.uint8)[-4 * WIDTH * HEIGHT :].reshape(-1, 4).T[:3].astype(int)
        server.terminate()


def test_without_a_display_the_page_is_on_loopback_only(task, capfd):
    with Viewer(task.model, patience=0) as viewer:
        output, errors = capfd.readouterr()
        port = int(re.search(r"http://localhost:(\d+)", errors)[1])
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        assert [row[1][:-5] for row in sockets if row[1].endswith(f":{port:04X}") and row[3] == LISTENING] == [LOOPBACK]
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("GET", "/")
        assert b"<html" in connection.getresponse().read().lower()
        connection.close()
        assert viewer.show(task.start(0))
    assert not output
    assert viewer._process.returncode == 0


def test_the_window_draws_the_paths(task, screen):
    data, line = task.start(0), np.linspace([0.3, -0.3, 0.5], [0.3, 0.3, 0.5], 5)
    paths, give_up = Paths(line, [line + 0.02 * i for i in range(1, 9)], line[-1]), time.monotonic() + PATIENCE
    with Viewer(task.model) as viewer:
        goal = explored = 0
        while min(goal, explored) < 20:
            assert viewer.show(data, paths)
            assert time.monotonic() < give_up
            time.sleep(0.1)
            blue, green, red = screen()
            goal = ((green > red + 50) & (green > blue + 30)).sum()
            explored = ((red > green + 30) & (blue > green + 30)).sum()
    assert viewer._process.returncode == 0


def test_a_viewer_that_is_gone_ends_the_run(task):
    with Viewer(task.model, patience=0) as viewer:
        viewer._process.kill()
        viewer._process.wait()
        assert not viewer.show(task.start(0))
