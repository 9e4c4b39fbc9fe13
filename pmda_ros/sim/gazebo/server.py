"""A running Gazebo, steered through its `gz` command, which every install has."""

import json
import os
import shutil
import struct
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pmda_ros.errors import InputError
from pmda_ros.sim.gazebo.world import STATE_TOPIC, WORLD

LONGEST_ANSWER = 60  # seconds, Gazebo's start included
LONGEST_EXIT = 1.5
POLL_PERIOD = 0.02
# Standard input closes when the parent ends, however it does. The whole process group then follows.
ENDING_WITH_INPUT = ["sh", "-c", 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@"', "sh"]


def require_gazebo() -> None:
    if shutil.which("gz") is None:
        raise InputError("Gazebo's `gz` is not on the PATH; `make gazebo` installs it, as docs/simulation.md describes")


@contextmanager
def tethered(
    command: Sequence[str], environment: Mapping[str, str], output: int = 2
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program that ends, with all its children, when the block or this process does."""
    with subprocess.Popen(
        [*ENDING_WITH_INPUT, *command], env=environment, stdin=subprocess.PIPE, stdout=output, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(LONGEST_EXIT)


def private_partition() -> dict[str, str]:
    """Return the environment of a process that meets only our Gazebo, on loopback."""
    inherited = {name: value for name, value in os.environ.items() if name != "GZ_RELAY"}
    own = {"GZ_PARTITION": f"pmda_{uuid.uuid4().hex[:12]}", "GZ_IP": "127.0.0.1"}
    return inherited | own | {"GZ_TRANSPORT_IMPLEMENTATION": "zeromq"}  # the one that heeds GZ_IP


class Server:
    def __init__(self, process: subprocess.Popen[bytes], environment: Mapping[str, str]) -> None:
        self._process, self.environment = process, environment

    @classmethod
    @contextmanager
    def paused(cls, world: Path, window: bool = False) -> Iterator["Server"]:
        require_gazebo()
        environment = private_partition()
        with tethered(["gz", "sim", "-v", "1", *([] if window else ["-s"]), str(world)], environment) as process:
            yield cls(process, environment)

    def check(self) -> None:
        if (status := self._process.poll()) is not None:
            raise InputError(f"Gazebo ended with status {status}")

    def joints(self) -> dict[str, dict]:
        """Return the joints of the next state message, by name."""
        printed = self._ask("topic", "--echo", "--json-output", "--num", "1", "--topic", STATE_TOPIC)
        return {joint["name"]: joint for joint in json.loads(printed.splitlines()[0])["joint"]}

    def place(self, positions: Mapping[str, float], velocities: Mapping[str, float]) -> None:
        """Set the joints' state. No service does just that, so this adds the components that Physics acts on."""
        entities = [
            f"entities {{id: {joint['id']} {_component('JointPositionReset', positions[name])} "
            f"{_component('JointVelocityReset', velocities[name])}}}"
            for name, joint in self.joints().items()
        ]
        request = f"world_control {{pause: true}} state {{{' '.join(entities)}}}"
        self._request("control/state", "WorldControlState", request)
        for name, joint in self.joints().items():
            if abs(joint["axis1"].get("position", 0.0) - positions[name]) > 1e-6:
                raise InputError(f"Gazebo did not put joint {name!r} at its start position")

    def run(self) -> None:
        self._request("control", "WorldControl", "pause: false")

    def _request(self, service: str, message_type: str, request: str) -> None:
        types = ["--reqtype", f"gz.msgs.{message_type}", "--reptype", "gz.msgs.Boolean"]
        patience = ["--timeout", str(1000 * LONGEST_ANSWER)]
        answer = self._ask("service", "--service", f"/world/{WORLD}/{service}", *types, *patience, "--req", request)
        if "true" not in answer:
            raise InputError(f"Gazebo refused a request to {service}")

    def _ask(self, *arguments: str) -> str:
        give_up = time.monotonic() + LONGEST_ANSWER
        with tethered(["gz", *arguments], self.environment, subprocess.PIPE) as process:
            assert process.stdout is not None
            os.set_blocking(process.stdout.fileno(), False)
            printed = b""
            while time.monotonic() < give_up:
                self.check()
                status = process.poll()
                printed += process.stdout.read() or b""
                if status is not None and printed.strip():
                    return printed.decode()
                if status is not None:
                    break
                time.sleep(POLL_PERIOD)
        raise InputError(f"Gazebo gave no answer to `gz {arguments[0]}`")


def _component(name: str, value: float) -> str:
    """Return a SerializedComponent as text: its type is the FNV-1a hash of its name, and it holds a Double_V."""
    digest = 0xCBF29CE484222325
    for byte in f"gz_sim_components.{name}".encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    packed = "".join(f"\\{byte:03o}" for byte in b"\x0a\x08" + struct.pack("<d", value))
    return f'components {{type: {digest} component: "{packed}"}}'
