"""The library's structs, made from _prototypes.py when they are first needed."""

import ctypes
from typing import Any, ClassVar

from ._arguments import SCALARS, Converter, array_of, plain_converter
from ._prototypes import STRUCTS


class Struct(ctypes.Structure):
    """Checks its fields, and keeps what they point at. None leaves a field at its default."""

    _converters: ClassVar[dict[str, Converter]]

    def __init__(self, **fields: Any) -> None:
        converters = self._converters
        if "size" in converters:
            self.size = ctypes.sizeof(self)
        kept: list[object] = []
        self._kept = kept
        for name, given in fields.items():
            if given is not None:
                kept.append(converters[name](given, name))
                setattr(self, name, kept[-1])


def pairs(declarations: str) -> list[tuple[str, str]]:
    return [(pair.split(":")[0], pair.split(":")[1]) for pair in declarations.split()]


def c_type(kind: str) -> Any:
    if kind.endswith("]"):
        element, _, length = kind[:-1].partition("[")
        return c_type(element) * int(length) if length else ctypes.POINTER(c_type(element))
    if kind.endswith("&"):
        return ctypes.POINTER(struct(kind[:-1]))
    return struct(kind) if kind in STRUCTS else SCALARS.get(kind, ctypes.c_void_p)


def converter(kind: str) -> Converter:
    if kind.endswith("]"):
        element = kind.partition("[")[0]
        convert = array_of(c_type(element), converter(element))
        if kind.endswith("[]"):
            return convert
        return lambda given, what: c_type(kind)(*convert(given, what))
    return plain_converter("address" if kind.removesuffix("&") in STRUCTS else kind)


def _make_struct(name: str) -> type[Struct]:
    fields = pairs(STRUCTS[name])
    members = {
        "_fields_": [(field, c_type(kind)) for field, kind in fields],
        "_converters": {field: converter(kind) for field, kind in fields},
    }
    return type(name, (Struct,), members)


_made: dict[str, type[Struct]] = {}


def struct(name: str) -> type[Struct]:
    """One class for each name, even if two threads ask at once."""
    return _made.get(name) or _made.setdefault(name, _make_struct(name))
