"""Times the network that `models.py --export FOLDER` wrote, on one image and on batches."""

import argparse
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from compare import positive

import heliox as hx

LEAST_AGREEMENT = 0.99


def measure(circuit: hx.Circuit, test: Any, batch: int, runs: int, device: str) -> bool:
    """Each run has new images. The first warms the server up, and is checked but not timed."""
    start = time.perf_counter()
    plan = circuit.compile(batch=batch)
    compiled = time.perf_counter()
    secret, keys = plan.keygen()
    server = hx.Server(plan, keys, device=device)
    seconds, agreed, error = [], 0, 0.0
    images, labels, scores = test["images"], test["labels"], test["scores"]
    for run in range(runs + 1):
        chosen = np.arange(run * batch, (run + 1) * batch) % len(images)
        inputs = plan.encrypt(secret, images[chosen])
        before = time.perf_counter()
        outputs = server.run(inputs)
        hx.synchronize(device)
        seconds.append(time.perf_counter() - before)
        results = plan.decrypt(outputs, secret)
        agreed += int((results["label"] == labels[chosen]).sum())
        error = max(error, float(np.abs(results["scores"] - scores[chosen]).max()))
    median, total = 1e3 * statistics.median(seconds[1:]), batch * (runs + 1)
    print(
        f"batch {batch}: {median:.2f} ms a run (best {1e3 * min(seconds[1:]):.2f}), "
        f"{median / batch:.3f} ms an image\n"
        f"  {agreed} of {total} labels agree with onnxruntime's, and scores within {error:.1e}\n"
        f"  compiled in {compiled - start:.1f} s, first run {seconds[0]:.2f} s, "
        f"{time.perf_counter() - start:.1f} s in all\n  {plan!r}",
        flush=True,
    )
    return agreed >= LEAST_AGREEMENT * total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batches", type=positive, nargs="+", default=[1, 64])
    parser.add_argument("--runs", type=positive, default=15, help="of each batch (%(default)s)")
    arguments = parser.parse_args()
    circuit, test = hx.load(arguments.folder / "network.hx"), np.load(arguments.folder / "test.npz")
    agreed = [
        measure(circuit, test, batch, arguments.runs, arguments.device)
        for batch in arguments.batches
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
