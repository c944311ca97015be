"""Small inputs that are known to go wrong in CKKS libraries."""

import numpy as np
import pytest

import heliox as hx


def evaluated(function, *inputs, ends=(-4, 4), **options):
    """Under encryption, by the automatic compiler."""
    declared = {f"x{i}": hx.secret(np.shape(one), range=ends) for i, one in enumerate(inputs)}
    circuit = hx.circuit(declared)(lambda **arrays: function(*arrays.values()))
    plan = circuit.compile(**{"insecure_log_n": 10} | options)
    return plan.evaluate(dict(zip(declared, inputs, strict=True)))


def near(expected):
    return pytest.approx(np.asarray(expected), abs=1e-3, rel=0)


def test_a_sum_across_depths(party):
    x, y = party.encrypt(2), party.encrypt(12)
    with pytest.raises(hx.StateError, match="scales"):
        (x * x).relinearize(party.keys) + y
    square = (x * x).relinearize(party.keys).rescale()
    with pytest.raises(hx.StateError, match=r"depths 1 and 0.* (align|to_depth)"):
        square + y
    assert party.holds(square + y.align(square), 16)
    assert evaluated(lambda x, y: x * x + y, 2, 12, ends=(0, 12)) == near(16)


def test_a_fourth_power_from_left_to_right(make_party):
    party = make_party(depth=2, rotations=())
    x = power = party.encrypt(1.5)
    with pytest.raises(hx.StateError, match="depth"):
        for _ in range(3):
            power = (power * x.align(power)).relinearize(party.keys).rescale()
    assert evaluated(lambda x: x * x * x * x, 1.5) == near(5.0625)


def test_the_last_modulus_has_room():
    assert evaluated(lambda a, b: a * b, 7, 8, ends=(0, 8), insecure_log_n=None) == near(56)


@pytest.mark.parametrize("number", [1e308, np.nan, np.inf, -np.inf])
def test_numbers_that_cannot_be_encoded(party, x, number):
    with pytest.raises(hx.ArgumentError, match=r"\b2\b"):
        party.encrypt([0, 0, number])
    for operation in (lambda: x + number, lambda: x * number, lambda: x * [number]):
        with pytest.raises(hx.Error):
            operation()


def test_other_messages_that_cannot_be_encoded(party):
    for scale in (0, -1, np.nan):
        with pytest.raises(hx.ArgumentError, match="scale"):
            party.encrypt([1], scale=scale)
    for message in ([], np.zeros(513), np.zeros((0, 3)), [[1], [1, 2]], "1", None, 10**400):
        with pytest.raises(hx.ArgumentError):
            party.encrypt(message)


def test_large_and_small_numbers(party):
    assert party.holds(party.encrypt(-(2.0**45)), -(2.0**45), error=0.1)
    assert party.holds(party.encrypt([1e-300, -0.0]), [0, 0])


def test_aliases_and_zeros(party):
    x = alias = party.encrypt(4)
    y = party.encrypt(3, depth=1)
    before = y.words().copy()
    with pytest.raises(hx.StateError, match="depths"):
        x * y
    assert (y.words() == before).all()
    assert party.holds(x - x, 0) and party.holds(x * 0, 0) and party.holds(x - x + 5, 5)
    x *= x
    assert party.holds(x, 16) and party.holds(alias, 4)


def test_rotations(party, make_party, x):
    assert (x.rotate(0, hx.Keys()).words() == x.words()).all()
    with pytest.raises(hx.StateError, match="components"):
        (x * x).rotate(1, party.keys)
    party = make_party(rotations=[1, 2, 4])
    x = party.encrypt(np.arange(8))
    with pytest.raises(hx.MissingKeyError, match=r"3.*7"):
        party.engine.rotate_hoisted(x, [1, 3, 7], party.keys)
    assert party.holds(x.rotate(3, hx.Keys(party.keys, compose=True)), np.arange(3, 8))
    for depth in range(party.engine.params.depth + 1):
        assert party.holds(party.encrypt([1, 2, 3], depth=depth).rotate(1, party.keys), [2, 3, 0])


def test_padding_never_leaks_in():
    assert evaluated(lambda x: np.roll(x, 1), [1, 2, 3]) == near([3, 1, 2])
    assert evaluated(lambda x: (x + 1).sum(), [1, 2, 3]) == near(9)
    assert evaluated(lambda x: 1 / x, [1, 7, 100], ends=(1, 100)) == near([1, 1 / 7, 0.01])


def test_values_of_two_key_sets_or_parameter_sets(party, make_party, x):
    for other, message in ((make_party(), "key set"), (make_party(depth=2), "parameter")):
        mistakes = [
            lambda other=other: x + other.encrypt(1),
            lambda other=other: x.rotate(1, other.keys),
            lambda other=other: party.engine.decrypt(x, other.secret),
        ]
        for mistake in mistakes:
            with pytest.raises(hx.Error, match=message):
                mistake()


@pytest.mark.parametrize(
    "coefficients",
    [[0.7], [0.5, -2], [0, 0, 0, 1, 0, 0], np.cos(np.arange(8)), np.cos(np.arange(9))],
)
def test_chebyshev_series(make_party, coefficients):
    x = np.linspace(1, 3.5, 5)
    expected = np.polynomial.Chebyshev(coefficients, domain=(1, 3.5))(x)

    def series(x, **keys):
        return hx.chebyshev(x, coefficients, interval=(1, 3.5), **keys)

    assert evaluated(series, x, ends=(1, 3.5)) == near(expected)
    party = make_party(depth=5, rotations=())
    assert party.holds(series(party.encrypt(np.resize(x, 512)), keys=party.keys), expected, 1e-5)


def test_chebyshev_refuses_an_empty_interval_or_series_and_a_wider_range(party, x):
    for coefficients, interval in (([1, 2], (1, 1)), ([1, 2], (4, -4)), ([], (-4, 4))):
        with pytest.raises(hx.ArgumentError):
            hx.chebyshev(x, coefficients, interval=interval, keys=party.keys)
        with pytest.raises(hx.ArgumentError):
            evaluated(lambda x, c=coefficients, i=interval: hx.chebyshev(x, c, interval=i), 1)
    with pytest.raises(hx.Error, match="interval"):
        evaluated(lambda x: hx.chebyshev(x, [0, 0, 1]), 1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (192, 784), (9, 9)])
def test_matrices(shape):
    """The third is wider than the slots, and the last has empty diagonals."""
    random = np.random.default_rng(3)
    matrix, x = random.uniform(-1, 1, shape), random.uniform(-1, 1, shape[1])
    if shape == (9, 9):
        matrix *= np.eye(9, k=2) + np.eye(9, k=-5)
    assert evaluated(lambda x: matrix @ x, x) == near(matrix @ x)
