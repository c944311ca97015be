"""The library's functions and structs under their C names, each made when it is first used."""

from . import _calls, _structs
from ._prototypes import FUNCTIONS, STRUCTS


def __getattr__(name: str) -> object:
    if name not in FUNCTIONS and name not in STRUCTS:
        raise AttributeError(name)
    made = _calls.bind(name) if name in FUNCTIONS else _structs.struct(name)
    return globals().setdefault(name, made)
