"""Classifies encrypted images of digits with the network of ../digits, as `make demo` does."""

import argparse
import sys
from pathlib import Path

import numpy as np

import heliox as hx

MAX_ERROR = 1e-3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    data = Path(__file__).resolve().parents[1] / "digits/data"
    parser.add_argument("folder", nargs="?", type=Path, default=data)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    hidden, output, test = (
        np.loadtxt(options.folder / f"{name}.csv", delimiter=",", encoding="utf-8-sig", ndmin=2)
        for name in ("hidden", "output", "test")
    )
    images, labels = test[:, :-1], test[:, -1]

    @hx.circuit(pixels=hx.secret(64, range=(0, 16)), max_error=MAX_ERROR)
    def network(pixels: hx.Array) -> hx.Array:
        square = (pixels @ hidden[:, :-1].T + hidden[:, -1]) ** 2
        return square @ output[:, :-1].T + output[:, -1]

    plan = network.compile(batch=len(images))
    secret, keys = plan.keygen()
    encrypted = plan.run(plan.encrypt(secret, images), keys, device=options.device)
    scores = plan.decrypt(encrypted, secret)

    clear = (images @ hidden[:, :-1].T + hidden[:, -1]) ** 2 @ output[:, :-1].T + output[:, -1]
    digits, error = scores.argmax(axis=1), np.abs(scores - clear).max()
    agreeing = (digits == clear.argmax(axis=1)).sum()
    print(plan)
    print(f"{(digits == labels).sum()} of {len(images)} are right; {agreeing} are as in the clear")
    print(f"the largest error in a score is {error:.1e}")
    return 0 if agreeing == len(images) and error <= MAX_ERROR else 1


if __name__ == "__main__":
    sys.exit(main())
