"""A YAML file that remembers where each key stands, so that errors can point at it."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CollectionEndEvent, CollectionStartEvent, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from pmda_ros.errors import InputError
from pmda_ros.table import Place, dotted

MOST_BYTES = 256 * 1024
MOST_NESTING = 12
MOST_VALUES = 100_000  # once aliases are expanded


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse YAML 1.2, in which `1e-3` is a number and a repeated key is an error."""
    try:
        nesting = 0
        for event in YAML().parse(text):
            nesting += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if nesting > MOST_NESTING:
                raise InputError(f"{source}:{event.start_mark.line + 1}: nested deeper than {MOST_NESTING} levels")
        return YAML().load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = str(error.problem).split(" with value")[0]
        raise InputError(f"{source}:{mark.line + 1}: {problem}") from None
    except (YAMLError, ValueError, TypeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{source}: not readable as UTF-8 or UTF-16 YAML: {' '.join(str(error).split())}") from None


class Document:
    def __init__(self, path: Path, overrides: Mapping[str, Any] | None = None) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if len(content) > MOST_BYTES:
            raise InputError(f"{path}: larger than the limit of {MOST_BYTES // 1024} KB")
        self._parsed = parse_yaml(content, str(path))
        if not isinstance(self._parsed, Mapping):
            raise InputError(f"{path}: should hold keys and values, such as `model: robot.xml`")
        self._values_left = MOST_VALUES
        self.values: dict[str, Any] = self._plain(self._parsed, 0)
        self._overridden = [key.split(".") for key in overrides or {}]
        for key, value in (overrides or {}).items():
            self._override(key, value)

    def _plain(self, value: Any, nesting: int) -> Any:
        self._values_left -= 1
        if self._values_left < 0 or nesting > MOST_NESTING:
            raise InputError(f"{self.path}: its aliases expand beyond {MOST_VALUES} values or {MOST_NESTING} levels")
        if isinstance(value, Mapping):
            # A key with nothing after it, such as a section whose lines are commented out, takes its default.
            return {str(key): self._plain(item, nesting + 1) for key, item in value.items() if item is not None}
        return [self._plain(item, nesting + 1) for item in value] if isinstance(value, list) else value

    def _override(self, key: str, value: Any) -> None:
        *sections, last = ("planner.name" if key == "planner" and isinstance(value, str) else key).split(".")
        holder = self.values
        for section in sections:
            if section == "planner" and isinstance(holder.get(section), str):
                holder[section] = {"name": holder[section]}
            holder = holder.setdefault(section, {})
            if not isinstance(holder, dict):
                raise InputError(f"setting {key}: {section} has no keys of its own")
        holder[last] = value

    def locate(self, place: Place) -> str:
        """Return `file:line: key.path`, or the key alone if it was set from outside the file."""
        keys = list(map(str, place))
        if keys and any(keys[: len(key)] == key[: len(keys)] for key in self._overridden if len(key) <= len(keys) + 1):
            return f"setting {dotted(place)}"
        line, holder = "", self._parsed
        for key in place:
            if isinstance(holder, Mapping) and key in (holder.lc.data or ()):  # type: ignore[attr-defined]
                line, holder = f":{holder.lc.key(key)[0] + 1}", holder[key]  # type: ignore[attr-defined]
        return f"{self.path}{line}: {dotted(place)}".rstrip(": ")

    @contextlib.contextmanager
    def blame(self, *place: str | int) -> Iterator[None]:
        """Lead any InputError of the block with its place."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.locate(place)}: {error}") from None
