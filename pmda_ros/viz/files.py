"""Checks to make before a run, so that no run is wasted on a picture that cannot be written."""

import importlib.util
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pmda_ros.errors import InputError


def check_output(path: Path, suffixes: Sequence[str], library: str) -> None:
    """Refuse a file that `library` could not write. A file that exists is left as it is."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name should end in {' or '.join(suffixes)}")
    try:
        with path.open("ab") if path.exists() else tempfile.TemporaryFile(dir=path.parent):
            pass
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    if importlib.util.find_spec(library) is None:
        raise InputError(f"{path}: needs {library}; install pmda_ros with its 'pictures' extra")
