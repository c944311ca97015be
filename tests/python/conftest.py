import faulthandler
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import heliox as hx

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Party:
    """An engine on a small, insecure ring, with its keys."""

    def __init__(self, depth=3, rotations=(1, 2, -3), **config):
        self.engine = hx.Engine(hx.Config(log_n=10, depth=depth, insecure=True, **config))
        self.secret = self.engine.secret_key()
        self.keys = self.engine.evaluation_keys(self.secret, rotations, conjugation=True)

    def encrypt(self, message, **options):
        return self.engine.encrypt(message, self.secret, **options)

    def holds(self, value, expected, error=1e-6):
        slots = self.engine.decrypt(value, self.secret, complex=True)
        expected = np.atleast_1d(expected)
        np.testing.assert_allclose(slots[..., : expected.shape[-1]], expected, rtol=0, atol=error)
        return True


@pytest.fixture(scope="session")
def make_party():
    return Party


@pytest.fixture(scope="session")
def party():
    return Party()


@pytest.fixture
def x(party):
    return party.encrypt([1.0, -2.0, 0.5])


@pytest.fixture
def command():
    def run(*arguments):
        return subprocess.check_output([sys.executable, "-m", "heliox", *arguments], text=True)

    return run


@pytest.fixture(scope="session")
def examples():
    """How many Hypothesis tries. HELIOX_TEST_EFFORT=100 asks for a hundred times as many."""
    return lambda usual: usual * int(os.environ.get("HELIOX_TEST_EFFORT", "1"))


@pytest.fixture(autouse=True)
def no_hang():
    faulthandler.dump_traceback_later(600, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()
