"""Groups of nodes in which skl2onnx writes out a step that the client can take."""

from typing import Any

import onnx

from ._model import Model, domain_of

# A pattern is an operator and its operands' patterns; or a number; or a name for any value.
_SIGMOID = ("Reciprocal", ("Add", ("Exp", ("Mul", "scores", -1)), 1))

# It guards against a sum of 0, which sigmoids have only when floats underflow.
_IS_ZERO = ("Cast", ("Not", ("Cast", "sum")))
_GUARDED_SHARES = ("Div", ("Add", "parts", _IS_ZERO), ("Add", "sum", ("Mul", _IS_ZERO, "count")))


class _Matcher:
    def __init__(self, model: Model) -> None:
        self._weights = model.weights
        self._definers = {name: node for node in model.graph.node for name in node.output}
        self.found: dict[str, str] = {}

    def starts_at(self, name: str, pattern: Any) -> bool:
        self.found = {}
        return self.matches(name, pattern)

    def matches(self, name: str, pattern: Any) -> bool:
        if isinstance(pattern, str):
            return self.found.setdefault(pattern, name) == name
        if isinstance(pattern, int):
            return name in self._weights and self._weights[name].tolist() == pattern
        node = self._definers.get(name)
        if node is None or domain_of(node) or node.op_type != pattern[0]:
            return False
        return len(node.input) == len(pattern) - 1 and all(
            map(self.matches, node.input, pattern[1:])
        )

    def sums_sigmoids(self) -> bool:
        sums = ("ReduceSum", "parts"), ("ReduceSum", "parts", "axes")
        is_sum = any(self.matches(self.found["sum"], pattern) for pattern in sums)
        return is_sum and self.matches(self.found["parts"], ("Sigmoid", "scores"))


def _replace(node: onnx.NodeProto, operator: str, *operands: str) -> None:
    node.op_type = operator
    node.input[:] = operands


def rewrite_idioms(model: Model) -> None:
    """In place. The nodes that they no longer read stay behind."""
    matcher = _Matcher(model)
    for node in model.graph.node:
        for name in node.output[:1]:
            if matcher.starts_at(name, _SIGMOID):
                _replace(node, "Sigmoid", matcher.found["scores"])
            elif matcher.starts_at(name, _GUARDED_SHARES) and matcher.sums_sigmoids():
                _replace(node, "Div", matcher.found["parts"], matcher.found["sum"])
