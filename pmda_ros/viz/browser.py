"""The viewer's process without a display: MuJoCo Studio's page, showing what arrives through a pipe."""

import contextlib
import threading
from multiprocessing.connection import Connection

import mujoco
from mujoco.studio import launch_thread, messages, plugin, viewer_protocol
from mujoco.studio.web_viewer import WebViewer

from pmda_ros.native.record import Vector
from pmda_ros.viz.camera import home_view
from pmda_ros.viz.paths import Paths
from pmda_ros.viz.view import join_run, take_state


class Display(plugin.ViewerPlugin):
    """Takes the place of Studio's own panels, whose controls could not act on the robot."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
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
            marks = take_state(model, data, state, paths)
            viewer.extra_geoms[:] = [mark.write(mujoco.MjvGeom()) for mark in marks]
        if not self._asked:
            self._asked = True
            with contextlib.suppress(ConnectionError):
                self._pipe.send_bytes(b"")


def show(pipe: Connection, model: mujoco.MjModel) -> None:
    display = Display(pipe)
    viewer_end, own_end = launch_thread.make_thread_endpoints()
    # Unless private, the page is served to the whole network, with no password.
    config = viewer_protocol.ViewerConfig(title="pmda", private=True)
    studio = WebViewer(config, viewer_end, model=model, plugins=[display], camera=home_view(model, mujoco.MjvCamera()))
    pipe.send_bytes(b"")

    def listen_then_exit() -> None:
        display.listen()
        own_end.send_to_viewer(messages.ExitEvent())

    threading.Thread(target=listen_then_exit, daemon=True).start()
    viewer_protocol.run_viewer_loop(studio)


if __name__ == "__main__":
    show(*join_run())
