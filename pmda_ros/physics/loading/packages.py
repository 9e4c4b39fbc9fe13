"""Finding files by `package://`, with or without ROS."""

import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from pmda_ros.errors import InputError


def resolve_path(reference: str, folder: Path) -> Path:
    """Return the file of a `package://` or `file://` address, or of a path that is relative to `folder`."""
    if reference.startswith("package://"):
        package, _, inside = reference.removeprefix("package://").lstrip("/").partition("/")
        return find_package(package, folder) / unquote(inside).lstrip("/")
    if reference.startswith("file://"):
        return folder / unquote(reference.removeprefix("file://"))
    return folder / Path(reference).expanduser()


def find_package(name: str, near: Path) -> Path:
    """Return an installed package's share folder, else the package that `near` lies in or next to."""
    for folder in _candidates(name, near.resolve()):
        if os.path.isdir(folder):  # noqa: PTH112 - unlike Path's, it does not raise in a forbidden folder
            return folder
    raise InputError(
        f"cannot find the package {name!r} in AMENT_PREFIX_PATH, in ROS_PACKAGE_PATH or around {near}; "
        "source its workspace, or install it if it is a Python package"
    )


def _candidates(name: str, near: Path) -> Iterator[Path]:
    for prefix in _search_path("AMENT_PREFIX_PATH"):
        yield prefix / "share" / name
    for root in _search_path("ROS_PACKAGE_PATH"):
        yield from _packages_named(name, root, "**/package.xml")
        yield root / name
    for folder in (near, *near.parents):
        if (folder / "package.xml").is_file():
            yield from _packages_named(name, folder, "package.xml")
            yield from _packages_named(name, folder.parent, "*/package.xml")
    # Descriptions are often copied without their manifest.
    for folder in (near, *near.parents):
        yield folder / name
    # Some Python packages ship models. Finding one does not import it.
    found = importlib.util.find_spec(name) if name.isidentifier() and name != "__main__" else None
    yield from map(Path, (found and found.submodule_search_locations) or ())


def _search_path(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _packages_named(name: str, root: Path, pattern: str) -> Iterator[Path]:
    for manifest in sorted(root.glob(pattern)):
        try:
            if ElementTree.parse(manifest).findtext("name", "").strip() == name:
                yield manifest.parent
        except (ElementTree.ParseError, OSError):
            continue  # somebody else's package
