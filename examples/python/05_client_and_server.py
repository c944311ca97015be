"""A server scores a client's encrypted samples. Only bytes pass between them: the client never has
the weights, and the server never has the secret key."""

import numpy as np

import heliox as hx

# ---- The server ----

weights = np.array([2, -1, 0.5])


@hx.circuit(x=hx.secret(3, range=(-1, 1)), max_error=1e-3)
def score(x: hx.Array) -> hx.Array:
    """Written for one sample."""
    return hx.sigmoid(x @ weights)


plan = score.compile(batch=2)

# It publishes a contract: parameters, the keys that it needs, shapes and ranges.
contract = hx.dumps(plan.client)


def serve(keys: bytes, request: bytes) -> bytes:
    """Unlike a pickle, these bytes are safe to load from a stranger."""
    return hx.dumps(plan.run(hx.loads(request, client=plan), hx.loads(keys, client=plan)))


# ---- The client ----

client = hx.loads(contract)
print(client.explain())
secret, keys = client.keygen()

samples = np.array([[0.5, -0.25, 1], [-1, 0.75, 0]])
reply = serve(hx.dumps(keys), hx.dumps(client.encrypt(secret, x=samples)))
scores = client.decrypt(hx.loads(reply, client=client), secret)

clear = 1 / (1 + np.exp(-samples @ weights))
print(f"scores {scores}, and {clear} in the clear")
assert np.abs(scores - clear).max() <= 1e-3
