"""Times a network with one convolution on an MNIST image, in Heliox and TenSEAL, on one thread."""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import environment
import mnist
import numpy as np
from compare import HERE, KEEP_HEAP, LibraryError, positive, run
from networks import SAMPLES, Report, match_error, print_table

import heliox as hx


def scores_of(network: mnist.Network, images: mnist.Floats) -> mnist.Floats:
    """In doubles, since onnxruntime's floats are coarser than either library."""
    x = network.layers[0].forward(images.astype(np.float64))[0]
    for layer in network.layers[1:]:
        x = layer.forward(x * x)[0]
    return x


def time_tenseal(
    network: mnist.Network, images: mnist.Floats, python: Path, max_error: float
) -> Report:
    arrays: dict[str, Any] = {"images": images, "scores": scores_of(network, images)}
    for index, layer in enumerate(network.layers):
        arrays |= {f"weights{index}": layer.weights, f"bias{index}": layer.bias}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "workload.npz")
        np.savez(path, stride=network.layers[0].stride, **arrays)
        words = ("env", *KEEP_HEAP, python, HERE / "tenseal_convolution.py", path)
        return dict(run([str(word) for word in (*words, "--max-error", max_error)]))


def time_heliox(network: mnist.Network, data: mnist.Split, max_error: float, device: str) -> Report:
    start = time.perf_counter()
    plan = hx.from_onnx(network.to_onnx(), calibrate=data.training, max_error=max_error, batch=1)
    compile_seconds = time.perf_counter() - start
    secret, keys = plan.keygen()
    public, server = plan.public_key(secret), hx.Server(plan, keys, device=device)
    images = data.test[:SAMPLES]
    seconds, error = [], 0.0
    for image, expected in zip(images, scores_of(network, images), strict=True):
        inputs = plan.encrypt(public, image)
        start = time.perf_counter()
        outputs = server.run(inputs)
        seconds.append(time.perf_counter() - start)
        error = max(error, np.abs(plan.decrypt(outputs, secret)["scores"] - expected).max())
    if error > max_error:
        raise LibraryError(f"Heliox is off by {error}")
    return {
        "settings": f"N = 2^{plan.params.log_n}, depth {plan.params.depth}",
        "error": error,
        "seconds": seconds,
        "compile_seconds": compile_seconds,
        "key_bytes": len(hx.dumps(keys)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--calls", type=positive, default=4, help="images that TenSEAL runs (%(default)s)")
    add("--max-error", type=float, default=math.inf,
        help="that TenSEAL must meet; by default it takes its fastest ring")  # fmt: skip
    add("--device", default="cpu", help="Heliox's, such as cpu:avx2")
    add("--python", type=Path, help="the interpreter for the peers; by default one is found")
    add("--folder", type=Path, default=environment.default_folder(),
        help="where the peers are installed (%(default)s)")  # fmt: skip
    arguments = parser.parse_args()
    python = environment.set_up(arguments.folder, arguments.python)
    data = mnist.load()
    network = mnist.one_convolution(data)
    hx.set_threads(1)
    try:
        theirs = time_tenseal(network, data.test[: arguments.calls], python, arguments.max_error)
        ours = match_error(
            lambda error: time_heliox(network, data, error, arguments.device), theirs["error"]
        )
    except LibraryError as error:
        print(f"No ratio, since a library did not run: {error}", file=sys.stderr)
        return 1
    print_table("one convolution", theirs, ours)
    return 0


if __name__ == "__main__":
    sys.exit(main())
