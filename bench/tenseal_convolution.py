"""TenSEAL's side of convolution.py, which runs this in the peers' virtual environment."""

import argparse
import importlib
import importlib.metadata
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from tenseal_network import MODULUS_BITS, widest_primes

DEPTH = 6  # the convolution, the packing of its channels, two squares and two dense layers
SMALLEST_RING = 13  # whose slots hold an image's 64 windows, each padded to 64


def measure(given: Any, log_n: int, max_error: float) -> dict[str, Any] | None:
    """As in TenSEAL's tutorial. None as soon as an image misses the error."""
    ts = importlib.import_module("tenseal")
    prime_bits = widest_primes(DEPTH, given["scores"], log_n)
    context = ts.context(ts.SCHEME_TYPE.CKKS, 1 << log_n, -1, prime_bits, n_threads=1)
    context.global_scale = 2.0 ** prime_bits[1]
    context.generate_galois_keys()
    kernels, stride = given["weights0"][:, 0], int(given["stride"])
    filters = list(zip(kernels.tolist(), given["bias0"].tolist(), strict=True))
    layers = [
        (ts.plain_tensor(given[f"weights{i}"].T.tolist()), given[f"bias{i}"].tolist())
        for i in (1, 2)
    ]

    seconds, error = [], 0.0
    for image, expected in zip(given["images"], given["scores"], strict=True):
        x, windows = ts.im2col_encoding(context, image[0].tolist(), *kernels.shape[1:], stride)
        start = time.perf_counter()
        x = ts.CKKSVector.pack_vectors([x.conv2d_im2col(k, windows) + bias for k, bias in filters])
        for matrix, bias in layers:
            x.square_().mm_(matrix).add_(bias)
        seconds.append(time.perf_counter() - start)
        error = max(error, float(np.abs(np.array(x.decrypt()) - expected).max()))
        if error > max_error:
            return None
    return {
        "version": importlib.metadata.version("tenseal"),
        "settings": f"N = 2^{log_n}, primes of {prime_bits} bits",
        "error": error,
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--max-error", type=float, required=True)
    arguments = parser.parse_args()
    for log_n in range(SMALLEST_RING, max(MODULUS_BITS) + 1):
        if report := measure(np.load(arguments.workload), log_n, arguments.max_error):
            return print(json.dumps(report))
    sys.exit(f"no ring gives an error below {arguments.max_error}")


if __name__ == "__main__":
    main()
