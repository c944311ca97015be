"""What TenSEAL's side of each comparison shares: its parameters, and the timing of samples."""

import importlib
import importlib.metadata
import math
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Report = dict[str, Any]

MODULUS_BITS = {12: 109, 13: 218, 14: 438}  # SEAL's most for 128-bit security, by log2 N
WIDEST_PRIME = 60


def widest_primes(depth: int, results: Floats, log_n: int) -> list[int]:
    """The fewest primes, with just the headroom that the results need. Width costs no time."""
    headroom = math.ceil(math.log2(np.abs(results).max())) + 1
    scale = min((MODULUS_BITS[log_n] - headroom) // (depth + 2), WIDEST_PRIME - headroom)
    bits = [scale + headroom, *[scale] * depth]
    return [*bits, min(MODULUS_BITS[log_n] - sum(bits), WIDEST_PRIME)]


class Trial:
    """One ring, on one thread, for a circuit of this depth that should give `expected`."""

    def __init__(self, depth: int, expected: Floats, log_n: int) -> None:
        ts = importlib.import_module("tenseal")
        prime_bits = widest_primes(depth, expected, log_n)
        self.expected = expected
        self.settings = f"N = 2^{log_n}, primes of {prime_bits} bits"
        self.context = ts.context(ts.SCHEME_TYPE.CKKS, 1 << log_n, -1, prime_bits, n_threads=1)
        self.context.global_scale = 2.0 ** prime_bits[1]
        self.context.generate_galois_keys()

    def run(
        self, encrypted: Iterable[Any], circuit: Callable[[Any], Any], max_error: float
    ) -> Report | None:
        """Times the circuit alone. None as soon as a sample misses the error."""
        seconds, error = [], 0.0
        for sample, expected in zip(encrypted, self.expected, strict=True):
            start = time.perf_counter()
            result = circuit(sample)
            seconds.append(time.perf_counter() - start)
            error = max(error, float(np.abs(np.array(result.decrypt()) - expected).max()))
            if error > max_error:
                return None
        return {
            "version": importlib.metadata.version("tenseal"),
            "settings": self.settings,
            "error": error,
            "seconds": seconds,
        }


def on_smallest_ring(measure: Callable[[int], Report | None], least_log_n: int = 12) -> Report:
    for log_n in range(least_log_n, max(MODULUS_BITS) + 1):
        if report := measure(log_n):
            return report
    sys.exit("no ring keeps to the error that is asked for")
