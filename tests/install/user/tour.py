"""Each way to use the package, once: Eager, compiled, files and the automatic compiler."""

import numpy as np

import heliox as hx

engine = hx.Engine("n14-s40-d7")
secret = engine.secret_key()
keys = engine.evaluation_keys(secret, rotations=[1, -3])
x = engine.encrypt(np.array([1.0, 2.0, 3.0]), secret, device="cpu")


def square_and_shift(x: hx.Value) -> hx.Value:
    return engine.rotate(engine.rescale(engine.relinearize(engine.multiply(x, x), keys)), 1, keys)


y = square_and_shift(x)
z = hx.compile(square_and_shift)(x)
assert (y.words() == z.words()).all()
slots = engine.decrypt(y, secret)
assert np.abs(slots[:2] - [4, 9]).max() < 1e-6
hx.save(y, "y.hx")
y = hx.load("y.hx")
assert (y.words() == z.words()).all()


@hx.circuit(x=hx.secret(1000, range=(-1, 1)), max_error=1e-4)
def f(x: hx.Array) -> hx.Array:
    return 0.5 * x * np.roll(x, -3) + 0.25


data = np.random.default_rng(1).uniform(-1, 1, 1000)
expected = 0.5 * data * np.roll(data, -3) + 0.25
plan = f.compile()
mine, servers = plan.keygen()
result = plan.decrypt(plan.run(plan.encrypt(mine, x=data), servers, device="cpu"), mine)
assert np.abs(result - expected).max() <= 1e-4
result = plan.evaluate(x=data)
assert np.abs(result - expected).max() <= 1e-4
plan.save("f.plan")
print(f"the circuit's error is {np.abs(result - expected).max():.1e}")
