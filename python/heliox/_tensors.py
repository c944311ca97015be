"""Between NumPy's arrays and the library's tensors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arguments import Choices
from ._errors import ArgumentError, wrong_type
from ._handle import Handle, Pointer

DTYPES = Choices("hx_dtype")
_C_TYPES = {np.dtype(name): number for name, number in DTYPES.numbers.items()}
_NUMPY_TYPES = {number: (dtype.str, dtype.itemsize) for dtype, number in _C_TYPES.items()}
_FLOAT64 = np.dtype(np.float64)

# What a view with repeating strides may grow to when it is copied.
MAX_ENTRIES = 1 << 31


def not_vast(array: Any, what: str) -> Any:
    if array.size > MAX_ENTRIES:
        raise ArgumentError(f"{what} has {array.size} entries, and {MAX_ENTRIES} is the most")
    return array


def numbers_of(given: object, what: str, *, allow_complex: bool = False) -> NDArray[Any]:
    """An array of float64, or of complex128 if that is allowed and needed."""
    if type(given) is np.ndarray and given.dtype is _FLOAT64 and given.flags.c_contiguous:
        return given
    if isinstance(given, Handle):
        raise wrong_type(what, "numbers", given)
    if type(given) is not np.ndarray and getattr(given, "_mask", np.False_).any():
        raise ArgumentError(f"{what} has masked entries; fill them in")
    try:
        array = np.asarray(given)
        if array.dtype == object and all(type(x) in (int, float) for x in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(f"{what} is no array of numbers: {error}") from None
    if array.dtype.kind not in ("biufc" if allow_complex else "biuf"):
        expected = "numbers" if allow_complex else "real numbers"
        raise ArgumentError(f"{what} must be {expected}, not {array.dtype.name}")
    dtype = np.complex128 if array.dtype.kind == "c" else np.float64
    return np.asarray(not_vast(array, what), dtype, order="C")


def tensor_of(array: NDArray[Any]) -> Pointer:
    """A copy on the CPU."""
    # Taking a small array's address costs more than copying it.
    data = array.tobytes() if array.size <= 4096 else np.ascontiguousarray(array).ctypes
    return _c.hx_tensor_create(_C_TYPES[array.dtype], data, array.shape)


class _Memory:
    """Describes a tensor to NumPy, which then keeps it alive."""

    def __init__(self, tensor: Pointer, writable: bool) -> None:
        typestr, itemsize = _NUMPY_TYPES[_c.hx_tensor_dtype(tensor)]
        shape, strides = [], []
        for axis in range(_c.hx_tensor_rank(tensor)):
            shape.append(_c.hx_tensor_extent(tensor, axis))
            strides.append(_c.hx_tensor_stride(tensor, axis) * itemsize)
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "typestr": typestr,
            "shape": tuple(shape),
            "strides": tuple(strides),
            "data": (_c.hx_tensor_data(tensor), not writable),
        }


def view_of(tensor: Pointer, *, writable: bool = True) -> NDArray[Any]:
    """An array over the tensor's own memory. Do not touch the entries of one on a GPU."""
    return np.asarray(_Memory(tensor, writable))


def values_of(values: Pointer) -> list[Pointer]:
    return [_c.hx_values_at(values, index) for index in range(_c.hx_values_count(values))]


def arrays_of(values: Pointer) -> list[NDArray[np.float64]]:
    return [view_of(_c.hx_value_tensor(value)) for value in values_of(values)]
