"""Saving and pickling."""

import copy
import pickle

import numpy as np
import pytest

import heliox as hx

A = np.array([1.0, -2.0, 0.5])


def pickled(given):
    return pickle.loads(pickle.dumps(given))


def test_values_and_public_keys_pickle(party, x):
    engine, keys = pickled(party.engine), pickled(party.keys)
    public = pickled(engine.public_key(party.secret))
    for value in (x, x * x, party.encrypt([A, A, A])[::2], engine.encode(A, depth=2)):
        twin = pickled(value)
        assert repr(twin) == repr(value) and (twin.words() == value.words()).all()
    assert party.holds((engine.encrypt(A, public) + pickled(x)).rotate(1, keys), 2 * A[1:])
    assert pickled(engine.params) == engine.params
    assert party.holds(x.rotate(3, pickled(hx.Keys(keys, compose=True))), [0])


def test_a_plans_objects_pickle():
    f = pickled(hx.circuit(x=hx.secret(3, range=(-2, 2)), max_error=1e-5)(lambda x: x * x))
    plan = pickled(f.compile(insecure_log_n=10))
    client = pickled(plan.client)
    secret, keys = client.keygen()
    inputs = pickled(client.encrypt(pickled(client.public_key(secret)), A))
    found = client.decrypt(pickled(plan.run(inputs, pickled(keys))), pickled(secret.picklable()))
    np.testing.assert_allclose(found, A * A, rtol=0, atol=1e-5, strict=True)
    with pytest.raises(hx.SecurityError, match="picklable"):
        pickle.dumps(secret)


def test_a_secret_key_pickles_only_when_asked(party, x):
    twin = pickled(party.secret.picklable())
    assert np.allclose(party.engine.decrypt(x, twin)[:3], A)
    for holder in (party.secret, twin, party, {"key": party.secret}):
        with pytest.raises(hx.SecurityError, match="picklable"):
            pickle.dumps(holder)
    assert copy.deepcopy(party).secret is party.secret


def test_what_a_server_needs_holds_no_secret(party, x):
    secret = party.secret.words().tobytes()[:256]
    stored = hx.dumps(party.secret)[-320:-64]
    for data in (pickle.dumps((party.engine, party.keys, x)), hx.dumps(party.keys), hx.dumps(x)):
        assert secret not in data and stored not in data


def test_errors_pickle():
    with pytest.raises(hx.FileError) as caught:
        hx.load("/nonexistent/x.hx")
    assert type(pickled(caught.value)) is hx.FileError
    assert "x.hx" in str(pickled(caught.value))


def test_files(party, x, tmp_path):
    path = tmp_path / "größe.hx"
    hx.save([x, -x], path)
    first, second = hx.load(path, insecure=True), hx.load(str(path), insecure=True)
    del first
    assert party.holds(second[0] - second[1], 2 * A)
    with pytest.raises(hx.SecurityError, match="insecure"):
        hx.load(path)


def test_a_secret_keys_file_is_private_and_not_replaced_unasked(party, x, tmp_path):
    path = tmp_path / "me.key"
    hx.save(party.secret, path)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(hx.Error, match="secret key"):
        hx.save(x, path)
    assert hx.load(path, insecure=True).key_set == x.key_set
    hx.save(x, path, replace_secret_key=True)
    assert party.holds(hx.load(path, insecure=True), A)


def test_a_ciphertext_that_anyone_can_read_is_not_saved_unasked(party, x):
    for write in (hx.dumps, pickle.dumps):
        with pytest.raises(hx.SecurityError):
            write(x - x + 5)
    assert party.holds(hx.loads(hx.dumps(x - x + 5, allow_transparent=True), insecure=True), 5)


def test_damaged_bytes_are_refused(x):
    data = hx.dumps(x)
    for damaged in (b"", data[:7], data[:100], data[:-1], data + b"\0", data[:-99] + bytes(99)):
        with pytest.raises(hx.FormatError):
            hx.loads(damaged, insecure=True)
