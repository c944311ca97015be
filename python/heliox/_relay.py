"""Python functions as the library's callbacks, through relay.h."""

import ctypes
from collections.abc import Callable
from threading import get_ident
from typing import Any

from . import _c
from ._library import releasing
from ._process import pending

_Target = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Relay:
    """Gives `callback` and `context` for a C call, and must outlive their use. An exception ends
    that call, which then raises it."""

    def __init__(self, kind: str, function: Callable[[_c.hx_relayed_call], None]) -> None:
        def target(address: int) -> None:
            try:
                if get_ident() not in pending:
                    call = _c.hx_relayed_call.from_address(address)
                    function(call)
                    call.succeeded = True
            except BaseException as error:
                pending[get_ident()] = error

        self._target = _Target(target)
        self._relay = _c.hx_relay(target=_address(self._target))
        self.callback = _address(getattr(releasing, f"hx_relay_{kind}"))
        self.context = ctypes.addressof(self._relay)


def _address(function: Any) -> int | None:
    """ctypes.cast would tie the function into a cycle, and so keep all that it refers to."""
    return ctypes.c_void_p.from_address(ctypes.addressof(function)).value
