"""Records that Python and compiled code share, passed as one address.

A tuple of arrays is copied and reference-counted at every call, and a jitclass defeats the disk cache.
A Record is a block of 8-byte slots: a number takes one, an array its address and shape. Python owns the arrays.
"""

import inspect
from typing import Annotated, Any, ClassVar, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, infer_getattr, lower_cast, models, register_model, unbox
from numpy.typing import NDArray

from pmda_ros.native.numba_internals import (
    AttributeTemplate,
    Conversion,
    lower_getattr_generic,
    lower_setattr_generic,
    populate_array,
)

Vector = Annotated[NDArray[np.float64], types.float64[::1]]
Matrix = Annotated[NDArray[np.float64], types.float64[:, ::1]]
Ints = Annotated[NDArray[np.int64], types.int64[::1]]
IntMatrix = Annotated[NDArray[np.int64], types.int64[:, ::1]]
CInt = Annotated[int, types.intc]

SLOT = ir.IntType(64)
SLOT_BYTES = 8
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, None: types.void}


def numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[1]
    return getattr(annotation, "_numba_type_", None) or SCALARS[annotation]


class RecordType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]], base: "RecordType | None") -> None:
        self.fields, self.base = fields, base
        super().__init__(name)

    def can_convert_to(self, _: Any, other: Any) -> Any:
        """A record starts with its base's slots, so it can stand in for it."""
        if self.base is None:
            return None
        return Conversion.safe if other == self.base else self.base.can_convert_to(_, other)


class Record:
    """Subclasses declare their fields as annotations. Fields that are not given start as zero or empty."""

    _numba_type_: ClassVar[Any] = None
    _size: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        base = cls._numba_type_
        fields = dict(base.fields) if base else {}
        for name, annotation in inspect.get_annotations(cls, eval_str=True).items():
            kind = numba_type(annotation)
            fields[name] = (cls._size, kind)
            setattr(cls, name, _property(name, cls._size, kind))
            cls._size += 1 + getattr(kind, "ndim", 0)
        cls._numba_type_ = RecordType(f"{cls.__module__}.{cls.__name__}", fields, base)

    def __init__(self, **values: Any) -> None:
        # The padding keeps two threads' records off one cache line.
        block = np.zeros(self._size + 8, np.int64)
        self._ints, self._reals = block.data, block.view(np.float64).data
        self._owned: dict[str, Any] = {}
        self.address: int = block.ctypes.data
        for name, value in values.items():
            getattr(type(self), name).fset(self, value)

    def keep_alive(self, *owners: Any) -> None:
        """Hold on to the owners of memory that the record has only the address of."""
        self._owned[" "] = owners


def _property(name: str, slot: int, kind: Any) -> property:
    def own(record: Record, value: Any) -> None:
        if isinstance(kind, RecordType):
            words = [value.address]
        else:
            value = np.ascontiguousarray(value, str(kind.dtype))
            if value.ndim != kind.ndim:
                raise TypeError(f"{name} must have {kind.ndim} dimensions")
            words = [value.ctypes.data, *value.shape]
        record._owned[name] = value
        for offset, word in enumerate(words):
            record._ints[slot + offset] = word

    if kind == types.float64:
        return property(lambda r: r._reals[slot], lambda r, value: r._reals.__setitem__(slot, value))
    if kind in (types.int64, types.boolean):
        return property(lambda r: r._ints[slot], lambda r, value: r._ints.__setitem__(slot, int(value)))
    return property(lambda r: r._owned[name], own)


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, SLOT)


@infer_getattr
class _RecordAttributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        return kind.fields[name][1] if name in kind.fields else None


@unbox(RecordType)
def _unbox(_: RecordType, record: Any, context: Any) -> NativeValue:
    address = context.pyapi.object_getattr_string(record, "address")
    value = context.pyapi.long_as_longlong(address)
    context.pyapi.decref(address)
    return NativeValue(value)


@lower_cast(RecordType, RecordType)
def _as_base(_context: Any, _builder: Any, _source: Any, _target: Any, address: Any) -> Any:
    return address


def _slot_pointer(builder: Any, address: Any, slot: int, element: Any) -> Any:
    slots = builder.inttoptr(address, SLOT.as_pointer())
    return builder.bitcast(builder.gep(slots, [SLOT(slot)]), element.as_pointer())


@lower_getattr_generic(RecordType)
def _read_field(context: Any, builder: Any, kind: RecordType, address: Any, name: str) -> Any:
    slot, field = kind.fields[name]
    if not isinstance(field, types.Array):
        return context.unpack_value(builder, field, _slot_pointer(builder, address, slot, context.get_data_type(field)))
    data = builder.load(_slot_pointer(builder, address, slot, context.get_data_type(field.dtype).as_pointer()))
    shape = [builder.load(_slot_pointer(builder, address, slot + 1 + axis, SLOT)) for axis in range(field.ndim)]
    strides = [builder.mul(size, SLOT(SLOT_BYTES)) for size in shape[1:]] + [SLOT(SLOT_BYTES)]
    array = context.make_array(field)(context, builder)
    populate_array(array, data=data, shape=shape, strides=strides, itemsize=SLOT(SLOT_BYTES), meminfo=None)
    return array._getvalue()


@lower_setattr_generic(RecordType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    slot, field = signature.args[0].fields[name]
    if isinstance(field, types.Array | RecordType):
        raise TypeError(f"compiled code cannot rebind {name}")
    value = context.cast(builder, arguments[1], signature.args[1], field)
    context.pack_value(builder, field, value, _slot_pointer(builder, arguments[0], slot, context.get_data_type(field)))
