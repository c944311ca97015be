"""Times OpenFHE's bootstrap of 2^15 slots at N = 2^16. bootstrap.py runs this among the peers."""

import argparse
import importlib
import importlib.metadata
import math
import resource
import time
from typing import Any

import numpy as np

LOG_N = 16
SLOTS = 1 << (LOG_N - 1)
TRANSFORM_DEPTHS = [3, 3]  # as in Heliox
DIGITS = 4
DEPTHS = range(29, 16, -1)  # its bootstrap takes about 16, and Heliox leaves 13


def deepest_context(fhe: Any, scale_bits: int) -> tuple[Any, int]:
    """With its depth: the most that OpenFHE accepts at 128-bit security."""
    parameters = fhe.CCParamsCKKSRNS()
    parameters.SetRingDim(1 << LOG_N)
    parameters.SetSecurityLevel(fhe.HEStd_128_classic)
    parameters.SetSecretKeyDist(fhe.SPARSE_ENCAPSULATED)
    parameters.SetScalingTechnique(fhe.FLEXIBLEAUTO)
    parameters.SetScalingModSize(scale_bits)
    parameters.SetFirstModSize(min(scale_bits + 5, 60))
    parameters.SetNumLargeDigits(DIGITS)
    for depth in DEPTHS:
        parameters.SetMultiplicativeDepth(depth)
        try:
            return fhe.GenCryptoContext(parameters), depth
        except RuntimeError:
            continue
    raise SystemExit("OpenFHE accepts no depth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale_bits", type=int)
    parser.add_argument("runs", type=int)
    arguments = parser.parse_args()

    fhe = importlib.import_module("openfhe")
    context, depth = deepest_context(fhe, arguments.scale_bits)
    for feature in (fhe.PKE, fhe.KEYSWITCH, fhe.LEVELEDSHE, fhe.ADVANCEDSHE, fhe.FHE):
        context.Enable(feature)
    context.EvalBootstrapSetup(TRANSFORM_DEPTHS, [0, 0], SLOTS)
    secret = context.KeyGen().secretKey
    context.EvalMultKeyGen(secret)
    context.EvalBootstrapKeyGen(secret, SLOTS)

    message = np.random.default_rng(1).uniform(-1, 1, SLOTS)
    x = context.Encrypt(secret, context.MakeCKKSPackedPlaintext(message, 1, depth - 1, None, SLOTS))
    seconds = []
    for _ in range(arguments.runs):
        start = time.perf_counter()
        y = context.EvalBootstrap(x)
        seconds.append(time.perf_counter() - start)
    error = np.abs(np.asarray(context.Decrypt(secret, y).GetRealPackedValue()) - message).max()

    print(f"OpenFHE {importlib.metadata.version('openfhe')}, at scale 2^{arguments.scale_bits}")
    print(f"  depths left   {depth - y.GetLevel() - (y.GetNoiseScaleDeg() - 1)}")
    print(f"  uniform       {-math.log2(error):.1f} bits")
    print(f"  best          {1e3 * min(seconds):.0f} ms")
    print(f"  host's peak   {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
