"""Plots, videos and the marks that they draw."""

import os
import subprocess
import sys
from ctypes.util import find_library
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from task_files import write_task

from pmda_ros import Controller, load_task
from pmda_ros.cli.main import main
from pmda_ros.sim.episode import Episode, Paths
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.viz.marks import BALL, MOST_MARKS, ROD
from pmda_ros.viz.paths import path_marks
from pmda_ros.viz.plot import episode_figure

pytestmark = pytest.mark.slow

SHORT = ["--steps", "1500", "--threads", "1", "--seconds", "0.2"]


@pytest.fixture(scope="module")
def run():
    task = load_task("arm_reach")
    with Controller(task, threads=1) as controller:
        return task, run_episode(controller, 0, 0.2, steps=1500, record_paths=True)


def test_the_plot_shows_the_episode(run):
    task, episode = run
    costs, commands, timing = episode_figure(task, episode).axes
    assert [text.get_text() for text in costs.get_legend().texts] == list(task.spec.costs)
    np.testing.assert_array_equal([line.get_ydata() for line in costs.lines], episode.costs.T)
    np.testing.assert_allclose([line.get_ydata() for line in commands.lines], episode.ctrl.T)
    np.testing.assert_allclose(timing.lines[0].get_ydata(), 1e3 * episode.plans[:, 0])


def test_names_stay_text(tmp_path):
    names = ["_hidden", r"$\frac{$", "<b>é"]
    task = write_task(tmp_path, costs={name: {"qpos": "x"} for name in names})
    assert main(["run", str(task), *SHORT, "--plot", str(tmp_path / "a plot.svg")]) in (0, 1)
    assert set(names) <= set(ElementTree.parse(tmp_path / "a plot.svg").getroot().itertext())


def test_paths_survive_the_episode_file(run, tmp_path):
    _, episode = run
    episode.save(tmp_path / "episode")
    assert len(episode.paths) == 5
    np.testing.assert_equal(Episode.load(tmp_path / "episode").paths, episode.paths)


def test_the_goal_and_the_best_path_come_before_explored_ones():
    line = np.linspace([0, 0, 0], [1, 2, 3], 11)
    goal, *marks = path_marks(Paths(line, [line * np.nan, *[line] * 200], np.array([5, np.nan, 7])), extent=1)
    assert (goal.shape, goal.start.tolist()) == (BALL, [5, 2, 7])
    assert [mark.shape for mark in marks].count(ROD) == 10
    assert len(marks) + 1 == MOST_MARKS
    assert np.isfinite([mark.start for mark in marks]).all()


@pytest.mark.parametrize(("suffix", "library", "backend"), [("mp4", "EGL", ""), ("gif", "OSMesa", "osmesa")])
def test_a_video_shows_motion_and_the_search(tmp_path, suffix, library, backend):
    if not find_library(library):
        pytest.skip(f"needs lib{library}")
    video = tmp_path / f"mon vidéo.{suffix}"
    command = [sys.executable, "-m", "pmda_ros", "run", "arm_reach", *SHORT, "--video", video]
    # A backend that an earlier test loaded in this process has left its name in the environment.
    environment = {name: value for name, value in os.environ.items() if name != "PYOPENGL_PLATFORM"}
    result = subprocess.run(command, env=environment | {"MUJOCO_GL": backend}, capture_output=True, check=False)
    assert not result.stderr
    _, *frames = imageio_ffmpeg.read_frames(video)
    assert len(frames) in (5, 6)
    first, last = (np.frombuffer(frames[i], np.uint8).reshape(480, 640, 3).astype(int) for i in (0, -1))
    assert (abs(last - first) > 50).sum() > 500
    red, green, blue = last.T
    assert ((green > red + 50) & (green > blue + 30)).sum() > 50  # the goal
    assert ((red > green + 30) & (blue > green + 30)).sum() > 50  # explored paths


@pytest.mark.parametrize(
    ("option", "name", "cause"),
    [("--plot", "a.txt", ".png"), ("--video", "a.avi", ".mp4"), ("--plot", "absent/a.png", "cannot be written")],
)
def test_a_file_that_cannot_be_written_is_refused_before_the_run(capsys, tmp_path, option, name, cause):
    assert main(["run", "cartpole", option, str(tmp_path / name)]) == 2
    output, errors = capsys.readouterr()
    assert cause in errors
    assert not output
    assert not list(tmp_path.iterdir())
