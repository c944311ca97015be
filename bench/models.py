"""Trains models on real data, and compares their labels under encryption with onnxruntime's."""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mnist
import numpy as np
import onnx
import onnxruntime
import skl2onnx
from compare import positive
from mnist import Split
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heliox as hx
import heliox.onnx

LEAST_AGREEMENT = 0.99

Trained = tuple[onnx.ModelProto, Split]


@dataclass
class Workload:
    train: Callable[[], Trained]
    max_error: float
    batch: int


def table(load: Callable[..., Any]) -> Split:
    """One of scikit-learn's data sets, shuffled, with a third for the test."""
    rows, classes = load(return_X_y=True)
    order, cut = np.random.default_rng(1).permutation(len(rows)), 2 * len(rows) // 3
    rows, classes = rows[order].astype(np.float32), classes[order]
    return Split(rows[:cut], classes[:cut], rows[cut:], classes[cut:])


def fitted(estimator: Any, data: Split) -> Trained:
    estimator.fit(data.training, data.classes)
    return skl2onnx.to_onnx(estimator, data.training[:1]), data


def logistic() -> Trained:
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    return fitted(pipeline, table(datasets.load_breast_cancer))


def perceptron() -> Trained:
    network = MLPClassifier((32,), max_iter=1000, random_state=1)
    return fitted(network, table(datasets.load_digits))


def convolutions(squares: bool) -> Trained:
    data = mnist.load()
    return mnist.two_convolutions(data, squares).to_onnx(), data


WORKLOADS = {
    "logistic": Workload(logistic, 1e-3, 256),
    "mlp": Workload(perceptron, 0.1, 1024),
    "squares": Workload(lambda: convolutions(True), 1e-3, 8),
    "relus": Workload(lambda: convolutions(False), 10, 8),
}


def reference(model: onnx.ModelProto, samples: mnist.Floats) -> list[Any]:
    """onnxruntime's outputs, of which the first is the labels."""
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return list(session.run(None, {model.graph.input[0].name: samples}))


def measure(name: str, samples: int | None, device: str) -> bool:
    workload = WORKLOADS[name]
    model, data = workload.train()
    test, classes = data.test[:samples], data.test_classes[:samples]
    expected = reference(model, test)[0]
    start = time.perf_counter()
    plan = hx.from_onnx(
        model, calibrate=data.training, max_error=workload.max_error, batch=workload.batch
    )
    compiled = time.perf_counter()
    labels = plan.evaluate(test, device=device)[model.graph.output[0].name]
    agreed = int((labels == expected).sum())
    print(
        f"{name}: {agreed} of {len(test)} labels agree, and {(labels == classes).sum()} are right; "
        f"compiled in {compiled - start:.1f} s, evaluated in {time.perf_counter() - compiled:.1f} s"
        f"\n  {plan!r}",
        flush=True,
    )
    return agreed >= LEAST_AGREEMENT * len(test)


def export(folder: Path) -> None:
    model, data = convolutions(True)
    labels, scores = reference(model, data.test)
    folder.mkdir(parents=True, exist_ok=True)
    hx.save(heliox.onnx.read(model, calibrate=data.training), folder / "network.hx")
    np.savez_compressed(folder / "test.npz", images=data.test, labels=labels, scores=scores)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=["logistic", "mlp", "squares"])
    add("--samples", type=positive, help="the most test samples; all by default")
    add("--device", default="cpu")
    add("--export", type=Path, metavar="FOLDER", help="only write `squares` for images.py")
    arguments = parser.parse_args()
    if arguments.export:
        export(arguments.export)
        return 0
    agreed = [measure(name, arguments.samples, arguments.device) for name in arguments.workloads]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
