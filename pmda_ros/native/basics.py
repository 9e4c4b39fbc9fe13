"""Small tools for compiled code that may not allocate."""

import time
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.numba_internals import cgutils
from pmda_ros.native.record import SLOT, Ints, Vector


@intrinsic
def _monotonic(_: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        word, real = ir.IntType(32), ir.DoubleType()
        timespec = cgutils.alloca_once(builder, ir.LiteralStructType([SLOT, SLOT]))
        prototype = ir.FunctionType(word, [word, timespec.type])
        clock_gettime = cgutils.get_or_insert_function(builder.module, prototype, "clock_gettime")
        builder.call(clock_gettime, [word(time.CLOCK_MONOTONIC), timespec])
        seconds, nanos = (builder.sitofp(builder.extract_value(builder.load(timespec), i), real) for i in (0, 1))
        return builder.fadd(seconds, builder.fmul(nanos, real(1e-9)))

    return types.float64(), generate


@intrinsic
def _real_at(_: Any, _address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.DoubleType().as_pointer()))

    return types.float64(types.int64), generate


@intrinsic
def _exchange(_: Any, cell: Any, _value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = context.make_array(cell)(context, builder, arguments[0]).data
        return builder.atomic_rmw("xchg", first, arguments[1], "seq_cst")

    return types.int64(cell, types.int64), generate


monotonic = cast(Callable[[], float], _monotonic)  # the clock of time.monotonic
real_at = cast(Callable[[int], float], _real_at)
exchange = cast(Callable[[Ints, int], int], _exchange)  # atomically swaps an array's first element


@inlined
def copy(target: Vector, source: Vector) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@compiled
def fill(target: Vector, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@compiled
def clip(value: float, low: float, high: float) -> float:
    return low if value < low else min(value, high)
