"""The tasks and models that come with the package."""

import functools
import os
from pathlib import Path

from pmda_ros.errors import InputError, unknown_name


@functools.cache
def share_directory() -> Path:
    """Return the folder that holds config/ and models/: the checkout, or share/pmda_ros of the install prefix."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package.parent, *(parent / "share" / "pmda_ros" for parent in package.parents)):
        if (folder / "config" / "tasks" / "cartpole.yaml").is_file():
            return folder
    raise InputError("the shipped tasks are missing from this installation of pmda_ros")


def shipped_tasks() -> dict[str, Path]:
    return {path.stem: path for path in sorted((share_directory() / "config" / "tasks").glob("*.yaml"))}


def find_task(name: str | Path) -> Path:
    """Return the file of a shipped task or of a path."""
    # Unlike pathlib's, these two do not raise on an unknown ~user or an unreadable folder.
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.isfile(path):  # noqa: PTH113
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"the task file {path} does not exist, or is not a readable file")
    shipped = shipped_tasks()
    if str(name) not in shipped:
        raise unknown_name("task", str(name), shipped)
    return shipped[str(name)]
