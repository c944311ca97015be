"""Iterates x = x^2 - 0.7 for more steps than the parameters have depth, with a bootstrap whenever
the depth runs out.

The preset has no security, which makes this quick. "n16-boot" has 128 bits and runs the same code,
with gigabytes of keys and seconds for each bootstrap on a CPU."""

import numpy as np

import heliox as hx

engine = hx.Engine("n10-boot-insecure")
secret = engine.secret_key()

# Every slot must stay within the range. Few slots, and real ones, make a bootstrap cheaper.
bootstrap = hx.Bootstrapper(engine, slots=4, range=1, real=True)
keys = bootstrap.keys(secret)
print(bootstrap)

# The depths above a bootstrap's output are its own, so the circuit starts there.
numbers = np.array([-1, -0.3, 0.1, 0.9])
x = engine.encrypt(numbers, secret, depth=bootstrap.output_depth, slots=4)

for step in range(8):
    if x.depth == bootstrap.input_depth:
        print("a bootstrap before step", step)
        x = bootstrap(x, keys)
    x = (x * x).relinearize(keys).rescale() - 0.7
    numbers = numbers**2 - 0.7

results = engine.decrypt(x, secret)[:4]
print(f"{results}, and {numbers} in the clear")
assert np.abs(results - numbers).max() < 1e-6
