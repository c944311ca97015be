import numpy as np
import pytest

import heliox as hx


@pytest.fixture(scope="module")
def engine():
    return hx.Engine("n10-boot-insecure")


@pytest.fixture(scope="module")
def secret(engine):
    return engine.secret_key()


def error_of(engine, secret, value, message):
    return np.abs(engine.decrypt(value, secret)[: len(message)] - message).max()


@pytest.mark.parametrize(
    "slots, bound, is_constant",
    [(512, 1, True), (512, 1500, True), *((slots, 1, False) for slots in (1, 2, 64, 256))],
)
def test_the_worst_slot_has_the_documented_precision(engine, secret, slots, bound, is_constant):
    bootstrap = hx.Bootstrapper(engine, slots=slots, range=bound, real=True)
    message = np.full(slots, bound) if is_constant else np.linspace(-1, 1, slots)
    x = engine.encrypt(message, secret, depth=bootstrap.input_depth, slots=slots)
    y = bootstrap(x, bootstrap.keys(secret))
    assert y.depth == bootstrap.output_depth < bootstrap.input_depth
    assert error_of(engine, secret, y, message) < bootstrap.error < bound * 1e-4


def test_it_compiles_with_the_rest_of_a_circuit(engine, secret):
    bootstrap = hx.Bootstrapper(engine, slots=2, real=True)
    own, others = bootstrap.keys(secret), engine.evaluation_keys(secret, [1])

    def circuit(x, own, others):
        y = bootstrap(x, own)
        return (y * y).relinearize(others).rescale().rotate(1, others)

    x = engine.encrypt([0.5, -0.9], secret, depth=bootstrap.input_depth, slots=2)
    y = hx.compile(circuit)(x, own, others)
    assert (y.words() == circuit(x, own | others, own | others).words()).all()
    assert error_of(engine, secret, y, [0.81, 0.25]) < 3 * bootstrap.error
    assert repr(bootstrap).startswith(f"<Bootstrapper from depth {x.depth} to {y.depth - 1}, ")
    with pytest.raises(hx.MissingKeyError):
        bootstrap(x, others)


def test_shallow_parameters_are_refused(party):
    with pytest.raises(hx.Error, match="depth"):
        hx.Bootstrapper(party.engine)


def test_the_compiler_places_bootstraps():
    @hx.circuit(x=hx.secret(range=(0, 0.3)))
    def fixed_point(x):
        return hx.loop(50, lambda x: 0.5 * x * x + 0.25, x)

    plan = fixed_point.compile(insecure_log_n=10, bootstrap_depth=12)
    assert plan.params.depth < 50 and "bootstrap" in plan.explain().lower()
    assert abs(plan.evaluate(0) - (1 - 0.5**0.5)) < 1e-3
