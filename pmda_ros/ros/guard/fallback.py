"""What outlives the guard, however it ends: a flag file for its successor, and the switch to a holding controller.

Run as a module, it waits for its standard input to close, and then makes the switch.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from pmda_ros.errors import InputError

SWITCH = ["ros2", "control", "switch_controllers"]
# Seconds. ros2 control waits for ever, and would switch whichever controller manager is started next.
LONGEST_SWITCH = 15.0
LONGEST_TRIAL = 60.0


class Fallback:
    def __init__(self, guard: str, controller: str, holding_controller: str | None) -> None:
        """`guard` and `controller` are the full names of nodes."""
        name = f"{os.getuid()}-{os.environ.get('ROS_DOMAIN_ID', '0')}-{quote(guard, safe='')}"
        self._flag_file = Path(tempfile.gettempdir(), f"pmda-guard-{name}")
        self._log = self._flag_file.with_name(f"pmda-switch-{name}.log")
        self.inherited = self._flag_file.exists()  # a guard before this one commanded the robot, and left no stop
        self._engaged = False
        self._switch = self._switch_command(controller, holding_controller) if holding_controller else None

    def engage(self) -> None:
        """Call this before each command."""
        if self._engaged:
            return
        self._flag_file.touch()
        if self._switch:
            # It reads until this end of the pipe closes, which even SIGKILL brings about.
            # In a session of its own, it does not share the guard's Ctrl-C.
            command = [sys.executable, "-m", __name__, str(self._log), str(LONGEST_SWITCH), *self._switch]
            self._waiter = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        self._engaged = True

    def left_safe(self) -> None:
        self._flag_file.unlink(missing_ok=True)

    def _switch_command(self, controller: str, holding_controller: str) -> list[str]:
        namespace, _, name = controller.rpartition("/")
        if not name:
            raise InputError("parameter controller: is required, to switch from it to robot.holding_controller")
        # The trial takes a second, which a restarted guard does not have.
        if not self.inherited and _failure_of([*SWITCH, "--help"], LONGEST_TRIAL):
            raise InputError(f"robot.holding_controller: needs `{' '.join(SWITCH)}`, from the package ros2controlcli")
        manager = f"{namespace}/controller_manager"
        return [*SWITCH, "--deactivate", name, "--activate", holding_controller, "--strict", "-c", manager]


def _failure_of(command: list[str], seconds: float) -> str:
    """Run a command for so long at most. Return why it failed, or nothing."""
    # A file, as ros2 leaves a daemon behind that could hold a pipe open.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0)
        except OSError as error:
            return f"cannot run {command[0]}: {error.strerror}"
        try:
            if not (status := process.wait(seconds)):
                return ""
            cause = f"exit status {status}"
        except subprocess.TimeoutExpired:
            cause = f"no answer in {seconds:g} s"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        return ": ".join([cause, *output.read().strip().splitlines()[-1:]])


def _switch_and_log(log: Path, seconds: float, command: list[str]) -> int:
    began = time.monotonic()
    if failure := _failure_of(command, seconds):
        result = f"FAILED ({failure}); the robot may still hold its last command: use the emergency stop"
    else:
        result = f"succeeded after {time.monotonic() - began:.1f} s"
    line = f"{time.strftime('%F %T')} the guard has ended, and `{' '.join(command)}` {result}\n"
    # Whatever read the guard's output may have gone with it.
    with suppress(OSError), log.open("a", encoding="utf-8") as file:
        file.write(line)
    with suppress(OSError):
        os.write(sys.stderr.fileno(), f"pmda: {line}".encode())
    return int(bool(failure))


if __name__ == "__main__":
    sys.stdin.buffer.read()
    sys.exit(_switch_and_log(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
