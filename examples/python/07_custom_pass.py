"""A pass in Python: rotate(a, n) + rotate(b, n) becomes rotate(a + b, n), one key switch fewer."""

import functools

import numpy as np

import heliox as hx


def rotate_sum(editor: hx.Editor, left: hx.Operation, right: hx.Operation, *_: object) -> hx.Value:
    """A replacement is an ordinary function of Values, and is recorded."""
    a, key = map(editor.symbol, left.operands)
    b = editor.symbol(right.operands[0])
    rotated: hx.Value = a.engine.call("ckks.rotate", a + b, key)[0]
    return rotated


def factor_rotations(editor: hx.Editor) -> None:
    for operation in editor.program.operations:
        if operation.name != "ckks.add":
            continue
        left, right = (operand.definer for operand in operation.operands)
        if not (left and right and left.name == right.name == "ckks.rotate"):
            continue
        if left.operands[1] == right.operands[1]:  # the key, which gives the step
            editor.replace(operation, functools.partial(rotate_sum, editor, left, right))
            editor.decide("factored", "two rotations by one step are one")


def circuit(a: hx.Value, b: hx.Value) -> hx.Value:
    return a.rotate(1, keys) + b.rotate(1, keys)


engine = hx.Engine("n13-s40-d2")
secret = engine.secret_key()
keys = engine.evaluation_keys(secret, rotations=[1])
a, b = engine.encrypt([1, 2, 3], secret), engine.encrypt([10, 20, 30], secret)

# Try it on a Program. The old rotations are left for another pass to remove.
done = hx.Pipeline(factor_rotations, "eliminate-dead").run(hx.capture(circuit, a, b))
print(done, done.program, sep="\n\n")
assert [operation.name for operation in done.program.operations] == ["ckks.add", "ckks.rotate"]

# Or put it among the default passes.
pipeline = hx.Pipeline.default().before("eliminate-dead", factor_rotations)
results = engine.decrypt(hx.compile(circuit, pipeline=pipeline)(a, b), secret)[:2]
print(results)
assert np.abs(results - [22, 33]).max() < 1e-6
