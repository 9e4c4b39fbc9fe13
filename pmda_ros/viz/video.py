"""Video files, and the video of an episode."""

import bisect
import contextlib
import itertools
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.sim.episode import FRAME_SECONDS, Episode
from pmda_ros.viz.camera import Camera, Image, open_gl
from pmda_ros.viz.files import check_output
from pmda_ros.viz.paths import path_marks

ENCODINGS = {
    ".mp4": "-c:v libx264 -crf 20 -pix_fmt yuv420p -movflags +faststart",
    # One palette and no dithering, so that whatever stands still is stored once.
    ".gif": "-vf split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none",
}


def check_video(path: Path) -> None:
    check_output(path, list(ENCODINGS), "imageio_ffmpeg")
    open_gl().free()


def write_video(path: Path, images: Iterable[Image], frame_seconds: float = FRAME_SECONDS) -> None:
    """Encode one or more images of the same, even size as the file's suffix says."""
    from imageio_ffmpeg import get_ffmpeg_exe  # type: ignore[import-untyped]

    images = iter(images)
    first = next(images)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {1 / frame_seconds} -i -"
    options = f"-y -loglevel fatal {source} {ENCODINGS[path.suffix.lower()]}"
    command = [get_ffmpeg_exe(), *options.split(), f"file:{path}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # its own words follow
            encoder.stdin.writelines(image.tobytes() for image in itertools.chain([first], images))
        _, complaint = encoder.communicate()
    if encoder.returncode:
        cause = " ".join(complaint.decode(errors="replace").split()) or f"status {encoder.returncode}"
        raise InputError(f"{path}: cannot be written: ffmpeg: {cause}")


def episode_images(model: mujoco.MjModel, episode: Episode) -> Iterator[Image]:
    """Yield a picture for every FRAME_SECONDS of the episode, with the paths that were newest then."""
    times = np.arange(episode.times[0], episode.times[-1] + 1e-9, FRAME_SECONDS)
    samples = np.round(np.interp(times, episode.times, np.arange(len(episode.times)))).astype(int)
    data = mujoco.MjData(model)

    def pose(sample: int) -> mujoco.MjData:
        data.qpos[:] = episode.qpos[sample]
        data.mocap_pos.flat, data.mocap_quat.flat = np.split(episode.mocap[sample], [3 * model.nmocap])
        mujoco.mj_fwdKinematics(model, data)
        return data

    with Camera(model) as camera:
        camera.include(np.concatenate([pose(sample).xipos[1:].copy() for sample in samples]))
        for time, sample in zip(times, samples, strict=True):
            known = bisect.bisect(episode.paths, time + 1e-6, key=lambda entry: entry[0])
            marks = path_marks(episode.paths[known - 1][1], model.stat.extent) if known else []
            yield camera.picture(pose(sample), marks)
