"""Times one peer library, and prints JSON in the form of `heliox bench --json`.

compare.py runs this in the peers' virtual environment. As in `heliox bench`, operands are fresh,
real, uniform in [-1, 1] and encrypted with the secret key, and the result is decrypted and checked.
"""

import argparse
import importlib
import importlib.metadata
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Slots = NDArray[np.float64]

SCALE_BITS = 40
FIRST_PRIME_BITS = SCALE_BITS + 9  # the headroom of Heliox's presets
FEWEST_BITS = 10  # below this a result is wrong, as in `heliox bench`


@dataclass(frozen=True)
class Case:
    """`run` is timed. It may overwrite what `operand` made for it, which is not timed."""

    operand: Callable[[], Any]
    run: Callable[[Any], Any]
    slots: Callable[[Any], Slots]  # of the result
    expected: Slots


class Peer(Protocol):
    settings: str

    def cases(self, x: Slots, y: Slots) -> dict[str, Callable[[], Case]]: ...


class Seal:
    def __init__(self, log_n: int, depth: int) -> None:
        self.seal = seal = importlib.import_module("seal")
        prime_bits = [FIRST_PRIME_BITS, *[SCALE_BITS] * depth, 60]
        parameters = seal.EncryptionParameters(seal.scheme_type.ckks)
        parameters.set_poly_modulus_degree(1 << log_n)
        parameters.set_coeff_modulus(seal.CoeffModulus.Create(1 << log_n, prime_bits))
        # SEAL's security table ends at N = 2^15. This modulus is smaller than Heliox's own.
        level = seal.sec_level_type.tc128 if log_n <= 15 else seal.sec_level_type.none
        context = seal.SEALContext(parameters, True, level)
        self.generator = seal.KeyGenerator(context)
        self.encoder = seal.CKKSEncoder(context)
        self.encryptor = seal.Encryptor(context, self.generator.secret_key())
        self.public_encryptor = seal.Encryptor(context, self.generator.create_public_key())
        self.decryptor = seal.Decryptor(context, self.generator.secret_key())
        self.evaluator = seal.Evaluator(context)
        self.settings = f"{depth + 1} + 1 primes"

    def encode(self, slots: Slots) -> Any:
        return self.encoder.encode(slots, 2.0**SCALE_BITS)

    def decode(self, plaintext: Any) -> Slots:
        return np.asarray(self.encoder.decode(plaintext))

    def encrypt(self, slots: Slots) -> Any:
        return self.encryptor.encrypt_symmetric(self.encode(slots))

    def decrypt(self, ciphertext: Any) -> Slots:
        return self.decode(self.decryptor.decrypt(ciphertext))

    def multiply_in_place(self, product: Any, factor: Any, key: Any) -> Any:
        self.evaluator.multiply_inplace(product, factor)
        self.evaluator.relinearize_inplace(product, key)
        self.evaluator.rescale_to_next_inplace(product)
        return product

    def multiply(self, x: Slots, y: Slots) -> Case:
        a, b, key = self.encrypt(x), self.encrypt(y), self.generator.create_relin_keys()

        def run(product: Any) -> Any:
            return self.multiply_in_place(product, b, key)

        return Case(lambda: self.seal.Ciphertext(a), run, self.decrypt, x * y)

    def rotate(self, x: Slots) -> Case:
        a, key = self.encrypt(x), self.seal.GaloisKeys()
        self.generator.create_galois_keys([1], key)

        def run(rotated: Any) -> Any:
            self.evaluator.rotate_vector_inplace(rotated, 1, key)
            return rotated

        return Case(lambda: self.seal.Ciphertext(a), run, self.decrypt, np.roll(x, -1))

    def keygen(self, x: Slots, y: Slots) -> Case:
        def product(key: Any) -> Slots:
            return self.decrypt(self.multiply_in_place(self.encrypt(x), self.encrypt(y), key))

        return Case(lambda: self.generator, lambda maker: maker.create_relin_keys(), product, x * y)

    def cases(self, x: Slots, y: Slots) -> dict[str, Callable[[], Case]]:
        plaintext, ciphertext = self.encode(x), self.encrypt(x)

        def encryption(encrypt: Callable[[Any], Any]) -> Case:
            return Case(lambda: plaintext, encrypt, self.decrypt, x)

        return {
            "multiply": lambda: self.multiply(x, y),
            "rotate": lambda: self.rotate(x),
            "encode": lambda: Case(lambda: x, self.encode, self.decode, x),
            "encrypt": lambda: encryption(self.public_encryptor.encrypt),
            "symmetric": lambda: encryption(self.encryptor.encrypt_symmetric),
            "decrypt": lambda: Case(lambda: ciphertext, self.decrypt, np.asarray, x),
            "keygen": lambda: self.keygen(x, y),
        }


class OpenFhe:
    def __init__(self, log_n: int, depth: int) -> None:
        fhe = importlib.import_module("openfhe")
        parameters = fhe.CCParamsCKKSRNS()
        parameters.SetRingDim(1 << log_n)
        parameters.SetMultiplicativeDepth(depth)
        parameters.SetScalingModSize(SCALE_BITS)
        parameters.SetFirstModSize(FIRST_PRIME_BITS)
        parameters.SetScalingTechnique(fhe.FIXEDMANUAL)
        parameters.SetKeySwitchTechnique(fhe.HYBRID)
        parameters.SetSecurityLevel(fhe.HEStd_128_classic)
        # The fewest digits that OpenFHE accepts as secure in this ring.
        for digits in range(1, depth + 2):
            parameters.SetNumLargeDigits(digits)
            try:
                self.context = fhe.GenCryptoContext(parameters)
                break
            except RuntimeError:
                if digits == depth + 1:
                    raise
        for feature in (fhe.PKE, fhe.KEYSWITCH, fhe.LEVELEDSHE):
            self.context.Enable(feature)
        self.secret = self.context.KeyGen().secretKey
        self.settings = f"{depth + 1} primes in {digits} digits, HYBRID, FIXEDMANUAL"

    def encrypt(self, slots: Slots) -> Any:
        return self.context.Encrypt(self.secret, self.context.MakeCKKSPackedPlaintext(slots))

    def decrypt(self, ciphertext: Any) -> Slots:
        return np.asarray(self.context.Decrypt(self.secret, ciphertext).GetRealPackedValue())

    def multiply(self, x: Slots, y: Slots) -> Case:
        a, b = self.encrypt(x), self.encrypt(y)
        self.context.EvalMultKeyGen(self.secret)
        return Case(lambda: a, lambda c: self.context.ComposedEvalMult(c, b), self.decrypt, x * y)

    def rotate(self, x: Slots) -> Case:
        a = self.encrypt(x)
        self.context.EvalRotateKeyGen(self.secret, [1])
        rotated = np.roll(x, -1)
        return Case(lambda: a, lambda c: self.context.EvalRotate(c, 1), self.decrypt, rotated)

    def cases(self, x: Slots, y: Slots) -> dict[str, Callable[[], Case]]:
        return {"multiply": lambda: self.multiply(x, y), "rotate": lambda: self.rotate(x)}


PEERS: dict[str, tuple[Callable[[int, int], Peer], str]] = {
    "SEAL": (Seal, "seal-python"),
    "OpenFHE": (OpenFhe, "openfhe"),
}


def measure(case: Case, calls: int) -> dict[str, float]:
    seconds = []
    for _ in range(1 + calls):
        result, operand = None, case.operand()
        start = time.perf_counter()
        result = case.run(operand)
        seconds.append(time.perf_counter() - start)
    error = float(np.abs(case.slots(result) - case.expected).max())
    if not error <= 2.0**-FEWEST_BITS:
        sys.exit(f"wrong result: its worst slot is off by {error:.3g}")
    warm = seconds[1:]
    return {
        "best_seconds": min(warm),
        "median_seconds": statistics.median(warm),
        "bits": -math.log2(error),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    for name in ("log_n", "depth", "calls"):
        parser.add_argument(name, type=int)
    parser.add_argument("operations", nargs="+")
    arguments = parser.parse_args()

    make, package = PEERS[arguments.peer]
    peer = make(arguments.log_n, arguments.depth)
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 1 << (arguments.log_n - 1)))
    cases = peer.cases(x, y)
    operations = {name: measure(cases[name](), arguments.calls) for name in arguments.operations}
    version = importlib.metadata.version(package)
    print(json.dumps({"version": version, "settings": peer.settings, "operations": operations}))


if __name__ == "__main__":
    main()
