"""Programs: recorded operations, to read, change, export and run."""

import functools
from collections.abc import Mapping

from . import _c
from ._arguments import instance
from ._engine import Engine, engine_for
from ._ir import Operation, Variable
from ._keys import Key
from ._params import Params
from ._saved import Saved
from ._value import Value


class Program(Saved):
    """A list of operations in SSA form; `str` gives it as MLIR. `capture` records one, a Pipeline
    transforms it, and a Runner runs it."""

    _c_type = "hx_program"

    def __init__(self, text: str, engine: Engine | None = None) -> None:
        """Parses that text. The engine is needed unless the text names a preset."""
        instance(text, str, "text")
        if engine is None:
            engine = engine_for(Params._wrap(_c.hx_program_parse_params(text)))
        self._pointer = _c.hx_program_parse(engine, text)
        self._engine = engine

    @functools.cached_property
    def _engine(self) -> Engine:
        return engine_for(self.params)

    @property
    def params(self) -> Params:
        return Params._wrap(_c.hx_program_params(self))

    @property
    def inputs(self) -> tuple[Variable, ...]:
        indices = range(_c.hx_ir_input_count(self))
        return tuple(Variable(self, _c.hx_ir_input(self, index)) for index in indices)

    @property
    def outputs(self) -> tuple[Variable, ...]:
        indices = range(_c.hx_ir_output_count(self))
        return tuple(Variable(self, _c.hx_ir_output(self, index)) for index in indices)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(Operation(self, index) for index in range(_c.hx_ir_operation_count(self)))

    @property
    def materials(self) -> dict[str, bool]:
        """The name of each constant and key that it reads, and whether that is bound."""
        indices = range(_c.hx_program_material_count(self))
        names = [_c.hx_program_material_name(self, index) for index in indices]
        return {name: _c.hx_program_is_bound(self, name) for name in names}

    def bind(self, materials: Mapping[str, Value | Key]) -> "Program":
        """A copy with these materials. An evaluation key left unbound comes with each run."""
        copy = _c.hx_program_clone(self)
        for name, material in instance(materials, Mapping, "materials").items():  # type: ignore[type-abstract]
            bind = _c.hx_program_bind_key if isinstance(material, Key) else _c.hx_program_bind
            bind(copy, name, material)
        return Program._wrap(copy)

    def to_c(self, name: str = "circuit") -> str:
        """C source of a function that gives the same words."""
        return _c.hx_program_export_c(self._engine, self, _c.hx_export_options(name=name))

    def to_dot(self) -> str:
        """Its graph, for Graphviz."""
        return _c.hx_program_export_dot(self)

    def __str__(self) -> str:
        return _c.hx_program_print(self)

    def __repr__(self) -> str:
        return (
            f"<Program inputs: {_c.hx_ir_input_count(self)}, "
            f"operations: {_c.hx_ir_operation_count(self)}, outputs: {_c.hx_ir_output_count(self)}>"
        )
