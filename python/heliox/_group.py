"""The ranks of an MPI job, and their collectives."""

import contextlib
import ctypes
import functools
from collections.abc import Iterable, Iterator
from typing import Protocol

from . import _c
from ._arguments import positive
from ._devices import device_name
from ._engine import Engine
from ._errors import BY_STATUS, Error, FileError, StateError, wrong_type
from ._handle import Handle, Pointer
from ._keys import Key, Keys
from ._library import holding, releasing
from ._locations import mpi_library_path
from ._params import Config, Params
from ._recording import this_thread
from ._tensors import values_of
from ._value import Value, value_of

_STATUSES: dict[type, int] = {error: status for status, error in BY_STATUS.items()}


class Communicator(Protocol):
    """As mpi4py has it."""

    def py2f(self) -> int: ...


@functools.cache
def _mpi_library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(mpi_library_path())
    except OSError as error:
        raise FileError(
            f"cannot load libheliox_mpi ({error}); build it for the MPI that mpi4py uses, "
            "and give its path in HELIOX_MPI_LIBRARY"
        ) from None
    library.hx_mpi_transport_of_handle.argtypes = [ctypes.c_int64, ctypes.c_void_p]
    library.hx_mpi_transport_of_handle.restype = ctypes.c_char_p
    return library


def _transport_of(communicator: Communicator) -> _c.hx_transport:
    if not hasattr(communicator, "py2f"):
        raise wrong_type("communicator", "one of mpi4py", communicator)
    transport = _c.hx_transport()
    reason = _mpi_library().hx_mpi_transport_of_handle(communicator.py2f(), ctypes.byref(transport))
    if reason:
        raise FileError(f"Group: {reason.decode(errors='backslashreplace')}")
    return transport


class Group(Handle):
    """The ranks of a communicator, each with one device and an `engine` of the same parameters.

    Every rank makes the same calls on it, in the same order. A call that fails on one rank raises
    on all, and so does each later one, until `resume`. Use it in a `with` block: an exception that
    leaves the block on one rank is then raised on the others too, and none waits for ever."""

    _c_type = "hx_group"

    def __init__(
        self,
        communicator: Communicator,
        params: str | Config | Params,
        *,
        device: str = "cpu",
        no_nccl: bool = False,
        piece_bytes: int | None = None,
    ) -> None:
        """The device "cuda" deals a host's GPUs out to its ranks."""
        transport = _transport_of(communicator)
        try:
            options = _c.hx_group_options(
                device=device, no_nccl=no_nccl, piece_bytes=positive(piece_bytes, "piece_bytes")
            )
        except Exception as error:
            # The other ranks wait for this one, and only a group can tell them.
            with contextlib.suppress(Error):
                self._pointer = _c.hx_group_create(transport, _c.hx_group_options())
                self._tell(error)
            raise
        self._pointer = _c.hx_group_create(transport, options)
        with self._together():
            engine = _c.hx_group_engine(self, Params(params), _c.hx_engine_options())
            self.engine = Engine._wrap(engine)
        self.agree()

    @property
    def rank(self) -> int:
        return _c.hx_group_rank(self)

    @property
    def size(self) -> int:
        return _c.hx_group_size(self)

    @property
    def device(self) -> str:
        return device_name(_c.hx_group_device(self))

    @property
    def uses_nccl(self) -> bool:
        return _c.hx_group_uses_nccl(self)

    @property
    def bytes_received(self) -> int:
        return _c.hx_group_bytes_received(self)

    def agree(self) -> None:
        """Waits for all ranks, and raises if one has failed."""
        _c.hx_group_agree(self, 0)

    def resume(self) -> None:
        """After a failure, on every rank."""
        _c.hx_group_resume(self)

    def _tell(self, error: BaseException) -> None:
        """The usual bindings would clear the library's error between these calls."""
        status = _STATUSES.get(type(error), _STATUSES[StateError])
        message = f"{type(error).__name__}: {error}".encode(errors="backslashreplace")
        holding["hx_error_set"](status, b"%s", message)
        releasing["hx_group_agree"](self._pointer, status)
        holding["hx_error_clear"]()

    @contextlib.contextmanager
    def _together(self) -> Iterator[None]:
        """Python refuses some arguments short of the library, where the other ranks wait."""
        try:
            yield
        except BaseException as error:
            self._tell(error)
            raise

    def __enter__(self) -> "Group":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self.agree()
        else:
            self._tell(error)

    def _value(self, pointer: Pointer) -> Value:
        if this_thread.recording is not None:
            this_thread.recording.engine = self.engine
        return value_of(pointer, self.engine)

    def _values(self, pointer: Pointer) -> list[Value]:
        return [self._value(value) for value in values_of(pointer)]

    def broadcast(self, value: Value | None, root: int = 0) -> Value:
        """The root's. Other ranks give None, or a Value in the same state."""
        with self._together():
            return self._value(_c.hx_dist_broadcast(self.engine, _or_null(value), root))

    def broadcast_key(self, key: Key | None, root: int = 0) -> Key:
        """Any but a secret key."""
        with self._together():
            return Key._wrap(_c.hx_dist_broadcast_key(self.engine, _or_null(key), root))

    def broadcast_keys(self, keys: Keys | None, root: int = 0) -> Keys:
        with self._together():
            return Keys._of(_c.hx_dist_broadcast_keys(self.engine, _or_null(keys), root))

    def scatter(self, values: Iterable[Value] | None, root: int = 0) -> Value:
        """The root gives one for each rank, in one state but with any batch shapes."""
        with self._together():
            return self._value(_c.hx_dist_scatter(self.engine, _or_empty(values), root))

    def scatter_keys(self, keys: Iterable[Keys] | None, root: int = 0) -> Keys:
        with self._together():
            return Keys._of(_c.hx_dist_scatter_keys(self.engine, _or_empty(keys), root))

    def gather(self, value: Value, root: int = 0) -> list[Value]:
        """Each rank's in turn, on the root; elsewhere none."""
        with self._together():
            return self._values(_c.hx_dist_gather(self.engine, value, root))

    def gather_keys(self, keys: Keys, root: int = 0) -> Keys:
        """Those of all ranks, on the root; elsewhere none."""
        with self._together():
            return Keys._of(_c.hx_dist_gather_keys(self.engine, keys, root))

    def all_gather(self, value: Value) -> list[Value]:
        with self._together():
            return self._values(_c.hx_dist_all_gather(self.engine, value))

    def reduce(self, ciphertext: Value, root: int = 0) -> Value | None:
        """The sum of the ranks' ciphertexts, on the root."""
        with self._together():
            return next(iter(self._values(_c.hx_dist_reduce(self.engine, ciphertext, root))), None)

    def all_reduce(self, ciphertext: Value) -> Value:
        with self._together():
            return self._value(_c.hx_dist_all_reduce(self.engine, ciphertext))

    def split_rows(self, ciphertext: Value | None, root: int = 0) -> list[Value]:
        """This rank's share of the root's rows, as a polynomial for each component."""
        with self._together():
            return self._values(_c.hx_dist_split_rows(self.engine, _or_null(ciphertext), root))

    def join_rows(self, parts: Iterable[Value], depth: int, *, scale: float | None = None) -> Value:
        """The ciphertext of all ranks' shares, on every rank."""
        with self._together():
            chosen = positive(scale, "scale") or 0.0
            return self._value(_c.hx_dist_join_rows(self.engine, _or_empty(parts), depth, chosen))

    def __repr__(self) -> str:
        return f"<Group: rank {self.rank} of {self.size}, on {self.device}>"


def _or_null(given: Handle | None) -> Handle | Pointer:
    return Pointer() if given is None else given


def _or_empty(given: Iterable[Handle] | None) -> Iterable[Handle]:
    return () if given is None else given
