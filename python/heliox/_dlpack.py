"""DLPack. NumPy makes the capsules that go out, and the producer's own deleter frees what comes in,
so no Python code of ours runs when either side lets go."""

import ctypes
import math
from typing import Any, Protocol

import numpy as np

from . import _c
from ._arguments import integer
from ._errors import ArgumentError, DeviceError, Error
from ._handle import Pointer
from ._tensors import DTYPES, MAX_ENTRIES, tensor_of, view_of

CPU, CUDA, CUDA_HOST = 1, 2, 3
_TYPE_CODES = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_MAX_RANK = 8
_READ_ONLY, _IS_COPIED = 1, 2  # flags


class Producer(Protocol):
    """An array of any library that has DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


# A capsule only points at its name, so these must last.
_LAYOUTS: list[tuple[bytes, bytes, type[_Managed | _Versioned]]] = [
    (b"dltensor", b"used_dltensor", _Managed),
    (b"dltensor_versioned", b"used_dltensor_versioned", _Versioned),
]


def _capsule_call(name: str, result: Any) -> Any:
    prototype = ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)
    return prototype((name, ctypes.pythonapi))


_is_named = _capsule_call("PyCapsule_IsValid", ctypes.c_int)
_pointer_in = _capsule_call("PyCapsule_GetPointer", ctypes.c_void_p)
_rename = _capsule_call("PyCapsule_SetName", ctypes.c_int)


def _open(capsule: object) -> tuple[_Managed | _Versioned, bytes]:
    """What it holds, and its name once that is taken."""
    for name, used, layout in _LAYOUTS:
        if _is_named(ctypes.py_object(capsule), name):
            managed = layout.from_address(_pointer_in(capsule, name))
            if isinstance(managed, _Versioned) and managed.major != 1:
                raise ArgumentError(f"the capsule is of DLPack {managed.major}, and Heliox reads 1")
            return managed, used
    raise ArgumentError("__dlpack__ gave no unused DLPack capsule")


def place_of(tensor: Pointer) -> tuple[int, int]:
    kind, _, index = _c.hx_device_name(_c.hx_tensor_device(tensor)).partition(":")
    return (CUDA, int(index)) if kind == "cuda" else (CPU, 0)


def _copy_of(tensor: Pointer) -> Pointer:
    on_host = _c.hx_tensor_to(tensor, _c.hx_device_get("cpu"))
    return _c.hx_tensor_to(tensor_of(view_of(on_host)), _c.hx_tensor_device(tensor))


def _check_stream(stream: object, kind: int) -> None:
    if stream is None:
        return
    if kind == CPU:
        raise ArgumentError(f"words on the CPU take no stream, and got {stream!r}; pass None")
    if type(stream) is not int or not (stream == -1 or stream > 0):
        raise ArgumentError(
            f"the stream is {stream!r}; pass None, -1, 1 for CUDA's legacy default stream, 2 for "
            "the thread's own, or a stream's address"
        )


def export(tensor: Pointer, stream: object, max_version: Any, device: Any, copy: object) -> Any:
    """As __dlpack__ of the array API standard, whose refusals are BufferErrors."""
    place = place_of(tensor)
    _check_stream(stream, place[0])
    moves = device is not None and tuple(device) != place
    if moves and (tuple(device) != (CPU, 0) or copy is False):
        raise BufferError(f"words on the device {place} cannot be shared with {device}")
    if moves:
        tensor, place = _c.hx_tensor_to(tensor, _c.hx_device_get("cpu")), (CPU, 0)
    elif copy and place[0] == CUDA:
        tensor = _copy_of(tensor)
    if place[0] == CUDA and stream != -1:
        _c.hx_synchronize(_c.hx_tensor_device(tensor))
    # On the host it may be a secret, whose copy must stay out of the library's pool.
    array = view_of(tensor).copy() if copy and not moves and place[0] == CPU else view_of(tensor)
    knows_versions = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    capsule = array.__dlpack__(max_version=max_version) if knows_versions else array.__dlpack__()
    managed = _open(capsule)[0]
    managed.tensor.device_type, managed.tensor.device_id = place
    if isinstance(managed, _Versioned) and (moves or copy):
        managed.flags |= _IS_COPIED
    return capsule


def is_on_gpu(given: Any) -> bool:
    if type(given) is np.ndarray or not hasattr(type(given), "__dlpack_device__"):
        return False
    return bool(given.__dlpack_device__()[0] == CUDA)


def _device_of(kind: int, index: int) -> Pointer:
    if kind not in (CPU, CUDA, CUDA_HOST):
        raise DeviceError(f"DLPack's device type {kind} is neither a CPU nor a CUDA GPU")
    return _c.hx_device_get(f"cuda:{integer(index, 'the device id')}" if kind == CUDA else "cpu")


def _ask(producer: Any, what: str) -> object:
    try:
        kind, index = producer.__dlpack_device__()
        stream = _c.hx_gpu_stream(_device_of(kind, index)) if kind == CUDA else None
        try:
            return producer.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            return producer.__dlpack__(stream=stream)
    except (AttributeError, BufferError, TypeError, ValueError) as error:
        raise ArgumentError(f"{what} cannot be shared through DLPack: {error}") from None


def _dtype_of(described: _Tensor, what: str, are_words: bool) -> str:
    name = f"{_TYPE_CODES.get(described.type_code, 'another type of ')}{described.bits}"
    if are_words and name in ("int32", "int64"):  # PyTorch computes on these, and words fit them
        name = "u" + name
    if name not in DTYPES.numbers or described.lanes != 1:
        raise ArgumentError(f"{what} must be of {', '.join(DTYPES.numbers)}, not of {name}")
    return name


def share(producer: object, what: str, *, are_words: bool = False) -> Pointer:
    """A tensor over another library's memory. Words go out writable again, so those that come in
    read-only are copied."""
    capsule = _ask(producer, what)
    managed, used = _open(capsule)
    described = managed.tensor
    dtype = _dtype_of(described, what, are_words)
    if not 0 <= described.rank <= _MAX_RANK:
        raise ArgumentError(f"{what} may have {_MAX_RANK} axes, not {described.rank}")
    shape = described.shape[: described.rank] if described.rank else []
    strides = None
    if described.strides:
        strides = [described.strides[i] if shape[i] > 1 else 0 for i in range(described.rank)]
        if min(strides, default=0) < 0:
            raise ArgumentError(f"{what} cannot be shared with a negative stride; pass a copy")
    copies = are_words and isinstance(managed, _Versioned) and managed.flags & _READ_ONLY
    if copies and math.prod(shape) > MAX_ENTRIES:
        raise ArgumentError(f"{what} are read-only, and over {MAX_ENTRIES} are too many to copy")
    device = _device_of(described.device_type, described.device_id)
    options = _c.hx_wrap_options(
        strides=strides, release=managed.deleter, context=ctypes.addressof(managed)
    )
    unused = used.removeprefix(b"used_")
    # An interrupt between the two steps must leak the memory, rather than free it twice.
    _rename(capsule, used)
    try:
        address = described.data + described.byte_offset
        tensor = _c.hx_tensor_wrap(device, DTYPES.numbers[dtype], address, shape, options)
    except Error:
        _rename(capsule, next(name for name, _, _ in _LAYOUTS if name == unused))
        raise
    return _copy_of(tensor) if copies else tensor
