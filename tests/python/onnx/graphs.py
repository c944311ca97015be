"""Builds small models, and compares Heliox's results with onnxruntime's."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper

import heliox as hx
import heliox.onnx

SMALL: dict[str, Any] = {"insecure_log_n": 10}
SAMPLES = 5

Arrays = dict[str, NDArray[Any]]

onnxruntime.set_default_logger_severity(4)


class Graph:
    """`g.Add(x, weights)` adds a node, and gives the name of its result."""

    def __init__(self, opset: int = 20, seed: int = 0, batch: int | str = "N") -> None:
        self.opset, self.batch = opset, batch
        self.random = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.samples: Arrays = {}

    def normal(self, *shape: int) -> NDArray[np.float32]:
        return self.random.normal(size=shape).astype(np.float32)

    def declare(self, name: str, shape: Any, samples: NDArray[Any]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(samples.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        self.samples[name] = samples
        return name

    def input(self, *shape: int, name: str = "x", low: float = -2, high: float = 2) -> str:
        count = SAMPLES if isinstance(self.batch, str) else self.batch
        samples = self.random.uniform(low, high, (count, *shape)).astype(np.float32)
        return self.declare(name, [self.batch, *shape], samples)

    def _operand(self, given: Any) -> str:
        if given is None or isinstance(given, str):
            return given or ""
        array = np.asarray(given)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.weights.append(onnx.numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return str(self.weights[-1].name)

    def __getattr__(self, operator: str) -> Any:
        def add(*operands: Any, results: int = 1, **attributes: Any) -> Any:
            names = [f"v{len(self.nodes)}.{index}" for index in range(results)]
            if not onnx.defs.has(operator) and onnx.defs.has(operator, "ai.onnx.ml"):
                attributes["domain"] = "ai.onnx.ml"
            operand_names = [self._operand(operand) for operand in operands]
            self.nodes.append(helper.make_node(operator, operand_names, names, **attributes))
            return names if results > 1 else names[0]

        return add

    def model(self, *outputs: str) -> onnx.ModelProto:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, results, self.weights)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=opsets)

    def read(self, *outputs: str, **options: Any) -> hx.Circuit:
        return heliox.onnx.read(self.model(*outputs), calibrate=self.samples, **options)

    def check(self, *outputs: str, max_error: float | None = None, **options: Any) -> None:
        check(self.model(*outputs), self.samples, max_error=max_error, **options)


def reference(model: onnx.ModelProto, samples: Arrays) -> Arrays:
    """A ZipMap's dicts become rows."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, samples)
    return {
        output.name: np.array([[*row.values()] for row in rows]) if isinstance(rows, list) else rows
        for output, rows in zip(model.graph.output, results, strict=True)
    }


def assert_same(results: Any, expected: Arrays, error: float = 0) -> None:
    named = results if isinstance(results, dict) else {next(iter(expected)): results}
    assert list(named) == list(expected)
    for name, wanted in expected.items():
        assert named[name].shape == wanted.shape
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(named[name], wanted, rtol=1e-4, atol=error + 2e-5)
        else:
            assert named[name].tolist() == wanted.tolist()


def check(
    model: onnx.ModelProto, samples: Arrays, max_error: float | None = None, **options: Any
) -> None:
    """In the clear; and with `max_error`, also encrypted."""
    expected = reference(model, samples)
    circuit = heliox.onnx.read(model, calibrate=samples, **options)
    assert_same(circuit(samples), expected)
    if max_error is not None:
        plan = circuit.compile(max_error=max_error, **SMALL)
        assert_same(plan.evaluate(samples), expected, max_error)
