"""A node with its operands, and the table of what each operator means."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx

from .._errors import FormatError, StateError
from ._model import array_of, domain_of
from ._tensor import AcrossSamplesError, BatchDependent, Constant, Tensor, Value

ML = "ai.onnx.ml"

Meaning: TypeAlias = Callable[["Node"], Value | list[Value]]

# By domain and operator. Each module that _graph.py imports adds its own.
MEANINGS: dict[tuple[str, str], Meaning] = {}


def means(*operators: str, domain: str = "") -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update({(domain, operator): meaning for operator in operators})
        return meaning

    return register


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    if isinstance(value, onnx.TensorProto):
        return array_of(value)
    return value.decode() if isinstance(value, bytes) else value


class Node:
    """Notes which attributes were read, so that none is ignored."""

    def __init__(
        self, proto: onnx.NodeProto, opset: int, operands: Sequence[Value | None], is_last: bool
    ) -> None:
        self.operator = proto.op_type
        self.opset = opset
        self.is_last = is_last  # no other node reads it
        self.result_count = len(proto.output)
        self.meaning = MEANINGS[domain_of(proto), proto.op_type]
        self._operands = operands
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}
        self.unread = set(self._attributes)

    def attribute(self, name: str, default: Any = None) -> Any:
        self.unread.discard(name)
        if name not in self._attributes:
            return default
        return _plain(onnx.helper.get_attribute_value(self._attributes[name]))

    def choice(self, name: str, *supported: Any) -> Any:
        """The first is the default."""
        given = self.attribute(name, supported[0])
        if given not in supported:
            only = ", ".join(map(repr, supported))
            raise StateError(f"{name} = {given!r} is not supported, only {only}")
        return given

    def has(self, index: int) -> bool:
        return index < len(self._operands) and self._operands[index] is not None

    def value(self, index: int) -> Value:
        operand = self._operands[index] if index < len(self._operands) else None
        if operand is None:
            raise FormatError(f"it lacks operand {index + 1}")
        return operand

    @property
    def values(self) -> list[Value]:
        return [self.value(index) for index in range(len(self._operands))]

    def tensor(self, index: int = 0) -> Tensor:
        operand = self.value(index)
        if isinstance(operand, BatchDependent):
            raise AcrossSamplesError
        return operand if isinstance(operand, Tensor) else Tensor.of(operand, None)

    def constant(self, index: int) -> Constant:
        operand = self.value(index)
        if not isinstance(operand, np.ndarray):
            raise StateError(f"operand {index + 1} depends on the inputs, and must be a constant")
        return operand

    def setting(self, index: int, name: str, default: Any = None) -> Any:
        """What old opsets give as an attribute, and new ones as an operand."""
        return self.constant(index).tolist() if self.has(index) else self.attribute(name, default)

    def shape(self, index: int) -> list[int]:
        """Of which only the first extent may depend on the batch."""
        operand = self.value(index)
        if not isinstance(operand, BatchDependent):
            return list(self.constant(index).tolist())
        if operand.small[1:].tolist() != operand.large[1:].tolist():
            raise AcrossSamplesError
        return list(operand.large.tolist())
