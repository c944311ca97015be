"""The CKKS operations, one at a time."""

import numbers
import weakref
from collections.abc import Iterable
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c, _dlpack
from ._arguments import boolean, instance, listed, positive, real
from ._devices import device_of
from ._errors import ArgumentError
from ._handle import Handle, Pointer
from ._keys import KINDS, Key, Keys, noted
from ._params import Config, Params
from ._publication import Publication, options_of
from ._tensors import numbers_of, tensor_of, values_of, view_of
from ._value import DOMAINS, FORMS, Value, value_of

_CIPHERTEXT = KINDS.numbers["ciphertext"]
_DEFAULT_ENCODING = _c.hx_encode_options()

# Tables are costly, so loaded values and Programs borrow an engine while there is one.
_engines: "weakref.WeakValueDictionary[Params, Engine]" = weakref.WeakValueDictionary()


def engine_for(params: Params) -> "Engine":
    return _engines.get(params) or Engine(params)


def _is_ciphertext(operand: object) -> bool:
    return isinstance(operand, Value) and _c.hx_value_kind(operand) == _CIPHERTEXT


def _as_number(operand: object) -> complex | None:
    """None for an operand that is not one number for all slots."""
    if isinstance(operand, Value):
        return None
    if getattr(operand, "shape", None) == ():  # an array of no axes, in NumPy or elsewhere
        operand = numbers_of(operand, "the number", allow_complex=True)[()]
    if isinstance(operand, numbers.Real):
        return real(operand, "the number")
    return complex(operand) if isinstance(operand, numbers.Complex) else None


class Engine(Handle):
    """The operations of one parameter set. Each runs at once, on its operands' device; on symbols
    it is recorded. Operands must agree in depth, and those of a sum in scale: see `align`."""

    _c_type = "hx_engine"

    def __init__(self, params: str | Config | Params, *, seed: int | None = None) -> None:
        """A `seed` makes keys and ciphertexts repeat, for tests. It needs Config(insecure=True)."""
        if seed is None:
            self._pointer = _c.hx_engine_create(Params(params))
            _engines.setdefault(self.params, self)
        else:
            options = _c.hx_engine_options(seeded=True, seed=seed)
            self._pointer = _c.hx_engine_create_with(Params(params), options)

    @property
    def params(self) -> Params:
        return Params._wrap(_c.hx_engine_params(self))

    def __repr__(self) -> str:
        return f"<Engine {self.params._summary()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return engine_for, (self.params,)

    # Keys. One made for a `depth` serves that and all deeper ones, and is that much shorter.

    def secret_key(self) -> Key:
        """Starts a new key set."""
        return Key._wrap(_c.hx_secret_key(self))

    def public_key(self, secret: Key) -> Key:
        return Key._wrap(_c.hx_public_key(self, secret))

    def evaluation_keys(
        self,
        secret: Key,
        rotations: Iterable[int] = (),
        *,
        conjugation: bool = False,
        compose: bool = False,
        depth: int = 0,
    ) -> Keys:
        """The relinearization key, and a key for each step in `rotations`; see Keys."""
        options = _c.hx_key_options(depth=depth)
        keys = _c.hx_evaluation_keys(self, listed(rotations, "rotations"), secret, options)
        if boolean(conjugation, "conjugation"):
            key = _c.hx_conjugation_key(self, secret, options)
            keys = _c.hx_keys_merge(keys, _c.hx_keys_create([key]))
        return Keys._of(keys, compose)

    def switching_key(self, source: Key, target: Key, *, depth: int = 0) -> Key:
        """For `switch_key`, from the key set of one secret key to that of another."""
        return Key._wrap(_c.hx_switching_key(self, source, target, _c.hx_key_options(depth=depth)))

    # Messages

    def encode(
        self,
        message: ArrayLike | _dlpack.Producer,
        *,
        depth: int = 0,
        scale: float | None = None,
        slots: int | None = None,
        device: str | None = None,
    ) -> Value:
        """The last axis fills the first slots, and the others hold 0; any other axes are a batch.
        One number fills all slots. With `slots`, a power of two, so many slots repeat through all.
        The plaintext is on `device`, or else where the message is: one on a GPU is read through
        DLPack."""
        options = _DEFAULT_ENCODING
        if type(depth) is not int or depth != 0 or scale is not None or slots is not None:
            options = _c.hx_encode_options(
                depth=depth, scale=positive(scale, "scale"), slots=positive(slots, "slots")
            )
        return self._encode(message, options, None if device is None else device_of(device))

    def _encode(
        self, message: object, options: _c.hx_encode_options, device: Pointer | None
    ) -> Value:
        if not isinstance(message, Handle) and _dlpack.is_on_gpu(message):
            tensor = _dlpack.share(message, "the message")
            if _c.hx_tensor_rank(tensor) == 0:
                number = view_of(_c.hx_tensor_to(tensor, device_of("cpu")))
                return self._encode(number, options, device or _c.hx_tensor_device(tensor))
        else:
            array = numbers_of(message, "the message", allow_complex=True)
            if array.ndim == 0:
                array = np.full(min(options.slots or self.params.slots, self.params.slots), array)
            tensor = tensor_of(array)
        if device is not None:
            tensor = _c.hx_tensor_to(tensor, device)
        return value_of(_c.hx_encode(self, tensor, options), self)

    @overload
    def decode(self, plaintext: Value, *, complex: Literal[False] = ...) -> NDArray[np.float64]: ...
    @overload
    def decode(self, plaintext: Value, *, complex: bool) -> NDArray[Any]: ...
    def decode(self, plaintext: Value, *, complex: bool = False) -> NDArray[Any]:
        """All slots, shaped [batch..., N/2]: their real parts, or the complex numbers."""
        return self._decode(plaintext, complex)

    def _decode(self, plaintext: Value | Pointer, complex: bool) -> NDArray[Any]:
        decode = _c.hx_decode_complex if boolean(complex, "complex") else _c.hx_decode
        return view_of(decode(self, plaintext))

    def encrypt(
        self,
        message: Value | ArrayLike | _dlpack.Producer,
        key: Key,
        *,
        depth: int = 0,
        scale: float | None = None,
        slots: int | None = None,
        device: str | None = None,
    ) -> Value:
        """With the secret or the public key. Takes a plaintext, or what `encode` does."""
        if not isinstance(message, Value):
            message = self.encode(message, depth=depth, scale=scale, slots=slots, device=device)
        elif depth != 0 or scale is not None or slots is not None:
            raise ArgumentError("encrypt: a plaintext has its depth, scale and slots already")
        elif device is not None:
            message = message.to(device)
        return value_of(_c.hx_encrypt(self, message, key), self)

    @overload
    def decrypt(
        self,
        ciphertext: Value,
        secret: Key,
        *,
        complex: Literal[False] = ...,
        publish: Publication | None = ...,
    ) -> NDArray[np.float64]: ...
    @overload
    def decrypt(
        self, ciphertext: Value, secret: Key, *, complex: bool, publish: Publication | None = ...
    ) -> NDArray[Any]: ...
    def decrypt(
        self,
        ciphertext: Value,
        secret: Key,
        *,
        complex: bool = False,
        publish: Publication | None = None,
    ) -> NDArray[Any]:
        """All slots, as `decode` gives them. Without `publish`, they reveal the key to whoever has
        the ciphertext."""
        if publish is None:
            return self._decode(_c.hx_decrypt(self, ciphertext, secret), complex)
        flooded = _c.hx_decrypt_for_publication(self, ciphertext, secret, options_of(publish))
        return self._decode(flooded, complex)

    def from_words(
        self,
        words: _dlpack.Producer,
        *,
        key_set: int | None = None,
        depth: int = 0,
        scale: float | None = None,
        domain: Literal["ntt", "coefficient"] = "ntt",
    ) -> Value:
        """A ciphertext of this key set, or without one a plaintext, that shares the memory of any
        array with DLPack, on the CPU or a GPU. It is shaped as `Value.words` gives it."""
        options = _c.hx_value_options(
            kind=KINDS.numbers["plaintext" if key_set is None else "ciphertext"],
            key_set=key_set,
            depth=depth,
            scale=positive(scale, "scale"),
            domain=DOMAINS.number(domain, "domain"),
        )
        tensor = _dlpack.share(words, "the words", are_words=True)
        return value_of(_c.hx_value_from_words(self.params, tensor, options), self)

    def stack(self, values: Iterable[Value], axis: int = 0) -> Value:
        """Copies values of one state into a batch."""
        return value_of(_c.hx_value_stack(values, axis), self)

    # Arithmetic. One operand is a ciphertext. The other is a ciphertext, a plaintext, a number for
    # all slots, or an array that is encoded to fit.

    def _plaintext(self, operand: object, like: Value, scale: float | None) -> Value:
        if isinstance(operand, Value):
            return operand
        domain = _c.hx_value_domain(like)
        options = _c.hx_encode_options(depth=like.depth, scale=scale, domain=domain)
        device = None if _c.hx_value_is_symbolic(like) else _c.hx_value_device(like)
        return self._encode(operand, options, device)

    def _add_number(self, x: Value, number: complex) -> Value:
        if isinstance(number, float):
            return value_of(_c.hx_add_scalar(self, x, number), self)
        return value_of(_c.hx_add_complex(self, x, number.real, number.imag), self)

    def add(self, a: Value | ArrayLike, b: Value | ArrayLike) -> Value:
        x, other, both = _ciphertext_first("add", a, b)
        if both:
            return value_of(_c.hx_add(self, x, other), self)
        if (number := _as_number(other)) is not None:
            return self._add_number(x, number)
        return value_of(_c.hx_add_plain(self, x, self._plaintext(other, x, x.scale)), self)

    def subtract(self, a: Value | ArrayLike, b: Value | ArrayLike) -> Value:
        x, other, both = _ciphertext_first("subtract", a, b)
        if both:
            return value_of(_c.hx_subtract(self, x, other), self)
        if x is not a:
            return self.add(self.negate(x), other)
        if (number := _as_number(other)) is not None:
            return self._add_number(x, -number)
        return value_of(_c.hx_subtract_plain(self, x, self._plaintext(other, x, x.scale)), self)

    def multiply(self, a: Value | ArrayLike, b: Value | ArrayLike) -> Value:
        """Scales multiply, so `rescale` follows, even after a number such as 2. A product of two
        ciphertexts has three components until `relinearize`."""
        x, other, both = _ciphertext_first("multiply", a, b)
        if both:
            return value_of(_c.hx_multiply(self, x, other), self)
        number = _as_number(other)
        if number is None:
            product = _c.hx_multiply_plain(self, x, self._plaintext(other, x, None))
        elif isinstance(number, float):
            product = _c.hx_multiply_scalar(self, x, number)
        else:
            product = _c.hx_multiply_complex(self, x, number.real, number.imag)
        return value_of(product, self)

    def negate(self, x: Value) -> Value:
        return value_of(_c.hx_negate(self, x), self)

    def multiply_integer(self, x: Value, integer: int) -> Value:
        """Exact, and keeps the scale."""
        return value_of(_c.hx_multiply_integer(self, x, integer), self)

    def sum(self, ciphertexts: Iterable[Value]) -> Value:
        return value_of(_c.hx_sum(self, ciphertexts), self)

    def sum_plain_products(
        self, ciphertexts: Iterable[Value], plaintexts: Iterable[Value]
    ) -> Value:
        return value_of(_c.hx_sum_plain_products(self, ciphertexts, plaintexts), self)

    def relinearize(self, x: Value, keys: Keys) -> Value:
        return value_of(_c.hx_relinearize(self, x, noted(keys)), self)

    def multiply_relinearize_rescale(self, a: Value, b: Value, keys: Keys) -> Value:
        """The same words as the three calls, for less work."""
        return value_of(_c.hx_multiply_relinearize_rescale(self, a, b, noted(keys)), self)

    # Depth and scale

    def rescale(self, x: Value) -> Value:
        return value_of(_c.hx_rescale(self, x), self)

    def to_depth(self, x: Value, depth: int, *, scale: float | None = None) -> Value:
        """The same message at a deeper depth, and at exactly this scale or that depth's default."""
        return value_of(_c.hx_to_depth(self, x, depth, positive(scale, "scale") or 0.0), self)

    def align(self, x: Value, other: Value) -> Value:
        """The same message at the depth and scale of `other`."""
        return value_of(_c.hx_align(self, x, other), self)

    def convert(
        self,
        value: Value,
        domain: Literal["ntt", "coefficient"],
        form: Literal["montgomery", "standard"],
    ) -> Value:
        chosen = DOMAINS.number(domain, "domain"), FORMS.number(form, "form")
        return value_of(_c.hx_convert(self, value, *chosen), self)

    # Key switches

    def rotate(self, x: Value, step: int, keys: Keys) -> Value:
        """Slot i of the result is slot i + step, cyclically: a positive step moves them left."""
        return value_of(_c.hx_rotate(self, x, step, noted(keys)), self)

    def rotate_hoisted(self, x: Value, steps: Iterable[int], keys: Keys) -> list[Value]:
        """The words of one `rotate` for each step, for less work."""
        rotated = _c.hx_rotate_hoisted(self, x, steps, noted(keys))
        return [value_of(one, self) for one in values_of(rotated)]

    def sum_rotations(
        self, ciphertexts: Iterable[Value], steps: Iterable[int], keys: Keys
    ) -> Value:
        """The sum of each ciphertext rotated by its step, with one rounding."""
        return value_of(_c.hx_sum_rotations(self, ciphertexts, steps, noted(keys)), self)

    def conjugate(self, x: Value, keys: Keys) -> Value:
        return value_of(_c.hx_conjugate(self, x, noted(keys)), self)

    def switch_key(self, x: Value, key: Key) -> Value:
        return value_of(_c.hx_switch_key(self, x, key), self)

    def call(self, operation: str, /, *operands: Value | Key, **attributes: object) -> list[Any]:
        """Any operation of docs/operations.md that has no regions, by its full name. An attribute
        is an int, a float, a string, or a list of prime ids, as that page gives its type. Each
        result is a Value or a Key."""
        for operand in operands:
            if not isinstance(operand, Key):
                instance(operand, Value, "an operand")
        settings = [_setting(name, given) for name, given in attributes.items()]
        options = _c.hx_call_options(attributes=settings, attribute_count=len(settings))
        results = _c.hx_call(self, operation, operands, options)
        return [_key_or_value(result, self) for result in values_of(results)]


def _key_or_value(result: Pointer, engine: Engine) -> Key | Value:
    try:
        _c.hx_key_kind(result)
    except ArgumentError:
        return value_of(result, engine)
    return Key._wrap(result)


def _ciphertext_first(call: str, a: Any, b: Any) -> tuple[Value, Any, bool]:
    """The two operands, and whether both are ciphertexts."""
    if _is_ciphertext(a):
        return a, b, _is_ciphertext(b)
    if _is_ciphertext(b):
        return b, a, False
    raise ArgumentError(f"{call}: neither operand is a ciphertext")


def _setting(name: str, given: Any) -> _c.hx_setting:
    if isinstance(given, numbers.Integral):
        return _c.hx_setting(name=name, integer=int(given))
    if isinstance(given, numbers.Real):
        return _c.hx_setting(name=name, real=real(given, name))
    if isinstance(given, str):
        return _c.hx_setting(name=name, word=given)
    ids = listed(given, name)
    return _c.hx_setting(name=name, prime_ids=ids, prime_count=len(ids))
