"""Reading a Program's operations."""

import re
from typing import TYPE_CHECKING

from . import _c
from ._arguments import Choices
from ._errors import ArgumentError
from ._params import names_in_turn
from ._value import Value

if TYPE_CHECKING:
    from ._program import Program

_NONE = 2**32 - 1
_ATTRIBUTE_TYPES = Choices("hx_attribute_type")
_EFFECTS = Choices("hx_effects", suffix="_EFFECTS")


def _unquoted(string: str) -> str:
    escaped = string[1:-1].encode()
    return re.sub(rb"\\(..)", lambda found: bytes([int(found[1], 16)]), escaped).decode()


class _Part:
    def __init__(self, program: "Program", number: int) -> None:
        from ._program import Program

        if not isinstance(program, Program) or not isinstance(number, int):
            raise ArgumentError(f"each {type(self).__name__} comes from a Program")
        self._program = program
        self._number = number

    def _identity(self) -> tuple[object, ...]:
        return type(self), self._program._pointer.value, self._number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Part) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


class Variable(_Part):
    """An input, a material or an operation's result."""

    @property
    def type(self) -> Value:
        """Has its kind, depth, scale and so on, and no words."""
        return Value._wrap(_c.hx_ir_type(self._program, self._number))

    @property
    def definer(self) -> "Operation | None":
        """None for an input or a material."""
        index = _c.hx_ir_definer(self._program, self._number)
        return None if index == _NONE else Operation(self._program, index)

    @property
    def material(self) -> str | None:
        """Its name, if it is one."""
        return _c.hx_ir_material_name(self._program, self._number)

    def __repr__(self) -> str:
        return f"<Variable {self.material or self._number}: {self.type._summary()}>"


class Operation(_Part):
    """One step of a Program."""

    @property
    def index(self) -> int:
        return self._number

    @property
    def name(self) -> str:
        """Such as "ckks.add"; docs/operations.md lists them."""
        return _c.hx_ir_name(self._program, self._number)

    @property
    def operands(self) -> tuple[Variable, ...]:
        program, at = self._program, self._number
        indices = range(_c.hx_ir_operand_count(program, at))
        return tuple(Variable(program, _c.hx_ir_operand(program, at, i)) for i in indices)

    @property
    def results(self) -> tuple[Variable, ...]:
        program, at = self._program, self._number
        indices = range(_c.hx_ir_result_count(program, at))
        return tuple(Variable(program, _c.hx_ir_result(program, at, i)) for i in indices)

    @property
    def attributes(self) -> dict[str, int | float | str]:
        """Numbers and strings as such, and any other as it is printed."""
        names = names_in_turn(lambda i: _c.hx_ir_attribute(self._program, self._number, i))
        return {name: self._attribute(name) for name in names}

    def _attribute(self, name: str) -> int | float | str:
        where = self._program, self._number, name
        kind = _ATTRIBUTE_TYPES.names[_c.hx_ir_attribute_type(*where)]
        if kind == "integer":
            return _c.hx_ir_integer(*where)
        if kind == "real":
            return _c.hx_ir_real(*where)
        printed = _c.hx_ir_attribute_text(*where)
        return _unquoted(printed) if printed.startswith('"') else printed

    def _texts(self, name: str) -> list[str]:
        """Of an attribute that is a list of strings."""
        printed = _c.hx_ir_attribute_text(self._program, self._number, name)
        return [_unquoted(quoted) for quoted in re.findall('"[^"]*"', printed)]

    @property
    def effects(self) -> str:
        """ "pure", "random", "transfer" or "unknown"."""
        return _EFFECTS.names[_c.hx_ir_effects(self._program, self._number)]

    @property
    def implementation(self) -> str | None:
        """None while that choice is open."""
        return _c.hx_ir_implementation(self._program, self._number)

    @property
    def regions(self) -> tuple["Program", ...]:
        """The bodies of a loop, a branch or a fused region."""
        found: list[Program] = []
        while region := _c.hx_ir_region(self._program, self._number, len(found)):
            found.append(self._program._wrap(region))
        return tuple(found)

    def __repr__(self) -> str:
        attributes = "".join(f" {name}={value!r}" for name, value in self.attributes.items())
        return f"<Operation {self._number}: {self.name}{attributes}>"
