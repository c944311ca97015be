"""The keys of an Engine."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from . import _c
from ._arguments import Choices, instance, listed
from ._devices import device_of
from ._handle import Pointer
from ._params import Params
from ._recording import this_thread
from ._saved import MaybeSecret, Saved
from ._words import HasWords

KINDS = Choices("hx_kind", suffix="_KEY")


class Key(HasWords, MaybeSecret):
    """One key. A secret one stays on the host."""

    _c_type = "hx_key"

    def _tensor(self) -> Pointer:
        return _c.hx_key_words(self)

    @property
    def kind(self) -> str:
        """ "secret", "public", "relinearization", "rotation", "conjugation", "switching" or
        "raising"."""
        return KINDS.names[_c.hx_key_kind(self)]

    @property
    def params(self) -> Params:
        return Params._wrap(_c.hx_key_params(self))

    @property
    def depth(self) -> int:
        """It serves this depth and all deeper ones."""
        return _c.hx_key_depth(self)

    @property
    def step(self) -> int:
        """Of a rotation key; 0 for any other."""
        return _c.hx_key_step(self)

    @property
    def key_set(self) -> int:
        """The identity of its secret key, which is no secret."""
        return _c.hx_key_set(self)

    def to(self, device: str) -> "Key":
        return Key._wrap(_c.hx_key_to(self, device_of(device)))

    def __repr__(self) -> str:
        step = f" by {self.step}" if self.step else ""
        return f"<Key {self.kind}{step}, key set {self.key_set:016x}, on {self.device}>"


class Keys(Saved):
    """The evaluation keys of one key set, which hold no secret. They follow their operands: each is
    copied to a GPU when it is first used there.

    With `compose`, a rotation that has no key is made from the fewest that have one."""

    _c_type = "hx_keys"
    _composes = False

    def __init__(self, keys: "Iterable[Key]" = (), *, compose: bool = False) -> None:
        found = listed(keys._keys if isinstance(keys, Keys) else keys, "keys")
        self._adopt(_c.hx_keys_create(found) if found else _c.hx_keys_empty(), compose)

    def _adopt(self, pointer: Pointer, compose: bool) -> "Keys":
        options = _c.hx_inventory_options(replicate=True, compose=compose)
        self._pointer = _c.hx_keys_with_options(pointer, options)
        self._composes = bool(compose)
        return self

    @staticmethod
    def _of(pointer: Pointer, compose: bool = False) -> "Keys":
        return object.__new__(Keys)._adopt(pointer, compose)

    @functools.cached_property
    def _keys(self) -> tuple[Key, ...]:
        return tuple(Key._wrap(_c.hx_keys_at(self, i)) for i in range(_c.hx_keys_count(self)))

    @functools.cached_property
    def _layout(self) -> str:
        """All that a capture can depend on."""
        return repr([self._composes, *((key.kind, key.step, key.depth) for key in self)])

    @property
    def rotations(self) -> tuple[int, ...]:
        return tuple(key.step for key in self if key.step)

    def to(self, device: str) -> "Keys":
        """Copies them all now."""
        return Keys._of(_c.hx_keys_to(self, device_of(device)), self._composes)

    def __or__(self, other: "Keys") -> "Keys":
        """The keys of both. Of two for one purpose, it takes the one that serves more depths."""
        merged = _c.hx_keys_merge(self, other)
        return Keys._of(merged, self._composes or other._composes)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), self._composes)

    def __setstate__(self, compose: bool) -> None:
        self._adopt(self._pointer, compose)

    def __repr__(self) -> str:
        parts = [key.kind for key in self if not key.step]
        steps = self.rotations
        if steps:
            parts.append(
                f"rotations {list(steps)}" if len(steps) < 9 else f"{len(steps)} rotations"
            )
        return f"<Keys {', '.join(parts) or '(none)'}>"


def noted(keys: Keys) -> Keys:
    """For an operation's keys. A Program only describes them, so its runs must bring them."""
    if (recording := this_thread.recording) is None:
        return keys
    recording.keys_used[id(keys)] = instance(keys, Keys, "keys")
    return keys if recording.union is None else recording.union
