"""judo's own Python environment in the cache folder, and a process that runs in it."""

import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from rich.console import Console

from pmda_ros.errors import InputError
from pmda_ros.native.cache import cache_root

JUDO_VERSION = "0.1.0"
SHARED = ("mujoco-core", "numpy")  # at our versions
IMPORTED_BY_CONTROLLER = ("scipy", "omegaconf", "requests", "pillow", "trimesh", "viser>=1,<2")


class Ask(Protocol):
    def __call__(self, name: str, /, **arguments: Any) -> Any: ...


def folder() -> Path:
    return cache_root() / f"judo-{JUDO_VERSION}-mujoco-{version('mujoco')}-python-{sysconfig.get_python_version()}"


def _meshes() -> Path:
    """judo downloads meshes unless this folder exists. Its two small tasks use none."""
    return Path(sysconfig.get_path("platlib", "venv", {"platbase": str(folder())})) / "judo" / "models" / "meshes"


def is_installed() -> bool:
    return _meshes().is_dir()


def install() -> None:
    pip = [str(folder() / "bin" / "python"), "-I", "-m", "pip", "install", "--quiet"]
    commands = (
        [sys.executable, "-m", "venv", "--clear", str(folder())],
        [*pip, *(f"{name}=={version(name)}" for name in SHARED), *IMPORTED_BY_CONTROLLER],
        [*pip, "--no-deps", f"judo-rai=={JUDO_VERSION}"],  # it asks for an older MuJoCo
    )
    with Console(stderr=True).status(f"Installing judo {JUDO_VERSION} in {folder()}"):
        for command in commands:
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
            if done.returncode:
                raise InputError(f"cannot install judo in {folder()}: {' '.join(done.stdout.splitlines()[-3:])}")
    _meshes().mkdir()


@contextmanager
def peer() -> Iterator[Ask]:
    """Yield a way to call the functions of judo_peer.py."""
    command = [str(folder() / "bin" / "python"), "-I", str(Path(__file__).with_name("peer.py"))]
    # Idle BLAS threads spin, which would count against judo.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment, process_group=0
    ) as process:

        def ask(name: str, /, **arguments: Any) -> Any:
            assert process.stdout
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise InputError(f"judo has failed; remove {folder()} to have it installed again")
            return json.loads(answer)

        try:
            yield ask
        finally:
            process.kill()
