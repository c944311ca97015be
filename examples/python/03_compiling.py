"""One function, run eagerly and then compiled: the same words, from fewer passes over memory."""

import numpy as np

import heliox as hx

engine = hx.Engine("n14-s40-d7")
secret = engine.secret_key()
keys = engine.evaluation_keys(secret, rotations=[1])
x = engine.encrypt([1.0, 2.0, 3.0], secret)
bias = np.array([0.5, 0.5, 0.5])


def layer(x: hx.Value) -> hx.Value:
    return (x * x + bias).relinearize(keys).rescale().rotate(1, keys)


# The first call runs the function on symbols, to record a Program. Later calls replay its plan.
compiled = hx.compile(layer)
assert (compiled(x).words() == layer(x).words()).all()
print(compiled.prepare(x))

# It notices a change in what the function closes over, and records it again.
bias[1] = 100
results = engine.decrypt(compiled(x), secret)[:2]
print(results, "after", compiled.captures, "captures")
assert np.abs(results - [104, 9.5]).max() < 1e-6
