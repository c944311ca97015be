"""TenSEAL's side of convolution.py, which runs this in the peers' virtual environment."""

import argparse
import importlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from tenseal_common import Report, Trial, on_smallest_ring

DEPTH = 6  # the convolution, the packing of its channels, two squares and two dense layers
SMALLEST_RING = 13  # whose slots hold an image's 64 windows, each padded to 64


def measure(given: Any, log_n: int, max_error: float) -> Report | None:
    """As in TenSEAL's tutorial."""
    ts = importlib.import_module("tenseal")
    trial = Trial(DEPTH, given["scores"], log_n)
    kernels, stride = given["weights0"][:, 0], int(given["stride"])
    filters = list(zip(kernels.tolist(), given["bias0"].tolist(), strict=True))
    layers = [
        (ts.plain_tensor(given[f"weights{i}"].T.tolist()), given[f"bias{i}"].tolist())
        for i in (1, 2)
    ]

    def circuit(encoded: tuple[Any, int]) -> Any:
        x, windows = encoded
        x = ts.CKKSVector.pack_vectors([x.conv2d_im2col(k, windows) + bias for k, bias in filters])
        for matrix, bias in layers:
            x.square_().mm_(matrix).add_(bias)
        return x

    encrypted = (
        ts.im2col_encoding(trial.context, image[0].tolist(), *kernels.shape[1:], stride)
        for image in given["images"]
    )
    return trial.run(encrypted, circuit, max_error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--max-error", type=float, required=True)
    arguments = parser.parse_args()
    given = np.load(arguments.workload)
    report = on_smallest_ring(lambda n: measure(given, n, arguments.max_error), SMALLEST_RING)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
