"""Where compiled code is kept between runs."""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numba
import platformdirs

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^from pmda_ros\.([\w.]+) import", re.MULTILINE)


def cache_root() -> Path:
    return Path(os.environ.get("PMDA_CACHE_DIR") or platformdirs.user_cache_dir("pmda_ros"))


@functools.cache
def _library_versions() -> str:
    return " ".join(version(library) for library in ("numba", "numpy", "mujoco"))


@functools.cache
def source_digest(source: Path) -> str:
    """Digest a file and all it imports from this package: Numba misses edits to a callee in another file."""
    text = source.read_text(encoding="utf-8")
    imported = [PACKAGE.joinpath(*module.split(".")).with_suffix(".py") for module in IMPORT.findall(text)]
    parts = [_library_versions(), text, *(source_digest(path) for path in imported if path.is_file())]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def cached_under(digest: str) -> Iterator[None]:
    """Functions decorated in this block cache in their own folder; other users of Numba are unaffected."""
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_root() / digest)  # type: ignore[attr-defined]
    try:
        yield
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
