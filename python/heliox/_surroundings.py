"""What a function reads besides its arguments, so that a capture can tell when it is stale."""

import array
import collections
import contextlib
import dis
import functools
import numbers
import sys
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._handle import Handle

_ABSENT = object()
_PLAIN = (numbers.Number, np.generic, str, bytes)
_BUFFERS = (array.array, bytearray, memoryview)
_LIBRARIES = sys.stdlib_module_names | {"heliox", "numpy", "pandas", "scipy", "sklearn"}

# Methods that run although no code names them.
_OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "pow", "lshift", "rshift", "and", "or")
_PROTOCOLS = ("call", "getattr", "getitem", "missing", "iter", "next", "len", "contains", "get")
_IMPLICIT = {f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")} | {
    f"__{name}__" for name in (*_PROTOCOLS, "neg", "bool", "int", "index", "float", "complex")
}
# Code that names one of these may read any attribute.
_REFLECTION = {"getattr", "attrgetter", "vars", "__dict__", "asdict", "astuple"}
# Their objects keep numbers in attributes that only a library's code names.
_HOLDERS = ("numpy.ma.", "numpy.polynomial.", "scipy.", "sklearn.")


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_holder(kind: type) -> bool:
    return any(f"{base.__module__}.".startswith(_HOLDERS) for base in kind.__mro__)


def _slots_of(kind: type) -> set[str]:
    members = (item for base in kind.__mro__ for item in vars(base).items())
    return {name for name, one in members if isinstance(one, types.MemberDescriptorType)}


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):  # it may be for getattr
            yield constant


def _imports_in(code: types.CodeType) -> Iterator[str]:
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _imports_in(constant)


def _imported_by(function: types.FunctionType) -> Iterator[object]:
    """The modules that its own import statements may mean, absolute or relative."""
    parts = (function.__globals__.get("__package__") or "").split(".")
    for name in _imports_in(function.__code__):
        for length in range(len(parts) + 1):
            yield sys.modules.get(".".join(filter(None, (*parts[:length], name))))


def _contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def _slot(member: types.MemberDescriptorType, owner: object) -> object:
    try:
        return member.__get__(owner)
    except AttributeError:
        return _ABSENT


def fingerprint(entries: Any) -> tuple[object, ...]:
    if type(entries) is not np.ndarray and isinstance(entries, np.ma.MaskedArray):
        return fingerprint(entries.data), np.ma.getmaskarray(entries).tobytes()
    held = np.asarray(entries)
    return held.shape, held.dtype, repr(held.tolist()) if held.dtype == object else held.tobytes()


def _is_like_an_array(found: object) -> bool:
    return hasattr(type(found), "__array__") or isinstance(found, _BUFFERS)


def _is_equal_number(now: object, then: object) -> bool:
    return type(now) is type(then) and isinstance(then, _PLAIN) and now == then


class Surroundings:
    """Follows closures, defaults and the globals that code names; from there the entries of
    containers, other functions, and those attributes that any of the code names. It does not
    look into the code of the _LIBRARIES."""

    def __init__(self, *roots: object) -> None:
        self._bindings: list[tuple[Callable[[], object], object]] = []
        self._contents: list[tuple[Callable[[], object], object]] = []
        self._names = {"__wrapped__", *_IMPLICIT}
        self._seen: dict[int, object] = {}
        self._owners: list[tuple[object, set[str]]] = []
        self._waiting = list(roots)
        while self._waiting:
            while self._waiting:
                self._visit(self._waiting.pop())
            for owner, unfollowed in self._owners:
                self._follow_attributes(owner, unfollowed)
        del self._seen, self._owners

    def are_unchanged(self) -> bool:
        for read, then in self._bindings:
            if (now := read()) is not then and not _is_equal_number(now, then):
                return False
        return not self._contents or all(read() == then for read, then in self._contents)

    def _watch(self, read: Callable[..., object], *arguments: object) -> None:
        bound = functools.partial(read, *arguments)
        self._bindings.append((bound, found := bound()))
        self._waiting.append(found)

    def _watch_contents(self, read: Callable[[], object]) -> None:
        self._contents.append((read, read()))

    def _add_owner(self, owner: object) -> None:
        classes = () if _is_library(type(owner).__module__) else type(owner).__mro__
        names = set(getattr(owner, "__dict__", ())).union(*map(vars, classes))
        self._owners.append((owner, names))

    def _visit(self, found: Any) -> None:
        if found is None or isinstance(found, (*_PLAIN, Handle)) or id(found) in self._seen:
            return
        self._seen[id(found)] = found
        if isinstance(found, np.ndarray):
            self._visit_array(found)
        elif _is_like_an_array(found):
            with contextlib.suppress(Exception):  # such as a tensor on a GPU
                self._watch_contents(functools.partial(fingerprint, found))
            self._add_owner(found)
            self._waiting += type(found).__mro__
        elif isinstance(found, types.FunctionType):
            self._visit_function(found)
        elif isinstance(found, types.MethodType):
            self._waiting += found.__self__, found.__func__
        elif isinstance(found, types.BuiltinMethodType | types.MethodWrapperType):
            self._waiting.append(found.__self__)
        elif isinstance(found, weakref.ref):
            self._waiting.append(found())
        elif isinstance(found, functools.partial):
            self._waiting += found.func, found.args, found.keywords
        elif isinstance(found, property):
            self._waiting.append(found.fget)
        elif isinstance(found, staticmethod | classmethod):
            self._waiting.append(found.__func__)
        else:
            self._visit_object(found)

    def _visit_array(self, found: np.ndarray[Any, Any]) -> None:
        if type(found) is not np.ndarray:
            self._add_owner(found)
        if found.dtype == object:
            self._watch_entries(lambda: found.flat)
        elif found.flags.writeable or not found.flags.owndata:
            self._watch_contents(functools.partial(fingerprint, found))
        else:
            self._watch(lambda: found.flags.writeable)

    def _watch_entries(self, entries: Callable[[], Any]) -> None:
        held = tuple(entries())  # so that no other object can take one of their ids
        self._contents.append((lambda: held is None or [*map(id, entries())], [*map(id, held)]))
        self._waiting += held

    def _visit_function(self, function: types.FunctionType) -> None:
        for cell in function.__closure__ or ():
            self._watch(_contents, cell)
        if _is_library(function.__globals__.get("__name__")):
            return
        self._add_owner(function)
        self._watch(getattr, function, "__code__")  # a notebook's autoreload replaces it
        self._watch(getattr, function, "__defaults__")
        self._waiting += function.__kwdefaults__, *_imported_by(function)
        names = set(_names_in(function.__code__))
        self._names |= names
        for name in names & function.__globals__.keys():
            self._watch(function.__globals__.get, name, _ABSENT)

    def _visit_object(self, found: Any) -> None:
        if isinstance(found, dict | types.MappingProxyType):
            self._watch_entries(lambda: (*found, *found.values()))
        elif isinstance(found, tuple | frozenset):
            self._waiting += found
        elif isinstance(found, list | set | collections.deque):
            self._watch_entries(lambda: found)
        elif isinstance(found, collections.UserDict | collections.UserList):
            self._watch(getattr, found, "data")
        elif isinstance(found, collections.ChainMap):
            self._watch(getattr, found, "maps")
        if not isinstance(found, types.ModuleType | type):
            self._add_owner(found)
            self._waiting += type(found).__mro__
        elif not _is_library(found.__module__ if isinstance(found, type) else found.__name__):
            self._add_owner(found)

    def _follow_attributes(self, owner: object, unfollowed: set[str]) -> None:
        kind, own = type(owner), getattr(owner, "__dict__", {})
        is_users = not _is_library(kind.__module__)
        is_record = is_users or kind.__name__.endswith("Namespace")
        is_reflected = is_record and not _REFLECTION.isdisjoint(self._names)
        names = unfollowed & self._names
        if (is_reflected and not isinstance(owner, type)) or _is_holder(kind):
            names |= unfollowed & {*own, *_slots_of(kind)}
        unfollowed -= names
        for name in names:
            of_class = next((vars(c)[name] for c in kind.__mro__ if name in vars(c)), None)
            if is_users and isinstance(of_class, types.MemberDescriptorType):
                self._watch(_slot, of_class, owner)
            elif name in own or (of_class is not None and name not in _IMPLICIT):
                self._watch(own.get, name, _ABSENT)
