"""The raw rows of an experiment: a file of JSON lines that is only ever appended to."""

import fcntl
import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pmda_ros.errors import InputError

FORMAT = 1
Row = dict[str, Any]


def as_json(value: Any, **options: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist(), **options)  # NumPy's numbers too


class RowFile:
    """A line holds a `key` (function, code, job, and for a timing the hardware) and its `result`.

    A line with `finished` marks the end of a whole run. Timings before it are not used again.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self._lines: dict[str, Row] = {}
        try:
            self._read(path)
        except BaseException:
            self._file.close()
            raise

    def close(self) -> None:
        self._file.close()

    def find(self, key: Row) -> Row | None:
        return self._lines.get(as_json(key, sort_keys=True))

    def from_other_code(self, function: str, code: str) -> int:
        keys = (line["key"] for line in self._lines.values())
        return sum(key["function"] == function and key["code"] != code for key in keys)

    def append(self, line: Row) -> None:
        text = as_json({"format": FORMAT, "time": datetime.now(UTC).isoformat(timespec="seconds"), **line})
        self._file.write(f"{text}\n".encode())
        self._file.flush()
        os.fsync(self._file.fileno())
        self._take(json.loads(text))  # so that a fresh row and a stored one have the same types

    def _read(self, path: Path) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another run is writing it; wait, or choose another folder") from None
        self._file.seek(0)
        text = b"\n"
        for number, text in enumerate(self._file, 1):
            try:
                line = json.loads(text)
            except ValueError:
                continue  # torn by a kill; its job runs again
            if not isinstance(line, dict) or line.get("format") != FORMAT:
                raise InputError(f"{path}:{number}: not a row of format {FORMAT}; choose another folder")
            self._take(line)
        if not text.endswith(b"\n"):
            self._file.write(b"\n")

    def _take(self, line: Row) -> None:
        if line.get("finished"):
            self._lines = {name: each for name, each in self._lines.items() if "timed_on" not in each["key"]}
        elif "key" in line and "result" in line:
            self._lines[as_json(line["key"], sort_keys=True)] = line
