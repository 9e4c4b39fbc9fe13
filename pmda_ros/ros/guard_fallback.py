"""What outlives the guard, however it ends: a mark for its successor, and the switch to a holding controller."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from pmda_ros.errors import InputError

SWITCH = ["ros2", "control", "switch_controllers"]
# The shell reads until the guard's end of the pipe closes, which even SIGKILL brings about.
AFTER_INPUT = ["sh", "-c", 'read -r _; exec "$@"', "sh"]


class Fallback:
    def __init__(self, guard: str, controller: str, holding_controller: str | None) -> None:
        """`guard` and `controller` are the full names of nodes."""
        name = f"pmda-guard-{os.getuid()}-{os.environ.get('ROS_DOMAIN_ID', '0')}-{quote(guard, safe='')}"
        self._mark = Path(tempfile.gettempdir(), name)
        self.inherited = self._mark.exists()  # a guard before this one commanded the robot, and left no stop
        self._engaged = False
        self._switch = self._switch_command(controller, holding_controller) if holding_controller else None

    def engage(self) -> None:
        """Call this before each command."""
        if self._engaged:
            return
        self._mark.touch()
        if self._switch:
            # In a session of its own, it does not share the guard's Ctrl-C.
            self._waiter = subprocess.Popen(AFTER_INPUT + self._switch, stdin=subprocess.PIPE, start_new_session=True)
        self._engaged = True

    def left_safe(self) -> None:
        self._mark.unlink(missing_ok=True)

    def _switch_command(self, controller: str, holding_controller: str) -> list[str]:
        namespace, _, name = controller.rpartition("/")
        if not name:
            raise InputError("parameter controller: is required, to switch from it to robot.holding_controller")
        # The trial takes a second, which a restarted guard does not have.
        if not self.inherited and not _can_switch():
            raise InputError(f"robot.holding_controller: needs `{' '.join(SWITCH)}`, from the package ros2controlcli")
        manager = f"{namespace}/controller_manager"
        return [*SWITCH, "--deactivate", name, "--activate", holding_controller, "--strict", "-c", manager]


def _can_switch() -> bool:
    found = shutil.which(SWITCH[0]) is not None
    return found and subprocess.run([*SWITCH, "--help"], capture_output=True, check=False).returncode == 0
