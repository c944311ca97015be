"""Files, inputs, and the models that must be refused."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from graphs import SMALL, Graph, assert_same, check, reference

import heliox as hx
import heliox.onnx


@pytest.fixture
def dense():
    g = Graph()
    model = g.model(g.Tanh(g.Gemm(g.input(4), g.normal(4, 3), g.normal(3))))
    return model, g.samples


def test_importing_heliox_leaves_onnx_alone():
    program = "import sys, heliox; assert 'onnx' not in sys.modules; sys.modules['onnx'] = None;"
    result = subprocess.run(
        [sys.executable, "-c", program + "heliox.from_onnx('m.onnx')"], capture_output=True
    )
    assert b"ImportError: reading ONNX models needs `pip install onnx`" in result.stderr


def test_a_model_is_a_path_bytes_or_a_proto(dense, tmp_path):
    model, samples = dense
    before, path = model.SerializeToString(), tmp_path / "model.json"  # whatever its name
    path.write_bytes(before)
    sources = model, before, path, str(path)
    assert len({str(heliox.onnx.read(source, calibrate=samples)) for source in sources}) == 1
    assert model.SerializeToString() == before


def test_external_data(dense, tmp_path):
    model, samples = dense
    expected, path = reference(model, samples), tmp_path / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
    assert_same(heliox.onnx.read(path, calibrate=samples)(samples), expected)
    with pytest.raises(hx.FormatError, match="give the model's path"):
        heliox.onnx.read(path.read_bytes(), calibrate=samples)
    (tmp_path / "m.data").unlink()
    with pytest.raises(hx.Error, match=r"m\.data"):
        heliox.onnx.read(path, calibrate=samples)


def test_functions_and_weights_among_the_inputs():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 18, "own" : 1]>
        main (float[N, 2] x, float[2] w) => (float[N, 2] y) <float[2] w = {2, 3}> {
            y = own.Twice(x, w)
        }
        <domain: "own", opset_import: ["" : 18]>
        Twice (a, b) => (c) { once = Mul(a, b) c = Mul(once, b) }
    """)
    check(model, {"x": np.float32([[1, 2], [3, 4]])})


@pytest.mark.parametrize("call", ["Inner", "Inner <b = 0.1>", "Outer", "Bare", "Bare <a = 0.2>"])
def test_functions_have_defaults_and_opsets_of_their_own(call):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 18, "own" : 1]>
        main (float[N, 2] x) => (float[N, 2] y) {{ y = own.{call} (x) }}
        <domain: "own", opset_import: ["own" : 1]>
        Outer <a: float = 0.5> (p) => (q) {{ q = own.Inner <b: float = @a> (p) }}
        <domain: "own", opset_import: ["own" : 1]>
        Bare <a> (p) => (q) {{ q = own.Inner <b: float = @a> (p) }}
        <domain: "own", opset_import: ["" : 17, "ai.onnx.ml" : 1]>
        Inner <b: float = 0.7> (p) => (q) {{
            bent = LeakyRelu <alpha: float = @b> (p)
            q = ai.onnx.ml.Scaler <offset = [1.0], scale = [2.0]> (bent)
        }}
    """)
    check(model, {"x": np.float32([[-1, 2], [3, -4]])})


def test_a_function_keeps_the_meaning_of_its_opset():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 18, "own" : 1]>
        main (float[N, 2, 2] x) => (float[N, 2, 2] y) { y = own.Old(x) }
        <domain: "own", opset_import: ["" : 11]>
        Old (p) => (q) { q = Softmax(p) }
    """)
    with pytest.raises(hx.Error, match=r"opset|own\.Old"):
        heliox.onnx.read(model, ranges={"x": (0, 1)})


@pytest.mark.parametrize("name", ["input.1", "onnx::Gemm_0", "007", "device", 'é "%s"=\\n'])
def test_names_stay_text(name):
    g = Graph()
    g.Neg(g.input(2, name=name))
    g.nodes[0].output[0] = f"{name}'"
    plan = hx.from_onnx(g.model(f"{name}'"), calibrate=g.samples, **SMALL)
    assert (list(plan.inputs), list(plan.outputs)) == ([name], [f"{name}'"])
    np.testing.assert_allclose(plan.evaluate(g.samples), -g.samples[name], atol=1e-3)


def test_ranges_are_calibrated_or_given(dense):
    model, samples = dense
    low, high = samples["x"].min(), samples["x"].max()
    plan = hx.from_onnx(model, calibrate=samples["x"], margin=0.5, **SMALL)
    assert plan.inputs["x"].range == pytest.approx((1.5 * low - high / 2, 1.5 * high - low / 2))
    assert "guarantee" in plan.explain()
    with pytest.raises(hx.ArgumentError, match="range"):
        plan.evaluate(np.full(4, 9))
    plan = hx.from_onnx(model, ranges={"x": (-2, 2)}, **SMALL)
    assert plan.inputs["x"].range == (-2, 2)
    assert "guarantee" not in plan.explain()


class Frame:
    """As much of a data frame as Heliox uses."""

    def __init__(self, **columns):
        self._columns = columns

    @property
    def columns(self):
        return list(self._columns)

    def __getitem__(self, names):
        return Frame(**{name: self._columns[name] for name in names})

    def __array__(self, dtype=None, copy=None):
        return np.column_stack(list(self._columns.values()))


def test_a_data_frame_names_the_columns(dense):
    model, samples = dense
    frame = Frame(**dict(zip("abcd", samples["x"].T, strict=True)))
    circuit, expected = heliox.onnx.read(model, calibrate=frame), reference(model, samples)
    assert_same(circuit(frame["dcba"]), expected)
    assert_same(circuit.compile(**SMALL).evaluate(frame["dcba"]), expected, 1e-3)


class Row:
    """As much of `frame.iloc[0]`, a series, as Heliox uses."""

    iloc = None

    def __init__(self, **entries):
        self.index = entries

    def __getitem__(self, names):
        return [self.index[name] for name in names]

    def __array__(self, dtype=None, copy=None):
        return np.array(self[self.index])


def test_a_row_of_a_data_frame_is_taken_by_name():
    circuit = hx.circuit(x=hx.secret(2, range=(0, 9), columns=["a", "b"]))(lambda x: x[0] - x[1])
    assert circuit(Row(b=1, a=5)) == 4 and circuit(Row(p=1, q=5)) == -4
    assert circuit.compile(**SMALL).evaluate(Row(b=1, a=5)) == pytest.approx(4, abs=1e-3)
    with pytest.raises(hx.ArgumentError, match="no column 'a'"):
        circuit(Row(b=1, c=5))


def test_inputs_of_one_number_take_the_columns_of_their_names():
    g = Graph()
    model = g.model(g.Sub(g.input(1, name="a"), g.input(1, name="b")))
    frame = Frame(b=[1, 4], other=[0, 0], a=[5, 2])
    assert heliox.onnx.read(model, calibrate=frame)(a=frame, b=frame).tolist() == [[4], [-2]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "states no range for 'x'"),
        ({"ranges": {"z": (0, 1)}}, "range for 'z', and the inputs are 'x'"),
        ({"ranges": (0, 1)}, "a dict"),
        ({"calibrate": "samples.csv"}, "not the name of their file"),
        ({"calibrate": np.zeros((3, 5))}, r"shape \[4\]"),
        ({"calibrate": np.zeros((0, 4))}, "calibrate|tensor"),
        ({"calibrate": np.full((3, 4), np.nan)}, "nan"),
        ({"calibrate": np.zeros((3, 4)), "margin": -1}, "margin"),
        (
            {"calibrate": np.zeros((3, 4)), "shapes": {"x": 5}},
            r"is \[\?, 4\], so one sample cannot",
        ),
    ],
)
def test_wrong_options(dense, options, words):
    with pytest.raises(hx.Error, match=words):
        hx.from_onnx(dense[0], **options)


def test_all_unsupported_operators_are_named():
    g = Graph()
    y = g.Own(g.Floor(g.Floor(g.Sin(g.input(2), name="/wave\n"))), domain="com.example")
    model = g.model(g.Add(y, g.RandomNormal(shape=[2])))
    model.opset_import.add(domain="com.example", version=1)
    with pytest.raises(hx.StateError) as caught:
        hx.from_onnx(model, calibrate=g.samples)
    assert str(caught.value).startswith(
        r"not supported: Sin (node '/wave\n'), Floor (node 2), com.example.Own (node 4), "
        "RandomNormal (node 5);"
    )


ONES = np.ones(2, np.float32)
FILTER = np.ones((2, 2, 2, 2), np.float32)
BATCH_AXIS = "batch axis"

# Each takes the graph and an input shaped [N, 2, 4, 4].
REFUSED = [
    (lambda g, x: g.Relu(x, slope=2), "Relu .*slope"),
    (lambda g, x: g.Add(x), "Add .*input size 1"),
    (lambda g, x: g.Add(x, "nowhere"), "'nowhere' is read before"),
    (lambda g, x: g.Add(x, np.ones(3)), "Add "),
    (lambda g, x: g.Add(x, np.nan), "Add "),
    (lambda g, x: g.Gelu(x, approximate="fast"), "approximate = 'fast'"),
    (lambda g, x: g.Pow(x, 1.5), "exponent"),
    (lambda g, x: g.Pow(x, x), "must be a constant"),
    (lambda g, x: g.Cast(x, to=onnx.TensorProto.INT64), "rounded to INT64"),
    (lambda g, x: g.Cast(x, to=onnx.TensorProto.FLOAT6E2M3), "rounded to FLOAT6"),
    (lambda g, x: g.Pow(2, x), "rounds to integers"),
    (lambda g, x: g.BatchNormalization(x, *[ONES] * 4, results=3)[0], "mean training"),
    (
        lambda g, x: g.AveragePool(x, kernel_shape=[1, 1], pads=[1] * 4, ceil_mode=1),
        "fits in the padding",
    ),
    (
        lambda g, x: g.Add(x, g.MaxPool(FILTER, kernel_shape=[2, 2], auto_pad="SAME_LOWER")),
        "on constants",
    ),
    (lambda g, x: g.Dropout(x, 0.5, True), "training_mode"),
    (lambda g, x: g.Dropout(x, results=2)[1], "result 2"),
    (lambda g, x: g.BatchNormalization(x, *[ONES] * 4, training_mode=1), "training_mode"),
    (lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], results=2)[1], "result 2"),
    (lambda g, x: g.MaxPool(x, kernel_shape=[2]), "2 positive numbers"),
    (lambda g, x: g.MaxPool(x, kernel_shape=[5, 5]), "reaches over 5"),
    (lambda g, x: g.Conv(x, FILTER, strides=[0, 1]), "positive"),
    (lambda g, x: g.Conv(x, FILTER, pads=[-1] * 4), "Conv "),
    (lambda g, x: g.Conv(x, FILTER, group=2), "group = 2"),
    (lambda g, x: g.Conv(x, FILTER, kernel_shape=[3, 3]), "kernel_shape"),
    (lambda g, x: g.Conv(x, FILTER, auto_pad="SAME"), "auto_pad = 'SAME'"),
    (lambda g, x: g.Conv(x, x), "must be a constant"),
    (lambda g, x: g.Conv(g.Unsqueeze(x, [2]), FILTER[:, :, None]), "1 or 2 more axes"),
    (lambda g, x: g.Reshape(x, [0, 31]), "cannot be reshaped"),
    (lambda g, x: g.Neg(g.LogSoftmax(x)), "only the client"),
    (lambda g, x: g.Neg(g.ArgMax(x, axis=1)), "only the client"),
    (lambda g, x: g.Neg(ONES), "depends on no input"),
    (lambda g, x: g.Add(x, g.Reshape(ONES, [3])), "Reshape .*cannot be computed"),
    (lambda g, x: g.Gather([0.5, 1.0], g.ArgMax(x, axis=1)), "text or a whole number"),
    (lambda g, x: g.Reshape(x, [1, -1]), BATCH_AXIS),
    (lambda g, x: g.Neg(g.Reshape(x, [-1, 4])), BATCH_AXIS),
    (lambda g, x: g.Transpose(x), BATCH_AXIS),
    (lambda g, x: g.ReduceMean(x), BATCH_AXIS),
    (lambda g, x: g.ArgMax(x), BATCH_AXIS),
    (lambda g, x: g.Softmax(x, axis=0), BATCH_AXIS),
    (lambda g, x: g.Concat(x, x, axis=0), BATCH_AXIS),
    (lambda g, x: g.Slice(x, [0], [2000]), BATCH_AXIS),
    (lambda g, x: g.Add(x, g.Flatten(g.GlobalMaxPool(x))), BATCH_AXIS),
    (lambda g, x: g.Add(x, np.ones((5, 1, 1, 1))), BATCH_AXIS),
    (lambda g, x: g.Gemm(g.Flatten(x), g.Flatten(x), transA=1), BATCH_AXIS),
    (lambda g, x: g.Div(x, g.Cast(g.Shape(x, end=1), to=1)), BATCH_AXIS),
    (
        lambda g, x: g.MaxPool(
            x, kernel_shape=[3, 3], strides=[2, 2], auto_pad="VALID", ceil_mode=1
        ),
        "ceil_mode with auto_pad",
    ),
    (
        lambda g, x: g.LinearRegressor(g.Flatten(x), coefficients=[1.0], post_transform="PROBIT"),
        "post_transform = 'PROBIT'",
    ),
]


@pytest.mark.parametrize(("build", "words"), REFUSED)
def test_refusals(build, words):
    g = Graph()
    y = build(g, g.input(2, 4, 4))
    with pytest.raises(hx.Error, match=words):
        g.read(y)


def test_integers_are_not_divided():
    g = Graph()
    with pytest.raises(hx.StateError, match="rounds to integers"):
        g.read(g.Div(g.Neg(g.declare("x", ["N", 1], np.array([[3]]))), 2))


def test_integers_do_not_wrap_around():
    g = Graph()
    x = g.Identity(g.declare("x", ["N", 1], np.uint8([[3], [200]])))
    g.check(g.Sub(g.Cast(g.Max(x, np.uint8(5)), to=1), 128.0))
    with pytest.raises(hx.StateError, match="wraps around on integers of UINT8"):
        g.read(g.Sub(x, np.uint8(128)))


def test_an_operator_that_is_defined_anew_is_refused(monkeypatch):
    monkeypatch.setitem(heliox.onnx._model._LAST_OPSETS, "", 12)
    g = Graph(opset=13)
    x = g.input(3)
    g.check(g.LeakyRelu(x))
    with pytest.raises(hx.StateError, match="opset 13 defines it anew"):
        g.read(g.Softmax(x))


@pytest.mark.parametrize(
    ("opset", "shape", "samples", "words"),
    [
        (6, ["N", 1], np.zeros((1, 1)), "opset 6"),
        (999, ["N", 1], np.zeros((1, 1)), "opset 999"),
        (20, ["N", "width"], np.zeros((1, 1)), "leaves the shape of 'x' open"),
        (20, ["N", 1], np.array([["a"]], object), "'x' is STRING"),
    ],
)
def test_wrong_declarations(opset, shape, samples, words):
    g = Graph(opset)
    with pytest.raises(hx.Error, match=words):
        g.read(g.Identity(g.declare("x", shape, samples)))


def test_files_that_are_no_models(tmp_path):
    with pytest.raises(hx.FileError):
        hx.from_onnx(tmp_path / "missing.onnx")
    with pytest.raises(hx.ArgumentError):
        hx.from_onnx(3)
    for data in b"", b"a,b\n1,2\n":
        with pytest.raises(hx.FormatError, match="no whole ONNX model"):
            hx.from_onnx(data)


def test_damaged_models_are_read_or_refused():
    g = Graph()
    y = g.Conv(g.input(2, 4, 4), FILTER[:1], ONES[:1], strides=[2, 2], auto_pad="SAME_UPPER")
    y = g.Reshape(g.MaxPool(y, kernel_shape=[1, 2]), g.Concat(g.Shape(y, end=1), [-1], axis=0))
    whole = g.model(g.ArgMax(g.Softmax(y), axis=1)).SerializeToString()
    refused = 0
    for _ in range(1000):
        data = bytearray(whole)
        data[g.random.integers(len(data))] = g.random.integers(256)
        try:
            heliox.onnx.read(bytes(data), ranges={"x": (-1, 1)})
        except hx.Error:
            refused += 1
    assert 500 < refused < 1000
