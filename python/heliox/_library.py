"""The shared library, loaded twice over: calls through `holding` keep the GIL."""

import ctypes

from ._errors import FileError
from ._locations import library_path

try:
    releasing = ctypes.CDLL(library_path())
except OSError as error:
    raise FileError(f"cannot load the Heliox library: {error}") from None
holding = ctypes.PyDLL(releasing._name, handle=releasing._handle)
