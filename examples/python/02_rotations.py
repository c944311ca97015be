"""Moves numbers between slots: a rotation, a sum of all entries, and a matrix times a vector."""

import numpy as np

import heliox as hx

vector = np.array([1.0, 2, 3, 4])
matrix = np.array([[1, 0, 0, 1], [0, 2, 0, 0], [1, 1, -1, 0], [0.5, 0, 0, -1]])

engine = hx.Engine("n13-s40-d2")
secret = engine.secret_key()

# A rotation is cyclic over all slots, so the vector is repeated to fill them.
x = engine.encrypt(vector, secret, slots=4)

# Each step has its own key. A positive one moves the slots left.
keys = engine.evaluation_keys(secret, rotations=[1, 2, 3])
rotated = x.rotate(1, keys)

pairs = x + rotated
total = pairs + pairs.rotate(2, keys)

# A matrix is applied by its diagonals. Rotations of one ciphertext cost less together.
steps = range(4)
diagonals = [engine.encode(np.diag(np.roll(matrix, -step, axis=1)), slots=4) for step in steps]
product = engine.sum_plain_products(engine.rotate_hoisted(x, steps, keys), diagonals).rescale()

for name, y, expected in [
    ("rotated", rotated, np.roll(vector, -1)),
    ("sum", total, vector.sum()),
    ("product", product, matrix @ vector),
]:
    results = engine.decrypt(y, secret)[:4]
    print(f"{name:8}{results.round(4)}")
    assert np.abs(results - expected).max() < 1e-6
