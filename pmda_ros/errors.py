"""The errors that users see, and help for misspelt names."""

import difflib
import importlib.util
from collections.abc import Iterable

MOST_NAMES_SHOWN = 12


class InputError(ValueError):
    """Bad input. The message names the cause and is shown without a traceback."""


class PlanningError(RuntimeError):
    """No simulation gave a valid plan."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """Return an error that lists the valid names, nearest first."""
    names = [candidate for candidate in dict.fromkeys(valid) if candidate]
    name = name[:200]
    if not names:
        return InputError(f"unknown {kind} {name!r}; there are none")
    names.sort(key=lambda candidate: -difflib.SequenceMatcher(None, candidate.lower(), name.lower()).ratio())
    nearest = names[:MOST_NAMES_SHOWN]
    more = f" and {len(names) - len(nearest)} more" if len(names) > len(nearest) else ""
    return InputError(f"unknown {kind} {name!r}; valid names, nearest first: {', '.join(nearest)}{more}")


def require_extra(extra: str, *libraries: str) -> None:
    """Refuse to go on without these libraries of an optional extra. Call it before importing them."""
    for library in libraries:
        if importlib.util.find_spec(library) is None:
            raise InputError(f"this needs {library}; install pmda_ros with its {extra!r} extra")
