"""Compiled code, kept between runs. A cache that is damaged or cannot be written costs only the time to compile."""

import contextlib
import functools
import hashlib
import inspect
import logging
import os
import re
import sys
import uuid
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs

from pmda_ros.native.numba_internals import NullCache, deserialise, serialise

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^from pmda_ros\.([\w.]+) import", re.MULTILINE)
CHECKSUM_BYTES = hashlib.sha256().digest_size

logger = logging.getLogger("pmda_ros.cache")


def cache_root() -> Path:
    return Path(os.environ.get("PMDA_CACHE_DIR") or platformdirs.user_cache_dir("pmda_ros"))


@functools.cache
def _library_versions() -> str:
    return " ".join([sys.version, *map(version, ("llvmlite", "numba", "numpy", "mujoco"))])


@functools.cache
def source_digest(source: Path) -> str:
    """Digest a file and all it imports from this package: Numba misses edits to a callee in another file."""
    text = source.read_text(encoding="utf-8")
    imported = [PACKAGE.joinpath(*module.split(".")).with_suffix(".py") for module in IMPORT.findall(text)]
    parts = [_library_versions(), text, *(source_digest(path) for path in imported if path.is_file())]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


class CodeCache(NullCache):
    """One function's machine code: a file for each signature and processor, led by its checksum.

    Numba's own cache trusts what it reads, raises if a write fails, and falls back on the package's folder.
    """

    write_failed = False  # for any function, in this process

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._digest = source_digest(Path(inspect.getfile(function)))
        self._captured = inspect.getclosurevars(function).nonlocals if function.__closure__ else {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(code).digest():
            return None
        return deserialise(code, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses in this process
            return
        file, code = self._file(signature, result.codegen), serialise(result)
        unfinished = file.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(hashlib.sha256(code).digest() + code)
            unfinished.replace(file)
        except OSError as error:
            with contextlib.suppress(OSError):
                unfinished.unlink()
            if not CodeCache.write_failed:
                logger.warning(
                    "cannot keep compiled code in %s (%s), so each start compiles it again; "
                    "set PMDA_CACHE_DIR to a folder that can be written",
                    cache_root(),
                    error.strerror,
                )
            CodeCache.write_failed = True

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple(), self._captured)).encode()).hexdigest()[:16]
        return cache_root() / self._digest / f"{self._name}-{variant}.code"
