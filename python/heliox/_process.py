"""What a call into the library must know of the process around it: Ctrl-C, callbacks and fork."""

import atexit
import ctypes
import os
import threading
import time
from collections.abc import Iterator

from ._errors import StateError
from ._library import holding

# By thread: an exception from a callback or a signal handler, for the call around it to raise.
pending: dict[int, BaseException] = {}

# The thread of each call that is under way without the GIL.
busy: list[int] = []

# The threads that are about to fork; or LOST, in a child whose library may be locked for good.
forking: list[int] = []
LOST = 0
FORK_PATIENCE_SECONDS = 10.0


def _interrupt_checks() -> Iterator[bool]:
    """A generator, since Python runs a signal's handler as soon as it has control again. A function
    would then not have reached its `try`, and ctypes would drop the exception."""
    while True:
        try:
            while True:
                ctypes.pythonapi.PyErr_CheckSignals()
                yield threading.get_ident() not in pending
        except GeneratorExit:
            return
        except BaseException as error:
            pending[threading.get_ident()] = error


_checks = _interrupt_checks()
next(_checks)
_check = ctypes.CFUNCTYPE(ctypes.c_bool)(_checks.__next__)


def _watch_for_signals(_: object = None) -> int:
    holding.hx_set_interrupt_check(_check)
    return 0


def wait_for_fork(thread: int) -> None:
    """Holds back a thread that has just joined `busy`, unless the fork is waiting for it anyway."""
    if LOST in forking:
        raise StateError(
            "this process was forked while another thread was deep in Heliox, so it cannot use "
            "Heliox; fork before starting threads, or use multiprocessing's spawn method"
        )
    while forking and thread not in forking and busy.count(thread) == 1:
        busy.remove(thread)
        try:
            time.sleep(0.001)
        finally:
            busy.append(thread)


def _others_are_busy() -> bool:
    return bool(set(busy) - {threading.get_ident()})


def _before_fork() -> None:
    """A child has no other threads, so it could never take a lock that one of them held."""
    forking.append(threading.get_ident())
    deadline = time.monotonic() + FORK_PATIENCE_SECONDS
    while _others_are_busy() and time.monotonic() < deadline:
        time.sleep(0.001)
    if _others_are_busy():
        _impatient.add(threading.get_ident())


def _in_parent() -> None:
    _impatient.discard(threading.get_ident())
    forking.remove(threading.get_ident())


def _in_child() -> None:
    thread = threading.get_ident()
    forking[:] = [LOST] if LOST in forking or thread in _impatient else []
    busy[:] = [thread] * busy.count(thread)
    _impatient.clear()
    pending.clear()
    _watch_for_signals()


_impatient: set[int] = set()
os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
atexit.register(holding.hx_set_interrupt_check, None)

# Only the main thread runs signal handlers, and a pending call is run there.
if threading.current_thread() is threading.main_thread():
    _watch_for_signals()
else:
    _on_main_thread = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(_watch_for_signals)
    ctypes.pythonapi.Py_AddPendingCall(_on_main_thread, None)
