"""Bootstrapping: the same message, with depth to spend again."""

from . import _c
from ._arguments import instance, positive
from ._devices import device_of
from ._engine import Engine
from ._handle import Handle
from ._keys import Key, Keys, noted
from ._value import Value, value_of


class Bootstrapper(Handle):
    """The circuit for one engine and one kind of input. Call it with a ciphertext and its keys.

    `range` bounds the magnitude of each part of a slot. docs/bootstrapping.md has the options."""

    _c_type = "hx_bootstrapper"

    def __init__(
        self,
        engine: Engine,
        *,
        slots: int | None = None,
        range: float = 1.0,
        real: bool = False,
        well_spread: bool = False,
        iterated: bool = False,
        fewer_keys: bool = False,
        output_scale: float | None = None,
        failure_bits: int | None = None,
        max_error: float | None = None,
    ) -> None:
        options = _c.hx_bootstrap_options(
            slots=positive(slots, "slots"),
            range=positive(range, "range"),
            real=real,
            well_spread=well_spread,
            iterated=iterated,
            fewer_keys=fewer_keys,
            output_scale=positive(output_scale, "output_scale"),
            failure_bits=positive(failure_bits, "failure_bits"),
            max_error=positive(max_error, "max_error"),
        )
        self._engine = instance(engine, Engine, "engine")
        self._pointer = _c.hx_bootstrapper_create(engine.params, options)

    @property
    def input_depth(self) -> int:
        """The deepest that it takes."""
        return _c.hx_bootstrap_profile_of(self).input_depth

    @property
    def output_depth(self) -> int:
        return _c.hx_bootstrap_profile_of(self).output_depth

    @property
    def error(self) -> float:
        """What one bootstrap adds to a part of a slot exceeds this with probability 2^-32."""
        return _c.hx_bootstrap_profile_of(self).error

    @property
    def key_bytes(self) -> int:
        return _c.hx_bootstrap_profile_of(self).key_bytes

    def keys(self, secret: Key) -> Keys:
        """All that it needs. Join those of the rest of a circuit with `|`."""
        return Keys._of(_c.hx_bootstrap_keys(self._engine, self, secret))

    def prepare(self, device: str = "cpu") -> None:
        """Encodes its diagonals now, rather than in the first bootstrap."""
        _c.hx_bootstrapper_prepare(self._engine, self, device_of(device))

    def __call__(self, x: Value, keys: Keys) -> Value:
        return value_of(_c.hx_bootstrap(self._engine, x, self, noted(keys)), self._engine)

    def __repr__(self) -> str:
        return (
            f"<Bootstrapper from depth {self.input_depth} to {self.output_depth}, "
            f"error under {self.error:.2g}, {self.key_bytes / 2**20:.0f} MiB of keys>"
        )
