import numpy as np
import pytest

import heliox as hx

A, B = np.array([1.0, -2.0, 0.5]), np.array([0.25, 3.0, -1.5])


@pytest.mark.parametrize("word_bits", [32, 64])
def test_the_usual_circuit(make_party, word_bits):
    party = make_party(word_bits=word_bits)
    engine = party.engine
    x = engine.encrypt(A, engine.public_key(party.secret))
    y = (x * x).relinearize(party.keys).rescale().rotate(1, party.keys)
    assert party.holds(y, [4, 0.25, 0])
    assert (y.depth, y.scale, y.components) == (1, engine.params.scales[1], 2)
    assert y.words().shape == (2, len(y.prime_ids), 1024)
    assert y.words().dtype.itemsize * 8 == word_bits
    assert (y.words() < np.array(engine.params.primes)[list(y.prime_ids), None]).all()


@pytest.mark.parametrize(
    "other", [2, -0.75, np.float32(1.5), np.array(3.0), 1 - 2j, True, B, list(B), B * 1j, B[::-1]]
)
def test_operators_mean_numpys(party, x, other):
    clear = np.asarray(other) + 0
    assert party.holds(x + other, A + clear)
    assert party.holds(other + x, A + clear)
    assert party.holds(x - other, A - clear)
    assert party.holds(other - x, clear - A)
    assert party.holds((x * other).rescale(), A * clear)
    assert party.holds((other * x).rescale(), A * clear)


def test_operators_on_values(party, x):
    y, plain = party.encrypt(B), party.engine.encode(B)
    assert party.holds(-x + y - x, B - 2 * A)
    assert party.holds(plain - x, B - A)
    assert party.holds((plain * x).rescale(), A * B)
    assert party.holds(sum([x, y, y]), A + 2 * B)
    assert party.holds(x * y + B, A * B + B)
    with pytest.raises(hx.ArgumentError, match="neither operand is a ciphertext"):
        plain + 1


def test_a_number_fills_all_slots_and_an_array_only_its_own(party, x):
    assert party.holds(x + 1, [*(A + 1), 1, 1])
    assert party.holds(x + np.ones(1), [A[0] + 1, *A[1:], 0, 0])
    assert party.holds(party.encrypt(5), [5] * 512)
    assert party.holds(party.encrypt(np.array(2j), slots=4), [2j] * 512)
    assert party.holds((x * party.engine.encode(2)).rescale(), 2 * A)


def test_what_a_value_cannot_do_is_refused_with_advice(party, x):
    assert party.holds(np.add(B, np.negative(+x)), B - A)
    mistakes = [abs, np.exp, np.sum, lambda x: x < 1, lambda x: x @ B, lambda x: np.eye(3) @ x]
    for mistake in [*mistakes, lambda x: x / 2, lambda x: B / x, lambda x: x**2]:
        with pytest.raises(hx.ArgumentError, match=r"hx\.circuit"):
            mistake(x)
    with pytest.raises(hx.ArgumentError, match="ndarray"):
        B.copy().__iadd__(x)
    with pytest.raises(hx.StateError, match="decrypt"):
        float(x)


def test_the_other_operations(party, x):
    engine, keys, y = party.engine, party.keys, party.encrypt(B * 1j)
    padded = np.pad(A, (0, 509))
    assert party.holds(engine.conjugate(y, keys), -1j * B)
    assert party.holds(engine.multiply_integer(x, -3), -3 * A)
    assert party.holds(engine.sum([x, x, y]), 2 * A + 1j * B)
    assert party.holds(engine.multiply_relinearize_rescale(x, y, keys), 1j * A * B)
    assert party.holds(engine.sum_plain_products([x, x], [engine.encode(B)] * 2), 2 * A * B)
    rolled = [np.roll(padded, -step) for step in (1, -3)]
    assert all(map(party.holds, engine.rotate_hoisted(x, [1, -3], keys), rolled))
    assert party.holds(engine.sum_rotations([x, x], [1, -3], keys), sum(rolled))
    deep = x.to_depth(2, scale=2.0**35)
    assert (deep.depth, deep.scale) == (2, 2.0**35) and party.holds(deep, A, 1e-5)
    standard = engine.convert(x, "coefficient", "standard")
    assert (standard.domain, standard.form) == ("coefficient", "standard")
    assert party.holds(standard + B, A + B)
    [tripled] = engine.call("ckks.multiply_integer", x, integer=3)
    assert party.holds(tripled, 3 * A)
    with pytest.raises(hx.ArgumentError, match="differ in length"):
        engine.sum_rotations([x, x], [1], keys)


def test_a_call_by_name_may_give_a_key(party):
    engine = party.engine
    [public] = engine.call("ckks.public_key", party.secret)
    assert isinstance(public, hx.Key) and public.kind == "public"
    assert party.holds(engine.encrypt(A, public), A)


def test_switching_keys(party, x):
    engine = party.engine
    other = engine.secret_key()
    switched = engine.switch_key(x, engine.switching_key(party.secret, other))
    assert switched.key_set == other.key_set
    assert np.allclose(engine.decrypt(switched, other)[:3], A)


def test_batches(party):
    rows = np.arange(24.0).reshape(6, 4)
    batch = party.encrypt(rows)
    assert batch.batch_shape == (6,)
    assert party.holds(batch[-1], rows[-1])
    assert party.holds(batch[1::2] + batch[0], rows[1::2] + rows[0])
    assert party.holds(batch.reshape((-1, 2)), rows.reshape(3, 2, 4))
    assert party.holds(party.engine.stack(list(batch)[::-1]), rows[::-1])
    for index in (6, -7, slice(3, 3), slice(None, None, -1), "0"):
        with pytest.raises(hx.ArgumentError):
            batch[index]
    with pytest.raises(hx.ArgumentError, match="slots cannot be indexed"):
        batch[0][0]


def test_messages_of_any_layout(party):
    wide = np.arange(48.0).reshape(4, 12)
    unaligned = np.frombuffer(b"\0" + wide.tobytes(), offset=1)
    for message in (wide.T, wide[::-1, ::-3], wide.astype(">f4"), wide.astype("i1"), unaligned):
        assert party.holds(party.encrypt(message), message)
    assert party.holds(party.encrypt([1, 2], slots=2), [1, 2] * 256)
    with pytest.raises(hx.ArgumentError, match="masked"):
        party.encrypt(np.ma.array([1.0, 2.0], mask=[False, True]))


def test_integers_are_never_wrapped(party, x):
    with pytest.raises(hx.ArgumentError, match="step"):
        party.engine.rotate(x, 2**32 + 1, party.keys)
    with pytest.raises(hx.ArgumentError, match="step"):
        party.engine.rotate(x, 1.0, party.keys)
    with pytest.raises(hx.ArgumentError, match="NUL"):
        hx.Engine("n13-s40-d2\0")


def test_keys(party):
    assert party.keys.rotations == (-3, 1, 2)
    assert [key.kind for key in party.keys][::4] == ["relinearization", "conjugation"]
    more = party.keys | party.engine.evaluation_keys(party.secret, [5])
    assert more.rotations == (-3, 1, 2, 5)
    assert hx.Keys(key for key in more if key.step > 1).rotations == (2, 5)
    with pytest.raises(hx.Error):
        hx.Keys([party.secret])


def test_parameters():
    assert hx.Params("n13-s40-d2") == hx.Engine("n13-s40-d2").params
    assert "n14-s40-d7" in hx.presets()
    with pytest.raises(hx.SecurityError):
        hx.Params(hx.Config(log_n=10, depth=3))
    with pytest.raises(hx.ArgumentError, match="scale_bits must be positive"):
        hx.Params(hx.Config(log_n=14, scale_bits=0))


def test_reprs(party, x):
    assert repr(x) == f"<Value ciphertext, depth 0, scale 2^{np.log2(x.scale):.2f}, on cpu>"
    assert "3 components" in repr(x * x)
    assert repr(party.keys) == "<Keys relinearization, conjugation, rotations [-3, 1, 2]>"
    assert repr(party.secret) == f"<Key secret, key set {x.key_set:016x}, on cpu>"
    assert repr(party.engine).startswith("<Engine N=2^10, depth 3,")
    assert "INSECURE" in repr(party.engine.params)


def test_chebyshev_of_a_ciphertext(party):
    series = np.polynomial.Chebyshev([0.5, -1, 0, 0.25], domain=(-3, 2))
    y = hx.chebyshev(party.encrypt(A), series.coef, interval=(-3, 2), keys=party.keys)
    assert party.holds(y, series(A))


class Scalar:
    """Another library's array of no axes."""

    shape = ()

    def __array__(self, dtype=None, copy=None):
        return np.array(1.0)


@pytest.mark.parametrize("one", [np.True_, np.array(True), np.array(1, dtype=object), Scalar()])
def test_any_single_number_fills_all_slots(party, x, one):
    assert party.holds(x + one, A + 1) and party.holds(x * one, A)


def test_an_operator_that_ckks_lacks_is_refused(x):
    for use in (lambda: x / 2, lambda: 2 / x, lambda: x**2, lambda: x // 2, lambda: x % 2):
        with pytest.raises(hx.ArgumentError, match="only"):
            use()
