"""Tables of settings: each setting is declared once, with its type, range and description."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from pmda_ros.errors import InputError, unknown_name


def as_list(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]
Numbers = Annotated[list[Annotated[float, Field(ge=-1e12, le=1e12)]], BeforeValidator(as_list)]
Positive = Annotated[float, Field(gt=0)]
Place = Sequence[str | int]

# Pydantic's words for these name Python's types.
WORDING = {
    "model_type": "should hold keys and values",
    "dict_type": "should hold keys and values",
    "tuple_type": "should be a list",
    "float_parsing": "should be a number",
    "float_type": "should be a number",
    "string_type": "should be a name",
    "too_short": "should not be empty",
}


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if value is None and isinstance(field.default, Table | dict):
            return {}  # a section whose lines are all commented out
        if _holds_truth(value, not nested_table(field.annotation)) and not {bool, Any} & {*types_in(field.annotation)}:
            raise ValueError("true or false makes no sense here")  # pydantic would read 1 or 0
        return value


def _holds_truth(value: Any, in_mappings: bool) -> bool:
    if in_mappings and isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(_holds_truth(item, in_mappings) for item in value)
    return isinstance(value, bool)


def dotted(place: Place) -> str:
    return ".".join(key if key.isprintable() else repr(key) for key in map(str, place))


def validate[AnyTable: Table](
    table: type[AnyTable], values: Mapping[str, Any], locate: Callable[[Place], str] = dotted
) -> AnyTable:
    """Fill a table, or raise one InputError. `locate` turns a key path into the words that lead the message."""
    try:
        return table.model_validate(values)
    except ValidationError as failure:
        # A misspelt key also causes a "missing" error, and a union fails once per branch; the deepest says most.
        error = max(failure.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    place, owner = _follow(table, values, error["loc"])
    if error["type"] == "extra_forbidden":
        problem = str(unknown_name("key", str(place[-1]), owner.model_fields))
    elif error["type"] == "missing" and isinstance(error["loc"][-1], str):
        place, problem = [*place, error["loc"][-1]], "is required"
    elif error["type"] == "missing":
        problem = f"has too few items: {error['input']!r:.60}"
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "literal_error" and isinstance(error["input"], str) and "'" in error["ctx"]["expected"]:
        problem = str(unknown_name("value", error["input"], re.findall("'(.*?)'", error["ctx"]["expected"])))
    else:
        wanted = WORDING.get(error["type"], error["msg"].replace("Input should", "should"))
        given = "empty" if error["input"] is None else f"{error['input']!r:.60}"
        problem = wanted if error["type"] in ("too_short", "too_long") else f"{wanted}, not {given}"
    raise InputError(f"{locate(place)}: {problem}")


def _follow(table: type[Table], values: Any, location: Place) -> tuple[list[str | int], type[Table]]:
    """Return the user's own keys in pydantic's location, and the table that holds the last of them."""
    place: list[str | int] = []
    owner, inner, named_by_user = table, table, False
    for key in location:
        if (isinstance(values, Mapping) and key in values) or (isinstance(values, list) and key in range(len(values))):
            place.append(key)
            values, owner = values[key], inner  # type: ignore[index]
            field = None if named_by_user else inner.model_fields.get(str(key))
            inner = (field and nested_table(field.annotation)) or inner
            named_by_user = field is not None and get_origin(field.annotation) is dict
    return place, owner


def types_in(annotation: Any) -> Iterator[type]:
    """Yield the plain types that a setting's type is made of."""
    if get_origin(annotation) is None and isinstance(annotation, type):
        yield annotation
    for argument in get_args(annotation):
        yield from types_in(argument)


def nested_table(annotation: Any) -> type[Table] | None:
    """Return the table that a setting's type is or contains."""
    return next((kind for kind in types_in(annotation) if issubclass(kind, Table)), None)
