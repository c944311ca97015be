import numpy as np
import onnx
import pytest
from graphs import SMALL, Graph, assert_same, reference


def finishes(g, *outputs):
    return [port.finish for port in g.read(*outputs).compile(**SMALL).outputs.values()]


@pytest.mark.parametrize("batch", ["N", 1])
def test_the_client_takes_the_last_step(batch):
    g = Graph(batch=batch)
    x = g.input(4, low=-30, high=30)
    shares = g.Softmax(x)
    outputs = [
        g.Identity(shares),
        g.LogSoftmax(x),
        g.Sigmoid(x),
        g.ArgMax(shares, axis=1),
        g.Neg(x),
    ]
    g.check(*outputs, max_error=1e-3)
    assert finishes(g, *outputs) == ["softmax", "log_softmax", "sigmoid", "argmax", None]


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("axis", [-1, 2, 3])
def test_softmax_means_what_its_opset_says(opset, axis):
    g = Graph(opset)
    shares = g.Softmax(g.input(2, 3, 4), axis=axis)
    g.check(g.Neg(shares), *(g.ArgMax(shares, axis=along) for along in (1, 2, 3)))


def test_an_inner_softmax_is_encrypted():
    g = Graph()
    g.check(g.MatMul(g.Softmax(g.input(4, low=-1, high=1)), g.normal(4, 2)), max_error=1e-2)


@pytest.mark.parametrize("opset", [11, 13])
def test_a_last_softmax_has_its_classes_last(opset):
    g = Graph(opset)
    y = g.Softmax(g.input(3, 1, 1), axis=1)
    expected = reference(g.model(y), g.samples)
    assert_same(g.read(y)(g.samples), {y: expected[y][..., 0, 0]})
    assert finishes(g, y) == ["softmax"]


@pytest.mark.parametrize("operator", ["ArgMax", "ArgMin"])
def test_choices(operator):
    g = Graph()
    x = g.declare("x", ["N", 3, 4], np.round(g.normal(9, 3, 4)))  # with ties
    g.check(
        *(
            getattr(g, operator)(x, axis=axis, keepdims=keep, select_last_index=last)
            for axis in (1, -1)
            for keep in (0, 1)
            for last in (0, 1)
        )
    )


@pytest.mark.parametrize("labels", [[7, -3, 2**40], ["007", 'a", "b\\', "é"]])
def test_labels_are_looked_up(labels):
    g = Graph()
    table = np.array(labels, object if isinstance(labels[0], str) else np.int64)
    index = g.ArgMax(g.input(3), axis=1)
    g.check(
        g.Gather(table, index),
        g.Reshape(g.ArrayFeatureExtractor(table, index), [-1]),
        g.Cast(index, to=onnx.TensorProto.STRING),
        max_error=1e-3,
    )
    assert g.read(g.Gather(table, index))([0, 1, 0.5]).tolist() == [labels[1]]


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("labels", [[0, 1], [3, 5, 9], ["no", "yes"]])
def test_linear_classifier(labels, transform):
    g = Graph()
    is_text = isinstance(labels[0], str)
    label, scores = g.LinearClassifier(
        g.input(4),
        coefficients=g.normal(4 * len(labels)).tolist(),
        intercepts=g.normal(len(labels)).tolist(),
        post_transform=transform,
        results=2,
        **{"classlabels_strings" if is_text else "classlabels_ints": labels},
    )
    zipped = g.ZipMap(
        scores, **{"classlabels_strings" if is_text else "classlabels_int64s": labels}
    )
    g.check(label, zipped, g.Normalizer(scores, norm="L1"))
    assert g.read(zipped).compile(**SMALL).outputs[zipped].labels == tuple(labels)


def test_scalers_and_regressors():
    g = Graph()
    x, positive = g.input(3), g.input(3, name="positive", low=0.5)
    weights = g.normal(6).tolist()
    g.check(
        g.Scaler(x, offset=[1.0, 2.0, 3.0], scale=[0.5, -1.0, 4.0]),
        g.Scaler(x, offset=[1.0], scale=[0.5]),
        *(g.Normalizer(x, norm=norm) for norm in ("L1", "L2")),
        g.Normalizer(positive, norm="MAX"),
        g.LinearRegressor(x, coefficients=weights, intercepts=[1.0, 2.0], targets=2),
        g.LinearRegressor(x, coefficients=weights[:3]),
        g.ArrayFeatureExtractor(x, [2, 0]),
    )
