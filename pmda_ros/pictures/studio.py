"""The viewer's process: MuJoCo Studio, showing what arrives through a pipe.

It gets the model, and answers once it has started. After that, each empty message asks for one state.
"""

import contextlib
import os
import sys
import threading
from multiprocessing.connection import Connection

import mujoco
from mujoco.studio import launch_thread, messages, plugin, ux, viewer_protocol
from mujoco.studio.app import inputs

from pmda_ros.native.record import Vector
from pmda_ros.pictures.camera import home_view
from pmda_ros.pictures.paths import Paths, path_marks
from pmda_ros.pictures.view import SHOWN_STATE

NICENESS = 10  # the planner comes first


class Display(plugin.ViewerPlugin):
    """Takes the place of Studio's own panels, whose controls could not act on the robot."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._mouse = pipe, ux.UxState()
        self._arrived: tuple[Vector, Paths | None] | None = None
        self._asked = False

    def listen(self) -> None:
        """Take in states, on another thread, until the other process ends or lets go."""
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._arrived = self._pipe.recv()

    @messages.handler
    def on_update(self, _: messages.UpdateEvent) -> None:
        viewer = self.viewer
        model, data = viewer.model, viewer.data
        if self._arrived:
            (state, paths), self._arrived, self._asked = self._arrived, None, False
            mujoco.mj_setState(model, data, state, SHOWN_STATE)
            mujoco.mj_fwdKinematics(model, data)
            marks = path_marks(paths, model.stat.extent) if paths else []
            viewer.extra_geoms[:] = [mark.write(mujoco.MjvGeom()) for mark in marks]
        if not self._asked:
            self._asked = True
            with contextlib.suppress(ConnectionError):
                self._pipe.send_bytes(b"")
        if viewer.client_camera is None:  # a browser moves its camera itself
            inputs.handle_mouse_events(model, data, viewer.camera, viewer.vis_options, viewer.perturb, self._mouse)


def main(pipe: Connection) -> None:
    model, in_browser = pipe.recv()
    if in_browser:
        from mujoco.studio.web_viewer import WebViewer as Studio
    else:
        from mujoco.studio.native_viewer import NativeViewer as Studio  # type: ignore[no-redef]

    os.nice(NICENESS)
    display = Display(pipe)
    viewer_end, own_end = launch_thread.make_thread_endpoints()
    # Unless private, the page is served to the whole network, with no password.
    config = viewer_protocol.ViewerConfig(title="pmda", private=True)
    studio = Studio(config, viewer_end, model=model, plugins=[display], camera=home_view(model))
    pipe.send_bytes(b"")

    def listen_then_exit() -> None:
        display.listen()
        own_end.send_to_viewer(messages.ExitEvent())

    threading.Thread(target=listen_then_exit, daemon=True).start()
    viewer_protocol.run_viewer_loop(studio)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
