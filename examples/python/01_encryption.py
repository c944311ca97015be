"""Encrypts three numbers, computes x^2 + 1 on them, and decrypts the result."""

import numpy as np

import heliox as hx

# N = 2^14 gives 8,192 slots. Numbers are held at a scale of 2^40, through 7 rescales.
engine = hx.Engine("n14-s40-d7")
secret = engine.secret_key()
keys = engine.evaluation_keys(secret)

numbers = np.array([1.0, 2.0, 3.0])
x = engine.encrypt(numbers, secret)

# None of this needs the secret. A product has a third component, which relinearizing removes, and
# the square of the scale, which rescaling brings back at the cost of one depth.
square = (x * x).relinearize(keys).rescale()
y = square + 1
print(x, x * x, y, sep="\n")

results = engine.decrypt(y, secret)[:3]
print(results)
assert np.abs(results - (numbers**2 + 1)).max() < 1e-6

# Nothing is repaired unasked: x is at depth 0, and its square at depth 1.
try:
    square + x
except hx.Error as error:
    print(error)
assert np.allclose(engine.decrypt(square + x.align(square), secret)[:3], numbers**2 + numbers)
