"""The one place that holds the compiler's options, and calls through function addresses."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pmda_ros.native.cache import CodeCache
from pmda_ros.native.numba_internals import uncompiled_cfunc, use_cache
from pmda_ros.native.record import numba_type

# Without Numba's runtime nothing can allocate or count references, so a search's memory is fixed when it starts.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def _signature(function: Callable[..., Any]) -> Any:
    hints = dict(inspect.get_annotations(function, eval_str=True))
    return numba_type(hints.pop("return"))(*map(numba_type, hints.values()))


def compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first call, to run without the GIL. Arrays that it is given stay owned by the caller."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS, **options)(function)
    return cast(Function, use_cache(dispatcher, CodeCache(function)))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into each caller: for what runs at every physics step, where a call's array arguments cost too much."""
    return compiled(function, forceinline=True)


def view[Function: Callable[..., Any]](function: Function) -> Function:
    """For a function that returns part of an array, which without Numba's runtime has to vanish before typing."""
    return compiled(function, inline="always")


def vectorised[Function: Callable[..., Any]](function: Function) -> Function:
    """As `inlined`, and free to reorder sums and fuse products. NaN and infinity keep their meaning."""
    return compiled(function, forceinline=True, fastmath={"reassoc", "contract"})


class Callback:
    """Decorates a function that compiled code calls by address. Its annotations are its C signature.

    Callers depend on the signature alone, so one cached planner serves every Problem.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def native(self) -> Any:
        native = use_cache(
            uncompiled_cfunc(self._function, _signature(self._function), OPTIONS), CodeCache(self._function)
        )
        native.compile()
        return native

    @property
    def address(self) -> int:
        return int(self.native.address)


def by_address[Function: Callable[..., Any]](prototype: Function) -> Function:
    """Turn a prototype `f(address, ...)` into a call of the Callback at that address, for compiled code."""
    declared = _signature(prototype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = signature.args[0]
        address, *arguments = (
            context.cast(builder, builder.extract_value(values[0], position), given[position], wanted)
            for position, wanted in enumerate(declared.args)
        )
        nothing = declared.return_type == types.void
        result = ir.VoidType() if nothing else context.get_value_type(declared.return_type)
        pointer = ir.FunctionType(result, [argument.type for argument in arguments]).as_pointer()
        returned = builder.call(builder.inttoptr(address, pointer), arguments)
        return context.get_dummy_value() if nothing else returned

    @intrinsic
    def call(_: Any, *arguments: Any) -> Any:
        return declared.return_type(types.StarArgTuple.from_types(arguments)), generate

    return cast(Function, call)


def external[Function: Callable[..., Any]](prototype: Function) -> Function:
    """Turn a prototype into a call of the loaded C function of that name, for compiled code. Pointers are ints."""
    return cast(Function, types.ExternalFunction(prototype.__name__, _signature(prototype)))
