import csv
import io
import subprocess
import sys

import numpy as np
import onnx
import pytest
from graphs import Graph, reference

SMALL = "--insecure-log-n 10 -o m.plan"


@pytest.fixture
def heliox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        words = [sys.executable, "-m", "heliox", *line.split()]
        result = subprocess.run(words, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result.stderr if status else result.stdout

    return run


def write(path, header, rows):
    np.savetxt(path, rows, delimiter=",", header=header, comments="")


def test_from_a_model_to_labels(heliox):
    g = Graph()
    names = ["007", "no, never", "yes"]
    g.LinearClassifier(
        g.Scaler(g.input(3), offset=[0.5], scale=[2.0]),
        coefficients=np.eye(3).ravel().tolist(),
        intercepts=[0.0] * 3,
        classlabels_strings=names,
        post_transform="SOFTMAX",
        results=2,
    )
    g.nodes[-1].output[:] = "label", "p"
    model = g.model("label", "p")
    onnx.save(model, "m.onnx")
    write("samples.csv", "a,b,c", g.samples["x"])
    write("data.csv", "c,b,a", g.samples["x"][:, ::-1])

    heliox(f"compile m.onnx --calibrate samples.csv {SMALL}")
    heliox("keygen m.client --insecure --secret me.key --keys server.keys")
    heliox("encrypt m.client --insecure --secret me.key data.csv -o in.hx")
    heliox("run m.plan --insecure --keys server.keys in.hx -o out.hx")
    header, *rows = csv.reader(
        io.StringIO(heliox("decrypt m.client --insecure --secret me.key out.hx"))
    )

    expected = reference(model, g.samples)
    assert header == ["label", *(f"p[{name}]" for name in names)]
    assert [row[0] for row in rows] == expected["label"].tolist()
    np.testing.assert_allclose(np.float64([row[1:] for row in rows]), expected["p"], atol=1e-3)


def test_inputs_of_one_number_share_a_file(heliox):
    g = Graph()
    onnx.save(g.model(g.Pow(g.Sub(g.input(1, name="a"), g.input(1, name="b")), 3)), "m.onnx")
    write("samples.csv", "b,a", [[1, 5], [4, 2]])
    heliox(f"compile m.onnx --calibrate samples.csv {SMALL}")
    assert "not a guarantee" in heliox("explain m.client")
    results = heliox("eval m.plan --insecure samples.csv --significant-digits 2")
    assert results.split()[1:] == ["64", "-8"]


def test_ranges_and_shapes_are_options(heliox):
    g = Graph()
    x = g.declare("x=1", ["N", 1, "height", "width"], g.normal(1, 1, 2, 2))
    onnx.save(g.model(g.GlobalAveragePool(x)), "m.onnx")
    line = f"compile m.onnx --range x=1=0:9 {SMALL}"
    assert "--shape" in heliox(line, 1)
    assert "as in x=1,28,28" in heliox(f"{line} --shape x=1=two", 1)
    heliox(f"{line} --shape x=1=1,2,2")
    write("data.csv", "", [[1, 2, 3, 6]])
    assert heliox("eval m.plan --insecure data.csv --significant-digits 2").split()[-1] == "3"


def test_an_unsupported_node_is_named(heliox, tmp_path):
    g = Graph()
    onnx.save(g.model(g.Sin(g.input(1), name="wave")), "m.onnx")
    complaint = heliox(f"compile m.onnx --range x=0:1 {SMALL}", 1)
    assert complaint.startswith("heliox: m.onnx: not supported: Sin (node 'wave')")
    assert not (tmp_path / "m.plan").exists()
