"""Access to the residues of a value or a key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c, _dlpack
from ._devices import device_name, device_of
from ._errors import ArgumentError
from ._handle import Pointer
from ._tensors import view_of


class HasWords:
    def _tensor(self) -> Pointer:
        raise NotImplementedError

    @property
    def device(self) -> str:
        return device_name(_c.hx_tensor_device(self._tensor()))

    def words(self) -> NDArray[np.unsignedinteger[Any]]:
        """The residues, read-only: a view on the CPU, and a copy from a GPU. A value's are shaped
        [batch..., component, row, N]. For a writable view on any device, use DLPack."""
        return view_of(_c.hx_tensor_to(self._tensor(), device_of("cpu")), writable=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.place_of(self._tensor())

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.export(self._tensor(), stream, max_version, dl_device, copy)

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        name = type(self).__name__.lstrip("_")
        raise ArgumentError(f"a {name} is no array of numbers; decrypt it, or call .words()")
