"""What a result came from: the source code, the libraries and the computer."""

import ast
import functools
import hashlib
import inspect
import os
import platform
import re
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from pmda_ros.tasks.shipped import share_directory

PACKAGE = Path(__file__).parents[2]
LIBRARIES = ("pmda_ros", "mujoco", "numba", "numpy", "scipy", "gymnasium", "cma", "PyXAB", "scikit-learn", "optuna")


@functools.cache
def versions() -> dict[str, str]:
    installed = {name: each.version for name in LIBRARIES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}


@functools.cache
def hardware() -> dict[str, Any]:
    names = re.findall(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": names[0] if names else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": platform.platform(),
    }


@functools.cache
def code_digest(function: Callable[..., Any]) -> str:
    """Digest a function's file, all it imports from this package, the shipped tasks and the libraries' versions."""
    sources, waiting = set(), [Path(inspect.getfile(function))]
    while waiting:
        if (source := waiting.pop()) not in sources and source.is_file():
            sources.add(source)
            waiting += _imported_by(source)
    shipped = [path for folder in ("config/tasks", "models") for path in (share_directory() / folder).glob("*.*")]
    parts = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in (*sources, *shipped))
    return hashlib.sha256(repr((parts, versions())).encode()).hexdigest()[:16]


@functools.cache
def _imported_by(source: Path) -> list[Path]:
    """Return the files that a file's imports may stand for, those within functions too."""
    names = [name.split(".") for name in _imported_names(ast.parse(source.read_bytes()))]
    modules = [PACKAGE.parent.joinpath(*name) for name in names if name[0] == PACKAGE.name]
    return [path for module in modules for path in (module.with_suffix(".py"), module / "__init__.py")]


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
