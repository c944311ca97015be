"""Objects that have a file format, and so pickle."""

import ctypes
import os
from typing import Any, TypeAlias, TypeVar

from . import _c
from ._errors import ArgumentError, SecurityError, wrong_type
from ._handle import Handle, Pointer

S = TypeVar("S", bound="MaybeSecret")
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def path_of(given: Path) -> bytes:
    try:
        return os.fsencode(given)
    except TypeError:
        raise wrong_type("the path", "a string or a Path", given) from None
    except UnicodeEncodeError:
        raise ArgumentError("the path is not valid Unicode") from None


def save_file(saved: Handle | Pointer, path: Path, options: _c.hx_save_options) -> None:
    _c.hx_save(saved, path_of(path), options)


def bytes_of(pointer: Pointer, options: _c.hx_save_options) -> bytes:
    saved = _c.hx_save_to_memory(pointer, options)
    # ctypes.string_at stops at 2 GiB.
    return bytes((ctypes.c_char * _c.hx_bytes_size(saved)).from_address(_c.hx_bytes_data(saved)))


def _unpickle(data: bytes) -> object:
    from ._files import loads

    return loads(data, insecure=True)  # whoever unpickles has trusted the bytes already


class Saved(Handle):
    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (bytes_of(self._pointer, _c.hx_save_options()),)


class MaybeSecret(Saved):
    """A key. multiprocessing and caches pickle whatever they are given, so a secret one refuses."""

    _may_pickle = False

    @property
    def kind(self) -> str:
        raise NotImplementedError

    def picklable(self: S) -> S:
        """The same key, which pickles even if it is secret. Its unpickled copy again does not."""
        twin = self._wrap(self._pointer)
        twin._may_pickle = True
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        if self.kind == "secret" and not self._may_pickle:
            raise SecurityError("a secret key is pickled only when asked: pass key.picklable()")
        return super().__reduce__()
