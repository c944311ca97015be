"""A Python function for each C one: it checks arguments, owns the result and raises failures."""

import ctypes
import re
from collections.abc import Callable
from threading import get_ident
from typing import Any

from ._errors import BY_STATUS, ArgumentError, Error, FileError
from ._handle import Pointer, retain
from ._library import holding, releasing
from ._process import busy, forking, pending, wait_for_fork
from ._prototypes import FUNCTIONS
from ._structs import c_type, converter, pairs

# These take no lock and no time. Giving up the GIL for one could cost a whole time slice.
_QUICK = re.compile(
    r"hx_(values|port|ir|chunk|compilation)_"
    r"|hx_(value|key|params|tensor)_(?!to$|from_|stack|reshape|read|create|wrap|vector|preset"
    r"|add|subtract|multiply|negate|roll|convert|compare)"
)

# How Python spells the advice in the library's messages.
_SPELLINGS = {
    "hx_align": "align",
    "hx_bootstrap_keys": "Bootstrapper.keys",
    "hx_convert": "Engine.convert",
    "hx_evaluation_keys": "Engine.evaluation_keys",
    "hx_program_bind": "Program.bind",
    "hx_to_depth": "to_depth",
    "hx_value_to": ".to(device)",
}
_ADVICE = r"(?<= )hx_\w+(?=$|[ ,;])"

_error_code = holding["hx_error_code"]
_error_clear = holding["hx_error_clear"]
_error_message = holding["hx_error_message"]
_text_chars = holding["hx_text_chars"]
_error_message.restype = _text_chars.restype = ctypes.c_char_p


def _decoded(chars: bytes) -> str:
    return chars.decode(errors="backslashreplace")


def _failure() -> BaseException:
    code, message = _error_code(), _decoded(_error_message())
    _error_clear()
    message = re.sub(_ADVICE, lambda name: _SPELLINGS.get(name[0], name[0]), message)
    return pending.pop(get_ident(), None) or BY_STATUS.get(code, Error)(message)


def _result(kind: str) -> tuple[Any, Callable[[Any], Any] | None]:
    """The C type, and what turns a result that is not NULL into Python's."""
    if kind.startswith("lent "):
        return ctypes.c_void_p, retain
    if kind == "hx_text*":
        return Pointer, lambda text: _decoded(_text_chars(text))
    if kind.endswith("*"):
        return Pointer, None
    if kind.endswith("&"):
        return c_type(kind), lambda pointer: pointer.contents
    return (None, None) if kind == "void" else (c_type(kind), _decoded if kind == "text" else None)


def _with_lengths(kinds: list[str], call: str) -> Callable[[list[Any]], None]:
    """Each length is that of the lists just before it."""
    places = []
    for place, kind in enumerate(kinds):
        if kind == "length":
            paired = place > 1 and kinds[place - 2].endswith("[]")
            places.append((place, place - 1 - paired))

    def insert(arguments: list[Any]) -> None:
        for place, first in places:
            if len(arguments[first]) != len(arguments[place - 1]):
                raise ArgumentError(f"{call}: the two lists differ in length")
            arguments.insert(place, len(arguments[first]))

    return insert


def bind(name: str) -> Callable[..., Any]:
    result_kind, declarations = FUNCTIONS[name]
    parameters = pairs(declarations)
    kinds = [kind for _, kind in parameters]
    is_quick = _QUICK.match(name) is not None
    try:
        function = (holding if is_quick else releasing)[name]
    except AttributeError:
        raise FileError(f"{releasing._name} lacks {name}: it is of another version") from None
    function.argtypes = [c_type("size_t" if kind == "length" else kind) for kind in kinds]
    function.restype, finish = _result(result_kind)

    short_name = name.removeprefix("hx_").removeprefix("semantic_")
    checks = [
        (converter(kind), f"{short_name}: {'each of ' * kind.endswith('[]')}`{parameter}`")
        for parameter, kind in parameters
        if kind != "length"
    ]
    insert_lengths = _with_lengths(kinds, short_name) if "length" in kinds else None
    is_status = result_kind == "hx_status"
    is_new = result_kind.endswith("*") and not result_kind.startswith("lent ")

    def call(*given: Any) -> Any:
        arguments = [check(one, what) for (check, what), one in zip(checks, given, strict=True)]
        if insert_lengths:
            insert_lengths(arguments)
        if not is_new:
            _error_clear()
        if is_quick:
            result = function(*arguments)
        else:
            thread = get_ident()
            try:
                busy.append(thread)
                if forking:
                    wait_for_fork(thread)
                result = function(*arguments)
            finally:
                busy.remove(thread)
            if pending and thread in pending:
                raise _failure()
        if not result if is_new else result if is_status else _error_code():
            raise _failure()
        return finish(result) if finish and result is not None else result

    call.__name__ = call.__qualname__ = name
    return call
