"""The viewer's process where there is a display: MuJoCo's window, showing what arrives through a pipe."""

import contextlib
import threading
from multiprocessing.connection import Connection

import mujoco
import mujoco.viewer

from pmda_ros.viz.camera import home_view
from pmda_ros.viz.view import SHORTEST_FRAME, join_run, take_state


def show(pipe: Connection, model: mujoco.MjModel) -> None:
    data = mujoco.MjData(model)
    # Without its panels, whose controls could not act on the robot.
    with mujoco.viewer.launch_passive(model, data, show_left_ui=False, show_right_ui=False) as window:
        with window.lock():
            home_view(model, window.cam)
        pipe.send_bytes(b"")  # started
        pipe.send_bytes(b"")  # and ready for a state
        while window.is_running():
            if pipe.poll(SHORTEST_FRAME):
                message, scene = pipe.recv(), window.user_scn
                with window.lock():
                    marks = take_state(model, data, *message)[: scene.maxgeom]
                    for mark, geom in zip(marks, scene.geoms, strict=False):
                        mark.write(geom)
                    scene.ngeom = len(marks)
                window.sync()
                pipe.send_bytes(b"")


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):  # the run is over
        show(*join_run())
    # GLFW is shut down at exit, which would crash a thread that still draws.
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
