"""Nodes that read only constants and shapes, which the package onnx computes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from .._errors import StateError
from ._model import array_of, first_line
from ._node import Node, means
from ._tensor import OPEN_BATCH, SMALL_BATCH, BatchDependent, Constant, Value

_RANDOM = ("Bernoulli", "Dropout", "Multinomial", "Random")


def can_fold(proto: onnx.NodeProto) -> bool:
    """A subgraph may read values that are not among its node's operands."""
    has_graph = any(one.HasField("g") or one.graphs for one in proto.attribute)
    return not has_graph and not proto.op_type.startswith(_RANDOM)


def _settled(small: Constant, large: Constant) -> Value:
    return large if np.array_equal(small, large) else BatchDependent(small, large)


def _compute(
    proto: onnx.NodeProto, opsets: dict[str, int], operands: dict[str, Any]
) -> list[Constant]:
    from onnx.reference import ReferenceEvaluator  # slow to import, and often not needed

    # Given a bare node, it would take the newest opset.
    inputs, outputs = (
        [onnx.helper.make_empty_tensor_value_info(name) for name in names]
        for names in (operands, proto.output)
    )
    graph = onnx.helper.make_graph([proto], "constants", inputs, outputs)
    try:
        with np.errstate(all="ignore"):
            results = ReferenceEvaluator(graph, opsets=opsets).run(None, operands)
        return [np.asarray(result) for result in results]
    except Exception as error:  # whatever NumPy makes of a wrong model
        raise StateError(f"its constants cannot be computed: {first_line(error)}") from None


def fold(
    proto: onnx.NodeProto, opsets: dict[str, int], operands: Mapping[str, Value]
) -> list[Value]:
    if proto.op_type == "Constant" and [one.name for one in proto.attribute] == ["value"]:
        return [array_of(proto.attribute[0].t)]
    if not any(isinstance(operand, BatchDependent) for operand in operands.values()):
        return list(_compute(proto, opsets, dict(operands)))

    def version(index: int) -> list[Constant]:
        chosen = {n: v[index] if isinstance(v, BatchDependent) else v for n, v in operands.items()}
        return _compute(proto, opsets, chosen)

    return list(map(_settled, version(0), version(1)))


@means("Shape")
def _shape(node: Node) -> Value:
    x = node.tensor()
    part = slice(node.attribute("start"), node.attribute("end"))
    small = (SMALL_BATCH, *x.sample_shape) if x.batch == OPEN_BATCH else x.shape
    return _settled(np.array(small[part], np.int64), np.array(x.shape[part], np.int64))
