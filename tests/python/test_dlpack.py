"""Sharing words on the CPU. on_gpu.py does the same on a GPU."""

import weakref

import numpy as np
import pytest

import heliox as hx
from heliox import _dlpack

A, B = np.array([1.0, -2.0, 0.5]), np.array([0.25, 3.0, -1.5])

writes = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="NumPy imports DLPack read-only"
)


class Legacy:
    """A producer from before DLPack 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def over(party, words):
    return party.engine.from_words(words, key_set=party.secret.key_set)


def test_words_go_out_without_a_copy(party):
    batch = party.encrypt([A, B, -A])
    for shared in (batch, batch[::2], party.engine.encode(A), *party.keys):
        for view in (np.from_dlpack(shared), np.from_dlpack(Legacy(shared))):
            assert np.shares_memory(view, shared.words()) and (view == shared.words()).all()
    assert batch.__dlpack_device__() == (1, 0) and not batch.words().flags.writeable


@writes
def test_a_write_shows_in_the_value_and_in_its_file(party, x):
    other = party.encrypt(B)
    np.from_dlpack(x, copy=True)[:] = other.words()
    assert party.holds(x, A)
    np.from_dlpack(x)[:] = other.words()
    assert party.holds(x, B) and party.holds(hx.loads(hx.dumps(x), insecure=True), B)


@writes
def test_a_write_shows_in_a_compiled_function(party, x):
    plain, other = party.engine.encode(B, slots=4), party.engine.encode(A, slots=4)
    compiled = hx.compile(lambda x: (x * plain).rescale() + (plain * x).rescale())
    assert party.holds(compiled(x), 2 * A * B)
    np.from_dlpack(plain)[:] = other.words()
    assert party.holds(compiled(x), 2 * A * A)


@pytest.mark.parametrize("producer", [np.asarray, Legacy, lambda words: words.view(np.int32)])
def test_words_come_in_without_a_copy(party, x, producer):
    words = x.words().copy()
    shared = over(party, producer(words))
    assert np.shares_memory(shared.words(), words) and party.holds(shared + x, 2 * A)
    words[:] = party.encrypt(B).words()
    assert party.holds(shared + x, A + B)


@writes
def test_read_only_words_are_never_written(party, x):
    frozen = x.words().tobytes()
    words = np.frombuffer(frozen, x.words().dtype).reshape(x.words().shape)
    taken = over(party, words)
    assert party.holds(taken, A)
    np.from_dlpack(taken)[:] = party.encrypt(B).words()
    assert party.holds(taken, B) and frozen == x.words().tobytes()
    with pytest.raises(hx.ArgumentError, match="too many to copy"):
        over(party, np.broadcast_to(words, (1 << 30, *words.shape)))


@writes
@pytest.mark.parametrize(("copy", "flags"), [(None, 0), (False, 0), (True, 2)])
def test_a_capsule_says_whether_it_is_a_copy(x, copy, flags):
    capsule = x.__dlpack__(max_version=(1, 0), copy=copy)
    assert _dlpack._open(capsule)[0].flags == flags


@pytest.mark.parametrize("stream", [-1, 0, 1, 2])
def test_the_cpu_takes_no_stream(x, stream):
    with pytest.raises(hx.ArgumentError, match="no stream"):
        x.__dlpack__(stream=stream)


@pytest.mark.parametrize("device", [(2, 0), (1, 1), (10, 0)])
def test_another_device_is_a_buffer_error(x, device):
    with pytest.raises(BufferError):
        x.__dlpack__(dl_device=device)


class Edited(Legacy):
    """A producer whose capsules say what NumPy's never do."""

    def __init__(self, array, edit):
        super().__init__(array)
        self.edit = edit

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        self.edit(_dlpack._open(capsule)[0])
        return capsule


def test_an_offset_and_absent_strides(party, x):
    def edit(managed):
        managed.tensor.data -= 256
        managed.tensor.byte_offset += 256
        managed.tensor.strides = None

    assert party.holds(over(party, Edited(x.words().copy(), edit)), A)


def too_long(managed):
    managed.tensor.shape[0] = 1 << 62


def of_another_version(managed):
    managed.major = 2


@pytest.mark.parametrize("edit", [too_long, pytest.param(of_another_version, marks=writes)])
def test_a_refused_capsule_is_deleted(party, x, edit):
    words = x.words().copy()
    with pytest.raises(hx.Error, match=r"larger than any memory|DLPack 2"):
        over(party, Edited(words, edit))
    owner = weakref.ref(words)
    del words
    assert owner() is None


def test_words_of_any_strides(party, x):
    spread = np.repeat(x.words(), 2, axis=-1)[..., ::2]
    for words in (spread, np.asfortranarray(x.words())):
        assert party.holds(over(party, words).rotate(1, party.keys), A[1:])
    repeated = np.lib.stride_tricks.as_strided(spread, (2, *spread.shape), (0, *spread.strides))
    assert party.holds(over(party, repeated) + x, [2 * A, 2 * A])


def test_each_side_keeps_the_memory_alive_and_no_longer(party):
    view = np.from_dlpack(party.encrypt(A))
    for _ in range(3):
        party.encrypt(B)  # which would take the same buffer from the pool
    words = view.copy()
    owner, shared = weakref.ref(words), over(party, words)
    del words
    assert owner() is not None and party.holds(shared, A)
    del shared
    assert owner() is None


def test_wrong_words_are_refused_and_let_go(party, x):
    def unaligned(words):
        return np.ndarray(words.shape, words.dtype, bytearray(b"\0" + words.tobytes()), 1)

    changes = [
        lambda words: words[..., ::-1],
        lambda words: words[:, 1:],
        lambda words: words[..., :0],
        lambda words: words.ravel(),
        lambda words: words.astype(np.uint64),
        lambda words: words.astype(np.float32),
        lambda words: words.astype(np.uint16),
        lambda words: words.astype(">u4"),
        lambda words: words | 1 << 30,
        lambda words: words.reshape((1,) * 6 + words.shape),
        unaligned,
    ]
    for change in changes:
        words = change(x.words().copy())
        with pytest.raises(hx.Error):
            over(party, words)
        owner = weakref.ref(words)
        del words
        assert owner() is None
    with pytest.raises(hx.ArgumentError, match="DLPack"):
        over(party, x.words().tolist())
