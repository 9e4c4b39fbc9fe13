"""Every use of Numba's private parts: what `numba` and `numba.extending` lack. setup.py bounds its version."""

import pickle
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, event, sigutils
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.serialize import dumps
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.np.arrayobj import populate_array

__all__ = ["AttributeTemplate", "Conversion", "NullCache", "cgutils", "event", "populate_array", "trailing_zeros"]
__all__ += ["lower_getattr_generic", "lower_setattr_generic"]


def use_cache(compiler: Any, cache: NullCache) -> Any:
    compiler._cache = cache
    return compiler


def uncompiled_cfunc(function: Callable[..., Any], signature: Any, options: dict[str, Any]) -> Any:
    return CFunc(function, sigutils.normalize_signature(signature), locals={}, options=dict(options))


def serialise(result: Any) -> bytes:
    return bytes(dumps(result._reduce()))


def deserialise(code: bytes, context: Any) -> Any:
    return CompileResult._rebuild(context, *pickle.loads(code))
