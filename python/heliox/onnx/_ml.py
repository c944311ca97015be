"""The operators of ai.onnx.ml in which skl2onnx writes scalers, linear models and labels."""

import dataclasses
import math

import numpy as np

from .._arrangements import reshape
from .._array import Array
from .._errors import StateError
from ._classes import labels_of, with_labels
from ._node import ML, Node, means
from ._tensor import Tensor, Value

_STEPS = {"NONE": None, "LOGISTIC": "sigmoid", "SOFTMAX": "softmax"}


def _features(node: Node) -> Tensor:
    """As a matrix with a row for each sample."""
    x = node.tensor()
    if len(x.shape) not in (1, 2):
        raise StateError(f"its operand has {len(x.shape)} axes, and may have 1 or 2")
    x.axis(-1)
    return x


@means("Scaler", domain=ML)
def _scaler(node: Node) -> Value:
    x = _features(node)
    return x.like((x.array - node.attribute("offset", 0)) * node.attribute("scale", 1))


@means("Normalizer", domain=ML)
def _normalizer(node: Node) -> Value:
    x, norm = _features(node), node.choice("norm", "MAX", "L1", "L2")
    if norm == "L1" and (shares := x.as_shares()):
        return shares
    row = x.array
    if norm == "L2":
        return x.like(row * (row**2).sum(-1, keepdims=True) ** -0.5)
    return x.like(row / (abs(row).sum if norm == "L1" else row.max)(-1, keepdims=True))


def _linear(node: Node, count: int) -> tuple[Tensor, Array]:
    """The operand, and `count` scores for each of its rows."""
    x = _features(node)
    weights, intercepts = np.array(node.attribute("coefficients")), node.attribute("intercepts")
    if weights.size != count * x.shape[-1]:
        raise StateError(
            f"it has {weights.size} coefficients for {count} results of {x.shape[-1]} features"
        )
    rows = x.array if len(x.shape) == 2 else reshape(x.array, (1, -1))
    scores = rows @ weights.reshape(count, -1).T
    return x, scores + reshape(intercepts, count) if intercepts else scores


@means("LinearRegressor", domain=ML)
def _linear_regressor(node: Node) -> Value:
    node.choice("post_transform", "NONE")
    x, results = _linear(node, node.attribute("targets", 1))
    return x.like(results)


@means("LinearClassifier", domain=ML)
def _linear_classifier(node: Node) -> list[Value]:
    node.attribute("multi_class")  # only a note on how it was trained
    given = node.attribute("classlabels_strings", []) + node.attribute("classlabels_ints", [])
    x, scores = _linear(node, len(given))
    labels = labels_of(given, x.like(scores))
    steps = "argmax", _STEPS[node.choice("post_transform", *_STEPS)]
    return [dataclasses.replace(x.like(scores, step), labels=labels) for step in steps]


@means("ZipMap", domain=ML)
def _zip_map(node: Node) -> Value:
    """Its list of dicts is an array here, with labels."""
    x = _features(node)
    given = node.attribute("classlabels_strings", []) + node.attribute("classlabels_int64s", [])
    scores = x if x.step != "argmax" and x.is_line(-1) else x.like(x.array)
    return dataclasses.replace(scores, labels=labels_of(given, scores))


@means("ArrayFeatureExtractor", domain=ML)
def _extract(node: Node) -> Value:
    indices = node.value(1)
    if isinstance(indices, Tensor) and indices.step == "argmax":
        # ONNX lays the batch's labels out as one row, which skl2onnx then flattens.
        if math.prod(indices.sample_shape) != 1:
            raise StateError("it can pick only one label for each sample")
        return dataclasses.replace(with_labels(indices, node.constant(0)), sample_shape=())
    x, places = node.tensor(), node.constant(1).ravel()
    picked = x.rearranged(lambda array: np.take(array, places, x.axis(-1)))
    return picked if len(x.shape) > 1 else picked.reshaped([1, len(places)])
