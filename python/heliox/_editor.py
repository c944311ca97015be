"""What a pass written in Python works with."""

import threading
from collections.abc import Callable, Sequence

from . import _c
from ._arguments import function, instance, listed
from ._engine import Engine
from ._errors import ArgumentError, StateError
from ._handle import Pointer
from ._ir import Operation, Variable
from ._program import Program
from ._recording import Recording
from ._relay import Relay
from ._value import Value, value_of


class Editor:
    """One run of a pass over a Program, or over one region of its control flow. Edit operations in
    ascending order, each once at most; the others are kept."""

    def __init__(self) -> None:
        raise ArgumentError("an Editor is what a Pipeline gives to a pass")

    @staticmethod
    def _run(run_pass: Callable[["Editor"], object], address: int, engine: Engine) -> None:
        editor = object.__new__(Editor)
        editor._begin(address, engine)
        try:
            run_pass(editor)
        finally:
            editor._thread = None

    def _begin(self, address: int, engine: Engine) -> None:
        self._address = address
        self._engine = engine
        self._thread: int | None = threading.get_ident()
        self._replacing = False
        self._program = Program._wrap(_c.hx_editor_program(address))

    def _open(self) -> int:
        if self._thread != threading.get_ident():
            raise StateError("an Editor works only within its pass, and on that thread")
        return self._address

    def _index(self, operation: Operation) -> int:
        if self._replacing:
            raise StateError("a replacement cannot edit another operation")
        return self._number(instance(operation, Operation, "operation"))

    def _number(self, part: Operation | Variable) -> int:
        if part._program._pointer.value != self._program._pointer.value:
            raise ArgumentError(f"{part!r} is of another Program than the editor's")
        return part._number

    @property
    def program(self) -> Program:
        """As it was before the pass: no edit changes it."""
        return self._program

    def drop(self, operation: Operation) -> None:
        """Nothing that stays may read its results."""
        _c.hx_editor_drop(self._open(), self._index(operation))

    def assign(self, operation: Operation, *, implementation: str = "", lowering: str = "") -> None:
        """Keeps it, with these choices in place of its own; "" opens a choice."""
        _c.hx_editor_assign(self._open(), self._index(operation), implementation, lowering)

    def replace(self, operation: Operation, write: Callable[..., Value | Sequence[Value]]) -> None:
        """Calls `write` at once with the symbols of its operands, and records what that does in its
        place. The results must have the states of the operation's own."""
        function(write, "write")

        def write_at(call: _c.hx_relayed_call) -> None:
            site = call.subject
            with Recording():
                indices = range(_c.hx_site_operand_count(site))
                results = write(*(self._value(_c.hx_site_operand(site, i)) for i in indices))
                results = [results] if isinstance(results, Value) else results
                for index, result in enumerate(listed(results, "a replacement's results")):
                    _c.hx_site_return(site, index, result)

        address, index, relay = self._open(), self._index(operation), Relay("site", write_at)
        self._replacing = True
        try:
            _c.hx_editor_replace(address, index, relay.callback, relay.context)
        finally:
            self._replacing = False

    def _value(self, pointer: Pointer) -> Value:
        return value_of(pointer, self._engine)

    def symbol(self, variable: Variable) -> Value:
        """Within a replacement: what now stands for a variable from before its operation."""
        address = self._open()
        if not self._replacing:
            raise StateError("symbol: only a replacement can use one")
        number = self._number(instance(variable, Variable, "variable"))
        return self._value(_c.hx_editor_symbol(address, number))

    def count(self, counter: str, amount: int = 1) -> None:
        """Adds to a counter of the pass's report."""
        _c.hx_editor_count(self._open(), counter, amount)

    def decide(self, counter: str, decision: str) -> None:
        """Counts one, and notes why. Like decisions merge."""
        _c.hx_editor_decide(self._open(), counter, decision)

    def __repr__(self) -> str:
        return f"<Editor of {self._program!r}>"
