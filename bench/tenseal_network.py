"""TenSEAL's side of networks.py, which runs this in the peers' virtual environment.

`make` writes a workload, and `time` prints TenSEAL's figures for it as JSON.
"""

import argparse
import importlib
import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tenseal_common import Floats, Report, Trial, on_smallest_ring


@dataclass
class Workload:
    """A layer has a row for each output: its weights, and then its bias."""

    samples: Floats
    expected: Floats
    layers: list[Floats]


def forward(layers: list[Floats], samples: Floats) -> Floats:
    values = samples
    for index, layer in enumerate(layers):
        values = (values**2 if index > 0 else values) @ layer[:, :-1].T + layer[:, -1]
    return values


def make(folder: Path, count: int, widths: list[int]) -> list[str]:
    """Returns the files, in the order that bench_network takes them."""
    random = np.random.default_rng(1)
    layers = [
        random.normal(0, 1 / math.sqrt(inputs), (outputs, inputs + 1))  # keeps values near 1
        for inputs, outputs in itertools.pairwise(widths)
    ]
    if len(layers) == 1:  # a product alone
        layers[0][:, -1] = 0
    samples = random.uniform(-1, 1, (count, widths[0]))
    arrays = {"samples": samples, "expected": forward(layers, samples)}
    arrays |= {f"layer{index}": layer for index, layer in enumerate(layers)}
    for name, array in arrays.items():
        np.save(folder / name, array)
    return [str(folder / f"{name}.npy") for name in arrays]


def load(folder: Path, count: int) -> Workload:
    layers = [np.load(path) for path in sorted(folder.glob("layer*.npy"))]
    samples, expected = np.load(folder / "samples.npy"), np.load(folder / "expected.npy")
    return Workload(samples[:count], expected[:count], layers)


def measure(workload: Workload, log_n: int, max_error: float) -> Report | None:
    ts = importlib.import_module("tenseal")
    trial = Trial(2 * len(workload.layers) - 1, workload.expected, log_n)

    # A product reads its operand's copies in later slots, and TenSEAL adds a bias to the first
    # copy alone. So the first bias is the weight of one more input, which is 1.
    first, *later = workload.layers
    one = [1.0] if first[:, -1].any() else []
    first_matrix = ts.plain_tensor((first if one else first[:, :-1]).T.copy())
    others = [(ts.plain_tensor(layer[:, :-1].T.copy()), layer[:, -1].tolist()) for layer in later]

    def circuit(x: Any) -> Any:
        x.mm_(first_matrix)
        for matrix, bias in others:
            x.square_().mm_(matrix).add_(bias)
        return x

    encrypted = (ts.ckks_vector(trial.context, row.tolist() + one) for row in workload.samples)
    return trial.run(encrypted, circuit, max_error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("make", "time"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=1)
    parser.add_argument("--widths", type=int, nargs="+", default=[4, 4])
    parser.add_argument("--max-error", type=float, default=1e-3)
    arguments = parser.parse_args()
    if arguments.action == "make":
        print(json.dumps(make(arguments.folder, arguments.samples, arguments.widths)))
    else:
        workload = load(arguments.folder, arguments.samples)
        print(json.dumps(on_smallest_ring(lambda n: measure(workload, n, arguments.max_error))))


if __name__ == "__main__":
    main()
