"""Tables of settings: each setting is declared once, with its type, range and description."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from pmda_ros.errors import InputError, unknown_name

Place = Sequence[str | int]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        declared = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and bool not in (declared, *get_args(declared)):
            raise ValueError("true or false makes no sense here")
        return value


AnyTable = TypeVar("AnyTable", bound=Table)


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def validate(table: type[AnyTable], values: Mapping[str, Any], locate: Callable[[Place], str] = dotted) -> AnyTable:
    """Fill a table, or raise one InputError. `locate` turns a key path into the words that lead the message."""
    try:
        return table.model_validate(values)
    except ValidationError as failure:
        # A misspelt key also causes a "missing" error, and a union fails once per branch; the deepest says most.
        error = max(failure.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    place, owner = _follow(table, values, error["loc"])
    if error["type"] == "extra_forbidden":
        problem = str(unknown_name("key", str(place[-1]), owner.model_fields))
    elif error["type"] == "missing":
        place, problem = [*place, error["loc"][-1]], "is required"
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    else:
        problem = f"{error['msg'].replace('Input should', 'should')}, not {error['input']!r:.60}"
    raise InputError(f"{locate(place)}: {problem}")


def _follow(table: type[Table], values: Any, location: Place) -> tuple[list[str | int], type[Table]]:
    """Return the user's own keys in pydantic's location, and the table that holds the last of them."""
    place: list[str | int] = []
    owner, inner = table, table
    for key in location:
        if (isinstance(values, Mapping) and key in values) or (isinstance(values, list) and isinstance(key, int)):
            place.append(key)
            values, owner = values[key], inner  # type: ignore[index]
            field = inner.model_fields.get(str(key))
            inner = (field and nested_table(field.annotation)) or inner
    return place, owner


def nested_table(annotation: Any) -> type[Table] | None:
    """Return the table that a setting's type is or contains."""
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Table):
        return annotation
    return next(filter(None, map(nested_table, get_args(annotation))), None)
