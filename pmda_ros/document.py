"""A YAML file that remembers where each key stands, so that errors can point at it."""

import contextlib
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from pmda_ros.errors import InputError
from pmda_ros.table import Place, dotted

MOST_BYTES = 64 * 1024
MOST_NESTING = 12
MOST_VALUES = 10_000  # once aliases are expanded


def parse_yaml(text: str, source: str) -> Any:
    """Parse YAML 1.2, in which `1e-3` is a number and a repeated key is an error."""
    try:
        _check_size(text, source)
        with warnings.catch_warnings(action="ignore"):  # about style, such as an anchor that is used again
            return YAML().load(text)
    except InputError:
        raise
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = " ".join(str(error.problem).split(" with value")[0].split())
        # An unclosed bracket or quote is noticed only lines later.
        began = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{source}:{mark.line + 1}: {problem}{began}") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        raise InputError(f"{source}: not readable as YAML: {' '.join(str(error).split()):.200}") from None


def _check_size(text: str, source: str) -> None:
    """Measure the document as its aliases would expand it, without building it."""
    values = 0
    unclosed: list[tuple[str | None, int]] = []  # anchor, and the values before it
    sizes: dict[str | None, int] = {}
    for event in YAML().parse(text):
        if isinstance(event, CollectionStartEvent):
            unclosed.append((event.anchor, values))
            sizes[event.anchor], values = MOST_VALUES, values + 1  # an alias within itself never ends
        elif isinstance(event, CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = values - before
        elif isinstance(event, AliasEvent | ScalarEvent):
            values += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if len(unclosed) > MOST_NESTING:
            raise InputError(f"{source}:{event.start_mark.line + 1}: nested deeper than {MOST_NESTING} levels")
        if values > MOST_VALUES:
            raise InputError(f"{source}:{event.start_mark.line + 1}: over {MOST_VALUES} values, with aliases expanded")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path}: larger than the limit of {MOST_BYTES // 1024} KB")
        text = content.decode(json.detect_encoding(content))  # YAML has JSON's rule for encodings
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not readable as UTF-8 or UTF-16; save the file as UTF-8") from None
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    # The parser takes no tabs. They can stand for spaces unless the nesting depends on how wide one is.
    by_tab, by_space = (re.search(rf"^(?=[ \t]*{blank})[ \t]+[^\s#]", text, re.MULTILINE) for blank in "\t ")
    if by_tab and by_space:
        line = text.count("\n", 0, by_tab.start()) + 1
        raise InputError(f"{path}:{line}: indented with a tab, but spaces are used too; indent with spaces")
    return text.expandtabs(2)


class Document:
    def __init__(self, path: Path, overrides: Mapping[str, Any] | None = None) -> None:
        self.path = path
        self._parsed = parse_yaml(_read(path), str(path))
        if not isinstance(self._parsed, Mapping):
            raise InputError(f"{path}: should hold keys and values, such as `model: robot.xml`")
        self.values: dict[str, Any] = self._plain(self._parsed, 0)
        self._overridden: list[list[str]] = []
        for key, value in (overrides or {}).items():
            self._override(key, value)

    def written_keys(self, section: str) -> list[str]:
        """Return the keys that the file itself has in a section."""
        return list(map(str, written)) if isinstance(written := self._parsed.get(section), Mapping) else []

    def _plain(self, value: Any, nesting: int) -> Any:
        """Return a copy in Python's own types, in which no two places share a value."""
        if nesting > MOST_NESTING:
            raise InputError(f"{self.path}: nested deeper than {MOST_NESTING} levels, with aliases expanded")
        if isinstance(value, Mapping):
            return {str(key): self._plain(item, nesting + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._plain(item, nesting + 1) for item in value]
        return bool(value) if isinstance(value, ScalarBoolean) else value

    def _override(self, key: str, value: Any) -> None:
        *sections, last = ("planner.name" if key == "planner" and isinstance(value, str) else key).split(".")
        self._overridden.append([*sections, last])
        holder = self.values
        for section in sections:
            if section == "planner" and isinstance(holder.get(section), str):
                holder[section] = {"name": holder[section]}
            if holder.get(section) is None:
                holder[section] = {}
            holder = holder[section]
            if not isinstance(holder, dict):
                raise InputError(f"setting {key}: {section} has no keys of its own")
        if value is None and last in holder:
            del holder[last]
        else:
            holder[last] = self._plain(value, 0)

    def locate(self, place: Place) -> str:
        """Return `file:line: key.path`, or the key alone if it was set from outside the file."""
        keys = list(map(str, place))
        line, holder, found = "", self._parsed, 0
        for key in keys:
            written = {str(each): each for each in holder} if isinstance(holder, Mapping) else {}
            if key not in written:
                break
            if written[key] in (holder.lc.data or ()):  # not so if it was merged in with <<
                line = f":{holder.lc.key(written[key])[0] + 1}"
            holder, found = holder[written[key]], found + 1
        for setting in self._overridden:
            if keys[: len(setting)] == setting or (found < len(keys) and setting[: len(keys)] == keys):
                return f"setting {dotted(place)}"
        return f"{self.path}{line}: {dotted(place)}".rstrip(": ")

    @contextlib.contextmanager
    def blame(self, *place: str | int) -> Iterator[None]:
        """Lead any InputError of the block with its place."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.locate(place)}: {error}") from None
