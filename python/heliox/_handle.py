"""Ownership of the library's objects."""

import ctypes
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from ._errors import ArgumentError
from ._library import holding, releasing

H = TypeVar("H", bound="Handle")


class Pointer(ctypes.c_void_p):
    """One reference to an object of the library."""

    __slots__ = ()


def _as_method(function: object) -> object:
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)
    return prototype(("PyInstanceMethod_New", ctypes.pythonapi))(function)


# No Python code runs in this finalizer, so it cannot swallow a Ctrl-C, and it works at shutdown.
_release = releasing["hx_release"]
_release.restype = None
Pointer.__del__ = _as_method(_release)  # type: ignore[attr-defined]

_retain = holding["hx_retain"]
_retain.restype = Pointer
_retain.argtypes = [ctypes.c_void_p]
retain: Callable[[int], Pointer] = _retain


class Handle:
    """An object of the library. Python never changes one in place, so threads may share it."""

    _c_type: ClassVar[str]
    _pointer: Pointer

    def __init__(self) -> None:
        raise ArgumentError(f"a {type(self).__name__} is not made by calling its class")

    @classmethod
    def _wrap(cls: type[H], pointer: Pointer) -> H:
        self = object.__new__(cls)
        self._pointer = pointer
        return self

    def __copy__(self: H) -> H:
        return self

    def __deepcopy__(self: H, memo: object) -> H:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise ArgumentError(f"a {type(self).__name__} cannot be pickled")
