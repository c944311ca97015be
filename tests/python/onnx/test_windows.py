import numpy as np
import pytest
from graphs import Graph


def windows(g, rank, dilates=True):
    """An image's extents, a window's, and the attributes that place it."""

    def draw(low, high):
        return g.random.integers(low, high + 1, rank).tolist()

    sizes = draw(1, 3)
    mode = g.random.choice(["NOTSET"] * 3 + ["VALID", "SAME_UPPER", "SAME_LOWER"])
    attributes = {"strides": draw(1, 3), "auto_pad": str(mode)}
    if mode == "NOTSET":
        attributes["pads"] = [int(g.random.integers(size)) for size in sizes * 2]
    if mode.startswith("SAME"):  # onnxruntime pads by less than nothing for a longer stride
        attributes["strides"] = np.minimum(attributes["strides"], sizes).tolist()
    elif dilates:  # which onnxruntime cannot do with SAME
        attributes["dilations"] = draw(1, 2)
    return draw(5, 9), sizes, attributes


@pytest.mark.parametrize("seed", range(60))
def test_convolution(seed):
    g = Graph(seed=seed)
    extents, sizes, attributes = windows(g, 1 + (seed % 3 > 0))
    groups, each_in, each_out = g.random.integers(1, 4, 3).tolist()
    x, weights = g.input(groups * each_in, *extents), g.normal(groups * each_out, each_in, *sizes)
    operands = (x, weights, g.normal(len(weights))) if seed % 2 else (x, weights)
    y = g.Conv(*operands, group=groups, **attributes)
    g.check(y, max_error=1e-3 if seed < 6 else None)


@pytest.mark.parametrize("seed", range(80))
def test_pooling(seed):
    g = Graph(seed=seed)
    extents, sizes, attributes = windows(g, 1 + (seed % 3 > 0))
    x = g.input(2, *extents)
    attributes |= {"kernel_shape": sizes, "ceil_mode": seed % 2 * ("pads" in attributes)}
    averages = [g.AveragePool(x, count_include_pad=counts, **attributes) for counts in (0, 1)]
    g.check(g.MaxPool(x, **attributes))
    g.check(*averages, max_error=1e-3 if seed < 4 else None)


def test_max_pooling_under_encryption():
    g = Graph()
    g.check(g.MaxPool(g.input(2, 4, 4), kernel_shape=[2, 2], strides=[2, 2]), max_error=0.1)


def test_global_pooling():
    g = Graph()
    x = g.input(3, 4, 5)
    g.check(g.GlobalAveragePool(x), g.GlobalMaxPool(x))


def test_a_residual_network_under_encryption():
    g = Graph()

    def block(x, channels, before, **attributes):
        y = g.Conv(x, g.normal(channels, before, 3, 3) / 6, pads=[1] * 4, **attributes)
        statistics = [g.random.uniform(0.5, 1, channels) for _ in range(4)]
        return g.BatchNormalization(y, *statistics)

    first = g.Tanh(block(g.input(1, 8, 8), 4, 1))
    joined = g.Add(block(g.Pow(block(first, 4, 2, group=2), 2.0), 4, 4), first)
    pooled = g.AveragePool(joined, kernel_shape=[2, 2], strides=[2, 2])
    features = g.Flatten(g.GlobalAveragePool(block(pooled, 6, 4, strides=[2, 2])))
    scores = g.Gemm(features, g.normal(3, 6), g.normal(3), transB=1)
    g.check(g.Softmax(scores), features, max_error=1e-2)
