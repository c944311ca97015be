import math

import numpy as np
import onnx
import pytest
from graphs import Graph, assert_same

BATCHES = ["N", 1, 3]


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Mean"])
def test_operands_broadcast(operator, batch):
    g = Graph(batch=batch)
    x, other = g.input(3, 1, 4, low=1), g.input(1, 2, 4, name="other", low=1)
    combine = getattr(g, operator)
    outputs = [combine(x, other)]
    for shape in [(), (1,), (4,), (2, 1), (3, 2, 4), (1, 3, 1, 1)]:
        constant = g.random.uniform(1, 2, shape)
        outputs += [combine(x, constant), combine(constant, x)]
    g.check(*outputs)


def test_more_than_two_operands():
    g = Graph()
    x, y = g.input(4), g.input(1, name="y")
    g.check(*(f(x, y, g.normal(4)) for f in (g.Sum, g.Mean, g.Max, g.Min)), g.Sum(x))


def test_powers():
    g = Graph()
    x = g.input(4, low=0.5)
    exponents = [0.0, 1.0, 2.0, 3, -2.0, 0.5, -0.5, [2.0] * 4, [[3.0]]]
    g.check(*(g.Pow(x, exponent) for exponent in exponents), g.Pow([2.0, 3, 4, 5], x))
    g.check(g.Pow([[2.0, 3, 4, 5]], x), g.Pow([2.0], g.input(name="scalar")))


ACTIVATIONS = {
    "Abs": {},
    "Erf": {},
    "Exp": {},
    "Gelu": {},
    "Gelu tanh": {"approximate": "tanh"},
    "LeakyRelu": {},
    "LeakyRelu steep": {"alpha": 1.5},
    "Neg": {},
    "Relu": {},
    "Sigmoid": {},
    "Tanh": {},
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_under_encryption(name):
    g = Graph()
    y = getattr(g, name.split()[0])(g.input(8, low=-3, high=3), **ACTIVATIONS[name])
    g.check(g.Add(y, 1.0), max_error=0.02)


def test_other_functions():
    g = Graph()
    x, positive = g.input(3, 4), g.input(4, name="p", low=1)
    clips = g.Clip(x, -1.0, 0.5), g.Clip(x, None, 0.5), g.Clip(x, 0.0), g.Clip(x)
    g.check(g.Sqrt(positive), g.Reciprocal(positive), g.PRelu(x, g.normal(3, 1)), *clips)


def test_clip_of_an_old_opset():
    g = Graph(opset=9)
    x = g.input(6)
    g.check(g.Clip(x, min=-1.0, max=1.0), g.Clip(x, min=0.0, max=3.4028235e38))


def test_only_the_far_end_of_a_clip_is_open():
    g = Graph()
    g.check(g.Clip(g.input(6), None, -3.4028235e38))


def test_gelu_as_pytorch_writes_it_before_opset_20():
    g = Graph(opset=17)
    x = g.input(8, low=-4, high=4)
    y = g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, math.sqrt(2))), 1.0)), 0.5)
    g.check(y, max_error=1e-3)


@pytest.mark.parametrize("batch", BATCHES)
def test_gemm(batch):
    g = Graph(batch=batch)
    x, outputs = g.input(4), []
    for flipped in (0, 1):
        for bias in [None, (), (1,), (3,), (1, 3)]:
            alpha, beta = g.random.choice([1, 0.5, -2, 0], 2).tolist()
            weights = g.normal(3, 4) if flipped else g.normal(4, 3)
            operands = (x, weights) if bias is None else (x, weights, g.normal(*bias))
            outputs.append(g.Gemm(*operands, alpha=alpha, beta=beta, transB=flipped))
    g.check(*outputs, g.Gemm(x, g.normal(4, 3), g.input(3, name="bias"), beta=2.0))


@pytest.mark.parametrize("flip_a", [0, 1])
@pytest.mark.parametrize("flip_b", [0, 1])
def test_gemm_of_whole_matrices(flip_a, flip_b):
    g = Graph()
    shapes = {"a": (4, 2) if flip_a else (2, 4), "b": (3, 4) if flip_b else (4, 3)}
    a, b = (g.declare(name, shape, g.normal(*shape)) for name, shape in shapes.items())
    y = g.Gemm(a, b, g.normal(2, 1), transA=flip_a, transB=flip_b)
    g.check(y, shapes=shapes, max_error=1e-3)


@pytest.mark.skipif(onnx.defs.onnx_opset_version() < 29, reason="this onnx is older than opset 29")
@pytest.mark.parametrize("flipped", [0, 1])
def test_gemm_of_any_rank_from_opset_29(flipped):
    g = Graph(opset=29)
    weights, bias = g.normal(3, 2), g.normal(2)
    y = g.Gemm(g.input(3, 3), weights, bias, transA=flipped)
    x = g.samples["x"].swapaxes(1, 2) if flipped else g.samples["x"]
    assert_same(g.read(y)(g.samples), {y: x @ weights + bias})


@pytest.mark.parametrize("batch", BATCHES)
def test_matmul(batch):
    g = Graph(batch=batch)
    row, matrix, stack = g.input(4), g.input(3, 4, name="m"), g.input(2, 4, 3, name="s")
    g.check(
        g.MatMul(row, g.normal(4, 2)),
        g.MatMul(row, g.normal(4)),
        g.MatMul(matrix, g.normal(4)),
        g.MatMul(matrix, g.normal(1, 4, 2)),
        g.MatMul(g.normal(5, 3), matrix),
        g.MatMul(g.normal(3), matrix),
        g.MatMul(matrix, g.Transpose(matrix, perm=[0, 2, 1])),
        g.MatMul(stack, g.normal(2, 3, 5)),
    )


@pytest.mark.parametrize("opset", [11, 13, 18])
@pytest.mark.parametrize("kind", ["L1", "L2", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"])
def test_reductions(kind, opset):
    g = Graph(opset)
    x, reduce = g.input(2, 3, 4), getattr(g, f"Reduce{kind}")
    is_operand = opset >= (13 if kind == "Sum" else 18)
    g.check(
        *(
            reduce(x, axes, keepdims=keep) if is_operand else reduce(x, axes=axes, keepdims=keep)
            for axes in ([1], [-1], [3, 1], [1, 2, 3])
            for keep in (0, 1)
        )
    )


def test_a_sum_over_no_axes():
    g = Graph()
    g.check(g.ReduceSum(g.input(3), noop_with_empty_axes=1))


@pytest.mark.parametrize("opset", [7, 9, 15])
@pytest.mark.parametrize("shape", [(3,), (3, 5), (3, 2, 4)])
def test_batch_normalization(shape, opset):
    g = Graph(opset)
    statistics = g.normal(3), g.normal(3), g.normal(3), g.random.uniform(0, 1, 3)
    x = g.input(*shape)
    g.check(
        g.BatchNormalization(x, *statistics),
        g.BatchNormalization(x, *statistics, epsilon=0.1, momentum=0.5),
        max_error=1e-3 if opset == 15 else None,
    )


def test_layer_normalization():
    g = Graph()
    x = g.input(3, 4)
    g.check(
        g.LayerNormalization(x, g.normal(4)),
        g.LayerNormalization(x, g.normal(3, 4), g.normal(3, 4), axis=1, epsilon=0.1),
    )


def test_weights_of_bfloat16():
    g, short = Graph(), onnx.TensorProto.BFLOAT16
    g.weights.append(onnx.helper.make_tensor("stored", short, [2], [2.0, 3.0]))
    y = g.Add(g.Mul(g.Cast(g.input(2), to=short), "stored"), g.Cast([0.5, 4.0], to=short))
    assert_same(g.read(y)(g.samples), {y: g.samples["x"] * [2, 3] + [0.5, 4]})


def test_integers_may_be_added_and_cast():
    g = Graph()
    x = g.declare("x", ["N", 3], np.arange(12).reshape(4, 3))
    g.check(g.Div(g.Cast(g.Add(x, 1), to=1), 2.0))
